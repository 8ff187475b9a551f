"""Puts sorts together into a line of ink, as unevenly as a press, a typewriter or a hand does."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ocrd_histclf.api import InputError
from ocrd_histclf.domain.letters import letters
from ocrd_histclf.synthesis.fonts import BODY, Font, Sort, can_shape

STYLES = ("print", "type", "hand")
LIGATURES = frozenset(("ch", "ck", "ct", "tz", "ff", "fi", "fl", "ll", "ſt", "ſſ", "ſi"))
UNJOINED_BELOW = "\u0590"
"""Scripts before Hebrew in Unicode run from left to right in letters that keep their shapes."""


@dataclass(frozen=True)
class Manner:
    """What stays the same over a page. Lengths are pixels at the size of `BODY`."""

    font: Font
    tracking: float
    space: float
    wobble: float
    """How far single letters stray from their places."""
    strike: float
    """How much single letters differ in darkness."""
    ligatures: bool
    justified: bool
    waver: float
    """How far strokes and baselines bend."""
    slant: float


def choose_manner(font: Font, style: str | None, rng: np.random.Generator) -> Manner:
    style = style or ("type" if font.monospaced else "print")
    between = rng.uniform
    if style == "type":
        return Manner(font, between(-1.5, 2), font.space, between(0, 1), between(0.1, 0.55), False, False, 0.3, 0)
    space = font.space * between(0.7, 1.6)
    if style == "hand":
        return Manner(font, between(-1, 0), space, 0.3, 0.15, False, False, between(0.6, 1.7), between(-0.12, 0.2))
    tracking = between(5, 12) if rng.random() < 0.04 else between(-0.8, 1.4)
    return Manner(font, tracking, space + 2 * tracking, between(0, 0.6), between(0, 0.3), tracking < 1, True, 0.4, 0)


def right_to_left(text: str) -> bool:
    directions = (kind for kind in map(unicodedata.bidirectional, text) if kind in ("L", "R", "AL"))
    return next(directions, "L") != "L"


def sorts_of(word: str, manner: Manner) -> list[Sort]:
    if any(UNJOINED_BELOW <= character < "\u1900" for character in word):
        if not can_shape():
            raise InputError(f"Pillow needs the library fribidi to set {word!r}: install it")
        return [manner.font.sort(word)]
    pieces: list[str] = []
    for letter in letters(word):
        if manner.ligatures and pieces and pieces[-1] + letter in LIGATURES:
            pieces[-1] += letter
        else:
            pieces.append(letter)
    return [manner.font.sort(piece) for piece in pieces]


def length(word: str, manner: Manner) -> float:
    return sum(sort.advance + manner.tracking for sort in sorts_of(word, manner))


def break_lines(words: Iterator[str], manner: Manner, measure: float) -> Iterator[list[str]]:
    """Lines no longer than `measure`, unless one word is. A long word may be broken with a hyphen."""
    line: list[str] = []
    used = 0.0
    for word in words:
        if line and used + length(word, manner) > measure:
            half = len(word) // 2
            head = word[:half] + "-"
            breakable = half > 2 and word.isalpha() and max(word) < UNJOINED_BELOW and manner.font.has("-")
            if breakable and used + length(head, manner) <= measure:
                line, word = [*line, head], word[half:]
            yield line
            line, used = [], 0.0
        line.append(word)
        used += length(word, manner) + manner.space
    if line:
        yield line


def set_line(
    ink: np.ndarray,
    words: Sequence[str],
    manner: Manner,
    start: tuple[float, float],
    rng: np.random.Generator,
    measure: float | None = None,
) -> float:
    """Print words on `ink` from the point `start` of the baseline, spaced out to `measure`. Returns the right end."""
    x, baseline = start
    space = manner.space
    if measure and len(words) > 1:
        space = min((measure - sum(length(word, manner) for word in words)) / (len(words) - 1), 1.2 * BODY)
    for word in reversed(words) if right_to_left("".join(words)) else words:
        sorts = sorts_of(word, manner)
        strays = rng.normal(0, manner.wobble, (len(sorts), 2)).tolist()
        for sort, (dx, dy), fade in zip(sorts, strays, rng.random(len(sorts)).tolist(), strict=True):
            press(ink, sort, x + dx, baseline + dy, 1 - manner.strike * fade**2)
            x += sort.advance + manner.tracking
        x += space
    return x - space


def press(ink: np.ndarray, sort: Sort, x: float, baseline: float, darkness: float = 1.0) -> None:
    left, top = round(x) + sort.left, round(baseline) + sort.top
    shape = sort.ink[max(0, -top) :, max(0, -left) :]
    place = ink[max(0, top) : max(0, top) + shape.shape[0], max(0, left) : max(0, left) + shape.shape[1]]
    np.maximum(place, shape[: place.shape[0], : place.shape[1]] * np.float32(darkness / 255), out=place)
