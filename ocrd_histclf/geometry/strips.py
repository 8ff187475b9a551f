"""Level lines as arrays, and which of them are neighbours. Everything here takes n log n steps for n lines."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from ocrd_histclf.domain import Line
from ocrd_histclf.domain.geometry import bounds, thickness

MOST_SAMPLES = 600
"""Neighbours are looked for at no more than so many places along a strip."""


@dataclass(frozen=True, eq=False)
class Strips:
    """Straight bands, each with its ends, the height of its middle at either end, and its thickness."""

    left: np.ndarray
    right: np.ndarray
    left_y: np.ndarray
    right_y: np.ndarray
    size: np.ndarray

    @classmethod
    def of_rows(cls, rows: Iterable[Sequence[float]]) -> "Strips":
        return cls(*np.array(list(rows), float).reshape(-1, 5).T)

    @classmethod
    def of_lines(cls, lines: Iterable[Line]) -> "Strips":
        return cls.of_rows(map(_row, lines))

    @classmethod
    def of_boxes(cls, boxes: np.ndarray | Sequence[Sequence[float]]) -> "Strips":
        left, top, right, bottom = np.array(boxes, float).reshape(-1, 4).T
        return cls(left, right, (top + bottom) / 2, (top + bottom) / 2, bottom - top)

    def __len__(self) -> int:
        return len(self.left)

    def __getitem__(self, chosen: np.ndarray | Sequence[int]) -> "Strips":
        return Strips(*(getattr(self, field.name)[chosen] for field in fields(self)))

    def __add__(self, other: "Strips") -> "Strips":
        return Strips(*(np.concatenate([getattr(self, f.name), getattr(other, f.name)]) for f in fields(self)))

    def mirrored(self) -> "Strips":
        return Strips(-self.right, -self.left, self.right_y, self.left_y, self.size)

    @cached_property
    def rows(self) -> list[list[float]]:
        return np.column_stack([getattr(self, field.name) for field in fields(self)]).tolist()

    @cached_property
    def length(self) -> np.ndarray:
        return self.right - self.left

    @cached_property
    def x(self) -> np.ndarray:
        return (self.left + self.right) / 2

    @cached_property
    def y(self) -> np.ndarray:
        return (self.left_y + self.right_y) / 2

    @cached_property
    def slope(self) -> np.ndarray:
        return (self.right_y - self.left_y) / np.maximum(self.length, 1)

    @cached_property
    def boxes(self) -> np.ndarray:
        reach = (self.size + np.abs(self.right_y - self.left_y)) / 2
        return np.column_stack([self.left, self.y - reach, self.right, self.y + reach])

    @cached_property
    def unit(self) -> float:
        """The thickness of the usual line."""
        return max(weighted_median(self.size, self.length / np.maximum(self.size, 1)), 1.0) if len(self) else 1.0

    def y_at(self, which: np.ndarray | int, x: np.ndarray | float) -> np.ndarray:
        return self.y[which] + self.slope[which] * (x - self.x[which])

    def drop(self, upper: np.ndarray, lower: np.ndarray) -> np.ndarray:
        """How far the second of each pair lies below the first, where they overlap or come closest."""
        x = (np.maximum(self.left[upper], self.left[lower]) + np.minimum(self.right[upper], self.right[lower])) / 2
        first, second = (self.y_at(side, np.clip(x, self.left[side], self.right[side])) for side in (upper, lower))
        return second - first

    def stacked(self, unit: float) -> tuple[np.ndarray, np.ndarray]:
        """The pairs of an upper and a lower strip with nothing between them at some place. Their tips do not count."""
        tip = np.minimum(0.2 * self.length, unit)
        owner, place, x = samples(self.left + tip, self.right - tip, unit / 2)
        return _adjacent(owner, place, self.y_at(owner, np.clip(x, self.left[owner], self.right[owner])))

    def abreast(self, unit: float, reach: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
        """The pairs of a left and a right strip with nothing between them, each taken to `reach` up and down."""
        top, bottom = np.minimum(self.left_y, self.right_y) - reach, np.maximum(self.left_y, self.right_y) + reach
        owner, place, _ = samples(top, bottom, unit / 6)
        first, second = _adjacent(owner, place, self.x[owner])
        overlap = self.right[first] - self.left[second]
        apart = overlap < np.minimum(1.5 * unit, 0.4 * np.minimum(self.length[first], self.length[second]))
        return first[apart], second[apart]


def _row(line: Line) -> tuple[float, ...]:
    points = line.outline if len(line.outline) or line.baseline is None else line.baseline
    if not len(points):
        return 0, 1, 0, 0, 1
    left, top, right, bottom = bounds(points)
    size, rise = max(min(thickness(points), bottom - top), 1), 0.0
    if right - left < 1.5 * (bottom - top) and not is_sideways(line):
        size = max(bottom - top, 1)
    elif line.baseline is not None and len(line.baseline) > 1:
        run, fall = (line.baseline[-1] - line.baseline[0]).tolist()
        rise = fall / run * (right - left) if abs(run) > abs(fall) else 0.0
    return left, max(right, left + 1), (top + bottom - rise) / 2, (top + bottom + rise) / 2, size


def is_sideways(line: Line) -> bool:
    """Whether a line runs up or down the page."""
    if line.baseline is not None and len(line.baseline) > 1:
        run, rise = np.abs(line.baseline[-1] - line.baseline[0])
        return bool(rise > run)
    return len(line.outline) > 2 and bool(np.ptp(line.outline[:, 1]) > 4 * np.ptp(line.outline[:, 0]))


def weighted_median(values: np.ndarray, weights: np.ndarray) -> float:
    order = np.argsort(values)
    totals = np.cumsum(weights[order])
    return float(values[order[np.searchsorted(totals, totals[-1] / 2)]])


def samples(low: np.ndarray, high: np.ndarray, step: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The points of a regular grid in each interval, at least one: their intervals, their numbers and their values."""
    step = max(step, float((high - low).max(initial=0)) / MOST_SAMPLES)
    first = np.rint(low / step).astype(int)
    counts = np.maximum(np.rint(high / step).astype(int) - first, 1)
    owner = np.repeat(np.arange(len(low)), counts)
    place = first[owner] + np.arange(len(owner)) - np.repeat(counts.cumsum() - counts, counts)
    return owner, place, (place + 0.5) * step


def _adjacent(owner: np.ndarray, place: np.ndarray, position: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    order = np.lexsort((position, place))
    owner, follows, count = owner[order], np.diff(place[order]) == 0, owner.max(initial=0) + 1
    return np.divmod(np.unique(owner[:-1][follows] * count + owner[1:][follows]), count)


def nearest(count: int, own: np.ndarray, other: np.ndarray, distance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From pairs: for each of `count` items its nearest partner and their distance, or else -1 and infinity."""
    partner, least = np.full(count, -1), np.full(count, np.inf)
    order = np.argsort(-distance, kind="stable")
    partner[own[order]], least[own[order]] = other[order], distance[order]
    return partner, least


def components(count: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """For each item the number of its group, where each pair is in one group. Groups count from 0."""
    parents = list(range(count))

    def root(item: int) -> int:
        while parents[item] != item:
            parents[item] = parents[parents[item]]
            item = parents[item]
        return item

    for one, other in zip(first.tolist(), second.tolist(), strict=True):
        low, high = sorted((root(one), root(other)))
        parents[high] = low
    return np.unique(np.array([root(item) for item in range(count)], int), return_inverse=True)[1]


def members(groups: np.ndarray, key: np.ndarray | None = None) -> list[np.ndarray]:
    """The items of each group, sorted by `key`."""
    order = np.argsort(groups, kind="stable") if key is None else np.lexsort((key, groups))
    return np.split(order, np.flatnonzero(np.diff(groups[order])) + 1) if len(order) else []


class Neighbours:
    """Each strip's nearest neighbour on every side, or -1, and how far that is."""

    def __init__(self, strips: Strips, unit: float) -> None:
        count = len(strips)
        self.upper, self.lower = upper, lower = strips.stacked(unit)
        self.drops = strips.drop(upper, lower)
        self.over, self.rise = nearest(count, lower, upper, self.drops)
        self.under, self.fall = nearest(count, upper, lower, self.drops)
        usual = (self.fall > 0.5 * unit) & (self.fall < 4 * unit)
        self.pitch = weighted_median(self.fall[usual], strips.length[usual]) if usual.any() else 1.3 * unit
        """The usual distance from one line to the next."""
        first, second = strips.abreast(unit, 0.3 * np.minimum(strips.size, 3 * unit))
        gaps, steps = strips.left[second] - strips.right[first], np.abs(strips.drop(first, second))
        self.before, _ = nearest(count, second, first, gaps + 3 * steps)
        self.after, _ = nearest(count, first, second, gaps + 3 * steps)
        self.gap_before = np.where(self.before < 0, np.inf, strips.left - strips.right[self.before])
        self.gap_after = np.where(self.after < 0, np.inf, strips.left[self.after] - strips.right)
        # The row right over or under a strip may have several others in it.
        self.next_under = self.drops < self.fall[upper] + 0.5 * unit
        self.next_over = self.drops < self.rise[lower] + 0.5 * unit
        self.count_under = np.bincount(upper[self.next_under], minlength=count)
        self.count_over = np.bincount(lower[self.next_over], minlength=count)

    def chains(self, widest: float) -> tuple[np.ndarray, np.ndarray]:
        """The pairs in which each strip is the other's only neighbour on that side, at most `widest` away."""
        upper = np.flatnonzero((self.count_under == 1) & (self.fall < widest))
        lower = self.under[upper]
        mutual = (self.over[lower] == upper) & (self.count_over[lower] == 1)
        return upper[mutual], lower[mutual]
