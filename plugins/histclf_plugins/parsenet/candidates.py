"""From the map of line cores to line candidates: the centre line of each line, with the measures along it."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from functools import cached_property

import cv2
import numpy as np

from histclf_plugins.parsenet.maps import INSET, STRIDE, THICKNESS, Map
from ocrd_histclf.domain import Line
from ocrd_histclf.runtime.perceptron import sigmoid

THRESHOLD = 0.4
END_WEIGHT = 0.5
KNOT_SPACING = 0.6
"""In thicknesses of the line."""


@dataclass(frozen=True, eq=False)
class Candidate:
    """Arrays with an entry for each column of cells, in the pixels of the network's input."""

    x: np.ndarray
    y: np.ndarray
    above: np.ndarray
    below: np.ndarray
    drop: np.ndarray
    """From the middle down to the baseline."""
    sizes: np.ndarray
    strength: np.ndarray

    @cached_property
    def size(self) -> float:
        return float(self.sizes.mean())

    @cached_property
    def confidence(self) -> float:
        return float(self.strength.mean())

    @cached_property
    def span(self) -> tuple[float, float]:
        inset = min(INSET * self.size, len(self.x) * STRIDE / 2) + STRIDE / 2
        return self.x[0] - inset, self.x[-1] + inset

    @cached_property
    def ends(self) -> tuple[float, ...]:
        """The x at the left and at the right, the y at both, and the size."""
        count = min(8, len(self.x))
        slope = (self.y[-1] - self.y[0]) / max(self.x[-1] - self.x[0], 4 * self.size)
        lean = slope * STRIDE * (count - 1) / 2
        return self.x[0], self.x[-1], self.y[:count].mean() - lean, self.y[-count:].mean() + lean, self.size

    def piece(self, start: int, stop: int) -> "Candidate":
        return Candidate(*(getattr(self, item.name)[start:stop] for item in fields(self)))

    def followed_by(self, other: "Candidate") -> "Candidate":
        return Candidate(*(np.append(getattr(self, item.name), getattr(other, item.name)) for item in fields(self)))

    def strip(self, grey: np.ndarray, reach: int) -> tuple[np.ndarray, float, float]:
        """The pixels at each entry, up to `reach` over and under the middle, and the tones of their ink and paper."""
        rows = (self.y + np.arange(-reach, reach + 1)[:, None]).astype(int).clip(0, len(grey) - 1)
        pixels = grey[rows, self.x.astype(int).clip(0, grey.shape[1] - 1)]
        dark, paper = np.sort(pixels, axis=None, kind="stable")[[int(0.03 * pixels.size), int(0.7 * pixels.size)]]
        return pixels, float(dark), float(paper)

    def ink(self, grey: np.ndarray, reach: int) -> np.ndarray:
        pixels, dark, paper = self.strip(grey, reach)
        return pixels < 0.6 * paper + 0.4 * dark

    def line(self) -> Line:
        left, right = self.span
        knots = np.linspace(left, right, 2 + int((right - left) / (KNOT_SPACING * self.size)))

        def curve(offsets: np.ndarray) -> np.ndarray:
            points = np.column_stack([knots, np.interp(knots, self.x, self.y + offsets)])
            return cv2.approxPolyDP(points.astype(np.float32), 0.025 * self.size, False)[:, 0]

        outline = np.vstack([curve(-self.above), curve(self.below)[::-1]])
        return Line("", outline, curve(self.drop), self.confidence)


def find_candidates(maps: np.ndarray) -> list[Candidate]:
    core = sigmoid(maps[Map.CORE])
    candidates = []
    for left, top, inside in _bands(core - END_WEIGHT * sigmoid(maps[Map.END]), THRESHOLD):
        height, width = inside.shape
        weights = core[top : top + height, left : left + width] * inside
        xs, ys = left + np.arange(width), top + np.arange(height) @ weights / weights.sum(axis=0)
        above, below, sizes, drop = maps[Map.ABOVE :, np.rint(ys).astype(int), xs]
        above, below, sizes = np.exp([above, below, sizes]) * THICKNESS
        x, y = (xs + 0.5) * STRIDE, (ys + 0.5) * STRIDE
        candidates.append(Candidate(x, y, above / 2, below / 2, drop * sizes.mean(), sizes, weights.max(axis=0)))
    return candidates


def _bands(score: np.ndarray, threshold: float) -> Iterator[tuple[int, int, np.ndarray]]:
    """The left, top and mask of each band. Where two have run together, a higher threshold parts them."""
    _, labels, boxes, _ = cv2.connectedComponentsWithStats((score > threshold).view(np.uint8), connectivity=4)
    for number, (left, top, width, height, area) in enumerate(boxes[1:].tolist(), 1):
        if area < 3:
            continue
        window = np.s_[top : top + height, left : left + width]
        inside = labels[window] == number
        doubled = np.count_nonzero(inside[0] + (inside[1:] & ~inside[:-1]).sum(axis=0) > 1)
        if doubled > max(6, 0.08 * width) and threshold < 0.85:
            yield from ((left + x, top + y, part) for x, y, part in _bands(score[window] * inside, threshold + 0.1))
        else:
            yield left, top, inside
