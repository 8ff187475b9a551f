"""Classifies each glyph, and hands its n best answers on as a lattice."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from histclf_plugins.glyphs.cutting import SIZE, cut_words, glyph_image, network_input
from ocrd_histclf.api import Options
from ocrd_histclf.domain import Page, Reading, Scan
from ocrd_histclf.domain.text import Lattice
from ocrd_histclf.kits.recognition import DecodedLine, LineCrop, crop_lines, reading_of, with_readings
from ocrd_histclf.runtime.model import Model
from ocrd_histclf.runtime.network import Network


@dataclass(frozen=True)
class Settings:
    best: int = field(default=5, metadata={"ge": 1})
    """Answers kept for each glyph."""
    glyphs: bool = True
    """Give each word's glyphs too."""


class GlyphReader:
    def __init__(self, options: Options) -> None:
        self.settings, self.model = options.settings(Settings), Model.open(options.model, "glyphs")
        self.network = Network(self.model, options, "histclf_plugins.glyphs.network:GlyphNet")
        self.letters: list[str] = self.model.config["letters"]
        self.alphabet = ("", " ", *sorted(set("".join(self.letters))))
        longest = max(map(len, self.letters))
        padding = ([*letter, *[""] * (longest + 1 - len(letter))] for letter in (*self.letters, " "))
        self.codes = np.array([[self.alphabet.index(symbol) for symbol in symbols] for symbols in padding])
        """The symbols of each letter, and last of the space, followed by blanks."""

    def recognize(self, pages: Sequence[tuple[Scan, Page]]) -> list[Page]:
        prepared = (crop_lines(scan, page, SIZE) for scan, page in pages)
        return [with_readings(page, crops, [self._read(crop) for crop in crops]) for crops, page in prepared]

    def _read(self, crop: LineCrop) -> Reading:
        words = cut_words(crop.image)
        if not (spans := [span for word in words for span in word]):
            return Reading("", 0.0)
        scores, features = self.network(network_input(np.stack([glyph_image(crop.image, span) for span in spans])))
        best = np.argsort(-np.exp(scores), axis=1)[:, : self.settings.best]
        chances = np.exp(np.take_along_axis(scores, best, axis=1))
        word_starts, entries = np.cumsum([len(word) for word in words])[:-1].tolist(), []
        for index, (span, vector) in enumerate(zip(spans, features, strict=True)):
            if index in word_starts:
                entries.append((" ", span, 1.0, vector))
            letter = self.letters[best[index, 0]]
            entries += [(symbol, span, chances[index, 0] ** (1 / len(letter)), vector) for symbol in letter]
        frames = self._frames(np.insert(best, word_starts, -1, axis=0), np.insert(chances, word_starts, 1, axis=0))
        symbols, extents, probabilities, vectors = zip(*entries, strict=True)
        decoded_line = DecodedLine(symbols, np.array(extents) / crop.image.shape[1], np.array(probabilities), vectors)
        lattice = Lattice.best_of(self.alphabet, frames, self.settings.best)
        reading = reading_of(decoded_line, crop.centre_line, {}, self.settings.glyphs)
        return replace(reading, lattice=lattice, features=features.mean(axis=0))

    def _frames(self, best: np.ndarray, chances: np.ndarray) -> np.ndarray:
        """For each glyph a frame for its letters, one for each mark, and a blank that keeps double letters apart."""
        codes = self.codes[best].transpose(0, 2, 1)
        glyphs, depths = np.nonzero(np.arange(codes.shape[1]) <= codes.any(axis=2).sum(axis=1, keepdims=True))
        frames = np.zeros((len(glyphs), len(self.alphabet)))
        np.add.at(frames, (np.arange(len(glyphs))[:, None], codes[glyphs, depths]), chances[glyphs])
        return (frames / frames.sum(axis=1, keepdims=True)).astype(np.float32)
