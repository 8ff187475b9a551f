"""What the network is given of a page, in training and in use."""

import cv2
import numpy as np

from ocrd_histclf.domain import Scan
from ocrd_histclf.kits.ink import contrast, ink_threshold
from ocrd_histclf.kits.tiles import padded

CELL = 4
MULTIPLE = 64
"""The network's coarsest stride: the sides of its input are multiples of this."""
SHALLOWEST = 0.12


def ink_depth(scan: Scan) -> float:
    """How much darker than its paper the page's strong ink is, from 0 to 1. Show-through is judged against it."""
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
