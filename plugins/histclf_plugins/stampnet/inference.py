"""From the network's maps to stamps."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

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
EARLIER_SIDE = 640
"""That of models which do not state theirs."""
MARGIN = 1.0
"""In pixels of the input. It is added around a small stamp, whose outline would otherwise cut its frame."""
WORTH_A_LOOK = 0.1
"""The least confidence, on the whole page, of a place that is looked at closely."""
CLOSE_RADII = 0.8 * maps.CLOSE_RADIUS, 1.2 * maps.CLOSE_RADIUS


@dataclass(frozen=True)
class Settings(FinderSettings):
    side: int | None = field(default=None, metadata={"ge": 64, "le": 4096})
    """The page is scaled to the area of a square with this side: the model's, or more for very large pages."""


class StampNetFinder(Finder):
    def __init__(self, options: Options) -> None:
        model, settings = Model.open(options.model, "stampnet"), options.settings(Settings)
        super().__init__(settings, model.config["threshold"])
        self.side = settings.side or model.config.get("side", EARLIER_SIDE)
        self.looks_closely = model.config.get("close_ups", False)
        self.network = Network(model, options, "histclf_plugins.stampnet.network:build")

    def candidates(self, scan: Scan) -> Iterable[Stamp]:
        scale = maps.network_scale(scan, self.side)
        centres, outlines, shapes = (batch[0] for batch in self.network(maps.network_input(scan, scale)))
        if not self.looks_closely:
            return decode(centres[0], outlines, shapes, scale, self.threshold)
        kept: list[Stamp] = []
        for stamp in decode(centres[0], outlines, shapes, scale, min(self.threshold, WORTH_A_LOOK), MARGIN):
            centre = stamp.outline.mean(axis=0).tolist()
            is_new = all(cv2.pointPolygonTest(other.outline, centre, False) < 0 for other in kept)
            if is_new and (confidence := self._second_look(scan, stamp)) >= self.threshold:
                kept.append(replace(stamp, confidence=confidence))
        return kept

    def _second_look(self, scan: Scan, stamp: Stamp) -> float:
        """The confidence, half from the page, which shows the surroundings, and half from close-ups."""
        on_page, logits = np.log(stamp.confidence / max(1 - stamp.confidence, 1e-4)), []
        for radius in CLOSE_RADII:
            centres = self.network(maps.close_up(scan, stamp.outline, radius))[0][0, 0]
            middle = slice(len(centres) // 2 - 1, len(centres) // 2 + 1)
            logits.append(centres[middle, middle].max())
        return float(sigmoid((on_page + np.mean(logits)) / 2))


def decode(
    centres: np.ndarray, outlines: np.ndarray, shapes: np.ndarray, scale: float, threshold: float, margin: float = 0
) -> Iterator[Stamp]:
    """A stamp, in the scan's pixels, for each peak of `centres`."""
    chance = sigmoid(centres)
    peaks = np.argwhere((chance >= threshold) & (chance == cv2.dilate(chance, np.ones((3, 3), np.uint8))))
    for row, column in sorted(peaks, key=lambda peak: -chance[tuple(peak)])[:MOST_STAMPS]:
        cell = outlines[:, row, column]
        centre = (np.array([column, row]) + 0.5) * maps.STRIDE + cell[:2] * maps.UNIT
        rays = np.exp(cell[2:, None]) * maps.UNIT
        points = centre + maps.DIRECTIONS * (rays + margin * (rays.mean() < maps.CLOSE_RADIUS))
        shape = maps.OUTLINE_SHAPES[shapes[:, row, column].argmax()]
        outline = _regular((points / scale).astype(np.float32), shape)
        yield Stamp("", outline, chance[row, column], roundness(outline) if shape == "ellipse" else shape)


def _regular(points: Points, shape: str) -> Points:
    if shape == "ellipse":
        return ellipse(*cv2.fitEllipseDirect(points))
    return cv2.boxPoints(cv2.minAreaRect(points)) if shape == "rectangle" else points
