import errno
import os
import subprocess
import sys
import time

import pytest
from filelock import FileLock
from PIL import Image

from fakes import DIES, OPTIONS, PLAN, TURNED, WAITS, bars, histclf, installed, write_document, write_page
from ocrd_histclf.api import HistclfError
from ocrd_histclf.datasets.labels import read_collection
from ocrd_histclf.formats.documents import open_document
from ocrd_histclf.formats.layout import read_layout
from ocrd_histclf.pipeline.run import run
from ocrd_histclf.registry import Choice
from workspaces import assert_valid, contents, table, texts, versions

pytestmark = pytest.mark.usefixtures("fake_plugin")


def test_every_kind_of_document_gives_a_valid_workspace(tmp_path):
    folder = tmp_path / "in" / "1 Band+ä"
    for name in ("1 a+b.png", "1_a_b.TIF", "лист.png", "том.jpeg", "Same.png", "same.png"):
        write_page(folder / name, stamp=name.endswith("png"))
    write_page(folder / "blank.bmp", 0)
    write_page(folder / "turned.png", accident=TURNED)
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(bars()).rotate(90, expand=True).save(folder / "camera.jpg", exif=exif)
    frames = [Image.fromarray(bars(count)) for count in (2, 4)]
    for name in ("frames.tif", "book.pdf"):
        frames[0].save(tmp_path / "in" / name, save_all=True, append_images=frames[1:], resolution=300)
    before, out = contents(tmp_path / "in"), tmp_path / "out"
    result = histclf("run", *sorted((tmp_path / "in").iterdir()), "-o", out, *OPTIONS, "--method", "binarize", "fake")
    assert result.exit_code == 0, result.output
    assert contents(tmp_path / "in") == before
    rows = table(out / "documents.csv")
    assert [(row["document"], row["pages"]) for row in rows] == [("1 Band+ä", "9"), ("book", "2"), ("frames", "2")]
    assert (rows[0]["stamps"], rows[2]["font"], rows[2]["year"]) == ("Town library", "fraktur", "1660")
    assert texts(out / "frames") == ["the 0\ntbe l2\n", "the 2\ntbe l2\ntbe l3\ntbe l4\n"]
    for row in rows:
        assert_valid(out / row["document"])
        for group in ("IMG", "IMG-BIN", "OCR", "OCR-ALTO", "OCR-TXT"):
            assert len(list((out / row["document"] / f"OCR-D-{group}").iterdir())) == int(row["pages"])
    assert read_layout(next(out.glob("frames/OCR-D-OCR/*"))).lines[0].original.text == "tbe l1"


def test_a_workspace_can_be_the_input_of_another_run(tmp_path):
    run([write_document(tmp_path / "volume")], tmp_path / "first", PLAN)
    run([tmp_path / "first/volume/mets.xml"], tmp_path / "second", PLAN, link=True)
    assert texts(tmp_path / "second/volume") == texts(tmp_path / "first/volume")
    assert all(page.path.is_symlink() for page in open_document(tmp_path / "second/volume/mets.xml").pages)
    assert_valid(tmp_path / "second/volume")


def test_bad_pages_are_named_and_tried_again_alone(tmp_path, caplog):
    volume, out = write_document(tmp_path / "volume", [2, 2, 2, 2]), tmp_path / "out"
    (volume / "2.png").write_bytes((volume / "2.png").read_bytes()[:100])
    write_page(volume / "3.png", accident=DIES)
    assert histclf("run", volume, tmp_path / "absent", "-o", out, *OPTIONS).exit_code == 1
    assert all(str(path) in caplog.text for path in (volume / "2.png", volume / "3.png", tmp_path / "absent"))
    assert table(out / "documents.csv")[0]["failed"] == "2"
    assert_valid(out / "volume")
    done = versions(out)
    write_page(volume / "2.png"), write_page(volume / "3.png")
    assert histclf("run", volume, "-o", out, *OPTIONS).exit_code == 0
    assert len(done) == 2 and done.items() < versions(out).items()
    assert len(open_document(out / "volume/mets.xml").pages) == 4


def test_after_kill_9_the_same_command_does_the_rest(tmp_path):
    volume, out, hold = write_document(tmp_path / "volume", [2] * 8), tmp_path / "a/out", tmp_path / "hold"
    write_page(volume / "8.png", accident=WAITS)
    hold.touch()
    command = [sys.executable, "-c", "from ocrd_histclf.cli import main; main()", "run", volume, "-o", out, "-j", "2"]
    with subprocess.Popen(
        [*command, *OPTIONS], env={**installed(tmp_path / "site"), "FAKE_HOLD": str(hold)}
    ) as process:
        for _ in range(5000):
            if process.poll() is not None or list(out.glob("*/.histclf/pages/*2.json")):
                break
            time.sleep(0.02)
        process.kill()
    hold.unlink()
    done = versions(out, "*/OCR-D-OCR/*2.xml")
    assert done and not (out / "index.html").exists()
    run([volume], out, PLAN, jobs=2)
    run([volume], tmp_path / "b/out", PLAN, jobs=1)
    assert done.items() < versions(out).items()
    assert contents(out) == contents(tmp_path / "b/out")


@pytest.mark.parametrize("full_at", ["OCR-D-IMG_page_3", "ALTO_page_3", "page_3.json", "mets.xml", "csv", "html"])
def test_after_a_full_disk_the_same_command_does_the_rest(tmp_path, monkeypatch, full_at):
    volume, replace = write_document(tmp_path / "volume"), os.replace

    def replace_if_room(source, target):
        if full_at in os.path.basename(target):  # noqa: PTH119
            raise OSError(errno.ENOSPC, "No space left on device")
        replace(source, target)

    with monkeypatch.context() as patch, pytest.raises(HistclfError, match="No space left"):
        patch.setattr(os, "replace", replace_if_room)
        run([volume], tmp_path / "a/out", PLAN, jobs=1)
    run([volume], tmp_path / "a/out", PLAN)
    run([volume], tmp_path / "b/out", PLAN)
    assert contents(tmp_path / "a/out") == contents(tmp_path / "b/out")


def test_only_what_changed_is_done_again(tmp_path):
    volume, out = write_document(tmp_path / "volume"), tmp_path / "out"
    first = run([volume], out, PLAN)
    done = versions(out, "volume/**/*.xml")
    assert run([volume, volume, out], out, PLAN) == first
    assert versions(out, "volume/**/*.xml") == done
    next(out.glob("*/OCR-D-OCR-TXT/*1.txt")).unlink()
    write_page(volume / "3.png", 1)
    run([volume], out, PLAN)
    assert texts(out / "volume") == ["the 0\ntbe l2\ntbe l3\n", "the 3\ntbe l2\n", "the 5\n"]
    assert len(versions(out, "*/OCR-D-OCR/*2.xml").items() & done.items()) == 1
    run([volume], out, {**PLAN, "recognize": Choice("fake", parameters={"word": "new"})})
    assert texts(out / "volume")[1] == "the 3\nnew l2\n"


def test_documents_of_one_name_keep_their_own_folders_across_runs(tmp_path):
    first, second = write_document(tmp_path / "volume", [2]), write_document(tmp_path / "other/volume", [3])
    before = contents(first)
    run([first], tmp_path, PLAN)
    run([second], tmp_path, PLAN)
    run([second, first], tmp_path, PLAN)
    rows = [(row["document"], row["path"], row["year"]) for row in table(tmp_path / "documents.csv")]
    assert rows == [("volume_2", str(first), "1620"), ("volume_3", str(second), "1630")]
    assert contents(first) == before


def test_a_corrected_table_is_a_label_list_and_survives_the_next_run(tmp_path):
    volumes = [write_document(tmp_path / name, [count]) for name, count in (("=1+1", 1), ("b", 2))]
    path = tmp_path / "out/documents.csv"
    run(volumes, path.parent, PLAN)
    assert [(row["document"], row["font"]) for row in table(path)] == [("'=1+1", ""), ("b", "fraktur")]
    corrected = path.read_bytes().replace(b"fraktur", b"schwabacher")
    path.write_bytes(corrected)
    found = [(item.document.path, item.labels, item.date) for item in read_collection([path], ["font"])]
    assert found == [(volumes[0], {}, (1590, 1630)), (volumes[1], {"font": ("schwabacher",)}, (1600, 1640))]
    run(volumes, path.parent, PLAN)
    run([write_document(tmp_path / "c")], path.parent, PLAN)
    assert [(row["font"], row["checked"]) for row in table(path)] == [
        ("", ""),
        ("schwabacher", "font"),
        ("antiqua", ""),
    ]
    assert not path.with_name("documents-edited.csv").exists()


def test_a_wrong_choice_stops_the_run_before_anything_is_written(tmp_path):
    result = histclf("run", write_document(tmp_path / "volume"), "-o", tmp_path / "out", "--method", "deskew", "nil")
    assert result.exit_code == 1 and "choose from" in result.output
    assert not (tmp_path / "out").exists()


def test_a_second_run_on_the_same_folder_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("ocrd_histclf.pipeline.run.LOCK_SECONDS", 0)
    with FileLock(tmp_path / "out/.histclf/lock"), pytest.raises(HistclfError, match="another run"):
        run([write_document(tmp_path / "volume")], tmp_path / "out", PLAN)


@pytest.mark.parametrize("name", ["x" * 250, "line\nbreak", "index.html", os.fsdecode(b"B\xfccher")])
def test_any_name_gives_a_workspace_and_a_row(tmp_path, name):
    folders = [write_page(tmp_path / place / name / f"{name}.png").parent for place in "ab"]
    run(folders, tmp_path / "out", PLAN)
    assert [row["year"] for row in table(tmp_path / "out/documents.csv")] == ["1630", "1630"]
    assert len(list(tmp_path.glob("out/*/mets.xml"))) == 2
    assert all((tmp_path / "out" / row["workspace"]).is_file() for row in table(tmp_path / "out/documents.csv"))


def test_what_others_changed_in_a_workspace_is_kept_when_it_is_written_again(tmp_path):
    volume, out = write_document(tmp_path / "volume"), tmp_path / "out"
    run([volume], out, PLAN)
    changed = [out / "index.html", out / "volume/mets.xml", *out.glob("volume/OCR-D-OCR*/*_page_2.*")]
    for path in changed:
        path.write_bytes(path.read_bytes() + b"<!-- by hand -->")
    write_page(volume / "4.png")
    run([volume], out, {**PLAN, "recognize": Choice("fake", parameters={"word": "new"})})
    kept = {path for path in out.rglob("*-edited.*") if path.read_bytes().endswith(b"<!-- by hand -->")}
    assert len(changed) == 5 and kept == {path.with_stem(f"{path.stem}-edited") for path in changed}
    assert kept == set(out.rglob("*-edited*"))


def test_a_stray_file_is_named_and_gets_no_workspace(tmp_path, caplog):
    (tmp_path / "notes.txt").write_text("Box 4")
    result = histclf("run", write_document(tmp_path / "a"), tmp_path / "notes.txt", "-o", tmp_path / "out", *OPTIONS)
    assert result.exit_code == 1 and "notes.txt" in caplog.text and "\r" not in result.stderr
    assert [row["document"] for row in table(tmp_path / "out/documents.csv")] == ["a"]


@pytest.mark.parametrize("name", ["frames.tif", "book.pdf"])
def test_stored_frames_keep_their_resolution(tmp_path, name):
    frame = Image.fromarray(bars())
    frame.save(tmp_path / name, save_all=True, append_images=[frame], dpi=(400, 400))
    run([tmp_path / name], tmp_path / "out", {**PLAN, "binarize": Choice("fake")})
    assert [round(Image.open(path).info["dpi"][0]) for path in tmp_path.glob("out/*/OCR-D-IMG*/*")] == [400] * 4


def test_a_frame_and_a_file_of_one_name_are_both_in_the_mets(tmp_path):
    write_page(tmp_path / "volume/a_0001.png", 3)
    Image.fromarray(bars(1)).save(tmp_path / "volume/a.tif", save_all=True, append_images=[Image.fromarray(bars(2))])
    run([tmp_path / "volume"], tmp_path / "out", PLAN)
    pages = open_document(tmp_path / "out/volume/mets.xml").pages
    assert [len(read_layout(page.layout).lines) for page in pages] == [1, 2, 3]
