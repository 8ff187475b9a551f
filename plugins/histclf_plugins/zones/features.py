"""What the trees are told about a line: its place, its neighbours, its block and its ink."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from histclf_plugins.zones.ink import Ink
from ocrd_histclf.geometry.strips import Neighbours, Strips, components, nearest, samples, weighted_median

FAR = 60.0
"""In thicknesses of the usual line: the distance of a neighbour that is not there."""
INK_FEATURES = (
    *("density", "height", "stroke", "dark", "letter", "spacing", "even", "marks", "tallest", "widest_gap", "end_part"),
    *("rule_over", "rule_length", "rule_under", "rule_above"),
)
TEXT_LINES = 5
"""So many lines of running text are compared with what follows them."""
BLOCK = "block"
"""The number of a line's block. It is in the table, but is no feature."""
Table = dict[str, np.ndarray]


def line_features(lines: Strips, frame: tuple[float, ...], inked: np.ndarray | None) -> Table:
    """For the lines of one page within `frame`, a box. `inked` is their rows of `ink_features`, if there is a scan."""
    unit, count = lines.unit, len(lines)
    near = Neighbours(lines, unit)
    own = _own(lines, near, frame)
    inked = np.full((count, len(INK_FEATURES)), np.nan) if inked is None else inked
    own |= dict(zip(INK_FEATURES, inked.T, strict=True))
    table = own | _blocks(lines, near, own) | _smaller_below(lines, near, own)
    for side, other in (("over", near.over), ("under", near.under)):
        relative = {
            "left": (lines.left - lines.left[other]) / unit,
            "right": (lines.right - lines.right[other]) / unit,
            "centre": np.abs(lines.x - lines.x[other]) / unit,
        }
        relative |= {name: own[name] / own[name][other] for name in ("size", "height", "stroke")}
        relative |= {name: own[name][other] for name in ("width", "off_centre", "rise" if side == "over" else "fall")}
        relative["onward"] = own["width"][np.where(other[other] < 0, other, other[other])]
        table |= {f"{side}_{name}": np.where(other < 0, -FAR, values) for name, values in relative.items()}
    sides = [(near.before, near.gap_before), (near.after, near.gap_after)]
    is_before = near.gap_before < near.gap_after
    sides.append((np.where(is_before, near.before, near.after), np.minimum(near.gap_before, near.gap_after)))
    for side, (other, gap) in zip(("before", "after", "beside"), sides, strict=True):
        table[f"{side}_gap"] = np.minimum(gap / unit, FAR)
        for name in ("width", "mass") + ("rise", "fall", "size", "block_lines", "from_top") * (side == "beside"):
            table[f"{side}_{name}"] = np.where(other < 0, -1, table[name][other])
    page = {"lines": count, "pitch": near.pitch / unit, "width": weighted_median(lines.length, lines.length) / unit}
    # Print is straight and flush, and a title page is centred.
    for name in ("slope", "off_centre", "inset", "even", "spacing"):
        page[name] = weighted_median(np.abs(own[name]), lines.length)
    table["more_spacing"] = own["spacing"] - page["spacing"]
    page["ragged"] = np.median(np.abs(own["short"]))
    return table | {f"page_{name}": np.full(count, value) for name, value in page.items()}


def _own(lines: Strips, near: Neighbours, frame: tuple[float, ...]) -> Table:
    unit, pitch, count = lines.unit, near.pitch, len(lines)
    usual = weighted_median(lines.length, lines.length)
    main = lines[lines.length >= 0.7 * usual]
    left, right = np.percentile(main.left, 15), np.percentile(main.right, 85)
    width, top, bottom = max(right - left, unit), main.y.min(), main.y.max()
    owner, place, _ = samples(lines.left, lines.right, unit / 2)
    place -= place.min()
    cover, widths = np.bincount(place), np.bincount(owner)
    order = np.lexsort((lines.y[owner], place))
    above = np.empty(len(order))
    above[order] = np.arange(len(order)) - (cover.cumsum() - cover)[place[order]]
    levels, is_short = np.sort(lines.y), lines.length < 3 * lines.size
    worded, figures = np.sort(lines.y[~is_short]), np.r_[-np.inf, np.sort(lines.y[is_short]), np.inf]
    sizes = (lines.size * ~is_short)[np.argsort(lines.y)]
    largest = np.r_[np.maximum.accumulate(sizes[::-1])[::-1], 0]
    at = np.searchsorted(figures, lines.y)
    to_figure = np.minimum(lines.y - figures[at - 1], figures[at + is_short] - lines.y)
    column_left, column_right = _column(lines, near, usual)
    return {
        "length": lines.length / unit,
        "aspect": lines.length / lines.size,
        "size": lines.size / unit,
        "width": lines.length / usual,
        "slope": np.abs(lines.slope - np.median(main.slope)),
        "start": (lines.left - left) / width,
        "end": (lines.right - right) / width,
        "middle": (lines.x - left) / width,
        "off_centre": np.abs(lines.x - (left + right) / 2) / width,
        "outside": np.maximum(left - lines.x, lines.x - right) / unit,
        "below_top": (lines.y - top) / pitch,
        "above_foot": (bottom - lines.y) / pitch,
        "below_first": (lines.y - levels[0]) / pitch,
        "above_last": (levels[-1] - lines.y) / pitch,
        "higher": np.searchsorted(levels, lines.y - 0.6 * unit),
        "lower": count - np.searchsorted(levels, lines.y + 0.6 * unit),
        "long_higher": np.searchsorted(worded, lines.y - 0.6 * unit),
        "long_lower": len(worded) - np.searchsorted(worded, lines.y + 0.6 * unit),
        "largest_below": largest[np.searchsorted(levels, lines.y, "right")] / unit,
        "page_columns": np.full(count, width / usual),
        "to_figure": np.minimum(to_figure / pitch, FAR),
        "clear": np.maximum(left - lines.right, lines.left - right) / unit,
        "to_edge": np.minimum(lines.left - frame[0], frame[2] - lines.right) / unit,
        "frame_x": np.abs((lines.x - frame[0]) / max(frame[2] - frame[0], 1) - 0.5),
        "frame_y": (lines.y - frame[1]) / max(frame[3] - frame[1], 1),
        "mass": np.bincount(owner, cover[place]) / widths / cover.max(),
        "from_top": np.bincount(owner, above) / widths,
        "from_foot": np.bincount(owner, cover[place] - 1 - above) / widths,
        "rise": np.minimum(near.rise / pitch, FAR),
        "fall": np.minimum(near.fall / pitch, FAR),
        "count_over": near.count_over,
        "count_under": near.count_under,
        "indent": (lines.left - column_left) / unit,
        "short": (column_right - lines.right) / unit,
        "centred": np.abs(lines.x - (column_left + column_right) / 2) / unit,
        "inset": np.minimum(lines.left - column_left, column_right - lines.right) / unit,
        "filled": lines.length / (column_right - column_left),
    }


def _column(lines: Strips, near: Neighbours, usual: float) -> tuple[np.ndarray, np.ndarray]:
    """The ends of the nearest full line below each line, or else above it, or else its own."""
    own, full = np.arange(len(lines)), lines.length > 0.8 * usual
    found = own
    for step in (near.over, near.under):
        step = np.where(step < 0, own, step)
        reached, onward = step, np.where(full, own, step)
        for _ in range(4):
            reached, onward = onward[reached], onward[onward]
        found = np.where(full[reached] & (reached != own), reached, found)
    return lines.left[found], lines.right[found]


def _smaller_below(lines: Strips, near: Neighbours, own: Table) -> Table:
    """Where the running text is followed by smaller writing for the rest of the page, as it is by footnotes."""
    main = np.flatnonzero((own["mass"] > 0.5) & (own["width"] > 0.4))
    main, names = main[np.argsort(lines.y[main])], ("size", "height", "letter", "pitch")
    page, steps = dict.fromkeys((*names, "change", "uneven", "rise", "rule", "lines"), 0.0), np.full(len(lines), -FAR)
    if len(main) > TEXT_LINES:
        pitch = np.minimum(own["rise"], own["fall"])
        sizes = np.nan_to_num([own["size"], own["height"], own["letter"], pitch], nan=1)[:, main]
        sizes, first = np.log(sizes.clip(0.5, 2)), main[TEXT_LINES:]
        above = np.sort(sliding_window_view(sizes[:, :-1], TEXT_LINES, axis=1))
        counts = np.arange(len(first), 0, -1)
        changes = sizes[:, : TEXT_LINES - 1 : -1].cumsum(axis=1)[:, ::-1] / counts - above[..., 1:-1].mean(axis=2)
        uneven = (above[..., -1] - above[..., 0]).mean(axis=0)
        rise = (lines.y[first] - lines.y[main[TEXT_LINES - 1 : -1]]) / near.pitch
        change = np.median(changes, axis=0)
        at = int((change * rise.clip(1, 2) ** 2 * counts.clip(0, 6) ** 0.5 / (uneven + 0.1)).argmin())
        found = *changes[:, at], change[at], uneven[at], rise[at], own["rule_over"][first[at]], counts[at]
        page, steps = dict(zip(page, found, strict=True)), (lines.y - lines.y[first[at]]) / near.pitch
    return {f"foot_{name}": np.where(steps > -0.5, value, 0) for name, value in page.items()} | {"foot_below": steps}


def blocks_of(lines: Strips, near: Neighbours) -> np.ndarray:
    """For each line the number of its block: lines one under the other, evenly spaced."""
    upper, lower = near.chains(1.45 * near.pitch)
    step = near.fall[upper]
    even = step < 1.3 * np.minimum(near.rise[upper], near.fall[lower])
    return components(len(lines), upper[even], lower[even])


def _blocks(lines: Strips, near: Neighbours, own: Table) -> Table:
    blocks = blocks_of(lines, near)
    order, counts, lengths = np.lexsort((lines.y, blocks)), np.bincount(blocks), np.bincount(blocks, lines.length)
    starts = counts.cumsum() - counts
    first, last = order[starts], order[starts + counts - 1]
    table = {
        "lines": counts,
        "share": lengths / lengths.sum(),
        "width": np.maximum.reduceat(own["width"][order], starts),
        "pitch": (lines.y[last] - lines.y[first]) / np.maximum(counts - 1, 1) / near.pitch,
    }
    table |= {name: own[name][first] for name in ("rise", "from_top", "rule_over")}
    table |= {name: own[name][last] for name in ("fall", "from_foot")}
    for name in ("size", "mass", "outside", "inset", "height", "stroke", "dark", "letter"):
        table[name] = np.bincount(blocks, own[name] * lines.length) / lengths
    before = np.argsort(order) - starts[blocks]
    table = {f"block_{name}": values[blocks] for name, values in table.items()}
    return table | {"block_before": before, "block_after": counts[blocks] - 1 - before, BLOCK: blocks}


def ink_features(ink: Ink) -> np.ndarray:
    """A row for each of the lines that `ink` was made with. Sizes are relative to the page's usual ones."""
    lines, unit, count = ink.lines, ink.unit, len(ink.lines)
    chosen = (ink.mark_lines >= 0) & ~ink.is_dot
    owner, areas = ink.mark_lines[chosen], ink.areas[chosen]
    widths, heights = (ink.marks[chosen, 2:] - ink.marks[chosen, :2]).T

    def mean(values: np.ndarray) -> np.ndarray:
        return (np.bincount(owner, values * widths, count) + 1e-3) / (np.bincount(owner, widths, count) + 1)

    height = mean(heights)
    sizes = [(np.bincount(owner, areas, count) + 1e-3) / lines.length / lines.size, height]
    marks, inked = np.bincount(owner, minlength=count), np.bincount(owner, widths, count)
    sizes += [mean(areas / (widths + heights)), ink.darkness + 1e-3, (inked + 1) / np.maximum(marks, 1)]
    sizes = [values / weighted_median(values, lines.length) for values in sizes]
    even, tallest = mean(np.abs(heights - height[owner])) / height, np.zeros(count)
    np.maximum.at(tallest, owner, heights / unit)
    line, start, stop = ink.spaces
    widest, _ = nearest(count, line, np.arange(len(line)), start - stop)
    start, stop = np.r_[start, 0][widest], np.r_[stop, 0][widest]
    end_part = np.where(widest < 0, 0, np.minimum(start - lines.left, lines.right - stop))
    shapes = [inked / lines.length, even, marks, tallest, (stop - start) / unit, end_part / unit]

    rules = ink.horizontal[ink.horizontal.length > 3 * unit]
    both = lines + rules
    upper, lower = both.stacked(unit)
    drops = both.drop(upper, lower) / unit
    over, under = (upper >= count) & (lower < count), (upper < count) & (lower >= count)
    rule, rise = nearest(count, lower[over], upper[over], drops[over])
    _, fall = nearest(count, upper[under], lower[under], drops[under])
    inner = rules[(rules.y > np.percentile(lines.y, 15)) & (rules.y < lines.y.max())]
    above = np.minimum(lines.y - inner.y.max(initial=-np.inf), FAR * unit) / unit

    length = np.where(rule < 0, 0, both.length[rule] / weighted_median(lines.length, lines.length))
    return np.column_stack([*sizes, *shapes, np.minimum(rise, FAR), length, np.minimum(fall, FAR), above])
