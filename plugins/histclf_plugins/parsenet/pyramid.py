"""Runs the network at the scales that the writing needs, and blends the outputs into one set of maps."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from histclf_plugins.parsenet.maps import STRIDE, THICKNESS, Map, network_input
from ocrd_histclf.domain import Scan
from ocrd_histclf.kits.tiles import tiles
from ocrd_histclf.runtime.network import Engine
from ocrd_histclf.runtime.perceptron import sigmoid

FIRST_PIXELS = 250_000
FIRST_SCALE = 0.125
"""At least this, or the small print of a large newspaper would vanish."""
FINE_PIXELS = 720_000
"""A page with uneven writing is seen at about this size or more, for small lines among large ones."""
DETAIL_PIXELS = 3_000_000
"""The most that a pass for a page's smallest or uneven writing may take."""
MOST_PIXELS = 14_000_000
MOST_ZOOM = 3.0
TILE, MARGIN = 1408, 128
BEST, SPREAD = 17.0, 0.45
"""The usual writing is seen at the best thickness. A pass's weight is a bell curve over the thickness's logarithm."""
OTHER_THICKNESSES = (21.0, 13.7)
"""Uneven writing is also seen at these."""
EVEN_SIZES, EVEN_CONFIDENCE, EVEN_AMOUNT = 1.2, 0.95, 150
"""Even writing has at most this ratio of large to small lines, and at least this confidence and length."""
SMALL, LARGE = 12.0, 32.0
"""Writing thinner than this in every pass, or thicker, gets a pass of its own."""
HEADING = 19.5
"""The thickness at which the largest writing is seen."""
SIZED = (Map.ABOVE, Map.BELOW, Map.SIZE)


@dataclass(frozen=True, eq=False)
class Prediction:
    """The maps of a page. `scale` is input pixels to a pixel of the page."""

    grey: np.ndarray
    maps: np.ndarray
    scale: float

    @cached_property
    def sizes(self) -> np.ndarray:
        """The hundred percentiles of the thickness on the page, along all writing. Empty if there is none."""
        sizes = np.exp(np.sort(self.maps[Map.SIZE][self.maps[Map.TEXT] > 0]))
        if len(sizes) < 20:
            return sizes[:0]
        lengths = np.cumsum(1 / sizes, dtype=float)
        return sizes[np.searchsorted(lengths, np.linspace(0.005, 0.995, 100) * lengths[-1])] * THICKNESS / self.scale

    @cached_property
    def amount(self) -> float:
        """The length of all writing, in its own thicknesses."""
        return float(np.exp(-2 * self.maps[Map.SIZE][self.maps[Map.TEXT] > 0]).sum()) * (STRIDE / THICKNESS) ** 2

    @cached_property
    def is_even(self) -> bool:
        """Whether there are several clear lines of one size, so that passes at other scales would add nothing."""
        if self.amount < EVEN_AMOUNT or self.sizes[75] > EVEN_SIZES * self.sizes[10]:
            return False
        core = self.maps[Map.CORE]
        ridges = core[(core > 0) & (core == cv2.dilate(core, np.ones((3, 1), np.uint8)))]
        return len(ridges) > 0 and bool(sigmoid(ridges).mean() > EVEN_CONFIDENCE)

    @property
    def scale_error(self) -> float:
        return abs(float(np.log(np.median(self.sizes) * self.scale / THICKNESS)))


def passes(
    network: Engine, scan: Scan, thickness: float = BEST, thorough: bool = True, plate: bool = False
) -> list[Prediction]:
    """A small first pass measures the writing. Further ones suit its usual size, then its smallest and largest.

    Unless `thorough`, uneven and small writing get no passes of their own. A `plate`, which is mostly picture,
    is hardly enlarged, as its fine detail would be taken for tiny writing. The passes stay with the scan.
    """
    pixels = scan.width * scan.height
    detail = (DETAIL_PIXELS / pixels) ** 0.5
    largest = min(MOST_ZOOM, detail if plate else (MOST_PIXELS / pixels) ** 0.5)
    first = min(1.0, largest, max(FIRST_SCALE, (FIRST_PIXELS / pixels) ** 0.5))
    predictions: list[Prediction] = []

    def add(scale: float, unless_within: float = 1.14) -> None:
        scale = min(scale, largest)
        if all(abs(np.log(scale / prediction.scale)) > np.log(unless_within) for prediction in predictions):
            predictions.append(scan.cached((network, scale), lambda: predict(network, scan, scale)))

    def usual() -> float:
        return float(np.median(_best_scaled(predictions).sizes))

    add(first)
    if not len(predictions[0].sizes):
        add(2 * first)
    if not len(predictions[-1].sizes):
        return predictions[-1:]
    add(thickness / usual())
    if _best_scaled(predictions).scale_error > SPREAD:
        add(thickness / usual())
    if thorough and not _best_scaled(predictions).is_even:
        for other in OTHER_THICKNESSES:
            if other / usual() < detail:
                add(other / usual())
        add(max(min(1.7, (FINE_PIXELS / pixels) ** 0.5), *(prediction.scale for prediction in predictions)), 1.3)
    finest = max(predictions, key=lambda prediction: prediction.scale)
    if thorough and len(finest.sizes) and finest.sizes[2] * finest.scale < SMALL and finest.scale < detail:
        add(min(BEST / finest.sizes[2], 1.6 * finest.scale, detail), 1.3)
    if predictions[0].sizes.max(initial=0) * min(prediction.scale for prediction in predictions) > LARGE:
        add(HEADING / predictions[0].sizes.max())
    return predictions


def _best_scaled(predictions: Sequence[Prediction]) -> Prediction:
    """Of the passes that found a fair part of the writing, and not only its headlines, the one at the best scale."""
    seeing = [prediction for prediction in predictions if len(prediction.sizes)]
    most = max(prediction.amount for prediction in seeing)
    return min(
        (prediction for prediction in seeing if prediction.amount >= most / 3),
        key=lambda prediction: prediction.scale_error,
    )


def predict(network: Engine, scan: Scan, scale: float) -> Prediction:
    """One pass over the page, in tiles if it is large."""
    grey = scan.scaled(scale)
    maps = np.empty((len(Map), *(-(-side // STRIDE) for side in grey.shape)), np.float32)
    steps = [side if side <= TILE + 2 * MARGIN else TILE for side in grey.shape]
    for seen, own, place in tiles(grey.shape, steps, MARGIN, STRIDE):
        maps[:, *place] = network(network_input(grey[seen]))[0][0, :, *own]
    return Prediction(grey, maps, scale)


def blend(predictions: Sequence[Prediction]) -> Prediction:
    """The mean of the passes on the finest one's cells, weighted at each place by how well their scale suits it."""
    finest = max(predictions, key=lambda prediction: prediction.scale)
    if len(predictions) == 1:
        return finest
    size = finest.maps.shape[:0:-1]
    local = _local_size(predictions)
    scale_errors = np.stack(
        [((local + np.log(prediction.scale / BEST)) / SPREAD) ** 2 / 2 for prediction in predictions]
    )
    weights = np.exp(scale_errors.min(axis=0) - scale_errors)
    weights /= weights.sum(axis=0)
    maps = finest.maps * cv2.resize(weights[predictions.index(finest)].astype(np.float32), size)
    for prediction, weight in zip(predictions, weights, strict=True):
        if prediction is not finest:
            weight = cv2.resize(weight.astype(np.float32), size)
            for name in Map:
                plane = prediction.maps[name]
                plane = plane + np.float32(np.log(finest.scale / prediction.scale)) if name in SIZED else plane
                cv2.accumulateProduct(cv2.resize(plane, size), weight, maps[name])
    return Prediction(finest.grey, maps, finest.scale)


def _local_size(predictions: Sequence[Prediction]) -> np.ndarray:
    """The logarithm of the thickness of the writing at or near each place, on the first pass's cells."""
    grid = predictions[0].maps.shape[:0:-1]
    total, weighted = np.zeros((2, *grid[::-1]), np.float32)
    for prediction in predictions:
        text, size = (cv2.resize(prediction.maps[name], grid) for name in (Map.TEXT, Map.SIZE))
        weight = sigmoid(text) ** 2
        total += weight
        weighted += weight * (size + np.log(THICKNESS / prediction.scale))
    usual = weighted.sum() / (total.sum() + 1e-9)
    total, weighted = (cv2.blur(plane, (15, 3)) for plane in (total, weighted))
    return (weighted + 0.01 * usual) / (total + 0.01)
