"""A decision reaches every result, outlives every run, and can be undone."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import httpx
import pytest
from lxml import etree

from fakes import LINE_PLAN, Fake, histclf, write_page
from ocrd_histclf.domain import Reading
from ocrd_histclf.domain.geometry import rectangle
from ocrd_histclf.formats.layout import read_layout
from ocrd_histclf.formats.page import open_page
from ocrd_histclf.formats.page.read import read_page
from ocrd_histclf.formats.page.text import put_corrections, put_readings
from ocrd_histclf.pipeline import run as running
from ocrd_histclf.pipeline.failures import Incomplete
from ocrd_histclf.pipeline.run import run
from ocrd_histclf.registry import Choice
from workspaces import assert_valid, contents, table, texts

OTHER = Choice("fake", parameters={"word": "new"})
HERS = "Vergnuͤgen <b> & mehr"
STAMP = {"field": "stamp", "page": "page_1", "id": "stamp1", "value": "Abbey"}


def read(out, pattern):
    return next(out.glob(f"volume/{pattern}")).read_text()


def row(out, name="volume"):
    return next(row for row in table(out / "documents.csv") if row["document"] == name)


def found(out, words):
    hits = map(json.loads, histclf("search", out, words, "--format", "jsonl").stdout.splitlines())
    return [(hit["document"], hit["page"], hit["text"]) for hit in hits]


def assert_decided(out):
    assert texts(out / "volume")[0].splitlines()[1] == HERS and found(out, "vergnügen") == [("volume", "1", HERS)]
    cells = [row(out)[column] for column in ("font", "not_before", "not_after", "checked")]
    assert cells == ["schwabacher", "1501", "1600", "font; date"]
    assert 'displayLabel="Checked font">Schwabacher' in read(out, "mets.xml")
    page = read_layout(next(out.glob("volume/OCR-D-OCR/*1.xml")))
    assert [bool(line.checked) for line in page.lines] == [False, True, False]
    assert page.classification.labels["font"].label == "schwabacher" and not list(out.rglob("*-edited*"))


@pytest.fixture
def decided(out, review):
    client = review(out)
    client.write("l2", HERS)
    client.decide(font="Schwabacher", date="16th century")
    return client


def test_decisions_reach_every_result_marked_as_checked(scans, out, review, tmp_path):
    run(scans, out, LINE_PLAN, jobs=1, export="fulltext,tei,marc,hocr")
    client = review(out)
    client.write("l2", HERS)
    assert client.decide(font="Schwabacher", date="16th century")["written"]
    assert_decided(out)
    client.decide(STAMP, imprint_title="Postilla", imprint_city="Basel", language="Latin")
    assert [row(out)[column] for column in ("stamps", "imprint_city", "language")] == ["Abbey", "Basel", "lat"]
    assert row(out)["imprint_geonames"] == "2661604"
    alto = etree.parse(next(out.glob("volume/OCR-D-OCR-ALTO/*1.xml")))
    assert alto.xpath("//*[@CS='true']/*/@CONTENT") == HERS.split()
    mods = read(out, "OCR-D-OCR-MODS/*")
    assert all(word in mods for word in ("Postilla", "Basel", "Abbey", 'field="date"')) and "inferred" not in mods
    assert (
        "Vergnu" in read(out, "report/pages/page_1.js") and '"font": "schwabacher"' in (out / "index.html").read_text()
    )
    assert histclf("export", out / "volume", "-o", tmp_path / "later", "--format", "fulltext,tei,marc").exit_code == 0
    for folder in (out / "volume", tmp_path / "later"):
        assert "& mehr" in (folder / "volume.txt").read_text()
        assert 'resp="#cataloguer" cert="high">Postilla' in (folder / "volume.tei.xml").read_text()
        assert "checked by a cataloguer" in (folder / "volume.marc.xml").read_text()
    assert "mehr" in read(out, "OCR-D-OCR-HOCR/*1.hocr")
    assert_valid(out / "volume")


def test_undoing_brings_back_the_machines_files(out, review):
    before, client = contents(out / "volume"), review(out)
    keys = client.write("l1", HERS)["keys"] + client.decide(STAMP, font="rotunda", imprint_year=1499)["keys"]
    assert row(out)["year"] == "1499" and client.write("l1", "twice")["keys"] == keys[:1]
    client.save("undo", "volume", keys=keys)
    after = contents(out / "volume")
    for files in (before, after):
        files[Path("mets.xml")] = etree.canonicalize(files[Path("mets.xml")].decode())
    assert [name.name for name in after if after[name] != before.get(name)] == ["decisions.jsonl"]
    assert (row(out)["font"], row(out)["checked"], found(out, "twice")) == ("antiqua", "", [])


@pytest.mark.parametrize(
    "again",
    [
        {},
        {"plan": {**LINE_PLAN, "recognize": OTHER}},
        {"plan": {"classify": OTHER}},
        {"overwrite": True},
        {"export": "hocr"},
    ],
)
def test_decisions_outlive_a_run_in_a_moved_folder(scans, out, decided, review, tmp_path, again):
    moved = Path(shutil.copytree(out, tmp_path / "moved"))
    record = run(scans, moved, **{"plan": LINE_PLAN, "jobs": 1, **again})[0]
    assert_decided(moved)
    assert record.classification.labels["font"].label == "schwabacher"
    client = review(moved)
    client.save("undo", "volume", keys=[client.view(page="page_1")["regions"][0]["lines"][1]["decision"], "font"])
    word = "new" if again.get("plan", {}).get("recognize") else "tbe"
    assert texts(moved / "volume")[0].splitlines()[1] == f"{word} l2" and row(moved)["font"] == "antiqua"


def test_no_stage_changes_a_checked_line(out, decided):
    path = next(out.glob("volume/OCR-D-OCR/*1.xml"))
    page, (tree, _) = read_layout(path), open_page(path)
    again = {line.id: replace(line, original=line.reading, reading=Reading("again")) for line in page.lines}
    for put in (put_corrections, put_readings):
        put(tree, page.with_lines(again))
        assert read_page(tree, "page").text.splitlines() == ["again", HERS, "again"]


def segmenting(monkeypatch, change):
    segment = Fake.segment

    def changed(self, scan, regions=()):
        return tuple(replace(r, lines=tuple(change(r.lines))) for r in segment(self, scan, regions))

    monkeypatch.setattr(Fake, "segment", changed)


def test_a_line_follows_its_place_and_not_its_id(scans, out, decided, monkeypatch):
    def renamed(lines):
        for number, line in enumerate(lines):
            yield replace(line, id=f"l{len(lines) + 1 - number}", outline=line.outline + rectangle(-4, -3, 3, 3))

    segmenting(monkeypatch, renamed)
    run(scans, out, {**LINE_PLAN, "segment": OTHER}, jobs=1)
    assert_decided(out)


def test_a_decision_whose_line_is_split_is_kept_shown_and_placed_again(scans, out, decided, monkeypatch):
    def halves(lines):
        for line in lines:
            top, bottom = line.outline[0][1], line.outline[2][1]
            for left in (20, 102):
                yield replace(
                    line, id=f"{line.id}_{left}", outline=rectangle(left, top, left + 77, bottom), baseline=None
                )

    with monkeypatch.context() as patch:
        segmenting(patch, halves)
        run(scans, out, {**LINE_PLAN, "segment": OTHER}, jobs=1)
    assert "mehr" not in texts(out / "volume")[0] and "mehr" in (out / "index.html").read_text()
    for view in (decided.view(), decided.view(page="page_1")):
        assert [decision["value"] for decision in view["unplaced"]] == [HERS]
    assert decided.get("/api/collection").json()["documents"][0]["doubts"][0]["kind"] == "unplaced"
    run(scans, out, LINE_PLAN, jobs=1)
    assert_decided(out)
    assert decided.view()["unplaced"] == []


def test_a_decision_follows_its_image_to_another_name_and_stays_off_another_image(scans, out, decided):
    (scans[0] / "1.png").rename(scans[0] / "3.png")
    write_page(scans[0] / "1.png", 5)
    run(scans, out, LINE_PLAN, jobs=1)
    assert ["mehr" in text for text in texts(out / "volume")] == [False, False, True]


def test_what_is_decided_during_a_run_shows_at_once_and_is_written_by_it(scans, out, review, monkeypatch):
    client, store, seen = review(out), running.store_document, []

    def decide_meanwhile(workspace, *rest):
        if workspace.document.name == "leaf":
            seen.append(client.write("l2", HERS)["written"])
            client.decide(font="schwabacher", date={"year": 1550, "not_before": 1501, "not_after": 1600})
            seen.extend([client.view()["row"]["font"], client.view(page="page_1")["regions"][0]["lines"][1]["text"]])
        return store(workspace, *rest)

    monkeypatch.setattr(running, "store_document", decide_meanwhile)
    run(scans, out, {**LINE_PLAN, "recognize": OTHER, "classify": OTHER}, jobs=1)
    assert seen == [False, "schwabacher", HERS] and "new l3" in texts(out / "volume")[0]
    assert_decided(out)


def test_a_killed_server_loses_no_decision(out, tmp_path):
    never_written = "import ocrd_histclf.review.saving as s; s.Writer._write = lambda _: True"
    command = sys.executable, "-c", f"{never_written}; from ocrd_histclf.cli import main; main()"
    with subprocess.Popen([*command, "review", out, "--port", "0"], stderr=subprocess.PIPE, text=True) as server:
        try:
            url = next(line for line in server.stderr if "Serving on" in line).split()[-1]
            changes = [{"field": "font", "value": "schwabacher"}, {"field": "date", "value": "1501-1600"}]
            changes.append({"field": "text", "page": "page_1", "id": "l2", "value": HERS})
            with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
                assert client.get("/", headers={"host": "elsewhere.invalid"}).status_code == 400
                assert client.post(
                    "/api/documents/volume/decisions", json={"revision": 0, "changes": changes}
                ).is_success
        finally:
            server.kill()
    assert histclf("export", out, "-o", tmp_path / "later", "--format", "text", "-j", 1).exit_code == 0
    assert HERS in next(tmp_path.glob("later/volume/*1.txt")).read_text()
    assert_decided(out)


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_a_released_folder_is_searched_and_corrected(release, review, tmp_path):
    shutil.unpack_archive(Path(__file__).parent.parent / f"pipeline/releases/{release}.zip", out := tmp_path / "out")
    assert found(out, "l3") == [("volume", "1", "tbe l3")]
    client = review(out)
    assert [page["name"] for page in client.view()["pages"]] == ["1", "2"]
    client.write("l2", HERS)
    client.decide(font="rotunda")
    assert found(out, "mehr") == [("volume", "1", HERS)] and "Rotunda" in read(out, "mets.xml")
    client.save("undo", "volume", keys=["font"])
    assert [row(out)[column] for column in ("font", "year", "language")] == ["antiqua", "1650", "eng"]
    assert not (out / "documents-edited.csv").exists()
    assert_valid(out / "volume")


def test_an_input_that_failed_stays_listed_until_it_succeeds(scans, out, review):
    (broken := scans[0].with_name("broken.png")).write_bytes(b"no image")
    with pytest.raises(Incomplete) as error:
        run([broken], out, LINE_PLAN, jobs=1)
    run(scans, out, LINE_PLAN, jobs=1)
    client = review(out)
    listed = client.get("/api/collection").json()
    causes = [entry["cause"] for entry in listed["failed"]] + listed["documents"][0]["causes"]
    assert causes == [error.value.failures[0].cause] and "broken.png" in (out / "index.html").read_text()
    run([write_page(broken)], out, LINE_PLAN, jobs=1)
    assert client.get("/api/collection").json()["failed"] == []
