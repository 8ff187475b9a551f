"""Character and word error rates, and the commonest confusions."""

import unicodedata
from collections import Counter
from dataclasses import dataclass, field

from rapidfuzz.distance import Levenshtein


@dataclass
class TextErrors:
    characters: int = 0
    character_errors: int = 0
    words: int = 0
    word_errors: int = 0
    confusions: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By true and read symbol, with "" for none. Right answers are counted too."""

    def add(self, true: str, read: str) -> None:
        """Compares two lines as they are: fold or decompose them first."""
        self.characters += len(true)
        self.character_errors += Levenshtein.distance(true, read)
        self.words += len(true.split())
        self.word_errors += Levenshtein.distance(true.split(), read.split())
        for kind, start, stop, read_start, read_stop in Levenshtein.opcodes(true, read):
            wanted = [""] * (read_stop - read_start) if kind == "insert" else true[start:stop]
            found = [""] * (stop - start) if kind == "delete" else read[read_start:read_stop]
            self.confusions.update(zip(wanted, found, strict=True))

    @property
    def cer(self) -> float:
        return 100 * self.character_errors / max(self.characters, 1)

    @property
    def wer(self) -> float:
        return 100 * self.word_errors / max(self.words, 1)

    def commonest(self, most: int) -> list[tuple[str, str, int]]:
        return [(true, read, count) for (true, read), count in self.confusions.most_common() if true != read][:most]


def visible(symbol: str) -> str:
    """A symbol as a table can show it."""
    if symbol in ("", " "):
        return "space" if symbol else "none"
    return f"◌{symbol}" if unicodedata.combining(symbol[0]) else symbol
