"""Finds the documents to export, with the files of their pages. No page is read here."""

import logging
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from ocrd_histclf.api import InputError
from ocrd_histclf.domain import Page, PageSource, Record
from ocrd_histclf.formats.documents import natural_key, open_document
from ocrd_histclf.formats.hocr.read import count_pages, is_hocr
from ocrd_histclf.formats.layout import is_layout_name, read_layout
from ocrd_histclf.formats.mets.read import open_mets, page_layout, page_sources, read_pages
from ocrd_histclf.formats.xml import local_name, parse
from ocrd_histclf.pipeline.progress import Progress
from ocrd_histclf.pipeline.workspace.folders import OWN_FILES, OWNER
from ocrd_histclf.pipeline.workspace.state import ROW, is_made_from, page_keys, read_page_state
from ocrd_histclf.remote import as_source, identity, is_url
from ocrd_histclf.runtime.failures import Failure, attempt
from ocrd_histclf.runtime.files import STATE, read_state

log = logging.getLogger(__name__)
Place = tuple[Path, int | None]
"""A layout file, and the page's index if that holds several."""


@dataclass(frozen=True)
class StoredPage:
    id: str
    number: int
    """Its position in the document."""
    layout: Path | Page | None
    image: PageSource | None = None
    """None where the layout's own file has to tell."""
    label: str = ""
    failure: str = ""
    """Why `run` has no result for it."""
    index: int | None = None
    """In an hOCR file of several pages."""
    is_remote: bool = False
    """The layout comes from a server, so the image that it names is not looked for."""

    @property
    def place(self) -> Place:
        return self.layout if isinstance(self.layout, Path) else Path(), self.index

    @property
    def stem(self) -> str:
        return self.place[0].stem if self.index is None else self.id

    def read(self, words: bool = True) -> Page:
        if self.layout is None:
            raise InputError(self.failure or "it has no local PAGE, ALTO or hOCR file")
        page = self.layout if isinstance(self.layout, Page) else read_layout(self.layout, words=words, index=self.index)
        return page if page.number > 1 else replace(page, number=self.number)


@dataclass(frozen=True)
class StoredDocument:
    name: str
    path: Path
    pages: tuple[StoredPage, ...]
    mets: Path | None = None
    record: Record | None = None
    """None where it has to be found in the files."""
    images: Path | None = None
    """The folder in which the user says that the scans are."""
    in_collection: bool = False
    """It is one of several in an output folder of `run`."""
    has_originals: bool = True
    """Whether the input of `run` may be looked for."""


def find_documents(
    sources: Iterable[Path | str],
    group: str | None,
    progress: Progress,
    remote: Callable[[Path | str], StoredDocument | None] | None = None,
) -> list[StoredDocument]:
    """Each folder and each METS is a document, and so are the files that are named from one folder.

    `remote` opens a source that needs a server, and gives None for any other.
    """
    documents: list[StoredDocument] = []
    loose: dict[Path, list[Path]] = {}
    for given in {identity(source): as_source(source) for source in sources}.values():
        opened = progress.attempt(given, remote, given) if remote else [None]
        if opened != [None]:
            documents += filter(None, opened)
            continue
        if is_url(given):
            progress.attempt(given, open_document, given)  # which says what is needed
            continue
        source = Path(given)
        if OWN_FILES.fullmatch(source.name) and (source.parent / STATE).is_dir():
            continue
        workspaces = _workspaces(source)
        for path in workspaces or [source]:
            for found in progress.attempt(path, _open, path, group):
                if found:
                    documents.append(replace(found, in_collection=len(workspaces) > 1))
                else:
                    loose.setdefault(path.parent, []).append(path)
    return [_of_files(folder if len(paths) > 1 else paths[0], paths) for folder, paths in loose.items()] + documents


def open_workspace(mets: Path, group: str | None = None) -> StoredDocument:
    """The document of a METS file, with each page's newest layout or that in `group`."""
    scans = attempt(page_sources, mets)  # formats without images need none
    images = {} if isinstance(scans, Failure) else {scan.id: scan for scan in scans if scan.path.is_file()}
    source = read_state(mets.parent / OWNER).get("source", ".xml")
    has_own_labels = is_url(source) or source.lower().endswith(".xml")
    pages, listed = [], read_pages(open_mets(mets))
    for page in listed:
        label = page.label.strip() if has_own_labels and page.label.strip() not in (page.id, "-") else ""
        pages.append(StoredPage(page.id, 0, page_layout(page, mets.parent, group), images.get(page.id), label))
    if not any(page.layout for page in pages):
        is_linked = any(file.is_remote and not file.is_image for page in listed for file in page.files.values())
        where = (f" in the group {group}" if group else "") + "; --download fetches remote ones" * is_linked
        raise InputError(f"{mets} has no PAGE or ALTO files{where}")
    for key, (number, cause) in _failed(mets.parent, len(pages)).items():
        pages.insert(number - 1, StoredPage(key, 0, None, failure=cause))
    name = mets.resolve().parent.name if mets.stem.lower() == "mets" else mets.stem
    return StoredDocument(name, mets, tuple(replace(page, number=n) for n, page in enumerate(pages, 1)), mets)


def find_originals(document: StoredDocument) -> dict[str, PageSource]:
    """The input of `run` for each page of its workspace, where that is as it was."""
    folder = document.path.parent
    if not (document.mets and document.has_originals and (source := read_state(folder / OWNER).get("source"))):
        return {}
    found = attempt(open_document, Path(source))
    inputs = {} if isinstance(found, Failure) else dict(page_keys(found))
    pages = (page for page in document.pages if page.id in inputs and inputs[page.id].path.is_file())
    originals = {
        page.id: inputs[page.id] for page in pages if page.failure or _is_same(folder, page.id, inputs[page.id])
    }
    if source.lower().endswith(".pdf") and not originals:
        log.warning("%s is gone or has changed, so the images in %s stand for its pages", source, folder)
    return originals


def _is_same(folder: Path, key: str, source: PageSource) -> bool:
    state = read_page_state(folder, key)
    return state is not None and is_made_from(folder, state, source)


def _failed(folder: Path, listed: int) -> Mapping[str, tuple[int, str]]:
    """The pages that `run` left out of its METS, with their positions. Earlier releases noted only their number."""
    row = read_state(folder / ROW)
    count = row.get("row", {}).get("failed", 0)
    return row.get("missing", {f"failed_{n}": (listed + n, "it failed in `histclf run`") for n in range(1, count + 1)})


def _workspaces(source: Path) -> list[Path]:
    """Those in an output folder of `run`."""
    if not (source / STATE).is_dir() or (source / "mets.xml").exists():
        return []
    return sorted((path for path in source.iterdir() if (path / OWNER).is_file()), key=lambda p: natural_key(p.name))


def _open(source: Path, group: str | None) -> StoredDocument | None:
    """None for a file that is a layout itself."""
    if (source / "mets.xml").is_file():
        return open_workspace(source / "mets.xml", group)
    if not source.is_dir():
        is_mets = not is_hocr(source) and local_name(parse(source)) == "mets"
        return (
            open_workspace(source, group)
            if is_mets
            else _of_files(source, [source])
            if count_pages(source) > 1
            else None
        )
    if not (files := [path for path in source.iterdir() if is_layout_name(path)]):
        raise InputError(f"{source} has no PAGE, ALTO or hOCR files")
    return _of_files(source, files)


def _of_files(path: Path, files: Iterable[Path]) -> StoredDocument:
    """Of two files with one stem, the PAGE or ALTO counts and not the hOCR."""
    by_stem = {file.stem: file for file in sorted(files, key=lambda file: file.suffix.lower() == ".xml")}
    pages: list[StoredPage] = []
    for stem in sorted(by_stem, key=natural_key):
        count = count_pages(by_stem[stem])
        for index in range(count) if count > 1 else [None]:
            name = stem if index is None else f"{stem}_{index + 1:04d}"
            pages.append(StoredPage(name, len(pages) + 1, by_stem[stem], index=index))
    return StoredDocument(path.resolve().name if path.is_dir() else path.stem, path, tuple(pages))
