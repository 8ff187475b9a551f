"""A `Recognizer` around a CTC network: crop the lines, run the network, decode, and put the readings back."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ocrd_histclf.api import DecodedLine, LineCrop, Model, Network, Options, crop_lines, reading_of, with_readings
from ocrd_histclf.domain import Page, Reading, Scan

PAPER, INK = 48, 224  # the grey levels of a crop
MARGIN, FRAME = 8, 4  # this network's columns of paper before the line, and its columns to a frame


@dataclass(frozen=True)
class Settings:
    glyphs: bool = False
    """Give each word's glyphs too."""


class Greedy:
    def __init__(self, options: Options) -> None:
        self.settings, model = options.settings(Settings), Model.open(options.model)
        self.alphabet, self.height = model.config["alphabet"], model.config["architecture"]["height"]
        self.network = Network(model, options, "histclf_plugins.reader.network:encoder")

    def recognize(self, pages: Sequence[tuple[Scan, Page]]) -> list[Page]:
        results = []
        for scan, given in pages:
            crops, page = crop_lines(scan, given, self.height)
            outputs = self.network.map([_network_input(crop)] for crop in crops)
            readings = [self._decode(crop, frames[0]) for crop, (_, _, frames) in zip(crops, outputs, strict=True)]
            results.append(with_readings(page, crops, readings))
        return results

    def _decode(self, crop: LineCrop, frames: np.ndarray) -> Reading:
        best = frames.argmax(axis=1)
        kept = np.flatnonzero((best != 0) & (np.diff(best, prepend=0) != 0))  # neither a blank nor a repetition
        spans = (FRAME * (kept[:, None] + [-1, 2]) - MARGIN) / crop.image.shape[1]
        decoded = DecodedLine([self.alphabet[code] for code in best[kept]], spans, frames[kept, best[kept]])
        return reading_of(decoded, crop.centre_line, {}, self.settings.glyphs)


def _network_input(crop: LineCrop) -> np.ndarray:
    """(1, 1, height, width) with paper at 0 and ink at 1, the width a multiple of 8."""
    ink = (crop.image.astype(np.float32) - PAPER) / (INK - PAPER)
    return np.pad(ink, ((0, 0), (MARGIN, MARGIN + -ink.shape[1] % 8)))[None, None]
