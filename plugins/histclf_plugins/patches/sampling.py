"""Where a page's patches are cut, and at what scale: both follow from its lines."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ocrd_histclf.domain import Line, Scan
from ocrd_histclf.domain.geometry import thickness

LINE_PIXELS = 32
"""How thick a line is in a patch at scale 1."""
FULL_PAGE = 150.0
"""The length of writing, in line thicknesses, from which a page has a whole vote: about seven lines."""
LEAST_WRITING = 14.0


@dataclass(frozen=True)
class PatchCentre:
    x: float
    y: float
    angle: float
    size: float
    """The thickness of a line here, in the page's pixels."""

    def matrix(self, shape: Sequence[int], scale: float = 1.0) -> np.ndarray:
        """From the pixels of a patch of that height and width to those of the page."""
        height, width = shape
        step = self.size / (LINE_PIXELS * scale)
        turn = step * np.array([[np.cos(self.angle), -np.sin(self.angle)], [np.sin(self.angle), np.cos(self.angle)]])
        return np.column_stack([turn, (self.x, self.y) - turn @ ((width - 1) / 2, (height - 1) / 2)])


@dataclass(frozen=True)
class LineGeometry:
    """A line reduced to its middle, its direction and its length."""

    line: Line
    centre: PatchCentre
    length: float

    @property
    def relative_length(self) -> float:
        """In line thicknesses."""
        return self.length / self.centre.size


def geometry_of(lines: Sequence[Line]) -> list[LineGeometry]:
    """The lines that lie about level, in the given order. Those near the page's usual size are given that size."""
    level, measures = [], []
    for line in lines:
        if (size := thickness(line.outline)) >= 2:
            corners = cv2.boxPoints(cv2.minAreaRect(np.asarray(line.outline, np.float32)))
            dx, dy = max(corners[1] - corners[0], corners[2] - corners[1], key=np.linalg.norm)
            if abs(dy) < abs(dx):
                level.append(line)
                measures.append((*corners.mean(axis=0), np.arctan(dy / dx), size, np.hypot(dx, dy)))
    if not level:
        return []
    *_, sizes, lengths = np.array(measures).T
    usual = np.quantile(sizes, 0.5, weights=lengths, method="inverted_cdf")
    return [
        LineGeometry(
            line, PatchCentre(*map(float, (x, y, angle, usual if 0.7 < size / usual < 1.45 else size))), float(length)
        )
        for line, (x, y, angle, size, length) in zip(level, measures, strict=True)
    ]


def weight_of(geometry: Sequence[LineGeometry]) -> float:
    """The page's vote. Page numbers, shelf marks and scraps that are shorter than a word count for nothing."""
    amount = sum(line.relative_length for line in geometry if line.relative_length > 3)
    return min(1.0, amount / FULL_PAGE) if amount >= LEAST_WRITING else 0.0


def choose_centres(geometry: Sequence[LineGeometry], shape: Sequence[int], count: int) -> list[PatchCentre]:
    """Up to `count` places on the lines. Full patches that overlap no earlier one come first."""
    height, width = shape
    span, centres, short = width / LINE_PIXELS, [], []
    for line in geometry:
        slack, middle = max(0.0, line.relative_length - span) / 2, line.centre
        for offset in np.linspace(-slack, slack, 1 + int(4 * slack / span)) * middle.size if slack > span / 4 else [0]:
            x, y = middle.x + offset * np.cos(middle.angle), middle.y + offset * np.sin(middle.angle)
            centres.append(PatchCentre(x, y, middle.angle, middle.size))
            short.append(line.relative_length < 0.8 * span)
    mixed = np.random.default_rng(0).permutation(len(centres))
    order = [k for k in mixed if not short[k]] + [k for k in mixed if short[k]][: max(0, 4 - short.count(False))]
    places = np.array([(centre.x, centre.y) for centre in centres])
    free, apart, rest = np.ones(len(centres), bool), list[PatchCentre](), []
    for k in order:
        if len(apart) == count:
            break
        if free[k]:
            apart.append(centres[k])
            free &= (np.abs(places - places[k]) * LINE_PIXELS >= np.multiply((width, height), centres[k].size)).any(
                axis=1
            )
        else:
            rest.append(centres[k])
    return (apart + rest)[:count]


def cut(scan: Scan, centre: PatchCentre, shape: Sequence[int], scale: float = 1.0, colour: bool = False) -> np.ndarray:
    """The levelled patch around a centre, as (channels, height, width)."""
    pixels, shrink = scan.level(LINE_PIXELS * scale / centre.size, colour)
    (height, width), matrix = shape, centre.matrix(shape, scale) * shrink
    # OpenCV warps no image with a side above 32767, so it is given the neighbourhood only.
    reach = np.abs(matrix[:, :2]) @ (width / 2, height / 2) + 2
    at = np.clip((centre.x * shrink, centre.y * shrink), 0, np.array(pixels.shape[1::-1]) - 1)
    (left, top), (right, bottom) = np.maximum(at - reach, 0).astype(int), (at + reach).astype(int) + 1
    matrix[:, 2] -= left, top
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    near = pixels[top:bottom, left:right]
    patch = cv2.warpAffine(near, matrix, (width, height), flags=flags, borderMode=cv2.BORDER_REFLECT_101)
    return patch.reshape(height, width, -1).transpose(2, 0, 1)
