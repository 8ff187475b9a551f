"""Small networks that predict from a change's features what it would do, and the rule for accepting it."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from operator import itemgetter

import numpy as np

from histclf_plugins.language.features import FEATURES, Change
from ocrd_histclf.api import ModelError
from ocrd_histclf.runtime.migrations import FORMAT_1_RERANKER_FEATURES
from ocrd_histclf.runtime.model import Model
from ocrd_histclf.runtime.perceptron import run_perceptron

WEIGHTS = "judges"
"""The stem of the model's file, with arrays called `<method>.<source>.<part>`."""
OUTCOMES = ("spoils", "worsens", "neither", "improves", "mends")
LEAST_BENEFIT = 0.08


class Reranker:
    def __init__(self, model: Model) -> None:
        self.model, self.features = model, tuple(model.config.get("features", FORMAT_1_RERANKER_FEATURES))
        if unknown := [name for name in self.features if name not in FEATURES]:
            raise ModelError(f"{model.path} needs features that this version lacks: {', '.join(unknown)}")

    @cached_property
    def _arrays(self) -> dict[str, np.ndarray]:
        return self.model.arrays(WEIGHTS)

    def weights(self, method: str, source: str) -> dict[str, np.ndarray]:
        prefix = f"{method}.{source}."
        weights = {key.removeprefix(prefix): array for key, array in self._arrays.items() if key.startswith(prefix)}
        if len(weights.get("least", ())) != len(self.features):
            raise ModelError(f"the weights of {self.model.path} do not fit its {len(self.features)} features")
        return weights

    def inputs(self, changes: Sequence[Change]) -> np.ndarray:
        """A row for each change, with the features in the model's order."""
        row = itemgetter(*self.features)
        return np.array([row(change.features) for change in changes], np.float32)

    def accepted(
        self, weights: Mapping[str, np.ndarray], changes: Sequence[Change], caution: float
    ) -> list[tuple[Change, float]]:
        """At most one change for each place, with the probability that it gives the true words.

        `caution` is how many times more it harms to spoil a right word than it helps to mend a wrong one.
        """
        if not changes:
            return []
        inputs = self.inputs(changes).clip(weights["least"], weights["most"])  # the range seen in training
        probabilities = run_perceptron(weights, inputs)
        benefits = probabilities @ np.array([-caution, -0.8, 0, 0.8, 1])
        chosen, taken = [], set[tuple[int, int]]()
        for index in np.argsort(-benefits, kind="stable")[: np.count_nonzero(benefits > LEAST_BENEFIT)]:
            span = changes[index].span
            words = {(span.line, word) for word in range(span.start, span.stop)}
            if taken.isdisjoint(words):
                taken |= words
                chosen.append((changes[index], float(probabilities[index, -1])))
        return chosen
