"""What a document's pages tell together: running heads and catchwords, printed numbers and the table of contents."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
from rapidfuzz.fuzz import ratio

from ocrd_histclf.domain.document import Section
from ocrd_histclf.domain.geometry import bounds, rectangle
from ocrd_histclf.domain.layout import Line, Page, Region
from ocrd_histclf.domain.letters import modern_letters, roman, roman_numeral
from ocrd_histclf.domain.words import PAGE_NUMBER, printed_number, running_text

NEIGHBOURS = 3
"""A page is compared with so many others on each side."""
LONGEST_TITLE = 200
SAME_HEAD = 85
"""The least similarity, in percent, of two readings of one running head."""
FRAMED = re.compile(r"[-–—(\[] ?\d{1,3} ?[-–—)\]]|\d{2,3}")
"""Nothing but a page number looks like this as the first or the last line."""
SIGNATURE = re.compile(r"([A-Z][a-z]{0,2}|\)\(|\*) ?(\d|i{0,3}j|i{2,4}|v)\.?")


class EdgeLine(NamedTuple):
    id: str
    text: str
    is_set_off: bool
    """It begins in the right half of the page's text."""

    @property
    def letters(self) -> str:
        return "".join(filter(str.isalpha, modern_letters(self.text))).casefold()


class PageOutline(NamedTuple):
    """The little that is kept of each page."""

    number: str
    """As it is printed, without ornaments."""
    headings: tuple[tuple[str, str], ...]
    """Each one's region id and text."""
    top: tuple[EdgeLine, ...] = ()
    bottom: tuple[EdgeLine, ...] = ()
    """The body's first three and last two lines, on a page whose file does not mark running heads and the like."""


def outline_of(page: Page) -> PageOutline:
    regions = page.walk()
    body = [region for region in regions if region.role in ("heading", "body") and (region.text or region.lines)]
    runs = (list(run) for role, run in groupby(body, lambda region: region.role) if role == "heading")
    titles = tuple((run[0].id, title) for run in runs if (title := running_text(run)))
    lines = [
        line for region in body if region.role == "body" for line in region.lines if line.reading and len(line.outline)
    ]
    if len(lines) < 4 or any(region.role == "forme" for region in regions):
        return PageOutline(printed_number(page), titles)
    left, _, right, _ = bounds(np.concatenate([line.outline for line in lines]))
    ends = (*lines[:3], *lines[3:][-2:])
    edge = [
        EdgeLine(line.id, line.reading.text, bounds(line.outline)[0] > (left + right) / 2)
        for line in ends
        if line.reading
    ]
    return PageOutline("", titles, tuple(edge[:3]), tuple(edge[3:]))


def find_formes(outlines: Sequence[PageOutline | None]) -> list[dict[str, str]]:
    """For each page whose file does not mark them, the types of its running head, number and so on, by line id."""
    found = []
    for position, own in enumerate(outlines):
        around = range(max(0, position - NEIGHBOURS), min(len(outlines), position + NEIGHBOURS + 1))
        others = {index - position: other for index in around if index != position and (other := outlines[index])}
        found.append(dict(_formes(own, others)) if own and own.top else {})
    return found


def _formes(own: PageOutline, others: Mapping[int, PageOutline]) -> Iterator[tuple[str, str]]:
    """`others` are by their distance."""
    counted = {value - distance for distance, other in others.items() for value in _numbers(other).values()}
    yield from ((line, "page-number") for line, value in _numbers(own).items() if value in counted)
    yield from ((line.id, "page-number") for line in (own.top[0], *own.bottom[-1:]) if FRAMED.fullmatch(line.text))
    words = _with_letters(own.top)
    for other in map(_with_letters, (other.top for other in others.values())):
        alike = [ratio(line.letters, theirs.letters) >= SAME_HEAD for line, theirs in zip(words, other, strict=False)]
        if alike[:2] == [True, False] and len(words[0].letters) > 3:
            yield words[0].id, "header"
    starts = [line.letters for line in others[1].top] if 1 in others else []
    for line in _with_letters(own.bottom):
        if line.is_set_off and any(ratio(line.letters, start[: len(line.letters)]) >= 75 for start in starts):
            yield line.id, "catch-word"
        elif SIGNATURE.fullmatch(line.text):
            yield line.id, "signature-mark"


def _with_letters(lines: Sequence[EdgeLine]) -> list[EdgeLine]:
    return [line for line in lines if line.letters]


def _numbers(outline: PageOutline) -> dict[str, int]:
    found = ((line.id, PAGE_NUMBER.fullmatch(line.text)) for line in (*outline.top[:2], *outline.bottom))
    return {line: int(match[1]) for line, match in found if match and match[1].isdecimal()}


def with_formes(page: Page, types: Mapping[str, str]) -> Page:
    """The page with each of these lines in a region of its own type."""
    if not types:
        return page
    lines, top = page.lines, {line.id for line in page.lines[: len(page.lines) // 2]}

    def regions(at_top: bool) -> Iterator[Region]:
        chosen: Iterator[Line] = (line for line in lines if line.id in types and (line.id in top) == at_top)
        return (Region(f"{c.id}_region", rectangle(*bounds(c.outline)), lines=(c,), type=types[c.id]) for c in chosen)

    rest = page.without_lines(types)
    return replace(rest, regions=(*regions(True), *rest.regions, *regions(False)), order=None)


def with_number(outline: PageOutline, types: Mapping[str, str]) -> PageOutline:
    numbers = (str(value) for line, value in _numbers(outline).items() if types.get(line) == "page-number")
    return outline._replace(number=next(numbers, outline.number))


def headings(outlines: Mapping[str, PageOutline]) -> tuple[Section, ...]:
    """Headings that follow one another with no text between them are one entry."""
    return tuple(
        Section(
            title if len(title) <= LONGEST_TITLE else title[:LONGEST_TITLE].rsplit(" ", 1)[0] + " …",
            page,
            region=region,
        )
        for page, outline in outlines.items()
        for region, title in outline.headings
    )


class _Count(NamedTuple):
    """Pages of one pagination have the same count."""

    style: str
    offset: int

    def label(self, position: int) -> str:
        value = self.offset + position
        return {"1": str(value), "i": roman_numeral(value), "I": roman_numeral(value).upper()}[self.style]


def page_labels(outlines: Sequence[tuple[str, PageOutline | None]]) -> dict[str, str]:
    """The printed numbers. Between two pages that agree, a number that is absent or misread follows from theirs."""
    printed = {position: outline.number for position, (_, outline) in enumerate(outlines) if outline and outline.number}
    counts = [(position, _count(text, position)) for position, text in printed.items()]
    agreeing = [
        entry
        for index, entry in enumerate(counts)
        if sum(other == entry[1] for _, other in counts[max(0, index - NEIGHBOURS) : index + NEIGHBOURS + 1]) > 1
    ]
    for (start, count), (stop, following) in pairwise(agreeing):
        if count == following:
            printed |= {position: count.label(position) for position in range(start + 1, stop)}
    return {outlines[position][0]: printed[position] for position in sorted(printed)}


def _count(text: str, position: int) -> _Count:
    if text.isdecimal():
        return _Count("1", int(text) - position)
    return _Count("I" if text.isupper() else "i", roman(text) - position)
