"""Groups lines into regions, and puts both in reading order.

`arrange` is what a segmenter does by itself. `column_order` serves the layout stage, which knows the lines' types.
"""

import heapq
from collections.abc import Callable, Sequence
from dataclasses import replace

import cv2
import numpy as np

from ocrd_histclf.domain import Line, Page, Points, Region
from ocrd_histclf.domain.geometry import bounds, thickness
from ocrd_histclf.geometry.strips import Strips, weighted_median

Divided = Callable[[Line, Line], bool]
"""Whether something on the page parts a line from the one below it."""
WIDEST_LEADING = 1.2
"""Lines of one region have at most this many of their thicknesses between them."""
FEWEST_ROWS = 4
"""A page with fewer rows of lines side by side has no columns."""
WITH_LINES = ("text", "table")
LEVEL = np.eye(2)


def arrange(lines: Sequence[Line], others: Sequence[Region] = (), divided: Divided | None = None) -> tuple[Region, ...]:
    """Text regions for the lines, together with `others`, with new ids.

    They come as they are read: down each column, then on to the right, then below what spans the columns.
    """
    level = _levelling([line.outline for line in lines])
    regions = [*(text_region(group, level) for group in _groups(lines, level, divided)), *others]
    boxes = _boxes([region.outline for region in regions], level)
    return numbered([regions[index] for index in _cut(boxes, np.arange(len(regions)))])


def from_the_right(regions: Sequence[Region], orientation: float | None) -> tuple[Region, ...]:
    """The regions of a page in the order of `arrange`, but with the columns from right to left."""
    mirrored = cv2.getRotationMatrix2D((0, 0), -(orientation or 0.0), 1)[:, :2] * [[-1], [1]]
    boxes = _boxes([region.outline for region in regions], mirrored)
    return tuple(regions[index] for index in _cut(boxes, np.arange(len(regions))))


def numbered(regions: Sequence[Region], prefix: str = "r") -> tuple[Region, ...]:
    """The regions with the ids r1, r2, ..., their lines with r1_l1, ..., and the regions in them with r1_r1, ..."""
    return tuple(
        _with_lines(replace(r, id=f"{prefix}{n}", regions=numbered(r.regions, f"{prefix}{n}_r")), r.lines)
        for n, r in enumerate(regions, 1)
    )


def renumbered(page: Page) -> Page:
    """The page with the ids that `numbered` gives."""
    regions = numbered(page.regions)
    pairs = zip(*((inner.id for r in own for inner in r.walk()) for own in (page.regions, regions)), strict=True)
    return replace(page, regions=regions, order=page.order and page.order.renamed(dict(pairs)))


def writing_angle(lines: Sequence[Line]) -> float:
    """The clockwise turn that levels most of the baselines. Without any, that which levels the outlines."""
    runs = np.array([own[-1] - own[0] for line in lines if (own := line.baseline) is not None and len(own) > 1])
    if not len(runs):
        level = _levelling([line.outline for line in lines])
        return -float(np.degrees(np.arctan2(level[0, 1], level[0, 0])))
    runs = runs if np.abs(runs[:, 0]).sum() < np.abs(runs[:, 1]).sum() else runs * np.sign(runs[:, :1] + 0.5)
    return -weighted_median(np.degrees(np.arctan2(runs[:, 1], runs[:, 0])), np.hypot(*runs.T))


def column_order(strips: Strips, unit: float, pitch: float) -> list[int]:
    """The order of the lines, rules and pictures of running text: down each column, then on to the right.

    Each waits for all that lie right over it, so whatever spans several columns comes after all of them.
    """
    count, strips = len(strips), _widened(strips, unit, pitch) + _blank_bands(strips, unit, pitch)
    upper, lower = strips.stacked(unit)
    follows = (strips.drop(upper, lower) < 2 * pitch) & (np.abs(strips.left[upper] - strips.left[lower]) < 4 * unit)
    starts, waits = np.searchsorted(upper, np.arange(len(strips) + 1)), np.bincount(lower, minlength=len(strips))
    lefts, highest = strips.left.tolist(), iter(np.argsort(strips.y, kind="stable").tolist())
    ready = [(True, lefts[index], index) for index in np.flatnonzero(waits == 0).tolist()]
    heapq.heapify(ready)
    order: dict[int, None] = {}
    while len(order) < len(strips):
        index = heapq.heappop(ready)[2] if ready else next(highest)  # lines that cross wait for one another
        if index in order:
            continue
        order[index], edges = None, slice(starts[index], starts[index + 1])
        waits[lower[edges]] -= 1
        free = [
            (other, near) for other, near in zip(lower[edges].tolist(), follows[edges], strict=True) if not waits[other]
        ]
        for other, near in free:
            heapq.heappush(ready, (not (near and len(free) == 1), lefts[other], other))
    return [index for index in order if index < count]


def _blank_bands(strips: Strips, unit: float, pitch: float) -> Strips:
    """A strip in each blank band across the page at which the columns change, as they do under a masthead."""
    strips = strips[strips.size > 0.3 * unit]
    order = np.argsort(strips.boxes[:, 1])
    tops, reach = strips.boxes[order, 1], np.maximum.accumulate(strips.boxes[order, 3])
    ys = ((tops[1:] + reach[:-1]) / 2)[tops[1:] - reach[:-1] > 0.5 * pitch]
    upper, lower = strips.stacked(unit)
    bands, is_long = np.searchsorted(ys, strips.y), strips.length > 4 * unit
    chosen = (bands[lower] == bands[upper] + 1) & is_long[upper] & is_long[lower]
    changes = np.zeros(len(ys), bool)
    for own, other, shift in ((upper[chosen], lower[chosen], 0), (lower[chosen], upper[chosen], 1)):
        first_end, last_start = np.full(len(strips), np.inf), np.full(len(strips), -np.inf)
        np.minimum.at(first_end, own, strips.right[other])
        np.maximum.at(last_start, own, strips.left[other])
        changes[bands[first_end < last_start + unit / 2] - shift] = True
    return Strips.of_rows((strips.left.min(), strips.right.max(), y, y, 1) for y in ys[changes].tolist())


def _widened(strips: Strips, unit: float, pitch: float) -> Strips:
    """What stands alone in its row is made as wide as the page, unless it is only the end of a longer column."""
    first, second = strips.abreast(unit, np.maximum(0.42 * pitch, 0.4 * strips.size))
    alone, ranks = ~np.isin(np.arange(len(strips)), [first, second]), np.argsort(strips.y, kind="stable")
    first, second = np.array([first, second])[:, np.argsort(strips.y[first] + strips.y[second], kind="stable")]
    rows, wide = (strips.y[first] + strips.y[second]) / 2, np.zeros(len(strips), bool)
    is_line = (strips.length > 3 * unit) & (strips.size < 2.5 * unit) & (strips.size > 0.3 * unit)
    has_columns = np.count_nonzero(is_line[first] & is_line[second]) >= FEWEST_ROWS
    wide |= alone & (not has_columns)
    for run in np.split(ranks, np.flatnonzero(np.diff(alone[ranks])) + 1) if has_columns else ():
        if len(run) and alone[run[0]]:
            at = int(np.searchsorted(rows, strips.y[run[0]]))
            near = slice(max(at - 12, 0), at + 12)
            one, other = strips[first[near]], strips[second[near]]
            left, middle, right = (side[run, None] for side in (strips.left, strips.x, strips.right))
            across = (left < one.right - unit / 2) & (right > other.left + unit / 2)
            between = (left > one.x) & (right < other.x) & (np.abs(middle - (one.right + other.left) / 2) < unit)
            spanning = np.flatnonzero((across | between).any(axis=1))
            # What follows the last spanning line may be the top of a column that begins higher than the others.
            wide[run[: spanning.max(initial=-1) + 1] if at < len(rows) else run] = len(spanning) > 0
    if not wide.any():
        return strips
    ends = np.where(wide, strips.left.min(), strips.left), np.where(wide, strips.right.max(), strips.right)
    slope = np.median(strips.slope)
    heights = [
        np.where(wide, strips.y + slope * (x - strips.x), y)
        for x, y in zip(ends, (strips.left_y, strips.right_y), strict=True)
    ]
    return Strips(ends[0], ends[1], heights[0], heights[1], strips.size)


def distribute(lines: Sequence[Line], regions: Sequence[Region]) -> tuple[Region, ...]:
    """The given regions, each of text or a table with the lines that lie in it, cut at its edges."""
    from ocrd_histclf.geometry.polygons import assign_lines  # shapely is not needed to find lines

    wanted = [region for region in regions if region.kind in WITH_LINES]
    shares = dict(zip(wanted, assign_lines(lines, [region.outline for region in wanted]), strict=True))
    return tuple(_with_lines(r, _in_order(shares[r], r.kind)) if r in shares else r for r in regions)


def _in_order(lines: Sequence[Line], kind: str) -> list[Line]:
    if kind == "table" and lines:
        outlines = [line.outline for line in lines]
        return [lines[index] for index in _rows(_boxes(outlines, _levelling(outlines)), np.arange(len(lines)))]
    return [line for region in arrange(lines) for line in region.lines]


def _with_lines(region: Region, lines: Sequence[Line]) -> Region:
    return replace(region, lines=tuple(replace(line, id=f"{region.id}_l{n}") for n, line in enumerate(lines, 1)))


def _levelling(outlines: Sequence[Points]) -> np.ndarray:
    """The rotation that takes out the usual tilt of the outlines."""
    boxes = [cv2.minAreaRect(np.float32(outline)) for outline in outlines if len(outline)]
    angles = sorted(((angle + 45) % 90 - 45, max(size)) for _, size, angle in boxes) or [(0.0, 1.0)]
    lengths = np.cumsum([length for _, length in angles])
    return cv2.getRotationMatrix2D((0, 0), angles[np.searchsorted(lengths, lengths[-1] / 2)][0], 1)[:, :2]


def _boxes(outlines: Sequence[Points], level: np.ndarray) -> np.ndarray:
    return np.array([bounds(points @ level.T) if len(points) else (0,) * 4 for points in outlines]).reshape(-1, 4)


def _groups(lines: Sequence[Line], level: np.ndarray, divided: Divided | None) -> list[list[Line]]:
    """Chains of lines, each the only one right under the last. A line over two columns so belongs to neither."""
    boxes = _boxes([line.outline for line in lines], level)
    sizes = np.array([thickness(line.outline) for line in lines])
    under = [_next_row(boxes, sizes, index, 1) for index in range(len(lines))]
    over = [_next_row(boxes, sizes, index, -1) for index in range(len(lines))]
    chain_of: dict[int, list[int]] = {}
    chains = []
    for index in np.argsort(boxes[:, 1] + boxes[:, 3], kind="stable").tolist():
        last = over[index][0] if len(over[index]) == 1 else None
        if (
            last in chain_of
            and under[last] == [index]
            and 0.55 < sizes[last] / max(sizes[index], 1e-3) < 1.8
            and not (divided and divided(lines[last], lines[index]))
        ):
            chain_of[index] = chain_of[last]
        else:
            chains.append(chain_of.setdefault(index, []))
        chain_of[index].append(index)
    return [[lines[index] for index in chain] for chain in chains]


def _next_row(boxes: np.ndarray, sizes: np.ndarray, index: int, direction: int) -> list[int]:
    """The lines that touch the space right under (1) or over (-1) a line."""
    left, top, right, bottom = boxes.T
    shared = np.minimum(right, right[index]) - np.maximum(left, left[index])
    distance = direction * (top + bottom - top[index] - bottom[index]) / 2
    size = (sizes + sizes[index]) / 2
    overlapping = shared > np.minimum(1.5 * size, 0.5 * np.minimum(right - left, right[index] - left[index]))
    near = np.flatnonzero(overlapping & (distance > 0.3 * size) & (distance < (1 + WIDEST_LEADING) * size))
    return near[distance[near] < distance[near].min(initial=np.inf) + 0.5 * size[near]].tolist()


def text_region(lines: Sequence[Line], level: np.ndarray = LEVEL) -> Region:
    """An outline in steps around the lines, two pixels wider so that rounding leaves them inside."""
    left, top, right, bottom = (_boxes([line.outline for line in lines], level) + np.array([-2, -2, 2, 2])).T
    size = np.median(bottom - top)
    ys = np.unique([top, bottom])
    sides = []
    for sign, reach in ((1, right), (-1, -left)):
        reach = np.where(reach > reach.max() - size, reach.max(), reach)
        xs = sign * np.minimum(_most_before(top, reach, ys[1:]), _most_before(-bottom, reach, -ys[:-1]))
        steps = np.flatnonzero(np.diff(xs)) + 1
        sides.append(np.column_stack([xs[np.r_[0, steps]].repeat(2), ys[np.r_[0, steps.repeat(2), -1]]])[::sign])
    return Region("", (np.vstack(sides) @ level).astype(np.float32), "text", tuple(lines))


def _most_before(keys: np.ndarray, values: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """For each limit, the greatest of the values whose keys are below it."""
    order = np.argsort(keys)
    return np.maximum.accumulate(values[order])[np.searchsorted(keys[order], limits) - 1]


def _cut(boxes: np.ndarray, members: np.ndarray) -> list[int]:
    """Order by cutting at clear gaps: into columns where possible, or else into bands of the same columns."""
    order: list[int] = []
    waiting = [members]
    while waiting:
        members = waiting.pop()
        parts = _columns(boxes, members) if len(members) > 1 else [members]
        if len(parts) == 1 and len(members) > 1:
            parts = _bands(boxes, members)
        if len(parts) > 1:
            waiting += parts[::-1]
        else:
            order += _by_precedence(boxes, members)
    return order


def _split(boxes: np.ndarray, members: np.ndarray, axis: int) -> list[np.ndarray]:
    """Runs of boxes with gaps between them. Boxes may overlap a little, as neighbouring outlines do."""
    low, high = boxes[members][:, [axis, axis + 2]].T
    slack = np.minimum(0.25 * (high - low), np.median(high - low) * (0.04, 0.25)[axis])
    ranks = np.argsort(low + slack, kind="stable")
    reach = np.maximum.accumulate((high - slack)[ranks])
    return np.split(members[ranks], np.flatnonzero((low + slack)[ranks][1:] > reach[:-1]) + 1)


def _columns(boxes: np.ndarray, members: np.ndarray) -> list[np.ndarray]:
    """Columns, if they stand side by side. What lies wholly higher than its neighbour is not one."""
    parts = _split(boxes, members, 0)
    tops, bottoms = np.array([(boxes[part, 1].min(), boxes[part, 3].max()) for part in parts]).T
    return parts if (bottoms[1:] > tops[:-1]).all() else [members]


def _bands(boxes: np.ndarray, members: np.ndarray) -> list[np.ndarray]:
    """Rows, joined again while they share a gutter, so that gaps which happen to be level do not cut columns."""
    bands: list[np.ndarray] = []
    for row in _split(boxes, members, 1):
        if bands and len(_columns(boxes, bands[-1])) > 1 and len(_columns(boxes, np.append(bands[-1], row))) > 1:
            bands[-1] = np.append(bands[-1], row)
        else:
            bands.append(row)
    return bands


def _by_precedence(boxes: np.ndarray, members: np.ndarray) -> list[int]:
    """For blocks that no straight cut parts: take the leftmost of those with nothing over or to the left of them."""
    left, top, right, bottom = boxes[members].T
    shared = np.minimum.outer(right, right) - np.maximum.outer(left, left)
    stacked = shared > 0.2 * np.minimum.outer(right - left, right - left)
    beside = ~stacked & (np.minimum.outer(bottom, bottom) > np.maximum.outer(top, top))
    before = (stacked & np.less.outer(top + bottom, top + bottom)) | (beside & np.less.outer(left, left))
    waits, order = before.sum(axis=0, dtype=float), []
    for _ in members:
        index = np.lexsort((left, waits))[0]
        order.append(int(members[index]))
        waits -= before[index]
        waits[index] = np.inf
    return order


def _rows(boxes: np.ndarray, members: np.ndarray) -> list[int]:
    return [int(index) for row in _split(boxes, members, 1) for index in _cut(boxes, row)]
