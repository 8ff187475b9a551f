"""Finds the scale of a layout's coordinates on the scan at hand.

Layouts are often made on another copy of the scan, and the page size that they state is not always that of their
coordinates. So each possible scale is tried against the ink.
"""

import math
from collections.abc import Callable, Sequence
from statistics import fmean

import cv2
import numpy as np

from ocrd_histclf.api import InputError
from ocrd_histclf.domain import Page, Points, Scan
from ocrd_histclf.domain.geometry import thickness

Scale = tuple[float, float]
SAME: Scale = (1, 1)
SIDE = 1400
"""The longer side of the images in which outlines and ink are compared."""
SAMPLES = 4000
OVERHANG = 1.1
"""Outlines may reach this far past the image."""
CORNER = 0.55
"""A layout that keeps within this share of the width and the height may be of a smaller copy."""
ASPECT_TOLERANCE, NEAR = 0.02, 0.05
GOOD_FIT, MARGIN = 0.15, 0.1
SEARCH_LINES, SEARCH_FIT = 8, 0.3
"""A scale that the file does not suggest is accepted only with this many lines, which fit this well."""


def find_scale(page: Page, scan: Scan) -> Scale:
    """What x and y must be multiplied by to fit the scan. It is an error if the ink leaves that open."""
    size, stated = np.array([scan.width, scan.height]), np.array([page.width, page.height])
    by_size: Scale | None = (scan.width / page.width, scan.height / page.height) if stated.all() else None
    lines = [line.outline for line in page.lines if len(line.outline) > 2]
    others = [region.outline for region in page.walk()] + [stamp.outline for stamp in page.stamps]
    outlines = lines or [outline for outline in others if len(outline) > 2]
    if not outlines:
        return by_size or SAME
    corners = np.array([outline.max(axis=0) for outline in outlines])
    reach = np.quantile(corners, 0.9, axis=0, method="higher").clip(1)
    offered = dict.fromkeys(filter(None, (by_size, SAME if page.unit == "pixel" else None)))
    possible = [scale for scale in offered if (reach * scale <= OVERHANG * size).all()]
    plausible = [scale for scale in possible if math.isclose(*scale, rel_tol=ASPECT_TOLERANCE)]
    if list(offered) == possible == [SAME] and (len(lines) < SEARCH_LINES or (reach > CORNER * size).any()):
        return SAME

    is_other_shape = by_size is not None and not math.isclose(*by_size, rel_tol=NEAR)
    fit = _fitness(outlines, bool(lines), scan, min if is_other_shape else fmean)
    ranked = sorted(((fit(scale), scale) for scale in possible), reverse=True)
    best_fit, best = ranked[0] if ranked else (0.0, SAME)
    are_near = len(possible) == 2 and np.allclose(possible[0], possible[1], rtol=NEAR)
    is_clear = len(ranked) < 2 or are_near or best_fit >= ranked[1][0] + MARGIN
    if is_clear and best_fit >= SEARCH_FIT:
        return best
    if len(lines) >= SEARCH_LINES:
        largest = float((OVERHANG * size / reach).min())
        found_fit, found = max((fit((factor, factor)), factor) for factor in np.geomspace(largest / 3, largest, 400))
        if found_fit >= max(SEARCH_FIT, best_fit + 2 * MARGIN):
            near = (scale for _, scale in ranked if np.allclose(scale, found, rtol=NEAR))
            return next(near, (float(found), float(found)))
    if are_near or (is_clear and best_fit >= GOOD_FIT):
        return best
    if len(possible) == 1 and plausible:
        return plausible[0]
    if not offered:
        raise InputError(f"its coordinates are in {page.unit}, and its size in pixels is not known")
    if list(offered) == [SAME]:
        if len(lines) < SEARCH_LINES:
            return SAME
        raise InputError(f"its lines reach past the image's {size[0]} x {size[1]} pixels, and fit the ink at no scale")
    sizes = f"it describes a page of {page.width} x {page.height}, but its image has {size[0]} x {size[1]} pixels"
    if len(plausible) == 2:
        raise InputError(f"{sizes}, and it is ambiguous which its coordinates refer to: the ink does not tell")
    raise InputError(f"{sizes}, and its coordinates do not fit the ink: one of them was cropped or turned")


def evident_scale(page: Page, width: int, height: int) -> Scale | None:
    """The scale by the page's stated size, if its coordinates cannot be pixels of an image of this size."""
    if not (page.width and page.height and (corners := [r.outline.max(axis=0) for r in page.walk() if len(r.outline)])):
        return None
    scale, reach, limit = (
        (width / page.width, height / page.height),
        np.max(corners, axis=0),
        OVERHANG * np.array([width, height]),
    )
    is_other_unit = page.unit != "pixel" or (reach > limit).any()
    return (
        scale
        if is_other_unit and (reach * scale <= limit).all() and math.isclose(*scale, rel_tol=ASPECT_TOLERANCE)
        else None
    )


def _fitness(
    outlines: Sequence[Points], are_lines: bool, scan: Scan, combine: Callable[[list[float]], float]
) -> Callable[[Scale], float]:
    """How much more ink lies inside the scaled outlines than around them, from -1 to 1, with the measures combined."""
    shrink = min(1.0, SIDE / max(scan.width, scan.height))
    edges = cv2.morphologyEx(scan.scaled(shrink), cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
    ink = np.pad(cv2.subtract(edges, np.full_like(edges, 2 * np.median(edges[::4, ::4]).clip(0, 60))), 1)
    floor, limit = 0.5 * float(ink.mean()) + 0.01, np.array(ink.shape[::-1]) - 1
    pairs = _samples(outlines, are_lines)

    def mean(points: np.ndarray, scale: Scale) -> float:
        xs, ys = (points * np.multiply(scale, shrink) + 1).astype(int).clip(0, limit).T
        return float(ink[ys, xs].sum()) / max(len(points), 1)

    def fit(scale: Scale) -> float:
        means = [(mean(inside, scale), mean(outside, scale)) for inside, outside in pairs]
        return combine([(high - low) / (high + low + floor) for high, low in means])

    return fit


def _samples(outlines: Sequence[Points], are_lines: bool) -> list[tuple[Points, Points]]:
    """Pairs of point sets, of which the first should lie on ink and the second should not.

    For regions these are their insides and the rest. For lines they are their middles against their edges, and the
    two sides of the edges of the columns that they form.
    """
    size = float(np.median([thickness(outline) for outline in outlines])) if are_lines else 0.0
    extent = np.concatenate(outlines).max(axis=0).clip(1) + 2 * size
    shrink, rng = min(SIDE / float(extent.max()), 16 / max(size, 1)), np.random.default_rng(0)
    shapes = [np.rint(outline * shrink).astype(np.int32) for outline in outlines]
    filled, edges = np.zeros((2, *(extent[::-1] * shrink).astype(int) + 1), np.uint8)
    for shape in shapes:
        cv2.fillPoly(filled, [shape], (1,))
        cv2.polylines(edges, [shape], True, (1,), max(1, round(0.25 * thickness(shape))) if are_lines else 1)

    def points(mask: np.ndarray) -> Points:
        places = np.flatnonzero(mask)
        ys, xs = np.divmod(rng.choice(places, min(SAMPLES, len(places))), mask.shape[1])
        return np.column_stack([xs, ys]) / shrink

    if not are_lines:
        return [(points(filled), points(filled == 0))]
    square = np.ones((2 * max(1, round(size * shrink)) + 1,) * 2, np.uint8)
    columns = cv2.morphologyEx(filled, cv2.MORPH_CLOSE, square)
    within, beyond = filled > cv2.erode(columns, square), cv2.dilate(columns, square) > columns
    return [(points(filled > edges), points(edges)), (points(within), points(beyond))]
