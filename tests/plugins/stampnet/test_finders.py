import csv
import json
import shutil
from dataclasses import replace
from unittest.mock import Mock

import cv2
import numpy as np
import pytest

from fakes import histclf
from ocrd_histclf.api import InputError
from ocrd_histclf.domain import Page, Scan, Stamp
from ocrd_histclf.evaluation.stamps import StampCounts, box_overlap, count_stamps
from ocrd_histclf.formats.layout import read_layout
from ocrd_histclf.formats.page import page_xml
from ocrd_histclf.registry import Choice, Toolbox, registry
from ocrd_histclf.runtime.model import Model
from stamping import BLACK, clean_page, cut_out, outline, save, stamped

TOOLS = Toolbox()


def find(pixels, method=None, **parameters):
    return TOOLS("stamps", Choice(method, parameters=parameters)).find_stamps(Scan(pixels))


def write_marked(folder):
    """Two pages with their stamps marked, one whose mark is in the wrong place, and a clean one."""
    for name, centre in (("abbey", (300, 790)), ("court", (300, 790)), ("museum", (100, 100))):
        pixels = stamped(name)
        page = Page(name, *pixels.shape[1::-1], stamps=(Stamp("s", outline(centre)),))
        image = save(folder / f"{name}.png", pixels)
        image.with_suffix(".xml").write_bytes(page_xml(page, image.name))
    save(folder / "clean.png", clean_page())
    return folder


@pytest.mark.parametrize("method", ["stampnet", "colour", "edges"])
def test_a_red_stamp_is_found_and_a_clean_page_has_none(method):
    [stamp] = find(stamped("abbey", 20), method)
    assert (stamp.shape, stamp.colour, stamp.name) == ("circle", "red", None)
    assert box_overlap(stamp, Stamp("", outline())) > 0.7
    assert not find(clean_page(), method)


@pytest.mark.parametrize("method", ["stampnet", "edges"])
def test_a_black_stamp_is_found_in_a_grey_scan(method):
    [stamp] = find(Scan(stamped("court", 200, BLACK)).grey, method)
    assert stamp.colour == "black"


@pytest.mark.parametrize(
    ("tint", "centre"),
    [((0.05, 0.22, 0.22), (300, 790)), (BLACK, (300, 400)), (BLACK, (25, 790))],
    ids=["faded", "overprinted", "cut off"],
)
def test_the_detector_finds_hard_stamps(tint, centre):
    [stamp] = find(stamped("abbey", 30, tint, centre))
    assert box_overlap(stamp, Stamp("", outline(centre).clip(0))) > 0.5


@pytest.mark.parametrize("rays", [12, 16, 32])
def test_a_woodcut_sun_is_no_stamp(rays):
    pixels = clean_page().copy()
    angles = np.arange(2 * rays) * np.pi / rays
    star = np.column_stack([np.cos(angles), np.sin(angles)]) * np.tile([[34], [62]], (rays, 1)) + (300, 790)
    cv2.polylines(pixels, [star.astype(np.int32)], True, (40, 35, 30), 2, cv2.LINE_AA)
    for x, y, radius in ((300, 790, 32), (288, 782, 4), (312, 782, 4), (300, 804, 7)):
        cv2.circle(pixels, (x, y), radius, (40, 35, 30), 2, cv2.LINE_AA)
    assert not find(pixels)


def test_only_a_model_that_was_trained_on_close_ups_takes_them(tmp_path):
    model = Model.open(shutil.copytree(registry().method("stamps").model, tmp_path / "earlier"))
    replace(model, config={"threshold": 0.5}).save()
    for path in (model.path, None):
        finder = Toolbox()("stamps", Choice("stampnet", path and str(path)))
        finder.network = Mock(wraps=finder.network)
        assert len(finder.find_stamps(Scan(stamped("abbey", 20)))) == 1
        assert (finder.network.call_count > 1) == (path is None)


def test_examples_may_be_cut_outs_or_pages_in_files_or_folders(tmp_path):
    save(tmp_path / "St Mary’s.PNG", cut_out("abbey"))
    save(tmp_path / "High Court" / "page 3.jpg", stamped("court"))
    (tmp_path / "._High Court.png").write_text("macOS left this")
    names = [find(stamped(name, 115, BLACK), examples=tmp_path)[0].name for name in ("abbey", "court", "museum")]
    assert names == ["St Mary’s", "High Court", "unknown"]


def test_bad_examples_and_settings_are_refused_before_any_page(tmp_path):
    with pytest.raises(InputError, match="not a folder of example stamps"):
        TOOLS("stamps", Choice(parameters={"examples": tmp_path}))
    (tmp_path / "bad.png").write_text("not an image")
    with pytest.raises(InputError, match=r"bad\.png"):
        TOOLS("stamps", Choice(parameters={"examples": tmp_path}))
    with pytest.raises(InputError, match=r"threshold: .* less than 1"):
        TOOLS("stamps", Choice(parameters={"threshold": "80"}))


def test_a_renamed_group_serves_as_an_example(tmp_path):
    names = ["abbey", "court", "abbey"]
    images = [save(tmp_path / f"{k}.png", stamped(name, 100 * k)) for k, name in enumerate(names)]
    assert histclf("stamps", *images, "-o", tmp_path / "out", "-j", 1).exit_code == 0
    groups = tmp_path / "out" / "stamp-groups"
    rows = csv.DictReader((groups / "stamps.csv").read_text(encoding="utf-8-sig").splitlines())
    assert sorted(row["group"] for row in rows) == ["group-01", "group-01", "group-02"]
    (groups / "examples" / "group-01").rename(groups / "examples" / "Abbey")
    assert (
        histclf("stamps", *images, "-o", tmp_path / "named", "--examples", groups / "examples", "-j", 1).exit_code == 0
    )
    named = [read_layout(tmp_path / "named" / f"{k}.xml").stamps[0].name for k in range(3)]
    assert named == ["Abbey", "group-02", "Abbey"]


def test_one_found_stamp_matches_only_one_true_stamp():
    true = [Stamp("", outline()), Stamp("", outline() + 10)]
    assert count_stamps(true, true[:1]) + count_stamps([], true) == StampCounts(
        stamps=2, found=1, matched=1, clean_pages=1, alarms=1
    )


def test_evaluation_names_the_pages_that_went_wrong(tmp_path):
    report = json.loads(histclf("evaluate", "stamps", write_marked(tmp_path), "-j", 1).stdout)
    assert (report["precision"], report["recall"], report["clean_pages"]) == (66.7, 66.7, 1)
    assert report["missed_on"] == report["false_on"] == ["museum.png"]


def test_training_goes_on_from_the_shipped_model(tmp_path):
    pytest.importorskip("torch")
    data, settings = write_marked(tmp_path / "data"), ("-P", "invented", 30, "-P", "batch", 4, "--steps", 2, "-j", 1)
    result = histclf("train", "stamps", data, "--dev", data, "-o", tmp_path / "model", "--from", "default", *settings)
    assert result.exit_code == 0, result.output
    assert json.loads((tmp_path / "model" / "model.json").read_text())["scores"]["held_out"]["recall"] == 66.7
    before, after = (
        Model.open(path).arrays("network") for path in (registry().method("stamps").model, tmp_path / "model")
    )
    changed = {name.split(".")[0] for name in before if not np.array_equal(before[name], after[name])}
    assert "layer2" in changed and changed.isdisjoint({"conv1", "bn1", "layer1"})


def test_rays_reach_a_convex_outline():
    torch = pytest.importorskip("torch")
    from histclf_plugins.stampnet.train.loss import rays

    box = torch.tensor([(-20.0, -10), (20, -10), (20, -10), (20, 10), (-20, 10)])
    assert rays(box, torch.tensor([5.0, 0]), torch.tensor([(1.0, 0), (0, 1), (-1, 0)])).tolist() == [15, 10, 25]
