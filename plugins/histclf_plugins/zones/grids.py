"""Finds where tables may be, and their columns: between rules, or between stacks of short phrases."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from histclf_plugins.zones.ink import Ink
from ocrd_histclf.geometry.strips import Neighbours, Strips, components, members, weighted_median

# In thicknesses of the usual line:
NARROW = 6.5
"""The usual phrase of a narrow column is shorter."""
SHORTEST_COLUMN = 3
ALIGNED = 0.5
NARROWEST_GUTTER = 0.6
LEAST_ROWS = 3
MOST_COLUMNS = 80


@dataclass(frozen=True, eq=False)
class Grid:
    box: tuple[float, float, float, float]
    edges: np.ndarray
    """The x of each border between two columns, halfway down."""
    slopes: np.ndarray
    ruled: np.ndarray
    """Which of the borders are rules."""

    def holds(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return (x > self.box[0]) & (x < self.box[2]) & (y > self.box[1]) & (y < self.box[3])

    def edges_at(self, y: np.ndarray) -> np.ndarray:
        return self.edges + np.multiply.outer(y - (self.box[1] + self.box[3]) / 2, self.slopes)

    def column(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return (self.edges_at(y) < x[:, None]).sum(axis=1)


def ruled_grids(ink: Ink) -> Iterator[Grid]:
    """One for each set of vertical rules of about the same extent, the shortest first."""
    unit, phrases = ink.unit, ink.phrases.strips
    rules = ink.vertical[ink.vertical.length > SHORTEST_COLUMN * unit]
    first, second = rules.stacked(unit)
    shared = np.minimum(rules.right[first], rules.right[second]) - np.maximum(rules.left[first], rules.left[second])
    alike = shared > 0.6 * np.maximum(rules.length[first], rules.length[second])
    groups = [rules[group] for group in members(components(len(rules), first[alike], second[alike])) if len(group) > 1]
    for own in sorted(groups, key=lambda own: -len(own) * own.length.mean()):
        top, bottom = np.percentile(own.left, 25), np.percentile(own.right, 75)
        edges, slopes = _borders(rules, top, bottom, own.y.min() - unit, own.y.max() + unit, unit)
        if 2 <= len(edges) <= MOST_COLUMNS:
            across = ink.horizontal[(ink.horizontal.y > top - unit) & (ink.horizontal.y < bottom + unit)]
            across = across[(across.right > edges[0] + unit) & (across.left < edges[-1] - unit)]
            across = across[across.length > 0.5 * (edges[-1] - edges[0])]
            rows = phrases[(phrases.y > top) & (phrases.y < bottom)]
            left = _outer_edge(edges[0], across, rows, unit)
            right = -_outer_edge(-edges[-1], across.mirrored(), rows.mirrored(), unit)
            inner = (edges > left + unit / 2) & (edges < right - unit / 2)
            grid = Grid((left, top, right, bottom), edges[inner], slopes[inner], np.ones(inner.sum(), bool))
            yield _with_gutters(grid, phrases[grid.holds(phrases.x, phrases.y)], unit)


def _borders(
    rules: Strips, top: float, bottom: float, left: float, right: float, unit: float
) -> tuple[np.ndarray, ...]:
    """The places in a box at which rules, whole or in pieces, run down much of it."""
    covered = (np.minimum(rules.right, bottom) - np.maximum(rules.left, top)).clip(0)
    chosen = np.flatnonzero((covered > 0) & (rules.y > left) & (rules.y < right))
    rules, covered = rules[chosen], covered[chosen]
    usual = weighted_median(rules.slope, covered) if len(chosen) else 0.0
    slopes = np.where(covered > 0.4 * (bottom - top), rules.slope, usual)
    xs = rules.y + slopes * ((top + bottom) / 2 - rules.x)
    order = np.argsort(xs)
    groups = np.split(order, np.flatnonzero(np.diff(xs[order]) > 0.6 * unit) + 1)
    best = [group[covered[group].argmax()] for group in groups if covered[group].sum() > 0.4 * (bottom - top)]
    return xs[best], slopes[best]


def _outer_edge(first: float, across: Strips, rows: Strips, unit: float) -> float:
    """Where a table begins: at its first rule, or before it if horizontal rules or short phrases show an open side."""
    if len(across):
        return min(float(np.median(across.left)), first)
    outside = rows[(rows.x < first) & (rows.right > first - 10 * unit)]
    is_column = len(outside) >= LEAST_ROWS and np.median(outside.length) < 2 * NARROW * unit
    return float(outside.left.min()) - 1 if is_column else first


def _with_gutters(grid: Grid, phrases: Strips, unit: float) -> Grid:
    """The grid with further borders where hardly a phrase crosses, and several rows have phrases on both sides."""
    if len(phrases) < 2 * LEAST_ROWS:
        return grid
    first, second = phrases.abreast(unit, 0.25 * unit)
    columns = grid.column(phrases.x, phrases.y)
    first, second = np.array([first, second])[:, columns[first] == columns[second]]
    step = unit / 6
    places = np.arange(phrases.left.min(), phrases.right.max(), step)

    def covering(left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return np.searchsorted(np.sort(left), places) - np.searchsorted(np.sort(right), places)

    crossing, parting = covering(phrases.left, phrases.right), covering(phrases.right[first], phrases.left[second])
    least = np.maximum(LEAST_ROWS, 0.2 * np.bincount(columns).max()) if grid.ruled.any() else LEAST_ROWS
    clear = (parting >= least) & (crossing <= (0.05 if grid.ruled.any() else 0.2) * parting)
    gutters = []
    for start, stop in np.flatnonzero(np.diff(np.r_[False, clear, False])).reshape(-1, 2).tolist():
        own = crossing[start:stop]
        # A column with few entries lies in such a run too. The stretches without any phrase are on either side of it.
        runs = np.flatnonzero(np.diff(np.r_[False, own == own.min(), False])).reshape(-1, 2) + start
        wide = [run for run in runs.tolist() if (run[1] - run[0]) * step >= NARROWEST_GUTTER * unit]
        if (stop - start) * step >= NARROWEST_GUTTER * unit:
            gutters += [places[sum(run) // 2] for run in wide or [runs[np.diff(runs).argmax()]]]
    edges = np.r_[grid.edges, gutters]
    order = np.argsort(edges)[:MOST_COLUMNS]
    padding = np.zeros(len(gutters))
    return Grid(grid.box, edges[order], np.r_[grid.slopes, padding][order], np.r_[grid.ruled, padding][order] > 0)


def unruled_grids(ink: Ink, free: np.ndarray) -> Iterator[Grid]:
    """One for each set of stacks of phrases whose rows are level. At least one is narrow, and none is running text."""
    unit, phrases = ink.unit, ink.with_loose.strips[np.r_[free, True][ink.with_loose.line]]
    is_lined = ink.with_loose.line[np.r_[free, True][ink.with_loose.line]] >= 0
    if np.count_nonzero(phrases.length < NARROW * unit) < LEAST_ROWS:
        return
    near = Neighbours(phrases, unit)
    first = np.flatnonzero(near.after >= 0)
    second = near.after[first]
    level = np.abs(phrases.drop(first, second)) < 0.3 * unit + 0.01 * near.gap_after[first]
    first, second = first[level], second[level]
    in_row = np.isin(np.arange(len(phrases)), [first, second])

    upper, lower = near.chains(max(3.5 * near.pitch, 5 * unit))
    offsets = np.abs([side[upper] - side[lower] for side in (phrases.left, phrases.x, phrases.right)])
    linked = (offsets.min(axis=0) < ALIGNED * unit) & in_row[upper] & in_row[lower]
    stacks = components(len(phrases), upper[linked], lower[linked])
    sizes = np.bincount(stacks)
    widths, flush = np.zeros(len(sizes)), np.zeros(len(sizes))
    for own in members(stacks):
        if len(own) >= LEAST_ROWS:
            lengths = phrases.length[own]
            widths[stacks[own[0]]] = usual = np.median(lengths)
            flush[stacks[own[0]]] = np.mean(np.abs(lengths - usual) < 0.03 * usual)
    usable = (sizes >= LEAST_ROWS) & ~((widths > 1.3 * NARROW * unit) & (flush > 0.5))
    narrow = usable & (widths < NARROW * unit)

    pairs, counts = np.unique(np.array([stacks[first], stacks[second]]), axis=1, return_counts=True)
    tied = usable[pairs].all(axis=0) & narrow[pairs].any(axis=0) & (counts >= LEAST_ROWS)
    tied &= (counts >= 0.5 * sizes[pairs].min(axis=0)) & (counts >= 0.2 * sizes[pairs].max(axis=0))
    tables = components(len(sizes), *pairs[:, tied])
    chosen = np.flatnonzero(np.isin(stacks, pairs[:, tied]))
    found = [chosen[group] for group in members(tables[stacks[chosen]]) if is_lined[chosen[group]].mean() > 0.4]
    for group in sorted(found, key=len, reverse=True):
        boxes = phrases.boxes[group]
        box = _grown((*boxes[:, :2].min(axis=0), *boxes[:, 2:].max(axis=0)), phrases, is_lined, near.pitch, unit)
        grid = Grid(box, np.zeros(0), np.zeros(0), np.zeros(0, bool))
        yield _with_gutters(grid, phrases[grid.holds(phrases.x, phrases.y)], unit)


def _grown(
    box: tuple[float, ...], phrases: Strips, is_lined: np.ndarray, pitch: float, unit: float
) -> tuple[float, float, float, float]:
    """The box with the rows over and under it that also have several phrases, such as its head."""
    left, top, right, bottom = box
    own = phrases[is_lined & (phrases.right > left) & (phrases.left < right)]
    limits = []
    for sign, limit in ((-1, top), (1, bottom)):
        for _ in range(6):
            beyond = sign * (own.y - limit)
            if not (beyond > 0).any() or (step := beyond[beyond > 0].min()) > 1.6 * pitch + unit / 2:
                break
            row = own[(beyond > 0) & (beyond < step + 0.5 * unit)]
            if row.length.sum() > 0.8 * (right - left):
                break
            if len(row) < 2 or row.left.min() < left - 4 * unit or row.right.max() > right + 4 * unit:
                break
            limit, left, right = (
                limit + sign * (step + 0.55 * unit),
                min(left, row.left.min()),
                max(right, row.right.max()),
            )
        limits.append(limit)
    return left - 1, limits[0], right + 1, limits[1]
