import json

import numpy as np
import pytest
from PIL import Image

from commands import histclf
from typeset import aged, typeset

torch = pytest.importorskip("torch")

from histclf_plugins.parsenet.candidates import find_candidates  # noqa: E402
from histclf_plugins.parsenet.maps import Map  # noqa: E402
from histclf_plugins.parsenet.train.batches import Windows  # noqa: E402
from histclf_plugins.parsenet.train.collage import collage  # noqa: E402
from histclf_plugins.parsenet.train.examples import LayoutPage, example  # noqa: E402
from ocrd_histclf.domain import Line, Page, Region  # noqa: E402
from ocrd_histclf.domain.geometry import rectangle  # noqa: E402
from ocrd_histclf.evaluation.segment import match  # noqa: E402
from ocrd_histclf.formats.page import page_xml  # noqa: E402
from ocrd_histclf.registry import registry  # noqa: E402
from ocrd_histclf.runtime.model import Model  # noqa: E402

QUICK = ["--steps", "2", "-P", "window", "128", "-P", "batch", "2"]


def page(seed=0, complete=True):
    page, rows = typeset(seed=seed)
    lines = tuple(Line(f"l{y}", rectangle(left, y - 22, right, y + 8)) for left, y, right, _ in rows)
    return LayoutPage(aged(page), (Region("r", rectangle(50, 40, 750, 500), lines=lines),), 30.0, complete)


def whole_page(source, monkeypatch):
    """The targets and weights of a page at half its size."""
    monkeypatch.setattr(Windows, "_view", lambda *_: np.array([[2, 0, 416], [0, 2, 416]]))
    batch = Windows([example(source)], np.ones(1), 1, 416, torch.device("cpu"), 1).draw()
    return batch.targets[0].numpy(), batch.weights[0].numpy()


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    for seed in range(4):
        image = folder / f"{seed}.png"
        Image.fromarray(page(seed).pixels).save(image)
        image.with_suffix(".xml").write_bytes(page_xml(Page("p", 800, 600, regions=page(seed).regions), image))
    return folder


def test_true_maps_give_the_true_lines_back(monkeypatch):
    maps, _ = whole_page(page(), monkeypatch)
    maps[: Map.ABOVE] = 12 * maps[: Map.ABOVE] - 6
    found = [2 * trace.line().outline for trace in find_candidates(maps)]
    assert len(found) == len(match([line.outline for line in page().lines], found, 0.85)) == 12


def test_an_incomplete_page_teaches_nothing_away_from_its_lines(monkeypatch):
    for complete in (True, False):
        _, weights = whole_page(page(complete=complete), monkeypatch)
        assert weights[Map.CORE, 18, 100] > 0
        assert (weights[Map.CORE, 140, 100] > 0) == complete


@pytest.mark.parametrize("seed", range(4))
def test_the_lines_of_a_collage_lie_on_its_ink(seed):
    pasted = collage([page(), page(1)], [], np.random.default_rng(seed))
    boxes = [np.int32(line.outline[[0, 2]]) for line in pasted.lines if line.outline.max() < len(pasted.pixels)]
    assert len(boxes) > 5
    assert all(np.ptp(pasted.pixels[top:bottom, left:right]) > 30 for (left, top), (right, bottom) in boxes)


def test_a_model_that_goes_on_from_ours_keeps_its_skill_and_credits(pages, tmp_path):
    histclf("train", "segment", pages, "--from", "default", "-o", tmp_path, *QUICK)
    scored = histclf("evaluate", "segment", pages, "--model", tmp_path)
    assert json.loads(scored.stdout)["groups"]["all"]["f1"] == 100
    assert Model.open(tmp_path).sources
    assert Model.open(tmp_path).scores["core_f"] > 50


def test_a_new_network_takes_its_widths_from_a_recipe_and_learns_to_find_lines(pages, tmp_path):
    (tmp_path / "recipe.yaml").write_text("widths: [16, 16, 16, 16, 16]\nwindow: 128\nrate: 0.02\nsteps: 80")
    histclf("train", "segment", pages, "--recipe", tmp_path / "recipe.yaml", "-o", tmp_path / "m")
    assert Model.open(tmp_path / "m").config["widths"] == [16] * 5
    scored = histclf("evaluate", "segment", pages, "--model", tmp_path / "m")
    assert json.loads(scored.stdout)["groups"]["all"]["f1"] > 80


@pytest.mark.parametrize("command", ["train", "evaluate"])
def test_images_without_ground_truth_are_refused(tmp_path, command):
    Image.new("L", (50, 50)).save(tmp_path / "page.png")
    result = histclf(command, "segment", tmp_path, *(["-o", tmp_path / "m"] if command == "train" else []), status=1)
    assert "PAGE or ALTO file of the same name" in result.stderr


def test_keep_mixes_the_starting_weights_back_in(pages, tmp_path):
    def drift(keep):
        options = "--from", "default", "-o", tmp_path / keep, "-P", "keep", keep, *QUICK
        histclf("train", "segment", pages, *options)
        before, after = (Model.open(path).arrays("network") for path in (shipped, tmp_path / keep))
        assert np.array_equal(after["stem.1.running_mean"], before["stem.1.running_mean"])
        return np.abs(after["stem.1.bias"] - before["stem.1.bias"]).sum()

    shipped = registry().method("segment").model
    assert drift("0.75") / drift("0") == pytest.approx(0.25, rel=0.05)
