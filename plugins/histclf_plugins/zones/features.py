"""What the trees are told about a line: its place, its neighbours, its block and its ink."""

import numpy as np

from histclf_plugins.zones.ink import Ink
from ocrd_histclf.geometry.strips import Neighbours, Strips, components, members, nearest, samples, weighted_median

FAR = 60.0
"""In thicknesses of the usual line: the distance of a neighbour that is not there."""
INK_FEATURES = ("density", "height", "stroke", "even", "rule_over", "rule_length", "rule_under", "rule_above", "gap")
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
    table = own | _blocks(lines, near, own)
    for side, other in (("over", near.over), ("under", near.under)):
        relative = {
            "left": (lines.left - lines.left[other]) / unit,
            "right": (lines.right - lines.right[other]) / unit,
            "centre": np.abs(lines.x - lines.x[other]) / unit,
            "size": lines.size / lines.size[other],
            "height": own["height"] / own["height"][other],
        }
        relative |= {name: own[name][other] for name in ("width", "off_centre", "rise" if side == "over" else "fall")}
        table |= {f"{side}_{name}": np.where(other < 0, -FAR, values) for name, values in relative.items()}
    sides = [(near.before, near.gap_before), (near.after, near.gap_after)]
    is_before = near.gap_before < near.gap_after
    sides.append((np.where(is_before, near.before, near.after), np.minimum(near.gap_before, near.gap_after)))
    for side, (other, gap) in zip(("before", "after", "beside"), sides, strict=True):
        table[f"{side}_gap"] = np.minimum(gap / unit, FAR)
        for name in ("width", "mass") + ("rise", "fall", "size", "block_lines", "from_top") * (side == "beside"):
            table[f"{side}_{name}"] = np.where(other < 0, -1, table[name][other])
    page = {"lines": count, "pitch": near.pitch / unit, "width": weighted_median(lines.length, lines.length) / unit}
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
    levels = np.sort(lines.y)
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


def blocks_of(lines: Strips, near: Neighbours) -> np.ndarray:
    """For each line the number of its block: lines one under the other, evenly spaced."""
    upper, lower = near.chains(1.45 * near.pitch)
    step = near.fall[upper]
    even = step < 1.3 * np.minimum(near.rise[upper], near.fall[lower])
    return components(len(lines), upper[even], lower[even])


def _blocks(lines: Strips, near: Neighbours, own: Table) -> Table:
    names = "lines share width size pitch rise fall mass outside top foot inset height stroke rule".split()  # noqa: SIM905
    rows, place, total = np.zeros((len(lines), len(names))), np.zeros((2, len(lines))), lines.length.sum()
    blocks = blocks_of(lines, near)
    for block in members(blocks, lines.y):
        first, last, weights = block[0], block[-1], lines.length[block] / lines.length[block].sum()
        mean = {name: own[name][block] @ weights for name in ("size", "mass", "outside", "inset", "height", "stroke")}
        pitch = (lines.y[last] - lines.y[first]) / max(len(block) - 1, 1) / near.pitch
        rows[block] = (
            *(len(block), lines.length[block].sum() / total, own["width"][block].max(), mean["size"], pitch),
            *(own["rise"][first], own["fall"][last], mean["mass"], mean["outside"], own["from_top"][first]),
            *(own["from_foot"][last], mean["inset"], mean["height"], mean["stroke"], own["rule_over"][first]),
        )
        place[:, block] = np.arange(len(block)), np.arange(len(block))[::-1]
    table = {f"block_{name}": values for name, values in zip(names, rows.T, strict=True)}
    return table | {"block_before": place[0], "block_after": place[1], BLOCK: blocks}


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
    sizes.append(mean(areas / (widths + heights)))
    sizes = [values / weighted_median(values, lines.length) for values in sizes]
    even = mean(np.abs(heights - height[owner])) / height

    rules = ink.horizontal[ink.horizontal.length > 3 * unit]
    both = lines + rules
    upper, lower = both.stacked(unit)
    drops = both.drop(upper, lower) / unit
    over, under = (upper >= count) & (lower < count), (upper < count) & (lower >= count)
    rule, rise = nearest(count, lower[over], upper[over], drops[over])
    _, fall = nearest(count, upper[under], lower[under], drops[under])
    inner = rules[(rules.y > np.percentile(lines.y, 15)) & (rules.y < lines.y.max())]
    above = np.minimum(lines.y - inner.y.max(initial=-np.inf), FAR * unit) / unit

    phrases = ink.phrases
    gaps = (lines.length - np.bincount(phrases.line, phrases.strips.length, count)) / unit
    length = np.where(rule < 0, 0, both.length[rule] / weighted_median(lines.length, lines.length))
    return np.column_stack([*sizes, even, np.minimum(rise, FAR), length, np.minimum(fall, FAR), above, gaps])
