"""Reads line images with a model's networks."""

import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from histclf_plugins.reader import GENERAL
from histclf_plugins.reader.architecture import LEAD, Architecture, network_input, padded_width
from histclf_plugins.reader.decoding import Decoded, Decoding
from histclf_plugins.reader.decoding.attention import decode_memory
from histclf_plugins.reader.decoding.ctc import decode_frames
from histclf_plugins.reader.styles.features import word_features
from ocrd_histclf.api import ModelError, Options
from ocrd_histclf.domain import Reading
from ocrd_histclf.domain.letters import FOREIGN, is_mark
from ocrd_histclf.domain.text import Lattice, SymbolFeatures
from ocrd_histclf.kits.line_images import CentreLine
from ocrd_histclf.kits.recognition import DecodedLine, reading_of
from ocrd_histclf.runtime.model import Model
from ocrd_histclf.runtime.network import Network

ALTERNATIVES = 5
CPU_COLUMNS, GPU_COLUMNS = 2048, 131_072
"""The width of all lines of a batch together."""
FEATURES_OF = "features_of"
"""The key of a model's config that names the model whose first layers it has kept."""


def features_identity(model: Model) -> str:
    """What was fitted to one model's features suits every model that gives the same answer here."""
    return model.config.get(FEATURES_OF) or model.identity


class LineReader:
    def __init__(self, model: Model, options: Options, decoding: Decoding, glyphs: bool = False) -> None:
        try:
            self.plan, self.alphabet = Architecture(**model.config["architecture"]), tuple(model.config["alphabet"])
        except (KeyError, TypeError) as error:
            raise ModelError(f"{model.path} does not describe a recognizer: {error}") from error
        self.model, self.decoding, self.glyphs = model, decoding, glyphs
        self.budget = CPU_COLUMNS if options.device == "cpu" else GPU_COLUMNS
        self.is_mark = np.array([is_mark(symbol) for symbol in self.alphabet])
        self.is_legible = np.array([symbol != FOREIGN for symbol in self.alphabet])
        is_local = not self.plan.sees_whole_line
        self.encoder = Network(model, options, "histclf_plugins.reader.network:encoder", pad_width=is_local)
        self.decoder = None
        if not {"ctc": self.plan.has_ctc, "decoder": self.plan.has_decoder}.get(decoding.head, True):
            raise ModelError(f"the model {model.path} was trained without the head {decoding.head!r}")
        if decoding.head == "decoder" or not self.plan.has_ctc:
            self.decoder = Network(model, options, "histclf_plugins.reader.network:decoder", "decoder")

    def read(
        self, images: Sequence[np.ndarray], centre_lines: Sequence[CentreLine], encode: bool = False
    ) -> list[Reading]:
        """Each reading has the features of its symbols and, unless it is only to be encoded, a lattice."""
        readings = {k: self._reading(images[k], centre_lines[k], own, encode) for k, own in self.outputs(images)}
        return [readings[index] for index in range(len(images))]

    def outputs(self, images: Sequence[np.ndarray]) -> Iterator[tuple[int, list[np.ndarray]]]:
        """Each image's index with what the encoder makes of it, the narrow ones first."""
        batches = list(self._batches(images))
        inputs = ([np.stack([network_input(images[index]) for index in batch])] for batch in batches)
        for batch, outputs in zip(batches, self.encoder.map(inputs), strict=True):
            yield from ((index, own) for index, *own in zip(batch, *outputs, strict=True))

    def spelled(self, decoded: Decoded, width: int) -> DecodedLine:
        """The symbols that were found in an image of this width."""
        symbols = [self.alphabet[code] for code in decoded.codes.tolist()]
        return DecodedLine(symbols, self._spans(decoded, width), decoded.probabilities * self.is_legible[decoded.codes])

    def _batches(self, images: Sequence[np.ndarray]) -> Iterator[list[int]]:
        by_width = defaultdict(list)
        for index, image in enumerate(images):
            by_width[padded_width(image)].append(index)
        for width, indices in sorted(by_width.items()):
            size = max(1, self.budget // width)
            yield from (indices[first : first + size] for first in range(0, len(indices), size))

    def _reading(self, image: np.ndarray, centre_line: CentreLine, outputs: list[np.ndarray], encode: bool) -> Reading:
        # Seeded by the line itself, so that neither the order of the lines nor the number of workers matters.
        random = (
            np.random.default_rng([self.decoding.seed, zlib.crc32(image.tobytes())]) if self.decoding.samples else None
        )
        if self.decoder:
            decoded = decode_memory(outputs[-1], self.decoder, self.plan, self.decoding, random)
        else:
            decoded = decode_frames(outputs[2], self.decoding, random)
        decoded_line = self.spelled(decoded, image.shape[1])
        reading = reading_of(decoded_line, centre_line, self.model.config.get("calibration", {}), self.glyphs)
        steps = slice(LEAD // self.plan.stride, (LEAD + image.shape[1] - 1) // self.plan.stride + 1)
        style = np.concatenate([part for layer in outputs[:2] for part in (layer[steps].mean(0), layer[steps].std(0))])
        at = (decoded.columns // self.plan.stride).astype(int).clip(0, len(outputs[1]) - 1)
        found = SymbolFeatures(decoded_line.symbols, decoded_line.probabilities, outputs[1][at].astype(np.float16))
        lattice = None if encode else Lattice.best_of(self.alphabet, decoded.frames, ALTERNATIVES)
        is_styled = self.model.path == GENERAL and not encode  # the styles were fitted to its features alone
        words = word_features(outputs[:2], at, image, decoded_line) if is_styled else None
        return replace(reading, features=style, symbols=found, lattice=lattice, word_features=words)

    def _spans(self, decoded: Decoded, width: int) -> np.ndarray:
        """A letter reaches half way to its neighbours, but not far into a gap. A mark shares its letter's extent."""
        letters = ~self.is_mark[decoded.codes]
        letters[:1] = True
        centres = (decoded.columns[letters] - LEAD).clip(0.5, max(width - 0.5, 0.5))
        gaps = np.diff(centres, prepend=-np.inf, append=np.inf)
        reach = np.clip(gaps / 2, 1, 0.9 * np.sort(gaps)[(len(gaps) - 2) // 2].clip(4, 0.6 * self.plan.height))
        spans = np.column_stack([centres - reach[:-1], centres + reach[1:]])
        return spans[letters.cumsum() - 1] / width
