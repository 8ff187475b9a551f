"""The method of Gatos, Pratikakis and Perantonis (2006) up to its final threshold, with box filters for its sums."""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np

from ocrd_histclf.kits.tiles import tiles

BAND = 256
PAPER_WINDOW = 61
"""About two letters."""
Q, P1, P2 = 0.6, 0.5, 0.8


def refine(rough: Callable[[np.ndarray], np.ndarray], grey: np.ndarray) -> np.ndarray:
    """Of the ink that `rough` finds, keep what is enough darker than the background around it."""
    grey = _in_bands(partial(_wiener, _noise(grey)), 1, grey)
    ink = rough(grey)
    if not ink.any() or ink.all():
        return ink
    is_paper = (~ink).view(np.uint8)
    paper = _in_bands(_paper, PAPER_WINDOW // 2, grey, is_paper)
    depth = cv2.subtract(paper, grey)
    tones = np.arange(256) / max(cv2.mean(grey, is_paper)[0], 1)
    shares = P2 + (1 - P2) / (1 + np.exp((2 * (1 + P1) - 4 * tones) / (1 - P1)))
    least = cv2.LUT(paper, (Q * cv2.mean(depth, ink.view(np.uint8))[0] * shares).astype(np.uint8))
    return ink & ((depth > least) | (paper == 0))


def _in_bands(function: Callable[..., np.ndarray], margin: int, *layers: np.ndarray) -> np.ndarray:
    """A filter's result, computed band by band to save memory."""
    result = np.empty_like(layers[0])
    for seen, own, place in tiles(result.shape, [BAND, result.shape[1]], margin):
        result[place] = function(*(layer[seen] for layer in layers))[own]
    return result


def _noise(grey: np.ndarray) -> float:
    """The mean variance of 3 x 3 neighbours."""
    sums = cv2.boxFilter(grey, cv2.CV_16U, (3, 3), normalize=False)
    return max((cv2.norm(grey, cv2.NORM_L2SQR) - cv2.norm(sums, cv2.NORM_L2SQR) / 81) / grey.size, 1e-3)


def _wiener(noise: float, grey: np.ndarray) -> np.ndarray:
    """Each pixel drawn towards the mean of its neighbours, the more the less they vary."""
    mean = cv2.boxFilter(grey, cv2.CV_32F, (3, 3))
    variance = cv2.sqrBoxFilter(grey, cv2.CV_32F, (3, 3)) - mean * mean
    return cv2.convertScaleAbs(grey + (mean - grey) * noise / np.maximum(variance, noise))


def _paper(grey: np.ndarray, is_paper: np.ndarray) -> np.ndarray:
    """The mean tone of the paper around each pixel; 0 where there is none."""
    sums, counts = (
        cv2.boxFilter(layer, cv2.CV_32S, (PAPER_WINDOW,) * 2, normalize=False) for layer in (grey * is_paper, is_paper)
    )
    return cv2.divide(sums, counts, dtype=cv2.CV_8U)
