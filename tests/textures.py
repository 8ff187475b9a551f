"""Plates without text: screens, dithering, hatching and the like."""

import cv2
import numpy as np
from PIL import Image


def tones(shape, cells=12):
    coarse = np.random.default_rng(0).random((cells, cells), np.float32)
    return 0.15 + 0.7 * cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC)


def waves(shape, period, degrees):
    y, x = np.indices(shape, np.float32) * (2 * np.pi / period)
    return np.cos(x * np.cos(np.radians(degrees)) + y * np.sin(np.radians(degrees)))


def bitonal(paper):
    return paper.astype(np.uint8) * 255


def halftone(shape, period, degrees):
    return bitonal(tones(shape) > 0.5 + (waves(shape, period, degrees) + waves(shape, period, degrees + 90)) / 4)


def grid(shape, period):
    return np.where((np.indices(shape) % period < 1).any(axis=0), 170, 240).astype(np.uint8)


PLATES = {
    "fine screen": lambda shape: halftone(shape, 6, 0),
    "screen at 15 degrees": lambda shape: halftone(shape, 8, 15),
    "coarse screen": lambda shape: halftone(shape, 14, 45),
    "dithering": lambda shape: bitonal(np.array(Image.fromarray(255 * tones(shape)).convert("L").convert("1"))),
    "noise": lambda shape: bitonal(np.random.default_rng(0).random(shape) > 0.5),
    "hatching": lambda shape: bitonal((waves(shape, 9, 70) < 0.5) & (waves(shape, 12, -20) < tones(shape))),
    "graph paper": lambda shape: grid(shape, 12),
}
