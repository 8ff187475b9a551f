from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def corpus():
    """The folder with `sample/` and `workspace/`, which lies beside the checkout and is not part of it."""
    path = ROOT.parent / "shared" / "corpus"
    if not path.is_dir():
        pytest.skip("../shared is absent")
    return path


@pytest.fixture
def fake_plugin():
    """Registers the method `fake` of fakes.py for every stage."""
    from fakes import Plugin
    from ocrd_histclf.registry import registry

    registry().add("fake", Plugin)
    yield
    registry.cache_clear()
