"""Prepares the network's inputs, in training too, and runs it over a page, tile by tile."""

from collections.abc import Callable
from dataclasses import dataclass, field
from math import ceil, log

import cv2
import numpy as np

from ocrd_histclf.api import Options
from ocrd_histclf.domain import Scan
from ocrd_histclf.kits.ink import contrast, ink_threshold, is_bitonal
from ocrd_histclf.kits.tiles import padded, tiles
from ocrd_histclf.runtime.model import Model
from ocrd_histclf.runtime.network import Network

TILE = 2560
OVERLAP = 128
FAR_WEIGHT = 0.2
CELL = 4
MULTIPLE = 64
"""The network's coarsest stride: the sides of its input are multiples of this."""
SHALLOWEST = 0.12


def ink_depth(scan: Scan) -> float:
    """How much darker than its paper the page's strong ink is, from 0 to 1. Show-through is compared with it."""
    grey, _ = scan.level(0.5)
    darkness = contrast(grey, 24)
    counts = cv2.calcHist([darkness], [0], None, [256], [0, 256]).ravel()
    counts[: int(ink_threshold(darkness)) + 1] = 0
    return max(SHALLOWEST, float(np.searchsorted(np.cumsum(counts), 0.8 * counts.sum())) / 255)


def network_inputs(pixels: np.ndarray, depth: float) -> list[np.ndarray]:
    """A batch of one: the grey pixels, the colour of each cell, and the ink depth."""
    tile = Scan(padded(pixels, MULTIPLE))
    cells = Scan(tile.level(1 / CELL, colour=pixels.ndim == 3)[0]).rgb
    colour = np.ascontiguousarray(cells.transpose(2, 0, 1))
    return [tile.grey[None, None], colour[None], np.full((1, 1, 1, 1), depth, np.float32)]


@dataclass(frozen=True)
class Settings:
    threshold: float = field(default=0.35, metadata={"gt": 0, "lt": 1})
    """The probability above which a pixel is ink."""
    certainty: float = field(default=0.85, metadata={"gt": 0, "lt": 1})
    """The probability that a mark must reach somewhere to be kept."""


def two_scale_logits(network: Callable[..., list[np.ndarray]], tile: Scan, depth: float) -> np.ndarray:
    """Logits of ink at full size, blended with those at half size, where soft strokes are sharper."""
    views = tile.pixels, tile.scaled(0.5, tile.coloured)
    near, far = (network(*network_inputs(view, depth))[0][0, 0, : view.shape[0], : view.shape[1]] for view in views)
    return cv2.addWeighted(near, 1 - FAR_WEIGHT, cv2.resize(far, (tile.width, tile.height)), FAR_WEIGHT, 0)


def hysteresis(logits: np.ndarray, settings: Settings) -> np.ndarray:
    low, high = (log(probability / (1 - probability)) for probability in (settings.threshold, settings.certainty))
    ink = logits > low
    count, labels = cv2.connectedComponents(ink.view(np.uint8))
    places, kept = np.flatnonzero(ink), np.zeros(count, bool)
    marks = labels.take(places)
    kept[marks[logits.take(places) > high]] = True
    ink.put(places[~kept.take(marks)], False)
    return ink


def find_ink(network: Callable[..., list[np.ndarray]], scan: Scan, settings: Settings) -> np.ndarray:
    depth, ink = ink_depth(scan), np.empty((scan.height, scan.width), bool)
    steps = [MULTIPLE * ceil(side / ceil(side / TILE) / MULTIPLE) for side in ink.shape]  # equal parts
    for seen, kept, place in tiles(ink.shape, steps, OVERLAP):
        ink[place] = hysteresis(two_scale_logits(network, Scan(scan.pixels[seen]), depth), settings)[kept]
    return ink


class InkNet:
    def __init__(self, options: Options) -> None:
        model = Model.open(options.model, "inknet")
        self.settings = options.settings(Settings)
        self.network = Network(model, options, "histclf_plugins.inknet.network:build")

    def binarize(self, scan: Scan) -> np.ndarray:
        return scan.grey == 0 if is_bitonal(scan) else find_ink(self.network, scan, self.settings)
