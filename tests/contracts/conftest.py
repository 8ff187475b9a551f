"""Each test that takes `method` runs for every method of its module's STAGE, or of all stages if it names none."""

import os
from functools import cache
from pathlib import Path

import histclf_greedy
import histclf_lists
import numpy as np
import pytest
from PIL import Image

import stand_ins
from commands import histclf
from engines import RANDOM_MODELS
from fakes import write_page
from ocrd_histclf.api import HistclfError, Options, Tools
from ocrd_histclf.api.stages import PROTOCOLS
from ocrd_histclf.domain import Scan
from ocrd_histclf.imaging.read import read_scan
from ocrd_histclf.pipeline import stages
from ocrd_histclf.registry import HOOKS, OWN_PACKAGE, Toolbox, load, registry

EXAMPLES = Path(__file__).parents[2] / "examples"
MODELS = os.environ.get("HISTCLF_TEST_MODELS")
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
    """A module's PROVIDES narrows its methods to those that declare that Protocol."""
    if "offer" in metafunc.fixturenames:
        module = metafunc.module
        found = [
            pytest.param((stage, method), id=method.name if hasattr(module, "STAGE") else f"{stage}-{method.name}")
            for stage in ([module.STAGE] if hasattr(module, "STAGE") else HOOKS)
            for method in offered(stage)
            if not hasattr(module, "PROVIDES") or module.PROVIDES in method.provides
        ]
        metafunc.parametrize("offer", found)


def offered(stage):
    """The installed methods, and those of the examples and the stand-ins."""
    found = {method.name: method for _, method in registry().methods(stage)}
    for plugin in (histclf_greedy, histclf_lists, stand_ins):
        found |= {method.name: method for method in getattr(plugin, f"histclf_{stage}", list)()}
    return list(found.values())


class Declared(Tools):
    """Hands out other methods, and notes each that its method has not declared in `needs`."""

    def __init__(self, tools, needs):
        self.tools, self.needs, self.undeclared = tools, needs, set()

    def build(self, stage, choice=None):
        if stage in PROTOCOLS and PROTOCOLS[stage] not in self.needs:  # exporters are asked for by name
            self.undeclared.add(stage)
        return self.tools.build(stage, choice)

    def need(self, protocol, choice=None):
        if protocol not in self.needs:
            self.undeclared.add(protocol.__name__)
        return self.tools.need(protocol, choice)


def guarded(pixels):
    """A scan that cannot be written to."""
    pixels = np.array(pixels)
    pixels.flags.writeable = False
    return Scan(pixels)


@pytest.fixture(scope="session")
def tools():
    return Toolbox()


@pytest.fixture(scope="session")
def trained(tmp_path_factory, example):
    """Gives a tiny model for a built-in classifier: parts of the example page against pages of black bars."""
    folder = tmp_path_factory.mktemp("trained")
    for number in range(3):
        write_page(folder / "pages" / "bars" / f"bars{number}.png", 4 + number, stamp=True)
        (folder / "pages" / "book").mkdir(exist_ok=True)
        Image.fromarray(example.pixels[1000 + 50 * number :]).save(folder / "pages" / "book" / f"book{number}.jpg")

    @cache
    def model(name):
        histclf("train", "classify", folder / "pages", "-o", folder / name, "--method", name)
        return folder / name

    return model


@pytest.fixture(scope="session")
def untrained(tmp_path_factory):
    """Gives a tiny model with random weights for an engine that comes without any model."""
    return cache(lambda name: RANDOM_MODELS[name](tmp_path_factory.mktemp(name)))


def given_model(name):
    """A folder or a file of that name in $HISTCLF_TEST_MODELS."""
    return next((path for path in Path(MODELS).iterdir() if name in (path.name, path.stem)), None) if MODELS else None


@pytest.fixture
def reads_well(offer):
    name = offer[1].name
    if name in RANDOM_MODELS and not (given_model(name) or offer[1].missing):
        pytest.skip(f"{name} has random weights here: to test its accuracy, put a model in $HISTCLF_TEST_MODELS/{name}")


@pytest.fixture
def method(offer, tools, trained, untrained):
    """The built method. A built-in one fails the test if it asks for a method that it has not declared."""
    stage, described = offer
    built_in, model = described.factory.startswith(OWN_PACKAGE), described.model
    if described.missing:
        pytest.skip(f"{described.name} {described.missing}")
    if given := given_model(described.name):
        model = given
    elif described.name in RANDOM_MODELS:
        model = untrained(described.name)
    elif built_in and stage == "classify" and not model:
        model = trained(described.name)
    others = Declared(tools, described.needs)
    try:
        built = load(described.factory)(Options(others, model))
    except HistclfError as error:
        pytest.fail(f"{described.name} cannot be built: {error}. Its model may be put in $HISTCLF_TEST_MODELS/<name>")
    yield built
    assert not (built_in and others.undeclared), f"{described.name} does not declare {others.undeclared}"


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


@pytest.fixture(scope="session")
def recognized(tools, example, segmented):
    return tools("recognize").recognize([(example, segmented)])[0]
