"""Fitting a page to a convolutional network: in overlapping tiles, with sides that its strides divide."""

from collections.abc import Iterator
from itertools import product

import cv2
import numpy as np

Window = tuple[slice, slice]


def padded(pixels: np.ndarray, multiple: int) -> np.ndarray:
    """The image with its right and bottom edges repeated until both sides are multiples of `multiple`."""
    below, right = (-side % multiple for side in pixels.shape[:2])
    return cv2.copyMakeBorder(pixels, 0, below, 0, right, cv2.BORDER_REPLICATE)


def tiles(shape: tuple[int, ...], steps: list[int], margin: int, stride: int = 1) -> Iterator[tuple[Window, ...]]:
    """For each tile: the pixels that it sees, the cells of its answer that are kept, and their place in the whole.

    `steps` are the height and the width of a tile without its margins. A cell has `stride` pixels each way.
    """
    axes = (_spans(side, step, margin, stride) for side, step in zip(shape, steps, strict=True))
    return (tuple(zip(rows, columns, strict=True)) for rows, columns in product(*axes))


def _spans(side: int, step: int, margin: int, stride: int) -> Iterator[tuple[slice, slice, slice]]:
    for start in range(0, side, step):
        first, stop = max(0, start - margin), -(-min(side, start + step) // stride)
        kept = slice((start - first) // stride, stop - first // stride)
        yield slice(first, start + step + margin), kept, slice(start // stride, stop)
