"""Puts lines into the cells of a grid, and decides whether that is a table."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from histclf_plugins.zones.grids import LEAST_ROWS, NARROW, Grid, ruled_grids, unruled_grids
from histclf_plugins.zones.ink import Ink
from histclf_plugins.zones.leaders import Leaders
from ocrd_histclf.domain import Cell, Line, Region
from ocrd_histclf.domain.geometry import bounds, rectangle
from ocrd_histclf.domain.sampling import spread
from ocrd_histclf.geometry.strips import Strips, components, members, weighted_median
from ocrd_histclf.kits.line_parts import part_of, straight_line

Read = Callable[[Sequence[Line]], list[str]]
ROOM = 0.3
"""So many of its thicknesses are left around the ink of a line that is cut or added."""
SAMPLES = 4
"""So many cells of a column are read to see whether it holds figures."""
MOST_CANDIDATES = 100


@dataclass(frozen=True, eq=False)
class Pieces:
    """What lies in a grid: lines, parts of lines, and ink that had no line."""

    lines: list[Line]
    strips: Strips
    sources: np.ndarray
    """The page's line that each comes from, or -1."""
    columns: np.ndarray
    last_columns: np.ndarray


class TableFinder:
    """`free` says which lines are in no table, and is updated. Lines are cut and added only if `mend` allows it."""

    def __init__(self, ink: Ink, lines: Sequence[Line], leaders: Leaders, read: Read, mend: bool) -> None:
        self.ink, self.lines, self.leaders, self.read, self.mend = ink, lines, leaders, read, mend
        self.free = np.ones(len(lines), bool)
        self.boxes: list[Sequence[float]] = []
        self.pictures: list[Region] = []
        """Their ink fills no cell."""
        phrases = ink.phrases
        self.phrases = {int(phrases.line[own[0]]): own for own in members(phrases.line, phrases.strips.left)}
        self.dotted = set(ink.with_loose.line[np.r_[leaders.first, leaders.second]].tolist())

    def tables(self) -> Iterator[Region]:
        for grids in (ruled_grids(self.ink), None):
            for _, grid in zip(range(MOST_CANDIDATES), grids or unruled_grids(self.ink, self.free), strict=False):
                if len(grid.edges) and not any(_overlap(grid.box, box) for box in self.boxes):
                    yield from self._tables_in(grid)

    def _tables_in(self, grid: Grid) -> Iterator[Region]:
        inside = np.flatnonzero(self.free & grid.holds(self.ink.lines.x, self.ink.lines.y))
        pieces = self._pieces(grid, np.setdiff1d(inside, self.leaders.dots) if self.mend else inside)
        if len(pieces.lines) < 4 or len(np.unique(pieces.columns)) < 2:
            return
        rules = self._row_rules(grid)
        rows = _rows(pieces, rules, self.ink.unit)
        if grid.ruled.sum() > 5 and np.count_nonzero(pieces.last_columns > pieces.columns) > 0.4 * len(rows):
            return  # writing on squared paper
        if not (parts := self._judged(grid, pieces, rows, len(rules))):
            return
        self.free[inside] = False
        self.boxes.append(grid.box)
        for part in parts:
            yield _table(pieces, rows, part, grid.box if grid.ruled.any() and len(parts) == 1 else None)

    def _pieces(self, grid: Grid, inside: np.ndarray) -> Pieces:
        found = [(piece, number) for number in inside.tolist() for piece in self._cut(grid, number)]
        strips = Strips.of_lines(line for line, _ in found)
        if self.mend and found:
            found += [(line, -1) for line in self._missed(grid, strips)]
            strips = Strips.of_lines(line for line, _ in found)
        tip = np.minimum(0.35 * strips.length, 2.5 * self.ink.unit)
        columns = grid.column(strips.left + tip, strips.y), grid.column(strips.right - tip, strips.y)
        return Pieces([line for line, _ in found], strips, np.array([number for _, number in found], int), *columns)

    def _cut(self, grid: Grid, number: int) -> list[Line]:
        """The line in parts, where its phrases lie in different columns or it runs far across a rule."""
        line, lines, unit = self.lines[number], self.ink.lines, self.ink.unit
        if not self.mend or number not in self.phrases or len(line.outline) < 3:
            return [line]
        own, edges = self.ink.phrases.strips[self.phrases[number]], grid.edges_at(lines.y[number])
        cuts = []
        for edge in edges[(edges > lines.left[number]) & (edges < lines.right[number])].tolist():
            before = own.x < edge
            if ((own.left < edge - unit) & (own.right > edge + unit)).any():
                far = ((own.left < edge - 2 * unit) & (own.right > edge + 2 * unit)).any()
                cuts += [(edge, edge)] * bool(far and self._is_ruled(edge, lines.y[number]))
            elif before.any() and not before.all():
                stop, start = own.right[before].max(), own.left[~before].min()
                cuts.append((min(stop + ROOM * unit, (stop + start) / 2), max(start - ROOM * unit, (stop + start) / 2)))
        ends = lines.left[number], lines.right[number]
        if number in self.dotted:
            ends = max(ends[0], own.left.min() - ROOM * unit), min(ends[1], own.right.max() + ROOM * unit)
        elif not cuts:
            return [line]
        places = [ends[0], *(x for cut in dict.fromkeys(cuts) for x in cut), ends[1]]
        spans = [(left, right) for left, right in zip(places[::2], places[1::2], strict=True) if right > left + 1]
        return [part_of(line, f"{line.id}_{n}" if n else line.id, *span) for n, span in enumerate(spans)]

    def _is_ruled(self, x: float, y: float) -> bool:
        reach = 0.3 * self.ink.unit
        return bool(self.ink.band((x - reach, y), (x + reach, y), 2 * reach, 2 * reach).any(axis=1).all())

    def _missed(self, grid: Grid, lined: Strips) -> Iterator[Line]:
        """Lines for the ink that stands alone in a cell, level with a row."""
        unit, phrases = self.ink.unit, self.ink.with_loose
        loose = phrases.strips[(phrases.line < 0) & grid.holds(phrases.strips.x, phrases.strips.y)]
        loose = loose[np.abs(grid.edges_at(loose.y) - loose.x[:, None]).min(axis=1) > 0.25 * unit]
        for left, top, right, bottom in (bounds(picture.outline) for picture in self.pictures):
            loose = loose[(loose.x < left) | (loose.x > right) | (loose.y < top) | (loose.y > bottom)]
        both, count = lined + loose, len(lined)
        first, second = both.abreast(unit, 0.25 * unit)
        columns = grid.column(both.x, both.y)
        first, second = np.r_[first, second], np.r_[second, first]
        is_part = np.isin(np.arange(len(both)), first[(columns[first] == columns[second]) & (second < count)])
        level = np.abs(both.y[first] - both.y[second]) < 0.4 * unit
        rows = components(len(both), first[level], second[level])
        with_lines, usual = set(rows[:count].tolist()), np.bincount(columns, minlength=1)
        beside = dict(
            zip(first[level & (second < count)].tolist(), second[level & (second < count)].tolist(), strict=True)
        )
        for n in range(count, len(both)):
            if rows[n] in with_lines and not is_part[n] and usual[columns[n]] > 1:
                y = (
                    both.y[n]
                    if n not in beside
                    else np.clip(both.y[beside[n]], both.y[n] - 0.15 * unit, both.y[n] + 0.15 * unit)
                )
                ends = both.left[n] - ROOM * unit, both.right[n] + ROOM * unit
                yield straight_line(f"cell_{round(both.x[n])}_{round(y)}", *ends, y, y, unit)

    def _row_rules(self, grid: Grid) -> Strips:
        """The horizontal rules that run across much of the grid, whole or in pieces, from the top down."""
        left, top, right, bottom = grid.box
        rules, unit = self.ink.horizontal, self.ink.unit
        covered = (np.minimum(rules.right, right) - np.maximum(rules.left, left)).clip(0)
        chosen = (rules.y > top - unit) & (rules.y < bottom + unit) & (covered > 0)
        rules, covered = rules[chosen], covered[chosen]
        if not len(rules):
            return rules
        heights = rules.y + weighted_median(rules.slope, covered) * ((left + right) / 2 - rules.x)
        order = np.argsort(heights)
        groups = np.split(order, np.flatnonzero(np.diff(heights[order]) > 0.4 * unit) + 1)
        return rules[[g[covered[g].argmax()] for g in groups if covered[g].sum() > 0.55 * (right - left)]]

    def _judged(self, grid: Grid, pieces: Pieces, rows: np.ndarray, rules: int) -> list[np.ndarray]:
        """The pieces of the table, or of each column of an index, or nothing if this is running text or a list."""
        unit, strips, whole = self.ink.unit, pieces.strips, [np.arange(len(rows))]
        columns = [own for own in members(pieces.columns, strips.y) if len(own) >= min(LEAST_ROWS, rows.max() + 1)]
        widths = np.array([np.median(strips.length[own]) for own in columns]) / unit
        narrow, count = widths < NARROW, len(columns)
        filled = np.bincount(np.unique(np.array([rows, pieces.columns]), axis=1)[0])
        if count < 2 or np.count_nonzero(filled > 1) < 2:
            return []
        phrases = self.ink.with_loose.strips[self.leaders.first]
        if np.count_nonzero(grid.holds(phrases.x, phrases.y)) > 0.3 * len(rows):
            return []
        is_cut = (np.diff(pieces.sources) == 0) & (pieces.sources[1:] >= 0)
        touching = np.count_nonzero(is_cut & (strips.left[1:] - strips.right[:-1] < 0.15 * unit))
        is_squared = len(grid.edges) > 7 and np.percentile(np.diff(grid.edges), 85) < 2.5 * unit and not narrow.all()
        prose = sum(_is_prose(strips.length[own] / unit) for own in columns)
        if touching > 0.2 * len(rows) or is_squared or prose > 1 or (prose and narrow.sum() < 3):
            return []
        lines = self.ink.lines[np.unique(pieces.sources[pieces.sources >= 0])]
        crossing = grid.column(lines.left + unit, lines.y) < grid.column(lines.right - unit, lines.y)
        if grid.ruled.sum() >= 0.5 * (count - 1) and crossing.mean() < 0.4:
            share = sum(strips.length[own].sum() for own, is_narrow in zip(columns, narrow, strict=True) if is_narrow)
            is_crossed = (
                rules >= 3 and rules >= 0.6 * (rows.max() + 1) and np.count_nonzero(filled > 1) >= 0.7 * len(filled)
            )
            is_crossed &= len(rows) < 5 * filled.sum() and (narrow.any() or len(rows) < 3 * filled.sum())
            is_flush = np.mean(np.abs(strips.length / np.median(strips.length) - 1) < 0.1) > 0.75
            is_crossed &= narrow.any() or not is_flush  # running text on a manuscript's ruling
            inner = np.count_nonzero(narrow[1:-1])
            if is_crossed or (inner >= 1 and narrow.sum() >= 2 and share > 0.08 * strips.length.sum()):
                return whole
        if (
            np.count_nonzero(filled >= 0.6 * count) < max(LEAST_ROWS + (count == 2), 0.4 * len(filled))
            or not narrow.any()
        ):
            return []
        texts = [
            self._sample(pieces, own[1:] if len(own) > SAMPLES else own) if is_narrow else []
            for own, is_narrow in zip(columns[:8], narrow, strict=False)
        ]
        figures = [sum(map(_is_figure, sample)) > 0.6 * len(sample) for sample in texts]
        if count == 2:
            return whole if figures[1] or (figures[0] and narrow[1]) else []
        if count % 2 == 0 and figures == [False, True] * (len(figures) // 2) and self._is_sorted(pieces, columns[::2]):
            starts = [pieces.columns[own[0]] for own in columns[2::2]]
            return members(np.searchsorted(starts, pieces.columns, "right"))
        if any(figures[1:]) or (figures[0] and narrow[1:].any()):
            return whole
        is_full = np.mean(filled == count) > 0.8 and len(filled) > LEAST_ROWS and narrow.all()
        gaps = [np.median(strips.left[b]) - np.median(strips.right[a]) for a, b in pairwise(columns)]
        is_apart = min(gaps) > (1.5 if rules else 2.5) * unit
        return whole if is_full and is_apart and not self._is_sorted(pieces, columns) else []

    def _sample(self, pieces: Pieces, column: np.ndarray, count: int = SAMPLES) -> list[str]:
        return self.read([pieces.lines[n] for n in spread(column.tolist(), count)])

    def _is_sorted(self, pieces: Pieces, columns: Sequence[np.ndarray]) -> bool:
        """Whether the columns, one after the other, are in the order of the alphabet."""
        letters = [
            text[:1].casefold() for own in columns[:3] for text in self._sample(pieces, own) if text[:1].isalpha()
        ]
        return len(letters) > SAMPLES and sum(a <= b for a, b in pairwise(letters)) >= 0.85 * (len(letters) - 1)


def _is_prose(lengths: np.ndarray) -> bool:
    """Whether a column has many long lines of one length."""
    usual = np.percentile(lengths, 75)
    return bool(
        usual > 1.4 * NARROW and np.count_nonzero(np.abs(lengths - usual) < 0.03 * usual) > max(8, 0.55 * len(lengths))
    )


def _is_figure(text: str) -> bool:
    digits = sum(map(str.isdigit, text))
    return digits > 0 and digits >= len(re.findall(r"[^\W\d]", text))


def _overlap(one: Sequence[float], other: Sequence[float]) -> bool:
    width, height = np.minimum(one[2:], other[2:]) - np.maximum(one[:2], other[:2])
    return bool(width > 0 and width * height > 0.1 * (one[2] - one[0]) * (one[3] - one[1]))


def _levels(strips: Strips, unit: float) -> tuple[np.ndarray, np.ndarray]:
    """Each piece's line of text across the table, counted from the top, and its height without the table's tilt."""
    first, second = strips.abreast(unit, 0.3 * unit)
    runs = strips.x[second] - strips.x[first]
    tilt = weighted_median((strips.y[second] - strips.y[first]) / runs.clip(1), runs) if len(first) else 0.0
    heights = strips.y - tilt * (strips.x - strips.x.mean())
    levels, level, start = np.zeros(len(strips), int), -1, -np.inf
    for n in np.argsort(heights).tolist():
        if heights[n] - start > 0.7 * unit:
            level, start = level + 1, heights[n]
        levels[n] = level
    return levels, heights


def _rows(pieces: Pieces, rules: Strips, unit: float) -> np.ndarray:
    """Each piece's row. Rules part the rows if there are enough; else a row begins where most columns have text."""
    strips = pieces.strips
    levels, heights = _levels(strips, unit)
    fill = np.bincount(np.unique(np.array([levels, pieces.columns]), axis=1)[0])
    ys = np.bincount(levels, heights) / np.bincount(levels)
    bands = np.searchsorted(np.sort(rules.y), strips.y)
    if len(rules):  # the nearest rule decides, at the piece's own place
        order = np.argsort(rules.y)
        above, below = order[(bands - 1).clip(0)], order[bands.clip(0, len(rules) - 1)]
        bands += ((bands < len(rules)) & (rules.y_at(below, strips.x) < strips.y)).astype(int)
        bands -= (bands > 0) & (rules.y_at(above, strips.x) > strips.y)
    counts = np.bincount(np.unique(np.array([bands, levels]), axis=1)[0])
    counts = counts[counts > 0]
    full = np.percentile(fill, 90)
    is_guide = len(counts) > 8 and np.median(counts) <= 2 and np.mean(fill < 0.5 * full) > 0.35  # lines to write on
    if len(counts) >= 3 and counts.max() <= max(12, 0.35 * len(fill)) and not is_guide:
        parted = np.zeros(len(strips), int)
        for own in members(bands):
            inner = np.unique(levels[own])
            if (
                len(inner) > 2
                and (fill[inner] >= 0.6 * full).all()
                and np.median(strips.length[own]) < NARROW * unit / 2
            ):
                parted[own] = levels[own]
        return np.unique(bands * len(fill) + parted, return_inverse=True)[1]
    steps = np.diff(ys)
    # An entry begins in the columns before the widest one. Those after it may be filled at its end, like a sum.
    widest = np.bincount(pieces.columns, strips.length).argmax()
    begun = np.bincount(levels, pieces.columns < max(widest, pieces.columns.min() + 1)) > 0
    is_full = (fill >= max(0.55 * full, 2)) & (begun | (widest == pieces.columns.min()))
    starts = np.r_[True, steps > 1.5 * np.percentile(np.r_[steps, unit], 40)] | is_full
    starts |= (np.bincount(levels, pieces.columns == pieces.columns.min()) > 0) & (fill > 1)
    if not is_guide:
        starts[1:] |= np.diff(np.rint(np.bincount(levels, bands) / np.bincount(levels))) > 0
    return (starts.cumsum() - 1)[levels]


def _table(pieces: Pieces, rows: np.ndarray, chosen: np.ndarray, frame: Sequence[float] | None) -> Region:
    rows = np.unique(rows[chosen], return_inverse=True)[1]
    used = np.unique(pieces.columns[chosen])
    columns, lasts = (
        np.searchsorted(used, pieces.columns[chosen]),
        np.searchsorted(used, pieces.last_columns[chosen], "right") - 1,
    )
    strips, held = pieces.strips[chosen], defaultdict(list)
    for n in np.argsort(strips.y, kind="stable").tolist():
        held[int(rows[n]), int(columns[n])].append(n)
    cells = []
    for (row, column), own in sorted(held.items()):
        level = np.r_[0, np.diff(strips.y[own]) > 0.5 * strips.size[own][1:]].cumsum()
        lines = tuple(pieces.lines[chosen[own[n]]] for n in np.lexsort((strips.x[own], level)))
        span = 1
        while column + span <= lasts[own].max() and (row, column + span) not in held:
            span += 1
        cells.append(
            Region("", _around([line.outline for line in lines]), lines=lines, cell=Cell(row, column, 1, span))
        )
    outline = _around([*(cell.outline for cell in cells), *([rectangle(*frame)] if frame else [])])
    return Region("", outline, "table", regions=tuple(cells))


def _around(outlines: Sequence[np.ndarray]) -> np.ndarray:
    return rectangle(*(np.array(bounds(np.vstack(outlines))) + np.array([-2, -2, 2, 2])))


def mirrored(table: Region) -> Region:
    """The table with its columns counted from the right."""
    count = max(r.cell.column + r.cell.column_span for r in table.regions if r.cell)
    cells = [
        replace(r, cell=replace(r.cell, column=count - r.cell.column - r.cell.column_span))
        for r in table.regions
        if r.cell
    ]
    return replace(table, regions=tuple(sorted(cells, key=lambda r: (r.cell.row, r.cell.column) if r.cell else ())))
