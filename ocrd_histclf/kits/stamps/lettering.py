"""Tells a stamp's own lettering from the text that lies under it."""

from collections import Counter
from contextlib import suppress
from functools import partial
from itertools import product

import cv2
import numpy as np

from ocrd_histclf.api import InputError
from ocrd_histclf.domain import Line, Page, Points, Scan, Stamp
from ocrd_histclf.domain.scan import DerivedScan
from ocrd_histclf.kits.line_images import CentreLine, centre_line_of
from ocrd_histclf.kits.stamps.crops import overlap

Box = tuple[slice, slice]
INSIDE = 0.8
"""A line with less of its area in the stamp runs on outside it, and so belongs to the page."""
COLOURED = 0.2
"""Ink whose lightest channel absorbs this much less than its darkest is coloured, not brown or black."""
SURROUNDINGS = 1.15, 2.0
"""The ring around a stamp in which the page's own ink is looked at, in sizes of the stamp."""
PARALLEL = np.radians(2.5)
SAME_SIZE = 1.3
# In thicknesses of a line:
LONGEST_LETTERING = 20
SAME_ROW, WIDEST_GAP = 0.25, 2.5
ALIGNED, NEXT_ROWS = 0.4, 3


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
    """The channel in which a coloured stamp is faintest, with the paper's colour; None if it cannot be faded."""
    if not scan.coloured:
        return None
    paper, ink = _absorbed(scan, stamp.outline)
    coloured = ink[np.ptp(ink, axis=1) > COLOURED]
    if len(coloured) <= 0.1 * len(ink):
        return None
    channel = int(coloured.mean(axis=0).argmin())
    return None if _fades_text(scan, stamp, channel, paper) else (channel, paper)


def _fades_text(scan: Scan, stamp: Stamp, channel: int, paper: np.ndarray) -> bool:
    """Whether much of the ink around a stamp is as faint in that channel, as red print is around a red stamp."""
    centre = stamp.outline.mean(axis=0)
    inner, outer = ((stamp.outline - centre) * times + centre for times in SURROUNDINGS)
    box, mask = _patch(scan, outer)
    hole = (inner - (box[1].start, box[0].start)).round().astype(np.int32)
    step = 1 + max(mask.shape) // 200
    ring = cv2.fillPoly(mask.view(np.uint8), [hole], 0)[::step, ::step] > 0
    absorbed = 1 - scan.pixels[box][::step, ::step][ring] / paper
    ink = absorbed[absorbed.max(axis=1) > 0.4]
    fading = np.count_nonzero(ink[:, channel] < 0.4 * ink.max(axis=1))
    return int(fading) > max(0.3 * len(ink), 0.01 * len(absorbed))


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
    inside = {line: stamp for line, stamp in product(lines, stamps) if _is_inside(lines[line], stamps[stamp])}
    within = {line: stamp for line, stamp in inside.items() if not _in_other_ink(scan, line, stamp)}
    if not within:
        return set()
    paths = {}
    for line in lines:
        with suppress(InputError):
            paths[line] = centre_line_of(line, page.orientation)
    doubtful = [line for line in within if line in paths]
    text, counts = [path for line, path in paths.items() if line not in inside], Counter(within.values())
    lettered = {s for line, s in within.items() if counts[s] > 1 and line in paths and _is_centred(paths[line], s)}
    while kept := [line for line in doubtful if _is_text(paths[line], text, within[line], within[line] in lettered)]:
        text = [paths[line] for line in kept]  # a paragraph may go on under the stamp
        doubtful = [line for line in doubtful if line not in kept]
        within = {line: stamp for line, stamp in within.items() if line not in kept}
    return {line.id for line in within}


def _is_centred(line: CentreLine, stamp: Stamp) -> bool:
    middle = (line.along[0] + line.along[-1]) / 2
    return bool(abs(middle - stamp.outline.mean(axis=0) @ line.axes[0]) < ALIGNED * line.thickness)


def _is_text(line: CentreLine, text: list[CentreLine], stamp: Stamp, is_lettered: bool) -> bool:
    """Whether a line within a stamp stands in line with the page's `text`, and in its direction.

    It carries on a row of its own size, or shares a margin or the middle with the rows next to it. Or, in any size,
    it is centred like the lines of a title. Being centred proves nothing in a stamp that `is_lettered`: one that
    holds several lines, of which one is centred on the stamp itself.
    """
    size, ends = line.thickness, line.points(np.array([0.0, 1.0]))
    if line.length > LONGEST_LETTERING * size:
        return True
    centred = 0
    for other in text:
        turn = np.arccos(np.clip(line.axes[0] @ other.axes[0], -1, 1))
        if turn > PARALLEL + 0.1 * size / min(line.length, other.length):
            continue
        along, across = (ends @ other.axes.T).T
        rows = abs(across.mean() - np.interp(along.mean(), other.along, other.middle)) / size
        offsets = (along - other.along[[0, -1]]) / size
        gap = max(along[0] - other.along[-1], other.along[0] - along[1]) / size
        on_axis = abs(offsets.mean()) < ALIGNED and not is_lettered
        if 1 / SAME_SIZE < other.thickness / size < SAME_SIZE:
            aligned = np.abs(offsets).min() < ALIGNED or on_axis
            if (rows < SAME_ROW and gap < WIDEST_GAP) or (0.7 < rows < NEXT_ROWS and aligned):
                return True
        centred += on_axis
    return centred > 1 and not _is_centred(line, stamp)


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
