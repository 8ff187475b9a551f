"""The two correctors. Each finds doubtful words, gathers evidence on their alternatives, and lets a judge decide."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from histclf_plugins.language import judge
from histclf_plugins.language.alternatives import lattice_doubts
from histclf_plugins.language.confusions import Confusions
from histclf_plugins.language.evidence import Change, Witness
from histclf_plugins.language.fluency import fluencies
from histclf_plugins.language.languages import Guess, identify, varieties_of
from histclf_plugins.language.lexicon import Lexicon
from histclf_plugins.language.neighbours import lexicon_doubts
from histclf_plugins.language.rewrite import rewritten
from histclf_plugins.language.sheet import Doubt, Sheet
from histclf_plugins.language.spelling import decomposed, words_in
from histclf_plugins.language.vocabulary import LISTED_GRADE, Vocabulary, entries_in
from ocrd_histclf.api import InputError, ModelError, Options
from ocrd_histclf.datasets.texts import read_text
from ocrd_histclf.domain import Page
from ocrd_histclf.domain.letters import FOREIGN
from ocrd_histclf.runtime.model import Model

MOST_CONTEXT = 40_000
"""Characters of other pages that count as evidence."""
SHORT_PAGE = 200
"""A page with fewer characters borrows from the others to tell its language."""
SHORT_LINE = 15
STRANGE = -4.2
"""Text that fits every language worse than this is left alone."""
CAUTION = {"lattice": 1, "text": 2}
"""Bare text may be right, and only look wrong to a model of another dialect."""
_NUMBER = re.compile(r"(?<!\w)\d+(?!\w)")


@dataclass(frozen=True)
class Settings:
    language: str | None = None
    """Use only this language of the model, instead of finding it from the text."""
    words: Path | None = None
    """A file of words that are right, such as names."""
    caution: float = 1.25
    """How many times more it harms to spoil a word than it helps to mend one."""

    def __post_init__(self) -> None:
        if not 0 <= self.caution <= 1000:
            raise InputError("caution must be from 0 to 1000")


class Corrector:
    def __init__(self, model: Model, settings: Settings, method: str) -> None:
        self.model, self.settings, self.method = model, settings, method
        self.varieties = varieties_of(model, settings.language)
        listed = entries_in(decomposed("\n".join(read_text(settings.words)))) if settings.words else []
        if settings.words and not listed:
            raise InputError(f"the word list {settings.words} holds no words")
        self.listed = Lexicon.of(dict.fromkeys(listed, LISTED_GRADE))
        self.confusions: dict[str, Confusions] = dict(model.config["confusions"])

    @cached_property
    def _judges(self) -> dict[str, dict[str, np.ndarray]]:
        judges: dict[str, dict[str, np.ndarray]] = defaultdict(dict)
        for key, array in self.model.arrays("judges").items():
            name, _, part = key.rpartition(".")
            judges[name][part] = array
        return dict(judges)

    def correct(self, pages: Sequence[Page], context: Sequence[str] = ()) -> list[Page]:
        texts = [page.text for page in pages]
        return [self._corrected(page, [*nearest(texts, index), *context]) for index, page in enumerate(pages)]

    def language_of(self, text: str) -> str | None:
        """The ISO 639-2/B code, if the text leaves no doubt."""
        return identify(decomposed(text), self.varieties).language

    def _corrected(self, page: Page, others: Sequence[str]) -> Page:
        sheet = Sheet(page)
        if not sheet.lines:
            return page
        guess, changes = self.examine(sheet, others)
        by_line = defaultdict(list)
        for source, found in changes.items():
            caution = self.settings.caution * CAUTION[source]
            for pair in judge.accepted(self._judges[f"{self.method}.{source}"], found, caution):
                by_line[pair[0].doubt.line].append(pair)
        lines = {sheet.lines[index].id: rewritten(sheet.lines[index], pairs) for index, pairs in by_line.items()}
        given = guess.main.language if self.settings.language else None
        return replace(page.with_lines(lines), language=given or guess.language or page.language)

    def examine(self, sheet: Sheet, others: Sequence[str]) -> tuple[Guess, dict[str, list[Change]]]:
        """The page's language, and the possible changes to its lines with a `lattice` and to those of bare `text`."""
        elsewhere = _elsewhere(sheet, others)
        borrowed = elsewhere[: 4 * SHORT_PAGE] if len(sheet.text) < SHORT_PAGE else ""
        guess = identify(f"{sheet.text}\n{borrowed}", self.varieties)
        if guess.fit < STRANGE:
            return guess, {}
        document = f"{sheet.padded}{elsewhere}"
        lexicons = [variety.lexicon for variety in guess.shares]
        vocabulary = Vocabulary(lexicons, self.listed, document, guess.main.language)
        sources = defaultdict(list)
        for index, reading in enumerate(sheet.readings):
            sources["lattice" if reading.lattice else "text"].append(index)
        changes = {}
        for source, lines in sources.items():
            doubts = self._doubts(sheet, lines, source == "lattice", guess, vocabulary)
            fluency = fluencies(sheet, doubts, guess, document) if doubts and self.method == "contextual" else None
            witness = Witness(sheet, vocabulary, self.confusions[source], source == "lattice", guess.fit)
            changes[source] = witness.changes(doubts, fluency)
        return guess, changes

    def _doubts(self, sheet: Sheet, lines: list[int], lattice: bool, guess: Guess, known: Vocabulary) -> list[Doubt]:
        if not lattice:
            doubts = list(lexicon_doubts(sheet, lines, known, self.confusions["text"], self.method == "contextual"))
        elif self.method == "contextual":
            doubts = lattice_doubts(sheet, lines, guess.main.ngrams)
        else:
            doubts = _lexical_doubts(sheet, lines, known, self.confusions["lattice"])
        for doubt in doubts:
            fixed = self._fixed(doubt.text)
            doubt.options = {
                text: seen
                for text, seen in doubt.options.items()
                if FOREIGN not in text and (not fixed or fixed <= self._fixed(text))
            }
        return [doubt for doubt in doubts if doubt.options and FOREIGN not in doubt.text]

    def _fixed(self, text: str) -> set[str]:
        """What no change may touch: numbers, the words of the user's list, and emoji and mathematical letters."""
        listed = filter(self.listed.grade, words_in(text)) if self.listed.entries else ()
        return {*_NUMBER.findall(text), *listed, *(sign for sign in text if sign > "\uffff")}


def _elsewhere(sheet: Sheet, others: Sequence[str]) -> str:
    """The other pages as one text, without lines of this page: a second scan of it would vouch for its misreadings."""
    own = {line for line in sheet.text.split("\n") if len(line) > SHORT_LINE}
    lines = decomposed("\n".join(others)[:MOST_CONTEXT]).split("\n")
    return "\n".join(line for line in lines if line not in own)


def _lexical_doubts(sheet: Sheet, lines: list[int], known: Vocabulary, confusions: Confusions) -> list[Doubt]:
    """Unknown words, with the recognizer's alternatives that are known and with the lexicon's nearest words."""

    def is_known(text: str) -> bool:
        return all(map(known.grade, words_in(text)))

    doubts = {(d.line, d.start, d.stop): d for d in lexicon_doubts(sheet, lines, known, confusions)}
    for doubt in lattice_doubts(sheet, lines, None):
        if not is_known(doubt.text):
            options = {text: seen for text, seen in doubt.options.items() if is_known(text)}
            place = doubt.line, doubt.start, doubt.stop
            doubts[place] = replace(doubt, options=doubts[place].options | options if place in doubts else options)
    return list(doubts.values())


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
