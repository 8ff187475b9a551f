"""Cuts patches of writing from a page at a common size, whichever way it lies."""

import cv2
import numpy as np

from ocrd_histclf.domain import Scan
from ocrd_histclf.kits.ink import Ink, contrast

SIDE = 96
LETTER = 8.0
"""The shorter side of a typical letter in a patch."""


def writing_patches(scan: Scan, ink: Ink, count: int, side: int = SIDE) -> np.ndarray:
    """Up to `count` patches that do not overlap, the fullest first. Shape (n, side, side), with ink bright."""
    parts = ink.components
    size = parts.typical(np.minimum(parts.width, parts.height))
    letters = parts.letterlike & (np.minimum(parts.width, parts.height) >= size / 2)
    if not letters.any():
        return np.empty((0, side, side), np.uint8)
    span = round(side * size / LETTER / ink.scale)
    centres = (parts.boxes[letters, :2] + parts.boxes[letters, 2:]) / 2 / ink.scale
    cells, members, counts = np.unique(centres // span @ [1, 1j], return_inverse=True, return_counts=True)
    fullest = np.argsort(-counts, kind="stable")[: min(count, len(cells))]
    grey, scale = scan.level(side / span)
    return np.stack(
        [_patch(grey, centres[members == cell].mean(axis=0) * scale, span * scale, side) for cell in fullest]
    )


def _patch(grey: np.ndarray, centre: np.ndarray, span: float, side: int) -> np.ndarray:
    window = cv2.getRectSubPix(grey, (round(span), round(span)), centre.tolist())
    darkness = contrast(cv2.resize(window, (side, side), interpolation=cv2.INTER_LINEAR), 3 * LETTER)
    return cv2.convertScaleAbs(darkness, alpha=255 / max(int(darkness.max()), 48))


def network_input(patches: np.ndarray) -> np.ndarray:
    return patches[:, None].astype(np.float32) / 255
