"""Letters, each with the marks that follow it, and which of their variants count as the same."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise

FOREIGN = "\N{REPLACEMENT CHARACTER}"
"""Stands for any letter of a writing system that a recognizer can tell from its own but cannot read."""
SHAPES = str.maketrans("ſꝛı\u0364\u0304\u0305¬⸗‐‑–—=’‘ʼ`„“”«»", "sri\u0308\u0303\u0303" + 7 * "-" + 4 * "'" + 5 * '"')
"""From the variant shapes of a letter or sign, in NFD, to its usual one."""
FOLDING = SHAPES | str.maketrans("vVjJ", "uUiI")
_SPACE_BEFORE_STOP = re.compile(r" (?=[.,;:!?/)])")
ROMAN = {"i": 1, "v": 5, "x": 10, "l": 50, "c": 100, "d": 500, "m": 1000}


def fold_letters(text: str) -> str:
    """NFD text with one symbol for all variants of a letter or sign. Its length stays."""
    return text.translate(FOLDING)


def normalised_form(text: str) -> str:
    """NFD text without the distinctions on which transcribers disagree."""
    return _SPACE_BEFORE_STOP.sub("", fold_letters(text))


def is_mark(symbol: str) -> bool:
    return bool(symbol) and unicodedata.category(symbol) == "Mn"


def letter_ranges(symbols: Sequence[str], start: int, stop: int) -> list[tuple[int, int]]:
    """Where each letter begins and ends, among the code points from `start` to `stop`."""
    starts = (index for index in range(start, stop) if index == start or not is_mark(symbols[index]))
    return list(pairwise([*starts, stop]))


def letters(text: str) -> list[str]:
    return list(text) if text.isascii() else [text[start:stop] for start, stop in letter_ranges(text, 0, len(text))]


def roman(numeral: str) -> int:
    values = [ROMAN[letter] for letter in numeral.lower()]
    return sum(-value if value < after else value for value, after in zip(values, [*values[1:], 0], strict=True))


def roman_numeral(value: int) -> str:
    """In small letters."""
    thousands, rest = divmod(value, 1000)
    digits = ("", "a", "aa", "aaa", "ab", "b", "ba", "baa", "baaa", "ac")
    places = zip(f"{rest:03d}", ("cdm", "xlc", "ivx"), strict=True)
    return "m" * thousands + "".join(digits[int(d)].translate(str.maketrans("abc", signs)) for d, signs in places)
