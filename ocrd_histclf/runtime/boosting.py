"""Gradient-boosted trees as plain arrays: fitted by scikit-learn, run by NumPy."""

from collections.abc import Mapping

import numpy as np

from ocrd_histclf.api import ModelError
from ocrd_histclf.runtime.perceptron import softmax

DEPTH = 7
ROWS_AT_ONCE = 256


def fit_trees(
    rows: np.ndarray, classes: np.ndarray, weights: np.ndarray, rounds: int, seed: int
) -> dict[str, np.ndarray]:
    """The nodes of all trees in one table, in which a leaf leads to itself. `classes` counts from 0 without a gap."""
    from sklearn.ensemble import HistGradientBoostingClassifier

    rows = rows.astype(np.float32)
    shape = {"max_depth": DEPTH, "max_leaf_nodes": 24, "min_samples_leaf": int(np.clip(len(rows) // 200, 2, 20))}
    pace = {"max_iter": rounds, "learning_rate": 0.1, "l2_regularization": 3.0, "early_stopping": False}
    learner = HistGradientBoostingClassifier(**shape, **pace, max_features=0.25, max_bins=63, random_state=seed % 2**32)
    learner.fit(rows, classes, weights)
    trees = [tree.nodes for group in learner._predictors for tree in group]
    starts = np.cumsum([0, *map(len, trees[:-1])])
    nodes, offsets = np.concatenate(trees), np.repeat(starts, [len(tree) for tree in trees])
    children = np.column_stack([nodes["left"], nodes["right"]]) + offsets[:, None]
    arrays = {
        "roots": starts.reshape(rounds, -1).astype(np.int32),
        "children": np.where(nodes["is_leaf"][:, None], np.arange(len(nodes))[:, None], children).astype(np.int32),
        "columns": nodes["feature_idx"].astype(np.int16),
        "cuts": nodes["num_threshold"],
        "values": nodes["value"].astype(np.float32),
        "bias": learner._baseline_prediction.ravel().astype(np.float32),
    }
    if not np.allclose(run_trees(arrays, rows[:200]), learner.predict_proba(rows[:200]), atol=1e-3):
        raise ModelError("this version of scikit-learn keeps its trees in a way that cannot be exported")
    return arrays


def run_trees(arrays: Mapping[str, np.ndarray], rows: np.ndarray) -> np.ndarray:
    """A row of class probabilities for each of `rows`."""
    roots, children, logits = arrays["roots"], arrays["children"].ravel(), []
    for part in np.split(rows.astype(np.float32), range(ROWS_AT_ONCE, len(rows), ROWS_AT_ONCE)):
        nodes, starts = np.tile(roots.ravel(), (len(part), 1)), np.arange(len(part))[:, None] * part.shape[1]
        for _ in range(DEPTH):
            above = part.take(starts + arrays["columns"].take(nodes)) > arrays["cuts"].take(nodes)
            nodes = children.take(2 * nodes + above)
        logits.append(arrays["values"].take(nodes).reshape(len(part), *roots.shape).sum(axis=1) + arrays["bias"])
    joined = np.concatenate(logits)
    return softmax(np.pad(joined, ((0, 0), (1, 0))) if joined.shape[1] == 1 else joined)  # two classes share one output
