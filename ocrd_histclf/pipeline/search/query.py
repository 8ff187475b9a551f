"""Finds words in the index. `histclf search` must start quickly, so this imports no image or XML library."""

import json
import re
import sqlite3
import unicodedata
import zlib
from collections.abc import Iterator
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from ocrd_histclf.domain.letters import fold_letters, is_mark, modern_letters

INDEX = Path(".histclf", "search.sqlite")
FORMAT = 1
"""An index of another format is built anew. It must change with `search_form`."""
PAGE_BITS = 24
"""A page's id is its document's id, shifted by so many bits, plus its number."""
BATCH = 200
MOST_WORDS = 64
SIGNS = str.maketrans({"æ": "ae", "œ": "oe", "⁊": " et ", "&": " et "})
TERM = re.compile(r'["„“”«»]([^"„“”«»]*)["„“”«»](\*?)|([^\s"„“”«»]+)')
Position = tuple[int, int]
"""A line's index in its page, and a word's in that line."""


@lru_cache(100_000)
def search_form(word: str) -> str:
    """The word without case, marks and the differences of u and v, i and j, w and vv. Hyphens join its tokens."""
    text = unicodedata.normalize("NFKD", modern_letters(word)).casefold()
    text = "".join(letter for letter in text if not is_mark(letter)).translate(SIGNS).replace("vv", "w")
    return "-".join(re.findall(r"[^\W_]+", fold_letters(text)))


class Term(NamedTuple):
    """A word or a phrase. Tokens have only letters and digits, so none is query syntax."""

    tokens: tuple[str, ...]
    is_prefix: bool

    @property
    def match(self) -> str:
        return f'{"text: " if len(self.tokens) > 1 else ""}"{" ".join(self.tokens)}"{"*" * self.is_prefix}'

    @property
    def pattern(self) -> re.Pattern[str]:
        first, *others = self.tokens
        rest = "".join(f"[ \n-]+{token}" for token in others) + ("[^ \n-]*" if self.is_prefix else "(?![^ \n-])")
        return re.compile(f"{first}(?<![^ \n-]{first}){rest}")


class Hit(NamedTuple):
    document: str
    page: str
    """The page's name, as in a record."""
    key: str
    """Its id in the METS and in file names."""
    number: int
    line: str
    text: str
    spans: list[tuple[int, int]]
    """Where the words that were found begin and end in `text`."""
    boxes: list[list[int]]
    """Left, top, right and bottom of each of them, and of their continuation in later lines."""


def parse_query(query: str) -> list[Term]:
    terms = []
    for phrase, star, word in TERM.findall(query.encode(errors="replace").decode()):
        tokens = tuple(filter(None, "-".join(map(search_form, (phrase or word).split())).split("-")))
        terms += [Term(tokens, bool(star) or (phrase or word).rstrip().endswith("*"))] if tokens else []
    if sum(len(term.tokens) for term in terms) > MOST_WORDS:
        from ocrd_histclf.api import InputError

        raise InputError(f"a search may have {MOST_WORDS} words at most")
    return list(dict.fromkeys(terms))


def connect(output: Path) -> sqlite3.Connection:
    return sqlite3.connect(output / INDEX, timeout=60)


def is_current(output: Path) -> bool:
    """Whether there is an index, and no workspace has been added, renamed or removed since it was completed."""
    if not (output / INDEX).is_file():
        return False
    try:
        with closing(connect(output)) as index:
            return index.execute("SELECT * FROM completed").fetchall() == [(FORMAT, output.stat().st_mtime_ns)]
    except sqlite3.DatabaseError:
        return False


class Search:
    """The pages that have all the terms, in the order in which their documents were indexed."""

    def __init__(self, output: Path, query: str, document: str | None = None) -> None:
        self.output, self.terms = output, parse_query(query)
        self.patterns = [term.pattern for term in self.terms]
        sql, values = "SELECT rowid FROM words WHERE words MATCH ?", [" AND ".join(t.match for t in self.terms)]
        if document is not None:
            sql += f" AND rowid >> {PAGE_BITS} = (SELECT id FROM documents WHERE name = ?)"
            values.append(document)
        with closing(connect(output)) as index:
            found = index.execute(f"SELECT json_group_array(rowid) FROM ({sql})", values) if self.terms else None
            self.pages: list[int] = json.loads(found.fetchone()[0]) if found else []

    def hits(self, start: int = 0, stop: int | None = None, boxes: bool = False) -> Iterator[Hit]:
        """Those of some of the pages. No lock is held between batches, so a slow reader stops no writer."""
        chosen = self.pages[start:stop]
        sql = f"""
            SELECT documents.name, pages.name, pages.key, pages.id, words.text, content, {"boxes" if boxes else "NULL"}
            FROM json_each(?) AS chosen CROSS JOIN pages ON pages.id = chosen.value
            CROSS JOIN words ON words.rowid = pages.id CROSS JOIN documents ON documents.id = pages.id >> {PAGE_BITS}"""
        for first in range(0, len(chosen), BATCH):
            with closing(connect(self.output)) as index:
                rows = index.execute(sql, [json.dumps(chosen[first : first + BATCH])]).fetchall()
            for document, name, key, number, text, stored, packed in rows:
                content, sides = json.loads(stored), packed and json.loads(zlib.decompress(packed))
                for line, positions in self._lines(text, content):
                    line_id, shown = content["lines"][line]
                    words = enumerate(re.finditer(r"\S+", shown))
                    spans = [word.span() for place, word in words if (line, place) in positions]
                    own = [box for row, place in positions for box in sides[row][place : place + 1]] if sides else []
                    yield Hit(document, name, key, number % (1 << PAGE_BITS), line_id, shown, spans, own)

    def _lines(self, text: str, content: dict[str, Any]) -> list[tuple[int, list[Position]]]:
        """The lines in which all terms begin or, if there are none, those in which any does."""
        found: dict[int, set[Position]] = {}
        terms: dict[int, set[int]] = {}
        for number, pattern in enumerate(self.patterns):
            matches = [_positions(text, match, content["broken"]) for match in pattern.finditer(text)]
            matches += [list(map(tuple, places)) for form, places in content["forms"] if pattern.match(form)]
            for positions in matches:
                found.setdefault(positions[0][0], set()).update(positions)
                terms.setdefault(positions[0][0], set()).add(number)
        complete = [line for line in found if len(terms[line]) == len(self.patterns)]
        return [(line, sorted(found[line])) for line in sorted(complete or found)]


def _positions(text: str, match: re.Match[str], broken: list[list[int]]) -> list[Position]:
    """`broken` has the line and word of each first half, and the line of its second."""
    line = text.count("\n", 0, match.start())
    word, positions = text.count(" ", text.rfind("\n", 0, match.start()) + 1, match.start()), list[Position]()
    for row, part in enumerate(match[0].split("\n"), line):
        positions += [(row, place) for place, form in enumerate(part.split(" "), word * (row == line)) if form]
    return positions + [(tail, 0) for row, place, tail in broken if (row, place) in positions]
