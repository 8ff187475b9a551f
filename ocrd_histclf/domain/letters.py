"""Letters, each with the marks that follow it, and which of their variants count as the same."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise

FOREIGN = "\N{REPLACEMENT CHARACTER}"
"""Stands for any letter of a writing system that a recognizer can tell from its own but cannot read."""
OLD_FORMS = str.maketrans("ſꝛı\u0364", "sri\u0308")
SHAPES = OLD_FORMS | str.maketrans("\u0304\u0305¬⸗‐‑–—=’‘ʼ`„“”«»", "\u0303\u0303" + 7 * "-" + 4 * "'" + 5 * '"')
"""From the variant shapes of a letter or sign, in NFD, to its usual one."""
FOLDING = SHAPES | str.maketrans("vVjJ", "uUiI")
_SPACE_BEFORE_STOP = re.compile(r" (?=[.,;:!?/)])")
ROMAN = {"i": 1, "v": 5, "x": 10, "l": 50, "c": 100, "d": 500, "m": 1000}
# Ligatures and abbreviation signs that MUFI and OCR-D place in the private-use area.
PRIVATE_USE = {
    "\ue42c": "aͤ", "\ue644": "oͤ", "\ue665": "p̃", "\ue72b": "uͤ", "\ue8bf": "q;", "\ueada": "ſt", "\ueba2": "ſi",
    "\ueba5": "ſp", "\ueba6": "ſſ", "\ueba7": "ſſi", "\ueec4": "ck", "\ueec5": "ct", "\ueedc": "tz", "\uf161": "?",
    "\uf1a6": "ꝰ", "\uf1a7": "⁊", "\uf1ac": ";", "\uf4f9": "ll", "\uf502": "ch", "\uf50d": "q́;", "\uf50e": "q́",
    "\uf519": "m̃", "\uf532": "as", "\uf533": "is", "\uf534": "us", "\uf535": "Qu", "\uf537": "ta",
}  # fmt: skip
_LIGATURES = str.maketrans(PRIVATE_USE | {sign: unicodedata.normalize("NFKC", sign) for sign in "ﬀﬁﬂﬃﬄﬅﬆĳĲ"})
_MODERN = OLD_FORMS | str.maketrans("ꝺꝹꝼᵹꞃꞅꞇʒȷꝚ⸗‐‑", "dDfgrstzjR---", "\u00ad\u200b\u200c\u200d\ufeff")


def modern_letters(text: str) -> str:
    """NFC text as a reader would type it: `s` for `ſ`, `ü` for `uͤ`, no ligatures. The spelling stays."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", text.translate(_LIGATURES)).translate(_MODERN))


def fold_letters(text: str) -> str:
    """NFD text with one symbol for all variants of a letter or sign. Its length stays."""
    return text.translate(FOLDING)


def normalised_form(text: str) -> str:
    """NFD text without the distinctions on which transcribers disagree."""
    return _SPACE_BEFORE_STOP.sub("", fold_letters(text))


def plain_letters(text: str) -> str:
    """Small letters without marks or ligatures. The apostrophus numerals CIↃ and IↃ become m and d."""
    letters = unicodedata.normalize("NFKD", text).casefold().replace("æ", "ae").replace("ø", "o")
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return re.sub(r"i ?[ↄɔ]", "d", re.sub(r"c ?i ?[ↄɔ]", "m", plain))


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


def is_right_to_left(text: str) -> bool:
    """Whether most of its letters are Hebrew, Arabic or the like."""
    if max(text, default="") < "\u0590":
        return False
    classes = list(map(unicodedata.bidirectional, text))
    return classes.count("R") + classes.count("AL") > classes.count("L")
