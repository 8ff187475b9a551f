"""Layouts are often made on another copy of the scan than the one at hand: a master, say, and not its JPEG."""

import math

import numpy as np

from ocrd_histclf.api import InputError
from ocrd_histclf.domain import Page, Scan

ASPECT_TOLERANCE = 0.02
OVERHANG = 1.1


def find_scale(page: Page, scan: Scan) -> tuple[float, float]:
    """What x and y must be multiplied by to fit an image of that size; None if they fit it as they are.

    A stated size that does not even hold the page's own lines says nothing about them.
    """
    size = scan.width, scan.height
    stated = np.array([page.width, page.height])
    if (stated == size).all() or not stated.all():
        return 1, 1
    outlines = [line.outline for line in page.lines] or [region.outline for region in page.regions]
    corners = [outline.max(axis=0) for outline in outlines if len(outline)]
    if corners and (np.max(corners, axis=0) > OVERHANG * stated).any() and (np.max(corners, axis=0) <= size).all():
        return 1, 1
    scale = size / stated
    if not math.isclose(*scale, rel_tol=ASPECT_TOLERANCE):
        sizes = f"{page.width} x {page.height}, but its image has {size[0]} x {size[1]} pixels"
        raise InputError(f"it describes a page of {sizes}: one of them was cropped or turned")
    return scale[0], scale[1]
