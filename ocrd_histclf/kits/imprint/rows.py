"""Lines of a page as the imprint's rules see them: a box, and one reading or several."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ocrd_histclf.domain import Line, Reading
from ocrd_histclf.domain.geometry import thickness
from ocrd_histclf.domain.letters import FOREIGN
from ocrd_histclf.kits.imprint.years import years_in

LOOK_ALIKES = str.maketrans("ΑΒΕΖΗΙΚΜΝΟΡΤΥΧο", "ABEZHIKMNOPTYXo")
OLD_SHAPES = str.maketrans("ſꝛ\u0364⸗¬", "sr\u0308--")
LEAST_CONFIDENCE = 0.6
AGREEMENT = 0.75
LIBRARY = re.compile(
    r"bibliot|librar(y|ies)\b|archiv|digiti[sz]|digitalis|google|gallica|public domain"
    r"|https?:|www\.|signatur|ex ?libris"
)
"""Words of a library's banner, stamp or bookplate."""


@dataclass(frozen=True)
class Row:
    left: float
    right: float
    y: float
    size: float
    text: str = ""
    confidence: float = 1.0
    others: tuple[str, ...] = ()
    """What was read at other scales."""

    @classmethod
    def of(cls, line: Line, readings: Sequence[Reading] = ()) -> "Row":
        """The text is the reading that most others agree with, spaces aside, or else the surest."""
        (left, _), (right, _) = line.outline.min(axis=0), line.outline.max(axis=0)
        box = cls(float(left), float(right), float(line.outline[:, 1].mean()), float(thickness(line.outline)))
        if not readings:
            return box
        votes = Counter(_letters(reading.text) for reading in readings)
        best = max(readings, key=lambda reading: (votes[_letters(reading.text)], reading.confidence or 0.0))
        # Thin outlines give too many spaces, and thick ones too few.
        same = sorted((r for r in readings if _letters(r.text) == _letters(best.text)), key=lambda r: r.text.count(" "))
        chosen = same[len(same) // 2]
        others = tuple(_cleaned(reading.text) for reading in readings if reading is not chosen)
        return replace(box, text=_cleaned(chosen.text), confidence=best.confidence or 0.0, others=others)

    @property
    def length(self) -> float:
        return self.right - self.left

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2

    @cached_property
    def plain(self) -> str:
        return folded(self.text)

    @cached_property
    def years(self) -> list[int]:
        """Those that nearly all of the readings with a year agree on."""
        readings = [years for text in (self.text, *self.others) if (years := years_in(text))]
        votes = Counter(year for years in readings for year in dict.fromkeys(years))
        least = max(AGREEMENT * len(readings), 1 if years_in(self.text) else 2)
        return [year for year, count in votes.items() if count >= least]


def folded(text: str) -> str:
    """Small letters without marks, each at its place in `text`."""
    return "".join(unicodedata.normalize("NFD", letter.lower())[0] for letter in text)


def _letters(text: str) -> str:
    return re.sub(r"\W", "", folded(text))


def _cleaned(text: str) -> str:
    """Without old shapes, Greek capitals that were read for Latin ones, or the gaps of a letter-spaced word."""
    text = unicodedata.normalize("NFC", unicodedata.normalize("NFD", text).translate(OLD_SHAPES))
    if len(re.findall("[A-Za-z]", text)) > len(text) / 3:
        text = text.translate(LOOK_ALIKES)
    if re.fullmatch(r"(?:[^\W\d]{1,2} ){2,}[^\W\d]{1,2}\W*", text) and re.search(r"\b\w\b", text):
        return text.replace(" ", "")
    return re.sub(r"(?<=[A-Z])0(?=[A-Z])", "O", text)


def legible(rows: Sequence[Row]) -> list[Row]:
    """From the top down, without ornaments and libraries' marks, and with the close pieces of one line joined."""
    kept = [r for r in rows if r.confidence >= LEAST_CONFIDENCE and _letters(r.text) and not LIBRARY.search(r.plain)]
    joined: list[Row] = []
    for row in sorted(kept, key=lambda row: row.y):
        if joined and _side_by_side(*sorted((joined[-1], row), key=lambda piece: piece.left)):
            row = _joined(*sorted((joined.pop(), row), key=lambda piece: piece.left))
        joined.append(row)
    return joined


def _side_by_side(first: Row, second: Row) -> bool:
    size = min(first.size, second.size)
    return abs(first.y - second.y) < 0.4 * size and -size < second.left - first.right < 2 * size


def _joined(first: Row, second: Row) -> Row:
    others = tuple(f"{one} {other}" for one, other in zip(first.others, second.others, strict=False))
    confidence = min(first.confidence, second.confidence)
    return replace(first, right=second.right, text=f"{first.text} {second.text}", confidence=confidence, others=others)


def running_text(rows: Sequence[Row]) -> str:
    """The rows as one text, with broken words joined."""
    text = re.sub(r"(?<=[^\W\d])-\n(?=[^\W\d])", "", "\n".join(row.text for row in rows))
    return " ".join(text.split())


def is_sure(rows: Sequence[Row], least: float = 0.8) -> bool:
    return all(row.confidence >= least and FOREIGN not in row.text for row in rows)


def centred_share(rows: Sequence[Row]) -> float:
    """The share of the shorter rows that are centred on the page's axis."""
    longest, axis = max(row.length for row in rows), float(np.median([row.middle for row in rows]))
    short = [abs(row.middle - axis) < 0.07 * longest for row in rows if row.length < 0.8 * longest]
    return sum(short) / max(len(short), 1) if len(short) >= 0.3 * len(rows) else 0.0


def contrast(rows: Sequence[Row]) -> float:
    """How much larger the largest type is than the usual. Initials and ornaments do not count."""
    sizes = [row.size for row in rows if row.length > 2 * row.size] or [1.0]
    return max(sizes) / float(np.median(sizes))
