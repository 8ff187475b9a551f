"""A workspace's file groups, and its note on each page. The note is written last, so a page with one is complete."""

from pathlib import Path
from typing import Any, NotRequired, TypedDict, cast

from ocrd_histclf.domain import DocumentSource, PageSource
from ocrd_histclf.formats.xml import Ids
from ocrd_histclf.runtime.files import STATE, read_state, write_state
from ocrd_histclf.runtime.migrations import migrate_page_state

IMAGE, BINARY, PAGE, MODS = "OCR-D-IMG", "OCR-D-IMG-BIN", "OCR-D-OCR", "OCR-D-OCR-MODS"
PAGES, ROW = Path(STATE, "pages"), Path(STATE, "row.json")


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


def read_page_state(folder: Path, key: str) -> PageState | None:
    return cast(PageState, migrate_page_state(folder, read_state(folder / PAGES / f"{key}.json"))) or None


def write_page_state(folder: Path, key: str, state: PageState) -> None:
    write_state(folder / PAGES / f"{key}.json", dict(state))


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
