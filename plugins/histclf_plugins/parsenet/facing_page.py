"""Leaves out what a scan shows of the facing page: stumps of lines, also where they were joined across the fold."""

from collections.abc import Sequence

import numpy as np

from histclf_plugins.parsenet.candidates import Candidate

CUT_OFF_WIDTH = 0.15
"""Lines at the left or right edge that are shorter than this share of the scan may be from the facing page."""
LEAST_STUMPS, WIDEST_STRIP = 6, 0.3
"""So many cut lines within this share of the scan are a strip of that page."""
# In thicknesses of the line:
TOUCHING = 0.6
FOLD_REACH, FOLD_HEIGHT = 2.5, 4
"""A fold is looked for so far from the edge, and so far over and under the line."""
SHADED, INKED = 0.9, 0.65
"""The tones of the facing page's paper and of ink, as shares of the paper beside them."""


def without_facing_page(candidates: Sequence[Candidate], width: float) -> list[Candidate]:
    """Leave out the fragments of lines that the scan's edge cuts off, if the page proper keeps clear of that edge."""
    left, right, size = np.array([(*candidate.span, candidate.size) for candidate in candidates]).reshape(-1, 3).T
    short, fragments = right - left < CUT_OFF_WIDTH * width, np.zeros(len(candidates), bool)
    for room, room_opposite in ((left, width - right), (width - right, left)):
        touching = room < TOUCHING * size
        if np.count_nonzero(touching & ~short) < 0.2 * np.count_nonzero(~short):
            fragments |= touching & short
        if (room_opposite > size).all():  # otherwise the scan may be cropped to its text
            fragments |= _in_strip(room / size, room + right - left, right - left, width)
    return [candidate for candidate, fragment in zip(candidates, fragments, strict=True) if not fragment]


def _in_strip(room: np.ndarray, reach: np.ndarray, lengths: np.ndarray, width: float) -> np.ndarray:
    """The lines within a strip of many stumps at the scan's edge, if the page's much longer lines keep out of it.

    `room` is from the edge to a line in thicknesses, and `reach` to its far end in pixels.
    """
    stumps = room < 0.3
    if np.count_nonzero(stumps) >= LEAST_STUMPS:
        strip = 1.15 * np.percentile(reach[stumps], 90)
        whole = lengths > 1.7 * strip
        is_clear = (reach - lengths)[whole].min(initial=np.inf) > strip
        if strip < WIDEST_STRIP * width and is_clear and np.count_nonzero(whole) >= np.count_nonzero(stumps) / 2:
            return reach < strip
    return np.zeros(len(room), bool)


def cut_at_fold(candidates: Sequence[Candidate], grey: np.ndarray) -> list[Candidate]:
    """Cut off ends that run to the scan's edge, over a clear channel and into writing that lies in the shade.

    It takes many of them to show a fold: in a single line, any space is such a channel.
    """
    cut = [_cut(candidate, grey) for candidate in candidates]
    count = sum(new is not old for new, old in zip(cut, candidates, strict=True))
    return cut if count >= LEAST_STUMPS else list(candidates)


def _cut(candidate: Candidate, grey: np.ndarray) -> Candidate:
    (left, right), width, size = candidate.span, grey.shape[1], candidate.size
    first = _fold(grey, candidate.y[0], size) if left < TOUCHING * size else 0
    last = width - (_fold(grey[:, ::-1], candidate.y[-1], size) if width - right < TOUCHING * size else 0)
    if (first, last) == (0, width) or right - left < 3 * FOLD_REACH * size:
        return candidate
    inset = candidate.x[0] - left
    limits = first + inset if first else -np.inf, last - inset if last < width else np.inf
    return candidate.piece(*np.searchsorted(candidate.x, limits))


def _fold(grey: np.ndarray, y: float, size: float) -> int:
    """The first clear column after the facing page's writing at the left edge, or 0."""
    window = grey[max(int(y - FOLD_HEIGHT * size), 0) : int(y + FOLD_HEIGHT * size), : int(FOLD_REACH * size)]
    dark, paper = np.percentile(window, (3, 85), axis=0)
    is_clear = dark > INKED * paper
    fold = int(is_clear.argmax())
    if fold < 0.2 * size or np.median(paper[:fold]) > SHADED * np.median(paper[fold:]):
        return 0
    return fold
