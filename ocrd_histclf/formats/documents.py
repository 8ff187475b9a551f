"""Finds the pages of a document: a folder, one image, a multi-page TIFF, a PDF or a METS file."""

import logging
import os
import re
from collections import Counter
from dataclasses import replace
from itertools import count
from pathlib import Path

from ocrd_histclf.api import InputError
from ocrd_histclf.domain import DocumentSource, PageSource
from ocrd_histclf.formats.folders import is_cover, natural_key, page_files, volume_name
from ocrd_histclf.imaging.read import PAGED, SUFFIXES, media_type, page_frames

__all__ = ["holds_pages", "is_image", "list_documents", "list_images", "natural_key", "open_document"]
log = logging.getLogger(__name__)


def open_document(path: Path | str) -> DocumentSource:
    """List the pages without decoding any. A folder's damaged page is listed too, and fails when it is read.

    A folder's pages are those of its `mets.xml` if no scans lie beside that, and else what `page_files` finds.
    """
    given, path = str(path), Path(path)
    if not path.exists():
        is_url = re.match(r"https?:/", given, re.IGNORECASE)
        raise InputError(
            f"{given} is a URL, and none is opened without --download" if is_url else f"{path} does not exist"
        )
    if path.is_dir():
        return _open_folder(path)
    if path.suffix.lower() == ".xml":
        from ocrd_histclf.formats.mets.read import page_sources

        name = Path(os.path.abspath(path)).parent.name if path.stem.lower() == "mets" else path.stem  # noqa: PTH100
        return DocumentSource(name, path, _with_unique_ids(list(page_sources(path))))
    return DocumentSource(path.stem, path, tuple(_pages(path, path.stem, "", page_frames(path))))


def is_image(path: Path) -> bool:
    """Judged by the name alone. Hidden files, such as macOS's `._*`, are not images."""
    return path.suffix.lower() in SUFFIXES and not path.name.startswith(".")


def list_images(folder: Path) -> list[Path]:
    """The images that lie directly in a folder, in natural order."""
    return [path for path in _files(folder) if is_image(path)]


def holds_pages(path: Path) -> bool:
    """Whether the name is that of an image or a PDF."""
    return is_image(path) or (path.suffix.lower() == ".pdf" and not path.name.startswith("."))


def list_documents(collection: Path) -> list[Path]:
    """The folders, images and PDFs that lie directly in a folder, in natural order."""
    entries = (path for path in collection.iterdir() if not path.name.startswith((".", "__MACOSX")))
    return sorted((path for path in entries if path.is_dir() or holds_pages(path)), key=lambda p: natural_key(p.name))


def _files(folder: Path) -> list[Path]:
    files = (path for path in folder.iterdir() if not path.name.startswith(".") and not path.is_dir())
    return sorted(files, key=lambda path: (natural_key(path.stem), path.name))


def _open_folder(folder: Path) -> DocumentSource:
    if (folder / "mets.xml").is_file() and all(map(is_cover, list_images(folder))):
        try:
            return open_document(folder / "mets.xml")
        except InputError as error:  # libraries also deliver the METS of their viewer, which has only URLs
            if (folder / ".histclf").exists() or all(map(is_cover, page_files(folder))):
                raise
            log.warning("%s; the files in the folder are read instead", error)
    if not (files := page_files(folder)):
        has_folders = any(path.is_dir() for path in folder.iterdir())
        raise InputError(f"{folder} holds no images" + f"; for the folders in it, write {folder / '*'}" * has_folders)
    stems = Counter(file.stem for file in files)
    pages = []
    for file in files:
        name = file.stem if stems[file.stem] == 1 else file.name
        pages += _pages(file, name, f"{name}_" if len(files) > 1 else "", _frames_if_readable(file))
    return DocumentSource(volume_name(folder), folder, _with_unique_ids(pages))


def _frames_if_readable(file: Path) -> list[int]:
    try:
        return page_frames(file) if media_type(file) in PAGED else [0]
    except InputError:
        return [0]


def _with_unique_ids(pages: list[PageSource]) -> tuple[PageSource, ...]:
    """Of pages with one id, a whole file keeps it before a frame does, and the others get `_2`, `_3` and so on."""
    taken = {page.id for page in pages}
    owners = {page.id: index for index, page in sorted(enumerate(pages), key=lambda e: (e[1].frame is None, -e[0]))}
    for index, page in enumerate(pages):
        if owners[page.id] != index:
            name = next(name for number in count(2) if (name := f"{page.id}_{number}") not in taken)
            taken.add(name)
            pages[index] = replace(page, id=name)
    return tuple(pages)


def _pages(file: Path, name: str, prefix: str, frames: list[int]) -> list[PageSource]:
    if len(frames) == 1:
        return [PageSource(name, file)]
    return [PageSource(f"{prefix}{position:04d}", file, frame) for position, frame in enumerate(frames, 1)]
