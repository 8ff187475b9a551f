"""Merges readings of one line into a confusion network: a row of slots, each with the probabilities of one symbol.

CTC frames cannot be averaged as they are, since two readings seldom put a letter into the same frame.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

FAINT, FULL, NEAR = 0.01, 1.02, 2
"""Frames with more than the first probability of a new symbol share a slot up to this sum, and this far apart."""
REACH = 12
"""In columns. Slots that are further apart are matched only for their symbols."""


class Slots(NamedTuple):
    columns: np.ndarray
    probabilities: np.ndarray
    """(slots, symbols). Symbol 0 means that nothing is written there."""

    def as_frames(self) -> np.ndarray:
        """CTC frames: each slot, and a blank after it."""
        frames = np.zeros((2 * len(self.columns), self.probabilities.shape[1]), np.float32)
        frames[::2], frames[1::2, 0] = self.probabilities, 1
        return frames


def slots_of(frames: np.ndarray, columns: np.ndarray) -> Slots:
    """From CTC frames, which lie at these columns."""
    beginning = frames.copy()
    beginning[1:] *= 1 - frames[:-1]
    beginning[:, 0] = 0
    masses = beginning.sum(axis=1)
    if not len(kept := np.flatnonzero(masses > FAINT)):
        return Slots(columns[:0], frames[:0])
    starts, total, last = [], np.inf, 0
    for index, (frame, mass) in enumerate(zip(kept.tolist(), masses[kept].tolist(), strict=True)):
        if total + mass > FULL or frame - last > NEAR:
            starts.append(index)
            total = 0.0
        total, last = total + mass, frame
    probabilities, sums = np.add.reduceat(beginning[kept], starts), np.add.reduceat(masses[kept], starts)
    probabilities /= np.maximum(sums, 1)[:, None]
    probabilities[:, 0] = 1 - np.minimum(sums, 1)
    return Slots(np.add.reduceat((masses * columns)[kept], starts) / sums, probabilities)


def vote(readings: Sequence[Slots]) -> Slots:
    """The mean of the readings, once their slots are matched."""
    mean = readings[0]
    for count, other in enumerate(readings[1:], 2):
        own, others = _matched(mean, other)
        first, second = _taken(mean, own, 1 - 1 / count), _taken(other, others, 1 / count)
        weights = [part.probabilities[:, 1:].sum(axis=1) for part in (first, second)]
        columns = (first.columns * weights[0] + second.columns * weights[1]) / (weights[0] + weights[1])
        mean = Slots(np.maximum.accumulate(columns), first.probabilities + second.probabilities)
    return mean


def _taken(slots: Slots, indices: np.ndarray, weight: float) -> Slots:
    """The index -1 gives an empty slot."""
    empty = np.eye(1, slots.probabilities.shape[1], dtype=np.float32)
    return Slots(np.append(slots.columns, 0)[indices], weight * np.vstack([slots.probabilities, empty])[indices])


def _matched(first: Slots, second: Slots) -> np.ndarray:
    """Two rows of indices that pair near and like slots in their order, with -1 where one has no partner."""
    distances = np.abs(first.columns[:, None] - second.columns) / REACH
    alike = np.sqrt(first.probabilities[:, 1:]) @ np.sqrt(second.probabilities[:, 1:]).T
    filled = np.sqrt(np.outer(1 - first.probabilities[:, 0], 1 - second.probabilities[:, 0]).clip(0))
    gains = (alike + filled * (1 - distances)) * (distances < 1.5)
    best = np.zeros((len(gains) + 1, gains.shape[1] + 1))
    for row, own in enumerate(gains):
        np.maximum.accumulate(np.maximum(best[row, 1:], best[row, :-1] + own), out=best[row + 1, 1:])
    (i, j), pairs = gains.shape, []
    while i or j:
        skips_first, skips_second = i and best[i, j] == best[i - 1, j], j and best[i, j] == best[i, j - 1]
        if skips_first and not (skips_second and second.columns[j - 1] > first.columns[i - 1]):
            pairs.append((i := i - 1, -1))
        elif skips_second:
            pairs.append((-1, j := j - 1))
        else:
            pairs.append((i := i - 1, j := j - 1))
    return np.array(pairs[::-1], int).reshape(-1, 2).T
