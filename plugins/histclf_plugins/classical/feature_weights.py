"""How much each feature counts in a task: the script may show in the writing alone, a form in its blocks."""

import numpy as np

from histclf_plugins.classical.learners import kernel
from ocrd_histclf.runtime.perceptron import softmax

TRIALS = 64
MOST_ROWS = 200
NOISE = 0.1
TEMPERATURE = 5.0
"""Divides the log-likelihoods, so that a few pages do not put all weight on one feature."""
TOTAL = 0.7
"""Of the weights. The less it is, the wider the SVM's kernel."""


def column_scales(rows: np.ndarray, owners: np.ndarray, classes: np.ndarray, seed: int) -> np.ndarray:
    """A factor for each column, where `owners` numbers the feature that it belongs to.

    Random weights for the features are averaged, each by how well a Gaussian process then explains the classes.
    """
    random, features, kinds = np.random.default_rng(seed), owners.max() + 1, classes.max() + 1
    each = max(2, MOST_ROWS // kinds)
    chosen = np.concatenate([random.permutation(np.flatnonzero(classes == k))[:each] for k in range(kinds)])
    parts = (np.float64(rows[chosen][:, owners == k]) * features**0.5 for k in range(features))
    similarity = np.array([kernel(part, part) for part in parts])
    targets = np.eye(kinds)[classes[chosen]] - 1 / kinds
    trials = TOTAL * random.dirichlet(np.ones(features), TRIALS)
    fits = [_log_likelihood(np.prod(similarity ** weights[:, None, None], axis=0), targets) for weights in trials]
    return np.sqrt(features * softmax(np.array(fits) / TEMPERATURE) @ trials, dtype=np.float32)[owners]


def _log_likelihood(similarity: np.ndarray, targets: np.ndarray) -> float:
    """The marginal one, but for a constant, at the amplitude that suits the targets best."""
    covariance = similarity + 1 + NOISE * np.eye(len(targets))
    misfit = (targets * np.linalg.solve(covariance, targets)).sum()
    return float(-(targets.shape[1] - 1) / 2 * (np.linalg.slogdet(covariance)[1] + len(targets) * np.log(misfit)))
