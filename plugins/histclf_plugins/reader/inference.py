"""The recognizer for pages."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

from histclf_plugins.reader.alphabet import FOREIGN
from histclf_plugins.reader.decoding import Decoding
from histclf_plugins.reader.engine import LineReader
from ocrd_histclf.api import Options
from ocrd_histclf.domain import Page, Reading, Scan
from ocrd_histclf.imaging.readings import Cut, cut_lines, with_readings
from ocrd_histclf.runtime.model import Model

LEAST_LETTERS = 20
"""With fewer, a page is not judged."""


@dataclass(frozen=True)
class Settings(Decoding):
    glyphs: bool = False
    """Give each word's glyphs too."""
    force: bool = False
    """Keep the text of a page that seems to be in an unknown writing system."""


class Reader:
    def __init__(self, options: Options) -> None:
        self.settings = options.settings(Settings)
        self.lines = LineReader(Model.open(options.model, "reader"), options, self.settings, self.settings.glyphs)

    def recognize(self, pages: Sequence[tuple[Scan, Page]]) -> list[Page]:
        prepared = [cut_lines(scan, page, self.lines.plan.height) for scan, page in pages]
        every = [cut for cuts, _ in prepared for cut in cuts]
        readings = iter(self.lines.read([cut.image for cut in every], [cut.course for cut in every]))
        return [self._finished(page, cuts, list(islice(readings, len(cuts)))) for cuts, page in prepared]

    def _finished(self, page: Page, cuts: Sequence[Cut], readings: Sequence[Reading]) -> Page:
        if self.settings.force or not is_foreign(readings):
            return with_readings(page, cuts, readings)
        warning = "the page seems to be in a writing system that the model cannot read; `-P force true` reads it anyway"
        silent = [replace(reading, text="", confidence=0.0, words=(), lattice=None) for reading in readings]
        return replace(with_readings(page, cuts, silent), unreadable=True, warnings=(*page.warnings, warning))


def is_foreign(readings: Sequence[Reading]) -> bool:
    text = "".join(reading.text for reading in readings).replace(" ", "")
    return len(text) >= LEAST_LETTERS and text.count(FOREIGN) > 0.5 * len(text)
