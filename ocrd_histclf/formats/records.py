"""Documents' records as JSON lines, CSV or a table for the terminal."""

import csv
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TextIO

from ocrd_histclf.domain import Record
from ocrd_histclf.domain.classification import NO_VOTE, STANDARD_TASKS
from ocrd_histclf.domain.taxonomy import OR, name_of

FORMATS = ("table", "jsonl", "csv")
DATE = ("not_before", "not_after", "year")
DATE_FORM = "{year} ({not_before}-{not_after})"
DATE_CANDIDATE = "date_candidate"
"""The estimate once more, so that a reader of the table can tell which of the cells in `DATE` were corrected."""
EXTRAS = ("language", "stamps", "parts", "pages", "no_vote")
IMPRINT = tuple(f"imprint_{field}" for field in ("title", "author", "publisher", "city", "geonames", "year"))
CONTRADICTION = "contradiction"
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")


def record_row(record: Record) -> dict[str, Any]:
    """A record as one row. A label that was withheld is empty, and its best guess is in `<task>_candidate`."""
    labels, date = record.classification.labels, record.classification.date
    row: dict[str, Any] = {"document": record.document, "path": record.path}
    for task, verdict in labels.items():
        row[task] = verdict.label
        row[f"{task}_confidence"] = round(verdict.confidence, 3)
        row[f"{task}_candidate"] = None if verdict.label else next(iter(verdict.candidates), None)
        row[f"{task}_shortlist"] = OR.join(map(name_of, verdict.shortlist))
    if imprint := record.imprint:
        city = (imprint.place.name, imprint.place.geonames) if imprint.place else (None, None)
        row |= dict(zip(IMPRINT, (imprint.title, imprint.author, imprint.publisher, *city, imprint.year), strict=True))
    if date:
        row |= {column: getattr(date, column) for column in DATE}
        row[DATE_CANDIDATE] = DATE_FORM.format_map(row)
    parts = "; ".join(f"{part.first} to {part.last}" for part in record.parts)
    return row | {
        "language": record.language,
        "stamps": "; ".join(record.stamps),
        "parts": parts,
        "pages": len(record.pages),
        "no_vote": record.classification.no_vote,
        CONTRADICTION: "; ".join(record.contradictions),
    }


def tasks_in(rows: Iterable[Mapping[str, Any]]) -> list[str]:
    """The standard tasks, then those that a user's model adds."""
    own = (key.removesuffix("_confidence") for row in rows for key in row if key.endswith("_confidence"))
    return list(dict.fromkeys((*STANDARD_TASKS, *own)))


def as_text(value: Any) -> Any:
    """A cell that a spreadsheet will not take for a formula. `from_text` undoes it."""
    return f"'{value}" if isinstance(value, str) and value.startswith(FORMULA_STARTS) else value


def from_text(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(FORMULA_STARTS) else cell


def write_csv(
    rows: Sequence[Mapping[str, Any]], stream: TextIO, more: Sequence[str] = (), last: Sequence[str] = ()
) -> None:
    tasks = tasks_in(rows)
    scores = [f"{task}_{measure}" for measure in ("confidence", "candidate") for task in tasks]
    columns = ["document", "path", *tasks, *DATE, *scores, DATE_CANDIDATE, *EXTRAS, *more]
    columns += [*(f"{task}_shortlist" for task in tasks), *IMPRINT, CONTRADICTION, *last]
    writer = csv.writer(stream)
    writer.writerow(map(as_text, columns))
    writer.writerows([as_text(row.get(column)) for column in columns] for row in rows)


def _verdict_cell(row: Mapping[str, Any], task: str) -> str:
    if f"{task}_confidence" not in row:
        return "-"
    if not row[task] and OR in row[f"{task}_shortlist"]:
        return str(row[f"{task}_shortlist"])
    label = name_of(row[task]) if row[task] else f"{name_of(row[f'{task}_candidate'] or '')}?"
    return f"{label} ({row[f'{task}_confidence']:.2f})"


def write_table(rows: Sequence[Mapping[str, Any]], stream: TextIO) -> None:
    """A withheld label is shown as its shortlist, or else with a question mark. Remarks end the line."""
    tasks = tasks_in(rows)
    table = [["document", *tasks, "date", "imprint", "pages", ""]]
    for row in rows:
        date = DATE_FORM.format_map(row) if "year" in row else "-"
        pages = f"{row['pages']} in parts: {row['parts']}" if row["parts"] else str(row["pages"])
        imprint = " ".join(str(row[key]) for key in ("imprint_city", "imprint_year") if row.get(key)) or "-"
        note = row[CONTRADICTION] or NO_VOTE.get(row["no_vote"], "")
        cells = [row["document"], *(_verdict_cell(row, task) for task in tasks), date, imprint, pages, note]
        table.append(["".join(letter if letter.isprintable() else "?" for letter in cell) for cell in cells])
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for cells in table:
        stream.write("  ".join(map(str.ljust, cells, widths)).rstrip() + "\n")


def write_records(records: Iterable[Record], form: str, stream: TextIO) -> None:
    """JSON lines appear one by one. The other forms appear at the end, even if `records` ends in an error."""
    rows = []
    try:
        for record in records:
            if form == "jsonl":
                print(json.dumps(record.as_json(), ensure_ascii=False), file=stream, flush=True)
            else:
                rows.append(record_row(record))
    finally:
        if rows:
            (write_csv if form == "csv" else write_table)(rows, stream)
