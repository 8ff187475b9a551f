"""Pairs images with their ground truth, and splits them by document."""

import csv
import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import Path
from typing import TypeVar

from ocrd_histclf.api import InputError
from ocrd_histclf.formats.documents import is_image, natural_key

T = TypeVar("T")


@dataclass(frozen=True)
class Truth:
    document: str
    image: Path
    truth: Path | None = None
    """PAGE or ALTO, a mask, or a `.gt.txt` file."""
    row: Mapping[str, str] = field(default_factory=dict)
    """The page's columns in `pages.csv` and its document's in `documents.csv`."""


def find_truth(folders: Iterable[Path] | Path) -> list[Truth]:
    """Every image under the folders, in natural order, with its ground truth if it has any."""
    found: list[Truth] = []
    for folder in [folders] if isinstance(folders, Path) else map(Path, folders):
        items = _listed(folder) if (folder / "pages.csv").is_file() else _paired(folder)
        if not items:
            raise InputError(f"{folder} holds no images")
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


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def _listed(folder: Path) -> list[Truth]:
    catalogue = folder / "documents.csv"
    documents = {row["doc_id"]: row for row in _rows(catalogue)} if catalogue.is_file() else {}
    return [
        Truth(
            row["doc_id"],
            folder / row["image"],
            folder / row["gt"] if row.get("gt") else None,
            documents.get(row["doc_id"], {}) | row,
        )
        for row in _rows(folder / "pages.csv")
    ]


def _paired(folder: Path) -> list[Truth]:
    files = sorted(folder.rglob("*"), key=lambda path: natural_key(str(path)))
    truths = defaultdict(list)
    for path in files:
        if path.name.endswith((".xml", ".gt.txt")):
            truths[path.name.removesuffix(".xml").removesuffix(".gt.txt")].append(path)
    return [
        Truth(image.parent.name, image, min(truths[image.stem], key=lambda t: t.parent != image.parent, default=None))
        for image in files
        if is_image(image)
    ]
