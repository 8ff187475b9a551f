"""Cuts lines that run across a gutter no wider than a space: it shows only in that many rows have it."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from histclf_plugins.parsenet.candidates import Candidate

LEAST_ROWS = 7
LONGEST_RIVER = 10
"""In justified text, spaces stand one under the other by chance for up to so many rows, but not in a straight line."""
# In thicknesses of the line:
NARROWEST_GUTTER = 0.45
WIDER_THAN_A_SPACE = 1.0
"""Such a gap is also cut where lines over or under it begin. A narrower one may be a space in a heading."""
NARROWEST_COLUMN = 5
ALIGNED = 0.3
NEXT_ROW = 2.0


def split_at_gutters(candidates: Sequence[Candidate], grey: np.ndarray) -> list[Candidate]:
    gaps = [(number, *gap) for number, candidate in enumerate(candidates) for gap in _gaps(candidate, grey)]
    places = [(number, stop) for number, _, stop in gaps] + [(number, 0) for number in range(len(candidates))]
    resumes = np.array([(candidates[n].x[at], candidates[n].y[at], candidates[n].size) for n, at in places]).reshape(
        -1, 3
    )
    with_gaps, with_starts = _rows_in_line(resumes[: len(gaps)], rivers=False), _rows_in_line(resumes)
    cuts: dict[int, list[int]] = defaultdict(list)
    for index, (number, start, stop) in enumerate(gaps):
        candidate = candidates[number]
        wide = candidate.x[stop] - candidate.x[start - 1] > WIDER_THAN_A_SPACE * candidate.size
        if (with_starts if wide else with_gaps)[index] >= LEAST_ROWS:
            cuts[number] += [start, stop]
    pieces = []
    for number, candidate in enumerate(candidates):
        edges = [0, *cuts[number], len(candidate.x)]
        pieces += [candidate.piece(start, stop) for start, stop in zip(edges[::2], edges[1::2], strict=True)]
    return pieces


def _gaps(candidate: Candidate, grey: np.ndarray) -> list[tuple[int, int]]:
    """The runs of a candidate's entries that have no ink, with room for a column on either side."""
    size = candidate.size
    if candidate.x[-1] - candidate.x[0] < 2 * NARROWEST_COLUMN * size:
        return []
    inked = np.flatnonzero(candidate.ink(grey, int(0.3 * size)).any(axis=0))
    x = candidate.x[inked]
    roomy = (x[:-1] - candidate.x[0] > NARROWEST_COLUMN * size) & (candidate.x[-1] - x[1:] > NARROWEST_COLUMN * size)
    return [(inked[n] + 1, inked[n + 1]) for n in np.flatnonzero(roomy & (np.diff(x) > NARROWEST_GUTTER * size))]


def _rows_in_line(resumes: np.ndarray, rivers: bool = True) -> np.ndarray:
    """For each place where ink resumes: how many such places stand one under the other with it."""
    x, y, size = resumes.T
    chains = np.arange(len(resumes))
    for index in np.argsort(y):
        rise = (y[index] - y) / size[index]
        over = np.flatnonzero((rise > 0.5) & (rise < NEXT_ROW) & (np.abs(x - x[index]) < ALIGNED * size[index]))
        if len(over):
            chains[index] = chains[over[rise[over].argmin()]]
    counts = np.bincount(chains)
    for chain in () if rivers else np.flatnonzero((counts >= LEAST_ROWS) & (counts <= LONGEST_RIVER)):
        if np.ptp(x[chains == chain]) > ALIGNED * size[chain]:
            counts[chain] = 0
    return counts[chains]
