"""Words with their frequencies, and the search for those near a misread one."""

import gzip
from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from functools import cached_property

from imagecodecs import gzip_decode
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from ocrd_histclf.domain.letters import fold_letters

LAST = chr(0x10FFFF)
BLOCK = 2048
"""Words are looked up in blocks of so many bytes, because splitting a whole table takes longer than a page."""
_FOLDING = bytes.maketrans(b"vj", b"ui")


class Lexicon:
    """Entries are in lower case and sorted by key. A grade is 1 for the rarest words and one more for each doubling."""

    def __init__(self, table: bytes) -> None:
        """`table` has a row for each entry: the entry, a tab and its grade."""
        self._table, self._rows = table, b"\n" + table.translate(_FOLDING)
        starts = (self._rows.rfind(b"\n", 0, place) for place in range(1, len(table), BLOCK))
        self._starts = [*dict.fromkeys(starts), len(table)]
        self._heads = [self._rows[start + 1 : self._rows.index(b"\t", start)] for start in self._starts[:-1]]

    def __bool__(self) -> bool:
        return bool(self._table)

    @cached_property
    def _keys(self) -> list[str]:
        return self._rows.decode().split()[::2]

    @cached_property
    def entries(self) -> list[str]:
        return self._table.decode().split()[::2]

    @classmethod
    def of(cls, grades: Mapping[str, int]) -> "Lexicon":
        return cls("".join(f"{entry}\t{grades[entry]}\n" for entry in sorted(grades, key=fold_letters)).encode())

    @classmethod
    def unpack(cls, content: bytes) -> "Lexicon":
        return cls(bytes(gzip_decode(content)))

    def pack(self) -> bytes:
        return gzip.compress(self._table, mtime=0)

    def grade(self, key: str) -> int:
        """0 for an unknown word."""
        word = key.encode()
        block = bisect_right(self._heads, word)
        place = self._rows.find(b"\n%b\t" % word, self._starts[block - 1], self._starts[block]) if block else -1
        return int(self._rows[place + len(word) + 2 : self._rows.index(b"\n", place + 1)]) if place >= 0 else 0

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
