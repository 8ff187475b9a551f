"""The segmenter: from a scan to regions and lines."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

import cv2
import numpy as np

from histclf_plugins.parsenet.candidates import find_candidates
from histclf_plugins.parsenet.gutters import split_at_gutters
from histclf_plugins.parsenet.maps import STRIDE, THICKNESS, Map
from histclf_plugins.parsenet.pyramid import Prediction, predict_page
from histclf_plugins.parsenet.refine import joined, tightened, trimmed, without_facing_page
from histclf_plugins.parsenet.show_through import without_show_through
from ocrd_histclf.api import Deskewer, Options
from ocrd_histclf.domain import Line, Region, Scan
from ocrd_histclf.domain.geometry import moved, rectangle
from ocrd_histclf.geometry.reading_order import arrange, distribute
from ocrd_histclf.kits.texture import descreened, texture_pictures, textured_share
from ocrd_histclf.runtime.model import Model
from ocrd_histclf.runtime.network import Network

SMALLEST_PICTURE = 5 * THICKNESS / STRIDE
"""The side of a square of the same area, in cells. Anything smaller is an initial or an ornament."""
PLATE = 0.4
"""A page with more than this share of halftones or other textures is a plate."""
SHORTEST_SIDEWAYS = 3 * THICKNESS / STRIDE


@dataclass(frozen=True)
class Settings:
    min_confidence: float | None = field(default=None, metadata={"ge": 0, "le": 1})
    """Lines with a weaker core are left out. By default the model's own threshold."""
    facing_page: bool = False
    """Keep the fragments of lines that the left or right edge of the scan cuts off."""
    sideways: bool = True
    """Also find lines that run up or down the page."""


class LineDetector:
    def __init__(self, options: Options) -> None:
        self.settings, self.stage = options.settings(Settings), options.stage
        model = Model.open(options.model, "parsenet")
        given = self.settings.min_confidence
        self.min_confidence = model.thresholds["min_confidence"] if given is None else given
        self.network = Network(model, options, "histclf_plugins.parsenet.network:build")

    def segment(self, scan: Scan, regions: Sequence[Region] = ()) -> tuple[Region, ...]:
        prediction = self._predict(scan)
        lines, sideways = (
            self._lines(prediction, in_regions=bool(regions)),
            tuple(self._sideways(descreened(scan), prediction)),
        )
        if regions:
            return distribute([*lines, *(line for region in sideways for line in region.lines)], regions)
        others = [*sideways, *_pictures(prediction)]
        return arrange(lines, [*others, *texture_pictures(scan, [*lines, *others])], partial(_divided, prediction))

    def find_lines(self, scan: Scan) -> Sequence[Line]:
        """The level lines of the main text, quickly: in no order, without ids, and not clipped to the scan."""
        return scan.cached(self, lambda: self._lines(self._predict(scan, thorough=False)))

    def _predict(self, scan: Scan, thorough: bool = True) -> Prediction:
        return predict_page(self.network, descreened(scan), thorough, plate=textured_share(scan) > PLATE)

    def _lines(self, prediction: Prediction, in_regions: bool = False) -> tuple[Line, ...]:
        """Inside given regions the threshold is lower, as another tool has already found text there."""
        least = self.min_confidence * (0.75 if in_regions else 1)
        candidates = split_at_gutters(joined(find_candidates(prediction.maps), prediction.maps), prediction.grey)
        candidates = [candidate for candidate in candidates if candidate.confidence >= least]
        candidates = without_show_through(candidates, prediction.grey, self.network)
        candidates = [trimmed(candidate, prediction.grey) for candidate in candidates]
        if not (self.settings.facing_page or in_regions):
            candidates = without_facing_page(candidates, prediction.grey.shape[1])
        return moved(
            tuple(tightened(candidate, prediction.grey).line() for candidate in candidates),
            np.eye(3) / prediction.scale,
        )

    def _sideways(self, scan: Scan, prediction: Prediction) -> Iterator[Region]:
        """Each patch of writing that runs up or down is cut out, turned as the deskewer says and searched as a page."""
        turned = np.logaddexp(prediction.maps[Map.UPWARD], prediction.maps[Map.DOWNWARD]) > 0
        if not (self.settings.sideways and turned.any()):
            return
        reach = int(2 * THICKNESS / STRIDE)
        patches = cv2.dilate(turned.view(np.uint8), np.ones((reach, reach), np.uint8))
        for box in cv2.connectedComponentsWithStats(patches)[2][1:, :4]:
            x, y, width, height = (box * STRIDE / prediction.scale).astype(int)
            crop = scan.grey[y : y + height, x : x + width]
            if crop.size and box[3] >= SHORTEST_SIDEWAYS + reach:
                upward = self.stage.need(Deskewer).deskew(Scan(np.ascontiguousarray(crop))) >= 0
                upright = Scan(np.ascontiguousarray(np.rot90(crop, -1 if upward else 1)))
                back = [[0, 1, x], [-1, 0, y + len(crop)]] if upward else [[0, -1, x + crop.shape[1]], [1, 0, y]]
                yield from moved(arrange(self._lines(predict_page(self.network, upright))), np.array(back))


def _pictures(prediction: Prediction) -> Iterator[Region]:
    """The boxes of pictures, but not of frames, which would cover the text in them."""
    _, _, boxes, _ = cv2.connectedComponentsWithStats((prediction.maps[Map.PICTURE] > 0).view(np.uint8))
    for x, y, width, height, area in boxes[1:]:
        if area >= SMALLEST_PICTURE**2 and (prediction.maps[Map.TEXT, y : y + height, x : x + width] > 0).mean() < 0.1:
            yield Region("", rectangle(x, y, x + width, y + height) * np.float32(STRIDE / prediction.scale), "image")


def _divided(prediction: Prediction, upper: Line, lower: Line) -> bool:
    """Whether a region's border runs between the middles of two lines."""
    left = max(upper.outline[:, 0].min(), lower.outline[:, 0].min())
    right = min(upper.outline[:, 0].max(), lower.outline[:, 0].max())
    box = np.array([left, upper.outline[:, 1].mean(), right, lower.outline[:, 1].mean()]) * prediction.scale / STRIDE
    left, top, right, bottom = box.clip(0).astype(int)
    between = prediction.maps[Map.BORDER, top:bottom, left:right]
    return between.size > 0 and bool(np.median(between.max(axis=0)) > 0)
