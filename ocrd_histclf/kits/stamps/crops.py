"""What every stamp finder shares: cropping a stamp, separating its ink, and naming its shape and colour."""

import colorsys
from collections.abc import Iterable
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ocrd_histclf.domain import Points, Scan, Stamp
from ocrd_histclf.domain.geometry import bounds, rectangle

MARGIN = 1.25
"""The side of a crop, in diameters of its stamp."""
SECTORS, LEAST_PURITY = 8, 0.012
HUES = ((22, "red"), (60, "orange"), (180, "green"), (245, "blue"), (325, "violet"), (360, "red"))


@dataclass(frozen=True, eq=False)
class StampCrop:
    """A square cut around a stamp."""

    pixels: np.ndarray
    outline: Points
    ink: np.ndarray
    """How much of the stamp's ink lies on each pixel, from 0 to 1. Ink of another colour is left out."""
    tint: np.ndarray
    """The shares of red, green and blue that its full ink absorbs."""
    coloured: bool

    def mask(self, grown: float = 1.0) -> np.ndarray:
        return _filled(self.outline, len(self.ink), grown)

    @property
    def stroke_density(self) -> float:
        """From 0 for a letter, a hole or a blot to 1 for lettering, by how many strokes a line across it meets."""
        ink, mask = np.sqrt(np.maximum(self.ink, 0.04)), self.mask()
        change = sum(np.abs(np.diff(ink, axis=axis, prepend=0.2))[mask].sum() for axis in (0, 1))
        return float(np.clip((change / mask.sum() ** 0.5 - 5) / 4, 0, 1))

    @property
    def clutter(self) -> float:
        """The density of ink around the stamp, as a multiple of that inside it."""
        return float(self.ink[~self.mask(1.1)].mean() / max(self.ink[self.mask()].mean(), 1e-3))

    @property
    def colour(self) -> str:
        if not self.coloured:
            return "black"
        hue = 360 * colorsys.rgb_to_hsv(*(1 - self.tint / self.tint.max()))[0]
        return next(name for limit, name in HUES if hue <= limit)


def working_scale(width: int, height: int, side: int) -> float:
    """The scale that gives a page the area of a square with this side. A strip is limited by its length instead."""
    return min(side / (width * height) ** 0.5, 4 * side / max(width, height))


def _filled(outline: Points, side: int, grown: float = 1.0) -> np.ndarray:
    points = np.round((outline - side / 2) * grown + side / 2).astype(np.int32)
    return cv2.fillPoly(np.zeros((side, side), np.uint8), [points], 1).astype(bool)


def absorption(rgb: np.ndarray, reach: int) -> np.ndarray:
    """The share of the paper's light that is missing, by pixel and channel, for marks narrower than `reach`."""
    paper = cv2.morphologyEx(cv2.blur(rgb, (3, 3)), cv2.MORPH_CLOSE, np.ones((reach | 1, reach | 1), np.uint8))
    missing = 1 - (rgb + np.float32(8)) / (cv2.blur(paper, (reach, reach)) + np.float32(8))
    grain = np.percentile(missing[::4, ::4], 35, axis=(0, 1)).astype(np.float32)
    return np.maximum(missing - grain, 0)


def square_around(scan: Scan, centre: np.ndarray, scale: float, side: int) -> np.ndarray:
    """RGB pixels at `scale` times the page's size. Beyond the page, its edge is repeated."""
    source, shrunk = scan.level(1.4 * scale, colour=scan.coloured)
    matrix = np.column_stack([np.eye(2) * scale / shrunk, side / 2 - centre * scale])
    return Scan(cv2.warpAffine(source, matrix, (side, side), borderMode=cv2.BORDER_REPLICATE)).rgb


def crop_stamp(scan: Scan, outline: Points, side: int = 128) -> StampCrop:
    """The stamp inside `outline`, centred and scaled to fit `side` pixels at any rotation."""
    left, top, right, bottom = bounds(outline)
    centre = np.array([left + right, top + bottom], np.float32) / 2
    scale = side / (2 * MARGIN * max(float(np.linalg.norm(outline - centre, axis=1).max()), 1.0))
    pixels = square_around(scan, centre, scale, side)
    inside = ((outline - centre) * scale + side / 2).astype(np.float32)
    return StampCrop(pixels, inside, *_separate(absorption(pixels, side // 5), _filled(inside, side)))


def _coloured_ink(missing: np.ndarray, mask: np.ndarray) -> np.ndarray | None:
    """What the stamp's ink absorbs, if a warm or a cool colour is found all around its centre.

    Colour on one side only is an initial, a rubric or the edge of the leaf.
    """
    pixels, places = missing[mask], np.argwhere(mask) - len(mask) / 2
    sectors = ((np.arctan2(*(places / (places.std(axis=0) + 1e-6)).T) + np.pi) * SECTORS / (2 * np.pi + 1e-6)).astype(
        int
    )
    red, green, blue = pixels.T
    most = np.maximum(np.maximum(red, green), blue)
    purities = green - red - 0.2 * most, np.maximum(red, green) - blue - 0.15 * most
    best, tint = LEAST_PURITY, None
    for purity in purities:
        members = (np.flatnonzero(sectors == sector) for sector in np.unique(sectors))
        purest = [found[np.argsort(-purity[found])[: len(found) // 20 + 1]] for found in members]
        if (level := np.percentile([purity[found].mean() for found in purest], 40)) > best:
            best, tint = level, np.median([pixels[found].mean(axis=0) for found in purest], axis=0)
    return tint


def _separate(missing: np.ndarray, mask: np.ndarray) -> tuple[np.ndarray, np.ndarray, bool]:
    """The ink, its tint and whether it is coloured."""
    soft = cv2.GaussianBlur(missing, (0, 0), len(mask) / 100)
    tint = _coloured_ink(soft, mask)
    ink = missing.mean(axis=2)
    if tint is not None:
        hue = tint - tint.mean()
        ink = ink * np.clip(1.4 * (soft @ hue) / (hue @ hue) * tint.mean() / (soft.mean(axis=2) + 0.01) - 0.3, 0, 1)
    full = max(float(np.percentile(ink[mask], 97)), 0.03)
    shares = np.ones(3, np.float32) if tint is None else tint / tint.mean()
    return np.minimum(ink / full, 1), np.minimum(full * shares, 1), tint is not None


def ellipse(centre: Iterable[float], size: Iterable[float], degrees: float = 0.0, corners: int = 32) -> Points:
    """The outline of an ellipse as OpenCV describes it: `size` holds the whole axes."""
    angles, turn = np.arange(corners) * 2 * np.pi / corners, np.radians(degrees)
    upright = np.stack([np.cos(angles), np.sin(angles)], axis=1) * list(size) / 2
    rotation = np.array([(np.cos(turn), np.sin(turn)), (-np.sin(turn), np.cos(turn))])
    return (upright @ rotation + list(centre)).astype(np.float32)


def overlap(first: Points, second: Points) -> float:
    """The area that two convex outlines share."""
    return float(cv2.intersectConvexConvex(first.astype(np.float32), second.astype(np.float32))[0])


def roundness(outline: Points) -> str:
    short, long = sorted(cv2.minAreaRect(outline.astype(np.float32))[1])
    return "circle" if short > 0.87 * long else "ellipse"


def shape_of(outline: Points) -> str:
    """circle, ellipse, rectangle, triangle or other: whichever figure covers the outline's hull best."""
    hull = cv2.convexHull(outline.astype(np.float32))
    area = cv2.contourArea(hull)
    if area < 1:
        return "other"
    moments = cv2.moments(hull)
    spread = np.array([(moments["mu20"], moments["mu11"]), (moments["mu11"], moments["mu02"])]) / area
    variances, axes = np.linalg.eigh(spread)
    centre = moments["m10"] / area, moments["m01"] / area
    oval = ellipse(centre, 4 * np.sqrt(np.abs(variances)), np.degrees(np.arctan2(axes[1, 0], axes[0, 0])))
    shared = overlap(hull, oval)
    fits = {
        roundness(hull): shared / (area + cv2.contourArea(oval) - shared) - 0.03,
        "rectangle": area / np.prod(cv2.minAreaRect(hull)[1]),
        "triangle": area / cv2.minEnclosingTriangle(hull)[0],
        "other": 0.86,
    }
    return max(fits, key=lambda name: fits[name])


def select_stamps(scan: Scan, candidates: Iterable[Stamp]) -> tuple[Stamp, ...]:
    """Candidates as a page's stamps: clipped to the page, less those that repeat a surer one, with id and colour."""
    page = rectangle(0, 0, scan.width - 1, scan.height - 1)
    kept: list[Stamp] = []
    for stamp in sorted(candidates, key=lambda stamp: -stamp.confidence):
        area, clipped = cv2.intersectConvexConvex(cv2.convexHull(stamp.outline.astype(np.float32)), page)
        if area < 16:
            continue
        outline = np.clip(clipped.reshape(-1, 2), 0, page[2])
        if all(overlap(outline, other.outline) < 0.6 * min(area, cv2.contourArea(other.outline)) for other in kept):
            kept.append(replace(stamp, outline=outline, confidence=round(float(stamp.confidence), 3)))
    return tuple(
        replace(stamp, id=f"stamp{number}", colour=crop_stamp(scan, stamp.outline, 96).colour)
        for number, stamp in enumerate(sorted(kept, key=lambda stamp: bounds(stamp.outline)[1]), 1)
    )
