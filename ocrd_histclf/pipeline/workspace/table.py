"""`documents.csv`: writes it, and finds what a cataloguer has changed in it or in a copy of it.

A row's `revision` cell names the values that it was written with, so an old copy undoes nothing that came later.
"""

import io
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ocrd_histclf.api import InputError
from ocrd_histclf.datasets.label_names import column_name
from ocrd_histclf.datasets.tables import Row, read_table
from ocrd_histclf.domain.decisions import DATE, OTHER_FIELDS, Decision, standing, values_of
from ocrd_histclf.formats.decisions import read_history, save_decisions
from ocrd_histclf.formats.records import from_text, write_csv
from ocrd_histclf.pipeline.workspace.state import ROWS, machine_record, row_revision
from ocrd_histclf.pipeline.workspace.values import UnknownLabel, checked_date, checked_value, known_labels
from ocrd_histclf.runtime.files import read_state

TABLE = "documents.csv"
MORE = ("failed", "unreadable", "unreliable", "expected_accuracy", "workspace", "checked", "revision")
"""The columns that `run` has besides those of `classify`."""
NAMING = ("document", "workspace", "path")
DATE_CELLS = ("year", "not_before", "not_after")
REMARKS = ("_confidence", "_candidate", "_shortlist")
YES = ("x", "y", "yes", "ok", "all", "true", "1", "1.0", "checked", "ja", "j", "wahr", "oui", "vrai", "✓", "✔")
NO = ("n", "no", "false", "0", "0.0", "-", "nein", "falsch", "non", "faux")
UNCONFIRMED = ("language", "stamps")
"""A mark for the whole row does not decide these, which follow from the pages."""
Notes = Mapping[str, Mapping[str, Any]]
"""Each workspace's note on its row, by the workspace's name."""


def table_csv(notes: Notes, added: Mapping[str, Mapping[str, str]]) -> bytes:
    """`added` has her own columns, with their cells by document."""
    rows = [
        {**{column: cells.get(name) for column, cells in added.items()}, **note["row"]}
        | {"revision": row_revision(note["row"])}
        for name, note in notes.items()
    ]
    write_csv(rows, table := io.StringIO(), more=MORE, last=list(added))
    return table.getvalue().encode("utf-8-sig", "replace")


@dataclass
class Corrections:
    """What a table adds to the decisions."""

    decisions: dict[str, list[Decision]] = field(default_factory=dict)
    """By document."""
    added: dict[str, dict[str, str]] = field(default_factory=dict)
    """The columns that are not ours, with their cells by document."""

    def save(self, output: Path) -> None:
        for name, decisions in self.decisions.items():
            save_decisions(output / name, decisions)


def read_corrections(output: Path, table: Path, notes: Notes, new_labels: bool = False) -> Corrections:
    """Raises `InputError` with every row that cannot be taken."""
    reader = _Reader(output, table, notes, new_labels)
    for row in reader.body:
        reader.read(row)
    if reader.problems:
        more = [f"and {len(reader.problems) - 50} more"] * (len(reader.problems) > 50)
        raise InputError("\n".join([f"nothing was taken from {table}:", *reader.problems[:50], *more]))
    return reader.corrections


def _key(name: str) -> str:
    """A spreadsheet saves 0012 as 12."""
    name = unicodedata.normalize("NFC", name).strip().replace("\\", "/").casefold()
    return (name.removesuffix(".0").lstrip("0") or "0") if re.fullmatch(r"\d+(\.0)?", name) else name


class _Reader:
    def __init__(self, output: Path, table: Path, notes: Notes, new_labels: bool) -> None:
        self.output, self.notes, self.new_labels = output, notes, new_labels
        self.is_own = table.resolve() == (output / TABLE).resolve()
        self.known, self.corrections, self.problems = known_labels(notes.values()), Corrections(), list[str]()
        self.fields = [*self.known, *OTHER_FIELDS]
        self.names: dict[tuple[str, str], list[str]] = defaultdict(list)
        for name, note in notes.items():
            for column, cell in zip(NAMING, (name, f"{name}/mets.xml", note["row"].get("path") or ""), strict=True):
                self.names[column, _key(cell)].append(name)
        self.taken: dict[tuple[str, str], tuple[int, Decision]] = {}
        rows = read_table(table)
        headers = [row for row in rows[:50] if {*NAMING} & {*map(column_name, row.cells)}]
        if not headers:
            raise InputError(f"{table} has no column `document`: start from a copy of {output / TABLE}")
        self.header = max(headers, key=lambda row: sum(map(bool, row.cells)))
        self.body = [row for row in rows[rows.index(self.header) + 1 :] if row.cells != self.header.cells]
        self.columns = self._columns(table)

    def _columns(self, table: Path) -> list[str | None]:
        """Our name of each column, or None for one of hers. `Date` is our `year` only in a table that lacks that."""
        ours = table_csv(self.notes, {}).decode("utf-8-sig").partition("\r")[0].split(",")
        ours += [name for name in self.fields if name != DATE]
        plain = [re.sub(r"[\W_]+", "_", from_text(cell).lower()).strip("_") for cell in self.header.cells]
        tasks = [name.removesuffix("_confidence") for name in plain if name.endswith("_confidence")]
        ours += [task + remark for task in tasks for remark in ("", *REMARKS)]
        columns: list[str | None] = []
        for name in plain:
            alias = "year" if column_name(name) == DATE else column_name(name)
            columns.append(name if name in ours else alias if alias in ours and alias not in plain else None)
        if twice := [name for name in columns if name and name != "checked" and columns.count(name) > 1]:
            raise InputError(f"{table}, row {self.header.line}: two columns are headed `{twice[0]}`")
        if not self.is_own and not {*columns} & {*self.fields, *DATE_CELLS, "checked"}:
            raise InputError(f"{table} has no column to take corrections from: {', '.join(self.fields)} or checked")
        return columns

    def read(self, row: Row) -> None:
        pairs = list(zip(self.columns, map(from_text, row.cells), strict=True))
        cells = {column: cell for column, cell in pairs if column}
        if "checked" in cells:
            cells["checked"] = " ".join(cell for column, cell in pairs if column == "checked")
        try:
            name = self._document(cells)
        except ValueError as error:
            if not (self.is_own and (cells.get("revision") or cells.get("workspace"))):  # its workspace was removed
                self.problems.append(f"row {row.line}: {error}")
            return
        for number, (column, cell) in enumerate(pairs):
            if column is None and (cell or self.header.cells[number]):
                self.corrections.added.setdefault(self._title(number), {})[name] = cell
        try:
            comparison = _Comparison(self, name, cells)
        except ValueError as error:
            self.problems.append(f"row {row.line} ({name}), checked: {error}")
            return
        for column in self.fields:
            try:
                for decision in comparison.decisions(column):
                    self._take(name, row, decision)
            except ValueError as error:
                hint = " To add it, use `histclf apply --new-labels`." * isinstance(error, UnknownLabel)
                self.problems.append(f"row {row.line} ({name}), {column}: {error}{hint}")

    def _title(self, number: int) -> str:
        title = from_text(self.header.cells[number])
        return (
            title
            if title and self.header.cells.index(self.header.cells[number]) == number
            else f"{title} {number + 1}".strip()
        )

    def _document(self, cells: Mapping[str, str]) -> str:
        """A spreadsheet may have turned a name into a number or a date, but not the workspace or the path."""
        if (name := cells.get("workspace", "").removesuffix("/mets.xml")) in self.notes:
            return name
        if (name := cells.get("document", "")) in self.notes:
            return name
        found = [self.names.get((column, _key(cells[column])), []) for column in NAMING if cells.get(column)]
        if single := [names[0] for names in found if len(names) == 1]:
            return single[0]
        name = name or cells.get("path") or cells.get("workspace", "")
        if any(found):
            raise ValueError(f"{name!r} fits several documents: keep the column `workspace`")
        raise ValueError(f"there is no document {name!r} in {self.output}" if name else "it names no document")

    def _take(self, name: str, row: Row, decision: Decision) -> None:
        line, earlier = self.taken.setdefault((name, decision.field), (row.line, decision))
        if earlier is decision:
            self.corrections.decisions.setdefault(name, []).append(decision)
        elif earlier.value != decision.value:
            raise ValueError(f"row {line} gives another value")


class _Comparison:
    """A row, against the values that it was written with."""

    def __init__(self, reader: _Reader, name: str, cells: Mapping[str, str]) -> None:
        self.reader, self.folder, self.note, self.cells = reader, reader.output / name, reader.notes[name], cells
        written = {**read_state(self.folder / ROWS), row_revision(self.note["row"]): self.note["row"]}
        self.revision = cells.get("revision", "").lower()
        self.is_exact = self.revision in written or (len(written) == 1 and "workspace" in cells)
        self.rows = [written[self.revision]] if self.revision in written else list(written.values())[::-1]
        self.history = read_history(self.folder)
        self.standing = standing(self.history)
        self.marks = {mark for mark in re.split(r"[\s;,]+", cells.get("checked", "").lower()) if mark not in ("", *NO)}
        if unknown := self.marks - {*YES, *reader.fields}:
            raise ValueError(f"{min(unknown)!r} is not understood: write x for the whole row, or fields such as script")

    def decisions(self, name: str) -> Iterator[Decision]:
        is_marked = name in self.marks or (name not in UNCONFIRMED and bool(self.marks & {*YES}))
        columns = [column for column in (DATE_CELLS if name == DATE else [name]) if column in self.cells]
        is_empty, current = not any(self.cells[column] for column in columns), self.standing.get(name)
        if not columns or (is_empty and not self.is_exact):
            return
        # Without its revision, a row may be of any age: only a value that the machine never gave is a change.
        rows = self.rows if self.is_exact else [row for row in self.rows if name not in _checked(row)]
        is_changed = all(self._changed(columns, row) for row in rows)
        was_checked = self.is_exact and name in _checked(self.rows[0])
        if not is_changed and was_checked and "checked" in self.cells and not self.marks & {name, *YES}:
            if current and current.revision <= int(self.revision[1:].partition("-")[0]):
                yield Decision(name, None, undo=True, table_row=self.revision)
        elif is_changed or (is_marked and not is_empty and not was_checked and not (current and self.is_exact)):
            value = self._value(name, columns)
            taken = [d for d in self.history if d.key == name and self.is_exact and d.table_row == self.revision]
            if not any(d.value == value and not d.undo for d in filter(None, [current, *taken[-1:]])):
                machine = values_of(machine_record(self.folder, self.note)).get(name)
                yield Decision(name, value, machine, table_row=self.revision)

    def _changed(self, columns: Sequence[str], row: Mapping[str, Any]) -> list[str]:
        """A value that a spreadsheet has only spelled otherwise is unchanged."""

        def meaning(column: str, cell: Any) -> Any:
            try:
                return checked_value(DATE if column in DATE_CELLS else column, cell, self.reader.known, True)
            except ValueError:
                return cell

        differing = (column for column in columns if self.cells[column] != str(row.get(column) or ""))
        return [
            column for column in differing if meaning(column, self.cells[column]) != meaning(column, row.get(column))
        ]

    def _value(self, name: str, columns: Sequence[str]) -> Any:
        if name == DATE:
            return self._date(columns)
        value, row = checked_value(name, self.cells[name], self.reader.known, self.reader.new_labels), self.rows[0]
        if value and name == "imprint_city":  # the machine's GeoNames id belongs to the machine's city
            given = re.sub(r"[.,]0$|\D", "", self.cells.get("imprint_geonames", ""))
            is_same = value["name"] == row.get(name)
            if given and (is_same or given != str(row.get("imprint_geonames"))):
                value["geonames"] = int(given)
        return value

    def _date(self, columns: Sequence[str]) -> dict[str, int] | None:
        """Where only the year or only the interval was changed, the other no longer counts."""
        year, *ends = (self.cells.get(column) for column in DATE_CELLS)
        changed = min((self._changed(columns, row) for row in self.rows), key=len)
        if changed == ["year"] and year:
            return checked_date(year, None, None)
        if changed and "year" not in changed and any(ends):
            return checked_date(None, *ends)
        return checked_date(year, *ends)


def _checked(row: Mapping[str, Any]) -> list[str]:
    return (row.get("checked") or "").split("; ")
