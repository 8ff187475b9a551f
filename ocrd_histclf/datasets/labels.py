"""A labelled collection: documents with a table of their labels, METS files, or one subfolder for each kind."""

import logging
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ocrd_histclf.api import InputError
from ocrd_histclf.datasets import label_names as names
from ocrd_histclf.datasets.catalogue import catalogue_labels, is_mets
from ocrd_histclf.datasets.tables import Row, read_table
from ocrd_histclf.domain import Classification, DocumentSource
from ocrd_histclf.domain.decisions import decided_classification
from ocrd_histclf.formats.decisions import read_decisions, workspaces_in
from ocrd_histclf.formats.documents import holds_pages, list_documents, open_document
from ocrd_histclf.formats.records import DATE_CANDIDATE, from_text

log = logging.getLogger(__name__)
TABLES = (".csv", ".tsv")


@dataclass(frozen=True)
class Labelled:
    document: DocumentSource
    labels: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """For each task that is known, its labels with the main one first."""
    date: tuple[int, int] | None = None
    row: Mapping[str, str] = field(default_factory=dict)
    """All the table's cells, by column."""

    def group(self, column: str = "document") -> str:
        """Entries of one group never fall on both sides of a split."""
        return self.row.get(column) or str(self.document.path)

    def for_tasks(self, tasks: Iterable[str]) -> "Labelled":
        """With the labels of these tasks only. Any column may be one, `language` and `source` too."""
        labels = {task: self.labels.get(task) or names.labels_in(self.row.get(task, ""), task) for task in tasks}
        return replace(self, labels={task: values for task, values in labels.items() if values})


def read_collection(paths: Sequence[Path], tasks: Sequence[str] = ()) -> list[Labelled]:
    """Read folders, METS files and tables. A table applies to the folders named with it, or else to its own folder.

    An output folder of `run` gives only its decisions. Without `tasks`, every column that holds categories is a task.
    """
    tables, folders = [p for p in paths if not p.is_dir() and not is_mets(p)], [p for p in paths if p.is_dir()]
    if tables:
        found = [item for table in tables for item in _from_table(table, folders or [table.parent])]
    else:
        found = [item for folder in folders for item in _from_folder(folder)]
    found += _from_catalogues([path for path in paths if is_mets(path)])
    kept = [names.column_name(task) for task in tasks] or _categories(found)
    found = [item.for_tasks(kept) for item in found]
    if missing := set(kept) - {task for item in found for task in item.labels}:
        raise InputError(f"no document has a label in the column {min(missing)!r}")
    if not any(item.labels or item.date for item in found):
        advice = "give a CSV, METS files with a date, place or script in their MODS, or a subfolder for each kind"
        raise InputError(f"found no labels in {', '.join(map(str, paths))}: {advice}")
    return found


def _categories(found: list[Labelled]) -> list[str]:
    values = defaultdict(list)
    for item in found:
        for task, labels in item.labels.items():
            values[task].append(labels[0])
    unique = [task for task, seen in values.items() if len(seen) > 20 and len(set(seen)) > 0.5 * len(seen)]
    if unique:
        log.info("not used as labels, since their values hardly repeat: %s", ", ".join(unique))
    return [task for task in values if task not in unique]


def _from_decisions(folder: Path, workspaces: Sequence[Path]) -> list[Labelled]:
    found = []
    for workspace in workspaces:
        decided = decided_classification(Classification(), read_decisions(workspace).values())
        labels: dict[str, tuple[str, ...]] = {task: (v.label,) for task, v in decided.labels.items() if v.label}
        if (labels or decided.date) and (workspace / "mets.xml").is_file():
            date = (decided.date.not_before, decided.date.not_after) if decided.date else None
            found.append(Labelled(open_document(workspace / "mets.xml"), labels, date))
    if not found:
        raise InputError(
            f"no label or date in {folder} has been checked: use `histclf review` or `histclf apply` first"
        )
    return found


def _from_folder(folder: Path) -> list[Labelled]:
    if workspaces := workspaces_in(folder):
        return _from_decisions(folder, workspaces)
    tables = sorted(path for path in folder.glob("[!.]*") if path.suffix.lower() in TABLES)
    tables = [path for path in tables if path.stem.lower() in ("labels", "documents")] or tables
    if len(tables) > 1:
        raise InputError(f"{folder} holds several tables: name one after it ({', '.join(t.name for t in tables)})")
    if tables:
        return _from_table(tables[0], [folder])
    if catalogued := _from_catalogues(_mets_files(folder)):
        return catalogued
    kinds = {entry: list_documents(entry) if entry.is_dir() else [] for entry in list_documents(folder)}
    if (unused := [entry.name for entry in kinds if not kinds[entry]]) and any(kinds.values()):
        log.warning("%s: not used, as they are no folders with documents: %s", folder, ", ".join(unused[:5]))
    found = []
    for kind, paths in kinds.items():
        for path in paths:
            item = next(iter(_from_catalogues(_mets_files(path))), None) or Labelled(open_document(path))
            found.append(replace(item, labels={"doctype": names.labels_in(kind.name) or (kind.name,), **item.labels}))
    return found


def _mets_files(folder: Path) -> list[Path]:
    """Those in a folder, or else those in its subfolders. Beside a `mets.xml`, others are its copies or its parents."""
    for folders in ([folder], [path for path in sorted(folder.glob("[!.]*")) if path.is_dir()]):
        groups = [[path for path in sorted(inner.glob("*.[xX][mM][lL]")) if is_mets(path)] for inner in folders]
        if found := [path for own in groups for path in [p for p in own if p.stem.lower() == "mets"] or own]:
            return found
    return []


def _from_catalogues(paths: Sequence[Path]) -> list[Labelled]:
    """The documents whose MODS has any label. A METS file that cannot be used is named, and left out."""
    found, unlabelled = [], []
    for path in paths:
        try:
            labels, date = catalogue_labels(path)
            is_beside_scans = path.name == "mets.xml" and any(map(holds_pages, path.parent.iterdir()))
            if labels or date:
                found.append(Labelled(open_document(path.parent if is_beside_scans else path), labels, date))
            else:
                unlabelled.append(str(path))
        except InputError as error:
            log.warning("not used: %s", error)
    if found and unlabelled:
        log.warning("%d METS files have no date, place or script: %s", len(unlabelled), ", ".join(unlabelled[:5]))
    return found


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name).replace("\\", "/").removeprefix("./").strip("/").casefold()


class _Index:
    """Finds a document by its path, its name or its stem."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self.folders = folders
        self.paths: dict[str, set[Path]] = defaultdict(set)
        for folder in folders:
            for image in filter(holds_pages, folder.rglob("*")):
                for path in {image, image.parent} - {folder}:
                    for key in (path.relative_to(folder).as_posix(), path.name, path.stem if path == image else ""):
                        self.paths[_key(key)].add(path)
        self.paths.pop("", None)
        self.numbers: dict[str, set[Path]] = defaultdict(set)  # a spreadsheet saves 0012 as 12
        for key in filter(str.isdecimal, self.paths):
            self.numbers[str(int(key))] |= self.paths[key]

    def find(self, cell: str) -> set[Path]:
        cell = from_text(cell)
        if "/" in cell and len(cell) < 4096:
            for path in (*(folder / cell for folder in self.folders), Path(cell)):
                if cell.strip("./") and max(map(len, path.parts)) < 128 and path.exists():
                    return {path}
        found = self.paths.get(_key(cell)) or self.numbers.get(cell.removesuffix(".0"), set())
        return {path for path in found if path.parent not in found}


def _from_table(table: Path, folders: Sequence[Path]) -> list[Labelled]:
    rows, index = read_table(table), _Index(folders)
    try:
        key = _name_column(rows, index)
        header, body = _header(rows, key, index)
    except ValueError as error:
        raise InputError(f"{table}: {error}") from error
    found: dict[Path, Labelled] = {}
    absent = []
    for row in body:
        paths = index.find(row.cells[key])
        if len(paths) > 1:
            raise InputError(f"{table}, line {row.line}: {row.cells[key]!r} fits several documents: give its path")
        if not paths:
            absent.append(f"{row.cells[key]!r} (line {row.line})")
            continue
        try:
            path = paths.pop()
            found[path] = _merged(found.get(path) or Labelled(open_document(path)), header, row)
        except ValueError as error:
            raise InputError(f"{table}, line {row.line}: {error}") from error
    if absent:
        log.warning("%s: %d rows name no document that is there: %s", table, len(absent), ", ".join(absent[:20]))
    return list(found.values())


def _name_column(rows: list[Row], index: _Index) -> int:
    """The column that names the most documents. Numbers, such as a running count, yield to a column headed as names."""
    columns = list(zip(*(row.cells for row in rows), strict=True))
    found = [[paths.pop() if len(paths := index.find(cell)) == 1 else None for cell in cells] for cells in columns]
    if not (candidates := [k for k, paths in enumerate(found) if any(paths)]):
        raise ValueError(f"no column names an image or a folder of images in {', '.join(map(str, index.folders))}")
    headed = [k for k in candidates if any(names.column_name(cell) in names.NAME_COLUMNS for cell in columns[k][:20])]
    if headed:
        named = ([cell for cell, path in zip(columns[k], found[k], strict=True) if path] for k in candidates)
        candidates = [
            k for k, cells in zip(candidates, named, strict=True) if k in headed or not "".join(cells).isdecimal()
        ]
    counts = {k: (len({*filter(None, found[k])}), k in headed) for k in candidates}
    first, *others = [k for k in candidates if counts[k] == max(counts.values())]
    if not headed and (rivals := [k for k in others if found[k] != found[first]]):
        raise ValueError(f"columns {first + 1} and {rivals[0] + 1} both name documents: head the right one `document`")
    return first


def _header(rows: list[Row], key: int, index: _Index) -> tuple[list[str], list[Row]]:
    """The header is the first of the fullest rows above the first document."""
    start = next(k for k, row in enumerate(rows) if index.find(row.cells[key]))
    above = [k for k in range(start) if sum(map(bool, rows[k].cells)) > 1 and not holds_pages(Path(rows[k].cells[key]))]
    if above:
        at = max(above, key=lambda k: sum(map(bool, rows[k].cells)))
        header, body = [names.column_name(cell) for cell in rows[at].cells], rows[at + 1 :]
        body = [row for row in body if row.cells != rows[at].cells]
    else:
        body = rows[start:]
        header = names.headerless_columns([row.cells[:key] + row.cells[key + 1 :] for row in body])
        header.insert(key, "")
    header[key] = "path"
    return header, body


def _merged(item: Labelled, header: list[str], row: Row) -> Labelled:
    """Add a row to what is known of its document. Columns of one name, and rows of one document, add up."""
    labels, years = dict(item.labels), {}
    for column, cell in zip(header, row.cells, strict=True):
        if column in ("not_before", "not_after", "date", "clamm_date") and cell.lower() not in names.NO_VALUE:
            try:
                years[column] = names.years_in(cell, column)
            except ValueError as error:
                raise ValueError(f"the date {cell!r} {error}") from error
        elif names.holds_labels(column) and (values := names.labels_in(cell, column)):
            labels[column] = tuple(dict.fromkeys(labels.get(column, ()) + values))
    cells = dict(zip(header, row.cells, strict=True))
    date = _date(_corrected(years, cells.get(DATE_CANDIDATE, "")))
    if date and item.date and date != item.date:
        raise ValueError(f"{item.document.name} has another date in an earlier row")
    return Labelled(item.document, labels, date or item.date, cells)


def _corrected(years: dict[str, tuple[int, int]], estimate: str) -> dict[str, tuple[int, int]]:
    """Where someone changed only the year or only the interval of our estimate, the other no longer counts."""
    if not (match := re.fullmatch(r"(\d+) \((\d+)-(\d+)\)", estimate)) or len(years) < 3:
        return years
    ours = dict(zip(("date", "not_before", "not_after"), map(int, match.groups()), strict=True))
    changed = {column for column, year in ours.items() if years.get(column) != (year, year)}
    stale = ("not_before", "not_after") if changed == {"date"} else () if "date" in changed else ("date",)
    return {column: value for column, value in years.items() if column not in stale}


def _date(years: Mapping[str, tuple[int, int]]) -> tuple[int, int] | None:
    single = years.get("date") or years.get("clamm_date")
    if "not_before" not in years and "not_after" not in years:
        return single
    if "not_before" not in years or "not_after" not in years:
        raise ValueError("the date has only one end: fill both not_before and not_after, or neither")
    first, last = years["not_before"][0], years["not_after"][1]
    if first > last:
        raise ValueError(f"not_before, {first}, lies after not_after, {last}")
    if single and (single[1] < first or single[0] > last):
        raise ValueError(f"the year {single[0]} lies outside {first}-{last}: correct both, or empty one")
    return first, last
