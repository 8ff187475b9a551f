"""All that is known of words on one page: lexicons, the user's list, and what recurs in the document."""

from collections import Counter
from collections.abc import Sequence
from functools import cache, cached_property, lru_cache
from itertools import chain

from histclf_plugins.language.lexicon import Lexicon
from histclf_plugins.language.spelling import WORD, words_in
from ocrd_histclf.domain.letters import SHAPES, fold_letters

LISTED_GRADE = 8
"""A word of the user's list counts as a fairly common one."""
LISTED_COUNT = 4
"""It also counts as so many times seen in the document."""


def entries_in(text: str) -> list[str]:
    """The words of a text as a lexicon would spell them."""
    return WORD.findall(text.translate(SHAPES).lower())


@lru_cache(4096)
def _line_keys(line: str) -> tuple[str, ...]:
    """A line is part of the context of many pages."""
    return tuple(fold_letters(" ".join(entries_in(line))).split())


class Vocabulary:
    def __init__(self, lexicons: Sequence[Lexicon], listed: Lexicon, document: str, language: str) -> None:
        self.lexicons, self.listed, self.language = [*lexicons, *filter(None, [listed])], listed, language
        self._document = document
        self._counts = Counter(chain.from_iterable(map(_line_keys, document.split("\n"))))
        self.grade = cache(self._grade)

    def _grade(self, key: str) -> int:
        return max(lexicon.grade(key) for lexicon in self.lexicons)

    def knows(self, text: str) -> bool:
        return all(map(self.grade, words_in(text)))

    def entry(self, key: str) -> str:
        return max(self.lexicons, key=lambda lexicon: lexicon.grade(key)).entry(key)

    def count(self, key: str) -> int:
        """How often the document has the word."""
        return self._counts[key] + (LISTED_COUNT if self.listed.grade(key) else 0)

    @cached_property
    def _recurring(self) -> Lexicon:
        entries = dict.fromkeys(entries_in(self._document))
        return Lexicon.of({entry: 1 for entry in entries if self._counts[fold_letters(entry)] > 1})

    def near(self, key: str, distance: int, local: bool) -> list[str]:
        """Known words near `key`. With `local`, only those of the document and of the user's list."""
        sources = (self._recurring, self.listed) if local else (self._recurring, *self.lexicons)
        found = {fold_letters(entry): entry for source in reversed(sources) for entry in source.near(key, distance)}
        return [entry for other, entry in found.items() if self.grade(other) or self.count(other) > self.count(key)]
