"""A quick analysis of a page's ink: its contrast with the paper, a mask, its components and the size of the writing."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ocrd_histclf.domain import Scan

FAINTEST = 24
"""Contrast, out of 255, below which a mark is grain of the paper."""
PREVIEW_PIXELS = 800_000


def box_kernel(width: float, height: float) -> np.ndarray:
    """A rectangle with odd sides, which morphology does not shift."""
    return np.ones((round(height) | 1, round(width) | 1), np.uint8)


def is_bitonal(scan: Scan) -> bool:
    """Whether the scan is black and white already."""
    return not any(cv2.countNonZero(cv2.inRange(rows, 1, 254)) for rows in (scan.grey[::32], scan.grey))


def is_blank(scan: Scan) -> bool:
    """Whether the scan is one tone, but for its grain."""
    darkest, lightest, *_ = cv2.minMaxLoc(scan.level(0.25 if min(scan.width, scan.height) > 64 else 1)[0])
    return lightest - darkest < FAINTEST


def paper(grey: np.ndarray, window: float) -> np.ndarray:
    """The page without the dark marks that are narrower than `window` pixels."""
    height, width = grey.shape
    step = max(1, round(window / 8))
    small = cv2.resize(grey, (max(1, width // step), max(1, height // step)), interpolation=cv2.INTER_LINEAR)
    closed = cv2.morphologyEx(small, cv2.MORPH_CLOSE, box_kernel(window / step, window / step))
    return cv2.resize(closed, (width, height), interpolation=cv2.INTER_LINEAR)


def contrast(grey: np.ndarray, window: float) -> np.ndarray:
    """How much darker than its paper each pixel is, from 0 to 255. Wide dark areas, such as margins, get 0."""
    behind = paper(grey, window)
    dimmest = max(1, int(np.percentile(behind[::8, ::8], 90)) // 2)
    return cv2.divide(cv2.subtract(behind, grey), np.maximum(behind, dimmest), scale=255)


def ink_threshold(darkness: np.ndarray) -> float:
    """The contrast that parts ink from paper: Otsu's, but never within the grain of a blank page."""
    sample = np.ascontiguousarray(darkness[::2])
    return max(cv2.threshold(sample, 0, 1, cv2.THRESH_OTSU)[0], FAINTEST)


def ink_mask(grey: np.ndarray, window: float | None = None) -> np.ndarray:
    """1 for ink and 0 for paper, as uint8. `window` must exceed the widest stroke; the default suits a page."""
    darkness = contrast(grey, window or max(15, max(grey.shape) / 50))
    return cv2.threshold(darkness, ink_threshold(darkness), 1, cv2.THRESH_BINARY)[1]


def weighted_median(values: np.ndarray, weights: np.ndarray) -> float:
    order = np.argsort(values)
    total = np.cumsum(weights[order])
    return float(values[order[np.searchsorted(total, total[-1] / 2)]])


class Components:
    """The 8-connected parts of a mask. Entry i of each array describes the pixels whose label is i + 1."""

    def __init__(self, mask: np.ndarray) -> None:
        _, self.labels, stats, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8, copy=False))
        self.left, self.top, self.width, self.height, self.area = stats[1:].T

    def __len__(self) -> int:
        return len(self.area)

    @property
    def boxes(self) -> np.ndarray:
        """Shape (n, 4): left, top, right and bottom, the last two exclusive."""
        return np.stack([self.left, self.top, self.left + self.width, self.top + self.height], axis=1)

    def mask(self, chosen: np.ndarray) -> np.ndarray:
        """1 on the components for which `chosen` is true."""
        return np.concatenate([[0], chosen]).astype(np.uint8).take(self.labels)

    @cached_property
    def letterlike(self) -> np.ndarray:
        """True for what may be a letter or a word: not a speck, a rule or a large part of the page."""
        short, long = np.minimum(self.width, self.height), np.maximum(self.width, self.height)
        return (short >= 2) & (self.area >= 8) & (long <= 12 * short) & (short <= max(self.labels.shape) / 5)

    def typical(self, sizes: np.ndarray) -> float:
        """The median of a size over the letters, larger ones counting for more; 0 if there are none."""
        chosen = self.letterlike
        return weighted_median(sizes[chosen], np.sqrt(self.area[chosen])) if chosen.any() else 0.0

    @cached_property
    def writing_size(self) -> float:
        """The height of a typical letter, between the x-height and the height of a capital."""
        return self.typical(self.height)


@dataclass(frozen=True, eq=False)
class Ink:
    """A page's ink at `scale` times the size of its scan."""

    grey: np.ndarray
    mask: np.ndarray
    scale: float

    @classmethod
    def at(cls, scan: Scan, scale: float, window: float | None = None) -> "Ink":
        grey = scan.scaled(scale)
        return cls(grey, ink_mask(grey, window), scale)

    @classmethod
    def preview(cls, scan: Scan, pixels: int = PREVIEW_PIXELS) -> "Ink":
        """The ink of the page shrunk to about so many pixels."""
        return cls.at(scan, min(1.0, (pixels / (scan.width * scan.height)) ** 0.5))

    @cached_property
    def components(self) -> Components:
        return Components(self.mask)


def find_ink(scan: Scan, size: float = 12) -> Ink:
    """The ink of the page, shrunk until its letters are about `size` pixels high. It is never enlarged."""
    ink = Ink.preview(scan)
    if 0 < ink.components.writing_size < 7 and ink.scale < 1:  # letters this small run together
        ink = Ink.at(scan, min(1.0, 2 * ink.scale))
    if not ink.components.writing_size:
        return ink
    return Ink.at(scan, min(1.0, ink.scale * size / ink.components.writing_size), 3 * size)
