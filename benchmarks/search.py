"""Times `histclf search` on a synthetic index, start-up included.

python benchmarks/search.py FOLDER [PAGES]

Pages have 30 lines of 8 words, drawn by Zipf's law from 200,000. The index is kept in FOLDER for later calls.
"""

import json
import sys
from pathlib import Path

import numpy as np
from timing import time_command

from ocrd_histclf.pipeline.search.index import writing_index
from ocrd_histclf.pipeline.search.query import FORMAT, INDEX, PAGE_BITS, Search, search_form

LINES, WORDS, VOCABULARY, BOOK = 30, 8, 200_000, 250


def vocabulary() -> list[str]:
    random, letters = np.random.default_rng(0), np.array(list("eeeennnirrssttaadhulcgmobwfkzp"))
    rows = letters[random.integers(len(letters), size=(VOCABULARY, 12))].tolist()
    return ["".join(row[: min(12, 3 + len(str(rank)))]) for rank, row in enumerate(rows)]


def build(folder: Path, pages: int, words: list[str]) -> None:
    """The rows that `put_page` writes, but for boxes and other forms of words, which would take minutes to make up."""
    (folder / INDEX).parent.mkdir(parents=True)
    random, shares = np.random.default_rng(1), np.cumsum(1 / np.arange(1, VOCABULARY + 1))
    forms = np.array(list(map(search_form, words)), object)
    with writing_index(folder) as index:
        for number in range(pages):
            book, page = divmod(number, BOOK)
            index.execute("INSERT OR IGNORE INTO documents VALUES (?, ?, '')", [book, f"book{book}"])
            lines = list(map(" ".join, forms[shares.searchsorted(random.random((LINES, WORDS)) * shares[-1])].tolist()))
            content = {"lines": [(f"l{n}", line) for n, line in enumerate(lines)], "broken": [], "forms": []}
            row = (book << PAGE_BITS) + page + 1
            index.execute("INSERT INTO pages VALUES (?1, '', ?2, ?2, ?3, NULL)", [row, page, json.dumps(content)])
            index.execute("INSERT INTO words (rowid, text, forms) VALUES (?, ?, '')", [row, "\n".join(lines)])
        index.execute("INSERT INTO completed VALUES (?, ?)", [FORMAT, folder.stat().st_mtime_ns])


def main(folder: Path, pages: int) -> None:
    words = vocabulary()
    if not (folder / INDEX).exists():
        build(folder, pages, words)
    queries = {
        "a rare word": [words[50_000]],
        "a word on one page in 50": [words[1000]],
        "two words": [words[300], words[400]],
        "a phrase": [f'"{words[30]} {words[40]}"'],
        "a prefix": [f"{words[5000][:5]}*"],
        "the commonest word, --limit 100": [words[0], "--limit", 100],
        "the two commonest as a phrase, --limit 100": [f'"{words[0]} {words[1]}"', "--limit", 100],
        "a prefix of two letters, --limit 100": ["en*", "--limit", 100],
        "a prefix of one letter, --limit 100": ["e*", "--limit", 100],
    }
    print("| Query | Pages found | CPU seconds |\n|---|--:|--:|")
    for name, query in queries.items():
        found = Search(folder, " ".join(query[:1] if "--limit" in query else query)).pages
        seconds = min(time_command("histclf", "search", folder, *query).cpu for _ in range(2))
        print(f"| {name} | {len(found):,} | {seconds:.2f} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 100_000)
