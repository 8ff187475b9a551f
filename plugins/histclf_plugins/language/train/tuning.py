"""Learns confusions and judges from pages that were read and whose true text is known."""

import random
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from rapidfuzz.distance import Levenshtein
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from histclf_plugins.language.confusions import Confusions
from histclf_plugins.language.evidence import Change
from histclf_plugins.language.inference import Corrector
from histclf_plugins.language.judge import OUTCOMES
from histclf_plugins.language.sheet import Sheet
from histclf_plugins.language.spelling import decomposed
from histclf_plugins.language.train import slips
from ocrd_histclf.datasets.transcription import fold
from ocrd_histclf.domain import Page, Reading
from ocrd_histclf.evaluation.correct import right_words

UNITS, DECAY = 64, 0.4
SCHEDULE = ((0.003, 24), (0.0006, 8), (0.0001, 4))
"""Learning rates, each with its epochs."""
LEAST_EXAMPLES = 100
"""Of each outcome. With fewer, a judge is not learned anew."""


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

    def smudged(self) -> "Example":
        chance = random.Random(self.page.id)
        share = chance.uniform(0.01, 0.08)
        return self._with({name: Reading(slips.smudged(text, share, chance)) for name, text in self.truth.items()})

    def _with(self, readings: Mapping[str, Reading]) -> "Example":
        lines = {line.id: replace(line, reading=readings.get(line.id)) for line in self.page.lines}
        return replace(self, page=self.page.with_lines(lines))


def with_variants(examples: Sequence[Example]) -> list[Example]:
    """Adds what a corrector meets without lattices: the same readings, true text, and true text with slips."""
    own = [item for item in examples if item.source == "lattice"]
    others = [item.bare(confidences=False) for item in examples if item.source == "text"]
    bare = [item.bare(confidences=turn % 4 < 2) for turn, item in enumerate(own)]
    return [*examples, *bare, *(item.flawless() for item in own), *(item.smudged() for item in own[::2]), *others]


def learn_confusions(examples: Sequence[Example]) -> dict[str, Confusions]:
    """Those of our own recognizer, and those of all engines together."""

    def lines(chosen: Sequence[Example]) -> Iterator[tuple[str, str, str]]:
        for item in chosen:
            for line in item.page.lines:
                if line.reading and line.id in item.truth:
                    yield item.document, decomposed(line.reading.text), decomposed(item.truth[line.id])

    own = [item for item in examples if item.source == "lattice"]
    others = [item for item in examples if item.source == "text"]
    every = [*own, *others * 3, *(item.smudged() for item in own)]
    return {"lattice": slips.learn(lines(own)), "text": slips.learn(lines(every))}


def cases(corrector: Corrector, examples: Sequence[Example]) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """For each source of doubts, the features and the outcome of each change. Every other page has a context."""
    texts: dict[str, dict[str, str]] = defaultdict(dict)
    for item in examples:
        if item.source == "lattice":
            texts[item.document][item.page.id] = item.page.text
    features, outcomes = defaultdict(list), defaultdict(list)
    for turn, item in enumerate(examples):
        sheet = Sheet(item.page)
        others = [text for name, text in texts[item.document].items() if turn % 2 and name != item.page.id]
        for source, changes in corrector.examine(sheet, others)[1].items() if sheet.lines else ():
            for change, outcome in judged(sheet, changes, item.truth):
                features[source].append(np.array(change.features, np.float32))
                outcomes[source].append(outcome)
    return {source: (np.array(features[source]), np.array(outcomes[source])) for source in features}


def judged(sheet: Sheet, changes: Sequence[Change], truth: Mapping[str, str]) -> Iterator[tuple[Change, int]]:
    before: dict[int, tuple[str, int, int]] = {}
    for change in changes:
        doubt = change.doubt
        if (name := sheet.lines[doubt.line].id) in truth:
            words = sheet.words[doubt.line]
            if doubt.line not in before:
                true = fold(truth[name])
                before[doubt.line] = true, *_errors(true, words)
            true, errors, right = before[doubt.line]
            now_errors, now_right = _errors(true, [*words[: doubt.start], change.text, *words[doubt.stop :]])
            if now_errors == errors:
                yield change, OUTCOMES.index("spoils" if now_right < right else "neither")
            elif now_errors < errors:
                yield change, OUTCOMES.index("mends" if now_right > right else "improves")
            else:
                yield change, OUTCOMES.index("spoils" if now_right < right else "worsens")


def _errors(true: str, words: Sequence[str]) -> tuple[int, int]:
    read = fold(" ".join(words))
    return Levenshtein.distance(true, read), len(right_words(true, read))


def fit_judge(features: np.ndarray, outcomes: np.ndarray, seed: int) -> dict[str, np.ndarray]:
    """The judge's arrays; none if there are too few examples."""
    counts = Counter(outcomes.tolist())
    if min(counts[outcome] for outcome in range(len(OUTCOMES))) < LEAST_EXAMPLES:
        return {}
    centre, spread = features.mean(axis=0), features.std(axis=0).clip(0.2)
    batch = int(np.clip(len(features) // 200, 32, 512))
    network = MLPClassifier((UNITS,), alpha=DECAY, batch_size=batch, random_state=seed, warm_start=True, tol=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for rate, epochs in SCHEDULE:
            network.set_params(learning_rate_init=rate, max_iter=epochs).fit((features - centre) / spread, outcomes)
    first = network.coefs_[0] / spread[:, None]
    arrays = {
        "least": features.min(axis=0),
        "most": features.max(axis=0),
        "first": first,
        "first_bias": network.intercepts_[0] - centre @ first,
        "second": network.coefs_[1],
        "second_bias": network.intercepts_[1],
    }
    return {name: array.astype(np.float32) for name, array in arrays.items()}
