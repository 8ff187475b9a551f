"""No command replaces a file unless it is what we wrote for the same input."""

import shutil

import pytest
from lxml import etree
from PIL import Image

from fakes import histclf, write_document, write_page
from ocrd_histclf.formats.layout import read_layout

pytestmark = pytest.mark.usefixtures("fake_plugin")
FAKE = ("--method", "fake")
READ = (*FAKE, "--segmenter", "fake", "--no-correct", "--no-stamps", "--no-deskew")


def correct(path):
    path.write_bytes(path.read_bytes().replace(b"tbe", b"HERS"))
    return path.read_bytes()


def test_a_corrected_page_stays_until_there_is_a_new_result_and_is_then_kept_beside_it(tmp_path):
    command = "recognize", write_page(tmp_path / "a.png"), "-o", tmp_path / "out", *READ
    histclf(*command)
    hers = correct(result := tmp_path / "out/a.xml")
    assert histclf(*command).exit_code == 0 and result.read_bytes() == hers
    assert histclf(*command, "-P", "word", "new").exit_code == 0
    assert b"new r1_l1" in result.read_bytes() and result.with_stem("a-edited").read_bytes() == hers


def test_overwrite_replaces_a_correction(tmp_path):
    command = "recognize", write_page(tmp_path / "a.png"), "-o", tmp_path / "out", *READ
    histclf(*command)
    correct(tmp_path / "out/a.xml")
    assert histclf(*command, "--overwrite").exit_code == 0
    assert [b"HERS" in path.read_bytes() for path in tmp_path.glob("out/*.xml")] == [False]


@pytest.mark.parametrize("name", ["a.txt", "a.xml"])
def test_a_corrected_export_stays(tmp_path, name):
    histclf("recognize", write_page(tmp_path / "a.png"), "-o", tmp_path / "page", *READ)
    histclf("export", tmp_path / "page", "-o", tmp_path / "out")
    hers = correct(tmp_path / "out" / name)
    assert histclf("export", tmp_path / "page", "-o", tmp_path / "out").exit_code == 0
    assert (tmp_path / "out" / name).read_bytes() == hers


def test_the_result_of_another_image_of_that_name_is_not_replaced(tmp_path):
    first, second, out = write_document(tmp_path / "a", [2]), write_document(tmp_path / "b", [3]), tmp_path / "out"
    histclf("recognize", first, "-o", out, *READ)
    refused = histclf("recognize", second, "-o", out, *READ)
    assert (
        refused.exit_code == 1 and "made from a/1.png" in refused.output and len(read_layout(out / "1.xml").lines) == 2
    )
    assert histclf("recognize", first.rename(tmp_path / "moved"), "-o", out, *READ).exit_code == 0
    assert histclf("recognize", second, "-o", out, *READ, "--overwrite").exit_code == 0
    assert len(read_layout(out / "1.xml").lines) == 3


@pytest.mark.parametrize("command", ["stamps", "segment"])
def test_a_result_gives_way_only_to_one_that_holds_as_much(tmp_path, command):
    image, out = write_page(tmp_path / "a.png"), tmp_path / "out"
    assert histclf(command, image, "-o", out, *FAKE).exit_code == 0
    assert histclf("recognize", image, "-o", out, *READ).exit_code == 0
    refused = histclf(command, image, "-o", out, *FAKE)
    assert refused.exit_code == 1 and "text" in refused.output and read_layout(out / "a.xml").text


def test_each_image_gets_its_own_layout_whatever_its_name(tmp_path):
    volumes = write_document(tmp_path / "vol1", [2]), write_document(tmp_path / "vol2", [5])
    histclf("segment", *volumes, "-o", tmp_path / "lines", *FAKE, "--no-deskew")
    given = "--lines", tmp_path / "lines", *READ
    assert histclf("recognize", *reversed(volumes), "-o", tmp_path / "both", *given).exit_code == 0
    assert [len(read_layout(tmp_path / "both" / name).lines) for name in ("1.xml", "1_2.xml")] == [5, 2]
    assert histclf("recognize", volumes[1], "-o", tmp_path / "second", *given).exit_code == 0
    assert len(read_layout(tmp_path / "second/1.xml").lines) == 5


def test_a_layout_fits_a_copy_of_its_scan_but_no_other_page(tmp_path, caplog):
    first, other = write_document(tmp_path / "vol1", [2]), write_document(tmp_path / "vol2", [9])
    histclf("segment", first, "-o", tmp_path / "lines", *FAKE, "--no-deskew")
    given = "-o", tmp_path / "out", "--lines", tmp_path / "lines", *READ
    assert histclf("recognize", other, *given).exit_code == 1 and "another image" in caplog.text
    Image.open(first / "1.png").convert("L").save(tmp_path / "1.jpg")
    assert histclf("recognize", tmp_path / "1.jpg", *given).exit_code == 0


def test_a_layout_that_could_be_either_images_is_refused_until_it_lies_in_the_volumes_folder(tmp_path, caplog):
    volumes, lines = (
        (write_document(tmp_path / "vol1", [2]), write_document(tmp_path / "vol2", [5])),
        tmp_path / "lines",
    )
    histclf("segment", volumes[1], "-o", lines, *FAKE, "--no-deskew")
    (lines / "1.xml").write_text((lines / "1.xml").read_text().replace(f"{volumes[1]}/", ""))
    given = "-o", tmp_path / "out", "--lines", lines, *READ
    assert histclf("recognize", *volumes, *given).exit_code == 1
    assert "does not say which" in caplog.text and not list(tmp_path.glob("out/*.xml"))
    (lines / "vol2").mkdir()
    shutil.move(lines / "1.xml", lines / "vol2")
    histclf("recognize", *volumes, *given)
    assert [len(read_layout(path).lines) for path in tmp_path.glob("out/*.xml")] == [5]


def test_exported_pages_are_numbered(tmp_path):
    histclf("recognize", write_document(tmp_path / "a"), "-o", tmp_path / "page", *READ)
    histclf("export", *tmp_path.glob("page/*.xml"), "-o", tmp_path / "out", "--format", "alto")
    numbers = [etree.parse(tmp_path / f"out/{n}.xml").find(".//{*}Page").get("PHYSICAL_IMG_NR") for n in (1, 2, 3)]
    assert numbers == ["1", "2", "3"]
