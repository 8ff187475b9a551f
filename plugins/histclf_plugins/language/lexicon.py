"""Words with their frequencies, and the search for those near a misread one."""

import gzip
from bisect import bisect_left
from collections.abc import Mapping
from functools import cached_property

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from ocrd_histclf.domain.letters import fold_letters

LAST = chr(0x10FFFF)


class Lexicon:
    """Entries are in lower case and sorted by key. A grade is 1 for the rarest words and one more for each doubling."""

    def __init__(self, table: str) -> None:
        """`table` has a row for each entry: the entry, a tab and its grade."""
        cells = table.replace("v", "u").replace("j", "i").split()
        self._table, self._keys, self._grades = table, cells[::2], cells[1::2]

    @cached_property
    def entries(self) -> list[str]:
        return self._table.split()[::2]

    @classmethod
    def of(cls, grades: Mapping[str, int]) -> "Lexicon":
        return cls("".join(f"{entry}\t{grades[entry]}\n" for entry in sorted(grades, key=fold_letters)))

    @classmethod
    def unpack(cls, content: bytes) -> "Lexicon":
        return cls(gzip.decompress(content).decode())

    def pack(self) -> bytes:
        return gzip.compress(self._table.encode(), mtime=0)

    def grade(self, key: str) -> int:
        """0 for an unknown word."""
        place = bisect_left(self._keys, key)
        return int(self._grades[place]) if place < len(self._keys) and self._keys[place] == key else 0

    def entry(self, key: str) -> str:
        """The spelling of a word that the lexicon has."""
        return self.entries[bisect_left(self._keys, key)]

    @cached_property
    def _backwards(self) -> list[str]:
        return sorted("\n".join(self._keys)[::-1].split())

    def near(self, key: str, distance: int) -> list[str]:
        """The entries within `distance` edits that share a beginning or an end with `key`, as all within one do."""
        shared, found = max(1, min(len(key) // 2, 3)), set[str]()
        for keys, step in ((self._keys, 1), (self._backwards, -1)):
            word = key[::step]
            block = keys[bisect_left(keys, word[:shared]) : bisect_left(keys, word[:shared] + LAST)]
            matches = process.extract(word, block, scorer=Levenshtein.distance, score_cutoff=distance, limit=12)
            found.update(match[::step] for match, _, _ in matches)
        return [self.entry(match) for match in sorted(found - {key})]
