"""Learns confusions and rerankers from pages that were read and whose true text is known."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from rapidfuzz.distance import Levenshtein

from histclf_plugins.language.confusions import Confusions
from histclf_plugins.language.features import Change
from histclf_plugins.language.inference import Corrector
from histclf_plugins.language.page_text import PageText
from histclf_plugins.language.reranker import OUTCOMES
from histclf_plugins.language.spelling import decomposed
from histclf_plugins.language.train import confusion_model
from ocrd_histclf.datasets.transcription import fold
from ocrd_histclf.domain import Page, Reading
from ocrd_histclf.evaluation.correct import right_words
from ocrd_histclf.runtime.perceptron import fit_perceptron

UNITS, DECAY = 64, 1.0
SCHEDULE = ((0.003, 24), (0.0006, 8), (0.0001, 4))
"""Learning rates, each with its epochs."""
LEAST_EXAMPLES = 100
"""Of each outcome. With fewer, a reranker is not learned anew."""


@dataclass(frozen=True)
class Example:
    document: str
    page: Page
    truth: Mapping[str, str]
    """By the id of a line of `page`."""

    @property
    def source(self) -> str:
        return "lattice" if any(line.reading and line.reading.lattice for line in self.page.lines) else "text"

    def bare(self, confidences: bool) -> "Example":
        """As PAGE keeps it: without lattices, and on request without confidences."""
        readings = {
            line.id: replace(line.reading, lattice=None) if confidences else Reading(line.reading.text)
            for line in self.page.lines
            if line.reading
        }
        return self._with(readings)

    def flawless(self) -> "Example":
        return self._with({name: Reading(text) for name, text in self.truth.items()})

    def with_confusions(self) -> "Example":
        rng = random.Random(self.page.id)
        share = rng.uniform(0.01, 0.08)
        return self._with(
            {name: Reading(confusion_model.with_confusions(text, share, rng)) for name, text in self.truth.items()}
        )

    def _with(self, readings: Mapping[str, Reading]) -> "Example":
        lines = {line.id: replace(line, reading=readings.get(line.id)) for line in self.page.lines}
        return replace(self, page=self.page.with_lines(lines))


def with_variants(examples: Sequence[Example]) -> list[Example]:
    """Adds what a corrector meets without lattices: the same readings, true text, and true text with confusions."""
    own = [item for item in examples if item.source == "lattice"]
    others = [item.bare(confidences=False) for item in examples if item.source == "text"]
    bare = [item.bare(confidences=turn % 4 < 2) for turn, item in enumerate(own)]
    return [
        *examples,
        *bare,
        *(item.flawless() for item in own),
        *(item.with_confusions() for item in own[::2]),
        *others,
    ]


def learn_confusions(examples: Sequence[Example]) -> dict[str, Confusions]:
    """Those of our own recognizer, and those of all engines together."""

    def lines(chosen: Sequence[Example]) -> Iterator[tuple[str, str, str]]:
        for item in chosen:
            for line in item.page.lines:
                if line.reading and line.id in item.truth:
                    yield item.document, decomposed(line.reading.text), decomposed(item.truth[line.id])

    own = [item for item in examples if item.source == "lattice"]
    others = [item for item in examples if item.source == "text"]
    every = [*own, *others * 3, *(item.with_confusions() for item in own)]
    return {"lattice": confusion_model.learn(lines(own)), "text": confusion_model.learn(lines(every))}


def cases(corrector: Corrector, examples: Sequence[Example]) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """For each source of candidates, the features and the outcome of each change. Every other page has a context."""
    texts: dict[str, dict[str, str]] = defaultdict(dict)
    for item in examples:
        if item.source == "lattice":
            texts[item.document][item.page.id] = item.page.text
    features, outcomes = defaultdict(list), defaultdict(list)
    for turn, item in enumerate(examples):
        page_text = PageText(item.page)
        others = [text for name, text in texts[item.document].items() if turn % 2 and name != item.page.id]
        for source, changes in corrector.propose(page_text, others)[1].items() if page_text.lines else ():
            for change, outcome in labelled(page_text, changes, item.truth):
                features[source].append(corrector.reranker.inputs([change])[0])
                outcomes[source].append(outcome)
    return {source: (np.array(features[source]), np.array(outcomes[source])) for source in features}


def labelled(page_text: PageText, changes: Sequence[Change], truth: Mapping[str, str]) -> Iterator[tuple[Change, int]]:
    before: dict[int, tuple[str, int, int]] = {}
    for change in changes:
        span = change.span
        if (name := page_text.lines[span.line].id) in truth:
            words = page_text.words[span.line]
            if span.line not in before:
                true = fold(truth[name])
                before[span.line] = true, *_errors(true, words)
            true, errors, right = before[span.line]
            now_errors, now_right = _errors(true, [*words[: span.start], change.text, *words[span.stop :]])
            if now_errors == errors:
                yield change, OUTCOMES.index("spoils" if now_right < right else "neither")
            elif now_errors < errors:
                yield change, OUTCOMES.index("mends" if now_right > right else "improves")
            else:
                yield change, OUTCOMES.index("spoils" if now_right < right else "worsens")


def _errors(true: str, words: Sequence[str]) -> tuple[int, int]:
    read = fold(" ".join(words))
    return Levenshtein.distance(true, read), len(right_words(true, read))


def fit_reranker(features: np.ndarray, outcomes: np.ndarray, seed: int) -> dict[str, np.ndarray]:
    """The reranker's arrays; none if there are too few examples."""
    counts = Counter(outcomes.tolist())
    if min(counts[outcome] for outcome in range(len(OUTCOMES))) < LEAST_EXAMPLES:
        return {}
    centre, spread = features.mean(axis=0), features.std(axis=0).clip(0.2)
    arrays = fit_perceptron((features - centre) / spread, outcomes, seed, UNITS, DECAY, SCHEDULE)
    first = arrays["first"] / spread[:, None]
    arrays |= {"first": first, "first_bias": arrays["first_bias"] - centre @ first}
    arrays |= {"least": features.min(axis=0), "most": features.max(axis=0)}
    return {name: array.astype(np.float32) for name, array in arrays.items()}
