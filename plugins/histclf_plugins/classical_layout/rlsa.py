"""Smooths the writing into one bar for each line, without crossing gutters."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from histclf_plugins.classical_layout.foreground import Foreground, levelled, split_foreground
from histclf_plugins.classical_layout.lines import LETTER_HEIGHTS, CentreBand, Settings, page_regions
from ocrd_histclf.api import ModelError, Options
from ocrd_histclf.domain import Region, Scan
from ocrd_histclf.domain.geometry import rectangle
from ocrd_histclf.kits.blocks import FEATURES, block_features, fill_runs, find_blocks, long_runs
from ocrd_histclf.kits.ink import Components, Ink, box_kernel
from ocrd_histclf.kits.projections import line_spans, smoothed
from ocrd_histclf.runtime.model import Model
from ocrd_histclf.runtime.perceptron import run_perceptron

STRETCH = 26
"""The height, in letters, over which the lines that end at a white run are counted."""
LINES_AT_NARROW_GUTTER, LINES_AT_WIDE_GUTTER = 11, 5
TEXT_PRIOR = 3.0
"""Another kind must be this many times as likely as text, since writing that is classified otherwise is not read."""


class BlockClassifier:
    def __init__(self, model: Model) -> None:
        if tuple(model.config["features"]) != FEATURES:
            raise ModelError(f"{model.path} was trained on other block features: train it again")
        self.names, self.arrays = model.config["kinds"], model.arrays("blocks")

    def kinds(self, features: np.ndarray) -> list[str]:
        """A region kind for each row of `block_features`."""
        probabilities = run_perceptron(self.arrays, (features - self.arrays["mean"]) / self.arrays["spread"])
        return [
            self.names[best]
            for best in (probabilities * np.where(np.equal(self.names, "text"), TEXT_PRIOR, 1)).argmax(1)
        ]


def share(mask: np.ndarray, across: float, down: float) -> np.ndarray:
    """How much of the box around each pixel is set, from 0 to 255."""
    return cv2.blur(mask * np.uint8(255), box_kernel(across, down).shape[::-1], borderType=cv2.BORDER_CONSTANT)


def cores(letters: np.ndarray, size: float) -> np.ndarray:
    """Each word's band between x-height and baseline. Ascenders are too sparse to leave a trace in it."""
    words = fill_runs(letters, size)
    density = share(words, 5 * size, 0.25 * size)
    around = cv2.dilate(density, box_kernel(1, 1.5 * size))
    return long_runs(words & (density > cv2.convertScaleAbs(around, alpha=0.5)), down=0.3 * size)


def gutters(letters: np.ndarray, bands: np.ndarray, size: float) -> np.ndarray:
    """The tall white runs at which several lines in a row end or begin."""
    white = long_runs(1 - letters, 0.6 * size, 13 * size)
    ends = white & cv2.dilate(bands, box_kernel(2.5 * size, 1))
    lines = share(ends, 1, STRETCH * size)
    wide = long_runs(white, across=1.8 * size)
    sure = (lines > 255 * LINES_AT_NARROW_GUTTER // STRETCH) | wide & (lines > 255 * LINES_AT_WIDE_GUTTER // STRETCH)
    return white & cv2.dilate(sure, box_kernel(1, 8 * size))


def bars(foreground: Foreground) -> np.ndarray:
    size, bands = foreground.size, cores(foreground.letters, foreground.size)
    barriers = gutters(foreground.letters, bands, size) | foreground.rules
    joined = cv2.dilate(fill_runs(bands, 7 * size), box_kernel(1.5 * size, 1))  # takes in a final hyphen
    return long_runs((joined > barriers).view(np.uint8), down=0.3 * size)


def band(bar: np.ndarray, left: int, top: int) -> CentreBand:
    thickness = bar.sum(axis=0, dtype=np.int32)
    height = float(np.median(thickness[thickness > 0]))
    moments = np.arange(len(bar)) @ bar
    rows = smoothed(moments, 4 * height) / np.maximum(smoothed(thickness, 4 * height), 1e-6)
    return CentreBand(left, top + rows, height)


def line_bands(foreground: Foreground) -> Iterator[CentreBand]:
    parts = Components(bars(foreground))
    for label, (left, top, right, bottom) in enumerate(parts.boxes.tolist(), 1):
        bar = (parts.labels[top:bottom, left:right] == label).view(np.uint8)
        tall = len(bar) > 1.7 * foreground.size
        for start, stop in line_spans(bar, foreground.size) if tall else [(0, len(bar))]:
            (inked,) = np.nonzero(bar[start:stop].any(axis=0))
            yield band(bar[start:stop, inked[0] : inked[-1] + 1], left + int(inked[0]), top + start)


def classified_blocks(ink: Ink, kinds: Callable[[np.ndarray], list[str]]) -> tuple[np.ndarray, tuple[Region, ...]]:
    """A mask of the blocks that hold no writing, and regions for the pictures, rules and tables."""
    blocks = find_blocks(ink)
    if not len(blocks):
        return np.zeros_like(ink.mask), ()
    names = kinds(block_features(ink, blocks))
    unwritten = blocks.mask(np.isin(names, ("image", "separator", "noise")))
    regions = (Region("", rectangle(*box), name) for box, name in zip(blocks.boxes, names, strict=True))
    return unwritten, tuple(r for r in regions if r.kind in ("image", "separator", "table"))


class Rlsa:
    """Without a model, pictures and rules are told from writing by their size and density."""

    def __init__(self, options: Options) -> None:
        self.settings, self.kinds = options.settings(Settings), None
        if options.model:
            self.kinds = BlockClassifier(Model.open(options.model, "rlsa")).kinds

    def segment(self, scan: Scan, regions: Sequence[Region] = ()) -> tuple[Region, ...]:
        ink, back = levelled(scan, LETTER_HEIGHTS[self.settings.level])
        foreground = split_foreground(ink, back, pictures=not (regions or self.kinds))
        if self.kinds and not regions:
            unwritten, others = classified_blocks(ink, self.kinds)
            foreground = replace(foreground, letters=foreground.letters & ~unwritten, others=others)
        return page_regions(scan, foreground, line_bands(foreground), regions, self.settings.level)
