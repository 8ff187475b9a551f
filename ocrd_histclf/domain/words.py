"""Words that are broken at the end of a line, and running text in which they are whole again."""

import re
from collections.abc import Iterable

from ocrd_histclf.domain.layout import Region
from ocrd_histclf.domain.letters import is_mark

HYPHENS = tuple("-‐‑¬⸗=\N{SOFT HYPHEN}")
CONJUNCTIONS = frozenset(("und", "vnd", "vnnd", "vñ", "u.", "oder", "bzw.", "sowie", "och", "eller", "&"))
"""A hyphen before one of these stands for a word's second half, as in `Haus- und Hofmeister`."""
REPEATED_QUOTE = re.compile(r'^[„“”"«»‚]+')
"""Old prints repeat the quotation mark at the start of each line."""


def stem_of(head: str) -> str:
    """A word that ends in a letter and a hyphen, without the hyphen. Empty for any other."""
    stem = head.rstrip("".join(HYPHENS))
    return stem if stem and stem != head and (stem[-1].isalpha() or is_mark(stem[-1])) else ""


def whole_word(head: str, tail: str, adjacent: bool = True) -> str | None:
    """The word that a line's last word and the next line's first are the halves of, if they are.

    A compound such as `Nord-Amerika` keeps its hyphen. Lines that are not `adjacent`, being in different regions or on
    different pages, are not joined to such a compound, since the second may begin something else.
    """
    stem, tail = stem_of(head), REPEATED_QUOTE.sub("", tail)
    if not (stem and tail[:1].isalpha()) or tail in CONJUNCTIONS:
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
    return [
        line.reading.text for line in region.lines if line.reading and line.reading.text
    ] or region.text.splitlines()


def running_text(regions: Iterable[Region]) -> str:
    """The regions' own text on one line."""
    return join_lines(text for region in regions for text in line_texts(region))
