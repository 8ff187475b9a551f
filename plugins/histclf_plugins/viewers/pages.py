"""The files that both viewers need for each page: an image that browsers show, a thumbnail and ALTO."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from histclf_plugins.viewers.settings import WEB_URL, quoted
from ocrd_histclf.api import InputError
from ocrd_histclf.domain import Document, Page, PageSource, Scan, Section
from ocrd_histclf.formats.alto.write import alto_xml
from ocrd_histclf.formats.layout import fitted
from ocrd_histclf.formats.mets.read import MetsPage, read_pages
from ocrd_histclf.formats.xml import Element
from ocrd_histclf.imaging import jpeg
from ocrd_histclf.imaging.read import JPEG, PNG, image_info, is_plain, media_type, read_scan
from ocrd_histclf.imaging.write import encode, for_browser
from ocrd_histclf.runtime.failures import Failure, attempt

THUMBNAIL = 150
"""The longer side, at most what the DFG Viewer's profile allows."""
SUFFIXES = {JPEG: ".jpg", PNG: ".png"}

File = tuple[str, bytes]


class Picture(NamedTuple):
    url: str
    media_type: str
    size: tuple[int, int] | None = None
    """Not known of an image on another server."""


@dataclass(frozen=True)
class ServedPage:
    """What a main file says of a page."""

    id: str
    number: int
    image: Picture | None = None
    thumbnail: Picture | None = None
    alto: str = ""
    size: tuple[int, int] | None = None
    """Of the image, or else of the layout."""


def served_images(document: Document, mets: Element | None, base: str) -> Iterator[tuple[ServedPage, list[File]]]:
    """Each page with its image and its thumbnail, if it has them, and the files to write.

    Files are named by the page's position, so that any page id gives a plain URL. A scan that is only on the
    catalogue's server is linked where it is.
    """
    listed = {} if mets is None else {page.id: page for page in read_pages(mets)}
    if not (document.images or any(_linked(page, "DEFAULT") for page in listed.values())):
        raise InputError("the scans were not found: name their folder with --images")
    for number, name in enumerate(document.order, 1):
        served, files, source = ServedPage(name, number), list[File](), document.images.get(name)
        small = document.thumbnails.get(name)
        made = attempt(_pictures, source, small, number, base, files) if source else Failure("its scan was not found")
        if isinstance(made, Failure):
            linked = listed.get(name)
            served = replace(served, image=_linked(linked, "DEFAULT"), thumbnail=_linked(linked, "THUMBS"))
            if not served.image:
                document.leave_out(name, made.cause)
        else:
            served = replace(served, image=made[0], thumbnail=made[1], size=made[0].size)
        yield served, files


def with_layout(
    document: Document, served: ServedPage, base: str, read: Page | None = None
) -> tuple[ServedPage, Page | None, list[File]]:
    """The page with its ALTO, its layout in the image's pixels, and the file. `read` spares reading the layout."""
    page = attempt(_layout, document, served, read) if served.id in document.pages else None
    if isinstance(page, Failure):
        document.leave_out(served.id, page.cause)
    if not isinstance(page, Page):
        return served, None, []
    name, size = f"alto/{served.number:04d}.xml", (max(1, round(page.width)), max(1, round(page.height)))
    return replace(served, alto=base + name, size=served.size or size), page, [(name, alto_xml(page))]


def _linked(page: MetsPage | None, group: str) -> Picture | None:
    file = page and page.files.get(group)
    if file and WEB_URL.match(file.href) and file.mimetype in ("", JPEG, "image/jpg", PNG, "image/gif"):
        return Picture(quoted(file.href), file.mimetype.replace("jpg", "jpeg") or JPEG)
    return None


def _layout(document: Document, served: ServedPage, read: Page | None) -> Page:
    page, source = read or document.pages[served.id], document.images.get(served.id)
    is_rendered = source and source.path.suffix.lower() == ".pdf" and (page.width, page.height) == served.size
    if source and served.size and not is_rendered:
        page = fitted(page, source)
    image = urlsplit(served.image.url).path.rpartition("/")[2] if served.image else ""
    return replace(page, image=image, number=served.number)


def _pictures(
    source: PageSource, reduced: Path | None, number: int, base: str, files: list[File]
) -> tuple[Picture, Picture]:
    """The image and its thumbnail, whose files are added to `files`. A JPEG or PNG is copied as it is."""
    kind = media_type(source)
    if kind in SUFFIXES and is_plain(source):
        content, size = source.path.read_bytes(), image_info(source)[1:3]
        quick = attempt(read_scan, reduced) if reduced else None
        if not isinstance(quick, Scan) and kind == JPEG and max(size) >= 8 * THUMBNAIL:
            quick = attempt(lambda: Scan(jpeg.decode(content, "RGB", smallest=True)))
        scan = quick if isinstance(quick, Scan) else read_scan(source)  # which names the cause of any damage
    else:
        scan = read_scan(source)
        size, (suffix, content) = (scan.width, scan.height), for_browser(scan, quality=90)
        kind = PNG if suffix == SUFFIXES[PNG] else JPEG
    small = scan.scaled(min(1, THUMBNAIL / max(scan.width, scan.height)), scan.coloured)
    image, thumbnail = f"images/{number:04d}{SUFFIXES[kind]}", f"thumbnails/{number:04d}.jpg"
    files += [(image, content), (thumbnail, encode(small, ".jpg"))]
    return Picture(base + image, kind, size), Picture(base + thumbnail, JPEG, (small.shape[1], small.shape[0]))


class Span(NamedTuple):
    section: Section
    pages: Sequence[str]
    inner: list["Span"]


def spans(sections: Sequence[Section], pages: Sequence[str]) -> list[Span]:
    """Each section with those of `pages` that its METS links to it, or else those up to the next section."""
    ranks = {page: rank for rank, page in enumerate(pages)}

    def divide(siblings: Sequence[Section], end: int) -> list[Span]:
        found: list[Span] = []
        for section in reversed(siblings):
            start = ranks[section.page]
            stop = max(start + 1, end)
            found.append(Span(section, section.pages or pages[start:stop], divide(section.sections, stop)))
            end = start
        return found[::-1]

    return divide(sections, len(pages))
