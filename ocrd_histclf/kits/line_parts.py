"""Cuts and joins lines, and reads those that the layout stage has put together.

A line that begins with a drop capital has an outline that covers the capital's region, and a baseline that begins
after it. The two are read apart. The entries of a table of contents are read whole, and lose their leader dots.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ocrd_histclf.domain import Line, Page, Points, Reading, Region, Scan
from ocrd_histclf.domain.geometry import bounds, rectangle, thickness
from ocrd_histclf.kits.decimals import with_decimal_signs

BASELINE = 0.27
"""So many of a line's thicknesses lie between its middle and its baseline."""
DOTS = ".,·…:_-'"
LEADER = re.compile(rf"(?:[{re.escape(DOTS)}] ?){{3,}}")


def straight_line(name: str, left: float, right: float, left_y: float, right_y: float, size: float) -> Line:
    middle = np.array([(left, left_y), (right, right_y)], np.float32)
    half = np.array([0, size / 2], np.float32)
    return Line(name, np.vstack([middle - half, middle[::-1] + half]), middle + 2 * BASELINE * half)


def part_of(line: Line, name: str, left: float, right: float) -> Line:
    """What lies between two places of a level line."""
    outline = _beyond(_beyond(line.outline, np.array([1, 0]), left), np.array([-1, 0]), -right)
    baseline = line.baseline
    if baseline is not None and len(baseline) > 1:
        xs, ys = baseline[np.argsort(baseline[:, 0])].T
        own = np.r_[max(left, xs[0]), xs[(xs > left) & (xs < right)], min(right, xs[-1])]
        baseline = np.column_stack([own, np.interp(own, xs, ys)]).astype(np.float32) if own[0] < own[-1] else None
    return replace(line, id=name, outline=outline, baseline=baseline, words=())


def _beyond(outline: Points, axis: np.ndarray, start: float) -> Points:
    """The part of an outline that lies at least `start` along an axis."""
    points = []
    for one, other in pairwise([*outline, *outline[:1]]):
        here, there = one @ axis - start, other @ axis - start
        points += [one] * bool(here >= 0)
        points += [one + (other - one) * here / (here - there)] if here * there < 0 else []
    return np.array(points, np.float32).reshape(-1, 2)


def joined(lines: Sequence[Line]) -> Line:
    """Level lines that follow one another from left to right, as one."""
    tops, bottoms = [], []
    for line in lines:
        left, top, right, bottom = bounds(line.outline)
        size = min(thickness(line.outline), bottom - top)
        for x in (left, right):
            y = float(np.mean(bounds(part_of(line, "", x - size, x + size).outline)[1::2]))
            tops.append((x, y - size / 2))
            bottoms.append((x, y + size / 2))
    baselines = [line.baseline for line in lines if line.baseline is not None]
    baseline = np.vstack(baselines) if len(baselines) == len(lines) else None
    words = tuple(word for line in lines for word in line.words)
    return replace(lines[0], outline=np.array(tops + bottoms[::-1], np.float32), baseline=baseline, words=words)


def with_initial(line: Line, initial: Points) -> Line:
    """A level line that reaches over the drop capital at its left."""
    if line.baseline is None:
        return line
    start, size = float(line.baseline[0, 0]), thickness(line.outline)
    _, top, _, bottom = bounds(part_of(line, "", start, start + size).outline)
    rest = _beyond(line.outline, np.array([1, 0]), start + 1)
    edge = np.flatnonzero(np.abs(rest[:, 0] - start - 1) < 0.01)
    if len(edge) != 2:
        return line
    rest = np.roll(rest, -(edge[1] if edge[1] - edge[0] == 1 else 0), axis=0)
    left = bounds(initial)[0]
    reach = [(left, bottom), (left, top)] if rest[-1, 1] > rest[0, 1] else [(left, top), (left, bottom)]
    return replace(line, outline=np.vstack([rest, reach]).astype(np.float32))


def initial_line(name: str, outline: Points) -> Line:
    """A line around a single capital, with the room that a recognizer is used to."""
    left, top, right, bottom = bounds(outline)
    room = 0.12 * (bottom - top)
    baseline = np.array([(left - room, bottom), (right + room, bottom)], np.float32)
    return Line(name, rectangle(left - room, top - room / 2, right + room, bottom + 2 * room), baseline)


def _initials(page: Page) -> list[tuple[Region, Line, Line]]:
    """Each drop capital that the next line covers, with that line and its part after the capital."""
    found = []
    for initial, region in pairwise(page.walk()):
        if initial.type == "drop-capital" and not initial.lines and len(initial.outline) > 2 and region.lines:
            line = region.lines[0]
            if (
                line.baseline is not None
                and len(line.outline) > 2
                and np.any(run := line.baseline[-1] - line.baseline[0])
            ):
                axis = run / np.hypot(*run)
                own, start = initial.outline @ axis, line.baseline[0] @ axis
                if (line.outline @ axis).min() < own.min() + 0.15 * np.ptp(own) and start > own.mean():
                    found.append((initial, line, replace(line, outline=_beyond(line.outline, axis, start))))
    return found


def in_parts(page: Page) -> Page:
    """The page as a recognizer should see it: with each drop capital as a line of its own."""
    if not (initials := _initials(page)):
        return page
    own = {region.id: initial_line(f"{line.id} initial", region.outline) for region, line, _ in initials}
    page = page.with_lines({line.id: rest for _, line, rest in initials})
    return page.map_regions(lambda r: replace(r, lines=(own[r.id],)) if r.id in own else r)


def from_parts(scan: Scan, read: Page, given: Page) -> Page:
    """What was read of `in_parts(given)`, as the lines of `given`."""
    lines = {line.id: line for line in read.lines}
    for _, line, _ in _initials(given):
        initial, rest = lines.pop(f"{line.id} initial", None), lines.get(line.id)
        if initial and rest:
            lines[line.id] = replace(rest, outline=line.outline, reading=_prefixed(initial.reading, rest.reading))
    for entry in (line for region in given.walk() if region.type == "TOC-entry" for line in region.lines):
        if (own := lines.get(entry.id)) and own.reading:
            lines[entry.id] = replace(own, reading=_without_leader(own.reading))
    for table in given.walk():
        lines |= with_decimal_signs(scan, table, lines)
    return replace(read, regions=given.regions, order=given.order).with_lines(lines)


def _prefixed(initial: Reading | None, rest: Reading | None) -> Reading | None:
    letter = "".join(filter(str.isalnum, initial.text if initial else "")).capitalize()
    if not (initial and letter and rest and rest.text):
        return initial if letter else rest
    words, lattice = rest.words, rest.lattice
    if words:
        first, own = words[0], initial.words[0] if initial.words else None
        outline = first.outline
        if own and own.outline is not None and outline is not None and len(outline) == 4:
            along = outline[1] - outline[0]
            reach = (own.outline[0] - outline[0]) @ along / max(along @ along, 1e-6)
            outline = outline + np.outer([1, 0, 0, 1], reach * along).astype(np.float32)
        glyphs = (replace(own.glyphs[0], text=letter), *first.glyphs) if own and own.glyphs and first.glyphs else ()
        words = (replace(first, text=letter + first.text, outline=outline, glyphs=glyphs), *words[1:])
    if lattice and letter in lattice.alphabet:
        symbols, probabilities = np.zeros_like(lattice.symbols[:2]), np.zeros_like(lattice.probabilities[:2])
        symbols[0, 0], probabilities[:, 0] = lattice.alphabet.index(letter), 1
        frames = np.vstack([symbols, lattice.symbols]), np.vstack([probabilities, lattice.probabilities])
        return replace(
            rest,
            text=letter + rest.text,
            words=words,
            lattice=replace(lattice, symbols=frames[0], probabilities=frames[1]),
        )
    return replace(rest, text=letter + rest.text, words=words, lattice=None)


def _without_leader(reading: Reading) -> Reading:
    leaders = [match.span() for match in LEADER.finditer(reading.text)]
    if not leaders:
        return reading
    if not reading.words:
        return replace(reading, text=" ".join(LEADER.sub(" ", reading.text).split()), lattice=None)
    words, start = [], 0
    for word in reading.words:
        kept = [not any(low <= start + n < high for low, high in leaders) for n in range(len(word.text))]
        start += len(word.text) + 1
        for part in "".join(c if keep else " " for c, keep in zip(word.text, kept, strict=True)).split():
            words.append(word if part == word.text else replace(word, text=part, glyphs=()))
    return replace(reading, text=" ".join(word.text for word in words), words=tuple(words), lattice=None)
