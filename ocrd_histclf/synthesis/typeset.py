"""Puts bitmaps together into a line of ink, as unevenly as a paste, a typewriter or a hand does."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ocrd_histclf.api import InputError
from ocrd_histclf.domain.letters import letters
from ocrd_histclf.synthesis.fonts import BODY, Bitmap, Font, can_shape

STYLES = ("print", "title", "type", "hand")
LIGATURES = frozenset(("ch", "ck", "ct", "tz", "ff", "fi", "fl", "ll", "ſt", "ſſ", "ſi"))
UNJOINED_BELOW = "\u0590"
"""Scripts before Hebrew in Unicode run from left to right in letters that keep their shapes."""


@dataclass(frozen=True)
class Typography:
    """What stays the same over a page. Lengths are pixels at the size of `BODY`."""

    font: Font
    tracking: float
    space: float
    jitter: float
    """How far single letters stray from their places."""
    fading: float
    """How much single letters differ in darkness."""
    ligatures: bool
    justified: bool
    bending: float
    """How far strokes and baselines bend."""
    slant: float
    thinning: float = 0.0
    """The share of each stroke's width that a finer pen leaves out."""


def choose_typography(font: Font, style: str | None, rng: np.random.Generator) -> Typography:
    style = style or ("type" if font.monospaced else "print")
    between = rng.uniform
    if style == "type":
        return Typography(font, between(-1.5, 2), font.space, between(0, 1), between(0.1, 0.55), False, False, 0.3, 0)
    space = font.space * between(0.7, 1.6)
    if style == "hand":
        bending, slant, thinning = between((0.8, -0.25, 0), (2.6, 0.25, 0.75)).tolist()
        return Typography(font, between(-1, 0), space, 0.3, 0.15, False, False, bending, slant, thinning)
    spaced_share, spacing = (0.6, (3, 18)) if style == "title" else (0.04, (5, 12))
    tracking = between(*spacing) if rng.random() < spaced_share else between(-0.8, 1.4)
    return Typography(
        font, tracking, space + 2 * tracking, between(0, 0.6), between(0, 0.3), tracking < 1, True, 0.4, 0
    )


def right_to_left(text: str) -> bool:
    directions = (kind for kind in map(unicodedata.bidirectional, text) if kind in ("L", "R", "AL"))
    return next(directions, "L") != "L"


def bitmaps_of(word: str, typography: Typography) -> list[Bitmap]:
    if any(UNJOINED_BELOW <= character < "\u1900" for character in word):
        if not can_shape():
            raise InputError(f"Pillow needs the library fribidi to set {word!r}: install it")
        return [typography.font.bitmap(word)]
    pieces: list[str] = []
    for letter in letters(word):
        if typography.ligatures and pieces and pieces[-1] + letter in LIGATURES:
            pieces[-1] += letter
        else:
            pieces.append(letter)
    return [typography.font.bitmap(piece) for piece in pieces]


def length(word: str, typography: Typography) -> float:
    return sum(bitmap.advance + typography.tracking for bitmap in bitmaps_of(word, typography))


def break_lines(words: Iterator[str], typography: Typography, line_width: float) -> Iterator[list[str]]:
    """Lines no longer than `line_width`, unless one word is. A long word may be broken with a hyphen."""
    line: list[str] = []
    used = 0.0
    for word in words:
        if line and used + length(word, typography) > line_width:
            half = len(word) // 2
            head = word[:half] + "-"
            breakable = half > 2 and word.isalpha() and max(word) < UNJOINED_BELOW and typography.font.has("-")
            if breakable and used + length(head, typography) <= line_width:
                line, word = [*line, head], word[half:]
            yield line
            line, used = [], 0.0
        line.append(word)
        used += length(word, typography) + typography.space
    if line:
        yield line


def set_line(
    ink: np.ndarray,
    words: Sequence[str],
    typography: Typography,
    start: tuple[float, float],
    rng: np.random.Generator,
    line_width: float | None = None,
) -> float:
    """Draw words on `ink` from `start` on the baseline, spaced out to `line_width`. Returns the right end."""
    x, baseline = start
    space = typography.space
    if line_width and len(words) > 1:
        space = min((line_width - sum(length(word, typography) for word in words)) / (len(words) - 1), 1.2 * BODY)
    for word in reversed(words) if right_to_left("".join(words)) else words:
        bitmaps = bitmaps_of(word, typography)
        offsets = rng.normal(0, typography.jitter, (len(bitmaps), 2)).tolist()
        for bitmap, (dx, dy), fade in zip(bitmaps, offsets, rng.random(len(bitmaps)).tolist(), strict=True):
            paste(ink, bitmap, x + dx, baseline + dy, 1 - typography.fading * fade**2)
            x += bitmap.advance + typography.tracking
        x += space
    return x - space


def paste(ink: np.ndarray, bitmap: Bitmap, x: float, baseline: float, darkness: float = 1.0) -> None:
    left, top = round(x) + bitmap.left, round(baseline) + bitmap.top
    shape = bitmap.ink[max(0, -top) :, max(0, -left) :]
    place = ink[max(0, top) : max(0, top) + shape.shape[0], max(0, left) : max(0, left) + shape.shape[1]]
    np.maximum(place, shape[: place.shape[0], : place.shape[1]] * np.float32(darkness / 255), out=place)
