"""Ink over and under the text that has no line, and may be a page number or a signature mark."""

import cv2
import numpy as np

from histclf_plugins.zones.features import FAR, Table
from histclf_plugins.zones.ink import FAINT, pieces
from histclf_plugins.zones.sheet import Sheet
from ocrd_histclf.geometry.strips import Strips

MOST_SCRAPS = 10
"""Of a page's head, and of its foot."""
# In thicknesses of the usual line:
HEIGHTS, WIDEST = (0.25, 3), 5
JOINED = 0.5
"""Marks this close side by side are one scrap."""


def find_scraps(sheet: Sheet, shown: np.ndarray | None = None) -> tuple[Strips, Table]:
    """The scraps, and what the trees are told about each. In training, the `shown` lines count as not found."""
    assert sheet.ink
    ink, unit = sheet.ink, sheet.unit
    lines = sheet.strips if shown is None else sheet.strips[~shown]
    main = lines[lines.length >= 0.5 * np.percentile(lines.length, 80)]
    left, right, top, bottom = main.left.min(), main.right.max(), main.y.min(), main.y.max()
    bands = (sheet.paper[1] - 2 * unit, top + 2.5 * unit), (bottom - unit / 2, min(sheet.paper[3], bottom + 8 * unit))
    found = [row for band in bands for row in _in_band(sheet, lines, *band)]
    if not found:
        return Strips.of_rows([]), {}
    boxes, table = np.array([box for box, _ in found]), {n: np.array([own[n] for _, own in found]) for n in found[0][1]}
    own = Strips.of_boxes(boxes)
    frames = np.zeros((len(own), 4))
    for chosen, frame in sheet.halves(own.x):
        frames[chosen] = frame
    gaps = np.maximum(boxes[:, None, :2] - lines.boxes[:, 2:], lines.boxes[:, :2] - boxes[:, None, 2:]).clip(0) / unit
    is_level, is_short = gaps[..., 1] == 0, lines.length < 3 * lines.size
    others = np.hypot(own.x[:, None] - own.x, own.y[:, None] - own.y) / unit + FAR * np.eye(len(own))
    mass, is_head = table["mass"], own.y < (top + bottom) / 2
    same_band = is_head[:, None] == is_head
    table |= {
        "length": own.length / unit,
        "size": own.size / unit,
        "aspect": own.length / own.size,
        "below_top": (own.y - top) / unit,
        "above_foot": (bottom - own.y) / unit,
        "start": (own.left - left) / unit,
        "end": (own.right - right) / unit,
        "off_centre": np.abs(own.x - (left + right) / 2) / (right - left),
        "frame_x": (own.x - frames[:, 0]) / (frames[:, 2] - frames[:, 0]).clip(1),
        "to_side": np.minimum(own.left - frames[:, 0], frames[:, 2] - own.right) / unit,
        "to_edge": np.minimum(boxes[:, 1] - frames[:, 1], frames[:, 3] - boxes[:, 3]) / unit,
        "to_line": np.hypot(*gaps.T).min(axis=0),
        "to_level_line": np.where(is_level, gaps[..., 0], FAR).min(axis=1),
        "to_scrap": others.min(axis=1),
        "near_scraps": (others < 4).sum(axis=1),
        "level_scraps": (np.abs(own.y[:, None] - own.y) < unit / 2).sum(axis=1),
        "heavier": (same_band & (mass > mass[:, None])).sum(axis=1),
        "scraps": same_band.sum(axis=1),
        "short_lines": np.where(is_head, *(np.sum(is_short & own) for own in (lines.y < top + unit, lines.y > bottom))),
        "contrast": np.full(len(own), ink.contrast),
    }
    return own, table


def _in_band(sheet: Sheet, lines: Strips, top: float, bottom: float) -> list[tuple[np.ndarray, dict[str, float]]]:
    """The box and the look of the heaviest scraps between two heights."""
    assert sheet.ink
    ink, unit = sheet.ink, sheet.unit * sheet.ink.scale
    corners = np.array([sheet.paper[0] - 2 * sheet.unit, top, sheet.paper[2] + 2 * sheet.unit, bottom]) * ink.scale
    x0, y0, x1, y1 = corners.clip(0).astype(int)
    dark = ink.dark[y0:y1, x0:x1]
    if min(dark.shape) < 4:
        return []
    grain = 2 * float(np.median(dark[::3, ::5])) + 4
    mask = (cv2.blur(dark, (2, 2)) > int(max(0.8 * FAINT * ink.contrast, grain))).view(np.uint8)
    for run in (1, int(HEIGHTS[1] * unit) | 1), (int(HEIGHTS[1] * unit) | 1, 1):  # rules and the edges of the leaf
        long = cv2.morphologyEx(cv2.dilate(mask, np.ones((2, 2), np.uint8)), cv2.MORPH_OPEN, np.ones(run, np.uint8))
        mask = cv2.subtract(mask, cv2.dilate(long, np.ones((3, 3), np.uint8)))
    for n in np.flatnonzero((lines.boxes[:, 3] > top) & (lines.boxes[:, 1] < bottom)).tolist():
        ends = np.array([(lines.left[n], lines.left_y[n]), (lines.right[n], lines.right_y[n])])
        half = np.array([0, 0.55 * lines.size[n]])
        outline = np.vstack([ends - half, ends[::-1] + half]) * ink.scale - (x0, y0)
        cv2.fillConvexPoly(mask, outline.clip(-1e5, 1e5).astype(np.int32), 0)
    joined = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((3, int(JOINED * unit) | 1), np.uint8))
    boxes = pieces(joined)
    width, height = boxes[:, 2] / unit, boxes[:, 3] / unit
    boxes = boxes[(height > HEIGHTS[0]) & (height < HEIGHTS[1]) & (width < WIDEST) & (boxes[:, 4] > 0.04 * unit**2)]
    boxes = np.column_stack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:4]])
    sums = cv2.integral(dark * mask, sdepth=cv2.CV_64F)
    left, head, right, foot = boxes.T
    mass = sums[foot, right] - sums[head, right] - sums[foot, left] + sums[head, left]
    boxes = boxes[np.argsort(-mass, kind="stable")[:MOST_SCRAPS]] + (x0, y0, x0, y0)
    return [(box / ink.scale, _look(sheet, *box.tolist())) for box in boxes]


def _look(sheet: Sheet, left: int, top: int, right: int, bottom: int) -> dict[str, float]:
    """How dark and sharp the strokes in a box of the reduced image are, how they run, and what is around them."""
    assert sheet.ink
    ink, unit = sheet.ink, sheet.unit * sheet.ink.scale
    room = int(0.6 * unit) + 1
    around = np.s_[max(top - room, 0) : bottom + room, max(left - room, 0) : right + room]
    own, wider = ink.dark[top:bottom, left:right], ink.dark[around]
    peak, total = max(cv2.minMaxLoc(own)[1], 1), cv2.sumElems(own)[0] + 1
    strokes = (own > peak / 2).view(np.uint8)
    area, grey = cv2.countNonZero(strokes) + 1, ink.grey[around]
    paper = cv2.add(grey, wider)
    (level,), (spread,) = cv2.meanStdDev(paper)
    outlines = cv2.findContours(strokes, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    edge = sum(map(len, outlines)) + 1
    steps = [own[1:], own[:-1]], [own[:, 1:], own[:, :-1]], [own[1:, 1:], own[:-1, :-1]], [own[1:, :-1], own[:-1, 1:]]
    changes = np.array([cv2.norm(a, b, cv2.NORM_L1) if a.size else 0 for a, b in steps]) + 1
    ring = (cv2.sumElems(wider)[0] - total + 1) / max(wider.size - own.size, 1)
    ninths = cv2.resize(own, (3, 3), interpolation=cv2.INTER_AREA).ravel() * (own.size / total)
    return {
        "mass": total / unit**2 / ink.contrast,
        "dark": peak / ink.contrast,
        "peak": peak,
        "filled": area / own.size,
        "stroke": area / edge / unit,
        "edge": edge / (bottom - top),
        "outlines": len(outlines),
        "ring": ring / peak,
        "ring_mass": ring * own.size / total,
        "paper": level[0] / max(ink.paper, 1),
        "paper_spread": spread[0] / peak,
        "in_scan": wider.size / (bottom - top + 2 * room) / (right - left + 2 * room),
        "sharp": changes.sum() / total,
        "level": changes[0] / changes[1],
        "slant": changes[2] / changes[3],
    } | {f"ninth_{n}": share for n, share in enumerate(ninths.tolist())}
