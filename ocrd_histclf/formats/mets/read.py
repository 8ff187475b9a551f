"""The pages of a METS file and their files, in time linear in their number."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit

from ocrd_histclf.api import InputError
from ocrd_histclf.api.errors import OnlyUrls
from ocrd_histclf.domain import PageSource
from ocrd_histclf.formats.xml import Element, local_name, number, parse
from ocrd_histclf.imaging.read import SUFFIXES

log = logging.getLogger(__name__)
NAMESPACES = {
    "mets": "http://www.loc.gov/METS/",
    "mods": "http://www.loc.gov/mods/v3",
    "xlink": "http://www.w3.org/1999/xlink",
}
METS, MODS, XLINK = (f"{{{namespace}}}" for namespace in NAMESPACES.values())

PAGE_TYPE = "application/vnd.prima.page+xml"
ALTO_TYPE = "application/alto+xml"
HOCR_TYPE = "text/vnd.hocr+html"
MODS_TYPE = "application/mods+xml"

SCAN_GROUPS = ("OCR-D-IMG", "MASTER", "ORIGINAL", "MAX", "PRESENTATION", "DEFAULT")
"""File groups that hold the scans, best first. Any other comes after them, and `SMALL_GROUPS` last."""
SMALL_GROUPS = ("MIN", "THUMBS")


@dataclass(frozen=True)
class MetsFile:
    href: str
    mimetype: str

    @property
    def is_remote(self) -> bool:
        return "://" in self.href and not self.href.startswith("file:")

    @property
    def is_image(self) -> bool:
        return self.mimetype.startswith("image/") or Path(self.href).suffix.lower() in SUFFIXES

    @property
    def is_untyped_xml(self) -> bool:
        return self.mimetype in ("", "text/xml", "application/xml") and self.href.lower().endswith(".xml")

    def path(self, folder: Path) -> Path:
        """OCR-D writes file names as they are, and others write them as URLs."""
        if self.href.startswith("file:"):
            url = urlsplit(self.href)
            return folder / unquote(url.path if url.netloc in ("", "localhost") else url.netloc + url.path)
        return folder / self.href if (folder / self.href).exists() else folder / unquote(self.href)


@dataclass(frozen=True)
class MetsPage:
    id: str
    label: str = ""
    files: Mapping[str, MetsFile] = field(default_factory=dict)
    """By file group, in the order of the groups. A group's PAGE file hides the images derived with it."""
    derived: Mapping[str, Sequence[MetsFile]] = field(default_factory=dict)
    """To write: the derived images, by the group of the PAGE file that names them."""


def open_mets(path: Path, keep_spaces: bool = False) -> Element:
    root = parse(path, keep_spaces)
    if root.tag != METS + "mets":
        raise InputError(f"{path} is not METS: its root element is {local_name(root)}")
    return root


def physical_root(root: Element) -> Element | None:
    maps = root.findall(METS + "structMap")
    physical = [found for found in maps if found.get("TYPE", "").upper() == "PHYSICAL"] or maps
    return physical[0].find(METS + "div") if physical else None


def list_files(root: Element) -> Iterator[tuple[str, str, MetsFile]]:
    """Each file's id, group and location, a local one if it has several."""
    for element in root.iter(METS + "file"):
        hrefs = [location.get(XLINK + "href", "").strip() for location in element.iterfind(METS + "FLocat")]
        if found := [MetsFile(href, element.get("MIMETYPE", "")) for href in hrefs if href]:
            group = element.getparent().get("USE") or element.getparent().get("ID", "")
            yield element.get("ID"), group, min(found, key=lambda file: file.is_remote)


def page_divs(div: Element | None) -> Iterator[Element]:
    """The pages under a division. ORDER counts among siblings, and what divides a page is no page."""
    if div is None:
        return
    inner = [] if div.get("TYPE", "").lower() == "page" else div.findall(METS + "div")
    if not inner:
        yield div
    if all(number(part.get("ORDER")) is not None for part in inner):
        inner.sort(key=lambda part: number(part.get("ORDER")) or 0)
    for part in inner:
        yield from page_divs(part)


def read_pages(root: Element) -> list[MetsPage]:
    files = {name: (position, group, file) for position, (name, group, file) in enumerate(list_files(root))}
    pages = []
    for position, div in enumerate(page_divs(physical_root(root)), 1):
        own: dict[str, MetsFile] = {}
        for _, group, file in sorted(files[name] for name in set(div.xpath(".//@FILEID")) if name in files):
            if group not in own or file.mimetype == PAGE_TYPE:
                own[group] = file
        pages.append(MetsPage(div.get("ID") or f"{position:04d}", div.get("ORDERLABEL", ""), own))
    return pages


def page_sources(path: Path) -> list[PageSource]:
    """Each page's scan and newest layout. A page whose scan is missing is listed, and fails when it is read."""
    pages = read_pages(open_mets(path))
    images = [(group, file) for page in pages for group, file in page.files.items() if file.is_image]
    if not images:
        raise InputError(f"{path} lists no images for its pages")
    local = Counter(group for group, file in images if not file.is_remote)
    if not local:
        raise OnlyUrls(f"{path} has only URLs for its images: fetch them with `ocrd workspace find --download`")
    best = min(local, key=lambda group: (_rank(group), -local[group]))
    return [_source(page, best, path.parent) for page in pages]


def _rank(group: str) -> int:
    name = group.upper()
    return SCAN_GROUPS.index(name) if name in SCAN_GROUPS else len(SCAN_GROUPS) + (name in SMALL_GROUPS)


def _source(page: MetsPage, best: str, folder: Path) -> PageSource:
    local = {group: file for group, file in page.files.items() if not file.is_remote}
    images = [group for group, file in local.items() if file.is_image and group.upper() not in SMALL_GROUPS]
    scan = local.get(best) or local.get(min(images, key=_rank, default=best)) or page.files.get(best)
    image = scan.path(folder) if scan else folder / best / page.id
    return PageSource(page.id, image, layout=page_layout(page, folder))


def page_layout(page: MetsPage, folder: Path, group: str | None = None) -> Path | None:
    """The newest local PAGE file or, failing that, ALTO. Transkribus, eScriptorium and the DFG call both just XML."""
    files = {name: file for name, file in page.files.items() if group in (None, name) and not file.is_remote}
    layouts = [files[name] for name in sorted(files, key=lambda name: name == "PAGEXML") if files[name].is_untyped_xml]
    layouts += [file for kind in (HOCR_TYPE, ALTO_TYPE, PAGE_TYPE) for file in files.values() if file.mimetype == kind]
    return layouts[-1].path(folder) if layouts else None
