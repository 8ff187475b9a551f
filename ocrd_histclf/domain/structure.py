"""What a document's pages tell together: their printed numbers and the table of contents."""

import re
from collections.abc import Mapping, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from ocrd_histclf.domain.document import Section
from ocrd_histclf.domain.layout import Page
from ocrd_histclf.domain.letters import roman, roman_numeral
from ocrd_histclf.domain.words import running_text

NUMBER = re.compile(r"\W*(?:(?:S|p|pag|Seite|page)\.? )?(\d{1,4}|[IVXLC]+|[ivxlc]+)\W*")
NEIGHBOURS = 3
"""A printed number is checked against so many others on each side."""
LONGEST_TITLE = 200


class PageOutline(NamedTuple):
    """The little that is kept of each page."""

    number: str
    """As it is printed, without ornaments."""
    headings: tuple[tuple[str, str], ...]
    """Each one's region id and text."""


def outline_of(page: Page) -> PageOutline:
    regions = [region for region in page.walk() if running_text([region]) and not region.cell]
    numbers = (NUMBER.fullmatch(running_text([region])) for region in regions if region.type == "page-number")
    body = (region for region in regions if region.type in ("heading", "paragraph", ""))
    runs = (list(run) for is_heading, run in groupby(body, lambda region: region.type == "heading") if is_heading)
    titles = tuple((run[0].id, running_text(run)) for run in runs)
    return PageOutline(next((found[1] for found in numbers if found), ""), titles)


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
    if text.isdigit():
        return _Count("1", int(text) - position)
    return _Count("I" if text.isupper() else "i", roman(text) - position)
