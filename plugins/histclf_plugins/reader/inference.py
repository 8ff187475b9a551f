"""The recognizer for pages."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

from histclf_plugins.reader.decoding import Decoding
from histclf_plugins.reader.engine import LineReader
from histclf_plugins.reader.retry import is_better, other_centre_lines
from ocrd_histclf.api import InputError, Options
from ocrd_histclf.domain import Page, Reading, Scan
from ocrd_histclf.domain.letters import FOREIGN
from ocrd_histclf.kits.line_images import straighten
from ocrd_histclf.kits.recognition import LineCrop, crop_lines, with_readings
from ocrd_histclf.runtime.model import Model

LEAST_LETTERS, LEAST_FOREIGN_LETTERS = 150, 15
"""With fewer of both, a page is not judged."""
UNREADABLE = (
    "the page is illegible, or in a writing system that the model cannot read; the setting `force` keeps its text"
)


@dataclass(frozen=True)
class Settings(Decoding):
    glyphs: bool = False
    """Give each word's glyphs too."""
    second_look: bool = True
    """Read unsure lines again at another size or turned, and keep the better reading."""
    force: bool = False
    """Keep the text of a page that seems to be in an unknown writing system."""


class Reader:
    def __init__(self, options: Options) -> None:
        self.settings = options.settings(Settings)
        model = Model.open(options.model, "reader")
        self.thresholds = model.thresholds
        self.lines = LineReader(model, options, self.settings, self.settings.glyphs)

    @property
    def identity(self) -> str:
        return self.lines.model.identity

    def encode_lines(self, pages: Sequence[tuple[Scan, Page]]) -> list[Page]:
        """Classifiers are fitted to what this gives, so it always reads with the model of `identity`."""
        return self._recognize(pages, encode=True)

    def recognize(self, pages: Sequence[tuple[Scan, Page]]) -> list[Page]:
        return self._recognize(pages, encode=False)

    def _recognize(self, pages: Sequence[tuple[Scan, Page]], encode: bool) -> list[Page]:
        prepared = [(scan, *crop_lines(scan, page, self.lines.plan.height)) for scan, page in pages]
        every = [(scan, page, crop) for scan, crops, page in prepared for crop in crops]
        readings = self._read([crop for _, _, crop in every], encode)
        if self.settings.second_look:
            self._retry(every, readings, encode)
        queue = iter(readings)
        return [self._finished(page, crops, list(islice(queue, len(crops)))) for _, crops, page in prepared]

    def _read(self, crops: Sequence[LineCrop], encode: bool) -> list[Reading]:
        return self.lines.read([crop.image for crop in crops], [crop.centre_line for crop in crops], encode)

    def _retry(self, every: Sequence[tuple[Scan, Page, LineCrop]], readings: list[Reading], encode: bool) -> None:
        """The features stay those of the first cut, so that they compare from line to line."""
        others = [
            (index, crop)
            for index, item in enumerate(every)
            for crop in _other_crops(*item, readings[index], self.thresholds)
        ]
        for (index, _), other in zip(others, self._read([crop for _, crop in others], encode), strict=True):
            if is_better(other, readings[index], self.thresholds):
                readings[index] = replace(other, features=readings[index].features)

    def _finished(self, page: Page, crops: Sequence[LineCrop], readings: Sequence[Reading]) -> Page:
        if self.settings.force or not is_unreadable(readings, self.thresholds["legible"]):
            return with_readings(page, crops, readings)
        silent = [replace(reading, text="", confidence=0.0, words=(), lattice=None) for reading in readings]
        return replace(with_readings(page, crops, silent), unreadable=True, warnings=(*page.warnings, UNREADABLE))


def _other_crops(
    scan: Scan, page: Page, crop: LineCrop, reading: Reading, thresholds: Mapping[str, float]
) -> Iterator[LineCrop]:
    with suppress(InputError):
        for centre_line in other_centre_lines(crop, reading, page.orientation, thresholds):
            yield LineCrop(crop.line, centre_line, straighten(scan, centre_line, len(crop.image)))


def is_unreadable(readings: Sequence[Reading], least: float) -> bool:
    text = "".join(reading.text for reading in readings)
    legible = sum(len(reading.text) * (reading.confidence or 0.0) for reading in readings)
    enough = len(text) >= LEAST_LETTERS or text.count(FOREIGN) >= LEAST_FOREIGN_LETTERS
    return enough and legible < least * len(text)
