"""From the network's maps to stamps."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from histclf_plugins.stampnet import coding
from ocrd_histclf.api import InputError, Options
from ocrd_histclf.domain import Points, Scan, Stamp
from ocrd_histclf.imaging.stamps import ellipse, roundness, settle
from ocrd_histclf.runtime.model import Model
from ocrd_histclf.runtime.network import Network

MOST_STAMPS = 64


@dataclass(frozen=True)
class Settings:
    threshold: float | None = None
    """The least confidence of a stamp; by default the model's."""
    side: int = coding.SIDE
    """The page is scaled to the area of a square with this side. Raise it for very large sheets."""

    def __post_init__(self) -> None:
        if self.threshold is not None and not 0 < self.threshold < 1:
            raise InputError(f"the threshold must lie between 0 and 1, not {self.threshold}")
        if not 64 <= self.side <= 4096:
            raise InputError(f"the side must be from 64 to 4096, not {self.side}")


class StampNetFinder:
    def __init__(self, options: Options) -> None:
        model, settings = Model.open(options.model, "stampnet"), options.settings(Settings)
        self.side, self.threshold = settings.side, settings.threshold or model.config["threshold"]
        self.network = Network(model, options, "histclf_plugins.stampnet.network:build")

    def find_stamps(self, scan: Scan) -> tuple[Stamp, ...]:
        scale = coding.working_scale(scan.width, scan.height, self.side)
        centres, outlines, shapes = (maps[0] for maps in self.network(coding.network_input(scan, scale)))
        return settle(scan, decode(centres[0], outlines, shapes, scale, self.threshold))


def decode(
    centres: np.ndarray, outlines: np.ndarray, shapes: np.ndarray, scale: float, threshold: float
) -> Iterator[Stamp]:
    """A stamp, in the scan's pixels, for each peak of `centres`."""
    chance = 0.5 + 0.5 * np.tanh(centres / 2)
    peaks = np.argwhere((chance >= threshold) & (chance == cv2.dilate(chance, np.ones((3, 3), np.uint8))))
    for row, column in sorted(peaks, key=lambda peak: -chance[tuple(peak)])[:MOST_STAMPS]:
        cell = outlines[:, row, column]
        centre = (np.array([column, row]) + 0.5) * coding.STRIDE + cell[:2] * coding.UNIT
        points = centre + coding.DIRECTIONS * np.exp(cell[2:, None]) * coding.UNIT
        shape = coding.OUTLINE_SHAPES[shapes[:, row, column].argmax()]
        outline = _regular((points / scale).astype(np.float32), shape)
        yield Stamp("", outline, chance[row, column], roundness(outline) if shape == "ellipse" else shape)


def _regular(points: Points, shape: str) -> Points:
    if shape == "ellipse":
        return ellipse(*cv2.fitEllipseDirect(points))
    return cv2.boxPoints(cv2.minAreaRect(points)) if shape == "rectangle" else points
