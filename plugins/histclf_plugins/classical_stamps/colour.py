"""Peaks in the projections of Cb and Cr give candidates; their size and shape decide."""

from collections.abc import Iterator

import cv2
import numpy as np

from ocrd_histclf.api import Options
from ocrd_histclf.domain import Points, Scan, Stamp
from ocrd_histclf.kits.stamps.crops import absorption, crop_stamp, shape_of, working_scale
from ocrd_histclf.kits.stamps.finder import Finder, FinderSettings

SIDE = 640
"""Lengths below are pixels of a page with the area of this square."""
SIZES = 14, 230
GAP = 4
LEVELS = 0.008, 0.015, 0.03, 0.06
"""Chroma at which the page is cut: low for faded stamps, high to part strong ones from stains."""
TO_CB_CR = np.array([(-0.169, -0.331, 0.5), (0.5, -0.419, -0.081)], np.float32)


class ColourFinder(Finder):
    def __init__(self, options: Options) -> None:
        super().__init__(options.settings(FinderSettings), threshold=0.7)

    def candidates(self, scan: Scan) -> Iterator[Stamp]:
        if not scan.coloured:
            return
        scale = working_scale(scan.width, scan.height, SIDE)
        chroma = foreign_chroma(scan.scaled(scale, colour=True))
        for level in LEVELS:
            mask = chroma > level
            for rows, columns in peaks(mask, slice(0, mask.shape[0]), slice(0, mask.shape[1])):
                if found := _score(mask[rows, columns]):
                    outline, confidence = (found[0] + (columns.start, rows.start)) / scale, found[1]
                    if confidence >= self.threshold and (crop := crop_stamp(scan, outline, 96)).coloured:
                        yield Stamp("", outline, confidence * crop.stroke_density, shape_of(outline))


def foreign_chroma(rgb: np.ndarray) -> np.ndarray:
    """The length of each pixel's (Cb, Cr), once the colours of the paper and of the page's own ink are taken out."""
    missing = cv2.blur(absorption(rgb, 21), (2, 2))
    darkness, chroma = cv2.transform(missing, np.full((1, 3), 1 / 3)), cv2.transform(missing, TO_CB_CR)
    inked = darkness > 0.2
    usual = np.median(chroma[inked] / darkness[inked, None], axis=0) if inked.mean() > 0.02 else (0, 0)
    cb, cr = (chroma[..., channel] - float(usual[channel]) * darkness for channel in range(2))
    return cv2.magnitude(cb, cr) - 0.05 * darkness


def _spans(profile: np.ndarray, start: int) -> list[slice]:
    """The stretches where a projection rises clearly, bridged over short gaps."""
    high = np.flatnonzero(profile >= max(2, 0.04 * profile.max()))
    runs = np.split(high, np.flatnonzero(np.diff(high) > GAP) + 1)
    return [slice(start + run[0], start + run[-1] + 1) for run in runs if len(run) >= SIZES[0] / 2]


def peaks(mask: np.ndarray, rows: slice, columns: slice, depth: int = 4) -> Iterator[tuple[slice, slice]]:
    """Boxes in which the projections on both axes have one peak."""
    for band in _spans(mask[rows, columns].sum(axis=1), rows.start):
        for span in _spans(mask[band, columns].sum(axis=0), columns.start):
            if depth == 0 or (band, span) == (rows, columns):
                yield band, span
            else:
                yield from peaks(mask, band, span, depth - 1)


def _score(mask: np.ndarray) -> tuple[Points, float] | None:
    """The outline, and how like a stamp's it is: a regular figure, not too small, with colour all along its rim."""
    short, long = sorted(mask.shape)
    if not SIZES[0] <= long <= SIZES[1] or long > 3.5 * short or mask.mean() < 0.03:
        return None
    ink = mask.astype(np.uint8)
    outline = cv2.convexHull(cv2.findNonZero(ink)).reshape(-1, 2)
    rim = cv2.polylines(np.zeros_like(ink), [outline], True, 1) > 0
    closed = cv2.dilate(ink, np.ones((5, 5), np.uint8))[rim].mean()
    regular = 0.5 if shape_of(outline) == "other" else 1.0
    return outline.astype(np.float32), regular * closed * min(1.0, (short * long) ** 0.5 / 36)
