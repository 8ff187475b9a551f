"""Words that are broken at the end of a line, and running text in which they are whole again."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from ocrd_histclf.domain.layout import Line, Page, Region
from ocrd_histclf.domain.letters import PRIVATE_USE, is_mark
from ocrd_histclf.domain.line_geometry import placed_words

HYPHENS = tuple("-‐‑¬⸗=\N{SOFT HYPHEN}")
CONJUNCTIONS = frozenset(("und", "vnd", "vnnd", "vñ", "u.", "oder", "bzw.", "sowie", "och", "eller", "&"))
"""A hyphen before one of these stands for a word's second half, as in `Haus- und Hofmeister`."""
REPEATED_QUOTE = re.compile(r'^[„“”"«»‚]+')
"""Old prints repeat the quotation mark at the start of each line."""
PAGE_NUMBER = re.compile(r"\W*(?:(?:S|p|pag|Seite|page)\.? )?(\d{1,4}|[IVXLC]+|[ivxlc]+)\W*")


def stem_of(head: str) -> str:
    """A word that ends in a letter and a hyphen, without the hyphen. Empty for any other."""
    stem = head.rstrip("".join(HYPHENS))
    return stem if stem and stem != head and (_is_letter(stem[-1]) or is_mark(stem[-1])) else ""


def _is_letter(sign: str) -> bool:
    """Other tools' ligatures may be private-use characters."""
    return PRIVATE_USE.get(sign, sign)[:1].isalpha()


def whole_word(head: str, tail: str, adjacent: bool = True) -> str | None:
    """The word that a line's last word and the next line's first are the halves of, if they are.

    A compound such as `Nord-Amerika` keeps its hyphen. Lines that are not `adjacent`, being in different regions or on
    different pages, are not joined to such a compound, since the second may begin something else.
    """
    stem, tail = stem_of(head), REPEATED_QUOTE.sub("", tail)
    tail = tail.removeprefix(head[-1:]) if stem else tail  # many hands repeat the hyphen
    if not (stem and _is_letter(tail[:1])) or tail in CONJUNCTIONS:
        return None
    if not tail[0].isupper() or (stem.isupper() and len(stem) > 1 and tail.isupper()):
        return stem + tail
    return f"{stem}-{tail}" if adjacent else None


def join_lines(lines: Iterable[str]) -> str:
    words: list[str] = []
    for own in filter(None, map(str.split, lines)):
        if words and (whole := whole_word(words[-1], own[0])):
            words[-1] = whole
            del own[0]
        words += own
    return " ".join(words)


def line_texts(region: Region) -> list[str]:
    """None of them is blank."""
    texts = [line.reading.text for line in region.lines if line.reading and line.reading.text.strip()]
    return texts or list(filter(str.strip, region.text.splitlines()))


def running_text(regions: Iterable[Region]) -> str:
    """The regions' own text on one line."""
    return join_lines(text for region in regions for text in line_texts(region))


def printed_number(page: Page) -> str:
    """Without its ornaments."""
    found = (PAGE_NUMBER.fullmatch(running_text([region])) for region in page.walk() if region.type == "page-number")
    return next((match[1] for match in found if match), "")


def are_consecutive(number: str, following: str) -> bool:
    """Whether two printed numbers allow that one page follows the other. Images of openings count in twos."""
    return not (number.isdecimal() and following.isdecimal()) or 0 <= int(following) - int(number) <= 2


class Edges(NamedTuple):
    """The first and the last word of a page's main text, and its printed number."""

    first: str = ""
    last: str = ""
    number: str = ""


def edges_of(page: Page) -> Edges:
    texts = [line.reading.text for _, line in flows_of(page)["body"] if line.reading]
    return Edges(texts[0].split()[0], texts[-1].split()[-1], printed_number(page)) if texts else Edges()


def neighbours(before: Edges, own: Edges, after: Edges) -> tuple[str, str]:
    """What `Page.neighbours` should be."""

    def is_broken(one: Edges, other: Edges) -> bool:
        return bool(whole_word(one.last, other.first, adjacent=False)) and are_consecutive(one.number, other.number)

    return before.last if is_broken(before, own) else "", after.first if is_broken(own, after) else ""


def mark_broken_words(page: Page) -> Page:
    """The page with `Reading.hyphen` and `Word.substitution` set at each break. What its file had marked stays."""
    changed: dict[str, Line] = {}

    def mark(line: Line, index: int, whole: str | None) -> None:
        line = changed.get(line.id, line)
        assert line.reading
        reading = replace(line.reading, hyphen=line.reading.text[-1]) if index else line.reading
        if whole:
            words = list(placed_words(line, page.orientation))
            if not (words[index].substitution or ("", ""))[1]:
                words[index] = replace(words[index], substitution=("HypPart1" if index else "HypPart2", whole))
            reading = replace(reading, words=tuple(words))
        changed[line.id] = replace(line, reading=reading)

    for role, flow in flows_of(page).items():
        before, after = page.neighbours if role == "body" else ("", "")
        entries = [(region, line, line.reading.text.split()) for region, line in flow if line.reading]
        for (region, line, words), (other, following, more) in pairwise(
            [(None, None, [before]), *entries, (None, None, [after])]
        ):
            whole = whole_word(words[-1], more[0], region is other)
            if line and (whole or (not more[0] and role == "body" and stem_of(words[-1]))):
                mark(line, -1, whole)
            if following and whole:
                mark(following, 0, whole)
    return page.with_lines(changed) if changed else page


def flows_of(page: Page) -> dict[str, list[tuple[Region, Line]]]:
    """The lines that are read one after the other: those of the body, of the notes, and of each other region."""
    flows = defaultdict(list)
    for region in page.walk():
        key = region.role if region.role in ("body", "footnote") else f"region {region.id}"
        for line in region.lines:
            if line.reading and any(map(str.isalpha, line.reading.text)):  # which passes over an untyped page number
                flows[key].append((region, line))
    return flows
