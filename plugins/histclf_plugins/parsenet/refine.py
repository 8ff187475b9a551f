"""Post-processing of line candidates: joins broken ones, and fits them to the ink."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from histclf_plugins.parsenet.candidates import Candidate
from histclf_plugins.parsenet.maps import STRIDE, Map

STRAY_INK = 0.02
"""A row is clear if it has less than this share of the ink of the fullest row."""
FAINTEST_INK = 0.25
"""As a share of the line's contrast."""
TIGHTEST = 0.85
"""The least share of the network's extent that an outline keeps."""
FAINTEST_RULE = 0.08
"""It is darker than the paper by this share."""
WEAKEST_PIECE = 0.45
FAINT_CORE, NO_END = -2.5, -1.1
"""Logits along a gap: of a core that is weak but there, and of an end that is not."""
# In thicknesses of the line:
WIDEST_GAP = 15
BARE_END = 0.7
LEVEL = 0.16
DRIFT = 10
"""Over a gap this wide, pieces may be twice as far from level."""
ACROSS = 3.4
"""Lines this close over and under a gap, which run across it, show that it is no gutter."""
NEAR_ROW = 3
RULE_REACH = 1.5


def joined(candidates: Sequence[Candidate], maps: np.ndarray, grey: np.ndarray) -> list[Candidate]:
    """Join pieces that are level across a gap, unless it has a gutter or a rule. Repeats, as joins allow others."""
    candidates = sorted(
        (candidate for candidate in candidates if candidate.confidence > WEAKEST_PIECE),
        key=lambda candidate: candidate.x[0],
    )
    while len(candidates) > 1:
        ends = np.array([candidate.ends for candidate in candidates]).T
        tilt = (ends[3] - ends[2]).sum() / max((ends[1] - ends[0]).sum(), 1)
        before = {
            right: left
            for left in range(len(candidates))
            if (right := _continuation(ends, left, tilt, maps, grey)) is not None
        }
        if not before:
            break
        chains: dict[int, Candidate] = {}
        for index, candidate in enumerate(candidates):
            chains[index] = chains.pop(before[index]).followed_by(candidate) if index in before else candidate
        candidates = sorted(chains.values(), key=lambda candidate: candidate.x[0])
    return candidates


def _continuation(ends: np.ndarray, index: int, tilt: float, maps: np.ndarray, grey: np.ndarray) -> int | None:
    """The piece that carries a line on: the maps bridge the gap, or the lines over and under it run across."""
    left, right, left_y, right_y, sizes = ends
    size = sizes[index]
    gaps, steps = (left - right[index]) / size, np.abs(left_y - right_y[index] - tilt * (left - right[index])) / size
    level = np.flatnonzero((gaps > -0.5) & (gaps < WIDEST_GAP) & (steps < 0.4) & (left > left[index]))
    if not len(level):
        return None
    other = int(level[gaps[level].argmin()])
    path = np.linspace((right[index], right_y[index]), (left[other], left_y[other]), 2 + int(abs(gaps[other]) * size))
    xs, ys = (path.T // STRIDE).astype(int)
    bridged = maps[Map.CORE, ys, xs].min() > FAINT_CORE
    if bridged and maps[Map.END, ys, xs].max() < NO_END:
        return other
    if steps[other] > LEVEL * (1 + gaps[other] / DRIFT) or not 0.7 < sizes[other] / size < 1.4:
        return None
    x, y = path.mean(axis=0)
    rows = (left_y + (right_y - left_y) * np.clip((x - left) / (right - left + 1), 0, 1) - y) / size
    across = rows[(left < right[index]) & (right > left[other])]
    over, under = (-across[across < 0]).min(initial=np.inf), across[across > 0].min(initial=np.inf)
    if bridged:
        gutter = np.count_nonzero((np.abs(rows) < NEAR_ROW) & (np.abs(left - left[other]) < 0.5 * size)) > 1
        goes_on = min(over, under) < NEAR_ROW or (gaps[other] < 1 and not gutter)
    else:
        goes_on = max(over, under) < ACROSS
    return other if goes_on and not _is_ruled(grey, path[:, 0].min(), path[:, 0].max(), y, size) else None


def _is_ruled(grey: np.ndarray, left: float, right: float, y: float, size: float) -> bool:
    """Whether a thin dark line runs down through a gap and well beyond it, as between the cells of a table."""
    top, start = max(int(y - RULE_REACH * size), 0), max(int(left - size / 3), 0)
    window = grey[top : int(y + RULE_REACH * size), start : int(right + size / 3) + 1]
    darker = cv2.morphologyEx(window, cv2.MORPH_BLACKHAT, np.ones((1, 7), np.uint8))
    strokes = cv2.dilate(darker, np.ones((1, 3), np.uint8)) > FAINTEST_RULE * np.median(window)
    return bool(strokes.mean(axis=0).max() > 0.92)


def trimmed(candidate: Candidate, grey: np.ndarray) -> Candidate:
    """Cut off an end that runs on over bare paper."""
    pixels, dark, paper = candidate.strip(grey, int(0.35 * candidate.size))
    inked = np.flatnonzero((np.abs(pixels - paper) > FAINTEST_INK * (paper - dark)).any(axis=0))
    if len(inked) < 2:
        return candidate
    first, last = candidate.x[inked[[0, -1]]]
    start = inked[0] if first - candidate.x[0] > BARE_END * candidate.size else 0
    return candidate.piece(
        start, inked[-1] + 1 if candidate.x[-1] - last > BARE_END * candidate.size else len(candidate.x)
    )


def tightened(candidate: Candidate, grey: np.ndarray) -> Candidate:
    """Draw the outline in to the ascenders and descenders where clear paper lies between."""
    reach, body = int(max(candidate.above.max(), candidate.below.max())) + 1, int(0.2 * candidate.size)
    ink = candidate.ink(grey, reach).sum(axis=1)
    clear = ink < STRAY_INK * ink.max()

    def drawn_in(extent: np.ndarray, outwards: np.ndarray) -> np.ndarray:
        rows = np.flatnonzero(outwards[body:])
        return np.clip(body + rows[0], TIGHTEST * extent, extent) if len(rows) else extent

    return replace(
        candidate, above=drawn_in(candidate.above, clear[reach::-1]), below=drawn_in(candidate.below, clear[reach:])
    )
