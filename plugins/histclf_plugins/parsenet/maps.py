"""What the network takes and gives, for training and inference alike."""

from enum import IntEnum

import numpy as np

from ocrd_histclf.kits.tiles import padded

THICKNESS = 16.0
"""The thickness of a line, in input pixels, at which the network works best."""
STRIDE = 2
"""Input pixels to a cell of the maps."""
MULTIPLE = 32
"""The sides of the input are multiples of this."""
INSET = 0.25
"""A line's core stops this many thicknesses short of each end."""


class Map(IntEnum):
    """The output channels. Those up to DOWNWARD are logits; the others are measures, valid inside lines."""

    CORE = 0
    """A thin band along the middle of each line."""
    END = 1
    TEXT = 2
    """The whole of each line, even where the writing is too small to tell the lines apart."""
    BORDER = 3
    """The edges of text regions."""
    PICTURE = 4
    UPWARD = 5
    """Writing that runs up the page."""
    DOWNWARD = 6
    ABOVE = 7
    """From the middle up to the outline: the logarithm of the distance over THICKNESS / 2."""
    BELOW = 8
    SIZE = 9
    """The logarithm of the line's thickness over THICKNESS."""
    BASELINE = 10
    """From the middle down to the baseline, in thicknesses of the line."""


def network_input(grey: np.ndarray) -> np.ndarray:
    """A batch of one image from 0 to 1, with its right and bottom edges repeated up to a size that fits."""
    return padded(grey, MULTIPLE)[None, None] * np.float32(1 / 255)
