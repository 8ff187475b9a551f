"""A page's text as the corrector works on it, and the places in it that may be wrong."""

from dataclasses import dataclass, field
from itertools import accumulate

from histclf_plugins.language.spelling import decomposed
from ocrd_histclf.domain import Page

MARGIN = 12
"""Line breaks before and after the text, so that every word has a context."""


@dataclass
class Doubt:
    """The words `start` to `stop` of a line, and what else they may be."""

    line: int
    start: int
    stop: int
    text: str
    options: dict[str, float] = field(default_factory=dict)
    """Each with the log of how much likelier than `text` the recognizer found it; NaN where it has not said."""


class Sheet:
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

    def doubt(self, line: int, start: int, stop: int) -> Doubt:
        return Doubt(line, start, stop, " ".join(self.words[line][start:stop]))

    def place(self, doubt: Doubt) -> tuple[int, int]:
        """Where a doubt's text begins and ends in `padded`."""
        return self._offsets[doubt.line][doubt.start], self._offsets[doubt.line][doubt.stop] - 1

    def confidence(self, doubt: Doubt) -> float | None:
        """The least that the recognizer had in these words."""
        words = self.readings[doubt.line].words
        known = [word.confidence for word in words[doubt.start : doubt.stop] if word.confidence is not None]
        return min(known) if known and len(words) == len(self.words[doubt.line]) else None
