import csv
import io
import json

import pytest

from ocrd_histclf.datasets.label_names import column_name, holds_labels, labels_in
from ocrd_histclf.domain import City, Classification, DateEstimate, Imprint, Record, Verdict
from ocrd_histclf.domain.taxonomy import NAMES
from ocrd_histclf.formats.records import as_text, from_text, write_records

LABELS = {"font": Verdict(None, 0.48, {"fraktur": 0.48}), "binding": Verdict("calf", 0.9, {"calf": 0.9})}
RECORDS = [
    Record('=a,"b"', Classification(LABELS, DateEstimate(1640, 1605, 1680)), path="/scans/a"),
    Record("blank", Classification()),
]


def written(form, records=RECORDS):
    stream = io.StringIO()
    write_records(records, form, stream)
    return stream.getvalue()


def test_csv_leaves_withheld_labels_empty_and_has_a_users_own_tasks():
    first, second = csv.DictReader(io.StringIO(written("csv")))
    assert (first["document"], first["font"], first["font_candidate"]) == ('\'=a,"b"', "", "fraktur")
    assert (first["binding"], first["binding_confidence"], first["not_before"]) == ("calf", "0.9", "1605")
    assert second["year"] == ""


def test_the_table_marks_a_withheld_label():
    assert written("table").splitlines()[1].split()[3:5] == ["Fraktur?", "(0.48)"]


def test_shortlists_imprints_and_contradictions_are_in_both_tables_and_are_no_tasks():
    script = Verdict(None, 0.6, {"hybrida": 0.6, "semihybrida": 0.37}, shortlist=("hybrida", "semihybrida"))
    imprint = Imprint("3", "=Postilla", place=City("Leipzig", 2879139), year=1640)
    records = [Record("a", Classification({"script": script}, imprint=imprint), contradictions=("It has 1740",))]
    [row] = csv.DictReader(io.StringIO(written("csv", records)))
    assert (row["script"], row["script_shortlist"]) == ("", "Hybrida or Semihybrida")
    assert (row["imprint_title"], row["imprint_year"], row["contradiction"]) == ("'=Postilla", "1640", "It has 1740")
    assert [column for column in row if holds_labels(column_name(column))] == ["medium", "script", "font", "place"]
    assert all(cell in written("table", records) for cell in ("Hybrida or Semihybrida", "Leipzig 1640", "It has 1740"))


def test_a_name_for_people_is_read_as_its_label():
    assert {label: labels_in(name) for label, name in NAMES.items()} == {label: (label,) for label in NAMES}


def test_json_lines_are_the_records():
    assert list(map(json.loads, written("jsonl").splitlines())) == [record.as_json() for record in RECORDS]


@pytest.mark.parametrize("text", ["=1+1", "-x", "@a", "'s Gravenhage", "'=x", "plain"])
def test_guarding_against_formulas_can_be_undone(text):
    assert as_text(text)[0] not in "=+-@"
    assert from_text(as_text(text)) == text
