"""A document: where its page images lie, and its pages with all that is known of them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from ocrd_histclf.domain.classification import CHECKED, Record
from ocrd_histclf.domain.layout import Page

Source = Literal["checked", "imprint", "estimate", "name"]
"""A cataloguer's decision, what a machine read on the title page, what it estimated, or the document's file name."""
REMARKS = {"checked": CHECKED, "imprint": "read by machine", "estimate": "estimated by machine"}


@dataclass(frozen=True)
class PageSource:
    id: str
    """Unique in the document: the file's stem, the frame's number or the METS page id."""
    path: Path
    frame: int | None = None
    """The index of the page in a PDF or a multi-page TIFF."""
    layout: Path | None = None
    """The newest PAGE or ALTO file that a METS has for the page."""
    part: tuple[float, float] | None = None
    """For half of an opening: where it begins and ends, as shares of the scan's width."""
    url: str = ""
    """Where a remote page comes from. `path` is then in the cache."""
    fetch: Callable[[], None] | None = field(default=None, compare=False)
    """To be called before a remote page is read. It puts the file at `path`, or raises the error."""


@dataclass(frozen=True)
class DocumentSource:
    name: str
    path: Path
    pages: tuple[PageSource, ...]
    url: str = ""
    """Of a remote document. `path` is then a METS file in the cache, with its description."""


@dataclass(frozen=True)
class Name:
    text: str
    """As a catalogue files it, such as `Laube, Heinrich`."""
    role: str = ""
    """A MARC relator code such as `aut`, or else the catalogue's word."""
    corporate: bool = False
    uri: str = ""

    @property
    def is_author(self) -> bool:
        return self.role.casefold() in ("", "aut", "cre", "author", "creator", "verfasser", "verfasserin")


@dataclass(frozen=True)
class Description:
    """A document's bibliographic description. What is not known is empty."""

    title: str = ""
    subtitle: str = ""
    volume: str = ""
    names: tuple[Name, ...] = ()
    publisher: str = ""
    place: str = ""
    date: str = ""
    """As it is shown, such as `1640` or `1605-1680`."""
    years: tuple[int, int] | None = None
    """The earliest and the latest year of `date`."""
    languages: tuple[str, ...] = ()
    """ISO 639-2, as the source has them."""
    medium: str = ""
    script: str = ""
    font: str = ""
    extent: str = ""
    identifiers: tuple[tuple[str, str], ...] = ()
    """Each type, such as urn or vd17, with its value."""
    rights: str = ""
    rights_url: str = ""
    holder: str = ""
    """The library or archive that has the original."""
    shelfmark: str = ""
    stamps: tuple[str, ...] = ()
    sources: Mapping[str, Source] = field(default_factory=dict)
    """By field, for those that do not come from a catalogue."""

    def marked(self, name: str) -> str:
        """A field as text for people, with a remark if no catalogue gave it."""
        value = getattr(self, name)
        text = value if isinstance(value, str) else "; ".join(getattr(item, "text", item) for item in value)
        remark = REMARKS.get(self.sources.get(name, ""))
        return f"{text} ({remark})" if text and remark else text


@dataclass(frozen=True)
class Section:
    """An entry in a table of contents."""

    title: str
    page: str
    """The id of its first page."""
    type: str = "section"
    sections: tuple["Section", ...] = ()
    region: str = ""
    """The id of the heading that it was made from. Empty for an entry of the METS."""
    pages: tuple[str, ...] = field(default=(), compare=False)
    """The ids of all its pages, where a METS links them."""


@dataclass(frozen=True)
class Document:
    """What an exporter of documents is given. All mappings are by page id."""

    name: str
    pages: Mapping[str, Page]
    """In order. A page may be read from disk at each access, so that a long document needs little memory."""
    record: Record | None = None
    missing: dict[str, str] = field(default_factory=dict)
    """Why pages are not in `pages`, or were left out by the exporter. Causes may name local files: publish `gaps`."""
    order: tuple[str, ...] = ()
    """The ids of all pages, the missing ones too. By default, those of `pages` and then those of `missing`."""
    images: Mapping[str, PageSource] = field(default_factory=dict)
    """The scans that were found, also of missing pages. `formats.layout.fitted` gives a page in its scan's pixels."""
    originals: Mapping[str, PageSource] = field(default_factory=dict)
    """What `run` made its workspace's images from, such as the pages of a PDF, where that is still unchanged."""
    labels: Mapping[str, str] = field(default_factory=dict)
    """The page numbers that the METS gives, or else the printed ones. Pages without one are absent."""
    description: Description = Description()
    """Its title is the document's name if no other is known."""
    contents: tuple[Section, ...] = ()
    """From the logical structure of the METS, or else from the headings."""
    mets: Path | None = None
    output: Path | None = None
    """The folder that is written to, from which links to the scans should start. None in the server."""
    thumbnails: Mapping[str, Path] = field(default_factory=dict)
    """Small copies of the `images`, where `run` has made them."""

    def __post_init__(self) -> None:
        if not self.order:
            object.__setattr__(self, "order", tuple(dict.fromkeys((*self.pages, *self.missing))))
        if not self.description.title:
            sources: dict[str, Source] = {**self.description.sources, "title": "name"}
            object.__setattr__(self, "description", replace(self.description, title=self.name, sources=sources))

    def leave_out(self, page: str, cause: str) -> None:
        """Report a page that the exporter cannot write in full. The command names it, and exits with 1."""
        self.missing.setdefault(page, cause)

    @property
    def gaps(self) -> str:
        """A sentence on the missing pages, for the exported file. Empty if there are none."""
        named = [f"{number} ({page})" for number, page in enumerate(self.order, 1) if page in self.missing]
        count = f"{len(named)} of {len(self.order)} pages"
        return f"Incomplete: {count} could not be exported in full: {', '.join(named)}." if named else ""
