"""Gaps at which the segmenter may have run on: into a note, a page number or the next column."""

import numpy as np

from histclf_plugins.zones.features import FAR, Table
from histclf_plugins.zones.ink import Ink
from ocrd_histclf.geometry.strips import Strips, weighted_median

NEAREST_LINES = 32
"""So many higher and lower lines are looked at."""
NEAREST_MARKS = 6
# In thicknesses of the usual line:
NARROWEST, WIDE = 0.15, 0.8
FLUSH = 0.6
REACH = 8


def find_gaps(ink: Ink, free: np.ndarray) -> tuple[np.ndarray, Strips, Table]:
    """In the `free` lines, the gaps that are wide, or level with the ends of other lines, or in the first or last row.

    Gives the line of each, its place, and what the trees are told about it.
    """
    lines, unit, (_, line, left, reach) = ink.lines, ink.unit, ink.letters
    at = np.flatnonzero((np.diff(line) == 0) & (left[1:] - reach[:-1] > NARROWEST * unit) & free[line[1:]])
    number, start, stop = line[at], reach[at], left[at + 1]
    counts, widths = np.bincount(number, minlength=len(lines)), (stop - start) / unit
    usual = np.bincount(number, widths.clip(0, 1), len(lines)) / counts.clip(1)
    widest = np.zeros(len(lines))
    np.maximum.at(widest, number, widths)
    levels = np.sort(lines.y[lines.length > 3 * lines.size])
    higher = np.searchsorted(levels, lines.y[number] - 0.6 * unit)
    lower = len(levels) - np.searchsorted(levels, lines.y[number] + 0.6 * unit)
    table = _aligned(lines, number, start, stop) | {"width": widths, "higher": higher, "lower": lower}
    is_flush = np.maximum(table["ends"], table["starts"]) >= np.maximum(2, 0.6 * table["crossing"])
    is_outer = (np.minimum(higher, lower) == 0) & (widths > 1.2 * usual[number])
    kept = is_flush | is_outer | (widths > WIDE)
    table = {name: values[kept] for name, values in table.items()}
    at, number, start, stop = at[kept], number[kept], start[kept], stop[kept]
    gaps = Strips(start, stop, lines.y_at(number, start), lines.y_at(number, stop), lines.size[number])

    before, after = (start - lines.left[number]) / unit, (lines.right[number] - stop) / unit
    table |= {
        "over_usual": table["width"] / usual[number],
        "of_widest": table["width"] / widest[number],
        "length": lines.length[number] / weighted_median(lines.length, lines.length),
        "size": gaps.size / unit,
        "shorter": np.minimum(before, after),
        "longer": np.maximum(before, after) * unit / weighted_median(lines.length, lines.length),
        "is_at_start": before < after,
    }
    # Each pair is given as that on the side of the shorter part, and the other.
    pairs = {"flush": (table["ends"], table["starts"]), "cover": (table.pop("left"), table.pop("right"))}
    for name, values in (pairs | _sides(ink, at)).items():
        short, long = np.where(before < after, values, values[::-1])
        table |= {f"short_{name}": short, f"long_{name}": long, f"more_{name}": long - short}
    for name, sign in (("over", -1), ("under", 1)):
        xs = np.linspace(start, stop, 5, axis=1)[:, 1:4, None]
        ys = gaps.y[:, None, None] + sign * unit * np.linspace(0.6, 5, 40)
        rows, columns = (
            (v * ink.scale).astype(int).clip(0, n - 1) for v, n in zip((ys, xs), ink.mask.shape, strict=True)
        )
        table[f"ink_{name}"] = ink.mask[rows, columns].mean(axis=2).min(axis=1, initial=1)
    return number, gaps, table


def _aligned(lines: Strips, number: np.ndarray, start: np.ndarray, stop: np.ndarray) -> Table:
    """How many lines near each gap end where it starts, start where it ends, cross it, and lie along either part."""
    unit, order = lines.unit, np.argsort(lines.y)
    ranks = np.argsort(order)[:, None] + np.r_[-NEAREST_LINES:0, 1 : NEAREST_LINES + 1]
    near = order.take(ranks, mode="clip")
    is_near = (ranks >= 0) & (ranks < len(lines)) & (np.abs(lines.y[near] - lines.y[:, None]) < REACH * unit)
    left, right = (
        np.where(is_near, side[near], np.nan).astype(np.float32)[number] for side in (lines.left, lines.right)
    )
    middles = (lines.left[number] + start) / 2, (lines.right[number] + stop) / 2
    start, stop, first, second = (places.astype(np.float32)[:, None] for places in (start, stop, *middles))
    found = {
        "ends": np.abs(right - start) < FLUSH * unit,
        "starts": np.abs(left - stop) < FLUSH * unit,
        "crossing": (left < start - unit) & (right > stop + unit),
        "left": (left < first) & (right > first),
        "right": (left < second) & (right > second),
    }
    return {name: np.count_nonzero(own, axis=1) for name, own in found.items()}


def _sides(ink: Ink, at: np.ndarray) -> dict[str, tuple[np.ndarray, ...]]:
    """The mean height, level and weight of the nearest marks before and after each gap, and the number of all."""
    marks, line, _, _ = ink.letters
    boxes, unit = ink.marks[marks], ink.unit
    widths, heights = (boxes[:, 2:] - boxes[:, :2]).T
    first, last = np.searchsorted(line, line[at]), np.searchsorted(line, line[at], "right")
    spans = (np.maximum(at + 1 - NEAREST_MARKS, first), at + 1), (at + 1, np.minimum(at + 1 + NEAREST_MARKS, last))
    measures = {
        "height": heights,
        "level": boxes[:, 3] - ink.lines.y_at(line, boxes[:, 0]),
        "stroke": ink.areas[marks] / (widths + heights),
    }
    sums = {name: np.r_[0, values.cumsum()] / unit for name, values in measures.items()}
    means = {name: tuple((own[b] - own[a]) / (b - a) for a, b in spans) for name, own in sums.items()}
    return means | {"marks": (np.minimum(at + 1 - first, FAR), np.minimum(last - at - 1, FAR))}
