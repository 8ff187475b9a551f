"""Names each glyph, and hands its n best answers on as a lattice."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

import numpy as np

from histclf_plugins.glyphs.cutting import SIZE, cut_words, glyph_image, network_input
from ocrd_histclf.api import InputError, Options
from ocrd_histclf.domain import Page, Reading, Scan
from ocrd_histclf.domain.text import Lattice
from ocrd_histclf.imaging.readings import Cut, Spelling, cut_lines, reading_of, with_readings
from ocrd_histclf.runtime.model import Model
from ocrd_histclf.runtime.network import Network


@dataclass(frozen=True)
class Settings:
    best: int = 5
    """Answers kept for each glyph."""
    glyphs: bool = True

    def __post_init__(self) -> None:
        if self.best < 1:
            raise InputError("setting best: it must be at least 1")


class GlyphReader:
    def __init__(self, options: Options) -> None:
        self.settings, self.model = options.settings(Settings), Model.open(options.model, "glyphs")
        self.network = Network(self.model, options, "histclf_plugins.glyphs.network:GlyphNet")
        self.letters: list[str] = self.model.config["letters"]
        self.alphabet = ("", " ", *sorted(set("".join(self.letters))))
        self.codes = {symbol: code for code, symbol in enumerate(self.alphabet)}

    def recognize(self, pages: Sequence[tuple[Scan, Page]]) -> list[Page]:
        prepared = (cut_lines(scan, page, SIZE) for scan, page in pages)
        return [with_readings(page, cuts, [self._read(cut) for cut in cuts]) for cuts, page in prepared]

    def _read(self, cut: Cut) -> Reading:
        words = cut_words(cut.image)
        if not (spans := [span for word in words for span in word]):
            return Reading("", 0.0)
        scores, features = self.network(network_input(np.stack([glyph_image(cut.image, span) for span in spans])))
        word_starts = {word[0] for word in words[1:]}
        entries, frames = [], []
        for span, chances, seen in zip(spans, np.exp(scores), features, strict=True):
            if span in word_starts:
                entries.append((" ", span, 1.0, seen))
                frames += self._frames([" "], [1.0])
            best = np.argsort(-chances)[: self.settings.best]
            letter = self.letters[best[0]]
            entries += [(symbol, span, chances[best[0]] ** (1 / len(letter)), seen) for symbol in letter]
            frames += self._frames([self.letters[index] for index in best], chances[best].tolist())
        symbols, extents, probabilities, looks = zip(*entries, strict=True)
        spelling = Spelling(symbols, np.array(extents) / cut.image.shape[1], np.array(probabilities), looks)
        lattice = Lattice.best_of(self.alphabet, np.array(frames), self.settings.best)
        reading = reading_of(spelling, cut.course, {}, self.settings.glyphs)
        return replace(reading, lattice=lattice, features=features.mean(axis=0), model=self.model.identity)

    def _frames(self, letters: Sequence[str], chances: Sequence[float]) -> list[np.ndarray]:
        """A frame for the letters, one for each of their marks, and a blank one that keeps double letters apart."""
        frames = []
        for symbols in [*zip_longest(*letters, fillvalue=""), [""] * len(letters)]:
            frame = np.bincount([self.codes[symbol] for symbol in symbols], chances, len(self.alphabet))
            frames.append((frame / frame.sum()).astype(np.float32))
        return frames
