import numpy as np
import pytest
from PIL import Image

from fakes import bars, histclf, write_page
from ocrd_histclf.domain import Page
from ocrd_histclf.formats.layout import read_layout
from ocrd_histclf.formats.page import page_xml

pytestmark = pytest.mark.usefixtures("fake_plugin")
FAKE = ("--method", "fake")


def test_binarize_writes_black_ink_and_an_overlay(tmp_path):
    assert (
        histclf("binarize", write_page(tmp_path / "a.tif"), "-o", tmp_path / "out", "--overlay", *FAKE).exit_code == 0
    )
    assert np.array_equal(Image.open(tmp_path / "out/a.png").convert("L"), bars()[..., 0])
    assert Image.open(tmp_path / "out/overlays/a.jpg").size == (200, 300)


def test_images_of_one_stem_and_frames_each_get_a_file(tmp_path):
    images = [write_page(tmp_path / name, n) for n, name in enumerate(("x/a.png", "y/a.png", "a_2.png", "y/A.tif"), 1)]
    Image.fromarray(bars(5)).save(tmp_path / "b.tif", save_all=True, append_images=[Image.fromarray(bars(6))])
    arguments = *images, images[0], tmp_path / "b.tif", "-o", tmp_path / "out", "--no-deskew", "--overlay"
    assert histclf("segment", *arguments, *FAKE).exit_code == 0
    found = {path.stem: len(read_layout(path).lines) for path in (tmp_path / "out").glob("*.xml")}
    assert found == {"a": 1, "a_3": 2, "a_2": 3, "A_4": 4, "b_0001": 5, "b_0002": 6}


def test_an_input_is_never_overwritten(tmp_path):
    image = write_page(tmp_path / "a.png", stamp=True)
    before = image.read_bytes()
    result = histclf("binarize", image, "-o", tmp_path, *FAKE)
    assert result.exit_code == 1 and "would overwrite the input" in result.output
    assert image.read_bytes() == before


def test_a_bad_file_is_named_and_the_others_are_done(tmp_path, caplog):
    (tmp_path / "bad.png").write_text("not an image")
    images = tmp_path / "bad.png", tmp_path / "absent.png", write_page(tmp_path / "good.png")
    assert histclf("binarize", *images, "-o", tmp_path / "out", *FAKE).exit_code == 1
    assert [path.name for path in (tmp_path / "out").glob("[!.]*")] == ["good.png"]
    assert "bad.png" in caplog.text and "absent.png" in caplog.text


def test_recognize_reads_given_lines_afresh_and_corrects_unless_told_not_to(tmp_path):
    image = write_page(tmp_path / "a.png", 2)
    options = *FAKE, "--segmenter", "fake", "--corrector", "fake", "--no-stamps", "--no-deskew"
    assert histclf("recognize", image, "-o", tmp_path / "first", *options).exit_code == 0
    assert read_layout(tmp_path / "first/a.xml").text == "the 0\ntbe r1_l2"
    given = "--lines", tmp_path / "first", "--no-correct", "-P", "word", "new"
    assert histclf("recognize", image, "-o", tmp_path / "second", *FAKE, *given).exit_code == 0
    page = read_layout(tmp_path / "second/a.xml")
    assert (page.text, page.lines[0].original) == ("new r1_l1\nnew r1_l2", None)
    assert histclf("recognize", image, "-o", tmp_path / "first", *FAKE, *given).exit_code == 1


def test_stamps_are_written_and_grouped_on_a_contact_sheet(tmp_path):
    images = [write_page(tmp_path / f"{name}.png", stamp=name != "clean") for name in ("a", "b", "clean")]
    result = histclf("stamps", *images, "-o", tmp_path / "out", *FAKE)
    assert result.exit_code == 0 and "Stamps: 2, groups: 1" in result.stderr
    assert [len(read_layout(tmp_path / f"out/{image.stem}.xml").stamps) for image in images] == [1, 1, 0]
    assert (tmp_path / "out/stamp-groups/contact-sheet.png").is_file()
    (tmp_path / "out/stamp-groups/stamps.csv").write_text("my notes")
    assert histclf("stamps", *images[1:], "-o", tmp_path / "out", *FAKE).exit_code == 0
    assert (tmp_path / "out/stamp-groups/stamps-edited.csv").read_text() == "my notes"


@pytest.mark.parametrize(("command", "theirs"), [("segment", "a.xml"), ("binarize", "a.png")])
def test_a_result_replaces_an_earlier_one_but_nobody_elses_file(tmp_path, command, theirs):
    image = write_page(tmp_path / "a.tif")
    assert [histclf(command, image, "-o", tmp_path, *FAKE).exit_code for _ in range(2)] == [0, 0]
    (tmp_path / theirs).write_text("ground truth")
    result = histclf(command, image, "-o", tmp_path, *FAKE)
    assert result.exit_code == 1 and "histclf did not write" in result.output
    assert (tmp_path / theirs).read_text() == "ground truth"


def test_reading_another_tools_lines_can_be_repeated(tmp_path):
    image, lines = write_page(tmp_path / "a.png", 2), tmp_path / "lines/a.xml"
    histclf("segment", image, "-o", lines.parent, *FAKE, "--no-deskew")
    lines.write_text(lines.read_text().replace("ocrd_histclf", "another tool"))
    arguments = "recognize", image, "-o", tmp_path / "out", "--lines", lines.parent, "--no-correct", *FAKE
    assert [histclf(*arguments).exit_code for _ in range(2)] == [0, 0]


def test_export_keeps_a_transcription_that_is_in_its_way(tmp_path):
    histclf("recognize", write_page(tmp_path / "a.png", 1), "-o", tmp_path / "page", "--segmenter", "fake", *FAKE)
    (tmp_path / "a.txt").write_text("by hand")
    assert [histclf("export", tmp_path / "page", "-o", tmp_path).exit_code for _ in range(2)] == [0, 0]
    assert {path.name: path.read_text() == "by hand" for path in tmp_path.glob("*.txt")} == {
        "a.txt": False,
        "a-edited.txt": True,
    }


def test_the_advice_on_an_ambiguous_layout_names_each_images_folder(tmp_path, fake_plugin, caplog):
    images = [write_page(tmp_path / volume / "1.png") for volume in ("vol1", "vol2")]
    (lines := tmp_path / "lines").mkdir()
    (lines / "1.xml").write_bytes(page_xml(Page("1", 200, 300), ""))
    histclf("recognize", *images, "--lines", lines, "-o", tmp_path / "out", "--method", "fake", "-j", 1)
    assert f"put it into {lines / 'vol1'}" in caplog.text and f"put it into {lines / 'vol2'}" in caplog.text
