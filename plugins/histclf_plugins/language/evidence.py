"""What speaks for and against each change, as numbers for the judge."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from rapidfuzz.distance import Levenshtein

from histclf_plugins.language.beam import BONUS, WEIGHT
from histclf_plugins.language.confusions import Confusions, likelihood
from histclf_plugins.language.neighbours import is_broken
from histclf_plugins.language.sheet import Doubt, Sheet
from histclf_plugins.language.spelling import MARK, consonants, edits, plain, sound, words_in
from histclf_plugins.language.vocabulary import Vocabulary

HOPELESS = {True: -3.0, False: -9.0}
"""With a lattice and without: an option whose score is so far under that of the text as read is not judged."""
MOST_OPTIONS = 4
UNLISTED = -9.0
"""What the recognizer is taken to think of a lexicon's word that is not among its alternatives."""


@dataclass(frozen=True)
class Change:
    doubt: Doubt
    text: str
    features: Sequence[float]


@dataclass(frozen=True)
class Witness:
    """Gives the evidence on one page, for lines that all have a lattice or all have none."""

    sheet: Sheet
    vocabulary: Vocabulary
    confusions: Confusions
    lattice: bool
    fit: float

    def changes(self, doubts: Sequence[Doubt], fluency: np.ndarray | None) -> list[Change]:
        """`fluency` is what `fluencies` gives. Without it, words are judged by their frequency alone."""
        keys = words_in(self.sheet.text)
        unknown = sum(not self.vocabulary.grade(key) for key in keys) / max(len(keys), 1)
        page = self.fit, unknown, math.log1p(len(keys)), min(1.0, len(doubts) / max(len(keys), 1))
        rows = iter(fluency.tolist()) if fluency is not None else None
        found: list[Change] = []
        for doubt in doubts:
            scores = [next(rows) if rows else self._frequency(text) for text in (doubt.text, *doubt.options)]
            found += self._weighed(doubt, scores, page)
        return found

    def _frequency(self, text: str) -> list[float]:
        """Log-probabilities in the manner of `fluencies`, from lexicons and from the document's words."""
        grades = [self.vocabulary.grade(key) for key in words_in(text)]
        general = sum(0.7 * grade + 5 * bool(grade) - 14 for grade in grades) - len(text) * BONUS / WEIGHT
        return [general, general + sum(math.log1p(self.vocabulary.count(key)) for key in words_in(text))]

    def _weighed(self, doubt: Doubt, fluency: list[list[float]], page: Sequence[float]) -> Iterator[Change]:
        (own_general, own_adapted), *others = fluency
        options = []
        for (text, seen), (general, adapted) in zip(doubt.options.items(), others, strict=True):
            if math.isnan(seen):
                seen = UNLISTED if self.lattice else likelihood(self.confusions, doubt.text, text)
            general, adapted, longer = general - own_general, adapted - own_adapted, len(text) - len(doubt.text)
            score = seen + (WEIGHT if self.lattice else 1) * (adapted + longer * BONUS / WEIGHT)
            options.append((score, text, seen, general, adapted, longer))
        options.sort(reverse=True)
        hopeful = [option for option in options[:MOST_OPTIONS] if option[0] > HOPELESS[self.lattice]]
        if not hopeful:
            return
        top = max(0.0, options[0][0])
        odds = {plain(doubt.text): math.exp(-top)} | {plain(o[1]): math.exp(o[0] - top) for o in options[:8]}
        total, own_risk = sum(odds.values()), _risk(doubt.text, odds)
        clarity = -math.log1p(sum(math.exp(min(option[2], 20)) for option in options))
        place = (
            *page,
            *self._place(doubt),
            math.exp(-top) / total,
            max(clarity, -6),
            own_adapted / (len(doubt.text) + 5),
        )
        for score, text, seen, general, adapted, longer in hopeful:
            chances = odds.get(plain(text), 0) / total, (own_risk - _risk(text, odds)) / total
            scores = (_softened(value) for value in (score, score - top, seen, general, adapted, longer))
            yield Change(doubt, text, (*scores, *chances, *place, *self._difference(doubt.text, text)))

    def _place(self, doubt: Doubt) -> tuple[float, ...]:
        confidence = self.sheet.confidence(doubt)
        return (
            math.log(len(doubt.text)),
            doubt.start == 0,
            doubt.stop == len(self.sheet.words[doubt.line]),
            is_broken(self.sheet, doubt, self.vocabulary),
            doubt.text[0].isupper(),
            doubt.text.isupper(),
            any(map(str.isdigit, doubt.text)),
            confidence is not None,
            confidence or 0.0,
        )

    def _difference(self, read: str, meant: str) -> tuple[float, ...]:
        before, after = words_in(read), words_in(meant)
        return (
            min(Levenshtein.distance(plain(read), plain(meant)), 4),
            _softened(likelihood(self.confusions, read, meant)),
            meant.count(" ") - read.count(" "),
            read.replace(" ", "") == meant.replace(" ", ""),
            read.lower() == meant.lower(),
            MARK.sub("", read) == MARK.sub("", meant),
            before == after,
            sound(read) == sound(meant),
            consonants(read) == consonants(meant),
            len(edits(plain(read), plain(meant))) > 1,
            *self._standing([key for key in before if key not in after], own=1),
            *self._standing([key for key in after if key not in before], own=0),
        )

    def _standing(self, keys: list[str], own: int) -> tuple[float, ...]:
        """How well known the least known of some words is, in the language and elsewhere in the document."""
        grade = min(map(self.vocabulary.grade, keys), default=0)
        count = min((self.vocabulary.count(key) - own for key in keys), default=0)
        return bool(keys) and not grade, math.log1p(grade), math.log1p(min(max(count, 0), 20))


def _risk(text: str, odds: dict[str, float]) -> float:
    """The errors to expect in `text`, if one of the texts in `odds` is the truth."""
    key = plain(text)
    return sum(chance * Levenshtein.distance(key, other) for other, chance in odds.items())


def _softened(value: float) -> float:
    return math.asinh(value / 2)
