"""A small network that tells from the evidence what a change would do, and the rule for accepting it."""

from collections.abc import Mapping, Sequence

import numpy as np

from histclf_plugins.language.evidence import Change
from ocrd_histclf.runtime.perceptron import run_perceptron

OUTCOMES = ("spoils", "worsens", "neither", "improves", "mends")
LEAST_BENEFIT = 0.08


def accepted(
    weights: Mapping[str, np.ndarray], changes: Sequence[Change], caution: float
) -> list[tuple[Change, float]]:
    """At most one change for each place, with the chance that it gives the true words.

    `caution` is how many times more it harms to spoil a right word than it helps to mend a wrong one.
    """
    if not changes:
        return []
    features = np.array([change.features for change in changes], np.float32)
    chances = run_perceptron(weights, features.clip(weights["least"], weights["most"]))  # the range that it has met
    benefits = chances @ np.array([-caution, -0.8, 0, 0.8, 1])
    chosen, taken = [], set[tuple[int, int]]()
    for index in np.argsort(-benefits, kind="stable")[: np.count_nonzero(benefits > LEAST_BENEFIT)]:
        doubt = changes[index].doubt
        words = {(doubt.line, word) for word in range(doubt.start, doubt.stop)}
        if taken.isdisjoint(words):
            taken |= words
            chosen.append((changes[index], float(chances[index, -1])))
    return chosen
