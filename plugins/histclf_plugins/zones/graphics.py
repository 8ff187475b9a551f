"""What is not running text, by rule: drop capitals, separators and staves of music."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from histclf_plugins.zones.ink import Ink
from ocrd_histclf.domain import Points, Region
from ocrd_histclf.domain.geometry import bounds, rectangle
from ocrd_histclf.geometry.strips import Strips, components, members, weighted_median

MOST_INITIALS = MOST_BARRIERS = 60
# In thicknesses of the usual line:
SMALLEST_INITIAL, LARGEST_INITIAL = 1.55, 12
SHORTEST_SEPARATOR = 3.5
SHORTEST_STAFF = 7


@dataclass(frozen=True)
class Initial:
    outline: Points
    first: int
    """The line that it begins."""
    line: int | None = None
    """The line that the segmenter made of it."""
    picture: Region | None = None


def find_initials(ink: Ink, pitch: float, free: np.ndarray, pictures: Sequence[Region]) -> list[Initial]:
    """Large letters with lines right beside them. The segmenter may have seen a line, a picture or nothing."""
    lines, unit = ink.lines, ink.unit
    large = np.flatnonzero(free & (lines.size > SMALLEST_INITIAL * unit) & (lines.length < 1.8 * lines.size))
    heights = ink.marks[:, 3] - ink.marks[:, 1]
    loose = np.flatnonzero((heights > SMALLEST_INITIAL * unit) & (ink.mark_lines < 0))
    loose = loose[ink.areas[loose] > 0.12 * heights[loose] ** 2]
    candidates: list[tuple[Sequence[float], int | None, Region | None]] = [
        *((_inked_box(ink, n), n, None) for n in large.tolist()[:MOST_INITIALS]),
        *((bounds(picture.outline), None, picture) for picture in pictures[:MOST_INITIALS]),
        *((ink.marks[n], None, None) for n in loose[np.argsort(-ink.areas[loose])][:MOST_INITIALS]),
    ]
    found: dict[int, Initial] = {}
    taken = np.zeros((0, 4))
    for (left, top, right, bottom), line, picture in candidates:
        shape = (right - left) / max(bottom - top, 1)
        is_covered = ((taken[:, :2] < (right, bottom)) & (taken[:, 2:] > (left, top))).all(axis=1).any()
        taken = np.vstack([taken, (left, top, right, bottom)]) if picture else taken
        if is_covered or bottom - top > LARGEST_INITIAL * unit or not (0.7 < shape < 1.4 if picture else shape < 1.8):
            continue
        text, start = free & (lines.length > 3 * unit) & (lines.size < 0.7 * (bottom - top)), lines.left_y
        beside = (
            text
            & (np.abs(lines.left - right - 0.4 * unit) < 1.2 * unit)
            & (start > top - 0.3 * unit)
            & (start < bottom)
        )
        wraps = (
            text
            & (np.abs(lines.left - left) < 1.5 * unit)
            & (start > bottom - 0.3 * unit)
            & (start < bottom + 2 * pitch)
        )
        first = int(np.where(beside, start, np.inf).argmin())
        is_dropped = beside.sum() > 1 and start[first] < top + 1.3 * pitch and wraps.any()
        if (
            beside.any()
            and (is_dropped or (line is not None and (beside.sum() > 1 or wraps.any())))
            and first not in found
        ):
            found[first] = Initial(rectangle(left, top, right, bottom), first, line, picture)
            taken = np.vstack([taken, (left, top, right, bottom)])
    return list(found.values())


def _inked_box(ink: Ink, line: int) -> Sequence[float]:
    marks = ink.marks[(ink.mark_lines == line) & ~ink.is_dot]
    marks = marks[marks[:, 3] - marks[:, 1] > 0.4 * ink.lines.size[line]]
    return (*marks[:, :2].min(axis=0), *marks[:, 2:].max(axis=0)) if len(marks) else ink.lines.boxes[line]


def find_staves(ink: Ink) -> list[Region]:
    """Four to six long rules, evenly spaced and closer than lines of writing."""
    unit = ink.unit
    rules = ink.horizontal[ink.horizontal.length > SHORTEST_STAFF * unit]
    upper, lower = rules.stacked(unit)
    steps = rules.drop(upper, lower)
    close = (steps > 0.15 * unit) & (steps < 0.8 * unit)
    groups, staves = components(len(rules), upper[close], lower[close]), []
    for edges in members(groups[upper[close]]):
        own = rules[np.union1d(upper[close][edges], lower[close][edges])]
        step, level = np.median(steps[close][edges]), own.y - np.median(own.slope) * own.x
        count = np.ptp(level) / step + 1
        even = np.abs(steps[close][edges] - step) < 0.25 * step
        if 3.6 < count < 6.5 and len(own) >= 4 and even.mean() >= 0.75 and ink.is_clear(own).mean() > 0.5:
            staves.append((own.left.min(), own.boxes[:, 1].min() - step, own.right.max(), own.boxes[:, 3].max() + step))
    return [Region("", rectangle(*box), "music") for box in staves]


def find_separators(ink: Ink, paper: Sequence[float], covered: Sequence[Region]) -> tuple[list[Region], Strips]:
    """The rules among the text that are not part of a `covered` region, and the horizontal ones as strips."""
    unit, boxes = ink.unit, [bounds(region.outline) for region in covered if len(region.outline)]
    text = (*ink.lines.boxes[:, :2].min(axis=0), *ink.lines.boxes[:, 2:].max(axis=0))
    regions, kept = [], []
    for vertical, rules in enumerate((ink.horizontal, ink.vertical)):
        x, y = (rules.y, rules.x) if vertical else (rules.x, rules.y)
        room = 0, (0 if vertical else 2 * unit)
        keep = _inside(x, y, text, room) & _inside(x, y, paper, (-unit, -unit)) & ink.is_clear(rules, bool(vertical))
        keep &= rules.length > SHORTEST_SEPARATOR * unit * (2 if vertical else 1)
        for box in boxes:
            keep &= ~_inside(x, y, box, (unit / 2, unit / 2))
        kept.append(own := rules[keep])
        for left, right, left_y, right_y, size in zip(
            own.left, own.right, own.left_y, own.right_y, own.size, strict=True
        ):
            half = size / 2 + 2
            outline = np.array(
                [(left, left_y - half), (right, right_y - half), (right, right_y + half), (left, left_y + half)]
            )
            regions.append(Region("", (outline[:, ::-1] if vertical else outline).astype(np.float32), "separator"))
    return regions, kept[0]


def barriers(rules: Strips, lines: Strips, pitch: float) -> Strips:
    """Horizontal rules as they part the columns: pieces in one row are one, and go on where no text is in the way."""
    first, second = rules.abreast(lines.unit, 0.3 * pitch)
    close = rules.left[second] - rules.right[first] < 3 * lines.unit
    groups = members(components(len(rules), first[close], second[close]), rules.left)
    rules = Strips.of_rows(
        (rules.left[g[0]], rules.right[g[-1]], rules.left_y[g[0]], rules.right_y[g[-1]], 1) for g in groups
    )
    rows = [list(row) for row in rules.rows]
    across = np.flatnonzero(rules.length > 1.6 * weighted_median(lines.length, lines.length))
    for n in across[:MOST_BARRIERS].tolist():
        blocking = lines[np.abs(lines.y - rules.y_at(n, lines.x)) < 0.6 * pitch]
        left = min(blocking.right[blocking.x < rules.left[n]].max(initial=lines.left.min()), rules.left[n])
        right = max(blocking.left[blocking.x > rules.right[n]].min(initial=lines.right.max()), rules.right[n])
        rows[n][:4] = left, right, float(rules.y_at(n, left)), float(rules.y_at(n, right))
    return Strips.of_rows(rows)


def is_covered(region: Region, others: Sequence[Region]) -> bool:
    """Whether the others' boxes cover much of the region's."""
    boxes = np.array([bounds(other.outline) for other in others if len(other.outline)]).reshape(-1, 4)
    box = np.array(bounds(region.outline) if len(region.outline) else (0, 0, 0, 0))
    shared = (np.minimum(boxes[:, 2:], box[2:]) - np.maximum(boxes[:, :2], box[:2])).clip(0).prod(axis=1)
    return bool(shared.sum() > 0.4 * (box[2:] - box[:2]).prod())


def _inside(x: np.ndarray, y: np.ndarray, box: Sequence[float], room: Sequence[float]) -> np.ndarray:
    return (x > box[0] - room[0]) & (x < box[2] + room[0]) & (y > box[1] - room[1]) & (y < box[3] + room[1])
