"""What a manifest or a METS file offers for each page, and the reading of that from METS."""

from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urljoin

from ocrd_histclf.formats.mets.read import (
    ALTO_TYPE,
    METS,
    PAGE_TYPE,
    SCAN_GROUPS,
    SMALL_GROUPS,
    XLINK,
    MetsFile,
    MetsPage,
    page_layout,
    read_pages,
)
from ocrd_histclf.formats.xml import Element, remove
from ocrd_histclf.remote import is_url

IIIF_TYPE = "application/vnd.kitodo.iiif"
LAYOUT_TYPES = (PAGE_TYPE, ALTO_TYPE, "text/vnd.hocr+html")


@dataclass(frozen=True)
class ListedPage:
    id: str
    label: str = ""
    images: tuple[str, ...] = ()
    """URLs of the scan, to be tried in turn."""
    layout: str = ""
    local_image: Path | None = None
    local_layout: Path | None = None
    """Only a local METS file has these two."""


def full_images(service: str) -> tuple[str, ...]:
    """Version 3 of the IIIF Image API knows only the first, and 2.0 only the second."""
    return tuple(f"{service_base(service)}/full/{size}/0/default.jpg" for size in ("max", "full"))


def service_base(url: str) -> str:
    return url.removesuffix("/info.json").rstrip("/")


def mets_pages(root: Element, base: str | Path, small: bool, group: str | None = None) -> list[ListedPage]:
    """`base` is the URL of a remote METS, all of whose locations are then URLs, or the folder of a local one.

    With `small`, the viewer's images come before the archive's. `group` is the file group of the layouts.
    """
    for file in root.iter(METS + "file"):
        places = file.findall(METS + "FLocat")
        if any(is_url(_href(place)) for place in places):
            remove(place for place in places if not is_url(_href(place)) and not _is_there(_href(place), base))
        elif isinstance(base, str):
            for place in places:
                place.set(XLINK + "href", joined(base, _href(place)))
    return [_listed(page, base if isinstance(base, Path) else None, small, group) for page in read_pages(root)]


def joined(base: str, reference: str) -> str:
    """A reference that is no valid URL stays as it is, and is refused when it is fetched."""
    try:
        return reference and urljoin(base, reference.strip())
    except ValueError:
        return reference


def _href(place: Element) -> str:
    return place.get(XLINK + "href", "").strip()


def _is_there(href: str, base: str | Path) -> bool:
    return isinstance(base, Path) and MetsFile(href, "").path(base).is_file()


def _listed(page: MetsPage, folder: Path | None, small: bool, group: str | None) -> ListedPage:
    scans = _scans(page, small)
    local = [file.path(folder) for file in scans if folder and not file.is_remote]
    remote = [file for file in scans if not folder or file.is_remote]
    urls = (url for file in remote for url in (full_images(file.href) if file.mimetype == IIIF_TYPE else [file.href]))
    layouts = [
        file.href
        for name, file in page.files.items()
        if (name == group if group else name.upper() == "FULLTEXT" or file.mimetype in LAYOUT_TYPES)
        if not (folder and not file.is_remote) and not file.is_image and file.mimetype != "text/plain"
    ]
    own_image = next((path for path in local if path.is_file() or not remote), None)
    own_layout = page_layout(page, folder, group) if folder else None
    return ListedPage(page.id, page.label, tuple(urls), layouts[-1] if layouts else "", own_image, own_layout)


def _scans(page: MetsPage, small: bool) -> list[MetsFile]:
    """The best first. Thumbnails count only where there is nothing else."""
    files = {name.upper(): file for name, file in page.files.items()}
    order = dict.fromkeys(("DEFAULT", *SCAN_GROUPS) if small else SCAN_GROUPS)
    images = {name: file for name, file in files.items() if file.is_image or file.mimetype == IIIF_TYPE}
    known = [files[name] for name in order if name in images or (name in files and not files[name].mimetype)]
    others = sorted(images, key=lambda name: SMALL_GROUPS.index(name) if name in SMALL_GROUPS else -1)
    return known or [images[name] for name in others[:1]]
