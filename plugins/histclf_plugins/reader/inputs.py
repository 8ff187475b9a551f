"""A line image as the network takes it, in training and in reading."""

import numpy as np

from ocrd_histclf.kits.line_images import INK, PAPER

LEAD = 8
"""Columns of paper before the line; at least as many follow it."""
WIDTH_STEP = 32


def padded_width(image: np.ndarray) -> int:
    """It depends on the line alone, so that a line's batch mates cannot change its reading."""
    return -(-(image.shape[1] + 2 * LEAD) // WIDTH_STEP) * WIDTH_STEP


def network_input(image: np.ndarray) -> np.ndarray:
    """(1, height, padded width), with paper at 0 and ink at 1."""
    padded = np.zeros((1, len(image), padded_width(image)), np.float32)
    padded[0, :, LEAD : LEAD + image.shape[1]] = (image.astype(np.float32) - PAPER) / (INK - PAPER)
    return padded
