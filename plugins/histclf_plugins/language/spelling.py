"""Which differences between two texts the corrector sees. Text is in NFD here, as recognizers emit it.

Long and round s, u and v, i and j and the like are one symbol to it, so it can never turn one into the other.
"""

import re
import unicodedata
from functools import cache, lru_cache

import numpy as np
from rapidfuzz.distance import Levenshtein

from ocrd_histclf.domain.letters import FOLDING, fold_letters

WORD = re.compile(r"(?:[^\W\d_]|[\u0300-\u036f\u1dc0-\u1dff⁊])+")
MARK = re.compile("[\u0300-\u036f\u1dc0-\u1dff]")
_LIGATURES = {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "ﬅ": "ſt", "ﬆ": "st"}
_LIGATURE = re.compile("[ﬀ-ﬆ]")
_RESPELLINGS = {
    "th": "t", "ph": "f", "ae": "e", "æ": "e", "oe": "e", "œ": "e", "ß": "s", "z": "s", "ck": "c", "k": "c",
    "ie": "i", "dt": "t", "oi": "ai", "w": "u", "mb": "m",
}  # fmt: skip
_RESPELLED = re.compile("|".join(sorted(_RESPELLINGS, key=len, reverse=True)))
_VOWELS = re.compile("[aeiouh]")
_DOUBLED = re.compile(r"(.)\1+|(?<=[^aeiou])e\b")


def decomposed(text: str) -> str:
    """NFD, with the ligatures that some engines write spelled out."""
    return unicodedata.normalize("NFD", _LIGATURE.sub(lambda match: _LIGATURES[match[0]], text))


def words_in(text: str) -> list[str]:
    """The keys under which a lexicon would hold the words of a text."""
    return WORD.findall(fold_letters(text).lower())


@lru_cache(4096)
def phonetic_key(word: str) -> str:
    """What the spellings of a word over the centuries tend to share: `seyn` and `sein`, `vppon` and `upon`."""
    bare = MARK.sub("", fold_letters(word).lower()).replace("y", "i")
    return _DOUBLED.sub(r"\1", _RESPELLED.sub(lambda match: _RESPELLINGS[match[0]], bare))


def consonants(word: str) -> str:
    """Dialects and periods differ most in their vowels."""
    return _VOWELS.sub("", phonetic_key(word))


def code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32)


@cache
def _symbol_table() -> np.ndarray:
    table = np.arange(0x10000, dtype=np.uint16)
    table[list(FOLDING)] = list(FOLDING.values())
    table[ord("0") : ord("9") + 1] = ord("0")
    return table


def symbols(points: np.ndarray) -> np.ndarray:
    """Code points as language models see them: folded, and all digits alike, since no number is likelier."""
    return _symbol_table().take(points, mode="clip")


def edits(read: str, meant: str) -> list[tuple[int, int, int, int]]:
    """Where two texts differ, as start and stop in each. Adjacent changes are one, such as `rn` for `m`."""
    found: list[tuple[int, int, int, int]] = []
    for kind, start, stop, first, last in Levenshtein.opcodes(read, meant).as_list():
        if kind != "equal":
            if found and found[-1][1::2] == (start, first):
                start, _, first, _ = found.pop()
            found.append((start, stop, first, last))
    return found


def respelled(word: str, entry: str, long_s: bool) -> str:
    """`word` changed into a lexicon's entry, in its own case and with its own shapes wherever the two agree."""
    result = word
    for start, stop, first, last in reversed(edits(fold_letters(word).lower(), fold_letters(entry))):
        piece = entry[first:last]
        if word.isupper():
            piece = piece.upper()
        elif start == 0 and word[0].isupper():
            piece, result = piece.capitalize(), result[0].lower() + result[1:]
        elif long_s:
            piece = re.sub("s" if last < len(entry) else "s(?=.)", "ſ", piece)
        result = result[:start] + piece + result[stop:]
    return result[0].upper() + result[1:] if word[0].isupper() else result
