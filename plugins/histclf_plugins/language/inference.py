"""The two correctors. Each finds candidates for uncertain words, and a reranker decides which to accept."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from histclf_plugins.language.confusions import Confusions
from histclf_plugins.language.features import Change, FeatureExtractor
from histclf_plugins.language.languages import LanguageEstimate, identify, knows_words, script_of, varieties_of
from histclf_plugins.language.lattice_candidates import lattice_candidates
from histclf_plugins.language.lexicon import Lexicon
from histclf_plugins.language.lexicon_candidates import lexicon_candidates
from histclf_plugins.language.lm_scores import score_candidates
from histclf_plugins.language.page_text import PageText, Span
from histclf_plugins.language.reranker import Reranker
from histclf_plugins.language.rewrite import rewritten
from histclf_plugins.language.search import Search
from histclf_plugins.language.spelling import decomposed, words_in
from histclf_plugins.language.vocabulary import LISTED_GRADE, Vocabulary, entries_in
from ocrd_histclf.api import InputError, ModelError, Options
from ocrd_histclf.datasets.texts import read_text
from ocrd_histclf.domain import Page
from ocrd_histclf.domain.letters import FOREIGN
from ocrd_histclf.runtime.model import Model

MOST_CONTEXT = 40_000
"""Characters of other pages that are used."""
SHORT_PAGE = 200
"""A page with fewer characters is joined with the others to identify its language."""
SHORT_LINE = 15
FEW_WORDS = 8
TELLING_WORD = 4
"""In letters. Shorter words of any language are often in a lexicon by chance."""
LEAST_CORRECTED_FIT = -4.2
"""Text that fits every language worse than this is left alone."""
_NUMBER_OR_DASH = re.compile(r"(?<!\w)\d+(?!\w)|(?<=\w\w)—(?=\w)")


@dataclass(frozen=True)
class Settings:
    language: str | None = None
    """Use only this language of the model, instead of finding it from the text."""
    words: Path | None = None
    """A file of words that are right, such as names."""
    caution: float = field(default=1.25, metadata={"ge": 0, "le": 1000})
    """How many times more it harms to spoil a word than it helps to mend one."""


class Corrector:
    def __init__(self, model: Model, settings: Settings, method: str) -> None:
        self.model, self.settings, self.method = model, settings, method
        self.varieties = varieties_of(model, settings.language)
        listed = entries_in(decomposed("\n".join(read_text(settings.words)))) if settings.words else []
        if settings.words and not listed:
            raise InputError(f"the word list {settings.words} holds no words")
        self.listed = Lexicon.of(dict.fromkeys(listed, LISTED_GRADE))
        self.confusions: dict[str, Confusions] = dict(model.config["confusions"])
        self.reranker, self.search = Reranker(model), Search.of(model)

    def correct(self, pages: Sequence[Page], context: Sequence[str] = ()) -> list[Page]:
        texts = [page.text for page in pages]
        return [self._corrected(page, [*nearest(texts, index), *context]) for index, page in enumerate(pages)]

    def language_of(self, text: str) -> str | None:
        """The ISO 639-2/B code, if the text is long and clear enough."""
        return identify(decomposed(text), self.varieties).language

    def _corrected(self, page: Page, others: Sequence[str]) -> Page:
        page_text = PageText(page)
        if not page_text.lines:
            return page
        detected, changes = self.propose(page_text, others)
        by_line = defaultdict(list)
        for source, found in changes.items():
            factor = self.search.lattice_caution if source == "lattice" else self.search.text_caution
            caution = self.settings.caution * factor
            for pair in self.reranker.accepted(self.reranker.weights(self.method, source), found, caution):
                by_line[pair[0].span.line].append(pair)
        lines = {
            page_text.lines[index].id: rewritten(page_text.lines[index], pairs) for index, pairs in by_line.items()
        }
        given = detected.main.language if self.settings.language else None
        return replace(page.with_lines(lines), language=given or detected.language or page.language)

    def propose(self, page_text: PageText, others: Sequence[str]) -> tuple[LanguageEstimate, dict[str, list[Change]]]:
        """The page's language, and the possible changes to its lines with a `lattice` and to those of bare `text`."""
        elsewhere = _elsewhere(page_text, others)
        borrowed = elsewhere[: 4 * SHORT_PAGE] if len(page_text.text) < SHORT_PAGE else ""
        if borrowed and script_of(page_text.text) not in ("", script_of(borrowed)):
            borrowed = ""
        detected = identify(f"{page_text.text}\n{borrowed}", self.varieties)
        if detected.fit < LEAST_CORRECTED_FIT:
            return detected, {}
        document = f"{page_text.padded}{elsewhere}"
        lexicons = [variety.lexicon for variety in detected.shares]
        vocabulary = Vocabulary(lexicons, self.listed, document, detected.main.language)
        sources = defaultdict(list)
        for index, reading in enumerate(page_text.readings):
            sources["lattice" if reading.lattice else "text"].append(index)
        # Bare text with hardly any known word is in another language, and its words must not be made like ours.
        is_long = len(page_text.text.split()) >= FEW_WORDS
        if "text" in sources and is_long and not knows_words(detected.main, page_text.text, TELLING_WORD):
            del sources["text"]
        changes = {}
        for source, lines in sources.items():
            spans = self._spans(page_text, lines, source == "lattice", detected, vocabulary)
            lm_scores = (
                score_candidates(page_text, spans, detected, document, self.search)
                if spans and self.method == "contextual"
                else None
            )
            extractor = FeatureExtractor(
                page_text, vocabulary, self.confusions[source], source == "lattice", detected.fit, self.search
            )
            changes[source] = extractor.changes(spans, lm_scores)
        return detected, changes

    def _spans(
        self, page_text: PageText, lines: list[int], lattice: bool, detected: LanguageEstimate, known: Vocabulary
    ) -> list[Span]:
        if not lattice:
            spans = list(
                lexicon_candidates(page_text, lines, known, self.confusions["text"], self.method == "contextual")
            )
        elif self.method == "contextual":
            spans = lattice_candidates(page_text, lines, detected.main.ngrams, self.search, known.knows)
        else:
            spans = _lexical_candidates(page_text, lines, known, self.confusions["lattice"], self.search)
        for span in spans:
            fixed = self._fixed(span.text)
            span.candidates = {
                text: seen
                for text, seen in span.candidates.items()
                if FOREIGN not in text and (not fixed or fixed <= self._fixed(text))
            }
        return [span for span in spans if span.candidates and FOREIGN not in span.text]

    def _fixed(self, text: str) -> set[str]:
        """What no change may touch: numbers, dashes between words, the user's words, emoji and mathematical letters."""
        listed = filter(self.listed.grade, words_in(text)) if self.listed else ()
        return {*_NUMBER_OR_DASH.findall(text), *listed, *(sign for sign in text if sign > "\uffff")}


def _elsewhere(page_text: PageText, others: Sequence[str]) -> str:
    """The other pages as one text, without lines of this page: a second scan of it would repeat its misreadings."""
    own = {line for line in page_text.text.split("\n") if len(line) > SHORT_LINE}
    lines = decomposed("\n".join(others)[:MOST_CONTEXT]).split("\n")
    return "\n".join(line for line in lines if line not in own)


def _lexical_candidates(
    page_text: PageText, lines: list[int], known: Vocabulary, confusions: Confusions, search: Search
) -> list[Span]:
    """Unknown words, with the recognizer's alternatives that are known and with the lexicon's nearest words."""
    spans = {(d.line, d.start, d.stop): d for d in lexicon_candidates(page_text, lines, known, confusions)}
    for span in lattice_candidates(page_text, lines, None, search, known.knows):
        if not known.knows(span.text):
            known_ones = {text: seen for text, seen in span.candidates.items() if known.knows(text)}
            place = span.line, span.start, span.stop
            spans[place] = replace(
                span, candidates=spans[place].candidates | known_ones if place in spans else known_ones
            )
    return list(spans.values())


def nearest(texts: Sequence[str], index: int, most: int = 15) -> list[str]:
    """The texts of the pages around one, the nearest first."""
    places = (index + side * distance for distance in range(1, most + 1) for side in (-1, 1))
    return [texts[place] for place in places if 0 <= place < len(texts)]


def open_model(path: Path | None) -> Model:
    """Both methods use the same kind of model."""
    model = Model.open(path)
    if "varieties" not in model.config:
        raise ModelError(f"{model.path} is a model for the {model.stage} method {model.method!r}, not a language model")
    return model


def _build(method: str, options: Options) -> Corrector:
    return Corrector(open_model(options.model), options.settings(Settings), method)


contextual = partial(_build, "contextual")
lexical = partial(_build, "lexical")
