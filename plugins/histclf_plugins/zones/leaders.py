"""Finds the entries of a table of contents or an index, whose parts are tied by leader dots."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from histclf_plugins.zones.ink import Ink
from ocrd_histclf.geometry.strips import Strips, components, members, nearest

# In thicknesses of the usual line:
SHORTEST_LEADER = 1.3
WIDEST_STEP = 2.2
"""From one dot to the next."""
LEAST_ENTRIES = 3
CELL = 4
"""In pixels of the reduced image: dots are counted on such a grid."""


@dataclass(frozen=True)
class Leaders:
    first: np.ndarray
    second: np.ndarray
    """The phrases of `Ink.with_loose` at either end of each leader."""
    dots: np.ndarray
    """The lines that hold nothing but a leader's dots."""
    dot_leaders: np.ndarray


def find_leaders(ink: Ink) -> Leaders:
    """A few in a column, ending one under the other, so that an ellipsis in running text is none."""
    unit, strips = ink.unit, ink.with_loose.strips
    first, second = strips.abreast(unit, 0.25 * unit)
    gaps = strips.left[second] - strips.right[first]
    level = np.abs(strips.drop(first, second)) < 0.4 * unit + 0.01 * gaps
    after, gaps = nearest(len(strips), first[level], second[level], gaps[level])
    first = np.flatnonzero((after >= 0) & (gaps > SHORTEST_LEADER * unit))
    first = first[_dots_between(ink, strips[first], strips[after[first]]) >= 3]
    first = first[np.array([_is_dotted(ink, strips, one, after[one]) for one in first.tolist()], bool)]
    second = after[first]

    ends = strips[second]
    upper, lower = replace(ends, left=ends.left - unit, right=ends.right + unit).stacked(unit)
    aligned = np.minimum(*(np.abs(side[upper] - side[lower]) for side in (ends.left, ends.right))) < unit
    aligned &= ends.drop(upper, lower) < 12 * unit
    kept = np.zeros(len(first), bool)
    for group in members(components(len(first), upper[aligned], lower[aligned])):
        kept[group] = len(group) >= LEAST_ENTRIES and np.median(gaps[first[group]]) > 2.5 * unit
    first, second = first[kept], second[kept]

    spans = Strips(
        strips.right[first], strips.left[second], strips.right_y[first], strips.left_y[second], strips.size[first]
    )
    dots = np.setdiff1d(np.arange(len(ink.lines)), ink.mark_lines[~ink.is_dot]) if len(first) else first
    leaders = _leaders_under(ink, spans, dots)
    return Leaders(first, second, dots[leaders >= 0], leaders[leaders >= 0])


def _dots_between(ink: Ink, first: Strips, second: Strips) -> np.ndarray:
    """Roughly, and rather too many: the small marks in the gap of each pair."""
    small = ink.marks[ink.marks[:, 3] - ink.marks[:, 1] < 0.4 * ink.unit]
    counts = np.zeros(np.array(ink.grey.shape) // CELL + 2, np.float32)

    def cell(places: np.ndarray, axis: int) -> np.ndarray:
        return (places * ink.scale / CELL).astype(int).clip(0, counts.shape[axis] - 1)

    np.add.at(counts, (cell(small[:, 1], 0), cell(small[:, 0], 1)), 1)
    sums, ends = cv2.integral(counts), (first.right_y, second.left_y)
    top, bottom = cell(np.minimum(*ends) - 0.4 * ink.unit, 0), cell(np.maximum(*ends) + 0.5 * ink.unit, 0) + 1
    left, right = cell(first.right, 1), cell(second.left, 1) + 1
    return sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]


def _is_dotted(ink: Ink, strips: Strips, first: int, second: int) -> bool:
    """The height of a lone figure's line is unsure, so a level path is tried too."""
    start, (x, y) = (strips.right[first], strips.right_y[first]), (strips.left[second], strips.left_y[second])
    ends = [(x, y), (x, start[1])][: 1 + (abs(y - start[1]) > 0.1 * ink.unit)]
    return any(_is_leader(ink.band(start, end, 0.35 * ink.unit, 0.48 * ink.unit), ink.unit * ink.scale) for end in ends)


def _is_leader(band: np.ndarray, unit: float) -> bool:
    """Whether the ink is small marks at even steps, in one row from end to end."""
    starts, stops = np.flatnonzero(np.diff(np.r_[False, band.any(axis=0), False])).reshape(-1, 2).T
    if len(starts) < 3 or (starts[1:] - stops[:-1]).max() > WIDEST_STEP * unit:
        return False
    dots, steps = np.logical_or.reduceat(band, starts, axis=1), np.diff(starts + stops) / 2
    heights = dots.sum(axis=0)
    if np.count_nonzero((heights < 0.33 * unit) & (stops - starts < 0.7 * unit)) <= 0.9 * len(starts):
        return False
    levels, step = np.arange(len(band)) @ dots / heights, np.median(steps)
    is_even = (np.abs(steps - step) <= 0.15 * step + 1) & (np.abs(np.diff(levels)) <= 0.07 * unit)
    bare = starts[0], band.shape[1] - stops[-1]
    is_filled = max(bare) < 1.5 * step + (4 if len(starts) > 4 and sum(bare) < band.shape[1] / 2 else 0.8) * unit
    return bool(is_even.mean() > 0.7 and is_filled)


def _leaders_under(ink: Ink, spans: Strips, chosen: np.ndarray) -> np.ndarray:
    """For each chosen line the leader that it lies on, or -1."""
    lines, found, order = ink.lines[chosen], np.full(len(chosen), -1), np.argsort(spans.y)
    places = np.searchsorted(spans.y[order], lines.y)
    for n, (x, y, at) in enumerate(zip(lines.x.tolist(), lines.y.tolist(), places.tolist(), strict=True)):
        near = order[max(at - 8, 0) : at + 8]
        on = (spans.left[near] < x) & (x < spans.right[near]) & (np.abs(spans.y_at(near, x) - y) < 0.7 * ink.unit)
        found[n] = near[on.argmax()] if on.any() else -1
    return found


def entries(ink: Ink, leaders: Leaders, free: np.ndarray) -> list[tuple[np.ndarray, bool]]:
    """The phrases of the `free` lines that have leaders, grouped as lines should be, and which groups are entries."""
    phrases = ink.with_loose
    usable = np.r_[free, True][phrases.line]
    tied = usable[leaders.first] & usable[leaders.second]
    first, second = leaders.first[tied], leaders.second[tied]
    ends = np.r_[first, second]
    touched = np.isin(phrases.line, phrases.line[ends]) & (phrases.line >= 0)
    touched[ends] = True
    onward = np.flatnonzero((np.diff(phrases.line) == 0) & (phrases.line[1:] >= 0))
    onward = onward[~np.isin(onward, second)]
    groups = components(len(touched), np.r_[first, onward], np.r_[second, onward + 1])
    chosen, with_leader = np.flatnonzero(touched), set(groups[first].tolist())
    own = (chosen[group] for group in members(groups[chosen], phrases.strips.left[chosen]))
    return [(group, groups[group[0]] in with_leader) for group in own]
