"""Straightened line images, with the way back to the page.

A line's baseline gives its path, and its outline gives its ends, its middle and its size. Nothing is masked,
so that tight polygons, smooth outlines and rectangles around the same writing give much the same image.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from ocrd_histclf.api import InputError
from ocrd_histclf.domain import Line, Points, Scan
from ocrd_histclf.domain.geometry import THINNEST_LINE

PAPER, INK = 48, 224
"""Grey levels of a line image. Ink is bright, and there is room on both sides for stains and glare."""
HEADROOM = 1.25
"""The height of a line image over the mean thickness of the outline."""
SAMPLES = 33
LEAST_CONTRAST = 24
MOST_COLUMNS = 16_000
NEIGHBOURS_REACH = 0.4
"""Ink that touches the top or the bottom of a line image and stays within this share of it is another line's."""
GRAIN = 24
"""Grey levels above `PAPER` that are still paper."""


@dataclass(frozen=True, eq=False)
class CentreLine:
    """The middle of a line, in a frame whose first axis runs along the writing and whose second points down."""

    axes: np.ndarray
    along: np.ndarray
    middle: np.ndarray
    thickness: float

    @property
    def length(self) -> float:
        return float(self.along[-1] - self.along[0])

    def reversed(self) -> "CentreLine":
        """The same line for writing that is upside down."""
        return CentreLine(-self.axes, -self.along[::-1], -self.middle[::-1], self.thickness)

    def points(self, shares: np.ndarray) -> Points:
        """Where on the page the middle lies at each share of the line's length."""
        along = self.along[0] + shares * self.length
        return np.column_stack([along, np.interp(along, self.along, self.middle)]) @ self.axes

    def boxes(self, spans: np.ndarray) -> np.ndarray:
        """Outlines (n, 4, 2) on the page for (n, 2) starts and ends, given as shares of the length."""
        ends = self.points(spans.clip(0, 1).ravel()).reshape(-1, 2, 2)
        half = self.axes[1] * self.thickness / 2
        return np.concatenate([ends - half, ends[:, ::-1] + half], axis=1).astype(np.float32)


def centre_line_of(line: Line, orientation: float | None = None) -> CentreLine:
    """A line without a baseline is taken to run from left to right once the page is turned by `orientation`."""
    outline = np.asarray(line.outline, float).reshape(-1, 2)
    if len(outline) < 3 or not np.isfinite(outline).all():
        raise InputError("its outline encloses nothing")
    baseline = _usable(line.baseline)
    turn = -np.radians(orientation or 0.0)
    if baseline is not None:
        turn = np.arctan2(*(baseline[-1] - baseline[0])[::-1])
    axes = np.array([(np.cos(turn), np.sin(turn)), (-np.sin(turn), np.cos(turn))])
    outline = outline @ axes.T
    along = np.linspace(outline[:, 0].min(), outline[:, 0].max(), SAMPLES)
    between = (along[1:] + along[:-1]) / 2
    top, bottom = _extents(outline, between)
    thickness, length = float(np.mean(bottom - top)), along[-1] - along[0]
    if not (thickness >= THINNEST_LINE and length >= 1):
        raise InputError("its outline encloses nothing")
    centres = (top + bottom) / 2
    if baseline is None:
        guide = _trend(centres, degree=min(2, int(length / thickness / 5)))
    else:
        guide = _followed(baseline @ axes.T, along)
    offset = float(np.mean(centres - (guide[1:] + guide[:-1]) / 2))
    return CentreLine(axes, along, guide + offset, thickness)


def _usable(baseline: Points | None) -> np.ndarray | None:
    if baseline is None or len(baseline) < 2 or not np.hypot(*(baseline[-1] - baseline[0])) >= 2:
        return None
    return np.asarray(baseline, float)


def _extents(outline: np.ndarray, samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The highest and the lowest point at which the outline crosses each sample."""
    run, rise = (np.concatenate([outline[1:], outline[:1]]) - outline).T
    with np.errstate(all="ignore"):
        share = (samples[:, None] - outline[:, 0]) / run
        heights = np.where((share >= 0) & (share <= 1), outline[:, 1] + share * rise, np.nan)
    return np.fmin.reduce(heights, axis=1), np.fmax.reduce(heights, axis=1)


def _trend(centres: np.ndarray, degree: int) -> np.ndarray:
    samples = np.linspace(-1, 1, SAMPLES)
    return np.polyval(np.polyfit((samples[1:] + samples[:-1]) / 2, centres, degree), samples)


def _followed(baseline: np.ndarray, along: np.ndarray) -> np.ndarray:
    """The baseline's height at each sample, with its corners rounded."""
    order = np.argsort(baseline[:, 0])
    heights = np.interp(along, baseline[order, 0], baseline[order, 1])
    heights[1:-1] = (heights[:-2] + heights[1:-1] + heights[2:]) / 3
    return heights


def straighten(scan: Scan, centre_line: CentreLine, height: int, margin: int = 0) -> np.ndarray:
    """The line as an image of `height` rows, and `margin` more above and below, between `PAPER` and `INK`."""
    step = HEADROOM * centre_line.thickness / height
    width = max(1, round(centre_line.length / step))
    if width > MOST_COLUMNS:
        raise InputError(f"it is more than {MOST_COLUMNS // height} times as long as it is high")
    image, scale = scan.level(1 / step)
    middle = centre_line.points((np.arange(width) + 0.5) / width) * scale - 0.5
    rows = (np.arange(height + 2 * margin) - (height - 1) / 2 - margin) * step * scale
    down = np.outer(centre_line.axes[1], rows).astype(np.float32)
    x, y = (middle[:, axis].astype(np.float32) + down[axis][:, None] for axis in (0, 1))
    left, right, top, bottom = (edge for values in (x, y) for edge in _reach(values[:: len(rows) - 1]))
    part = image[max(top, 0) : max(bottom, 0), max(left, 0) : max(right, 0)]  # OpenCV refuses sides above 32,767
    if not part.size:
        raise InputError("it lies outside the image")
    pixels = cv2.remap(part, x - max(left, 0), y - max(top, 0), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    core = slice(margin, margin + height)
    if part.shape == (bottom - top, right - left):
        return cv2.LUT(pixels, _levels(pixels[core].ravel()))
    inside = (x > -1) & (x < image.shape[1]) & (y > -1) & (y < image.shape[0])
    levelled = cv2.LUT(pixels, _levels(pixels[core][inside[core]]))
    levelled[~inside] = PAPER
    return levelled


def on_white(image: np.ndarray, margin: int = 0) -> np.ndarray:
    """A straightened line as other engines expect it: black on white, with `margin` pixels of paper around it.

    They take any ink for the line's own, so what reaches in from the lines above and below is removed.
    """
    _, labels, boxes, _ = cv2.connectedComponentsWithStats((image > (PAPER + INK) // 2).view(np.uint8))
    top, bottom, reach = boxes[:, 1], boxes[:, 1] + boxes[:, 3], NEIGHBOURS_REACH * len(image)
    is_foreign = ((top == 0) & (bottom < reach)) | ((bottom == len(image)) & (top > len(image) - reach))
    is_foreign[0] = False
    near = cv2.dilate(is_foreign[labels].view(np.uint8), np.ones((5, 5), np.uint8)).view(bool)
    own = np.where(near & ((labels == 0) | is_foreign[labels]), PAPER, image)
    greys = np.interp(np.arange(256), (PAPER + GRAIN, INK), (255, 0)).astype(np.uint8)
    return np.pad(greys[own], margin, constant_values=255)


def _reach(coordinates: np.ndarray) -> tuple[int, int]:
    """The first pixel that interpolation at these places needs, and the one past the last."""
    return math.floor(coordinates.min()), math.floor(coordinates.max()) + 2


def _levels(sample: np.ndarray) -> np.ndarray:
    """The table that takes the sample's paper to `PAPER` and its darkest strokes to `INK`."""
    counts = np.bincount(sample[::3], minlength=256).cumsum()
    ink, paper = np.searchsorted(counts, counts[-1] * np.array([0.015, 0.7]))
    gain = (INK - PAPER) / max(paper - ink, LEAST_CONTRAST)
    return (PAPER + (paper - np.arange(256)) * gain).clip(0, 255).astype(np.uint8)
