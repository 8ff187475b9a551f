"""A page turned upright, with the way back to the pixels of its file."""

from dataclasses import replace
from functools import cached_property

import cv2
import numpy as np

from ocrd_histclf.domain import Page, Scan
from ocrd_histclf.domain.geometry import bounds, moved, rectangle

LEAST_SKEW = 0.25
"""Degrees. Less is not worth resampling the page for."""


class TurnedScan(Scan):
    """Turns only the view that is asked for, since many methods never look at colour."""

    def __init__(self, source: Scan, matrix: np.ndarray, width: int, height: int) -> None:
        self.source, self.matrix, self.width, self.height = source, matrix, width, height

    def _turn(self, pixels: np.ndarray) -> np.ndarray:
        return cv2.warpAffine(pixels, self.matrix, (self.width, self.height), borderMode=cv2.BORDER_REPLICATE)

    @cached_property
    def pixels(self) -> np.ndarray:  # type: ignore[override]
        return self._turn(self.source.pixels) if self.coloured else self.grey

    @property
    def coloured(self) -> bool:
        return self.source.coloured

    @cached_property
    def grey(self) -> np.ndarray:
        return self._turn(self.source.grey)


class Upright:
    """`scan` and `page` as a reader would hold them. Without `skew`, only lossless quarter turns are made."""

    def __init__(self, scan: Scan, page: Page, skew: bool = False) -> None:
        self.scan, self.page, self._given = scan, page, page
        self._back: np.ndarray | None = None
        angle = page.orientation or 0.0
        quarters = 90 * round(angle / 90)
        if not skew or abs(angle - quarters) < LEAST_SKEW:
            angle = quarters
        if angle % 360 == 0:
            return
        matrix = cv2.getRotationMatrix2D((0, 0), -angle, 1).round(12)
        left, top, right, bottom = bounds(rectangle(0, 0, scan.width - 1, scan.height - 1) @ matrix[:, :2].T)
        matrix[:, 2] = -left, -top
        width, height = round(right - left) + 1, round(bottom - top) + 1
        self.scan = TurnedScan(scan, matrix, width, height)
        self.page = replace(moved(page, matrix), width=width, height=height, orientation=None)
        self._back = cv2.invertAffineTransform(matrix)

    def back(self, page: Page) -> Page:
        """A result for the upright page, in the pixels of the file."""
        if self._back is None:
            return page
        given = self._given
        return replace(moved(page, self._back), width=given.width, height=given.height, orientation=given.orientation)
