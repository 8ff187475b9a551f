"""Doubts that need no lattice: words that no lexicon knows, with the known words near them."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from histclf_plugins.language.sheet import Doubt, Sheet
from histclf_plugins.language.spelling import WORD, edits, plain, respelled, sound, words_in
from histclf_plugins.language.vocabulary import Vocabulary

SHORTEST, TWO_EDITS_FROM, LONGEST = 3, 6, 30
LONGEST_ABBREVIATION = 4
_ROMAN = re.compile(r"[mdclxui]+")
_ABBREVIATED = re.compile("[\u0303\u0363-\u036f\u1dc0-\u1dff\ua750-\ua770⁊ħłđ]")


def lexicon_doubts(sheet: Sheet, lines: Sequence[int], vocabulary: Vocabulary) -> Iterator[Doubt]:
    long_s = "ſ" in sheet.text
    for line in lines:
        for index, token in enumerate(sheet.words[line]):
            word = max(WORD.finditer(token), key=lambda match: len(match[0]), default=None)
            doubt = sheet.doubt(line, index, index + 1)
            if not word or not _is_suspect(word, vocabulary) or is_broken(sheet, doubt, vocabulary):
                continue
            entries = _entries(word[0], _may_be_name(sheet, doubt, word, vocabulary), vocabulary)
            texts = (token[: word.start()] + respelled(word[0], e, long_s) + token[word.end() :] for e in entries)
            yield replace(doubt, options=dict.fromkeys(texts, math.nan))


def _entries(word: str, name: bool, vocabulary: Vocabulary) -> list[str]:
    """What an unknown word may become: nothing if it is another spelling of a known one.

    A name or a very short word may only become one of the document's own, and a capitalised one changes in one place.
    """
    key = plain(word).lower()
    near = vocabulary.near(key, 1 + (len(key) >= TWO_EDITS_FROM), local=name or len(key) == SHORTEST)
    if sound(key) in map(sound, near):
        return []
    return [entry for entry in near if word[0].islower() or len(edits(key, plain(entry))) == 1]


def _is_suspect(word: re.Match[str], vocabulary: Vocabulary) -> bool:
    """Numbers, abbreviations and short words are not: too many others are near them."""
    key, token = plain(word[0]).lower(), word.string
    shortened = _ABBREVIATED.search(key) or (token[word.end() :].startswith(".") and len(key) <= LONGEST_ABBREVIATION)
    number = _ROMAN.fullmatch(key) or any(map(str.isdigit, token))
    return SHORTEST <= len(key) <= LONGEST and not (shortened or number or vocabulary.grade(key))


def _may_be_name(sheet: Sheet, doubt: Doubt, word: re.Match[str], vocabulary: Vocabulary) -> bool:
    """A capital says so, except in German and after a full stop."""
    start = sheet.place(doubt)[0]
    opens = sheet.padded[start - 2] in ".!?\n" and not sheet.padded[start - 4 : start - 2].istitle()
    return word[0][0].isupper() and vocabulary.language != "ger" and not opens


def is_broken(sheet: Sheet, doubt: Doubt, vocabulary: Vocabulary) -> bool:
    """Whether the text ends or begins in a word that runs over a line break, with a hyphen or without."""
    breaks = [doubt.line] * (doubt.start == 0) + [doubt.line + 1] * (doubt.stop == len(sheet.words[doubt.line]))
    for line in breaks:
        head = sheet.words[line - 1][-1] if line else ""
        tail = sheet.words[line][0] if line < len(sheet.words) else ""
        if len(head) > 1 and plain(head[-1]) == "-":
            return True
        if head and tail and len(joined := words_in(head + tail)) == 1 and vocabulary.grade(joined[0]):
            return True
    return False
