"""A cropped, turned or stretched image of a page, with the way from the page's coordinates to its own and back."""

from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np

from ocrd_histclf.domain import Page, Points, Scan
from ocrd_histclf.domain.geometry import bounds, moved, rectangle
from ocrd_histclf.domain.scan import DerivedScan

LEAST_SKEW = 0.25
"""Degrees. Less is not worth resampling the page for."""


@dataclass(frozen=True)
class View:
    scan: Scan
    transform: np.ndarray | None = None
    """Affine, from the page's pixels to those of `scan`."""
    features: tuple[str, ...] = ()
    """What was done to it, in OCR-D's words."""
    upright: bool = False
    """The page's orientation is applied already."""

    def enter(self, page: Page) -> Page:
        """The page in the pixels of this view."""
        page = page if self.transform is None else moved(page, self.transform)
        orientation = None if self.upright else page.orientation
        return replace(page, width=self.scan.width, height=self.scan.height, orientation=orientation)

    def leave(self, found: Page, given: Page) -> Page:
        """What was found in this view, in the pixels of the page that was given."""
        found = found if self.transform is None else moved(found, cv2.invertAffineTransform(self.transform[:2]))
        return replace(found, width=given.width, height=given.height, orientation=given.orientation)


def upright(scan: Scan, orientation: float | None, tolerance: float = np.inf) -> View:
    """The scan with square pixels, as a reader would hold it. A skew below `tolerance` degrees stays."""
    angle = orientation or 0.0
    quarters = 90 * round(angle / 90)
    if abs(angle - quarters) < tolerance:
        angle = quarters
    if angle % 360 == 0 and scan.aspect == 1:
        return View(scan)
    return scan.cached(("upright", angle), partial(_turned, scan, angle))


def _turned(scan: Scan, angle: float) -> View:
    matrix = cv2.getRotationMatrix2D((0, 0), -angle, 1).round(12) * (max(1 / scan.aspect, 1), max(scan.aspect, 1), 1)
    left, top, right, bottom = bounds(rectangle(0, 0, scan.width - 1, scan.height - 1) @ matrix[:, :2].T)
    matrix[:, 2] = -left, -top
    size = round(right - left) + 1, round(bottom - top) + 1
    warp = partial(cv2.warpAffine, M=matrix, dsize=size, borderMode=cv2.BORDER_REPLICATE)
    return View(DerivedScan(scan, warp, *size, aspect=1.0), matrix, upright=angle % 360 != 0)


def cropped(scan: Scan, border: Points) -> View:
    """What lies inside a border, on the colour of the paper. The box is the one that OCR-D cuts."""
    points = np.rint(border).astype(np.int32)
    (left, top), (width, height) = points.min(axis=0), np.ptp(points, axis=0).tolist()
    points -= (left, top)

    def crop(pixels: np.ndarray) -> np.ndarray:
        part = pixels[top : top + height, left : left + width]
        if part.shape[:2] == (height, width) and cv2.contourArea(points) == width * height:
            return np.ascontiguousarray(part)
        inside = cv2.fillPoly(np.zeros(part.shape[:2], np.uint8), [points], 1)
        paper = np.full((height, width, *pixels.shape[2:]), np.median(part[::8, ::8], axis=(0, 1)), np.uint8)
        cv2.copyTo(part, inside, paper[: part.shape[0], : part.shape[1]])
        return paper

    return View(
        DerivedScan(scan, crop, width, height), np.array([[1, 0, -left], [0, 1, -top], [0, 0, 1]], float), ("cropped",)
    )
