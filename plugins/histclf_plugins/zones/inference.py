"""The layout stage: from a page's lines to typed regions in reading order."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from typing import Literal

import numpy as np

from histclf_plugins.zones.flow import HEAD, Flow, Row, gutters
from histclf_plugins.zones.graphics import barriers, find_initials, find_separators, find_staves
from histclf_plugins.zones.leaders import Leaders, entries, find_leaders
from histclf_plugins.zones.roles import Roles
from histclf_plugins.zones.sheet import Sheet
from histclf_plugins.zones.tables import ROOM, Read, TableFinder, mirrored
from ocrd_histclf.api import Options, Recognizer
from ocrd_histclf.domain import Group, Line, Page, Reading, Region, Scan
from ocrd_histclf.domain.geometry import bounds, moved, rectangle
from ocrd_histclf.domain.letters import FOREIGN
from ocrd_histclf.domain.sampling import spread
from ocrd_histclf.geometry.direction import RIGHT_TO_LEFT, direction_of
from ocrd_histclf.geometry.reading_order import arrange
from ocrd_histclf.geometry.strips import Neighbours, Strips, is_sideways, members
from ocrd_histclf.kits.line_parts import initial_line, part_of, straight_line, with_initial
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
    """Join, cut and add lines at drop capitals, holes, leaders and cells. Lines that have text are never changed."""


class ZoneAnalyser:
    def __init__(self, options: Options) -> None:
        self.settings, self.stage = options.settings(Settings), options.stage
        self.roles = Roles(Model.open(options.model, "zones"))

    def analyse_layout(self, scan: Scan, page: Page) -> Page:
        given, lines = _taken_apart(page)
        level = [line for line in lines if not is_sideways(line)]
        sheet = Sheet(level, scan)
        mend = self.settings.mend_lines and not any(line.reading for line in lines)
        near = Neighbours(sheet.strips, sheet.unit)
        backwards = self._is_right_to_left(scan, page, sheet, near)
        rows, separators = [Row.of_region(region) for region in given if region.kind != "separator"], []
        if level:
            rows, separators = self._rows(scan, sheet, near, given, mend, backwards)
        sideways = [line for line in lines if is_sideways(line)]
        rows += [replace(Row.of_region(region), type="marginalia") for region in _sideways_notes(sideways)]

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
        tables = [mirrored(table) if backwards else table for table in finder.tables()] if self.settings.tables else []
        free = finder.free
        rows = _entries(sheet, leaders, free, mend)
        others = [
            r for r in given if r.kind != "separator" and not (r.kind == "image" and _is_covered(r, [*staves, *tables]))
        ]
        lines, capitals = list(sheet.lines), {}
        pictures = [region for region in others if region.kind == "image" and len(region.outline)]
        marked = [region for region in others if region.type == "drop-capital"]
        for initial in [] if backwards else find_initials(ink, near.pitch, free, pictures):
            region = Region("", initial.outline, type="drop-capital")
            own = initial_line("initial", initial.outline) if initial.line is None or mend else lines[initial.line]
            [text] = read([own]) if not initial.picture and (mend or initial.line is not None) else [""]
            if (initial.line is not None and any(map(str.isdigit, text))) or _is_covered(region, marked):
                continue
            is_letter = initial.line is not None or (len(text) == 1 and text.isalpha())
            if (
                mend
                and is_letter
                and len(text) <= 2
                and (whole := with_initial(lines[initial.first], region.outline)) is not lines[initial.first]
            ):
                lines[initial.first] = whole
            elif initial.line is not None:
                region = replace(region, outline=lines[initial.line].outline, lines=(lines[initial.line],))
            if initial.line is not None:
                free[initial.line] = False
            others, capitals[initial.first] = [r for r in others if r is not initial.picture], region
        cuts = _across_gutters(sheet, near) if mend else {}
        for number, name in self._types(sheet, np.flatnonzero(free)):
            name = "paragraph" if number in capitals and name != "heading" else name
            row = Row(sheet.strips.rows[number], name, (lines[number],), initial=capitals.pop(number, None))
            if mend and name in HEAD:
                rows += _with_page_number(row, number, sheet, read)
            elif number in cuts and name == "paragraph" and not row.initial:
                rows += [Row.of_line(part, name) for part in _parts(lines[number], cuts[number], ROOM * sheet.unit)]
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
    kept, lines = [], []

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


def _entries(sheet: Sheet, leaders: Leaders, free: np.ndarray, mend: bool) -> list[Row]:
    """A row for each entry with a leader. Its lines are taken out of `free`."""
    assert sheet.ink
    phrases, rows, used = sheet.ink.with_loose, [], set()
    dots = {int(leaders.first[leaders.dot_leaders[own[0]]]): leaders.dots[own] for own in members(leaders.dot_leaders)}
    for group, is_entry in entries(sheet.ink, leaders, free) if len(leaders.first) else ():
        own, room = phrases.strips[group], ROOM * sheet.unit
        numbers = [*phrases.line[group].tolist(), *(n for phrase in group.tolist() for n in dots.get(phrase, ()))]
        numbers = sorted({n for n in numbers if n >= 0 and free[n]}, key=sheet.strips.left.__getitem__)
        strip = own.left[0] - room, own.right[-1] + room, own.left_y[0], own.right_y[-1], own.size[own.length.argmax()]
        if mend:
            lines: tuple[Line, ...] = (straight_line(f"entry_{group[0]}", *strip),)
        else:
            lines = tuple(sheet.lines[n] for n in numbers if n not in used)
        used.update(numbers)
        rows += [Row(strip, "TOC-entry" if is_entry else "paragraph", lines)] * bool(lines)
    free[list(used)] = False
    return rows


def _across_gutters(sheet: Sheet, near: Neighbours) -> dict[int, list[tuple[float, float]]]:
    """The gaps at which lines run from one column into the next: the rows over and under them are parted there."""
    assert sheet.ink
    lines, phrases, unit = sheet.strips, sheet.ink.phrases, sheet.unit
    first = np.flatnonzero((near.after >= 0) & (np.minimum(lines.length, lines.length[near.after]) > 5 * unit))
    ends = lines.right[first] - unit / 2, lines.left[near.after[first]] + unit / 2
    gaps = Strips(*ends, lines.right_y[first], lines.right_y[first], lines.size[first])
    own = np.flatnonzero(np.diff(phrases.line) == 0)
    number, start, stop = phrases.line[own], phrases.strips.right[own], phrases.strips.left[own + 1]
    counts = gutters(gaps, (start + stop) / 2, phrases.strips.right_y[own], 8 * near.pitch)
    is_cut = (counts.min(axis=1) >= 2) & (counts.sum(axis=1) >= 7)
    is_cut &= np.minimum(start - lines.left[number], lines.right[number] - stop) > 2 * unit
    cuts = defaultdict(list)
    for line, *gap in zip(*(values[is_cut].tolist() for values in (number, start, stop)), strict=True):
        cuts[line].append((gap[0], gap[1]))
    return cuts


def _parts(line: Line, gaps: Sequence[tuple[float, float]], room: float) -> list[Line]:
    left, _, right, _ = bounds(line.outline)
    starts = [left, *(max(stop - room, (start + stop) / 2) for start, stop in gaps)]
    stops = [*(min(start + room, (start + stop) / 2) for start, stop in gaps), right]
    spans = enumerate(zip(starts, stops, strict=True))
    return [part_of(line, f"{line.id}_{n}" if n else line.id, *span) for n, span in spans]


def _with_page_number(row: Row, number: int, sheet: Sheet, read: Read) -> list[Row]:
    """A running head and the page number at one of its ends, where the segmenter has made one line of them."""
    assert sheet.ink
    own, line, room = sheet.ink.phrases.strips[sheet.ink.phrases.line == number], row.lines[0], ROOM * sheet.unit
    for end, gap in ((0, 0), (-1, len(own) - 2)) if len(own) > 1 else ():
        before, after = _parts(line, [(own.right[gap], own.left[gap + 1])], room)
        figure, head = (after, before) if end else (before, after)
        if own.length[end] < 2.5 * sheet.unit < own.length.sum() - own.length[end] and any(
            map(str.isdigit, read([figure])[0])
        ):
            return [Row.of_line(figure, "page-number"), Row.of_line(head, "header")]
    return [row]


def _is_covered(region: Region, others: Sequence[Region]) -> bool:
    """Whether the others' boxes cover much of the region's."""
    boxes = np.array([bounds(other.outline) for other in others if len(other.outline)]).reshape(-1, 4)
    box = np.array(bounds(region.outline) if len(region.outline) else (0, 0, 0, 0))
    shared = (np.minimum(boxes[:, 2:], box[2:]) - np.maximum(boxes[:, :2], box[:2])).clip(0).prod(axis=1)
    return bool(shared.sum() > 0.4 * (box[2:] - box[:2]).prod())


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
    taken = {part.id for part in (*page.walk(), *page.lines, *page.stamps)}
    return (name for number in count(1) if (name := f"zone{number}") not in taken)


def _named(region: Region, names: Iterator[str]) -> Region:
    return replace(region, id=region.id or next(names), regions=tuple(_named(inner, names) for inner in region.regions))


def _border(sheet: Sheet, page: Page) -> np.ndarray:
    """The paper, and whatever was found outside it."""
    points = np.vstack([rectangle(*sheet.paper), *(part.outline for part in (*page.walk(), *page.stamps))])
    return rectangle(*(np.array(bounds(points)) + np.array([-3, -3, 3, 3])))
