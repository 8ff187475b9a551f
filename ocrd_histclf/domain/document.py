"""A document: where its page images lie, and its pages with all that is known of them."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ocrd_histclf.domain.classification import Record
from ocrd_histclf.domain.layout import Page


@dataclass(frozen=True)
class PageSource:
    id: str
    """Unique in the document: the file's stem, the frame's number or the METS page id."""
    path: Path
    frame: int | None = None
    """The index of the page in a PDF or a multi-page TIFF."""
    layout: Path | None = None
    """The newest PAGE or ALTO file that a METS has for the page."""


@dataclass(frozen=True)
class DocumentSource:
    name: str
    path: Path
    pages: tuple[PageSource, ...]


@dataclass(frozen=True)
class Document:
    name: str
    pages: Mapping[str, Page]
    """By id, in order. A page may be read from disk at each access, so that a long document needs little memory."""
    record: Record | None = None
    missing: tuple[str, ...] = ()
    """The ids of pages that failed, and are not in `pages`."""
