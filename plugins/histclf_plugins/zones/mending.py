"""Joins, cuts and adds lines where the segmenter has erred: at drop capitals, leaders, gutters, notes and numbers."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from histclf_plugins.zones.flow import Row, gutters
from histclf_plugins.zones.gaps import find_gaps
from histclf_plugins.zones.graphics import find_initials, is_covered
from histclf_plugins.zones.ink import WIDEST_SPACE, Ink
from histclf_plugins.zones.leaders import Leaders, entries
from histclf_plugins.zones.learners import Finder
from histclf_plugins.zones.scraps import find_scraps
from histclf_plugins.zones.sheet import Sheet
from histclf_plugins.zones.tables import ROOM, Read
from ocrd_histclf.domain import Line, Region
from ocrd_histclf.domain.geometry import bounds
from ocrd_histclf.geometry.strips import Neighbours, Strips, members
from ocrd_histclf.kits.line_parts import initial_line, part_of, straight_line, with_initial
from ocrd_histclf.kits.projections import spans

Cuts = dict[int, list[tuple[float, float]]]
"""The gaps at which each line is to be cut."""
NUMBER = re.compile(r".*\d.*|\W*[ivxlj]+\W*", re.IGNORECASE)
# In thicknesses of the usual line:
NEAREST_CUTS = LONGEST_NUMBER = 3
NEAREST_FOOT = 2.5
"""A mark that lies farther under the text is a page number."""


def take_initials(
    sheet: Sheet, pitch: float, lines: list[Line], free: np.ndarray, others: list[Region], read: Read, mend: bool
) -> dict[int, Region]:
    """The drop capitals, by the line that each begins.

    That line is changed in `lines` to take the capital in. What had stood for it leaves `free` or `others`.
    """
    assert sheet.ink
    pictures = [region for region in others if region.kind == "image" and len(region.outline)]
    marked, capitals = [region for region in others if region.type == "drop-capital"], {}
    for initial in find_initials(sheet.ink, pitch, free, pictures):
        region, first = Region("", initial.outline, type="drop-capital"), lines[initial.first]
        own = None if initial.line is None else lines[initial.line]
        to_read = initial_line("initial", initial.outline) if mend else own
        [text] = read([to_read]) if to_read and not initial.picture else [""]
        if (own and any(map(str.isdigit, text))) or is_covered(region, marked):
            continue
        if mend and (len(text) <= 2 if own else len(text) == 1 and text.isalpha()):
            lines[initial.first] = with_initial(first, region.outline)
        if own:
            free[initial.line] = False
            region = replace(region, outline=own.outline, lines=(own,)) if lines[initial.first] is first else region
        if initial.picture:
            others.remove(initial.picture)
        capitals[initial.first] = region
    return capitals


def entry_rows(sheet: Sheet, leaders: Leaders, free: np.ndarray, mend: bool) -> list[Row]:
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


def across_gutters(sheet: Sheet, near: Neighbours) -> Cuts:
    """The gaps at which lines run from one column into the next: that begins there in the rows over and under them."""
    assert sheet.ink
    lines, unit, (number, start, stop) = sheet.strips, sheet.unit, sheet.ink.spaces
    first = np.flatnonzero((near.after >= 0) & (np.minimum(lines.length, lines.length[near.after]) > 4 * unit))
    edges, ys = lines.left[near.after[first]] + 0.2 * unit, lines.right_y[first]
    is_close = np.minimum(near.rise, near.fall) < 1.25 * near.pitch
    kept = np.minimum(start - lines.left[number], lines.right[number] - stop) > 2 * unit
    kept &= stop - start > np.where(is_close[number], 0.1, WIDEST_SPACE) * unit
    kept &= ((near.count_over > 1) | (near.count_under > 1))[number]
    number, start, stop = number[kept], start[kept], stop[kept]
    edges = Strips(edges - 0.6 * unit, edges + 0.6 * unit, ys, ys, lines.size[first])
    counts = gutters(edges, stop, lines.y_at(number, stop), 8 * near.pitch)
    is_cut = (counts.sum(axis=1) >= 6) & ((counts.min(axis=1) >= 2) | (is_close[number] & (stop - start > 0.6 * unit)))
    order = np.flatnonzero(is_cut)[np.argsort((start - stop)[is_cut], kind="stable")]
    return _by_line(number[order], start[order], stop[order], sheet.ink)


def _by_line(numbers: np.ndarray, starts: np.ndarray, stops: np.ndarray, ink: Ink) -> Cuts:
    """The blank part of each gap, from the left. Of those that are close together, the one that was given first.

    A gap may hold a hyphen, or a word that hangs on another line, and a cut must lose neither.
    """
    cuts, reach = defaultdict[int, list[tuple[float, float]]](list), 0.25 * ink.unit
    for number, start, stop in zip(numbers.tolist(), starts.tolist(), stops.tolist(), strict=True):
        y = float(ink.lines.y_at(number, start))
        is_blank = ink.band((start, y), (stop, y), reach, reach).sum(axis=0) == 0
        runs = np.array(spans(is_blank), float).reshape(-1, 2) / ink.scale
        if len(runs) and all(abs(other - start) > NEAREST_CUTS * ink.unit for other, _ in cuts.get(number, ())):
            left, right = start + runs[np.diff(runs).argmax()]
            if right - left > 0.4 * (stop - start) or stop - start < ink.unit:
                cuts[number].append((left, right))
    return {number: sorted(own) for number, own in cuts.items()}


def parted(line: Line, gaps: Sequence[tuple[float, float]], room: float) -> list[Line]:
    left, _, right, _ = bounds(line.outline)
    starts = [left, *(max(stop - room, (start + stop) / 2) for start, stop in gaps)]
    stops = [*(min(start + room, (start + stop) / 2) for start, stop in gaps), right]
    parts = enumerate(zip(starts, stops, strict=True))
    return [part_of(line, f"{line.id}_{n}" if n else line.id, *span) for n, span in parts]


def cut_at_gaps(sheet: Sheet, finder: Finder) -> list[Line]:
    """The lines, in parts where they run on into a note, a page number or the like."""
    assert sheet.ink
    numbers, gaps, table = find_gaps(sheet.ink, np.ones(len(sheet.lines), bool))
    chosen = finder.accepted(table)
    cuts, room = _by_line(numbers[chosen], gaps.left[chosen], gaps.right[chosen], sheet.ink), ROOM * sheet.unit
    parts = (parted(line, cuts[n], room) if n in cuts else [line] for n, line in enumerate(sheet.lines))
    return [part for own in parts for part in own]


def with_page_number(row: Row, number: int, sheet: Sheet, read: Read) -> list[Row]:
    """A running head and the page number at one of its ends, where they are still one line."""
    assert sheet.ink
    line, starts, stops = sheet.ink.spaces
    starts, stops, (left, right, *_) = starts[line == number], stops[line == number], row.strip
    for lengths, step in ((starts - left, 1), (right - stops, -1)):
        gaps = (stops - starts) * (lengths < min(LONGEST_NUMBER * sheet.unit, 0.3 * (right - left)))
        if gaps.max(initial=0) > max(0.6 * sheet.unit, 0.8 * (stops - starts).max(initial=0)):
            gap = starts[gaps.argmax()], stops[gaps.argmax()]
            figure, head = parted(row.lines[0], [gap], ROOM * sheet.unit)[::step]
            if NUMBER.fullmatch(read([figure])[0].replace(" ", "")):
                return [Row.of_line(figure, "page-number"), Row.of_line(head, "header")]
    return [row]


def missed_numbers(sheet: Sheet, finder: Finder, covered: Sequence[Region]) -> list[Row]:
    """At most one more line at the head of each page, and one at its foot."""
    (scraps, table), rows = find_scraps(sheet), dict[tuple[bool, bool], Row]()
    for n in finder.accepted(table).tolist():
        x, y, size = scraps.x[n], scraps.y[n], max(1.3 * scraps.size[n], 0.8 * sheet.unit)
        line = straight_line(
            f"mark_{round(x)}_{round(y)}", scraps.left[n] - size / 4, scraps.right[n] + size / 4, y, y, size
        )
        is_head = bool(table["below_top"][n] < table["above_foot"][n])
        name = "signature-mark" if not is_head and table["above_foot"][n] > -NEAREST_FOOT else "page-number"
        if not is_covered(Region("", line.outline), covered):
            rows.setdefault((is_head, bool(x < (sheet.fold or 0))), Row.of_line(replace(line, confidence=0.5), name))
    return list(rows.values())
