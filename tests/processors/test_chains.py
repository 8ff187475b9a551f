import json
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest
import requests
import tifffile
from ocrd_modelfactory import page_from_file
from ocrd_validators import OcrdToolValidator
from PIL import Image

from fakes import UNREADABLE, bars
from ocrd_histclf.api import STAGES, HistclfError, InputError
from ocrd_histclf.domain import Scan
from ocrd_histclf.domain.geometry import bounds
from ocrd_histclf.formats.page import open_page
from ocrd_histclf.pipeline.view import cropped
from ocrd_histclf.processors.views import through_core

ROOT = Path(__file__).parents[2]
BORDER = '<Border><Coords points="{}"/></Border>'
FRAMES = [
    ("", ""),
    (BORDER.format("10,10 190,10 190,290 10,290"), ""),
    (BORDER.format("10,10 190,10 150,100 230,290 10,290"), 'orientation="2.5"'),
    (BORDER.format("10,10 190,10 190,290 10,290"), 'orientation="180"'),
]


def segment(tag, name, points, inner=""):
    return f'<{tag} id="{name}"><Coords points="{points}"/>{inner}</{tag}>'


def test_the_tool_file_is_valid_and_complete():
    tool = json.loads((ROOT / "ocrd-tool.json").read_text())
    assert OcrdToolValidator.validate(tool).errors == []
    assert set(tool["tools"]) == {f"ocrd-histclf-{stage}" for stage in (*STAGES, "export")}
    assert tool["version"] == version("ocrd_histclf")


@pytest.mark.parametrize(("border", "orientation"), FRAMES)
def test_the_whole_chain_is_valid_on_cropped_and_turned_pages(bench, border, orientation):
    bench.add_scans(3, stamp=True)
    bench.add_layout(border, orientation)
    order = ("binarize", "stamps", "segment", "recognize", "correct", "classify")
    for source, stage in zip(("GIVEN", *order), order, strict=False):
        bench.run(stage, source, stage)
    [page] = bench.pages("classify")
    assert bench.errors() == []
    assert np.allclose(bounds(page.stamps[0].outline), (54, 194, 146, 286), atol=3)
    assert page.lines[0].original.text.startswith("tbe")
    if "2.5" not in orientation:
        assert sorted(bounds(line.outline) for line in page.lines) == [(20, y, 179, y + 11) for y in (20, 45, 70)]


@pytest.mark.parametrize(("border", "orientation"), FRAMES)
def test_the_binarized_image_is_where_other_tools_expect_it(bench, border, orientation):
    bench.add_scans(3)
    bench.add_layout(border, orientation)
    bench.run("binarize", "GIVEN", "BIN")
    workspace, page = bench.open(), page_from_file(str(bench.files("BIN")[0])).get_Page()
    ours, theirs = (
        workspace.image_from_page(page, "p1", **{key: "binarized"}) for key in ("feature_selector", "feature_filter")
    )
    assert np.allclose(ours[1]["transform"], theirs[1]["transform"])
    assert (np.asarray(ours[0]) != (np.asarray(theirs[0].convert("L")) > 127)).mean() < 0.001
    assert page.AlternativeImage[0].comments == f"{theirs[1]['features']},binarized".strip(",")


def test_a_page_is_finished_if_a_killed_job_left_only_its_image(bench):
    bench.add_scans(3)
    bench.run("binarize", "IMG", "BIN")
    workspace = bench.open()
    workspace.remove_file("BIN_p1")
    workspace.save_mets()
    bench.run("binarize", "IMG", "BIN")
    assert (len(bench.files("BIN")), len(bench.files("BIN", "image/png"))) == (1, 1)


def test_our_crop_is_that_of_core(bench):
    bench.add_scans(3)
    bench.add_layout(FRAMES[2][0])
    tree, border = (
        open_page(bench.files("GIVEN")[0])[0],
        np.array([(10, 10), (190, 10), (150, 100), (230, 290), (10, 290)]),
    )
    ours, theirs = cropped(Scan(bars()), border), through_core(bench.open(), tree, border, bars(), ["despeckled"])
    assert np.array_equal(ours.transform, theirs.transform)
    assert (ours.scan.pixels != theirs.scan.pixels).mean() < 0.002


def test_a_dewarped_image_is_used_even_if_it_is_binarized(bench):
    bench.add_scans(1)
    Image.fromarray(bars(4)[10:290, 10:190]).save(bench.folder / "flat.png")
    bench.add_layout('<AlternativeImage filename="flat.png" comments="cropped,binarized,dewarped"/>' + FRAMES[1][0])
    bench.run("segment", "GIVEN", "SEG")
    assert [bounds(line.outline)[:2] for line in bench.pages("SEG")[0].lines] == [(20, y) for y in (20, 45, 70, 95)]


def test_a_new_angle_drops_the_images_made_at_the_old_one(bench):
    bench.add_scans(3)
    images = "".join(
        f'<AlternativeImage filename="1.png" comments="{c}"/>' for c in ("binarized", "binarized,deskewed")
    )
    bench.add_layout(images, 'orientation="2"')
    bench.run("deskew", "GIVEN", "DESKEW")
    assert bench.values(bench.files("DESKEW")[0], "//@orientation | //@comments") == ["0", "binarized"]


def test_given_regions_get_lines_and_all_else_stays(bench):
    bench.add_scans(8)
    kept = segment("TextLine", "kept", "20,20 180,20 180,30 20,30", "<TextEquiv><Unicode>mine</Unicode></TextEquiv>")
    bench.add_layout(
        segment("TextRegion", "full", "10,10 190,10 190,40 10,40", kept)
        + segment("TextRegion", "crossed", "10,40 190,40 10,110 190,110")
        + segment("TableRegion", "table", "10,115 290,115 290,220 10,220")
        + segment("MusicRegion", "flat", "10,250 50,250 90,250")
    )
    bench.run("segment", "GIVEN", "SEG")
    bench.run("segment", "SEG", "AGAIN", replace="lines")
    bench.run("segment", "SEG", "ANEW", replace="regions")
    counts = {region.id: len(region.lines) for region in bench.pages("SEG")[0].walk()}
    assert counts == {"full": 1, "crossed": 3, "table": 0, "table_text": 4, "flat": 0}
    assert [page.text for group in ("SEG", "AGAIN") for page in bench.pages(group)] == ["mine", ""]
    assert [len(page.lines) for group in ("AGAIN", "ANEW") for page in bench.pages(group)] == [8, 8]
    assert bench.errors("SEG", "AGAIN", "ANEW") == []


def test_a_line_that_another_region_has_is_not_found_again(bench):
    bench.add_scans(2)
    stray = segment("TextRegion", "dummy", "0,0 9,0 9,9 0,9", segment("TextLine", "l", "20,19 180,19 180,32 20,32"))
    bench.add_layout(stray + segment("TextRegion", "r", "10,10 190,10 190,90 10,90"))
    bench.run("segment", "GIVEN", "SEG")
    assert [bounds(line.outline)[1] for line in bench.pages("SEG")[0].lines] == [19, 45]


def test_broken_lines_are_repaired_or_named_and_none_is_dropped(bench, caplog):
    bench.add_scans(3)
    outlines = {"crossed": "20,20 180,32 180,20 20,32", "flat": "20,50 180,50", "over": "-5,70 260,70 260,82 -5,82"}
    lines = "".join(segment("TextLine", name, points) for name, points in outlines.items())
    bench.add_layout(segment("TextRegion", "r", "0,10 190,10 190,100 0,100", lines))
    bench.run("recognize", "GIVEN", "OCR")
    assert bench.pages("OCR")[0].text.split()[1::2] == list(outlines)
    assert all(f"outline of {name}" in caplog.text for name in outlines)
    assert bench.errors("OCR") == []


@pytest.mark.parametrize("points", ["10,10 190,290 190,10 10,290", "10,10 190,10", "300,10 400,10 400,90 300,90"])
def test_a_broken_border_costs_no_line(bench, caplog, points):
    bench.add_scans(3)
    bench.add_layout(BORDER.format(points), 'orientation="180"')
    bench.run("binarize", "GIVEN", "BIN")
    bench.run("segment", "BIN", "SEG")
    assert (len(bench.pages("SEG")[0].lines), bench.errors("SEG")) == (3, [])
    assert "its border" in caplog.text


def test_an_unreadable_page_keeps_its_transcription(bench):
    bench.add_scans(1, accident=UNREADABLE)
    line = segment("TextLine", "l", "20,20 180,20 180,30 20,30", "<TextEquiv><Unicode>שלום</Unicode></TextEquiv>")
    bench.add_layout(segment("TextRegion", "r", "10,10 190,10 190,40 10,40", line))
    bench.run("recognize", "GIVEN", "OCR")
    assert [(page.unreadable, page.text) for page in bench.pages("OCR")] == [(True, "שלום")]


def test_a_rerun_replaces_our_stamps_and_keeps_others(bench):
    bench.add_scans(1, stamp=True)
    bench.add_layout(segment("GraphicRegion", "stamp1", "1,1 9,1 9,9 1,9").replace("id=", 'type="stamp" id='))
    bench.run("stamps", "GIVEN", "ONE")
    bench.run("stamps", "ONE", "TWO")
    assert [stamp.name for stamp in bench.pages("TWO")[0].stamps] == [None, "Town library"]


def test_a_page_is_corrected_alike_whichever_pages_the_job_has(bench):
    bench.add_scans(2, 3, 1)
    bench.run("segment", "IMG", "SEG")
    bench.run("recognize", "SEG", "OCR", settings="word='a b'")
    bench.run("correct", "OCR", "COR", "p3")
    [line] = bench.pages("COR")[0].lines
    assert (line.reading.text, line.original.text) == ("the 5", "a b r1_l1")


def test_a_deep_tiff_is_read_and_one_of_several_pages_is_refused(bench):
    tifffile.imwrite(bench.folder / "1.tif", 65535 - bars()[..., 0].astype(np.uint16) * 257, photometric="miniswhite")
    bench.add("IMG", "p1", "1.tif", "image/tiff")
    bench.run("segment", "IMG", "SEG")
    assert len(bench.pages("SEG")[0].lines) == 3
    tifffile.imwrite(bench.folder / "1.tif", bars(), append=True)
    with pytest.raises(InputError, match="holds 2 pages"):
        bench.run("segment", "IMG", "OTHER")


def test_a_turned_photograph_is_read_upright_in_the_pixels_of_its_file(bench):
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(np.rot90(bars())).save(bench.folder / "1.jpg", exif=exif, quality=95)
    bench.add("IMG", "p1", "1.jpg", "image/jpeg")
    bench.run("segment", "IMG", "SEG")
    assert [bounds(line.outline) for line in bench.pages("SEG")[0].lines] == [
        (x, 20, x + 11, 179) for x in (20, 45, 70)
    ]
    assert bench.errors() == []


@pytest.mark.parametrize(
    ("layout", "message"),
    [
        ({"image": "http://127.0.0.1:9/a.png"}, "not in the workspace: fetch it"),
        ({"image": "gone.png"}, "gone.png is not in the workspace"),
        ({"size": (300, 200)}, "200 x 300 pixels, but its PAGE file says 300 x 200"),
    ],
)
def test_an_image_that_is_missing_or_of_another_size_fails_without_a_download(bench, monkeypatch, layout, message):
    monkeypatch.delattr(requests, "get")
    bench.add_scans(1)
    bench.add_layout("", **layout)
    with pytest.raises(InputError, match=message):
        bench.run("binarize", "GIVEN", "BIN")


def test_a_remote_file_is_not_fetched_unasked_and_what_is_not_page_fails(bench, monkeypatch):
    monkeypatch.delattr(requests, "get")
    bench.add("REMOTE", "p1", None, "image/png", url="http://127.0.0.1:9/a.png")
    bench.add("ALTO", "p1", "a.xml", "application/alto+xml", "<alto/>")
    for group, message in (("REMOTE", "OCRD_DOWNLOAD_INPUT"), ("ALTO", "not PAGE")):
        with pytest.raises(InputError, match=message):
            bench.run("classify", group, "CLASS")


@pytest.mark.parametrize("url", ["1.png", "file://1.png"])
def test_a_local_file_that_is_listed_as_a_url_is_read(bench, url):
    bench.add_scans(2)
    bench.add("OLD", "p1", None, "image/png", url=url)
    bench.run("deskew", "OLD", "DESKEW")
    bench.run("segment", "DESKEW", "SEG")
    assert len(bench.pages("SEG")[0].lines) == 2


@pytest.mark.parametrize(
    "wrong", [{"method": "none"}, {"device": "gpu"}, {"settings": "k"}, {"model": "."}, {"model": "gone"}]
)
def test_a_wrong_parameter_fails_before_any_page(bench, wrong):
    with pytest.raises(HistclfError):
        bench.run("binarize", "IMG", "BIN", **wrong)


def test_a_group_name_that_is_no_id_is_refused_plainly_before_any_work(bench):
    bench.add_scans(2)
    program = "from ocrd_histclf.processors.deskew import cli; cli()"
    command = [sys.executable, "-c", program, "-I", "IMG", "-O", "1X"]
    result = subprocess.run(command, cwd=bench.folder, capture_output=True, text=True)
    assert result.returncode == 1 and "cannot name a file group" in result.stderr and "Traceback" not in result.stderr
    assert not (bench.folder / "1X").exists()


def test_overwriting_a_page_deletes_its_old_derived_images_and_no_other_pages(bench, monkeypatch):
    bench.add_scans(2, 3)
    bench.run("binarize", "IMG", "OUT")
    first, second = bench.files("OUT", "image/png")
    monkeypatch.setenv("OCRD_EXISTING_OUTPUT", "OVERWRITE")
    bench.run("segment", "IMG", "OUT", "p1")
    assert bench.files("OUT", "image/png") == [second] and not first.exists() and second.exists()


def test_a_corrected_record_survives_the_job_for_the_next_pages(bench):
    bench.add_scans(2, 3)
    bench.run("classify", "IMG", "OUT", "p1")
    [mods] = bench.files("OUT", "application/mods+xml")
    mods.write_bytes(hers := mods.read_bytes().replace(b"1600", b"1601"))
    bench.run("classify", "IMG", "OUT", "p2")
    assert mods.with_stem(f"{mods.stem}-edited").read_bytes() == hers and b"1650" in mods.read_bytes()
