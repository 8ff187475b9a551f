"""Ground truth in the form that batches are drawn from: pixels, a map of labels, and curves for each line."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntFlag

import cv2
import numpy as np

from ocrd_histclf.domain import Line, Points, Region

KNOTS = 64
LABEL_STRIDE = 2


class Flag(IntFlag):
    """The low bits of a label. The rest is the number of the line, counted from 1."""

    UNKNOWN = 1
    BORDER = 2
    PICTURE = 4
    MAYBE_PICTURE = 8
    UPWARD = 16
    DOWNWARD = 32


LINE_UNIT = 64


@dataclass(frozen=True)
class LayoutPage:
    """A grey page with its true layout. Unless it is `complete`, there may be lines that have no outline."""

    pixels: np.ndarray
    regions: tuple[Region, ...]
    thickness: float
    complete: bool = True

    @property
    def lines(self) -> list[Line]:
        return [line for region in self.regions for line in region.lines]


@dataclass(frozen=True)
class Example:
    pixels: np.ndarray
    labels: np.ndarray
    spans: np.ndarray
    """For each line: left, right, thickness, and whether its baseline is given."""
    curves: np.ndarray
    """For each line and knot: the y of its middle, top, bottom and baseline."""
    thickness: float


def example(page: LayoutPage) -> Example:
    labels = np.zeros([-(-side // LABEL_STRIDE) for side in page.pixels.shape], np.int32)
    turns = [(line, _turn(line, page.thickness)) for line in page.lines]
    traced = [trace(line) for line, turn in turns if not turn and np.ptp(line.outline, axis=0).min() >= 2]
    spans = np.array([span for span, _ in traced], np.float32).reshape(-1, 4)
    curves = np.array([curve for _, curve in traced], np.float32).reshape(-1, KNOTS, 4)
    _draw_lines(labels, spans, curves)
    flags = _region_flags(page, labels)
    for line, turn in turns:
        if turn:
            _fill(flags, line.outline, turn)
    return Example(page.pixels, labels * LINE_UNIT + flags, spans, curves, page.thickness)


def _turn(line: Line, usual: float) -> int:
    """The flag of a line that runs up or down the page, or 0."""
    width, height = np.ptp(line.outline, axis=0)
    if line.baseline is None or len(line.baseline) < 2:
        return Flag.UPWARD if height > 3 * max(width, usual) else 0
    across, down = line.baseline[-1] - line.baseline[0]
    if abs(down) <= abs(across) or height < width:
        return 0
    return Flag.DOWNWARD if down > 0 else Flag.UPWARD


def trace(line: Line) -> tuple[tuple[float, ...], np.ndarray]:
    """A line's span and curves, as in `Example`."""
    start = line.outline.astype(np.float64)
    step = np.roll(start, -1, axis=0) - start
    left, right = start[:, 0].min(), start[:, 0].max()
    xs = np.linspace(left + 0.5, right - 0.5, KNOTS)
    share = (xs[:, None] - start[:, 0]) / np.where(step[:, 0] == 0, 1e-9, step[:, 0])
    ys, crossed = start[:, 1] + share * step[:, 1], (share >= 0) & (share <= 1)
    top, bottom = np.where(crossed, ys, np.inf).min(axis=1), np.where(crossed, ys, -np.inf).max(axis=1)
    size = max(float((bottom - top).mean()), 2.0)
    middle = _smooth(xs / size, (top + bottom) / 2, bottom - top + 1e-3)
    given = line.baseline is not None and len(line.baseline) > 1 and line.baseline[-1, 0] > line.baseline[0, 0]
    baseline = np.interp(xs, *line.baseline.T) if given and line.baseline is not None else middle + size / 4
    return (left, right, size, given), np.stack([middle, top, bottom, baseline], axis=1)


def _smooth(xs: np.ndarray, ys: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A straight fit plus the slow part of what it leaves, so that ascenders do not bend the middle of a line."""
    weights = weights / weights.sum()
    xs, level = xs - weights @ xs, weights @ ys
    straight = level + xs * (weights @ (xs * (ys - level))) / (weights @ xs**2 + 0.1)
    kernel = weights / (1 + ((xs[:, None] - xs) / 1.8) ** 2) ** 3
    return straight + kernel @ (ys - straight) / kernel.sum(axis=1)


def _fixed(outline: Points) -> list[np.ndarray]:
    """An outline in the cells of the label map, with four bits of fraction."""
    return [np.rint((outline / LABEL_STRIDE - 0.5) * 16).astype(np.int32)]


def _fill(canvas: np.ndarray, outline: Points, value: int) -> None:
    cv2.fillPoly(canvas, _fixed(outline), int(value), shift=4)


def _draw_lines(labels: np.ndarray, spans: np.ndarray, curves: np.ndarray) -> None:
    """Where lines overlap, a band along the middle wins over an outline, and that over the space past an end."""
    left, right, size, _ = spans.T[:, :, None]
    middle, top, bottom, _ = curves.transpose(2, 0, 1)
    band = middle - 0.3 * size, middle + 0.3 * size
    for reach, (upper, lower) in ((0.3, band), (0.0, (top, bottom)), (-0.05, band)):
        xs = left - reach * size + np.linspace(0, 1, KNOTS) * (right - left + 2 * reach * size)
        outlines = np.stack([np.hstack([xs, xs[:, ::-1]]), np.hstack([upper, lower[:, ::-1]])], axis=2)
        for number, outline in enumerate(outlines, 1):
            _fill(labels, outline, number)


def _region_flags(page: LayoutPage, lines: np.ndarray) -> np.ndarray:
    flags = np.zeros(lines.shape, np.uint8)
    if not page.complete:
        reach = 2 * round(0.3 * page.thickness / LABEL_STRIDE) + 1
        flags = cv2.erode(np.uint8(lines == 0), np.ones((reach, reach), np.uint8)) * int(Flag.UNKNOWN)
    if not page.regions:
        flags |= int(Flag.MAYBE_PICTURE)
    for region in _with_area(page.regions):
        if region.is_picture:
            _fill(flags, region.outline, Flag.PICTURE)
    borders = np.zeros_like(flags)
    for region in _with_area(page.regions):
        if region.lines:
            cv2.polylines(borders, _fixed(region.outline), True, int(Flag.BORDER), thickness=3, shift=4)
    return flags | borders


def _with_area(regions: Sequence[Region]) -> list[Region]:
    return [region for region in regions if len(region.outline) >= 3]
