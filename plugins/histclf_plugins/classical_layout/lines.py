"""From the middles of lines, as a classical segmenter finds them, to a page's regions, lines, words and glyphs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from math import ceil
from typing import Literal

import cv2
import numpy as np

from histclf_plugins.classical_layout.foreground import Foreground
from ocrd_histclf.domain import Glyph, Line, Points, Region, Scan, Word
from ocrd_histclf.domain.geometry import moved
from ocrd_histclf.geometry.reading_order import arrange, distribute
from ocrd_histclf.kits.projections import Span, character_spans, smoothed, spans, word_spans
from ocrd_histclf.kits.texture import texture_pictures

Level = Literal["line", "word", "glyph"]
LETTER_HEIGHTS = {"line": 12, "word": 12, "glyph": 24}
"""The size in pixels to which letters are shrunk for each level."""


@dataclass(frozen=True)
class Settings:
    level: Level = "line"
    """The finest unit that is cut out."""


@dataclass(frozen=True, eq=False)
class CentreBand:
    """A line's middle: `rows` has its y for each column from `left` on. `height` is about its x-height."""

    left: int
    rows: np.ndarray
    height: float


class Strip:
    """The ink along a centre band, straightened."""

    def __init__(self, band: CentreBand, letters: np.ndarray) -> None:
        self.band, self.reach = band, round(2 * band.height)
        rows = band.rows.round() + np.arange(-self.reach, self.reach + 1)[:, None]
        columns = band.left + np.arange(len(band.rows))
        inside = (rows >= 0) & (rows < len(letters))
        self.mask = letters[rows.clip(0, len(letters) - 1).astype(np.intp), columns] * inside
        self.profile = smoothed(self.mask.sum(axis=1), 0.7)

    def edge(self, columns: np.ndarray, row: float) -> Points:
        """Points of the page along one row of the strip."""
        ys = np.interp(columns, np.arange(len(self.band.rows)), self.band.rows)
        return np.stack([self.band.left + columns, ys + row - self.reach], axis=1).astype(np.float32)

    def columns(self, start: float, stop: float) -> np.ndarray:
        return np.linspace(start, stop, 2 + int((stop - start) / (12 * self.band.height)))

    def outline(self, start: float, stop: float, top: float, bottom: float) -> Points:
        columns = self.columns(start, stop)
        return np.vstack([self.edge(columns, top), self.edge(columns, bottom)[::-1]])

    def body(self) -> Span:
        """The dense rows around the centre, from the x-height to the baseline."""
        near = slice(self.reach // 2 + self.reach // 4, self.reach + self.reach // 4 + 1)
        peak = near.start + int(self.profile[near].argmax())
        dense = spans(self.profile >= 0.4 * self.profile[peak], self.band.height / 4)
        start, stop = next(span for span in dense if span[0] <= peak < span[1])
        return max(start, self.reach // 2), min(stop, self.reach + self.reach // 2 + 1)


def _overhang(profile: np.ndarray, unit: float) -> float:
    """How far ascenders or descenders reach along a profile that starts at the body: to its end, or its low point."""
    near = profile[: 1 + round(1.2 * unit)]
    return max(0.3 * unit, 0.4 + int(np.argmax(near <= max(near.min(), 0.05 * near[0]))))


def _is_writing(body: np.ndarray, size: float, shortest: float) -> bool:
    """Whether a line's body is neither a speck, nor a trail of dots, nor a solid bar."""
    height, width = body.shape
    middle = body[height // 2]
    solid = width > 5 * height and middle.sum() > 2 * height * len(spans(middle))
    return height >= 0.35 * size and width >= shortest * size and body.mean() >= 0.1 and not solid


def _line(strip: Strip, size: float, shortest: float, level: Level) -> Line | None:
    top, base = strip.body()
    inked = spans(strip.mask[top:base].any(axis=0), np.inf)
    if not inked or not _is_writing(strip.mask[top:base, slice(*inked[0])], size, shortest):
        return None
    (start, stop), unit = inked[0], min(base - top, (base - top + size) / 2)
    upper = top - _overhang(strip.profile[top::-1], unit)
    lower = base + _overhang(strip.profile[base - 1 :], unit)
    outline = strip.outline(start - 0.15 * unit, stop + 0.15 * unit, upper, lower)
    words = _words(strip, (start, stop), (max(0, ceil(upper)), int(lower)), level) if level != "line" else ()
    return Line("", outline, strip.edge(strip.columns(start, stop), base), words=words)


def _words(strip: Strip, columns: Span, rows: Span, level: Level) -> tuple[Word, ...]:
    mask = strip.mask[slice(*rows), slice(*columns)]

    def outline(start: int, stop: int) -> Points:
        return strip.outline(columns[0] + start, columns[0] + stop, *rows)

    characters, words = character_spans(mask) if level == "glyph" else [], []
    for start, stop in word_spans(mask):
        inside = [(max(left, start), min(right, stop)) for left, right in characters if left < stop and right > start]
        words.append(Word(outline=outline(start, stop), glyphs=tuple(Glyph(outline=outline(*s)) for s in inside)))
    return tuple(words)


def _without_fragments(lines: list[Line], shape: tuple[int, ...]) -> list[Line]:
    """Drop what lies within a line twice as long, such as a row of loops or a large capital."""
    lengths, longest = [float(np.ptp(line.outline[:, 0])) for line in lines], np.zeros(shape, np.float32)
    for index in np.argsort(lengths):
        cv2.fillPoly(longest, [np.int32(lines[index].outline)], lengths[index])
    centres = (line.outline.mean(axis=0).clip(0, (shape[1] - 1, shape[0] - 1)).astype(int) for line in lines)
    return [line for line, length, (x, y) in zip(lines, lengths, centres, strict=True) if longest[y, x] < 2 * length]


def _without_strays(lines: list[Line], size: float) -> list[Line]:
    """Drop short marks that lie well outside the block of the long lines, as the edges of a book leave them."""
    boxes = np.array([(*line.outline.min(axis=0), *line.outline.max(axis=0)) for line in lines]).reshape(-1, 4)
    long = boxes[:, 2] - boxes[:, 0] > 6 * size
    if not long.any():
        return lines
    room = np.array([2, 5]) * size
    near = (boxes[:, 2:] > boxes[long, :2].min(axis=0) - room) & (boxes[:, :2] < boxes[long, 2:].max(axis=0) + room)
    return [line for line, kept in zip(lines, near.all(axis=1), strict=True) if kept]


def _own_words(line: Line) -> Line:
    """A line that was cut at the edge of a region keeps the words on its side."""
    outline = np.float32(line.outline)
    centres = ((word, word.outline.mean(axis=0).tolist()) for word in line.words if word.outline is not None)
    kept = (word for word, centre in centres if cv2.pointPolygonTest(outline, centre, False) >= 0)
    return replace(line, words=tuple(kept))


def page_regions(
    scan: Scan, foreground: Foreground, line_bands: Iterable[CentreBand], given: Sequence[Region], level: Level
) -> tuple[Region, ...]:
    """What a segmenter returns: the lines on the centre bands, in regions of their own or in the given ones."""
    shortest = 0.3 if given else 1.5  # a lone figure passes for writing only where a region says so
    found = (_line(Strip(band, foreground.letters), foreground.size, shortest, level) for band in line_bands)
    lines = _without_fragments([line for line in found if line], foreground.letters.shape)
    if not given:
        lines = _without_strays(lines, foreground.size)
        pictures = texture_pictures(scan, moved((*lines, *foreground.others), foreground.back))
        others = *foreground.others, *moved(pictures, cv2.invertAffineTransform(foreground.back))
        return moved(arrange(lines, others), foreground.back)
    regions = distribute(moved(tuple(lines), foreground.back), given)
    return tuple(replace(region, lines=tuple(map(_own_words, region.lines))) for region in regions)
