"""Puts the typed lines of one page in order, and groups them into regions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ocrd_histclf.domain import Line, Region
from ocrd_histclf.domain.geometry import bounds
from ocrd_histclf.geometry.reading_order import column_order, text_region
from ocrd_histclf.geometry.strips import Neighbours, Strips, components, members
from ocrd_histclf.kits.line_parts import joined

HEAD = ("page-number", "header")
APART = ("marginalia", "footnote", "endnote")
FOOT = ("footer", "signature-mark", "catch-word")
TALLEST_HOLE = 7
"""In rows."""
NEAREST_GAPS = 48


@dataclass(frozen=True, eq=False)
class Row:
    """Lines of one type that are read as one, or else a region without running text, or else a rule."""

    strip: Sequence[float]
    """A row of `Strips`."""
    type: str = ""
    lines: tuple[Line, ...] = ()
    region: Region | None = None
    initial: Region | None = None
    """The drop capital that it begins with."""
    stays: bool = False
    """It is a note that is read where it stands, since it interrupts nothing."""

    @classmethod
    def of_line(cls, line: Line, name: str) -> "Row":
        return cls(Strips.of_lines([line]).rows[0], name, (line,))

    @classmethod
    def of_region(cls, region: Region) -> "Row":
        left, top, right, bottom = bounds(region.outline) if len(region.outline) else (0, 0, 1, 1)
        return cls((left, right, (top + bottom) / 2, (top + bottom) / 2, bottom - top), region=region)


def gutters(gaps: Strips, xs: np.ndarray, ys: np.ndarray, reach: float) -> np.ndarray:
    """For each place, how many of the nearest gaps between lines lie right over it and right under it."""
    order = np.argsort(gaps.y)
    ranks = np.searchsorted(gaps.y[order], ys)[:, None] + np.arange(-NEAREST_GAPS, NEAREST_GAPS)
    near = np.r_[order, -1][np.where((ranks >= 0) & (ranks < len(order)), ranks, -1)]
    left, right, y = (np.r_[values, np.inf][near] for values in (gaps.left, gaps.right, gaps.y))
    found = (left < xs[:, None]) & (xs[:, None] < right) & (np.abs(y - ys[:, None]) < reach)
    return found.reshape(len(xs), 2, NEAREST_GAPS).sum(axis=2)


@dataclass(frozen=True)
class Flow:
    unit: float
    pitch: float
    right_to_left: bool
    mend: bool

    def regions(self, rows: Sequence[Row]) -> list[Region]:
        """The heads of the page, its running text, its notes, and what stands at its foot."""
        rows = self._in_place(rows)
        running = [row for row in rows if row.stays or row.type not in HEAD + APART + FOOT]
        middle = np.median([row.strip[2] for row in running]) if running else np.inf
        high = [row for row in rows if row.type in HEAD and row.strip[2] < middle]
        feet = [row for row in rows if row.type in FOOT or (row.type in HEAD and row.strip[2] >= middle)]
        notes = ([row for row in rows if row.type == name and not row.stays] for name in APART)
        columns = (self._ordered(part) for part in (self._across(running), *notes) if part)
        heads = (self._by_rows([row for row in high if row.type == name]) for name in HEAD)
        parts = [*heads, *columns, self._by_rows(feet)]
        return [region for part in parts if part for region in self._grouped(part)]

    def _in_place(self, rows: Sequence[Row]) -> list[Row]:
        """The rows, with what follows from the running text around each note."""
        strips = self._strips(rows)
        is_text = np.array([bool(row.lines) and row.type not in HEAD + APART + FOOT for row in rows], bool)
        if not is_text.any():
            return [replace(row, type="paragraph") if row.type in APART and row.lines else row for row in rows]
        ys = np.r_[-np.inf, np.sort(strips.y[is_text]), np.inf]
        at = np.searchsorted(ys, strips.y)
        is_alone = np.minimum(strips.y - ys[at - 1], ys[at] - strips.y) > 0.8 * self.pitch
        is_alone &= (strips.x > np.percentile(strips.left[is_text], 20)) & (strips.x < strips.right[is_text].max())
        upper, lower = strips.stacked(self.unit)
        over_text = np.zeros(len(rows), bool)
        for one, other in sorted(zip(upper.tolist(), lower.tolist(), strict=True), key=lambda pair: -strips.y[pair[0]]):
            over_text[one] |= over_text[other] or (is_text[other] and strips.length[other] > 8 * self.unit)
        return [
            replace(row, type="paragraph")
            if row.type == "footnote" and over
            else replace(row, stays=row.type == "marginalia" and bool(row.lines and alone))
            for row, alone, over in zip(rows, is_alone.tolist(), over_text.tolist(), strict=True)
        ]

    def _strips(self, rows: Sequence[Row]) -> Strips:
        strips = Strips.of_rows(row.strip for row in rows)
        return strips.mirrored() if self.right_to_left else strips

    def _ordered(self, rows: Sequence[Row]) -> list[Row]:
        return [rows[index] for index in column_order(self._strips(rows), self.unit, self.pitch)]

    def _by_rows(self, rows: list[Row]) -> list[Row]:
        if len(rows) < 2:
            return rows
        strips = self._strips(rows)
        order = np.argsort(strips.y)
        levels = np.r_[0, np.diff(strips.y[order]) > 0.6 * self.pitch].cumsum()
        return [rows[n] for n in order[np.lexsort((strips.x[order], levels))]]

    def _across(self, rows: Sequence[Row]) -> list[Row]:
        """The rows, with those made one that stand side by side but not in columns."""
        others, rows = [row for row in rows if not row.lines], [row for row in rows if row.lines]
        strips, unit = self._strips(rows), self.unit
        near = Neighbours(strips, unit)
        first = np.flatnonzero(near.after >= 0)
        first = first[near.before[near.after[first]] == first]
        first = first[np.abs(strips.drop(first, near.after[first])) < 0.45 * unit]
        second = near.after[first]
        gaps = Strips(
            strips.right[first], strips.left[second], strips.right_y[first], strips.left_y[second], strips.size[first]
        )
        # A gap is closed at the top or the bottom by a line that runs across it, at the usual distance.
        closed = np.zeros((2, len(first)), bool)
        for side, (step, far) in enumerate(((near.over, near.rise), (near.under, near.fall))):
            for own in (first, second):
                across = (strips.left[step[own]] < gaps.left - unit / 2) & (
                    strips.right[step[own]] > gaps.right + unit / 2
                )
                closed[side] |= across & (far[own] < 1.35 * self.pitch)
        at = np.full(len(rows) + 1, -1)
        at[first] = np.arange(len(first))
        below = np.where(near.fall[first] < 1.6 * self.pitch, at[near.under[first]], -1)
        upper = np.flatnonzero((below >= 0) & ~closed[1])
        blocks = components(len(rows), *near.chains(2.5 * self.pitch))
        heights = np.bincount(blocks)[blocks]
        in_gutter = gutters(gaps, gaps.x, gaps.y, 40 * self.pitch).sum(axis=1) > TALLEST_HOLE
        is_hole, is_row = np.zeros(len(first), bool), np.zeros(len(first), bool)
        for own in members(components(len(first), upper, below[upper]), gaps.y):
            if len(own) <= TALLEST_HOLE and closed[0, own[0]] and closed[1, own[-1]] and not in_gutter[own].any():
                is_hole[own] = True
            elif len(own) <= 2:
                is_low = np.minimum(heights[first[own]], heights[second[own]]) <= 2
                is_row[own] = is_low & ~in_gutter[own] & (closed[:, own].any() | (gaps.length[own] < 1.2 * unit))
        is_row |= (strips.length[first] < 2.2 * unit) & (gaps.length < 1.5 * unit)  # a label or a detached first letter
        is_large = np.minimum(strips.size[first], strips.size[second]) > 1.5 * unit
        # A column's first line may be tall by its flourishes.
        is_first = (np.abs(strips.left - strips.left[near.under]) < unit) & (near.fall < 2.5 * self.pitch)
        is_first &= strips.size[near.under] < 1.3 * unit
        is_large &= ~(in_gutter & (is_first[first] | is_first[second]))
        is_row |= is_large & (gaps.y < np.percentile(np.r_[strips.y, np.inf], 6, method="lower"))  # a masthead
        tied, holes = is_hole | is_row, set(first[is_hole & (gaps.length > 0)].tolist())
        groups = members(components(len(rows), first[tied], second[tied]), strips.left)
        return others + [self._one_row([rows[n] for n in own], holes.issuperset(own[:-1].tolist())) for own in groups]

    def _one_row(self, rows: Sequence[Row], is_parted: bool) -> Row:
        if len(rows) == 1:
            return rows[0]
        left, right = (rows[-1], rows[0]) if self.right_to_left else (rows[0], rows[-1])
        longest = max(rows, key=lambda row: row.strip[1] - row.strip[0])
        lines = tuple(line for row in rows for line in row.lines)
        if self.mend and is_parted and not any(row.initial for row in rows):
            lines = (joined(lines[::-1] if self.right_to_left else lines),)
        strip = left.strip[0], right.strip[1], left.strip[2], right.strip[3], longest.strip[4]
        extra = [row.initial for row in rows if row.initial]
        lines = (*(line for region in extra[1:] for line in region.lines), *lines)
        return Row(strip, longest.type, lines, initial=extra[0] if extra else None)

    def _grouped(self, rows: Sequence[Row]) -> Iterator[Region]:
        strips = self._strips(rows)
        breaks = self._breaks(rows, strips)
        starts = [0, *(np.flatnonzero(breaks) + 1).tolist(), len(rows)]
        previous = None
        for start, stop in pairwise(starts):
            own = rows[start:stop]
            yield from filter(None, (own[0].initial, own[0].region))
            if own[0].lines:
                is_caption = previous is not None and self._is_caption(
                    own, strips[np.arange(start - 1, stop)], previous
                )
                direction = "right-to-left" if self.right_to_left else ""
                region = text_region([line for row in own for line in row.lines])
                yield replace(region, type="caption" if is_caption else own[0].type, direction=direction)
            previous = own[-1].region

    def _is_caption(self, rows: Sequence[Row], strips: Strips, over: Region) -> bool:
        """A few lines right under a large picture, which is the first of `strips`, and centred on it."""
        if not (over.is_picture and len(rows) <= 3 and rows[0].type in ("paragraph", "heading")):
            return False
        is_close = strips.boxes[1, 1] - strips.boxes[0, 3] < 2.5 * self.pitch and strips.size[0] > 7 * self.pitch
        is_inset = (
            strips.length[1:].min() < strips.length[0] - 2 * self.unit and strips.length[1] < 1.3 * strips.length[0]
        )
        return bool(is_close and is_inset and np.abs(strips.x[1:] - strips.x[0]).max() < 0.08 * strips.length[0])

    def _breaks(self, rows: Sequence[Row], strips: Strips) -> np.ndarray:
        """For each row but the first, whether it begins a region."""
        unit, upper = self.unit, np.arange(len(rows) - 1)
        lower, types = upper + 1, np.array([row.type for row in rows], object)
        left, right, drops = strips.left, strips.right, strips.drop(upper, lower)
        size = np.maximum(strips.size[upper], strips.size[lower])
        apart = (np.minimum(right[upper], right[lower]) < np.maximum(left[upper], left[lower])) | (drops < 0)
        apart |= (
            (types[upper] != types[lower]) | (types[lower] == "") | (drops > np.maximum(2.2 * self.pitch, 2.2 * size))
        )
        apart |= np.array([row.initial is not None for row in rows[1:]], bool)
        steps = np.r_[np.inf, np.where(apart, np.inf, drops), np.inf]
        usual = np.minimum(np.minimum(steps[:-2], steps[2:]), np.maximum(1.2 * self.pitch, 1.3 * size))
        apart |= (drops > 1.5 * np.maximum(usual, 0.8 * self.pitch)) & (types[lower] != "TOC-entry")

        has_next, has_last = ~np.r_[apart[1:], True], ~np.r_[True, apart[:-1]]
        after, before = np.minimum(lower + 1, len(rows) - 1), np.maximum(upper - 1, 0)
        indent = (left[lower] - left[after]) / unit
        is_indented = has_next & (indent > 0.55) & (indent < 5) & (right[lower] > right[upper] - 0.5 * unit)
        is_indented &= (left[lower] - left[upper] > 0.55 * unit) | (right[upper] < right[lower] - 2 * unit)
        is_indented &= right[lower] > right[after] - 2 * unit
        is_justified = has_last & (np.abs(right[before] - right[lower]) < 0.3 * unit)
        is_justified &= has_next & (np.abs(right[after] - right[lower]) < 0.3 * unit)
        has_ended = is_justified & (right[upper] < right[lower] - 2.5 * unit)
        is_text = np.isin(types[lower], ("paragraph", "footnote"))[: len(apart)]
        return apart | (is_text & (is_indented | has_ended))
