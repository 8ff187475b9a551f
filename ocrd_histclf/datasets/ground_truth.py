"""Pairs images with their ground truth, and splits them by document."""

import os
import random
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import Path
from typing import TypeVar

from ocrd_histclf.api import InputError
from ocrd_histclf.datasets.tables import read_table
from ocrd_histclf.formats.documents import is_image, natural_key, open_document

T = TypeVar("T")
ENDING = re.compile(r"(\.(gt|bin|nrm))?\.\w+$", re.IGNORECASE)
"""With what ocropus and its heirs put before the suffix of lines and their texts."""
TRUTH_FOLDERS = ("truth", "gt", "page", "alto")
"""Where to look, beside a folder of images or its parent, if the folder holds no ground truth itself."""


@dataclass(frozen=True)
class Truth:
    document: str
    image: Path
    truth: Path | None = None
    """PAGE, ALTO, the text of a line, or a mask that `pages.csv` names."""
    row: Mapping[str, str] = field(default_factory=dict)
    """The page's columns in `pages.csv` and its document's in `documents.csv`."""


def find_truth(folders: Iterable[Path] | Path) -> list[Truth]:
    """Every image under the folders, in natural order, with its ground truth if it has any.

    A folder's `pages.csv` or `mets.xml` says what belongs together. Without one, files are paired by their stems.
    """
    found: list[Truth] = []
    for folder in [folders] if isinstance(folders, Path) else map(Path, folders):
        items = _listed(folder) or _in_workspace(folder) or _paired(folder)
        if not items:
            raise InputError(f"{folder} holds no images" if folder.is_dir() else f"{folder} is not a folder")
        found += items
    return found


def split_by_document(
    items: Sequence[T], share: float = 0.1, seed: int = 0, key: Callable[[T], str] = attrgetter("document")
) -> tuple[list[T], list[T]]:
    """The items to train on, and those held out: `share` of the documents, at least one and never all.

    The items of a single document are split among themselves.
    """
    keys: list[str] = [key(item) for item in items]
    if len(set(keys)) == 1:
        keys = [str(index) for index in range(len(items))]
    names = sorted(set(keys))
    count = min(max(round(share * len(names)), int(share > 0)), max(len(names) - 1, 0))
    held = set(random.Random(seed).sample(names, count))
    pairs = list(zip(items, keys, strict=True))
    return [item for item, name in pairs if name not in held], [item for item, name in pairs if name in held]


def _rows(path: Path, *needed: str) -> list[dict[str, str]]:
    """The rows under the first one that names the needed columns, or none."""
    rows = iter(read_table(path) if path.is_file() else ())
    for header in rows:
        if set(needed) <= set(names := [cell.lower() for cell in header.cells]):
            return [dict(zip(names, row.cells, strict=True)) for row in rows]
    return []


def _listed(folder: Path) -> list[Truth]:
    if not (pages := _rows(folder / "pages.csv", "doc_id", "image")):
        return []
    documents = {row["doc_id"]: row for row in _rows(folder / "documents.csv", "doc_id")}
    return [
        Truth(
            row["doc_id"],
            folder / row["image"].replace("\\", "/"),
            folder / row["gt"].replace("\\", "/") if row.get("gt") else None,
            documents.get(row["doc_id"], {}) | row,
        )
        for row in pages
    ]


def _in_workspace(path: Path) -> list[Truth]:
    mets = path / "mets.xml" if path.is_dir() else path
    if mets.suffix.lower() != ".xml" or not mets.is_file():
        return []
    try:
        document = open_document(mets)
    except InputError:
        return []
    items = [Truth(document.name, page.path, page.layout) for page in document.pages]
    # Transkribus exports a METS whose images may not be where it says.
    return items if mets == path or any(item.truth and item.image.is_file() for item in items) else []


def _walk(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = sorted((name for name in folders if not name.startswith(".")), key=natural_key)
        yield from (Path(parent, name) for name in sorted(names, key=natural_key) if not name.startswith("."))


def _stem(path: Path) -> str:
    return unicodedata.normalize("NFC", ENDING.sub("", path.name))


def _paired(folder: Path) -> list[Truth]:
    """Each file of ground truth goes to the nearest image of its stem, since books share stems such as 0001."""
    files = list(_walk(folder))
    images = list(filter(is_image, files))
    by_stem = defaultdict(list)
    for image in images:
        by_stem[_stem(image)].append(image)
    truths = [path for path in files if path.suffix.lower() in (".xml", ".txt") and _stem(path) in by_stem]
    if not truths:
        nearby = (parent / name for parent in folder.absolute().parents[:2] for name in TRUTH_FOLDERS)
        truths = [path for other in nearby for path in _walk(other) if path.suffix.lower() == ".xml"]
    pairs: dict[Path, Path] = {}
    for truth in sorted(truths, key=lambda path: (path.suffix.lower() != ".xml", ".gt." not in path.name.lower())):
        if candidates := by_stem.get(_stem(truth)):
            pairs.setdefault(_nearest(truth, candidates), truth)
    name = folder.resolve().name
    return [Truth((name / image.parent.relative_to(folder)).as_posix(), image, pairs.get(image)) for image in images]


def _nearest(truth: Path, images: list[Path]) -> Path:
    """The image whose folder shares most of the beginning, and then most of the end, of the truth's."""
    if len(images) == 1:
        return images[0]
    own = truth.absolute().parent.parts

    def nearness(image: Path) -> tuple[int, int, bool]:
        other = image.absolute().parent.parts
        return _shared(own, other), _shared(own[::-1], other[::-1]), ".bin." not in image.name.lower()

    first, second = sorted(images, key=nearness, reverse=True)[:2]
    if nearness(first) == nearness(second) and first.parent != second.parent:
        raise InputError(f"{truth} fits both {first} and {second}: put it beside its image")
    return first


def _shared(one: Sequence[str], other: Sequence[str]) -> int:
    return next(
        (index for index, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other))
    )
