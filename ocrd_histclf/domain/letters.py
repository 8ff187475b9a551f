"""Letters as a reader counts them: each with the marks that follow it."""

import unicodedata
from collections.abc import Sequence
from itertools import pairwise

FOREIGN = "\N{REPLACEMENT CHARACTER}"
"""Stands for any letter of a writing system that a recognizer can tell from its own but cannot read."""


def is_mark(symbol: str) -> bool:
    return bool(symbol) and unicodedata.category(symbol) == "Mn"


def letter_ranges(symbols: Sequence[str], start: int, stop: int) -> list[tuple[int, int]]:
    """Where each letter begins and ends, among the code points from `start` to `stop`."""
    starts = (index for index in range(start, stop) if index == start or not is_mark(symbols[index]))
    return list(pairwise([*starts, stop]))


def letters(text: str) -> list[str]:
    return list(text) if text.isascii() else [text[start:stop] for start, stop in letter_ranges(text, 0, len(text))]
