"""A document as a list of places where its page images lie."""

from dataclasses import dataclass
from pathlib import Path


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
class Document:
    name: str
    path: Path
    pages: tuple[PageSource, ...]
