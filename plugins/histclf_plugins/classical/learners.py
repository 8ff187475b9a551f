"""Learners as pairs of functions: one fits plain arrays, the other turns them into probabilities with NumPy alone.

Rows are about 1 long, classes count from 0 without a gap, and every class is taken as equally likely beforehand.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from ocrd_histclf.runtime.perceptron import fit_perceptron, run_perceptron, softmax

Arrays = Mapping[str, np.ndarray]
FERNS, FERN_DEPTH = 300, 5
GAMMA = 1.0
"""Of the SVM's Gaussian kernel."""


@dataclass(frozen=True)
class Learner:
    fit: Callable[[np.ndarray, np.ndarray, int], Arrays]
    """Takes rows, their classes and a seed."""
    predict: Callable[[Arrays, np.ndarray], np.ndarray]


def _fit_bayes(rows: np.ndarray, classes: np.ndarray, seed: int) -> Arrays:
    from sklearn.naive_bayes import GaussianNB

    learner = GaussianNB(var_smoothing=0.1).fit(rows, classes)
    return {"means": learner.theta_, "variances": learner.var_ + 1e-12}


def _run_bayes(arrays: Arrays, rows: np.ndarray) -> np.ndarray:
    costs = (rows[:, None] - arrays["means"]) ** 2 / arrays["variances"] + np.log(arrays["variances"])
    # Columns are far from independent, so their evidence is not simply added.
    return softmax(-costs.sum(axis=2) / 2 / rows.shape[1] ** 0.5)


def _fern_leaves(arrays: Arrays, rows: np.ndarray) -> np.ndarray:
    return (rows[:, arrays["columns"]] > arrays["cuts"]) @ (1 << np.arange(FERN_DEPTH))


def _fit_ferns(rows: np.ndarray, classes: np.ndarray, seed: int) -> Arrays:
    """Semi-naive Bayes: each fern keeps the joint distribution of a few random tests."""
    random = np.random.default_rng(seed)
    columns = random.integers(rows.shape[1], size=(FERNS, FERN_DEPTH))
    tests = {"columns": columns, "cuts": rows[random.integers(len(rows), size=columns.shape), columns]}
    shares = np.zeros((FERNS, 1 << FERN_DEPTH, classes.max() + 1), np.float32)
    weights = 1 / np.bincount(classes)[classes, None]
    np.add.at(shares, (np.arange(FERNS), _fern_leaves(tests, rows), classes[:, None]), weights)
    return tests | {"logs": np.log(shares + 0.02)}


def _run_ferns(arrays: Arrays, rows: np.ndarray) -> np.ndarray:
    return softmax(4 * arrays["logs"][np.arange(FERNS), _fern_leaves(arrays, rows)].mean(axis=1))


def kernel(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.exp(GAMMA * (2 * first @ second.T - (first**2).sum(axis=1)[:, None] - (second**2).sum(axis=1)))


def _fit_svm(rows: np.ndarray, classes: np.ndarray, seed: int) -> Arrays:
    """One machine for each class against the rest."""
    from sklearn.svm import SVC

    likeness, count = kernel(rows, rows), classes.max() + 1
    weights, biases = np.zeros((len(rows), count), np.float32), np.zeros(count, np.float32)
    balance = len(rows) / count / np.bincount(classes)[classes]
    for k in range(count):
        machine = SVC(C=10, kernel="precomputed").fit(likeness, classes == k, balance)
        weights[machine.support_, k], biases[k] = machine.dual_coef_[0], machine.intercept_[0]
    used = weights.any(axis=1)
    return {"vectors": rows[used], "weights": weights[used], "biases": biases}


def _run_svm(arrays: Arrays, rows: np.ndarray) -> np.ndarray:
    return softmax(3 * (kernel(rows, arrays["vectors"]) @ arrays["weights"] + arrays["biases"]))


def _fit_mlp(rows: np.ndarray, classes: np.ndarray, seed: int) -> Arrays:
    counts = np.bincount(classes)
    repeated = np.repeat(np.arange(len(rows)), np.minimum(counts.max() // counts, 5)[classes])
    return fit_perceptron(rows[repeated], classes[repeated], seed, hidden=48, decay=0.1)


def _fit_trees(count: int, rows: np.ndarray, classes: np.ndarray, seed: int) -> Arrays:
    """The nodes of all trees in one table. A leaf leads to itself."""
    from sklearn.ensemble import RandomForestClassifier

    alone = {"bootstrap": False, "max_features": None, "min_samples_leaf": 2} if count == 1 else {}
    forest = RandomForestClassifier(count, class_weight="balanced", random_state=seed, **alone).fit(rows, classes)
    trees = [member.tree_ for member in forest.estimators_]
    roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
    children = [np.stack([tree.children_left, tree.children_right], axis=1) for tree in trees]
    children = [np.where(c < 0, np.arange(len(c))[:, None], c) + root for c, root in zip(children, roots, strict=True)]
    return {
        "roots": roots,
        "children": np.concatenate(children),
        "columns": np.concatenate([tree.feature for tree in trees]).clip(0),
        "cuts": np.concatenate([tree.threshold for tree in trees]),
        "shares": np.concatenate([tree.value[:, 0] for tree in trees], dtype=np.float32),
        "depth": np.array([max(tree.max_depth for tree in trees)]),
    }


def _run_trees(arrays: Arrays, rows: np.ndarray) -> np.ndarray:
    nodes = np.tile(arrays["roots"], (len(rows), 1))
    for _ in range(arrays["depth"][0]):
        above = np.take_along_axis(rows, arrays["columns"][nodes], axis=1) > arrays["cuts"][nodes]
        nodes = arrays["children"][nodes, above.astype(int)]
    return arrays["shares"][nodes].mean(axis=1)


LEARNERS = {
    "bayes": Learner(_fit_bayes, _run_bayes),
    "ferns": Learner(_fit_ferns, _run_ferns),
    "svm": Learner(_fit_svm, _run_svm),
    "mlp": Learner(_fit_mlp, run_perceptron),
    "tree": Learner(partial(_fit_trees, 1), _run_trees),
    "forest": Learner(partial(_fit_trees, 150), _run_trees),
}
