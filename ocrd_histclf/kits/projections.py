"""Cuts by projection: where the ink, summed along one axis, leaves a gap or a valley."""

from itertools import pairwise

import cv2
import numpy as np

Span = tuple[int, int]
"""The first index, and the one past the last."""


def spans(filled: np.ndarray, least_gap: float = 1) -> list[Span]:
    """The runs of non-zero entries. Runs with less than `least_gap` between them are one."""
    (places,) = np.nonzero(filled)
    if not len(places):
        return []
    (breaks,) = np.nonzero(np.diff(places) > max(least_gap, 1))
    starts, stops = places[np.append(0, breaks + 1)], places[np.append(breaks, -1)] + 1
    return list(zip(starts.tolist(), stops.tolist(), strict=True))


def smoothed(profile: np.ndarray, sigma: float) -> np.ndarray:
    row = profile.astype(np.float32)[None]
    return cv2.GaussianBlur(row, (2 * round(3 * sigma) + 1, 1), sigma, borderType=cv2.BORDER_CONSTANT)[0]


def valleys(profile: np.ndarray, depth: float) -> list[int]:
    """Places where a profile falls below `depth` times the lower of the peaks on its two sides."""
    found, peak, low, place = [], 0.0, 0.0, 0
    for index, value in enumerate(profile.tolist()):
        if low < depth * min(peak, value):
            found.append(place)
            peak = 0.0
        if value > peak:
            peak = low = value
        elif value < low:
            low, place = value, index
    return found


def line_spans(mask: np.ndarray, size: float) -> list[Span]:
    """The rows of each line in a level column of writing whose letters are `size` pixels high."""
    profile = mask.sum(axis=1, dtype=np.int32)
    return _trimmed(profile, [0, *valleys(smoothed(profile, size / 4), 0.55), len(profile)])


def body_span(profile: np.ndarray) -> Span:
    """The rows from the x-height to the baseline in the profile of one line."""
    smooth = smoothed(profile, 0.7)
    (dense,) = np.nonzero(smooth >= 0.45 * smooth.max())
    return int(dense[0]), int(dense[-1]) + 1


def word_spans(mask: np.ndarray) -> list[Span]:
    """The columns of each word in the mask of one level line. Its gaps are sorted into narrow and wide."""
    top, bottom = body_span(mask.sum(axis=1))
    height, filled = bottom - top, mask[top:bottom].max(axis=0)
    gaps = np.array([start - stop for (_, stop), (start, _) in pairwise(spans(filled))] or [0])
    levels = np.minimum(gaps / height * 255, 255).astype(np.uint8)
    wide = levels > cv2.threshold(levels, 0, 1, cv2.THRESH_OTSU)[0]
    between = (np.median(levels[wide]) + np.median(levels[~wide])) / 510 if 0 < wide.sum() < len(wide) else 0.5
    bodies = spans(filled, height * float(np.clip(between, 0.35, 0.7)))
    borders = [(stop + start) // 2 for (_, stop), (start, _) in pairwise(bodies)]
    return _trimmed(mask.max(axis=0), [0, *borders, len(filled)])


def character_spans(mask: np.ndarray, widest: float | None = None) -> list[Span]:
    """The columns of each character in the mask of a line or a word.

    Cuts fall in the gaps, and at the thinnest place of any piece wider than `widest` pixels: by default
    1.7 times the x-height, which leaves an m whole.
    """
    profile = mask.sum(axis=0, dtype=np.int32)
    top, bottom = body_span(mask.sum(axis=1))
    widest = max(widest or 1.7 * (bottom - top), 4)
    found, waiting = [], spans(profile)[::-1]
    while waiting:
        start, stop = waiting.pop()
        if stop - start <= widest:
            found.append((start, stop))
        else:
            edge = round(widest / 4)
            cut = start + edge + int(np.argmin(profile[start + edge : stop - edge + 1]))
            waiting += [(cut, stop), (start, cut)]
    return found


def _trimmed(profile: np.ndarray, borders: list[int]) -> list[Span]:
    """The inked part of each stretch between two borders."""
    inked = (start + np.flatnonzero(profile[start:stop]) for start, stop in pairwise(borders))
    return [(int(places[0]), int(places[-1]) + 1) for places in inked if len(places)]
