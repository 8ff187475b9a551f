"""Character and word error rates, and the commonest confusions."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from statistics import mean
from typing import Any

import numpy as np
from rapidfuzz.distance import Levenshtein

from ocrd_histclf.domain import Page
from ocrd_histclf.evaluation.metrics import long_enough, totals

MOST_FEATURES = 40
"""Kept of each page for a plot."""


@dataclass
class TextErrors:
    characters: int = 0
    character_errors: int = 0
    words: int = 0
    word_errors: int = 0
    confusions: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By true and read symbol, with "" for none. Right answers are counted too."""

    def add(self, true: str, read: str) -> None:
        """Compares two lines as they are: fold or decompose them first."""
        self.characters += len(true)
        self.character_errors += Levenshtein.distance(true, read)
        self.words += len(true.split())
        self.word_errors += Levenshtein.distance(true.split(), read.split())
        for edit in Levenshtein.opcodes(true, read):
            wanted, found = true[edit.src_start : edit.src_end], read[edit.dest_start : edit.dest_end]
            self.confusions.update(zip_longest(wanted, found, fillvalue=""))

    def __add__(self, other: "TextErrors") -> "TextErrors":
        return TextErrors(*(value + vars(other)[name] for name, value in vars(self).items()))

    @property
    def cer(self) -> float:
        return 100 * self.character_errors / max(self.characters, 1)

    @property
    def wer(self) -> float:
        return 100 * self.word_errors / max(self.words, 1)

    def commonest(self, most: int) -> list[tuple[str, str, int]]:
        return [(true, read, count) for (true, read), count in self.confusions.most_common() if true != read][:most]


def visible(symbol: str) -> str:
    """A symbol as a table can show it."""
    if symbol in ("", " "):
        return "space" if symbol else "none"
    return f"◌{symbol}" if unicodedata.combining(symbol[0]) else symbol


@dataclass
class PageErrors:
    errors: TextErrors = field(default_factory=TextErrors)
    glyphs: list[tuple[str, np.ndarray]] = field(default_factory=list)
    """Some glyphs as they were read, with their features."""
    lines: list[np.ndarray] = field(default_factory=list)
    """The features of some lines."""
    warnings: tuple[str, ...] = ()


Scored = tuple[str, str, PageErrors]
"""A page's group, its document and its errors."""


def compare(true: Page, found: Page, convention: Callable[[str], str]) -> PageErrors:
    """The pages have the same lines. One without true text is not judged; one that was not read counts as empty."""
    result, readings = PageErrors(warnings=found.warnings), [line.reading for line in found.lines if line.reading]
    for line, read in zip(true.lines, found.lines, strict=True):
        if line.reading and (text := convention(line.reading.text)):
            result.errors.add(text, convention(read.reading.text) if read.reading else "")
    glyphs = (glyph for reading in readings for word in reading.words for glyph in word.glyphs)
    result.glyphs = _some([(glyph.text, glyph.features) for glyph in glyphs if glyph.features is not None])
    result.lines = _some([reading.features for reading in readings if reading.features is not None])
    return result


def _some(items: list[Any]) -> list[Any]:
    return items[:: len(items) // MOST_FEATURES + 1]


def summary(pages: Sequence[Scored], confusions: int) -> dict[str, Any]:
    """Means over documents for each group, each document (worst first), and the commonest confusions."""
    sums, groups = totals(((group, document, page.errors) for group, document, page in pages), TextErrors), {}
    for group, members in sums.items():
        long = long_enough(members.values(), lambda errors: errors.characters)
        groups[group] = {"documents": len(long), **_rates(long)}
    documents = sorted((item for members in sums.values() for item in members.items()), key=lambda item: -item[1].cer)
    commonest = sum((errors for _, errors in documents), TextErrors()).commonest(confusions)
    return {
        "groups": groups,
        "documents": {name: {"characters": errors.characters, **_rates([errors])} for name, errors in documents},
        "confusions": {f"{visible(true)} → {visible(read)}": count for true, read, count in commonest},
    }


def comparison(methods: Mapping[str, Sequence[Scored]]) -> str:
    """A row for each method, with its errors in all the text and, if there are several groups, in each of them."""
    table = []
    for name, pages in methods.items():
        sums = totals(((group, document, page.errors) for group, document, page in pages), TextErrors)
        groups = {group: sum(members.values(), TextErrors()) for group, members in sorted(sums.items())}
        whole = sum(groups.values(), TextErrors())
        rates = {"CER": whole.cer, "WER": whole.wer}
        rates |= {f"CER {group}": errors.cer for group, errors in groups.items() if len(groups) > 1}
        table.append([name, str(len(pages)), str(whole.characters), *(f"{rate:.2f}" for rate in rates.values())])
    table.insert(0, ["method", "pages", "characters", *rates])
    first, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
    return "\n".join("  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in table)


def _rates(documents: Sequence[TextErrors]) -> dict[str, float]:
    return {"cer": round(mean(d.cer for d in documents), 2), "wer": round(mean(d.wer for d in documents), 2)}
