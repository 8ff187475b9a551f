"""Sets the quotation marks and dashes of English print as English does.

The recognizer learned them from French and German books, so it takes a compositor's thin space for a space.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, groupby

import numpy as np

from ocrd_histclf.domain import Page, Reading
from ocrd_histclf.domain.letters import letters
from ocrd_histclf.domain.text import Lattice

ENGLISH = frozenset("the and of to that with you she his it".split())  # noqa: SIM905
LEAST_SHARE = 0.07
"""Of a page's words. These make a fifth of English prose, and hardly occur in other languages."""
RULES = (
    (re.compile(r"«(?!.*»)"), "“"),
    (re.compile(r"(?<=[\w,;:])“ (?=\w)"), " “"),
    (re.compile(r'(?:(?<=^[“"])|(?<=[ (—]“)) +(?=\S)'), ""),
    (re.compile(r'(?<=\S) +(?=”|"$)'), ""),
    (re.compile(r"(?<=—)-|-(?=—)"), ""),
    (re.compile(r"(?<=[a-z][-–]) +(?!and |or |to )(?=\w)"), ""),
    (re.compile(r"(?<=[^\s—]—) +(?=[^\s—])|(?<=[^\s—]) +(?=—[^\s—])"), ""),
)
"""What is matched is deleted, or replaced by as many signs."""
CONCERNED = re.compile('[«“”"—]|[-–] ')


def with_english_punctuation(page: Page) -> Page:
    words = (text := page.text).lower().split()
    if sum(word in ENGLISH for word in words) <= LEAST_SHARE * len(words) or "„" in text or text.count("»") > 1:
        return page
    lines = ((line, line.reading) for line in page.lines if line.reading and CONCERNED.search(line.reading.text))
    return page.with_lines({line.id: replace(line, reading=_mended(reading)) for line, reading in lines})


def _edited(symbols: Sequence[str]) -> list[str]:
    """As many symbols again. Those that are deleted are empty."""
    edited = list(symbols)
    for pattern, new in RULES:
        places = [index for index, symbol in enumerate(edited) if symbol]
        for match in pattern.finditer("".join(edited[index][0] for index in places)):
            for offset, index in enumerate(places[match.start() : match.end()]):
                edited[index] = new[offset : offset + 1]
    return edited


def _mended(reading: Reading) -> Reading:
    old = letters(reading.text)
    if (new := _edited(old)) == old or not reading.words:
        return reading
    stays = (after for before, after in zip(old, new, strict=True) if before != " ")
    glyphs = iter([glyph for word in reading.words for glyph in word.glyphs if next(stays)])
    kept = [(letter, owner) for letter, owner in zip(new, accumulate(map(" ".__eq__, old)), strict=True) if letter]
    words = []
    for run in (list(run) for is_space, run in groupby(kept, lambda pair: pair[0] == " ") if not is_space):
        parts = reading.words[run[0][1] : run[-1][1] + 1]
        first, last, longest = parts[0].outline, parts[-1].outline, max(parts, key=lambda word: len(word.text))
        assert first is not None and last is not None
        words.append(
            replace(
                longest,
                text="".join(letter for letter, _ in run),
                outline=np.array([first[0], last[1], last[2], first[3]]),
                confidence=min(word.confidence or 0.0 for word in parts),
                glyphs=tuple(replace(glyph, text=letter) for (letter, _), glyph in zip(run, glyphs, strict=False)),
            )
        )
    text, lattice = " ".join(word.text for word in words), reading.lattice and _mended_lattice(reading.lattice)
    return replace(reading, text=text, words=tuple(words), lattice=lattice)


def _mended_lattice(lattice: Lattice) -> Lattice:
    """The frames of each changed symbol become certain of the new one, so that the best path spells the text."""
    path = lattice.symbols[:, 0]
    runs = [run for run in np.split(np.arange(len(path)), np.flatnonzero(np.diff(path)) + 1) if path[run[0]]]
    old = [lattice.alphabet[path[run[0]]] for run in runs]
    symbols, probabilities = lattice.symbols.copy(), lattice.probabilities.copy()
    for run, before, after in zip(runs, old, _edited(old), strict=True):
        if after != before:
            symbols[run], probabilities[run] = 0, 0
            symbols[run, 0], probabilities[run, 0] = lattice.alphabet.index(after), 1
    return replace(lattice, symbols=symbols, probabilities=probabilities)
