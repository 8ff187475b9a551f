"""Finds the pages of a document: a folder, one image, a multi-page TIFF, a PDF or a METS file."""

import os
import re
import unicodedata
from collections import Counter
from pathlib import Path

from ocrd_histclf.api import InputError
from ocrd_histclf.domain import Document, PageSource
from ocrd_histclf.imaging.read import SUFFIXES, count_frames

MULTI_PAGE = (".tif", ".tiff", ".pdf")


def open_document(path: Path) -> Document:
    """List the pages without decoding any. A damaged page is listed too, and fails when it is read."""
    path = Path(path)
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if not path.is_dir():
        return Document(path.stem, path, tuple(_pages([path])))
    if files := list_images(path):
        return Document(Path(os.path.abspath(path)).name, path, tuple(_pages(files)))  # noqa: PTH100
    raise InputError(f"{path} holds no images")


def natural_key(name: str) -> tuple[list[str | int], str]:
    """Sorts 2 before 10, in either case."""
    pieces = re.split(r"(\d+)", unicodedata.normalize("NFC", name).casefold())
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)], name


def is_image(path: Path) -> bool:
    """Judged by the name alone. Hidden files, such as macOS's `._*`, are not images."""
    return path.suffix.lower() in SUFFIXES and not path.name.startswith(".")


def list_images(folder: Path) -> list[Path]:
    """The images that lie directly in a folder, in natural order."""
    images = (path for path in folder.iterdir() if is_image(path) and not path.is_dir())
    return sorted(images, key=lambda path: (natural_key(path.stem), path.name))


def _pages(files: list[Path]) -> list[PageSource]:
    stems = Counter(file.stem for file in files)
    pages = []
    for file in files:
        name = file.stem if stems[file.stem] == 1 else file.name
        frames = count_frames(file) if file.suffix.lower() in MULTI_PAGE else 1
        if frames == 1:
            pages.append(PageSource(name, file))
        else:
            prefix = f"{name}_" if len(files) > 1 else ""
            pages += [PageSource(f"{prefix}{frame + 1:04d}", file, frame) for frame in range(frames)]
    return pages
