"""Keeps the index in step with the workspaces. It holds nothing that cannot be made again from them."""

import errno
import json
import logging
import os
import re
import sqlite3
import unicodedata
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from ocrd_histclf.api import InputError
from ocrd_histclf.domain.letters import modern_letters
from ocrd_histclf.domain.words import Edges, edges_of, neighbours, whole_word
from ocrd_histclf.formats.layout import read_layout
from ocrd_histclf.pipeline.search.query import FORMAT, INDEX, PAGE_BITS, connect, search_form
from ocrd_histclf.pipeline.workspace.state import (
    PAGE,
    PAGES,
    ROW,
    SearchLine,
    read_contents,
    search_lines,
    workspaces,
)
from ocrd_histclf.runtime.failures import Failure, attempt
from ocrd_histclf.runtime.files import digest, inside, read_state

log = logging.getLogger(__name__)
SCHEMA = (
    "CREATE TABLE completed (format, modified)",
    "CREATE TABLE documents (id INTEGER PRIMARY KEY, name TEXT UNIQUE, version TEXT)",
    "CREATE TABLE pages (id INTEGER PRIMARY KEY, version TEXT, key TEXT, name TEXT, content TEXT, boxes BLOB)",
    "CREATE VIRTUAL TABLE words USING fts5(text, forms, tokenize = 'ascii', prefix = '2', columnsize = 0)",
    f"PRAGMA user_version = {FORMAT}",
)
EXPANSIONS = (
    ("(?<=[aouAOU])\u0308", ("e",)),
    ("(?<=[uvUV]n)[\u0303-\u0305](?!\\w)", ("d",)),
    ("[\u0303-\u0305]", ("n", "m")),
    ("\\b[ꝯꝮ]", ("con", "com")),
    ("\\B[ꝯꝰ]", ("us",)),
)
"""Signs in NFD, and the letters that they stand for."""


@contextmanager
def writing_index(output: Path) -> Iterator[sqlite3.Connection]:
    """One transaction. An index that is damaged, or of another format, is replaced by an empty one."""
    path = inside(output, output / INDEX)
    try:
        try:
            with closing(connect(output)) as index:
                is_usable = index.execute("PRAGMA user_version").fetchone()[0] in (0, FORMAT)
                index.execute("SELECT count(*) FROM sqlite_master")
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
            is_usable = False
        if not is_usable:
            path.unlink()
        with closing(connect(output)) as index, index:
            index.execute("PRAGMA synchronous = OFF")
            index.execute("BEGIN IMMEDIATE")
            for statement in () if index.execute("PRAGMA user_version").fetchone()[0] else SCHEMA:
                index.execute(statement)
            yield index
    except sqlite3.DatabaseError as error:
        if is_damage(error):
            path.unlink()
            raise InputError(f"{path} was damaged, and is built anew when it is next used") from error
        if error.sqlite_errorname in ("SQLITE_FULL", "SQLITE_IOERR_WRITE"):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(path)) from error
        raise InputError(f"{path} cannot be written: {error}") from error


def is_damage(error: sqlite3.DatabaseError) -> bool:
    return error.sqlite_errorname.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB"))


def complete_index(output: Path) -> None:
    """Add the workspaces that the index lacks, renew those that have changed, and remove those that are gone."""
    with writing_index(output) as index:
        known = dict(index.execute("SELECT name, version FROM documents"))
    modified, folders = output.stat().st_mtime_ns, {storable(folder.name): folder for folder in workspaces(output)}
    for name, folder in folders.items():
        if known.get(name) != _version(folder) and isinstance(failure := attempt(index_document, folder), Failure):
            log.warning("%s cannot be searched: %s", folder, failure.cause)
    with writing_index(output) as index:
        for name in known.keys() - folders.keys():
            for (number,) in index.execute("DELETE FROM documents WHERE name = ? RETURNING id", [name]).fetchall():
                _remove(index, number << PAGE_BITS, ((number + 1) << PAGE_BITS) - 1)
        index.execute("DELETE FROM completed")
        index.execute("INSERT INTO completed VALUES (?, ?)", [FORMAT, modified])


def index_document(folder: Path) -> None:
    """Only pages whose lines have changed are written."""
    name, version = storable(folder.name), _version(folder)
    with writing_index(folder.parent) as index:
        if index.execute("SELECT 1 FROM documents WHERE name = ? AND version = ?", [name, version]).fetchone():
            return
        sql = "INSERT INTO documents VALUES (NULL, ?1, ?2) ON CONFLICT (name) DO UPDATE SET version = ?2 RETURNING id"
        first, entries = index.execute(sql, [name, version]).fetchall()[0][0] << PAGE_BITS, read_contents(folder)
        pages = (([], Edges()) if entry["failed"] else _lines(folder, entry["key"]) for entry in entries)
        own = next(pages, ([], Edges()))
        for number, entry in enumerate(entries, first + 1):
            following = next(pages, ([], Edges()))
            broken = own[1].last, neighbours(Edges(), own[1], following[1])[1]
            put_page(index, number, entry["key"], storable(entry["name"]), own[0], broken)
            own = following
        _remove(index, first + len(entries) + 1, first + (1 << PAGE_BITS) - 1)


def put_page(
    index: sqlite3.Connection, number: int, key: str, name: str, lines: Sequence[SearchLine], broken: tuple[str, str]
) -> None:
    """`broken` has the page's last word and, if that goes on there, the first of the next page."""
    version = digest(key, name, json.dumps(lines), broken)
    if (stored := index.execute("SELECT version FROM pages WHERE id = ?", [number]).fetchone()) == (version,):
        return
    if stored:
        _remove(index, number, number)
    text, content = _searchable(lines, broken)
    boxes = zlib.compress(json.dumps([line[2] for line in lines]).encode(), 1)
    values = [number, version, key, name, json.dumps(content, ensure_ascii=False, separators=(",", ":")), boxes]
    index.execute("INSERT INTO pages VALUES (?, ?, ?, ?, ?, ?)", values)
    forms = " ".join(form for form, _ in content["forms"])
    index.execute("INSERT INTO words (rowid, text, forms) VALUES (?, ?, ?)", [number, text, forms])


def storable(name: str) -> str:
    """A file's name may have bytes that are not UTF-8."""
    return name.encode(errors="replace").decode()


def _remove(index: sqlite3.Connection, first: int, last: int) -> None:
    for table in ("pages", "words"):
        index.execute(f"DELETE FROM {table} WHERE rowid BETWEEN ? AND ?", [first, last])


def _version(folder: Path) -> str:
    status = (folder / ROW).stat()
    return f"{status.st_size} {status.st_mtime_ns}"


def _lines(folder: Path, key: str) -> tuple[list[SearchLine], Edges]:
    """The notes of earlier releases have no lines, so their PAGE files are read."""
    state = read_state(inside(folder, folder / PAGES / f"{key}.json"))
    if "lines" in state or not state:
        return state.get("lines", []), Edges(*state.get("edges", ()))
    page = attempt(lambda: read_layout(inside(folder, folder / state["files"][PAGE])))
    if isinstance(page, Failure):
        log.warning("a page cannot be searched: %s", page.cause)
        return [], Edges()
    return search_lines(page), edges_of(page)


def _searchable(lines: Sequence[SearchLine], last: tuple[str, str]) -> tuple[str, dict[str, Any]]:
    """The words' search forms, line for line and word for word, and what else `Search` needs of a page.

    A broken word stands whole in the place of its first half. `forms` are other ways to find a word: its halves, its
    abbreviations written out, and two halves without a hyphen, as early prints have them.
    """
    words = [line[1].split() for line in lines]
    forms, broken = list[tuple[str, list[tuple[int, int]]]](), []
    ends = [number for number, own in enumerate(words) if own and last[1] and own[-1] == last[0]][-1:]
    for number, (_, _, _, following, is_adjacent) in enumerate(lines):
        if not words[number] or not words[number][-1] or (following is None and number not in ends):
            continue
        head, tail = words[number][-1], last[1] if following is None else words[following][0]
        places = [(number, len(words[number]) - 1), *([] if following is None else [(following, 0)])]
        if whole := whole_word(head, tail, is_adjacent):
            forms += [(head, places[:1]), (head.rstrip("-") + tail, places)] if "-" in whole else [(head, places[:1])]
            words[number][-1] = whole
            if following is not None and len(words[following]) > 1:
                words[following][0] = ""
                forms.append((tail, places[1:]))
            broken += [] if following is None else [[*places[0], following]]
        elif is_adjacent and tail[:1].islower() and search_form(head[-2:]) and head[-1] not in ".,;:/!?":
            forms.append((head + tail, places))
    for number, own in enumerate(words):
        forms += [(full, [(number, n)]) for n, word in enumerate(own) if not word.isascii() for full in _expanded(word)]
    # Only the halves of a compound stay apart in its search form.
    joined = [(search_form(form).replace("-", ""), places) for form, places in forms]
    content = {"lines": [line[:2] for line in lines], "broken": broken, "forms": [pair for pair in joined if pair[0]]}
    return "\n".join(" ".join(map(search_form, own)) for own in words), content


def _expanded(word: str) -> list[str]:
    found = [plain := unicodedata.normalize("NFD", modern_letters(word))]
    for sign, meanings in EXPANSIONS:
        if re.search(sign, plain):
            found = list(dict.fromkeys(re.sub(sign, letters, form) for form in found for letters in meanings))
    return [form for form in found if form != plain]
