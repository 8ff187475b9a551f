"""Marks the italics and small capitals of printed pages, word by word."""

import re
from collections.abc import Sequence
from dataclasses import replace
from enum import IntEnum
from functools import cached_property
from itertools import groupby
from pathlib import Path

import numpy as np

from ocrd_histclf.domain import Page, Word
from ocrd_histclf.domain.text import ITALICS, SMALL_CAPITALS
from ocrd_histclf.runtime.model import Model
from ocrd_histclf.runtime.perceptron import run_perceptron

MODEL = Path(__file__).with_name("model")
MOST_OTHER = 0.4
"""A page on which a larger share of the words is not Latin print gets no marks."""
SURE, LIKELY, LEAST_LETTERS = 0.9, 0.5, 3
"""A run of words that are likely to be italic is marked if one of them, of so many letters, is sure to be."""
SMALL = 0.5, 0.82
"""The height of small capitals over that of tall letters."""
LEAST_CONFIDENCE = 0.2
CAPITALS = str.maketrans("cosuvwxz", "COSUVWXZ")
"""Small capitals are spelled as capitals, but these look like small letters."""
NOT_LATIN = re.compile("[\u0370-\u03ff\u1f00-\u1fff\ufffd]")


class Kind(IntEnum):
    UPRIGHT = 0
    """Roman and blackletter."""
    ITALIC = 1
    OTHER = 2
    """Handwriting, typescript and unknown scripts."""


class StyleMarker:
    @cached_property
    def arrays(self) -> dict[str, np.ndarray]:
        return Model.open(MODEL).arrays("perceptron")

    def mark(self, page: Page) -> Page | None:
        """None unless the page is print. Readings without `word_features` count as handwriting."""
        read = [(line, own) for line in page.lines if (own := line.reading) and own.words]
        judged = [(line, own, own.word_features) for line, own in read if own.word_features is not None]
        if not judged:
            return None
        rows = np.vstack([features for *_, features in judged])
        kinds = run_perceptron(self.arrays, rows[:, :-1])
        if (1 - kinds[:, Kind.OTHER]).sum() < (1 - MOST_OTHER) * sum(len(own.words) for _, own in read):
            return None
        changed, end = {}, 0
        for line, reading, features in judged:
            end += len(features)
            styles = _styles(reading.words, kinds[end - len(features) : end].tolist(), features[:, -1].tolist())
            if any(styles):
                words = tuple(map(_marked, reading.words, styles))
                text = " ".join(word.text for word in words)
                changed[line.id] = replace(line, reading=replace(reading, text=text, words=words))
        return page.with_lines(changed)


def _styles(words: Sequence[Word], kinds: list[list[float]], sizes: list[float]) -> list[tuple[str, ...]]:
    styles: list[tuple[str, ...]] = [()] * len(words)
    for is_likely, group in groupby(range(len(words)), lambda n: kinds[n][Kind.ITALIC] > LIKELY):
        run = [n for n in group if not NOT_LATIN.search(words[n].text)] if is_likely else []
        if any(kinds[n][Kind.ITALIC] > SURE and len(_letters(words[n])) >= LEAST_LETTERS for n in run):
            for index in run:
                styles[index] = (ITALICS,)
    for index, word in enumerate(words):
        is_small = SMALL[0] <= sizes[index] <= SMALL[1] and kinds[index][Kind.OTHER] < LIKELY
        if is_small and _may_be_small(word):
            styles[index] += (SMALL_CAPITALS,)
    return styles


def _may_be_small(word: Word) -> bool:
    """Not a doubtful word, nor initials, nor a Roman numeral, which is as low beside blackletter."""
    is_word = re.search(r"[^\W\d]{2}", word.text) and set(_letters(word)) - set("IVXL")
    return bool(is_word) and (word.confidence or 0.0) > LEAST_CONFIDENCE and not NOT_LATIN.search(word.text)


def _marked(word: Word, emphasis: tuple[str, ...]) -> Word:
    if SMALL_CAPITALS not in emphasis:
        return replace(word, emphasis=emphasis)
    glyphs = tuple(replace(glyph, text=glyph.text.translate(CAPITALS)) for glyph in word.glyphs)
    return replace(word, text=word.text.translate(CAPITALS), glyphs=glyphs, emphasis=emphasis)


def _letters(word: Word) -> str:
    return "".join(filter(str.isalpha, word.text))
