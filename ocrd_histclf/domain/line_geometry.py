"""Where a line runs and where its words lie, also if its file gives no baseline, no words or no lines at all."""

import math
from dataclasses import replace

import cv2
import numpy as np

from ocrd_histclf.domain.geometry import Points, bounds, rectangle
from ocrd_histclf.domain.layout import Line, Region
from ocrd_histclf.domain.letters import is_right_to_left, letters
from ocrd_histclf.domain.text import Reading, Word


def direction_of(line: Line, orientation: float | None = None) -> np.ndarray:
    """The unit vector along a line, from its left to its right as a reader holds it."""
    if line.baseline is not None and (length := math.hypot(*(along := line.baseline[-1] - line.baseline[0]))):
        return along / length
    turn = math.radians(orientation or 0)
    across = np.array([math.cos(turn), -math.sin(turn)])
    if len(line.outline) < 3 or not line.reading:
        return across
    _, (width, height), angle = cv2.minAreaRect(line.outline.astype(np.float32))
    if max(width, height) < 3 * min(width, height) or len(line.reading.text) < 4:
        return across
    angle = math.radians(angle + 90 * (height > width))
    axis = np.array([math.cos(angle), math.sin(angle)])
    middles = [
        word.outline.mean(axis=0) for word in line.reading.words if _is_placed(word) and word.outline is not None
    ]
    if len(middles) > 1:
        across = (middles[-1] - middles[0]) * (-1 if is_right_to_left(line.reading.text) else 1)
    elif abs(axis @ across) < 0.5:
        across = np.array([across[1], -across[0]])  # upright lines most often run upwards
    return axis if axis @ across >= 0 else -axis


def placed_words(line: Line, orientation: float | None = None) -> tuple[Word, ...]:
    """The words of a line's reading. Where it has no outlines for them, the line is divided by their letters."""
    if not line.reading:
        return ()
    words = line.reading.words or tuple(Word(text, emphasis=line.emphasis) for text in line.reading.text.split())
    if all(map(_is_placed, words)) or len(line.outline) < 2:
        return words
    along = direction_of(line, orientation)
    frame = np.array([along, (-along[1], along[0])])
    left, top, right, bottom = bounds(line.outline @ frame.T)
    ends = np.cumsum([0, *(len(letters(word.text)) + 1 for word in words)])
    if is_right_to_left(line.reading.text):
        left, right = right, left
    step = (right - left) / max(1, ends[-1] - 1)

    def outline(index: int) -> Points:
        start, stop = sorted((left + step * ends[index], left + step * (ends[index + 1] - 1)))
        return (rectangle(start, top, stop, bottom) @ frame).astype(np.float32)

    return tuple(word if _is_placed(word) else replace(word, outline=outline(n)) for n, word in enumerate(words))


def placed_lines(region: Region) -> tuple[Line, ...]:
    """A region's lines with text. A text that its file does not divide among lines gets rows of equal height."""
    if not region.text:
        return tuple(line for line in region.lines if line.reading and line.reading.text.strip())
    texts = region.text.splitlines()
    if len(region.lines) == len(texts):
        return tuple(replace(line, reading=Reading(text)) for line, text in zip(region.lines, texts, strict=True))
    left, top, right, bottom = bounds(region.outline) if len(region.outline) else (0, 0, 0, 0)
    rows = np.linspace(top, bottom, len(texts) + 1)
    boxes = [rectangle(left, rows[n], right, rows[n + 1]) for n in range(len(texts))]
    return tuple(Line(f"{region.id}_{n + 1}", box, reading=Reading(texts[n])) for n, box in enumerate(boxes))


def _is_placed(word: Word) -> bool:
    return word.outline is not None and len(word.outline) > 1
