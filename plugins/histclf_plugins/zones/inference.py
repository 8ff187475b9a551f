"""The layout stage: from a page's lines to typed regions in reading order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from typing import Literal

import numpy as np

from histclf_plugins.zones import SHIPPED
from histclf_plugins.zones.flow import HEAD, Flow, Row
from histclf_plugins.zones.graphics import barriers, find_separators, find_staves, is_covered
from histclf_plugins.zones.leaders import find_leaders
from histclf_plugins.zones.learners import GAPS, SCRAPS, Finder
from histclf_plugins.zones.mending import (
    across_gutters,
    cut_at_gaps,
    entry_rows,
    missed_numbers,
    parted,
    take_initials,
    with_page_number,
)
from histclf_plugins.zones.roles import Roles
from histclf_plugins.zones.sheet import Sheet
from histclf_plugins.zones.tables import ROOM, TableFinder, mirrored
from ocrd_histclf.api import Options, Recognizer
from ocrd_histclf.domain import Group, Line, Page, Reading, Region, Scan
from ocrd_histclf.domain.geometry import bounds, moved, rectangle
from ocrd_histclf.domain.letters import FOREIGN
from ocrd_histclf.domain.sampling import spread
from ocrd_histclf.geometry.direction import RIGHT_TO_LEFT, direction_of
from ocrd_histclf.geometry.reading_order import arrange
from ocrd_histclf.geometry.strips import Neighbours, Strips, is_sideways
from ocrd_histclf.kits.line_parts import part_of
from ocrd_histclf.runtime.model import Model

SURE = 0.7
"""A reading with less confidence tells nothing."""


@dataclass(frozen=True)
class Settings:
    direction: Literal["auto", "left-to-right", "right-to-left"] = "auto"
    """In which columns, cells and the pages of an opening follow one another."""
    tables: bool = True
    """Find tables."""
    mend_lines: bool = True
    """Join, cut and add lines at drop capitals, holes, leaders, notes, numbers and cells, unless they have text."""


class ZoneAnalyser:
    def __init__(self, options: Options) -> None:
        self.settings, self.stage = options.settings(Settings), options.stage
        model, shipped = Model.open(options.model, "zones"), Model.open(SHIPPED)
        self.roles, self.gaps, self.scraps = Roles(model), Finder(GAPS, model, shipped), Finder(SCRAPS, model, shipped)

    def analyse_layout(self, scan: Scan, page: Page) -> Page:
        given, lines = _taken_apart(page)
        level = [line for line in lines if not is_sideways(line)]
        sheet = Sheet(level, scan)
        mend = self.settings.mend_lines and not any(line.reading for line in lines)
        if mend and level and len(parts := cut_at_gaps(sheet, self.gaps)) > len(level):
            sheet = Sheet(parts, scan)
        near = Neighbours(sheet.strips, sheet.unit)
        backwards = self._is_right_to_left(scan, page, sheet, near)
        rows, separators = [Row.of_region(region) for region in given if region.kind != "separator"], list[Region]()
        if level:
            rows, separators = self._rows(scan, sheet, near, given, mend, backwards)
        sideways = [line for line in lines if is_sideways(line)]
        rows += [replace(Row.of_region(region), type="marginalia") for region in _sideways_notes(sideways)]
        if mend and level:
            covered = [own for row in rows for own in (row.region, row.initial) if own]
            rows += missed_numbers(sheet, self.scraps, [*covered, *(Region("", own.outline) for own in page.stamps)])

        strips, flow = Strips.of_rows(row.strip for row in rows), Flow(sheet.unit, near.pitch, backwards, mend)
        halves = [flow.regions([rows[n] for n in own]) for own, _ in sheet.halves(strips.x)]
        across = (strips.left < (sheet.fold or 0) - 3 * sheet.unit) & (
            strips.right > (sheet.fold or 0) + 3 * sheet.unit
        )
        if any(rows[n].region and rows[n].region.kind == "table" for n in np.flatnonzero(across)):  # type: ignore[union-attr]
            halves = [flow.regions(rows)]
        names = _free_names(page)
        halves = [[_named(region, names) for region in half] for half in halves]
        rules = [_named(region, names) for region in (*(r for r in given if r.kind == "separator"), *separators)]
        sides = [
            replace(Group.of(half), caption=f"{side} page")
            for half, side in zip(halves, ("left", "right"), strict=False)
        ]
        step = -1 if backwards else 1
        regions = (*(region for half in halves[::step] for region in half), *rules)
        order = Group(tuple(side for side in sides[::step] if side.members)) if len(halves) > 1 else Group.of(halves[0])
        page = replace(page, regions=regions, order=order if order.members and order != Group.of(regions) else None)
        return page if page.border is not None else replace(page, border=_border(sheet, page))

    def _rows(
        self, scan: Scan, sheet: Sheet, near: Neighbours, given: Sequence[Region], mend: bool, backwards: bool
    ) -> tuple[list[Row], list[Region]]:
        """All that has a place in the reading order, and the separators."""
        ink, read = sheet.ink, partial(self._texts, scan)
        assert ink
        staves = [] if any(region.kind == "music" for region in given) else find_staves(ink)
        leaders = find_leaders(ink)
        finder = TableFinder(ink, sheet.lines, leaders, read, mend)
        finder.boxes += [bounds(staff.outline) for staff in staves]
        finder.pictures += [region for region in given if region.is_picture and len(region.outline)]
        tables = [mirrored(table) if backwards else table for table in finder.tables()] if self.settings.tables else []
        free = finder.free
        rows = entry_rows(sheet, leaders, free, mend)
        others = [
            r for r in given if r.kind != "separator" and not (r.kind == "image" and is_covered(r, [*staves, *tables]))
        ]
        lines = list(sheet.lines)
        capitals = {} if backwards else take_initials(sheet, near.pitch, lines, free, others, read, mend)
        cuts = across_gutters(sheet, near) if mend else {}
        for number, name in self._types(sheet, np.flatnonzero(free)):
            name = "paragraph" if number in capitals and name != "heading" else name
            row = Row(sheet.strips.rows[number], name, (lines[number],), initial=capitals.pop(number, None))
            if mend and name in HEAD:
                rows += with_page_number(row, number, sheet, read)
            elif number in cuts and name == "paragraph" and not row.initial:
                rows += [Row.of_line(part, name) for part in parted(lines[number], cuts[number], ROOM * sheet.unit)]
            else:
                rows.append(row)
        blocks = [*others, *staves, *tables, *capitals.values()]
        covered = [*blocks, *(row.initial for row in rows if row.initial)]
        separators, rules = find_separators(ink, sheet.paper, covered)
        rows += map(Row, barriers(rules, sheet.strips, near.pitch).rows)
        has_own = any(region.kind == "separator" for region in given)
        return rows + list(map(Row.of_region, blocks)), [] if has_own else separators

    def _types(self, sheet: Sheet, chosen: np.ndarray) -> Iterator[tuple[int, str]]:
        for own, table in sheet.features(chosen):
            yield from zip(own.tolist(), self.roles.types_of(table), strict=True)

    def _readings(self, scan: Scan, lines: Sequence[Line]) -> list[Reading]:
        """The lines' own readings, or else those of the default recognizer, which are not kept."""
        unread = [replace(line, id=str(n)) for n, line in enumerate(lines) if not (line.reading and line.reading.text)]
        page = Page.of_lines("page", scan.width, scan.height, unread)
        read = self.stage.need(Recognizer).recognize([(scan, page)])[0].lines if unread else ()
        new = {int(line.id): line.reading for line in read}
        return [new.get(n, line.reading) or Reading("") for n, line in enumerate(lines)]

    def _texts(self, scan: Scan, lines: Sequence[Line]) -> list[str]:
        return [r.text if r.confidence is None or r.confidence >= SURE else "" for r in self._readings(scan, lines)]

    def _is_right_to_left(self, scan: Scan, page: Page, sheet: Sheet, near: Neighbours) -> bool:
        """As the user, the file or the text says. Else if short lines are flush right, in foreign letters."""
        if self.settings.direction != "auto":
            return self.settings.direction == "right-to-left"
        if stated := [
            way for region in page.walk() for line in region.lines if (way := line.direction or region.direction)
        ]:
            return stated.count("right-to-left") > len(page.lines) / 2
        if way := direction_of(page.text[:4000].replace(FOREIGN, "")):
            return way == RIGHT_TO_LEFT
        strips, unit = sheet.strips, sheet.unit
        upper, lower = near.chains(1.5 * near.pitch)
        upper, lower = np.array([upper, lower])[:, strips.length[upper] > 6 * unit]
        starts, ends = (
            (strips.left[lower] - strips.left[upper]) / unit,
            (strips.right[upper] - strips.right[lower]) / unit,
        )
        flush_right, flush_left = (
            np.count_nonzero((a > 2) & (np.abs(b) < 0.5)) for a, b in ((starts, ends), (ends, starts))
        )
        if flush_right <= 1.5 * flush_left:
            return False
        sample = [
            part_of(sheet.lines[n], "", strips.x[n] - 5 * unit, strips.x[n] + 5 * unit)
            for n in spread(upper.tolist(), 4)
        ]
        readings = self._readings(scan, [replace(line, reading=None) for line in sample])
        return sum(FOREIGN in reading.text or not reading.text for reading in readings) > len(readings) / 2


def _taken_apart(page: Page) -> tuple[list[Region], list[Line]]:
    """The regions that stay as they are, and the lines of all others."""
    kept, lines = list[Region](), list[Line]()

    def sort(regions: Sequence[Region]) -> None:
        for region in regions:
            has_lines = any(inner.lines for inner in region.walk())
            has_cells = any(inner.cell for inner in region.regions)
            if not has_lines or has_cells or region.kind not in ("text", "table"):
                kept.append(region)
            else:
                lines.extend(region.lines)
                sort(region.regions)

    sort(page.regions)
    return kept, lines


def _sideways_notes(lines: Sequence[Line]) -> list[Region]:
    """Each direction's lines, grouped and ordered as they would be on a page that is turned."""
    notes = []
    for sign in (1, -1):
        own = [
            line
            for line in lines
            if (line.baseline is None or line.baseline[-1, 1] < line.baseline[0, 1]) == (sign > 0)
        ]
        turn = np.array([[0, -sign, 0], [sign, 0, 0]], float)
        tagged = [Line("", moved(line.outline, turn), confidence=n) for n, line in enumerate(own)]
        for region in arrange(tagged) if own else ():
            held = tuple(own[int(line.confidence or 0)] for line in region.lines)
            notes.append(Region("", moved(region.outline, -turn), lines=held, type="marginalia"))
    return notes


def _free_names(page: Page) -> Iterator[str]:
    taken = {part.id for parts in (page.walk(), page.lines, page.stamps) for part in parts}
    return (name for number in count(1) if (name := f"zone{number}") not in taken)


def _named(region: Region, names: Iterator[str]) -> Region:
    return replace(region, id=region.id or next(names), regions=tuple(_named(inner, names) for inner in region.regions))


def _border(sheet: Sheet, page: Page) -> np.ndarray:
    """The paper, and whatever was found outside it."""
    points = np.vstack(
        [rectangle(*sheet.paper), *(part.outline for parts in (page.walk(), page.stamps) for part in parts)]
    )
    return rectangle(*(np.array(bounds(points)) + np.array([-3, -3, 3, 3])))
