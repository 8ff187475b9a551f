"""Corrections in documents.csv, and in copies of it as spreadsheets save them."""

import csv
import shutil
from pathlib import Path

import pytest
from openpyxl import Workbook

from fakes import LINE_PLAN, histclf, write_page
from ocrd_histclf.api import InputError
from ocrd_histclf.datasets.ground_truth import find_transcribed, read_transcribed
from ocrd_histclf.datasets.labels import read_collection
from ocrd_histclf.formats.decisions import read_decisions, read_history
from ocrd_histclf.pipeline.failures import Incomplete
from ocrd_histclf.pipeline.run import run
from workspaces import table


def edited(rows, **changes):
    added = dict.fromkeys((column for cells in changes.values() for column in cells), "")
    return [{**row, **{c: "" for c in added if c not in row}, **changes.get(row["document"], {})} for row in rows]


def save(path, rows, delimiter=",", title=()):
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([*title, rows[0], *(row.values() for row in rows)])
    return path


def decided(out):
    found = {path.parent.name: read_decisions(path.parent) for path in out.glob("*/decisions.jsonl")}
    return {name: {key: decision.in_words for key, decision in own.items()} for name, own in found.items() if own}


def apply(out, path, *options, status=0):
    result = histclf("apply", out, path, *options)
    assert result.exit_code == status, result.output
    return result.output


@pytest.mark.parametrize("then", ["mods DIR", "mods WORKSPACE", "run", "run --overwrite"])
def test_the_folders_own_table_is_taken_and_keeps_her_columns(scans, out, then):
    path, cells = out / "documents.csv", {"script": "Hybrida", "year": "1475", "Shelf mark": "=A 12", "Date": "Monday"}
    save(path, edited(table(path), volume=cells), ";")
    if then.startswith("mods"):
        assert histclf("mods", out if "DIR" in then else out / "volume/mets.xml").exit_code == 0
        assert "Hybrida" in (out / "volume/mets.xml").read_text()
    write_page(scans[0] / "3.png")
    run(scans, out, LINE_PLAN, jobs=1, overwrite="overwrite" in then)
    assert decided(out) == {"volume": {"script": "hybrida", "date": "1475 (1475-1475)"}}
    row = table(path)[2]
    assert [row[c] for c in ("script", "font", "Shelf mark", "Date")] == ["hybrida", "fraktur", "'=A 12", "Monday"]
    assert all(word in (out / "volume/mets.xml").read_text() for word in ("Hybrida", "1475"))
    assert not list(out.rglob("*-edited*"))


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_a_released_table_is_taken(release, tmp_path):
    shutil.unpack_archive(Path(__file__).parent.parent / f"pipeline/releases/{release}.zip", out := tmp_path / "out")
    save(out / "documents.csv", edited(table(out / "documents.csv"), volume={"font": "italic", "not_after": "1660"}))
    assert histclf("mods", out / "volume").exit_code == 0
    assert decided(out) == {"volume": {"font": "italic", "date": "1645 (1630-1660)"}}
    assert "Italic" in (out / "volume/mets.xml").read_text() and not (out / "documents-edited.csv").exists()


def test_a_table_with_a_mistake_stays_as_it_is(scans, out):
    path = save(out / "documents.csv", edited(table(out / "documents.csv"), volume={"font": "frakture"}))
    hers = path.read_bytes()
    with pytest.raises(Incomplete) as error:
        run(scans, out, LINE_PLAN, jobs=1, overwrite=True)
    assert "row 4 (volume), font" in error.value.failures[0].cause and path.read_bytes() == hers


def test_only_what_was_changed_or_marked_is_taken_and_only_once(out, tmp_path):
    rows = edited(table(out / "documents.csv"), leaf={"font": "Textura"}, other={"checked": "X"}, volume={"font": ""})
    rows = [row | {"year": row["year"] + ".0", "font_confidence": "0,9", "font": row["font"].upper()} for row in rows]
    path = save(tmp_path / "copy.csv", rows[::-1], "\t", [["Checked in May"], []])
    apply(out, path)
    other = {"font": "fraktur", "date": "1620 (1600-1640)"}
    assert decided(out) == {"leaf": {"font": "textura"}, "other": other, "volume": {"font": ""}}
    assert "no new corrections" in apply(out, path) and len(read_history(out / "other")) == 2


def test_an_old_copy_takes_back_nothing_that_came_later(scans, out, review, tmp_path):
    copy = save(tmp_path / "copy.csv", edited(table(out / "documents.csv"), leaf={"font": "greek"}))
    apply(out, copy)
    client = review(out)
    client.decide(name="leaf", font="hebrew"), client.decide(name="other", font="rotunda")
    write_page(scans[0] / "3.png")
    run(scans, out, LINE_PLAN, jobs=1)
    apply(out, copy)
    assert decided(out) == {"leaf": {"font": "hebrew"}, "other": {"font": "rotunda"}}
    apply(out, save(copy, edited(table(out / "documents.csv"), other={"checked": ""})))
    assert decided(out) == {"leaf": {"font": "hebrew"}}


def test_a_workbook_of_her_own_with_names_that_became_numbers(out, tmp_path):
    run([write_page(tmp_path / "0012.png")], out, LINE_PLAN, jobs=1)
    book = Workbook()
    for cells in (["Document", "Font", "Date"], [12, None, 1499], ["VOLUME", "antiqua", "15th century"]):
        book.active.append(cells)
    book.save(tmp_path / "hers.xlsx")
    apply(out, tmp_path / "hers.xlsx")
    assert decided(out) == {"0012": {"date": "1499 (1499-1499)"}, "volume": {"date": "1450 (1401-1500)"}}


def test_every_mistake_is_named_and_nothing_is_taken(out, tmp_path):
    rows = edited(
        table(out / "documents.csv"),
        leaf={"font": "frakture", "year": "soon"},
        other={"font": "italic", "not_before": "1700"},
        volume={"checked": "perhaps"},
    )
    said = apply(out, save(tmp_path / "copy.csv", [*rows, dict.fromkeys(rows[0], "") | {"document": "lost"}]), status=1)
    for cause in (
        "row 2 (leaf), font: 'frakture' is not a known font: did you mean fraktur?",
        "row 2 (leaf), date: 'soon' is not understood",
        "row 3 (other), date: not_before, 1700, lies after not_after, 1640",
        "row 4 (volume), checked: 'perhaps' is not understood",
        "row 5: there is no document 'lost'",
    ):
        assert cause in said
    assert decided(out) == {}
    apply(out, save(tmp_path / "copy.csv", [{"document": "leaf", "font": "Civilité"}]), "--new-labels")
    assert decided(out) == {"leaf": {"font": "civilité"}}


def test_only_decisions_are_learned_from(out, review):
    for read in (read_collection, find_transcribed):
        for folder in (out, out / "volume"):
            with pytest.raises(InputError, match="has been checked"):
                read([folder])
    client = review(out)
    client.decide(font="rotunda"), client.decide(name="leaf", date=1500)
    client.write("l2", "corrected"), client.write("l3", "tbe l3")
    found = [(item.document.name, len(item.document.pages), item.labels, item.date) for item in read_collection([out])]
    assert found == [("leaf", 1, {}, (1500, 1500)), ("volume", 2, {"font": ("rotunda",)}, None)]
    assert [read_transcribed(item)[1].text for item in find_transcribed(out)] == ["corrected\ntbe l3"]
