"""The tilt of a page's lines: the angle at which the projection of its writing is sharpest."""

from math import cos, radians, sin

import numpy as np

from ocrd_histclf.kits.ink import Components
from ocrd_histclf.kits.projections import spans

POINTS = 12000
STRIPS = 3
"""Projected apart in the rough search, since the lines of neighbouring columns need not be level with each other."""
LEAST_SHARPNESS = 1.4
"""Times the median over all angles. Pictures and noise stay below it."""


def find_skew(parts: Components, turns: int = 0, limit: float = 20) -> float | None:
    """The clockwise turn in degrees, up to `limit`, that levels the lines after so many clockwise quarter turns.

    None if the ink forms no lines at any such angle.
    """
    short = np.minimum(parts.width, parts.height)
    size = parts.typical(short)
    writing = np.rot90(parts.mask(parts.letterlike & (short < 5 * size)), -turns)
    inked = np.flatnonzero(writing.view(bool))
    if len(inked) < 50:
        return None
    random = np.random.default_rng(0)
    # Jitter keeps the rows of pixels themselves from looking like level lines.
    y, x = np.divmod(random.choice(inked, min(POINTS, len(inked)), replace=False), writing.shape[1])
    y, x = (
        (values.astype(np.float32) + random.random(len(values), np.float32)) / max(size / 3, 1) for values in (y, x)
    )
    strips = ((x - x.min()) * (STRIPS / (np.ptp(x) + 1))).astype(np.int32)
    coarse = np.linspace(-limit, limit, 2 * round(limit / 0.7) + 1)
    scores = _sharpness(x, y, strips, coarse)
    if scores.max() < LEAST_SHARPNESS * np.median(scores):
        return None
    rough = float(coarse[scores.argmax()])
    fine = rough + np.linspace(-1.2, 1.2, 31)
    weights = _sharpness(x, y, _columns(x * cos(radians(rough)) - y * sin(radians(rough))), fine)
    weights = np.maximum(weights - (weights.max() + np.median(weights)) / 2, 1e-9)
    return float(np.clip(np.average(fine, weights=weights), -limit, limit))


def _columns(x: np.ndarray) -> np.ndarray:
    """The number of each point's column of writing."""
    places = ((x - x.min()) * (200 / (np.ptp(x) + 1))).astype(np.intp)
    counts = np.bincount(places)
    return np.searchsorted([start for start, _ in spans(counts > 0.2 * np.median(counts), 2)], places, "right")


def _sharpness(x: np.ndarray, y: np.ndarray, strips: np.ndarray, angles: np.ndarray) -> np.ndarray:
    """For each angle, the energy of the steps in the strips' profiles, over about a letter's height."""
    reach = int(x.max() + y.max()) + 4
    offsets, scores = (strips * 2 * reach + reach).astype(np.float32), []
    for angle in np.radians(angles).tolist():
        rows = x * np.float32(np.sin(angle)) + y * np.float32(np.cos(angle)) + offsets
        steps = np.convolve(np.bincount(rows.astype(np.intp)), [1.0, 2, 1, -1, -2, -1])
        scores.append(steps @ steps)
    return np.array(scores)
