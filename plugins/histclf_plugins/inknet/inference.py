"""Runs the network over a page, tile by tile."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product
from math import ceil, log

import cv2
import numpy as np

from histclf_plugins.inknet.inputs import MULTIPLE, ink_depth, network_inputs
from ocrd_histclf.api import InputError, Options
from ocrd_histclf.domain import Scan
from ocrd_histclf.imaging.ink import is_bitonal
from ocrd_histclf.runtime.model import Model
from ocrd_histclf.runtime.network import Network

TILE = 2560
OVERLAP = 128
FAR_WEIGHT = 0.2


@dataclass(frozen=True)
class Settings:
    threshold: float = 0.35
    """The probability above which a pixel is ink."""
    certainty: float = 0.85
    """The probability that a mark must reach somewhere to be kept."""

    def __post_init__(self) -> None:
        if not (0 < self.threshold < 1 and 0 < self.certainty < 1):
            raise InputError("settings threshold and certainty: must lie between 0 and 1")


def spans(length: int) -> Iterator[tuple[slice, slice, slice]]:
    """Equal parts of one axis: what the network sees, the part of that which is kept, and its place on the page."""
    step = MULTIPLE * ceil(length / ceil(length / TILE) / MULTIPLE)
    for start in range(0, length, step):
        stop, first = min(start + step, length), max(0, start - OVERLAP)
        yield slice(first, stop + OVERLAP), slice(start - first, stop - first), slice(start, stop)


def two_looks(network: Callable[..., list[np.ndarray]], tile: Scan, depth: float) -> np.ndarray:
    """Logits of ink at full size, blended with those at half size, where soft strokes are sharper."""
    views = tile.pixels, tile.scaled(0.5, tile.coloured)
    near, far = (network(*network_inputs(view, depth))[0][0, 0, : view.shape[0], : view.shape[1]] for view in views)
    return cv2.addWeighted(near, 1 - FAR_WEIGHT, cv2.resize(far, (tile.width, tile.height)), FAR_WEIGHT, 0)


def hysteresis(logits: np.ndarray, settings: Settings) -> np.ndarray:
    low, high = (log(probability / (1 - probability)) for probability in (settings.threshold, settings.certainty))
    count, labels = cv2.connectedComponents((logits > low).view(np.uint8))
    kept = np.zeros(count, bool)
    kept[labels[logits > max(low, high)]] = True
    return kept.take(labels)


def find_ink(network: Callable[..., list[np.ndarray]], scan: Scan, settings: Settings) -> np.ndarray:
    depth, ink = ink_depth(scan), np.empty((scan.height, scan.width), bool)
    for rows, columns in product(spans(scan.height), spans(scan.width)):
        seen, kept, place = zip(rows, columns, strict=True)
        ink[place] = hysteresis(two_looks(network, Scan(scan.pixels[seen]), depth), settings)[kept]
    return ink


class InkNet:
    def __init__(self, options: Options) -> None:
        model = Model.open(options.model, "inknet")
        self.settings = options.settings(Settings)
        self.network = Network(model, options, "histclf_plugins.inknet.network:build")

    def binarize(self, scan: Scan) -> np.ndarray:
        return scan.grey == 0 if is_bitonal(scan) else find_ink(self.network, scan, self.settings)
