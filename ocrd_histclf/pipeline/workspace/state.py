"""A workspace's file groups, and its note on each page. The note is written last, so a page with one is complete."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any, NotRequired, TypedDict, cast

from ocrd_histclf.domain import Classification, DocumentSource, Page, PageSource, Record
from ocrd_histclf.domain.geometry import bounds
from ocrd_histclf.domain.line_geometry import placed_words
from ocrd_histclf.domain.words import flows_of
from ocrd_histclf.formats.documents import natural_key
from ocrd_histclf.formats.page.checked import MARK
from ocrd_histclf.formats.xml import Ids
from ocrd_histclf.runtime.files import ROW as ROW
from ocrd_histclf.runtime.files import STATE, digest, file_version, input_checksum, read_state, write_state
from ocrd_histclf.runtime.migrations import format_1_contents, format_1_record, migrate_page_state

IMAGE, BINARY, PAGE, MODS = "OCR-D-IMG", "OCR-D-IMG-BIN", "OCR-D-OCR", "OCR-D-OCR-MODS"
PAGES = Path(STATE, "pages")
CONTENTS = Path(STATE, "contents.json")
MACHINE = Path(STATE, "machine")
"""Has the machine's own PAGE file of each page that decisions were written into."""
ROWS = Path(STATE, "rows.json")
"""The rows that the document has had in the table, by their revisions."""
UNOPENED = Path(STATE, "unopened.json")
"""In the output folder."""

SearchLine = tuple[str, str, list[list[int]], int | None, bool]
"""A line's id, text and word boxes, the index of the line that is read next, and whether that is in the same region."""


class Entry(TypedDict):
    """A page in a workspace's contents."""

    key: str
    name: str
    result: dict[str, Any] | None
    """Its labels as the document's record has them."""
    failed: str | None


class Input(TypedDict):
    version: list[int] | None
    """The file's `file_version`. While that is the same, the file need not be read to know its checksum."""
    checksum: str | None
    frame: int | None


class PageState(TypedDict):
    format: int
    input: Input
    stages: dict[str, str | None]
    """The fingerprint of each stage whose results the files hold."""
    exported: str | None
    """A digest of what else decides the files: the formats, the page's number, and whether the image is a link."""
    files: dict[str, str]
    """By file group, relative to the workspace."""
    written: list[str]
    """Those files and the report's."""
    text: str
    """Before correction."""
    evidence: dict[str, Any] | None
    summary: dict[str, Any]
    edges: NotRequired[list[str]]
    neighbours: NotRequired[list[str]]
    """The `Page.neighbours` that its exports were written with."""
    lines: NotRequired[list[SearchLine]]
    decided: NotRequired[dict[str, Any]]
    """Digests of the decisions in its `page` file and its `exports`, and the keys of those that were `placed`."""


def read_page_state(folder: Path, key: str) -> PageState | None:
    return cast(PageState, migrate_page_state(folder, read_state(folder / PAGES / f"{key}.json"))) or None


def write_page_state(folder: Path, key: str, state: PageState) -> None:
    write_state(folder / PAGES / f"{key}.json", dict(state))


def is_made_from(folder: Path, state: PageState, source: PageSource) -> bool:
    """Whether a stored page shows this input. Earlier releases noted no checksum, so their links have to tell."""
    known = state["input"]
    if known["frame"] != source.frame:
        return False
    if known["checksum"] is None:
        return (folder / state["files"][IMAGE]).resolve() == source.path.resolve()
    return known["version"] == file_version(source.path) or known["checksum"] == input_checksum(source.path)


def read_contents(folder: Path) -> list[Entry]:
    return cast(list[Entry], read_state(folder / CONTENTS).get("pages") or format_1_contents(folder))


def machine_page(folder: Path, key: str, state: Mapping[str, Any]) -> Path:
    """The page's PAGE file without decisions."""
    path, copy = folder / state["files"][PAGE], folder / MACHINE / f"{key}.xml"
    return copy if copy.is_file() and (not path.is_file() or MARK in path.read_bytes()) else path


def machine_record(folder: Path, note: Mapping[str, Any]) -> Record:
    """The document's record without decisions and without its pages. `note` is the content of `ROW`."""
    stored = note.get("record") or format_1_record(folder)
    record = _record_type().validate_python(stored) if stored else Record(folder.name, Classification())
    return replace(record, document=folder.name, path=record.path or note.get("row", {}).get("path", ""))


@cache
def _record_type() -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(Record)


def row_revision(row: Mapping[str, Any], decided: int = 0) -> str:
    """Names a row's values, in a form that is no number. `decided` is the revision of the last decision on them."""
    cells = sorted((column, cell) for column, cell in row.items() if cell and column not in ("path", "revision"))
    return str(row.get("revision") or f"r{decided}-{digest(cells)[:6]}")


def workspaces(output: Path) -> list[Path]:
    """Those in an output folder that have a result. Links are not followed."""
    folders = (path for path in output.iterdir() if not path.is_symlink() and (path / ROW).is_file())
    return sorted(folders, key=lambda folder: natural_key(folder.name))


def search_lines(page: Page) -> list[SearchLine]:
    lines = [(line, line.reading.text) for line in page.lines if line.reading and line.reading.text.strip()]
    numbers = {line.id: number for number, (line, _) in enumerate(lines)}
    pairs = (pair for flow in flows_of(page).values() for pair in pairwise(flow))
    following = {line.id: (numbers[after.id], region is other) for (region, line), (other, after) in pairs}
    found = []
    for line, text in lines:
        outlines = (word.outline for word in placed_words(line, page.orientation))
        boxes = [list(map(round, bounds(outline))) for outline in outlines if outline is not None and len(outline)]
        after, in_region = following.get(line.id, (None, False))
        found.append((line.id, text, boxes, after, in_region))
    return found


def format_group(name: str) -> str:
    """The file group of an exporter."""
    return f"{PAGE}-{'TXT' if name == 'text' else Ids()(name.upper(), 'X')}"


def page_keys(document: DocumentSource) -> list[tuple[str, PageSource]]:
    """Each page with its id in the METS and in file names."""
    ids, seen, keyed = Ids(), set(), []
    for number, source in enumerate(document.pages, 1):
        usable = source.id.isascii() and len(source.id) <= 100
        while (key := ids(source.id if usable else f"page_{number:04d}", "page_")).lower() in seen:
            pass
        seen.add(key.lower())
        keyed.append((key, source))
    return keyed
