"""What all recognizers do around their own work: crop a page's lines, and place the symbols read back on it."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, groupby, islice

import numpy as np

from ocrd_histclf.api import InputError
from ocrd_histclf.domain import Glyph, Line, Page, Reading, Scan, Word
from ocrd_histclf.domain.geometry import thickness
from ocrd_histclf.domain.letters import letter_ranges
from ocrd_histclf.kits.line_images import CentreLine, centre_line_of, straighten

Calibration = Mapping[str, Sequence[Sequence[float]]]
"""For `glyph`, `word` and `line`: rising raw confidences, and the accuracy measured at each."""
SLIVER_THICKNESS, SLIVER_LENGTH = 0.35, 60
"""A sliver is thinner than this share of the page's usual line, and longer than so many times its own thickness."""


@dataclass(frozen=True, eq=False)
class LineCrop:
    line: Line
    centre_line: CentreLine
    image: np.ndarray
    negative: bool = False
    """The image is from the inverted scan."""


@dataclass(frozen=True, eq=False)
class DecodedLine:
    """A line's NFD symbols, spaces among them, each with its extent as shares of the line and its probability."""

    symbols: Sequence[str]
    spans: np.ndarray
    probabilities: np.ndarray
    features: Sequence[np.ndarray] | None = None


def crop_lines(scan: Scan, page: Page, height: int) -> tuple[list[LineCrop], Page]:
    """The lines that can be cropped, and the page without its old readings and with a warning for each other line."""
    crops, warnings = [], []
    usual = float(np.median([thickness(line.outline) for line in page.lines] or [0]))
    for line in page.lines:
        try:
            centre_line = centre_line_of(line, page.orientation)
            if centre_line.thickness < min(SLIVER_THICKNESS * usual, centre_line.length / SLIVER_LENGTH):
                raise InputError("its outline is too thin to hold its writing")
            crops.append(LineCrop(line, centre_line, straighten(scan, centre_line, height)))
        except InputError as error:
            warnings.append(f"line {line.id} was not read: {error}")
    return crops, replace(page.unread(), unreadable=False, mirrored=False, warnings=(*page.warnings, *warnings))


def with_readings(page: Page, crops: Sequence[LineCrop], readings: Sequence[Reading]) -> Page:
    pairs = zip(crops, readings, strict=True)
    return page.with_lines({crop.line.id: replace(crop.line, reading=new, original=None) for crop, new in pairs})


def reading_of(
    decoded_line: DecodedLine, centre_line: CentreLine, calibration: Calibration, glyphs: bool = False
) -> Reading:
    """Groups symbols into glyphs and words. A word is as sure as all of its symbols, a line as their mean."""
    symbols, spans, probabilities = decoded_line.symbols, decoded_line.spans, decoded_line.probabilities
    runs = groupby(range(len(symbols)), lambda index: symbols[index] == " ")
    ranges = [(indices[0], indices[-1] + 1) for space, run in runs if not space and (indices := list(run))]
    if not ranges:
        return Reading("", 0.0)

    def parts(level: str, ranges: list[tuple[int, int]]) -> list[tuple[str, np.ndarray, float]]:
        first, end = np.array(ranges).T
        logs = np.concatenate([[0], np.log(probabilities.clip(1e-6, 1)).cumsum()])
        confidences = _calibrated(np.exp(logs[end] - logs[first]), calibration.get(level))
        texts = (unicodedata.normalize("NFC", "".join(symbols[start:stop])) for start, stop in ranges)
        ends = np.hstack([spans[first], spans[end - 1]])  # in right-to-left writing the first symbol is on the right
        boxes = centre_line.boxes(np.column_stack([ends[:, ::2].min(axis=1), ends[:, 1::2].max(axis=1)]))
        return list(zip(texts, boxes, confidences.tolist(), strict=True))

    words = [Word(*part) for part in parts("word", ranges)]
    if glyphs:
        letters = [letter_ranges(symbols, *extent) for extent in ranges]
        flat = list(chain.from_iterable(letters))
        seen = (decoded_line.features[start] if decoded_line.features else None for start, _ in flat)
        made = (Glyph(*part, features) for part, features in zip(parts("glyph", flat), seen, strict=True))
        words = [replace(word, glyphs=tuple(islice(made, len(own)))) for word, own in zip(words, letters, strict=True)]
    confidence = float(_calibrated(probabilities.mean(), calibration.get("line")))
    return Reading(" ".join(word.text for word in words), confidence, tuple(words), calibrated="line" in calibration)


def _calibrated(raw: np.ndarray, curve: Sequence[Sequence[float]] | None) -> np.ndarray:
    return np.round(np.interp(raw, curve[0], curve[1]) if curve else raw.astype(float), 4)
