"""Tells a stamp's own lettering from the text that lies under it."""

from functools import partial
from itertools import product

import cv2
import numpy as np

from ocrd_histclf.domain import Line, Page, Points, Scan, Stamp
from ocrd_histclf.domain.scan import DerivedScan
from ocrd_histclf.kits.stamps.crops import overlap

Box = tuple[slice, slice]
INSIDE = 0.8
"""A line with less of its area in the stamp runs on outside it, and so belongs to the page."""
COLOURED = 0.2
"""Ink whose lightest channel absorbs this much less than its darkest is coloured, not brown or black."""


def _patch(scan: Scan, outline: Points) -> tuple[Box, np.ndarray]:
    """The box of an outline on the page, and the outline's mask in that box."""
    points = np.clip(outline, 0, (scan.width - 1, scan.height - 1)).round().astype(np.int32)
    left, top, width, height = cv2.boundingRect(points)
    mask = cv2.fillPoly(np.zeros((height, width), np.uint8), [points - (left, top)], 1)
    return (slice(top, top + height), slice(left, left + width)), mask > 0


def _absorbed(scan: Scan, outline: Points) -> tuple[np.ndarray, np.ndarray]:
    """The paper's colour inside an outline, and the share of each channel that each pixel of ink there absorbs."""
    box, mask = _patch(scan, outline)
    pixels = scan.pixels[box][mask]
    pixels = pixels[:: 1 + len(pixels) // 20_000]
    paper = np.maximum(np.percentile(pixels, 85, axis=0), 1)
    absorbed = 1 - pixels / paper
    return paper, absorbed[absorbed.max(axis=1) > 0.25]


def _clear_channel(scan: Scan, stamp: Stamp) -> tuple[int, np.ndarray] | None:
    """The channel in which a coloured stamp is faintest, with the paper's colour; None for a black stamp."""
    if not scan.coloured:
        return None
    paper, ink = _absorbed(scan, stamp.outline)
    coloured = ink[np.ptp(ink, axis=1) > COLOURED]
    return (int(coloured.mean(axis=0).argmin()), paper) if len(coloured) > 0.1 * len(ink) else None


def _hull(outline: Points) -> Points:
    return cv2.convexHull(np.asarray(outline, np.float32))


def _is_inside(line: Points, stamp: Points) -> bool:
    """Of two convex outlines."""
    return min(len(line), len(stamp)) > 2 and overlap(line, stamp) >= INSIDE * cv2.contourArea(line) > 0


def _in_other_ink(scan: Scan, line: Line, stamp: Stamp) -> bool:
    """Whether most of the line stays dark in the channel in which the stamp fades."""
    if not (clear := _clear_channel(scan, stamp)):
        return False
    ink = _absorbed(scan, line.outline)[1]
    strong = ink[ink.max(axis=1) >= np.median(ink.max(axis=1))] if len(ink) else ink
    return bool(len(strong)) and float(np.median(strong[:, clear[0]] / strong.max(axis=1))) > 0.85


def lettering(scan: Scan, page: Page) -> set[str]:
    """The ids of the lines that belong to the page's stamps."""
    stamps = {stamp: _hull(stamp.outline) for stamp in page.stamps}
    lines = {line: _hull(line.outline) for line in page.lines if stamps and len(line.outline) > 2}
    pairs = ((line, stamp) for line, stamp in product(lines, stamps) if _is_inside(lines[line], stamps[stamp]))
    return {line.id for line, stamp in pairs if not _in_other_ink(scan, line, stamp)}


def _patched(patches: list[tuple[Box, np.ndarray, np.ndarray]], pixels: np.ndarray) -> np.ndarray:
    """A copy of grey or RGB pixels. A patch is a box of the page, a mask in it and the new colours."""
    whole = pixels.copy()
    for box, mask, colours in patches:
        whole[box][mask] = (colours if pixels.ndim == 3 else Scan(colours).grey)[mask]
    return whole


def unstamped(scan: Scan, page: Page) -> Scan:
    """The scan with its coloured stamps faded, so that the writing under them stands out."""
    patches = []
    for stamp in page.stamps:
        if clear := _clear_channel(scan, stamp):
            channel, paper = clear
            box, mask = _patch(scan, stamp.outline)
            tones = (np.arange(256)[:, None] * (paper / paper[channel])).clip(0, 255).astype(np.uint8)
            patches.append((box, mask, tones[scan.pixels[box][..., channel]]))
    return DerivedScan(scan, partial(_patched, patches), scan.width, scan.height) if patches else scan
