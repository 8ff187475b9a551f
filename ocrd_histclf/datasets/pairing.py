"""Which file of ground truth belongs to which image. Books share stems such as 0001, so the folders decide."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import takewhile
from pathlib import Path

from ocrd_histclf.api import InputError
from ocrd_histclf.formats.documents import natural_key
from ocrd_histclf.formats.layout import XML_SUFFIXES

ENDING = re.compile(r"(\.(gt|bin|nrm))?\.\w+$", re.IGNORECASE)
"""The suffix, with what ocropus and kraken put before it in the names of lines and their texts."""
TRUTH_FOLDERS = ("truth", "gt", "page", "alto")


def walk(folder: Path) -> Iterator[Path]:
    """The files at any depth, in natural order, without hidden ones."""
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = sorted((name for name in folders if not name.startswith(".")), key=natural_key)
        yield from (Path(parent, name) for name in sorted(names, key=natural_key) if not name.startswith("."))


def stem_of(path: Path) -> str:
    return unicodedata.normalize("NFC", ENDING.sub("", path.name))


def pair(images: Sequence[Path], files: Iterable[Path], stem: Callable[[Path], str] = stem_of) -> dict[Path, Path]:
    """The file for each image that has one. A file goes to the nearest image of its stem, never to another book's."""
    by_stem = defaultdict(list)
    for image in images:
        by_stem[stem(image)].append(image)
    books = {name for parent in {image.parent for image in images} for name in _parts(parent)} - {*TRUTH_FOLDERS}
    offers = defaultdict(list)
    for file in files:
        if candidates := [image for image in by_stem.get(stem(file), ()) if _may_belong(file, image, books)]:
            offers[_nearest(file, candidates)].append(file)
    return {image: _preferred(image, found) for image, found in offers.items()}


def _parts(folder: Path) -> tuple[str, ...]:
    return Path(os.path.abspath(folder)).parts  # noqa: PTH100  (this removes `..` without following links)


def _shared(one: tuple[str, ...], other: tuple[str, ...]) -> int:
    return sum(takewhile(bool, map(str.__eq__, one, other)))


def _may_belong(file: Path, image: Path, books: set[str]) -> bool:
    """It does not if its path names a folder of other images."""
    own, other = _parts(file.parent), _parts(image.parent)
    return not books.intersection(own[_shared(own, other) :]).difference(other)


def _nearest(file: Path, images: list[Path]) -> Path:
    """The image whose folder shares most of the beginning, and then most of the end, of the file's."""
    own = _parts(file.parent)

    def nearness(image: Path) -> tuple[int, int, bool]:
        other = _parts(image.parent)
        return _shared(own, other), _shared(own[::-1], other[::-1]), ".bin." not in image.name.lower()

    first, *others = sorted(images, key=nearness, reverse=True)
    if others and nearness(first) == nearness(others[0]) and first.parent != others[0].parent:
        raise InputError(f"{file} fits both {first} and {others[0]}: put it beside its image")
    return first


def _preferred(image: Path, files: list[Path]) -> Path:
    """XML before text, and a file or folder that is named as ground truth before any other."""
    home = _parts(image.parent)

    def rank(file: Path) -> tuple[bool, ...]:
        own = _parts(file.parent)
        names = {name.lower() for name in own[_shared(own, home) :]}
        marks = file.suffix.lower() in XML_SUFFIXES, ".gt." in file.name.lower(), bool(names & {"truth", "gt"})
        return *marks, own == home, "page" in names, "alto" in names

    first, *others = sorted(files, key=rank, reverse=True)
    if others and rank(first) == rank(others[0]):
        raise InputError(f"both {first} and {others[0]} may belong to {image}: move one of them away")
    return first
