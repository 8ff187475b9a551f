"""Candidates that need no lattice: unknown and rare words, with the known words near them."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial

from histclf_plugins.language.confusions import Confusions, Swaps, commonest, confused
from histclf_plugins.language.page_text import PageText, Span
from histclf_plugins.language.spelling import WORD, edits, phonetic_key, respelled, words_in
from histclf_plugins.language.vocabulary import Vocabulary
from ocrd_histclf.domain.letters import fold_letters

SHORTEST, TWO_EDITS_FROM, LONGEST = 3, 6, 30
LONGEST_ABBREVIATION = 4
COMMON, COMMONER = 8, 3
"""In a lexicon's grades."""
_ROMAN = re.compile(r"[mdclxui]+")
_ABBREVIATED = re.compile("[\u0303\u0363-\u036f\u1dc0-\u1dff\ua750-\ua770⁊ħłđ]")


def lexicon_candidates(
    page_text: PageText, lines: Sequence[int], vocabulary: Vocabulary, confusions: Confusions, known_too: bool = False
) -> Iterator[Span]:
    """With `known_too`, a known word gets candidates if a common confusion makes it a much commoner one."""
    long_s, entries_for = "ſ" in page_text.text, cache(partial(_entries, vocabulary, commonest(confusions), known_too))
    for line in lines:
        for index, token in enumerate(page_text.words[line]):
            word = max(WORD.finditer(token), key=lambda match: len(match[0]), default=None)
            if not word or _is_exempt(word):
                continue
            span = page_text.span(line, index, index + 1)
            entries = entries_for(word[0], _may_be_name(page_text, span, word, vocabulary))
            if entries and not is_broken(page_text, span, vocabulary):
                texts = (token[: word.start()] + respelled(word[0], e, long_s) + token[word.end() :] for e in entries)
                yield replace(span, candidates=dict.fromkeys(texts, math.nan))


def _entries(vocabulary: Vocabulary, swaps: Swaps, known_too: bool, word: str, name: bool) -> list[str]:
    """What a word may become: nothing if it is another spelling of a known one.

    A name may only become one of the document's own words, and any capitalised word changes in one place only.
    """
    key = fold_letters(word).lower()
    grade = vocabulary.grade(key)
    if grade > (COMMON if known_too and not name else 0):
        return []
    near = [] if grade else vocabulary.near(key, 1 + (len(key) >= TWO_EDITS_FROM), name or len(key) == SHORTEST)
    if not name:
        least = grade + COMMONER if grade else 1
        near += [vocabulary.entry(other) for other in confused(key, swaps) if vocabulary.grade(other) >= least]
    if phonetic_key(key) in map(phonetic_key, near):
        return []
    return [entry for entry in near if word[0].islower() or len(edits(key, fold_letters(entry))) == 1]


def _is_exempt(word: re.Match[str]) -> bool:
    """Numbers, abbreviations and the shortest words: too many others are near them."""
    key, token = fold_letters(word[0]).lower(), word.string
    shortened = _ABBREVIATED.search(key) or (token[word.end() :].startswith(".") and len(key) <= LONGEST_ABBREVIATION)
    number = _ROMAN.fullmatch(key) or any(map(str.isdigit, token))
    return bool(shortened or number) or not SHORTEST <= len(key) <= LONGEST


def _may_be_name(page_text: PageText, span: Span, word: re.Match[str], vocabulary: Vocabulary) -> bool:
    """A capital says so, except in German and after a full stop."""
    start = page_text.place(span)[0]
    opens = page_text.padded[start - 2] in ".!?\n" and not page_text.padded[start - 4 : start - 2].istitle()
    return word[0][0].isupper() and vocabulary.language != "ger" and not opens


def is_broken(page_text: PageText, span: Span, vocabulary: Vocabulary) -> bool:
    """Whether the text ends or begins in a word that runs over a line break, with a hyphen or without."""
    breaks = [span.line] * (span.start == 0) + [span.line + 1] * (span.stop == len(page_text.words[span.line]))
    for line in breaks:
        head = page_text.words[line - 1][-1] if line else ""
        tail = page_text.words[line][0] if line < len(page_text.words) else ""
        if len(head) > 1 and fold_letters(head[-1]) == "-":
            return True
        if head and tail and len(joined := words_in(head + tail)) == 1 and vocabulary.grade(joined[0]):
            return True
    return False
