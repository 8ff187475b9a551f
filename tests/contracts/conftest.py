"""Each test that takes `method` runs for every installed method of its module's STAGE that needs no user's model."""

from pathlib import Path

import numpy as np
import pytest

from ocrd_histclf.api import HistclfError
from ocrd_histclf.domain import Scan
from ocrd_histclf.imaging.read import read_scan
from ocrd_histclf.pipeline import stages
from ocrd_histclf.registry import Choice, Toolbox, registry

EXAMPLES = Path(__file__).parents[2] / "examples"
NOISE = np.random.default_rng(0).integers(0, 256, (1500, 1500, 3), np.uint8)
ODD = {
    "white": np.full((400, 300), 255, np.uint8),
    "black": np.zeros((400, 300, 3), np.uint8),
    "pixel": NOISE[:1, :1],
    "tiny": NOISE[:7, :9, 0],
    "narrow": NOISE[:, :3],
    "flat": NOISE[:2, :, 0],
}


def pytest_generate_tests(metafunc):
    if "method" in metafunc.fixturenames:
        offered = (method for _, method in registry().methods(metafunc.module.STAGE))
        metafunc.parametrize("method", [m.name for m in offered if is_ready(metafunc.module.STAGE, m)], indirect=True)


def is_ready(stage, method):
    """A trainable method without a shipped model may or may not work without the user's."""
    try:
        return bool(method.model or not method.trainer or Toolbox()(stage, Choice(method.name)))
    except HistclfError:
        return False


def guarded(pixels):
    """A scan that cannot be written to."""
    pixels = np.array(pixels)
    pixels.flags.writeable = False
    return Scan(pixels)


@pytest.fixture(scope="session")
def tools():
    return Toolbox()


@pytest.fixture
def method(request, tools):
    return tools(request.module.STAGE, Choice(request.param))


@pytest.fixture(params=ODD)
def odd(request):
    return guarded(ODD[request.param])


@pytest.fixture
def blank():
    return guarded(np.full((900, 700, 3), 235, np.uint8))


@pytest.fixture(scope="session")
def example():
    return guarded(read_scan(EXAMPLES / "page.jpg").pixels)


@pytest.fixture(scope="session")
def example_text():
    return (EXAMPLES / "page.txt").read_text(encoding="utf-8")


@pytest.fixture(scope="session")
def segmented(tools, example):
    page = stages.find_stamps(tools("stamps"), example, stages.empty_page("example", example))
    return stages.segment(tools("segment"), example, page)
