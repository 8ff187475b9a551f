"""Joins and cuts the lines that the segmenter has got wrong: at drop capitals, leaders, gutters and page numbers."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from histclf_plugins.zones.flow import Row, gutters
from histclf_plugins.zones.graphics import find_initials, is_covered
from histclf_plugins.zones.leaders import Leaders, entries
from histclf_plugins.zones.sheet import Sheet
from histclf_plugins.zones.tables import ROOM, Read
from ocrd_histclf.domain import Line, Region
from ocrd_histclf.domain.geometry import bounds
from ocrd_histclf.geometry.strips import Neighbours, Strips, members
from ocrd_histclf.kits.line_parts import initial_line, part_of, straight_line, with_initial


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


def across_gutters(sheet: Sheet, near: Neighbours) -> dict[int, list[tuple[float, float]]]:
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


def parted(line: Line, gaps: Sequence[tuple[float, float]], room: float) -> list[Line]:
    left, _, right, _ = bounds(line.outline)
    starts = [left, *(max(stop - room, (start + stop) / 2) for start, stop in gaps)]
    stops = [*(min(start + room, (start + stop) / 2) for start, stop in gaps), right]
    spans = enumerate(zip(starts, stops, strict=True))
    return [part_of(line, f"{line.id}_{n}" if n else line.id, *span) for n, span in spans]


def with_page_number(row: Row, number: int, sheet: Sheet, read: Read) -> list[Row]:
    """A running head and the page number at one of its ends, where the segmenter has made one line of them."""
    assert sheet.ink
    own, line, room = sheet.ink.phrases.strips[sheet.ink.phrases.line == number], row.lines[0], ROOM * sheet.unit
    for end, gap in ((0, 0), (-1, len(own) - 2)) if len(own) > 1 else ():
        before, after = parted(line, [(own.right[gap], own.left[gap + 1])], room)
        figure, head = (after, before) if end else (before, after)
        if own.length[end] < 2.5 * sheet.unit < own.length.sum() - own.length[end] and any(
            map(str.isdigit, read([figure])[0])
        ):
            return [Row.of_line(figure, "page-number"), Row.of_line(head, "header")]
    return [row]
