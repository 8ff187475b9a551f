"""What the network's input and its maps mean, for training and inference alike.

Each cell of the maps holds a logit for "a stamp's centre is here", the offset to that centre with the logarithms
of the outline's distance from it along `RAYS` directions, and logits for `OUTLINE_SHAPES`.
"""

import numpy as np

from ocrd_histclf.domain import Scan
from ocrd_histclf.kits.stamps.crops import working_scale
from ocrd_histclf.kits.tiles import padded

SIDE = 640
"""A page is scaled to the area of a square with this side."""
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
    pixels = padded(scan.scaled(scale, colour=scan.coloured), MULTIPLE)
    return np.ascontiguousarray(Scan(pixels).rgb.transpose(2, 0, 1)[None])
