"""Levels a page and sorts its ink into writing, rules and pictures, for the classical segmenters."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from ocrd_histclf.domain import Region, Scan
from ocrd_histclf.domain.geometry import rectangle
from ocrd_histclf.kits.blocks import fill_runs, long_runs
from ocrd_histclf.kits.ink import Components, Ink, box_kernel, find_ink
from ocrd_histclf.kits.skew import find_skew
from ocrd_histclf.kits.texture import without_textures

LEAST_SKEW = 0.15
"""Degrees."""
MOST_INK = 0.2
"""On a page with a larger share of ink and no lines, even a large mark is texture rather than a picture."""


@dataclass(frozen=True, eq=False)
class Foreground:
    """Masks and regions in the pixels of the shrunk, levelled page. `back` is the affine way to the scan's."""

    letters: np.ndarray
    rules: np.ndarray
    """The upright rules, which part columns."""
    others: tuple[Region, ...]
    size: float
    back: np.ndarray


def levelled(scan: Scan, size: float = 12) -> tuple[Ink, np.ndarray]:
    """The page's ink with level lines, and the matrix from its pixels to the scan's."""
    ink = find_ink(without_textures(scan), size)
    height, width = ink.mask.shape
    if (skew := find_skew(ink.components)) is None:
        ink, skew = _without_dense_areas(ink), 0.0
    turn = cv2.getRotationMatrix2D((0, 0), -skew if abs(skew) >= LEAST_SKEW else 0, 1)
    if abs(skew) >= LEAST_SKEW:
        corners = rectangle(0, 0, width, height) @ turn[:, :2].T
        turn[:, 2], sides = -corners.min(axis=0), np.ptp(corners, axis=0).round().astype(int).tolist()
        grey = cv2.warpAffine(ink.grey, turn, sides, borderMode=cv2.BORDER_REPLICATE)
        ink = Ink(grey, cv2.warpAffine(ink.mask, turn, sides), ink.scale)
    return ink, cv2.invertAffineTransform(turn) * [[scan.width / width], [scan.height / height]]


def _without_dense_areas(ink: Ink) -> Ink:
    """Where the ink forms no lines, large dense areas of it are noise, marbling or a picture. A caption stays."""
    size = ink.components.writing_size
    if not size:
        return replace(ink, mask=np.zeros_like(ink.mask))
    gap = float(np.clip(2.5 * (ink.mask.size / len(ink.components)) ** 0.5, 3.5 * size, 7 * size))
    dense = long_runs(fill_runs(ink.mask, gap, gap), 5 * size, 5 * size)
    dense = cv2.dilate(fill_runs(dense, 20 * size, 20 * size), box_kernel(4 * size, 4 * size))
    touched = np.bincount(ink.components.labels[dense > 0], minlength=len(ink.components) + 1)[1:] > 0
    pictures = np.minimum(ink.components.width, ink.components.height) > 8 * size
    return replace(ink, mask=ink.components.mask(~touched | pictures & (ink.mask.mean() < MOST_INK)))


def split_foreground(ink: Ink, back: np.ndarray, pictures: bool = True) -> Foreground:
    parts = ink.components
    size = max(parts.writing_size, 4)
    large = (parts.width > 10 * size) | (parts.height > 5 * size)
    drawn, regions = _pictures(parts, size) if pictures else (np.zeros_like(ink.mask), [])
    frames = cv2.dilate(parts.mask(large), box_kernel(3, 3))
    upright, flat = _rules(frames, size, 0), _rules(frames, size, 1)
    letters = parts.mask(parts.area >= 0.025 * size**2) > (drawn | upright | flat)
    return Foreground(letters.view(np.uint8), upright, (*regions, *_separators(upright, flat, drawn, size)), size, back)


def _rules(mask: np.ndarray, size: float, axis: int) -> np.ndarray:
    """Straight runs along an axis, with what clings to them."""
    if axis == 0:
        return cv2.dilate(long_runs(mask, down=5 * size), box_kernel(3, size)) & mask
    runs = long_runs(mask, across=10 * size)
    return cv2.dilate(runs - long_runs(runs, down=0.8 * size), box_kernel(size, 3)) & mask


def _separators(upright: np.ndarray, flat: np.ndarray, drawn: np.ndarray, size: float) -> list[Region]:
    """The long, thin rules that lie clear of the page's edges."""
    found = []
    for mask in (upright, flat):
        for contour in cv2.findContours((mask > drawn).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
            centre, sides, _ = box = cv2.minAreaRect(contour)
            inside = np.abs(np.divide(centre, mask.shape[::-1]) - 0.5).max() < 0.4
            if inside and max(sides) > 12 * size and min(sides) < size:
                found.append(Region("", cv2.boxPoints(box), "separator"))
    return found


def _pictures(parts: Components, size: float) -> tuple[np.ndarray, list[Region]]:
    """The hulls of large marks that are dense within, as frames, tables and words run together are not."""
    drawn = np.zeros(parts.labels.shape, np.uint8)
    for index in np.flatnonzero(np.minimum(parts.width, parts.height) > 5 * size):
        left, top, right, bottom = parts.boxes[index]
        own = (parts.labels[top:bottom, left:right] == index + 1).view(np.uint8)
        y, x = (side // 5 for side in own.shape)
        hatched = fill_runs(own, size, size)
        if hatched[y:-y, x:-x].mean() > 0.35:
            contours, _ = cv2.findContours(hatched, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE, offset=(left, top))
            cv2.fillConvexPoly(drawn, cv2.convexHull(np.vstack(contours)), 1)
    contours, _ = cv2.findContours(drawn, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return drawn, [Region("", cv2.approxPolyDP(c, 2, True)[:, 0].astype(np.float32), "image") for c in contours]
