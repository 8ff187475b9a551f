"""Puts accepted changes into a line, so that its words and glyphs still spell its text and lie where they were."""

import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from histclf_plugins.language.features import Change
from ocrd_histclf.domain import Glyph, Line, Points, Word
from ocrd_histclf.domain.letters import letters


def rewritten(line: Line, changes: Sequence[tuple[Change, float]]) -> Line:
    reading = line.reading
    assert reading
    texts = reading.text.split()
    outlined = len(reading.words) == len(texts)
    words = list(reading.words) if outlined else [Word(text) for text in texts]
    for change, confidence in sorted(changes, key=lambda pair: -pair[0].span.start):
        place = slice(change.span.start, change.span.stop)
        words[place] = _words(words[place], unicodedata.normalize("NFC", change.text).split(), confidence, line)
    text = " ".join(word.text for word in words)
    corrected = replace(reading, text=text, words=tuple(words) if outlined else (), lattice=None)
    return replace(line, reading=corrected, original=line.original or reading)


def _words(old: list[Word], texts: list[str], confidence: float, line: Line) -> list[Word]:
    if len(old) != len(texts):
        outlines = _divided([word.outline for word in old], [len(text) for text in texts], line)
        stand_in = (Glyph(),) if any(word.glyphs for word in old) else ()
        old = [Word("", outline, glyphs=stand_in) for outline in outlines]
    return [
        word if word.text == text else Word(text, word.outline, confidence, _glyphs(word, text, confidence, line))
        for word, text in zip(old, texts, strict=True)
    ]


def _glyphs(word: Word, text: str, confidence: float, line: Line) -> tuple[Glyph, ...]:
    if not word.glyphs:
        return ()
    new, old = letters(text), word.glyphs
    if len(new) != len(old) or not word.text:
        old = tuple(Glyph("", outline) for outline in _divided([word.outline], [1] * len(new), line))
    return tuple(
        glyph if glyph.text == letter else Glyph(letter, glyph.outline, confidence)
        for glyph, letter in zip(old, new, strict=True)
    )


def _divided(outlines: Sequence[Points | None], sizes: Sequence[int], line: Line) -> Sequence[Points | None]:
    """The box around some outlines, cut along the line into parts of the given relative sizes."""
    known = [outline for outline in outlines if outline is not None and len(outline)]
    if not known:
        return [None] * len(sizes)
    along = line.baseline[-1] - line.baseline[0] if line.baseline is not None else np.zeros(2)
    along = along / np.hypot(*along) if along.any() else np.array([1.0, 0.0])
    axes = np.array([along, (-along[1], along[0])])
    turned = np.concatenate(known) @ axes.T
    (left, top), (right, bottom) = turned.min(axis=0), turned.max(axis=0)
    cuts = left + (right - left) * np.cumsum([0, *sizes]) / sum(sizes)
    boxes = ([(a, top), (b, top), (b, bottom), (a, bottom)] for a, b in pairwise(cuts))
    return [(np.array(box) @ axes).astype(np.float32) for box in boxes]
