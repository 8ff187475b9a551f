"""Tells from a page's readings whether they are text: not if the page is mirrored, foreign or illegible."""

from collections.abc import Callable, Mapping, Sequence
from enum import Enum
from math import sqrt

import numpy as np

from ocrd_histclf.domain import Reading
from ocrd_histclf.domain.letters import FOREIGN

MIRRORED = "the page is mirrored: flip its image"
FOREIGN_SCRIPT = "the page is in a writing system that the model cannot read"
MIRRORED_OR_FOREIGN = "the page is mirrored, or in a writing system that the model cannot read"
ILLEGIBLE = "the page is illegible, or holds something other than writing"
FULL_PAGE = 150
"""With fewer letters, a page's confidence must be lower still to make it illegible."""
NOISE, LEAST_GAIN = 0.6, 0.05
"""The mean confidence of n letters varies by about `NOISE` over the root of n. Another reading must gain more."""
LEAST_LETTERS, LEAST_FOREIGN_LETTERS = 8, 3
TESTED_LETTERS, MOST_TESTED_LINES = 80, 8
LEAST_UPRIGHT_LETTERS, LEAST_UPRIGHT_SHARE = 20, 0.05


class Flip(Enum):
    """The axes of a line image that are reversed."""

    LEFT_RIGHT = (1,)
    TOP_BOTTOM = (0,)
    HALF_TURN = (0, 1)


ReadFlipped = Callable[[Sequence[int], Flip], list[Reading]]
"""Reads the page's lines with these indices again."""


def find_flip(readings: Sequence[Reading], read: ReadFlipped, thresholds: Mapping[str, float]) -> Flip | None:
    """The flip that makes an unsure page's longest unsure lines clearly more legible. A sure page is not read again."""
    if _letters(readings) < LEAST_LETTERS or _confidence(readings) >= thresholds["unsure"]:
        return None
    unsure = (index for index, reading in enumerate(readings) if _confidence([reading]) < thresholds["unsure"])
    tested = sorted(unsure, key=lambda index: -len(readings[index].text))[:MOST_TESTED_LINES]
    totals = np.cumsum([len(readings[index].text) for index in tested])
    tested = tested[: np.searchsorted(totals, TESTED_LETTERS) + 1]
    flipped = {flip: read(tested, flip) for flip in Flip}
    best = max(Flip, key=lambda flip: _confidence(flipped[flip]))
    least = thresholds["mirrored" if is_foreign(readings, thresholds) else "legible"]
    better = _is_clearly_better(flipped[best], [readings[index] for index in tested])
    return best if better and _confidence(flipped[best]) > least else None


def mirrored_lines(readings: Sequence[Reading], flipped: Sequence[Reading]) -> list[bool]:
    """Which lines of a page with mirrored writing are mirrored: all, unless a fair part reads better as it stands."""
    pairs = list(zip(readings, flipped, strict=True))
    upright = [own for own, other in pairs if _is_clearly_better([own], [other])]
    if _letters(upright) < max(LEAST_UPRIGHT_LETTERS, LEAST_UPRIGHT_SHARE * _letters(readings)):
        return [True] * len(pairs)
    return [_confidence([other]) > _confidence([own]) for own, other in pairs]


def why_mirrored(readings: Sequence[Reading], flipped: Sequence[Reading], thresholds: Mapping[str, float]) -> str:
    """Some Cyrillic capitals are mirrored Latin ones."""
    has_foreign = any(FOREIGN in reading.text for reading in readings)
    in_capitals = "".join(reading.text for reading in flipped).isupper()
    is_ambiguous = in_capitals or (has_foreign and _confidence(flipped) < thresholds["unsure"])
    return MIRRORED_OR_FOREIGN if is_ambiguous else MIRRORED


def why_unreadable(readings: Sequence[Reading], thresholds: Mapping[str, float]) -> str | None:
    if is_foreign(readings, thresholds):
        return FOREIGN_SCRIPT
    if not (letters := _letters(readings)):
        return None
    allowance = NOISE * max(0.0, 1 / sqrt(letters) - 1 / sqrt(FULL_PAGE))
    return ILLEGIBLE if _confidence(readings) < thresholds["legible"] - allowance else None


def is_foreign(readings: Sequence[Reading], thresholds: Mapping[str, float]) -> bool:
    """Whether most lines have foreign letters and the rest is unsure. Many Cyrillic letters are read as Latin ones."""
    foreign = sum(reading.text.count(FOREIGN) for reading in readings)
    marked = _letters([reading for reading in readings if FOREIGN in reading.text])
    limit = thresholds["foreign" if marked > _letters(readings) / 2 else "legible"]
    return foreign >= LEAST_FOREIGN_LETTERS and foreign > 0.05 * _letters(readings) and _confidence(readings) < limit


def _is_clearly_better(first: Sequence[Reading], second: Sequence[Reading]) -> bool:
    letters = _letters(first)
    return letters >= LEAST_LETTERS and _confidence(first) > _confidence(second) + LEAST_GAIN + NOISE / sqrt(letters)


def _letters(readings: Sequence[Reading]) -> int:
    return sum(len(reading.text) for reading in readings)


def _confidence(readings: Sequence[Reading]) -> float:
    """The mean over the letters. A foreign letter has none."""
    return sum(len(reading.text) * (reading.confidence or 0.0) for reading in readings) / max(_letters(readings), 1)
