"""The `reader` method: the general model reads print, and the surer of two models reads a handwritten page."""

from collections.abc import Sequence
from dataclasses import fields, replace

from histclf_plugins.reader import GENERAL, HANDS
from histclf_plugins.reader.engine import features_identity
from histclf_plugins.reader.inference import Cropped, Reader
from histclf_plugins.reader.punctuation import with_english_punctuation
from histclf_plugins.reader.rereading import VOTED
from histclf_plugins.reader.router import Router, is_sure, sample_lines, suits_hands
from histclf_plugins.reader.styles import StyleMarker
from ocrd_histclf.api import Options
from ocrd_histclf.domain import Line, Page, Reading, Scan

MIXED, HANDWRITTEN = 0.5, 0.85
"""The least share of handwriting among a page's sampled lines. A page with less than both is print."""


class RoutedReader:
    """A model that the user names reads every page itself, and three times if it was trained on handwriting."""

    def __init__(self, options: Options) -> None:
        self.general, self.styles = Reader(options), StyleMarker()
        self.mode = self.general.settings.hands if self.general.lines.model.path == GENERAL else "never"
        if self.mode != "never":
            self.hands = Reader(replace(options, model=HANDS))
            self.router = Router(self.hands.lines.model)

    @property
    def identity(self) -> str:
        return features_identity(self.general.lines.model)

    def encode_lines(self, pages: Sequence[tuple[Scan, Page]]) -> list[Page]:
        """Classifiers are fitted to what this gives, so it always reads with the model of `identity`."""
        return self.general.read_pages(self.general.crop(pages), encode=True)

    def recognize(self, pages: Sequence[tuple[Scan, Page]]) -> list[Page]:
        cropped = self.general.crop(pages)
        if self.mode == "auto":
            read = self._routed(cropped)
        else:
            reader = self.hands if self.mode == "always" else self.general
            read = reader.read_pages(cropped)
            if (calibration := reader.lines.model.config.get(VOTED)) is not None:
                read = [
                    reader.reread(scan, own, own.lines, calibration) for (scan, _), own in zip(pages, read, strict=True)
                ]
        read = [with_english_punctuation(own) if (own := self.styles.mark(page)) else page for page in read]
        return [page.with_lines({line.id: _without_pixels(line) for line in page.lines}) for page in read]

    def _routed(self, pages: Sequence[Cropped]) -> list[Page]:
        """Each model keeps its readings of the sampled lines, so the routing reads no line of print twice."""
        samples = [sample_lines(crops) for _, crops, _ in pages]
        by_general = self.general.read_once(crop for sample in samples for crop in sample)
        shares = [self.router.handwritten_share([by_general[crop] for crop in sample]) for sample in samples]
        written = {index: samples[index] for index, share in enumerate(shares) if share >= MIXED}
        doubtful = {k: sample for k, sample in written.items() if not is_sure([by_general[crop] for crop in sample])}
        by_hands = self.hands.read_once(crop for sample in doubtful.values() for crop in sample)
        suited = [
            index
            for index, sample in doubtful.items()
            if suits_hands([by_hands[crop] for crop in sample], [by_general[crop] for crop in sample])
        ]
        others = [index for index in range(len(pages)) if index not in suited or shares[index] < HANDWRITTEN]
        first = dict(zip(others, self.general.read_pages([pages[index] for index in others], by_general), strict=True))
        second = dict(zip(suited, self.hands.read_pages([pages[index] for index in suited], by_hands), strict=True))
        read = first | second
        for index in written:
            reader, page = self.hands if index in suited else self.general, read[index]
            printed = self._printed(first[index]) if shares[index] < HANDWRITTEN else {}
            lines = (line for line in page.lines if line.id not in printed)
            page = reader.reread(pages[index][0], page, lines, self.hands.lines.model.config[VOTED])
            read[index] = self._merged(page, first[index]) if index in first and index in second else page
        return [read[index] for index in range(len(pages))]

    def _printed(self, by_general: Page) -> dict[str, Line]:
        lines = by_general.lines
        return {line.id: line for line in lines if line.reading and not self.router.is_handwritten(line.reading)}

    def _merged(self, by_hands: Page, by_general: Page) -> Page:
        """A page with both kinds of writing takes its printed lines from the general model."""
        if by_hands.unreadable or by_general.unreadable:
            return by_general if by_hands.unreadable else by_hands
        return by_hands.with_lines(
            {id_: self._in_hands_alphabet(line) for id_, line in self._printed(by_general).items()}
        )

    def _in_hands_alphabet(self, line: Line) -> Line:
        """A page's lattices share one alphabet, and that of the model for hands extends the general one."""
        if not (line.reading and line.reading.lattice):
            return line
        lattice = replace(line.reading.lattice, alphabet=self.hands.lines.alphabet)
        return replace(line, reading=replace(line.reading, lattice=lattice))


def _without_pixels(line: Line) -> Line:
    """A reading's crop and the features of its symbols and words are too large to pass between processes."""
    if not line.reading:
        return line
    kept = {field.name: getattr(line.reading, field.name) for field in fields(Reading)}
    return replace(line, reading=replace(Reading(**kept), symbols=None, word_features=None))
