"""From the network's maps to stamps."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import cv2
import numpy as np

from histclf_plugins.stampnet import maps
from ocrd_histclf.api import Options
from ocrd_histclf.domain import Points, Scan, Stamp
from ocrd_histclf.kits.stamps.crops import ellipse, roundness
from ocrd_histclf.kits.stamps.finder import Finder, FinderSettings
from ocrd_histclf.runtime.model import Model
from ocrd_histclf.runtime.network import Network
from ocrd_histclf.runtime.perceptron import sigmoid

MOST_STAMPS = 64


@dataclass(frozen=True)
class Settings(FinderSettings):
    side: int = field(default=maps.SIDE, metadata={"ge": 64, "le": 4096})
    """The page is scaled to the area of a square with this side. Raise it for very large pages."""


class StampNetFinder(Finder):
    def __init__(self, options: Options) -> None:
        model, settings = Model.open(options.model, "stampnet"), options.settings(Settings)
        super().__init__(settings, model.config["threshold"])
        self.side = settings.side
        self.network = Network(model, options, "histclf_plugins.stampnet.network:build")

    def candidates(self, scan: Scan) -> Iterator[Stamp]:
        scale = maps.network_scale(scan, self.side)
        centres, outlines, shapes = (batch[0] for batch in self.network(maps.network_input(scan, scale)))
        return decode(centres[0], outlines, shapes, scale, self.threshold)


def decode(
    centres: np.ndarray, outlines: np.ndarray, shapes: np.ndarray, scale: float, threshold: float
) -> Iterator[Stamp]:
    """A stamp, in the scan's pixels, for each peak of `centres`."""
    chance = sigmoid(centres)
    peaks = np.argwhere((chance >= threshold) & (chance == cv2.dilate(chance, np.ones((3, 3), np.uint8))))
    for row, column in sorted(peaks, key=lambda peak: -chance[tuple(peak)])[:MOST_STAMPS]:
        cell = outlines[:, row, column]
        centre = (np.array([column, row]) + 0.5) * maps.STRIDE + cell[:2] * maps.UNIT
        points = centre + maps.DIRECTIONS * np.exp(cell[2:, None]) * maps.UNIT
        shape = maps.OUTLINE_SHAPES[shapes[:, row, column].argmax()]
        outline = _regular((points / scale).astype(np.float32), shape)
        yield Stamp("", outline, chance[row, column], roundness(outline) if shape == "ellipse" else shape)


def _regular(points: Points, shape: str) -> Points:
    if shape == "ellipse":
        return ellipse(*cv2.fitEllipseDirect(points))
    return cv2.boxPoints(cv2.minAreaRect(points)) if shape == "rectangle" else points
