"""What the network's input and its maps mean, for training and inference alike.

Each cell of the maps holds a logit for "a stamp's centre is here", the offset to that centre with the logarithms
of the outline's distance from it along `RAYS` directions, and logits for `OUTLINE_SHAPES`.
"""

import cv2
import numpy as np

from ocrd_histclf.domain import Points, Scan
from ocrd_histclf.kits.stamps.crops import square_around, working_scale
from ocrd_histclf.kits.tiles import padded

SIDE = 608
"""A page is scaled to the area of a square with this side."""
CLOSE_RADIUS = 32
"""For a second look, a stamp is scaled to about this radius."""
MULTIPLE = 32
"""The sides of the input are multiples of this."""
STRIDE = 8
RAYS = 32
UNIT = 32.0
"""Offsets and rays are in units of this many pixels."""
OUTLINE_SHAPES = ("ellipse", "rectangle", "triangle", "other")
ANGLES = np.arange(RAYS) * 2 * np.pi / RAYS
DIRECTIONS = np.stack([np.cos(ANGLES), np.sin(ANGLES)], axis=1).astype(np.float32)


def network_scale(scan: Scan, side: int = SIDE) -> float:
    return working_scale(scan.width, scan.height, side)


def network_input(scan: Scan, scale: float) -> np.ndarray:
    return _batch(padded(scan.scaled(scale, colour=scan.coloured), MULTIPLE))


def radius_of(outline: Points) -> float:
    """That of a circle with the same area."""
    return max(float(cv2.contourArea(outline.astype(np.float32)) / np.pi) ** 0.5, 1.0)


def close_up(scan: Scan, outline: Points, radius: float) -> np.ndarray:
    """The input for a square of four radii around an outline, which is scaled to that radius."""
    side = MULTIPLE * round(4 * radius / MULTIPLE)
    return _batch(square_around(scan, outline.mean(axis=0), radius / radius_of(outline), side))


def _batch(pixels: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(Scan(pixels).rgb.transpose(2, 0, 1)[None])
