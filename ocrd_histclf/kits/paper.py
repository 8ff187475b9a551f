"""Where the paper ends in a scan, and where an opening is folded."""

import cv2
import numpy as np

from ocrd_histclf.domain import Scan

Box = tuple[float, float, float, float]
SIDE = 400
"""Of the reduced image, in pixels."""
STROKES_SIDE = 1200
DARK = 128
EDGE = 0.13
"""The brightness changes by this share of the paper's at the edge of a leaf."""
LEAST_OPENING = 1.03
"""An opening is so many times as wide as it is high."""
SHADOW = 0.035
WIDE_GAP = 0.07
"""Without a shadow, so much of an opening's width must be blank between its pages."""


def _reduced(scan: Scan) -> tuple[np.ndarray, float]:
    scale = min(SIDE / max(scan.width, scan.height), 1)
    return scan.cached("paper", lambda: scan.scaled(scale)), scale


def is_negative(scan: Scan) -> bool:
    """Whether the middle of a scan is dark, and its strokes are lighter than their ground, as on negative film."""
    if np.median(_middle(_reduced(scan)[0])) > DARK:
        return False
    grey = _middle(scan.scaled(min(STROKES_SIDE / max(scan.width, scan.height), 1)))
    strokes = grey.astype(np.float32) - cv2.medianBlur(grey, 21)
    return bool((strokes.clip(0) ** 3).sum() > 4 * (-(strokes.clip(None, 0) ** 3)).sum() + grey.size * 100)


def _middle(grey: np.ndarray) -> np.ndarray:
    top, left = (side // 8 for side in grey.shape)
    return np.ascontiguousarray(grey[top : grey.shape[0] - top, left : grey.shape[1] - left])


def find_paper(scan: Scan, content: Box | None = None) -> Box:
    """The box of the leaf or the opening, found by going outwards from its `content`, or else from the middle."""
    grey, scale = _reduced(scan)
    height, width = grey.shape
    content = content or (0.4 * scan.width, 0.4 * scan.height, 0.6 * scan.width, 0.6 * scan.height)
    left, right = np.clip(np.array(content[::2]) * scale, 0, width - 1).astype(int)
    top, bottom = np.clip(np.array(content[1::2]) * scale, 0, height - 1).astype(int)
    paper = max(float(np.percentile(grey[top : bottom + 1, left : right + 1], 75)), 1)
    closed = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))  # without rules and frames
    across, down = np.median(closed[top : bottom + 1], axis=0), np.median(closed[:, left : right + 1], axis=1)
    return (
        min((left + 1 - _margin(across[left::-1], paper)) / scale, content[0]),
        min((top + 1 - _margin(down[top::-1], paper)) / scale, content[1]),
        max((right + _margin(across[right:], paper)) / scale, content[2]),
        max((bottom + _margin(down[bottom:], paper)) / scale, content[3]),
    )


def _margin(outwards: np.ndarray, paper: float) -> int:
    """How far the paper goes on: from its first blank place to a step in brightness, or to where it is dark."""
    blank = np.flatnonzero(np.abs(outwards - paper) < EDGE * paper)
    start = int(blank[0]) if len(blank) else 0
    own = outwards[start:]
    earlier = own[np.maximum(np.arange(len(own)) - 4, 0)]
    ends = np.flatnonzero((np.abs(own - earlier) > EDGE * paper) | (own < 0.6 * paper))
    return start + int(ends[0] if len(ends) else len(own))


def find_fold(scan: Scan, paper: Box) -> float | None:
    """The x of the fold if the paper is an opening: wide, with a shadow or a broad blank band near its middle."""
    grey, scale = _reduced(scan)
    left, top, right, bottom = (max(round(side * scale), 0) for side in paper)
    part = grey[top:bottom, left:right]
    height, width = part.shape
    if height < 20 or width < LEAST_OPENING * height:
        return None
    part = part[height // 30 : -height // 30]
    brightness = np.percentile(part, 80, axis=0).astype(np.float32)
    level = max(float(np.median(brightness)), 1)
    # Writing is darker than what lies just above and below it. A fold is not.
    strokes = cv2.morphologyEx(part, cv2.MORPH_BLACKHAT, np.ones((9, 1), np.uint8)) > 0.1 * level
    writing = np.convolve(strokes.mean(axis=0), np.ones(3) / 3, "same")
    blank = writing <= max(0.15 * np.percentile(writing, 85), 0.01)
    shadow = cv2.morphologyEx(brightness[None], cv2.MORPH_BLACKHAT, np.ones((1, width // 10 | 1), np.uint8))[0] / level
    first, last = round(0.41 * width), round(0.59 * width)
    room = np.convolve(blank, np.ones(width // 12 | 1), "same") > 0.25 * (width // 12)
    darkest = first + int((shadow * room)[first:last].argmax())
    if shadow[darkest] > SHADOW and room[darkest]:
        return (left + darkest + 0.5) / scale
    edges = np.flatnonzero(np.diff(np.r_[False, blank, False])).reshape(-1, 2)
    for start, stop in edges.tolist():
        between = 0.2 * width < start < 0.5 * width < stop < 0.8 * width
        if between and stop - start > WIDE_GAP * width and width > 1.15 * height:
            return (left + (np.clip((start + stop) / 2, first, last))) / scale
    return None
