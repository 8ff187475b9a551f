"""Finds the pages of a document: a folder, one image, a multi-page TIFF, a PDF or a METS file."""

import logging
import os
import re
import unicodedata
from collections import Counter
from pathlib import Path

from ocrd_histclf.api import InputError
from ocrd_histclf.domain import DocumentSource, PageSource
from ocrd_histclf.imaging.read import SUFFIXES, page_frames

log = logging.getLogger(__name__)
MULTI_PAGE = (".tif", ".tiff", ".pdf")


def open_document(path: Path) -> DocumentSource:
    """List the pages without decoding any. A folder's damaged page is listed too, and fails when it is read.

    A folder's pages are the images in it or, if it has none, those of its `mets.xml`, or else those of its PDFs.
    """
    path = Path(path)
    if not path.exists():
        is_url = re.match(r"https?:/", str(path))
        raise InputError(f"{path} is a URL: download it first" if is_url else f"{path} does not exist")
    if path.is_dir():
        return _open_folder(path)
    if path.suffix.lower() == ".xml":
        from ocrd_histclf.formats.mets.read import page_sources

        name = _folder_name(path.parent) if path.stem.lower() == "mets" else path.stem
        return DocumentSource(name, path, tuple(page_sources(path)))
    return DocumentSource(path.stem, path, tuple(_pages(path, path.stem, "", page_frames(path))))


def natural_key(name: str) -> tuple[list[str | int], str]:
    """Sorts 2 before 10, in either case."""
    pieces = re.split(r"(\d+)", unicodedata.normalize("NFC", name).casefold())
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)], name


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


def _folder_name(folder: Path) -> str:
    return Path(os.path.abspath(folder)).name  # noqa: PTH100  # `resolve` would give the name of a link's target


def _open_folder(folder: Path) -> DocumentSource:
    files = list_images(folder)
    if not files and (folder / "mets.xml").is_file():
        return open_document(folder / "mets.xml")
    files = files or [path for path in _files(folder) if path.suffix.lower() == ".pdf"]
    if not files:
        has_folders = any(path.is_dir() for path in folder.iterdir())
        raise InputError(f"{folder} holds no images" + f"; for the folders in it, write {folder / '*'}" * has_folders)
    if others := _passed_over(folder, files):
        log.warning("%s: these are no pages of it, and need to be named on their own: %s", folder, ", ".join(others))
    stems = Counter(file.stem for file in files)
    pages = []
    for file in files:
        name = file.stem if stems[file.stem] == 1 else file.name
        pages += _pages(file, name, f"{name}_" if len(files) > 1 else "", _frames_if_readable(file))
    return DocumentSource(_folder_name(folder), folder, tuple(pages))


def _passed_over(folder: Path, files: list[Path]) -> list[str]:
    """The PDFs and the subfolders with images that lie beside a folder's pages."""
    others = (path for path in sorted(set(folder.iterdir()) - set(files)) if not path.name.startswith("."))
    return [path.name for path in others if path.suffix.lower() == ".pdf" or any(map(is_image, path.glob("*")))]


def _frames_if_readable(file: Path) -> list[int]:
    try:
        return page_frames(file) if file.suffix.lower() in MULTI_PAGE else [0]
    except InputError:
        return [0]


def _pages(file: Path, name: str, prefix: str, frames: list[int]) -> list[PageSource]:
    if len(frames) == 1:
        return [PageSource(name, file)]
    return [PageSource(f"{prefix}{position:04d}", file, frame) for position, frame in enumerate(frames, 1)]
