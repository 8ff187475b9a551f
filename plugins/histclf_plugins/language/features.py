"""The features of each possible change, for the reranker."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from rapidfuzz.distance import Levenshtein

from histclf_plugins.language.confusions import Confusions, likelihood
from histclf_plugins.language.lexicon_candidates import is_broken
from histclf_plugins.language.page_text import PageText, Span
from histclf_plugins.language.search import Search
from histclf_plugins.language.spelling import MARK, consonants, edits, phonetic_key, words_in
from histclf_plugins.language.vocabulary import Vocabulary
from ocrd_histclf.domain.letters import fold_letters
from ocrd_histclf.runtime.migrations import FORMAT_1_RERANKER_FEATURES

LEAST_TEXT_SCORE = -9.0
"""Without a lattice, a candidate whose score is so far under that of the text as read is dropped."""
MOST_CANDIDATES = 4
UNLISTED = -9.0
"""The optical score of a lexicon's word that is not among the recognizer's alternatives."""
COUNTED = {
    "more_marks": MARK,
    "more_capitals": re.compile("[A-Z]"),
    "more_mixed": re.compile(r"\d[^\W\d]|[^\W\d]\d|[a-zſ][A-Z]"),
    "more_stops": re.compile("[.,;:]"),
    "more_doubles": re.compile(r"(\w)\1"),
}
FEATURES = (*FORMAT_1_RERANKER_FEATURES, "frequency", *COUNTED)
"""The names of all that is computed here. Stored models ask for features by name, so a name keeps its meaning."""
Features = dict[str, float]


@dataclass(frozen=True)
class Change:
    span: Span
    text: str
    features: Features


@dataclass(frozen=True)
class FeatureExtractor:
    """For one page, and for lines that all have a lattice or all have none."""

    page_text: PageText
    vocabulary: Vocabulary
    confusions: Confusions
    lattice: bool
    fit: float
    search: Search

    def changes(self, spans: Sequence[Span], lm_scores: np.ndarray | None) -> list[Change]:
        """`lm_scores` come from `score_candidates`. Without them, words are scored by their frequency alone."""
        keys = words_in(self.page_text.text)
        page = {
            "page_fit": self.fit,
            "page_unknown": sum(not self.vocabulary.grade(key) for key in keys) / max(len(keys), 1),
            "page_words": math.log1p(len(keys)),
            "page_spans": min(1.0, len(spans) / max(len(keys), 1)),
        }
        rows = iter(lm_scores.tolist()) if lm_scores is not None else None
        found: list[Change] = []
        for span in spans:
            scores = [next(rows) if rows else self._frequency(text) for text in (span.text, *span.candidates)]
            found += self._best_changes(span, scores, page)
        return found

    @property
    def _bonus(self) -> float:
        return self.search.bonus / self.search.weight

    def _frequency(self, text: str) -> list[float]:
        """Log-probabilities like those of `score_candidates`, from lexicons and from the document's words."""
        general = self._commonness(words_in(text)) - len(text) * self._bonus
        return [general, general + sum(math.log1p(self.vocabulary.count(key)) for key in words_in(text))]

    def _commonness(self, keys: list[str]) -> float:
        return sum(0.7 * grade + 5 * bool(grade) - 14 for grade in map(self.vocabulary.grade, keys))

    def _best_changes(self, span: Span, lm_scores: list[list[float]], page: Features) -> Iterator[Change]:
        (own_general, own_adapted), *others = lm_scores
        ranked = []
        for (text, optical), (general, adapted) in zip(span.candidates.items(), others, strict=True):
            if math.isnan(optical):
                optical = UNLISTED if self.lattice else likelihood(self.confusions, span.text, text)
            general, adapted, longer = general - own_general, adapted - own_adapted, len(text) - len(span.text)
            score = optical + (self.search.weight if self.lattice else 1) * (adapted + longer * self._bonus)
            ranked.append((score, text, optical, general, adapted, longer))
        ranked.sort(reverse=True)
        least = self.search.least_score if self.lattice else LEAST_TEXT_SCORE
        kept = [entry for entry in ranked[:MOST_CANDIDATES] if entry[0] > least]
        if not kept:
            return
        top = max(0.0, ranked[0][0])
        odds = {fold_letters(span.text): math.exp(-top)}
        odds |= {fold_letters(text): math.exp(score - top) for score, text, *_ in ranked[:8]}
        total, own_risk = sum(odds.values()), _risk(span.text, odds)
        shared = {
            **page,
            **self._of_span(span),
            "read_posterior": math.exp(-top) / total,
            "read_optical": max(-math.log1p(sum(math.exp(min(entry[2], 20)) for entry in ranked)), -6),
            "read_lm": own_adapted / (len(span.text) + 5),
        }
        for score, text, optical, general, adapted, longer in kept:
            own = {
                "score": _compressed(score),
                "behind_best": _compressed(score - top),
                "optical": _compressed(optical),
                "general_lm": _compressed(general),
                "adapted_lm": _compressed(adapted),
                "longer": _compressed(longer),
                "posterior": odds.get(fold_letters(text), 0) / total,
                "risk_saved": (own_risk - _risk(text, odds)) / total,
            }
            yield Change(span, text, own | shared | self._of_difference(span.text, text))

    def _of_span(self, span: Span) -> Features:
        confidence = self.page_text.confidence(span)
        return {
            "length": math.log(len(span.text)),
            "starts_line": span.start == 0,
            "ends_line": span.stop == len(self.page_text.words[span.line]),
            "broken": is_broken(self.page_text, span, self.vocabulary),
            "capitalised": span.text[0].isupper(),
            "upper_case": span.text.isupper(),
            "has_digit": any(map(str.isdigit, span.text)),
            "has_confidence": confidence is not None,
            "confidence": confidence or 0.0,
        }

    def _of_difference(self, read: str, meant: str) -> Features:
        before, after = words_in(read), words_in(meant)
        return {
            "distance": min(Levenshtein.distance(fold_letters(read), fold_letters(meant)), 4),
            "confusion": _compressed(likelihood(self.confusions, read, meant)),
            "more_spaces": meant.count(" ") - read.count(" "),
            "only_spaces": read.replace(" ", "") == meant.replace(" ", ""),
            "only_case": read.lower() == meant.lower(),
            "only_marks": MARK.sub("", read) == MARK.sub("", meant),
            "same_words": before == after,
            "same_phonetic_key": phonetic_key(read) == phonetic_key(meant),
            "same_consonants": consonants(read) == consonants(meant),
            "several_edits": len(edits(fold_letters(read), fold_letters(meant))) > 1,
            "frequency": _compressed(self._commonness(after) - self._commonness(before)),
            **{name: len(kind.findall(meant)) - len(kind.findall(read)) for name, kind in COUNTED.items()},
            **self._of_words("old", [key for key in before if key not in after], own=1),
            **self._of_words("new", [key for key in after if key not in before], own=0),
        }

    def _of_words(self, side: str, keys: list[str], own: int) -> Features:
        """How well known the least known of some words is, in the language and elsewhere in the document."""
        grade = min(map(self.vocabulary.grade, keys), default=0)
        count = min((self.vocabulary.count(key) - own for key in keys), default=0)
        return {
            f"{side}_unknown": bool(keys) and not grade,
            f"{side}_grade": math.log1p(grade),
            f"{side}_count": math.log1p(min(max(count, 0), 20)),
        }


def _risk(text: str, odds: dict[str, float]) -> float:
    """The errors to expect in `text`, if one of the texts in `odds` is the truth."""
    key = fold_letters(text)
    return sum(chance * Levenshtein.distance(key, other) for other, chance in odds.items())


def _compressed(value: float) -> float:
    return math.asinh(value / 2)
