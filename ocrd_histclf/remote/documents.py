"""Opens a document whose pages are on a server, and fetches those that are needed."""

import json
import logging
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar
from urllib.parse import parse_qsl, unquote, urlsplit

from filelock import FileLock
from lxml import etree

from ocrd_histclf.api import InputError
from ocrd_histclf.domain import DocumentSource, PageSource
from ocrd_histclf.formats.documents import open_document
from ocrd_histclf.formats.layout import read_layout
from ocrd_histclf.formats.mets.read import METS
from ocrd_histclf.formats.xml import Ids, local_name, parse
from ocrd_histclf.imaging.read import SUFFIXES, read_scan
from ocrd_histclf.remote import Download, Unavailable, is_url
from ocrd_histclf.remote.cache import cache_folder, prune
from ocrd_histclf.remote.client import Client, final_url
from ocrd_histclf.remote.listing import ListedPage, mets_pages
from ocrd_histclf.remote.manifest import read_manifest
from ocrd_histclf.runtime.failures import Failure, attempt
from ocrd_histclf.runtime.files import write_atomically

log = logging.getLogger(__name__)
T = TypeVar("T")
Named = tuple[str, str]
"""A URL, and the stem that its file gets."""

MOST_PAGES = 50_000
GENERIC = re.compile(r"manifests?|mets\w*|iiif|index|oai|presentation|download|json|xml|v?[23]|", re.I)
"""Parts of a URL that do not name a document."""
NAMING_PARAMETERS = ("identifier", "id", "ppn")


@dataclass(frozen=True)
class Listing:
    name: str
    location: str
    """The URL, or the resolved path of a local METS file."""
    mets: Path
    """The local METS file, or one in the cache. That is good for the description only: its files are not opened."""
    pages: Sequence[ListedPage]


@dataclass(frozen=True)
class RemoteImage:
    """A page's `fetch`."""

    urls: tuple[str, ...]
    path: Path
    limits: Download

    def __call__(self) -> None:
        """In a worker. The lock leaves one connection to all workers together."""
        self.limits.cache.mkdir(parents=True, exist_ok=True)
        with FileLock(self.limits.cache / "lock"), Client(self.limits) as client:
            self.fetch(client)

    def fetch(self, client: Client) -> None:
        """The next URL is tried only if the server refuses one for good."""
        errors = []
        for url in self.urls:
            try:
                client.fetch(url, self.path, read_scan)
            except Unavailable:
                raise
            except InputError as error:
                errors.append(error)
            else:
                if errors:
                    log.warning("%s; %s is used instead", errors[0], url)
                return
        raise errors[0] if errors else InputError("no image is listed for the page")


def open_listing(source: Path | str, limits: Download, small: bool = False, group: str | None = None) -> Listing | None:
    """None for a local document that needs nothing from a server. `small` images suffice to classify a page."""
    if is_url(source):
        listing = _remote_listing(str(source), limits, small, group)
    else:
        mets = Path(source, "mets.xml") if Path(source).is_dir() else Path(source)
        if mets.suffix.lower() != ".xml" or not mets.is_file() or (root := parse(mets)).tag != METS + "mets":
            return None
        pages = mets_pages(root, mets.parent, small, group)
        if not any((page.images and not page.local_image) or (page.layout and not page.local_layout) for page in pages):
            return None
        name = mets.resolve().parent.name if mets.stem.lower() == "mets" else mets.stem
        listing = Listing(name, str(mets.resolve()), mets, pages)
    if not any(page.images or page.local_image or page.layout for page in listing.pages):
        raise InputError(f"{source} lists no images for its pages; for a work of several volumes, give each one's URL")
    if len(listing.pages) > MOST_PAGES:
        raise InputError(f"{source} has {len(listing.pages)} pages, and the limit is {MOST_PAGES}")
    ids = Ids()
    return replace(listing, pages=[replace(page, id=ids(page.id, "page_")) for page in listing.pages])


def open_remote(source: Path | str, limits: Download, small: bool = False) -> DocumentSource:
    """As `open_document`. No page is fetched yet."""
    listing = open_listing(source, limits, small)
    return document_of(listing, limits) if listing else open_document(source)


def document_of(listing: Listing, limits: Download) -> DocumentSource:
    """Pages' files are named as on the server, or else by the document's name and their position."""
    names = [PurePosixPath(unquote(page.images[0].partition("?")[0]) if page.images else "") for page in listing.pages]
    stems = [_file_name(name.stem) for name in names]
    are_named = len(set(stems)) == len(stems) and not {"", "default", "native"} & set(stems)
    pages = []
    for number, (page, name, stem) in enumerate(zip(listing.pages, names, stems, strict=True), 1):
        stem = stem if are_named else f"{listing.name}_{number:04d}"
        suffix = name.suffix.lower() if name.suffix.lower() in SUFFIXES else ".jpg"
        path = cache_folder(limits, "images", page.images) / (stem + suffix)
        url = page.images[0] if page.images else f"{listing.location}, page {number}"
        remote = PageSource(page.id, path, url=url, fetch=RemoteImage(page.images, path, limits))
        pages.append(PageSource(page.id, page.local_image) if page.local_image else remote)
    return DocumentSource(listing.name, listing.mets, tuple(pages), listing.location * is_url(listing.location))


def fetch_images(pages: Iterable[PageSource], limits: Download) -> Iterator[tuple[PageSource, PageSource]]:
    """Each page as it was, and as it is after the download. One that failed raises its error when it is read."""

    def fetch(client: Client, page: PageSource) -> PageSource:
        if not isinstance(page.fetch, RemoteImage):
            return page
        try:
            page.fetch.fetch(client)
        except InputError as error:
            return replace(page, fetch=partial(_fail, type(error), str(error)))
        return replace(page, fetch=None)

    return _in_threads(fetch, pages, limits)


def fetch_layouts(files: Iterable[Named], limits: Download) -> Iterator[tuple[Named, Path | Failure]]:
    def fetch(client: Client, file: Named) -> Path | Failure:
        url, stem = file
        path = cache_folder(limits, "layouts", url) / f"{stem}.xml"
        return attempt(client.fetch, url, path, partial(read_layout, words=False), True) or path

    return _in_threads(fetch, files, limits)


def _in_threads(work: Callable[[Client, T], Any], items: Iterable[T], limits: Download) -> Iterator[tuple[T, Any]]:
    """All threads have ended when the last result is given, so it is safe to fork then."""
    items, threads = list(items), ThreadPoolExecutor(limits.connections)
    try:
        with Client(limits) as client:
            yield from zip(items, threads.map(partial(work, client), items), strict=True)
    finally:
        threads.shutdown(cancel_futures=True)
    prune(limits)


def _fail(kind: type[InputError], cause: str) -> None:
    raise kind(cause)


def _remote_listing(url: str, limits: Download, small: bool, group: str | None) -> Listing:
    folder = cache_folder(limits, "documents", url)
    path, mets = folder / "original", folder / "description.xml"
    with Client(limits) as client:
        try:
            client.fetch(url, path, _read, is_text=True, renew=True)
        except Unavailable as error:
            if not final_url(path):
                raise
            log.warning("%s; the copy in the cache is used", error)
    name, content = _document_name(url), _read(path)
    if isinstance(content, dict):
        pages, description = read_manifest(content, final_url(path), name, small)
    else:
        description, pages = (
            etree.tostring(content, with_tail=False),
            mets_pages(content, final_url(path), small, group),
        )
    write_atomically(mets, description)
    return Listing(name, url, mets, pages)


def _read(path: Path) -> Any:
    """The JSON or the METS in a file. An OAI-PMH response holds its METS further down."""
    content = path.read_bytes()
    start = content[:2000].decode(json.detect_encoding(content), "ignore").lstrip()
    if start.startswith("{"):
        try:
            return json.loads(content, strict=False)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path} is not valid JSON: {error}") from error
    if not start.startswith("<") or re.search(r"<!doctype html|<html", start, re.IGNORECASE):
        raise InputError(f"{path} is {'a web page, and ' * start.startswith('<')}neither a IIIF manifest nor METS")
    if (mets := next((root := parse(path)).iter(METS + "mets"), None)) is None:
        raise InputError(f"{path} is neither a IIIF manifest nor METS: its root element is {local_name(root)}")
    return mets


def _document_name(url: str) -> str:
    parts = urlsplit(url)
    named = [value for key, value in parse_qsl(parts.query) if key.lower() in NAMING_PARAMETERS]
    stems = (
        re.sub(r"([._-](manifest|mets))?\.(json|xml|php)$", "", unquote(s)) for s in reversed(parts.path.split("/"))
    )
    names = map(_file_name, (*named, *stems, parts.hostname or ""))
    return next((name for name in names if not GENERIC.fullmatch(name)), "document")


def _file_name(text: str) -> str:
    return re.sub(r"[^\w.-]+", "_", text).strip("._-").encode()[-100:].decode(errors="ignore")
