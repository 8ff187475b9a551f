"""What may be done to the grey page before a threshold, and to the ink after it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import cv2
import numpy as np

from ocrd_histclf.api import InputError
from ocrd_histclf.kits.ink import Components, contrast


def stretch(grey: np.ndarray) -> np.ndarray:
    darkest, lightest = np.percentile(grey[::2, ::2], (0.1, 99))
    return cv2.LUT(grey, np.interp(np.arange(256), (darkest, max(lightest, darkest + 1)), (0, 255)).astype(np.uint8))


def flatten(grey: np.ndarray) -> np.ndarray:
    """Divide by the paper, which evens out light and stains and whitens dark margins."""
    return 255 - contrast(grey, max(31, max(grey.shape) / 50))


Filter = Callable[[np.ndarray], np.ndarray]
DENOISERS: dict[str, Filter] = {
    "none": np.asarray,
    "median": partial(cv2.medianBlur, ksize=3),
    "gaussian": partial(cv2.GaussianBlur, ksize=(0, 0), sigmaX=1),
    "bilateral": partial(cv2.bilateralFilter, d=5, sigmaColor=30, sigmaSpace=3),
    "nlmeans": partial(cv2.fastNlMeansDenoising, h=10, templateWindowSize=5, searchWindowSize=11),
}
NORMALISERS: dict[str, Filter] = {
    "none": np.asarray,
    "stretch": stretch,
    "clahe": lambda grey: cv2.createCLAHE(2.0).apply(grey),
    "flatten": flatten,
}
MORPHOLOGY = {"open": cv2.MORPH_OPEN, "close": cv2.MORPH_CLOSE, "erode": cv2.MORPH_ERODE, "dilate": cv2.MORPH_DILATE}


@dataclass(frozen=True)
class Cleanup:
    denoise: Literal["none", "median", "gaussian", "bilateral", "nlmeans"] = "none"
    contrast: Literal["none", "stretch", "clahe", "flatten"] = "none"
    morphology: Literal["none", "open", "close", "erode", "dilate"] = "none"
    radius: int = 1
    """Of the disc that morphology uses, in pixels."""
    despeckle: int = 0
    """Marks of at most so many pixels are removed."""

    def __post_init__(self) -> None:
        if not 1 <= self.radius <= 50:
            raise InputError("setting radius: must lie between 1 and 50")
        if self.despeckle < 0:
            raise InputError("setting despeckle: must not be negative")

    def before(self, grey: np.ndarray) -> np.ndarray:
        return NORMALISERS[self.contrast](DENOISERS[self.denoise](grey))

    def after(self, ink: np.ndarray) -> np.ndarray:
        mask = ink.view(np.uint8)
        if self.morphology != "none":
            disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * self.radius + 1,) * 2)
            mask = cv2.morphologyEx(mask, MORPHOLOGY[self.morphology], disc)
        if self.despeckle:
            parts = Components(mask)
            mask = parts.mask(parts.area > self.despeckle)
        return mask.view(bool)
