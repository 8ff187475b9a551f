"""The words to set, in the spelling of old prints where a font has the letters for it."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from ocrd_histclf.domain.letters import letters
from ocrd_histclf.synthesis.fonts import Font

SAMPLE = (
    "In principio erat Verbum, et Verbum erat apud Deum, et Deus erat Verbum.",
    "Quo usque tandem abutere, Catilina, patientia nostra? Quam diu etiam furor iste tuus nos eludet?",
    "Zwölf Boxkämpfer jagen Viktor quer über den großen Sylter Deich.",
    "Portez ce vieux whisky au juge blond qui fume à côté de la fenêtre!",
    "Nel mezzo del cammin di nostra vita mi ritrovai per una selva oscura;",
    "En un lugar de la Mancha, de cuyo nombre no quiero acordarme, vivía un hidalgo.",
    "The quick brown fox jumps over the lazy dog: JUDGE MY VOW, SPHINX OF BLACK QUARTZ.",
    "Printed in 1648 (second edition, 1793), pp. 205-317 & fol. XLIV.",
)
PLAINER = str.maketrans({"ſ": "s", "ꝛ": "r", "\u0364": "\u0308", "⸗": "-", "¬": "-", "’": "'"})
LONGEST = 24
"""Longer runs without a space, as in Chinese, are cut into pieces."""
MOST_SKIPPED = 400
"""So many words in a row that a font cannot print end its text."""
_WORD = re.compile(rf"(?:\S[\u0300-\u036f]*){{1,{LONGEST}}}")


def old_forms(word: str, font: Font, round_r: bool, small_e: bool) -> str:
    """The word with a long s, and on request with an r rotunda after round letters and a small e for the umlaut."""
    if font.has("ſ"):
        word = re.sub(r"s(?=[^\W\d_])", "ſ", word)
    if round_r and font.has("ꝛ"):
        word = re.sub(r"(?<=[obdphw])r", "ꝛ", word)
    if small_e:
        word = word.translate({ord("ä"): "aͤ", ord("ö"): "oͤ", ord("ü"): "uͤ"})
    return word


def printable(word: str, font: Font) -> str | None:
    """The word, in plainer letters where the font lacks some; None if that does not help."""
    plain = (x if font.has(x) else unicodedata.normalize("NFC", x.translate(PLAINER)) for x in letters(word))
    chosen = list(plain)
    return "".join(chosen) if all(map(font.has, chosen)) else None


def running_text(lines: Sequence[str], font: Font, historical: float, rng: np.random.Generator) -> Iterator[str]:
    """The words that a font can print, from a random place onwards, starting again at the end.

    A word that is broken at a line's end is joined, since lines will end elsewhere.
    """
    old, round_r, small_e = rng.random(3) < (historical, 0.4, 0.7)
    place, refused, head = int(rng.integers(len(lines))), 0, ""
    first = _WORD.findall(lines[place])
    words = islice(first, int(rng.integers(max(1, len(first) - 8))), None)
    while refused < MOST_SKIPPED:
        for word in words:
            if not head and len(lines) > 1 and word[-1] == "-" and lines[place].endswith(f" {word}"):
                head = word[:-1]
                continue
            word, head = head + word if len(head + word) <= LONGEST else word, ""
            chosen = printable(old_forms(word, font, round_r, small_e) if old else word, font)
            if chosen:
                yield chosen
            refused = 0 if chosen else refused + 1
        place = (place + 1) % len(lines)
        words = islice(_WORD.findall(lines[place]), None)
