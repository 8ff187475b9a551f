"""What was read in a line."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher

import numpy as np

from ocrd_histclf.domain.geometry import Points

ITALICS, SMALL_CAPITALS = "italics", "smallcaps"


@dataclass(frozen=True, eq=False)
class Glyph:
    text: str = ""
    outline: Points | None = None
    confidence: float | None = None
    features: np.ndarray | None = field(default=None, repr=False)
    """From a recognizer that reads glyph by glyph."""


@dataclass(frozen=True, eq=False)
class Word:
    text: str = ""
    outline: Points | None = None
    confidence: float | None = None
    glyphs: tuple[Glyph, ...] = ()
    font: str = ""
    """Only where the word's file gives it a font of its own."""
    emphasis: tuple[str, ...] = ()
    """In ALTO's terms: bold, italics, smallcaps and so on."""
    substitution: tuple[str, str] | None = None
    """ALTO's SUBS_TYPE and SUBS_CONTENT: HypPart1, HypPart2 or Abbreviation, and the word in full."""


@dataclass(frozen=True, eq=False)
class Lattice:
    """A recognizer's alternatives as CTC frames: the best few symbols of each frame, best first.

    `symbols` (frames, n) indexes `alphabet`, whose entry 0 is the blank, "". Symbols are NFD code points.
    """

    alphabet: tuple[str, ...]
    symbols: np.ndarray
    probabilities: np.ndarray

    @classmethod
    def best_of(cls, alphabet: tuple[str, ...], frames: np.ndarray, count: int) -> "Lattice":
        """From the probabilities (frames, symbols) of the whole alphabet."""
        left, rows, best = frames.copy(), np.arange(len(frames)), []
        for _ in range(min(count, len(alphabet))):
            best.append(left.argmax(axis=1))
            left[rows, best[-1]] = -1
        symbols = np.column_stack(best)
        return cls(alphabet, symbols.astype(np.int32), frames[rows[:, None], symbols])


@dataclass(frozen=True, eq=False)
class SymbolFeatures:
    """The NFD symbols of a line as they were read, each with its probability and a row of features."""

    symbols: Sequence[str]
    probabilities: np.ndarray
    features: np.ndarray


@dataclass(frozen=True, eq=False)
class Reading:
    """A line's text in NFC. Where there are `words`, their texts joined by spaces give `text`."""

    text: str
    confidence: float | None = None
    words: tuple[Word, ...] = ()
    lattice: Lattice | None = field(default=None, repr=False)
    features: np.ndarray | None = field(default=None, repr=False)
    """The recognizer's features of the line's style, as one vector."""
    symbols: SymbolFeatures | None = field(default=None, repr=False)
    """Only from a `LineEncoder`."""
    hyphen: str = ""
    """The sign at the end of `text`, if it is marked as the hyphen of a broken word (ALTO's HYP)."""
    calibrated: bool = False
    """`confidence` is the share of the characters that are right, as measured on lines that were not trained on."""
    word_features: np.ndarray | None = field(default=None, repr=False)
    """A row for each word, which a recognizer keeps until it has marked their styles."""


def with_emphasis_of(old: Sequence[Word], new: Sequence[Word]) -> tuple[Word, ...]:
    """The words of a changed text, each with the emphasis that the words in its place had in common."""
    if not any(word.emphasis for word in old):
        return tuple(new)
    words: list[Word] = []
    matcher = SequenceMatcher(None, [word.text for word in old], [word.text for word in new], autojunk=False)
    for _, start, end, first, last in matcher.get_opcodes():
        styles = [word.emphasis for word in old[start:end]]
        if len(styles) != last - first:
            styles = [word.emphasis for word in old[start:end] if any(map(str.isalpha, word.text))] or [()]
            styles = [tuple(name for name in styles[0] if all(name in own for own in styles))] * (last - first)
        words += (replace(word, emphasis=own) for word, own in zip(new[first:last], styles, strict=True))
    return tuple(words)


def mean_by_length(parts: Iterable[tuple[float | None, int]]) -> float | None:
    """The accuracy of a text from the accuracy and the length of its parts. Parts without one do not count."""
    known = [(accuracy, length) for accuracy, length in parts if accuracy is not None and length]
    return round(float(sum(a * n for a, n in known) / sum(n for _, n in known)), 3) if known else None
