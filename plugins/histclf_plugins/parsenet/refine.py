"""What the maps cannot settle alone: broken lines, the facing page, and how far the ink really reaches."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from histclf_plugins.parsenet.maps import STRIDE, Map
from histclf_plugins.parsenet.tracing import Trace

STRAY_INK = 0.02
"""A row is clear if it has less than this share of the ink of the fullest row."""
FAINTEST_INK = 0.25
"""As a share of the line's contrast."""
TIGHTEST = 0.85
"""The least share of the network's extent that an outline keeps."""
CUT_OFF_WIDTH = 0.15
"""Lines at the left or right edge that are shorter than this share of the scan may be from the facing page."""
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


def joined(traces: Sequence[Trace], maps: np.ndarray) -> list[Trace]:
    """Join pieces that are level across a gap, unless that gap is a gutter. Each join may vouch for others."""
    traces = sorted((trace for trace in traces if trace.confidence > WEAKEST_PIECE), key=lambda trace: trace.x[0])
    while len(traces) > 1:
        ends = np.array([trace.ends for trace in traces]).T
        tilt = (ends[3] - ends[2]).sum() / max((ends[1] - ends[0]).sum(), 1)
        before = {right: left for left in range(len(traces)) if (right := _sequel(ends, left, tilt, maps)) is not None}
        if not before:
            break
        chains: dict[int, Trace] = {}
        for index, trace in enumerate(traces):
            chains[index] = chains.pop(before[index]).followed_by(trace) if index in before else trace
        traces = sorted(chains.values(), key=lambda trace: trace.x[0])
    return traces


def _sequel(ends: np.ndarray, index: int, tilt: float, maps: np.ndarray) -> int | None:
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
    traced = maps[Map.CORE, ys, xs].min() > FAINT_CORE
    if traced and maps[Map.END, ys, xs].max() < NO_END:
        return other
    if steps[other] > LEVEL * (1 + gaps[other] / DRIFT) or not 0.7 < sizes[other] / size < 1.4:
        return None
    x, y = path.mean(axis=0)
    rows = (left_y + (right_y - left_y) * np.clip((x - left) / (right - left + 1), 0, 1) - y) / size
    across = rows[(left < right[index]) & (right > left[other])]
    over, under = (-across[across < 0]).min(initial=np.inf), across[across > 0].min(initial=np.inf)
    if not traced:
        return other if max(over, under) < ACROSS else None
    gutter = np.count_nonzero((np.abs(rows) < NEAR_ROW) & (np.abs(left - left[other]) < 0.5 * size)) > 1
    return other if min(over, under) < NEAR_ROW or (gaps[other] < 1 and not gutter) else None


def without_facing_page(traces: Sequence[Trace], width: float) -> list[Trace]:
    """Leave out the stumps of lines that the scan's edge cuts off, if the page proper keeps clear of that edge."""
    left, right, size = np.array([(*trace.span, trace.size) for trace in traces]).reshape(-1, 3).T
    short, stumps = right - left < CUT_OFF_WIDTH * width, np.zeros(len(traces), bool)
    for room in (left, width - right):
        touching = room < 0.6 * size
        if np.count_nonzero(touching & ~short) < 0.2 * np.count_nonzero(~short):
            stumps |= touching & short
    return [trace for trace, stump in zip(traces, stumps, strict=True) if not stump]


def trimmed(trace: Trace, grey: np.ndarray) -> Trace:
    """Cut off an end that runs on over bare paper."""
    pixels, dark, paper = trace.strip(grey, int(0.35 * trace.size))
    inked = np.flatnonzero((np.abs(pixels - paper) > FAINTEST_INK * (paper - dark)).any(axis=0))
    if len(inked) < 2:
        return trace
    first, last = trace.x[inked[[0, -1]]]
    start = inked[0] if first - trace.x[0] > BARE_END * trace.size else 0
    return trace.piece(start, inked[-1] + 1 if trace.x[-1] - last > BARE_END * trace.size else len(trace.x))


def tightened(trace: Trace, grey: np.ndarray) -> Trace:
    """Draw the outline in to the ascenders and descenders where clear paper lies between."""
    reach, body = int(max(trace.above.max(), trace.below.max())) + 1, int(0.2 * trace.size)
    ink = trace.ink(grey, reach).sum(axis=1)
    clear = ink < STRAY_INK * ink.max()

    def drawn_in(extent: np.ndarray, outwards: np.ndarray) -> np.ndarray:
        rows = np.flatnonzero(outwards[body:])
        return np.clip(body + rows[0], TIGHTEST * extent, extent) if len(rows) else extent

    return replace(trace, above=drawn_in(trace.above, clear[reach::-1]), below=drawn_in(trace.below, clear[reach:]))
