"""Lengthens a line over what the network often leaves out: quotation marks, dashes, stops and last letters."""

from collections.abc import Sequence
from dataclasses import fields, replace

import cv2
import numpy as np

from histclf_plugins.parsenet.candidates import Candidate
from histclf_plugins.parsenet.maps import STRIDE
from ocrd_histclf.kits.projections import spans

# In thicknesses of the line:
SHORTEST_LINE, INSIDE, REACH = 1.5, 1.5, 2.0
"""Marks are looked for from so far inside an end to so far beyond it."""
WIDEST_GAP, PADDING = 0.55, 0.12
LETTER_GAP, LONGEST_RUN = 0.15, 0.6
"""Letters go on across such a gap, and for so long."""


def with_end_marks(candidates: Sequence[Candidate], grey: np.ndarray) -> list[Candidate]:
    ends = np.array([(*own.span, *own.ends[2:]) for own in candidates]).reshape(-1, 5)
    lengthened = []
    for candidate, (left, right, left_y, right_y, size) in zip(candidates, ends.tolist(), strict=True):
        added = [0, 0]
        for side, (x, y) in enumerate(
            ((left, left_y), (right, right_y)) if right - left > SHORTEST_LINE * size else ()
        ):
            if (beyond := _marks_beyond(candidate, grey, x, y, side)) > 0:
                gaps = (ends[:, 0] - x if side else x - ends[:, 1])[np.abs(ends[:, 3 - side] - y) < size / 2]
                if not ((gaps > -size) & (gaps < beyond + WIDEST_GAP * size)).any():  # or they may be another line's
                    added[side] = int(np.ceil(beyond / STRIDE))
        lengthened.append(_lengthened(candidate, *added) if any(added) else candidate)
    return lengthened


def with_last_letters(candidates: Sequence[Candidate], grey: np.ndarray) -> list[Candidate]:
    """The network ends a line at a table's rule, even where the word runs over it."""
    starts = np.array([(own.span[0], own.ends[2]) for own in candidates]).reshape(-1, 2)
    lengthened = []
    for candidate in candidates:
        x, y, size = candidate.span[1], candidate.ends[3], candidate.size
        gaps = starts[np.abs(starts[:, 1] - y) < size / 2, 0] - x
        beyond = min(_letters_beyond(grey, x, y, size), gaps[gaps > -size / 2].min(initial=np.inf))
        lengthened.append(_lengthened(candidate, 0, int(np.ceil(beyond / STRIDE))) if beyond > 0 else candidate)
    return lengthened


def _letters_beyond(grey: np.ndarray, x: float, y: float, size: float) -> float:
    """How many pixels a line needs more where its right end cuts a word."""
    inside, half, body = int(size), int(0.9 * size), int(0.25 * size)
    left, top = round(x) - inside, round(y) - half
    window = grey[top : top + 2 * half + 1, left : round(x + LONGEST_RUN * size)]
    if min(left, top) < 0 or window.shape[0] <= 2 * half or window.shape[1] <= inside + 2:
        return 0
    own = np.sort(window[half - body : half + body + 1, :inside], axis=None)
    ink = window < 0.4 * own[int(0.04 * own.size)] + 0.6 * own[int(0.8 * own.size)]
    inked = ink[half - body : half + body + 1].any(axis=0)
    if not inked[inside - 1 : inside + 2].any():
        return 0
    is_rule = cv2.dilate(ink.view(np.uint8), np.ones((1, 3), np.uint8)).mean(axis=0) > 0.8
    start, stop = next(run for run in spans(inked, max(round(LETTER_GAP * size), 2)) if run[1] >= inside)
    letters = np.flatnonzero(inked[:stop] & ~is_rule[:stop])
    if start > inside - body or is_rule.mean() > 0.3 or not len(letters):
        return 0
    return float(letters[-1] + 1 + PADDING * size - inside)


def _marks_beyond(candidate: Candidate, grey: np.ndarray, x: float, y: float, side: int) -> float:
    """How many pixels the line needs more at its left end (`side` 0) or its right one."""
    size = candidate.size
    inside, reach, half = int(INSIDE * size), int(REACH * size), int(0.65 * size)
    facing, end = (grey, round(x)) if side else (grey[:, ::-1], grey.shape[1] - round(x))
    left, top = end - inside, round(y) - half
    window = facing[top : top + 2 * half + 1, left : end + reach]
    if min(left, top) < 0 or window.shape[0] <= 2 * half or window.shape[1] <= inside:
        return 0
    own = np.sort(window[:, :inside], axis=None)
    ink = window < 0.35 * own[int(0.04 * own.size)] + 0.65 * own[int(0.7 * own.size)]
    if not ink[half // 3 : -(half // 3) or None, inside - 1 :].any():
        return 0
    boxes = cv2.connectedComponentsWithStats(ink.view(np.uint8))[2][1:, :4].tolist()
    baseline, end, needed = half + float(candidate.drop[-side]), 0, 0.0
    for start, upper, width, height in sorted(boxes):
        if upper + height < 0.3 * half or upper > baseline:  # of the lines above and below
            continue
        if start + width < inside - 1:
            end = max(end, start + width)
            continue
        is_whole = upper > 0 and upper + height < len(ink) and start + width < ink.shape[1]
        gap, rise = (start - end) / size, (baseline - upper - height) / size
        if is_whole and gap < WIDEST_GAP and _is_mark(width / size, height / size, rise, gap, side):
            needed = start + width + PADDING * size - inside
        elif start >= inside:
            return needed if gap > WIDEST_GAP else 0  # a mark before a letter or a rule belongs to something else
        end = max(end, start + width)
    return needed


def _is_mark(width: float, height: float, rise: float, gap: float, side: int) -> bool:
    """`rise` is from the baseline up to its foot."""
    is_quote = (0.1 if rise > 0.3 else 0.14) < height < 0.45 and width < 0.55 and rise > 0.2
    is_dash = height < 0.2 and 0.3 < width < 1.5 and 0.05 < rise < 0.35
    is_stop = side == 1 and gap < 0.3 and min(width, height) > 0.09 and width < 0.25 and height < 0.4 and rise < 0.07
    return is_quote or is_dash or is_stop


def _lengthened(candidate: Candidate, before: int, after: int) -> Candidate:
    padded = Candidate(*(np.pad(getattr(candidate, item.name), (before, after), "edge") for item in fields(candidate)))
    steps = np.concatenate([np.arange(-before, 0), np.zeros(len(candidate.x)), np.arange(1, after + 1)])
    return replace(padded, x=padded.x + STRIDE * steps)
