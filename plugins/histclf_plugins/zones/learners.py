"""From a table of features to probabilities: boosted trees and, where there were many examples, a perceptron too."""

from collections.abc import Mapping

import numpy as np

from histclf_plugins.zones.features import Table
from ocrd_histclf.api import ModelError
from ocrd_histclf.runtime.boosting import fit_trees, run_trees
from ocrd_histclf.runtime.model import Model
from ocrd_histclf.runtime.perceptron import fit_perceptron, run_perceptron

TYPES, GAPS, SCRAPS = "types", "gaps", "scraps"
"""What is learned."""
LEAST = {GAPS: 0.65, SCRAPS: 0.45}
"""Probabilities, unless the model has its own."""
MISSING = -99.0
MANY = 5000
"""Examples, for a perceptron to learn from them."""
PERCEPTRON = 0.4
"""Its weight against the trees."""
HIDDEN, DECAY, SCHEDULE = 256, 0.2, ((3e-3, 6), (5e-4, 3), (1e-4, 2))


def as_rows(table: Table, names: list[str]) -> np.ndarray:
    if unknown := set(names) - set(table):
        raise ModelError(f"the layout model needs the feature {min(unknown)}, which this version does not have")
    return np.nan_to_num(np.array([table[name] for name in names], np.float32).T.copy(), nan=MISSING)


def fit_learners(
    rows: np.ndarray, classes: np.ndarray, weights: np.ndarray, rounds: int, seed: int
) -> dict[str, np.ndarray]:
    arrays = fit_trees(rows, classes, weights, rounds, seed)
    if len(rows) >= MANY:
        known = np.ma.masked_array(np.arcsinh(rows), rows == MISSING)
        mean, spread = (own.filled(0).astype(np.float32) for own in (known.mean(axis=0), known.std(axis=0)))
        spread[spread < 1e-5] = np.inf  # what never varied, as the ink does not without scans, must have no effect
        arrays |= {"mean": mean, "spread": spread}
        drawn = np.random.default_rng(seed).choice(len(rows), len(rows), p=weights / weights.sum())
        drawn = np.r_[drawn, np.arange(len(rows))]
        layers = fit_perceptron(_scaled(arrays, rows)[drawn], classes[drawn], seed % 2**32, HIDDEN, DECAY, SCHEDULE)
        arrays |= {name: np.ascontiguousarray(values, np.float32) for name, values in layers.items()}
    return arrays


def run_learners(arrays: Mapping[str, np.ndarray], rows: np.ndarray) -> np.ndarray:
    found = run_trees(arrays, rows)
    if "mean" not in arrays:
        return found
    return (1 - PERCEPTRON) * found + PERCEPTRON * run_perceptron(arrays, _scaled(arrays, rows))


def _scaled(arrays: Mapping[str, np.ndarray], rows: np.ndarray) -> np.ndarray:
    return np.where(rows == MISSING, 0, (np.arcsinh(rows) - arrays["mean"]) / arrays["spread"]).clip(-5, 5)


class Finder:
    """Accepts some of the `gaps` or `scraps`. A model that had too few examples of them uses the shipped model's."""

    def __init__(self, name: str, model: Model, shipped: Model) -> None:
        model = model if name in model.config["finders"] else shipped
        self.features, self.arrays = model.config["finders"][name], model.arrays(name)
        self.least = model.thresholds.get(name, LEAST[name])

    def accepted(self, table: Table) -> np.ndarray:
        """The numbers of the rows, the likeliest first."""
        found = run_learners(self.arrays, as_rows(table, self.features))[:, 1] if table else np.zeros(0)
        return np.argsort(-found, kind="stable")[: np.count_nonzero(found > self.least)]
