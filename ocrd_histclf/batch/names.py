"""File names that stay apart on any file system."""

import unicodedata
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

from ocrd_histclf.pipeline.progress import Progress


def _folded(name: str) -> str:
    """The same for two names that macOS or Windows would take for one."""
    return unicodedata.normalize("NFC", name).casefold()


def distinct(names: Sequence[str]) -> list[str]:
    """The first of each name keeps it. The others get a number that makes them none of the given names."""
    taken, chosen = set(map(_folded, names)), []
    numbers: dict[str, Iterator[int]] = {}
    for name in names:
        if (key := _folded(name)) in numbers:
            name = next(other for number in numbers[key] if _folded(other := f"{name}_{number}") not in taken)
            taken.add(_folded(name))
        numbers.setdefault(key, count(2))
        chosen.append(name)
    return chosen


def result_names(paths: Sequence[Path], stems: Sequence[str], progress: Progress) -> list[str]:
    """`distinct` stems for the results of these files, with a message for each that had to change."""
    names = distinct(stems)
    for path, stem, name in zip(paths, stems, names, strict=True):
        if name != stem:
            progress.warn(f"{path} shares its name with another file, so its result is called {name}")
    return names
