"""Degraded lines, pages and glyphs, each with its truth."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import cv2
import numpy as np

from ocrd_histclf.api import InputError
from ocrd_histclf.domain import Line, Page, Reading, Region
from ocrd_histclf.domain.geometry import moved, rectangle
from ocrd_histclf.synthesis import effects
from ocrd_histclf.synthesis.fonts import ASCENT, BODY, DESCENT, Font
from ocrd_histclf.synthesis.texts import running_text
from ocrd_histclf.synthesis.typeset import (
    Typography,
    break_lines,
    choose_typography,
    length,
    paste,
    right_to_left,
    set_line,
)

ATTEMPTS = 20


@dataclass(frozen=True)
class RenderSettings:
    height: int = 48
    """Of a line's or a glyph's image, or of the lines on a page, in pixels."""
    wear: float = 1.0
    historical: float = 0.0
    """The share of samples with long s, r rotunda and a small e for the umlaut."""
    style: str | None = None
    """print, title, type or hand. Without it, monospaced fonts are typed and others printed."""

    def __post_init__(self) -> None:
        if not (0 <= self.wear <= 2 and 0 <= self.historical <= 1):
            raise InputError("wear must be from 0 to 2, and historical from 0 to 1")


def render_line(
    font: Font, text: Sequence[str], settings: RenderSettings, rng: np.random.Generator
) -> tuple[np.ndarray, str]:
    """A line from a random place in `text`, cut as a segmenter would: some show bits of their neighbours."""
    typography = choose_typography(font, settings.style, rng)
    words = next(text_lines(text, typography, BODY * rng.triangular(1, 18, 24), settings, rng))
    above, below, before, after = (BODY * rng.uniform(0.04, (0.26, 0.2, 0.3, 0.3))).tolist()
    width = before + sum(length(word, typography) + typography.space for word in words) - typography.space + after
    ink = np.zeros((round(above + BODY + below), round(max(width, BODY / 2))), np.float32)
    set_line(ink, words, typography, (before, above + ASCENT), rng)
    if rng.random() < 0.5 * settings.wear:
        pitch = round(BODY * rng.uniform(1.0, 1.2))
        neighbour = np.roll(ink, rng.integers(ink.shape[1]), axis=1)
        ink[:-pitch] = np.maximum(ink[:-pitch], neighbour[pitch:])
        ink[pitch:] = np.maximum(ink[pitch:], neighbour[:-pitch, ::-1])
    tilt = settings.wear * rng.uniform(-4, 4) / max(ink.shape[1], 4 * BODY)
    ink = _sheared(ink, typography.slant, tilt)
    size = max(1, round(ink.shape[1] * settings.height / ink.shape[0] * rng.uniform(0.86, 1.14))), settings.height
    return degraded(ink, typography, size, settings, rng), " ".join(words)


def render_glyph(font: Font, letter: str, settings: RenderSettings, rng: np.random.Generator) -> np.ndarray:
    """One letter in a square as high as its line, so that its size and place tell `o` from `O`."""
    if not font.has(letter):
        raise InputError(f"the font {font.name} lacks {letter!r}")
    typography, bitmap = choose_typography(font, settings.style, rng), font.bitmap(letter)
    side = round(BODY * rng.uniform(1.15, 1.4))
    ink = np.zeros((side, side), np.float32)
    dx, dy = rng.normal(0, 1.5 * settings.wear, 2)
    paste(ink, bitmap, (side - bitmap.ink.shape[1]) / 2 - bitmap.left + dx, (side - BODY) / 2 + ASCENT + dy)
    ink = _sheared(ink, typography.slant, settings.wear * rng.uniform(-0.04, 0.04))
    return degraded(ink, typography, (settings.height, settings.height), settings, rng)


def render_page(
    font: Font, text: Sequence[str], settings: RenderSettings, rng: np.random.Generator, name: str = "page"
) -> tuple[np.ndarray, Page]:
    """A slightly skewed page in one or two columns, with the outlines, baselines and text of its lines."""
    typography = choose_typography(font, settings.style, rng)
    columns, rows = (2 if rng.random() < 0.2 else 1), int(rng.integers(14, 25))
    line_width = BODY * (rng.uniform(15, 24) if columns == 1 else rng.uniform(10, 13))
    pitch, margin, gutter = (
        BODY * rng.uniform((1.04, 1.5, 1), (1.3 if typography.justified else 1.7, 3, 1.8))
    ).tolist()
    width, height = 2 * margin + columns * (line_width + gutter) - gutter, 2 * margin + rows * pitch
    ink = np.zeros((round(height), round(width)), np.float32)
    source = text_lines(text, typography, line_width, settings, rng)
    regions = []
    for column in range(columns):
        left = margin + column * (line_width + gutter)
        lines = tuple(
            _page_line(
                ink, f"r{column}l{row}", words, typography, (left, margin + ASCENT + row * pitch), line_width, rng
            )
            for row, words in zip(range(rows), source, strict=False)
        )
        if lines:
            corners = np.concatenate([line.outline for line in lines])
            regions.append(Region(f"r{column}", rectangle(*corners.min(0) - 4, *corners.max(0) + 4), lines=lines))
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), settings.wear * rng.uniform(-1, 1), 1)
    scale = settings.height / BODY
    size = round(width * scale), round(height * scale)
    pixels = degraded(cv2.warpAffine(ink, turn, ink.shape[::-1]), typography, size, settings, rng)
    return pixels, Page(name, *size, regions=moved(tuple(regions), turn * scale))


def text_lines(
    text: Sequence[str], typography: Typography, line_width: float, settings: RenderSettings, rng: np.random.Generator
) -> Iterator[list[str]]:
    for _ in range(ATTEMPTS):
        lines = break_lines(running_text(text, typography.font, settings.historical, rng), typography, line_width)
        if first := next(lines, None):
            return chain([first], lines)
    raise InputError(f"the font {typography.font.name} lacks the letters of this text")


def _page_line(
    ink: np.ndarray,
    name: str,
    words: list[str],
    typography: Typography,
    start: tuple[float, float],
    line_width: float,
    rng: np.random.Generator,
) -> Line:
    (left, y), text = start, " ".join(words)
    justified = typography.justified or right_to_left(text)
    right = min(set_line(ink, words, typography, start, rng, line_width if justified else None), ink.shape[1] - BODY)
    baseline = np.array([(left, y), (right, y)], np.float32)
    return Line(name, rectangle(left - 3, y - ASCENT, right + 3, y + DESCENT), baseline, reading=Reading(text))


def _sheared(ink: np.ndarray, slant: float, tilt: float) -> np.ndarray:
    height, width = ink.shape
    matrix = np.array([(1, -slant, slant * height / 2), (tilt, 1, -tilt * width / 2)])
    return cv2.warpAffine(ink, matrix, (width, height))


def degraded(
    ink: np.ndarray, typography: Typography, size: tuple[int, int], settings: RenderSettings, rng: np.random.Generator
) -> np.ndarray:
    thinned = effects.thin(ink, typography.thinning * min(settings.wear, 1))
    bent = effects.bend(thinned, typography.bending * settings.wear, rng)
    return effects.scan(effects.roughen(bent, settings.wear, rng), size, settings.wear, rng)
