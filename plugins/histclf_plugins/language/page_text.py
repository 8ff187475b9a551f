"""A page's text as the corrector works on it, and the spans in it that may be wrong."""

from dataclasses import dataclass, field
from itertools import accumulate

from histclf_plugins.language.spelling import decomposed
from ocrd_histclf.domain import Page

MARGIN = 12
"""Line breaks before and after the text, so that every word has a context."""


@dataclass
class Span:
    """The words `start` to `stop` of a line, with candidates for what else they may be."""

    line: int
    start: int
    stop: int
    text: str
    candidates: dict[str, float] = field(default_factory=dict)
    """Each with the log of how much likelier than `text` the recognizer found it; NaN where it has not said."""


class PageText:
    def __init__(self, page: Page) -> None:
        self.lines = [line for line in page.lines if line.reading and line.reading.text.strip()]
        self.readings = [line.reading for line in self.lines if line.reading]
        self.words = [decomposed(reading.text).split() for reading in self.readings]
        self.text = "\n".join(" ".join(words) for words in self.words)
        self.padded = "\n" * MARGIN + self.text + "\n" * MARGIN
        self._offsets, first = [], MARGIN
        for words in self.words:
            self._offsets.append(list(accumulate((len(word) + 1 for word in words), initial=first)))
            first = self._offsets[-1][-1]

    def span(self, line: int, start: int, stop: int) -> Span:
        return Span(line, start, stop, " ".join(self.words[line][start:stop]))

    def place(self, span: Span) -> tuple[int, int]:
        """Where a span's text begins and ends in `padded`."""
        return self._offsets[span.line][span.start], self._offsets[span.line][span.stop] - 1

    def confidence(self, span: Span) -> float | None:
        """The least that the recognizer had in these words."""
        words = self.readings[span.line].words
        known = [word.confidence for word in words[span.start : span.stop] if word.confidence is not None]
        return min(known) if known and len(words) == len(self.words[span.line]) else None
