"""A second run into one folder loses nothing, and leaves nothing stale."""

import os
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from fastapi.testclient import TestClient
from lxml import etree
from PIL import Image

from fakes import OPTIONS, PLAN, Fake, bars, histclf, write_document, write_page
from ocrd_histclf.formats.layout import read_layout
from ocrd_histclf.pipeline.failures import Incomplete
from ocrd_histclf.pipeline.run import run
from ocrd_histclf.registry import Choice
from ocrd_histclf.review.app import create_app
from workspaces import assert_valid, contents, table, texts, versions

pytestmark = pytest.mark.usefixtures("fake_plugin")
OTHER = Choice("fake", parameters={"word": "new"})
RELEASES = Path(__file__).with_name("releases")


@pytest.fixture
def done(tmp_path):
    volume = write_document(tmp_path / "scans/volume")
    run([volume], tmp_path / "out", PLAN, jobs=1)
    return volume, tmp_path / "out"


def values(path, expression):
    return etree.parse(path).xpath(expression)


@pytest.mark.parametrize(
    "stages", ["classify", "stamps", "deskew segment", "deskew stamps segment layout recognize correct"]
)
def test_fewer_stages_change_nothing(done, stages):
    (volume, out), before = done, contents(done[1])
    run([volume], out, {stage: PLAN[stage] for stage in stages.split()}, jobs=1)
    assert contents(out) == before


def test_another_classifier_alone_keeps_the_text(done):
    (volume, out), before = done, texts(done[1] / "volume")
    run([volume], out, {"classify": OTHER}, jobs=1)
    assert texts(out / "volume") == before and len(list(out.glob("volume/OCR-D-OCR-ALTO/*"))) == 3
    assert read_layout(next(out.glob("volume/OCR-D-OCR/*1.xml"))).text + "\n" == before[0]
    assert_valid(out / "volume")


def test_another_recognizer_alone_keeps_the_labels(done):
    (volume, out), before = done, table(done[1] / "documents.csv")
    run([volume], out, {"segment": PLAN["segment"], "recognize": OTHER, "correct": PLAN["correct"]}, jobs=1)
    assert "new l2" in texts(out / "volume")[0] and table(out / "documents.csv") == before
    assert read_layout(next(out.glob("volume/OCR-D-OCR/*1.xml"))).classification.date.year == 1630


def test_new_lines_without_new_text_are_refused_unless_overwriting(done):
    (volume, out), before = done, contents(done[1] / "volume")
    with pytest.raises(Incomplete) as error:
        run([volume], out, {"segment": OTHER}, jobs=1)
    assert "would be lost" in error.value.failures[0].cause and contents(out / "volume") == before
    run([volume], out, {"segment": OTHER}, jobs=1, overwrite=True)
    assert texts(out / "volume") == []
    assert_valid(out / "volume")


def test_a_corrected_mods_survives(done):
    volume, out = done
    mods = next(out.glob("volume/OCR-D-OCR-MODS/*"))
    mods.write_bytes(hers := mods.read_bytes().replace(b"1670", b"1672"))
    next(out.glob("volume/OCR-D-OCR-TXT/*")).unlink()
    run([volume], out, PLAN, jobs=1)
    assert b"1672" in hers and mods.read_bytes() == hers
    write_page(volume / "4.png")
    run([volume], out, PLAN, jobs=1)
    assert mods.with_stem(f"{mods.stem}-edited").read_bytes() == hers != mods.read_bytes()


def test_a_correction_made_during_a_run_survives(done, monkeypatch):
    (volume, out), examine = done, Fake.examine
    text = next(out.glob("volume/OCR-D-OCR-TXT/*3.txt"))
    monkeypatch.setattr(Fake, "examine", lambda *arguments: text.write_text("hers") and examine(*arguments))
    run([volume], out, {**PLAN, "recognize": OTHER}, jobs=1)
    assert text.with_stem(f"{text.stem}-edited").read_text() == "hers" and "new l2" in text.read_text()


def test_pages_of_one_size_and_time_that_swap_names_are_done_again(tmp_path):
    pages = [write_page(tmp_path / f"volume/{count}.bmp", count) for count in (1, 2)]
    for page in pages:
        os.utime(page, (0, 0))
    run([tmp_path / "volume"], tmp_path / "out", PLAN, jobs=1)
    spare = pages[0].rename(tmp_path / "spare")
    pages[1].rename(pages[0]), spare.rename(pages[1])
    run([tmp_path / "volume"], tmp_path / "out", PLAN, jobs=1)
    assert texts(tmp_path / "out/volume") == ["the 0\ntbe l2\n", "the 2\n"]


def test_a_removed_page_leaves_the_workspace_and_the_others_are_renumbered(done):
    (volume, out), before, pages = done, texts(done[1] / "volume"), versions(done[1])
    (volume / "1.png").unlink()
    run([volume], out, PLAN, jobs=1)
    assert texts(out / "volume") == before[1:] and not [name for name in contents(out) if "page_1" in name.name]
    assert versions(out).items() < pages.items()
    altos = sorted(out.glob("volume/OCR-D-OCR-ALTO/*"))
    assert [values(path, "//@PHYSICAL_IMG_NR") for path in altos] == [["1"], ["2"]]
    with zipfile.ZipFile(out / "volume/.histclf/removed/page_1.zip") as archive:
        assert archive.read("OCR-D-OCR-TXT/OCR-D-OCR-TXT_page_1.txt").decode() == before[0]
    assert_valid(out / "volume")


def test_a_moved_collection_is_not_done_again(done, tmp_path):
    (volume, out), before, mets = done, versions(done[1]), (done[1] / "volume/mets.xml").read_bytes()
    moved = Path(shutil.copytree(volume, tmp_path / "archive/volume"))
    shutil.rmtree(volume)
    run([write_document(tmp_path / "other/volume", [5, 6, 7]), moved], out, PLAN, jobs=1)
    assert {row["document"]: row["path"] for row in table(out / "documents.csv")}["volume"] == str(moved)
    assert versions(out, "volume/OCR-D-OCR/*") == before and (out / "volume/mets.xml").read_bytes() == mets


def test_books_of_one_name_have_different_identifiers(tmp_path):
    for count in (1, 2):
        run([write_document(tmp_path / f"{count}/book", [count])], tmp_path / f"out{count}", PLAN, jobs=1)
    found = {values(path, "string(//*[local-name()='identifier'])") for path in tmp_path.glob("out?/book/mets.xml")}
    assert len(found) == 2


def test_a_run_does_not_take_its_own_output_for_input(tmp_path):
    write_document(tmp_path / "volume"), write_page(tmp_path / "leaf.png")
    for _ in range(2):
        assert histclf("run", *tmp_path.glob("[!.]*"), "-o", tmp_path, *OPTIONS, "-j", 1).exit_code == 0
        assert [row["document"] for row in table(tmp_path / "documents.csv")] == ["leaf", "volume_2"]


def test_an_image_is_stored_as_what_it_is(tmp_path):
    Image.fromarray(bars()).save(tmp_path / "page.jpg", "TIFF")
    run([tmp_path / "page.jpg"], tmp_path / "out", {**PLAN, "binarize": Choice("fake")})
    mets = tmp_path / "out/page/mets.xml"
    assert values(mets, "//*[@USE='OCR-D-IMG']/*/@MIMETYPE") == ["image/tiff"]
    assert "image/png" in values(mets, "//*[@USE='OCR-D-OCR']/*/@MIMETYPE")


@pytest.mark.parametrize(("mode", "form"), [("1", "PNG"), ("L", "JPEG")])
def test_the_report_has_a_tiff_at_its_full_size(tmp_path, mode, form):
    pixels = np.pad(bars()[..., 0], ((0, 2000), (0, 0)), constant_values=200)
    Image.fromarray(pixels).convert(mode, dither=Image.Dither.NONE).save(tmp_path / "page.tif")
    run([tmp_path / "page.tif"], tmp_path / "out", {"classify": PLAN["classify"]})
    [shown] = map(Image.open, tmp_path.glob("out/page/report/previews/*"))
    assert (shown.format, shown.size) == (form, pixels.shape[::-1])


@pytest.fixture(params=["0.1.0", "0.2.0"])
def released(request, tmp_path):
    """An output folder as that release wrote it with the fake methods, and its input, which has been moved since."""
    shutil.unpack_archive(RELEASES / f"{request.param}.zip", tmp_path / "out")
    (volume := tmp_path / "volume").mkdir()
    for image in tmp_path.glob("out/volume/OCR-D-IMG/*"):
        shutil.copy(image, volume / image.name.rpartition("_")[2])
    return volume, tmp_path / "out"


def test_a_released_folder_stays_in_the_table_and_the_report(released, tmp_path):
    (_, out), before = released, contents(released[1] / "volume")
    run([write_document(tmp_path / "new")], out, PLAN, jobs=1)
    assert [(row["document"], row["year"]) for row in table(out / "documents.csv")] == [
        ("new", "1690"),
        ("volume", "1650"),
    ]
    assert contents(out / "volume") == before and not (out / "documents-edited.csv").exists()


@pytest.mark.parametrize("stages", [PLAN, ["classify"], ["stamps"], ["segment", "recognize", "correct"]])
def test_a_released_folder_keeps_its_results_and_its_corrections(released, stages):
    volume, out = released
    page = next(out.glob("volume/OCR-D-OCR/*1.xml"))
    page.write_bytes(hers := page.read_bytes() + b"<!-- hers -->")
    run([volume], out, {stage: PLAN[stage] for stage in stages}, jobs=1)
    assert page.with_stem(f"{page.stem}-edited").read_bytes() == hers
    assert texts(out / "volume") == ["the 0\ntbe l2\ntbe l3\n", "the 3\ntbe l2\n"]
    assert [(row["document"], row["font"], row["year"]) for row in table(out / "documents.csv")] == [
        ("volume", "antiqua", "1650")
    ]
    assert_valid(out / "volume")


def test_the_links_of_a_released_folder_are_known_without_being_read(released, monkeypatch):
    volume, out = released
    for image in out.glob("volume/OCR-D-IMG/*"):
        image.unlink()
        image.symlink_to(volume / image.name.rpartition("_")[2])
    opened, real = [], Path.open
    monkeypatch.setattr(Path, "open", lambda path, *a, **k: opened.append(path.resolve()) or real(path, *a, **k))
    with TestClient(create_app(out)) as client:
        change = {"revision": 0, "changes": [{"field": "font", "value": "italic"}]}
        assert client.post("/api/documents/volume/decisions", json=change).is_success
        assert client.get("/api/search", params={"q": "tbe"}).json()["pages"] == 2
    assert [path for path in opened if volume in path.parents] == []
    run([volume], out, {"classify": PLAN["classify"]}, jobs=1, link=True)
    assert texts(out / "volume") == ["the 0\ntbe l2\ntbe l3\n", "the 3\ntbe l2\n"]
    assert table(out / "documents.csv")[0]["font"] == "italic"


def test_a_moved_document_is_known_though_its_pages_were_renamed(tmp_path):
    run([volume := write_document(tmp_path / "here" / "volume")], tmp_path / "out", PLAN, jobs=1)
    for page in list(volume.iterdir()):
        page.rename(page.with_stem(f"scan_{page.stem}"))
    run([shutil.move(volume, tmp_path / "volume")], tmp_path / "out", PLAN, jobs=1)
    assert [row["document"] for row in table(tmp_path / "out/documents.csv")] == ["volume"]
