"""A multi-layer perceptron as plain arrays: fitted by scikit-learn, run by NumPy."""

import warnings
from collections.abc import Mapping, Sequence

import numpy as np


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(logits / 2)


def softmax(logits: np.ndarray) -> np.ndarray:
    powers = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


def fit_perceptron(
    rows: np.ndarray,
    classes: np.ndarray,
    seed: int,
    hidden: int,
    decay: float,
    schedule: Sequence[tuple[float, int]] = (),
) -> dict[str, np.ndarray]:
    """`classes` counts from 0 without a gap. There is one hidden layer, and `decay` is the L2 penalty.

    The solver is L-BFGS or, for many rows, Adam with a `schedule` of learning rates and their epochs.
    """
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPClassifier

    learner = MLPClassifier((hidden,), solver="lbfgs", alpha=decay, max_iter=150, random_state=seed)
    adam = {"solver": "adam", "batch_size": int(np.clip(len(rows) // 200, 32, 512)), "warm_start": True, "tol": 0}
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for stage in [adam | {"learning_rate_init": rate, "max_iter": epochs} for rate, epochs in schedule] or [{}]:
            learner.set_params(**stage).fit(rows, classes)
    (first, second), (first_bias, second_bias) = learner.coefs_, learner.intercepts_
    if len(second_bias) == 1:  # two classes share one output
        second, second_bias = np.pad(second, ((0, 0), (1, 0))), np.pad(second_bias, (1, 0))
    return {"first": first, "first_bias": first_bias, "second": second, "second_bias": second_bias}


def run_perceptron(arrays: Mapping[str, np.ndarray], rows: np.ndarray) -> np.ndarray:
    """A row of class probabilities for each of `rows`."""
    hidden = np.maximum(rows @ arrays["first"] + arrays["first_bias"], 0)
    return softmax(hidden @ arrays["second"] + arrays["second_bias"])
