"""Fits the linear models and the weights of all predictions, each on pages that the others were not trained on."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from sklearn.linear_model import Ridge

from histclf_plugins.patches.fusion import FIRST_TASKS, Fusion, knots
from histclf_plugins.patches.language_prior import language_prior
from histclf_plugins.patches.tasks import WRITING, Scores, Tasks
from ocrd_histclf.kits.aggregation.calibration import ANY, Calibration
from ocrd_histclf.runtime.perceptron import softmax

Linear = Callable[[np.ndarray], np.ndarray]

LEAST_DOCUMENTS = 20
RIDGE = {"spelling": 0.1, "reader": 0.01, "letters": 0.03}
"""Penalties, for vectors whose mean squared distance from their mean is 1."""
LOGISTIC_PENALTY = 30.0
GROUPS = 3


@dataclass(frozen=True)
class Table:
    """One row for each page of the real documents."""

    documents: np.ndarray
    folds: np.ndarray
    """The fold in which the networks did not see the page, or -1 if they always did."""
    strata: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    views: Scores
    vectors: Scores


def fit_fusion(table: Table, tasks: Tasks, calibration: Calibration, logistic: bool) -> tuple[Fusion, list[Scores]]:
    """The fusion, and its answers for the held-out pages, with no part of it fitted on the page's own document."""
    arrays: dict[str, np.ndarray] = {}
    fusion, held = Fusion(tasks, calibration, arrays), np.flatnonzero(table.folds >= 0)
    answers = {}
    for stratum, task, known in _problems(table, tasks, calibration):
        key = f"{stratum}/{task}"
        predictions = fusion.network_predictions(task, {name: view[held] for name, view in table.views.items()})
        if stratum != ANY or task in FIRST_TASKS or "medium" not in tasks.classes:
            predictions |= _linear_predictions(table, fusion, key, task, known)
            arrays |= _linear_models(table, tasks, key, task, known)
        target, weights = table.targets[held, tasks.slices[task]], (table.weights * known)[held]
        as_matrices = logistic and task != "date"
        answers[key] = np.zeros_like(target)
        for group in range(GROUPS):
            inside = table.documents[held] % GROUPS == group
            partial = Fusion(tasks, calibration, _weights(key, predictions, target, weights * ~inside, as_matrices))
            answers[key][inside] = partial.joined(key, {name: rows[inside] for name, rows in predictions.items()})
        arrays |= _weights(key, predictions, target, weights, as_matrices)
    pages = []
    for k, row in enumerate(held):
        views = {name: view[[row]] for name, view in table.views.items()}

        def answer(stratum: str, task: str, k: int = k, views: Scores = views) -> np.ndarray:
            key = next((key for key in (f"{stratum}/{task}", f"{ANY}/{task}") if key in answers), None)
            return answers[key][k] if key else fusion.answer(stratum, task, views, {})[0]

        pages.append(fusion.by_stratum(answer))
    return fusion, pages


def _problems(table: Table, tasks: Tasks, calibration: Calibration) -> Iterator[tuple[str, str, np.ndarray]]:
    """Each stratum and task with enough held-out documents to weigh predictions, and its labelled pages."""
    for stratum, applying in {ANY: list(tasks.classes), **calibration.applies}.items():
        for task in applying:
            if task in tasks.classes and task != WRITING and (stratum == ANY or task != "medium"):
                known = table.targets[:, tasks.slices[task]].any(axis=1) & (
                    (table.strata == stratum) | (stratum == ANY)
                )
                if len(set(table.documents[known & (table.folds >= 0)])) >= LEAST_DOCUMENTS:
                    yield stratum, task, known


def _linear_models(table: Table, tasks: Tasks, key: str, task: str, known: np.ndarray) -> dict[str, np.ndarray]:
    """Ridge regression on each kind of vector: to the classes, or to the century and the heights of the knots."""
    target, arrays = table.targets[known, tasks.slices[task]], Scores()
    if task == "date":
        target = np.column_stack([target @ tasks.years / 100, target @ knots(tasks.years).T])
    if task == "place" and "language" in table.vectors:
        votes = language_prior(tasks.classes[task], table.weights[known] @ table.vectors["language"][known])
        arrays |= {f"{key}/language": votes, f"{key}/language-offset": np.zeros_like(votes[0])}
    for name in (name for name in RIDGE if name in table.vectors):
        rows = table.vectors[name][known]
        spread = rows.std(axis=0)
        spread = spread + spread.mean() * (0.1 if name == "reader" else 1.0) + 1e-9
        spread *= np.sqrt((rows / spread).var(axis=0).sum()) + 1e-9
        ridge = Ridge(RIDGE[name]).fit(rows / spread, target.astype(np.float32), table.weights[known])
        matrix = (ridge.coef_.reshape(target.shape[1], -1) / spread).T.clip(-6e4, 6e4).astype(np.float16)
        middle = np.average(rows, axis=0, weights=table.weights[known]) @ matrix.astype(np.float32)
        offset = np.average(target, axis=0, weights=table.weights[known]) - middle
        arrays |= {f"{key}/{name}": matrix, f"{key}/{name}-offset": offset.astype(np.float32)}
    return arrays


def _linear_predictions(table: Table, fusion: Fusion, key: str, task: str, known: np.ndarray) -> Scores:
    """What linear models say of the held-out pages, each fitted without that page's fold."""
    held, predictions = table.folds >= 0, Scores()
    for fold in np.unique(table.folds[held]):
        inside = table.folds == fold
        if not (known & ~inside).any():
            continue
        models = Fusion(
            fusion.tasks, fusion.calibration, _linear_models(table, fusion.tasks, key, task, known & ~inside)
        )
        for name, rows in models.linear_predictions(
            key, task, {n: v[inside] for n, v in table.vectors.items()}
        ).items():
            predictions.setdefault(name, np.zeros((held.sum(), rows.shape[1])))[inside[held]] = rows
    return predictions


def _weights(key: str, predictions: Scores, target: np.ndarray, weights: np.ndarray, as_matrices: bool) -> Scores:
    """Log-linear interpolation with a share of the classes' prior and, if asked, logistic regression on top."""
    used = weights > 0
    target, weights, classes = target[used], weights[used], target.shape[1]
    prior = np.log((weights @ target + 0.5) / (weights.sum() + 0.5 * classes))
    stack = np.stack([*(rows[used] for rows in predictions.values()), np.broadcast_to(prior, target.shape)], axis=2)
    bounds = [(0, None)] * len(predictions) + [(-1, 1)]
    shares = _fit(lambda w: stack @ w, lambda g: np.einsum("nc,nce->e", g, stack), 0, target, weights, bounds, 0.01)
    found: Sequence[np.ndarray] = list(shares[:-1])
    if as_matrices:
        inputs = np.hstack([rows[used] for rows in predictions.values()])
        free = [(None, None)] * (inputs.shape[1] * classes)
        forward, backward = (lambda w: inputs @ w.reshape(-1, classes)), (lambda g: (inputs.T @ g).ravel())
        extra = _fit(forward, backward, stack @ shares, target, weights, free, LOGISTIC_PENALTY)
        found = [s * np.eye(classes) + m for s, m in zip(found, extra.reshape(-1, classes, classes), strict=True)]
    arrays = {f"{key}/weight-{name}": np.asarray(w, np.float32) for name, w in zip(predictions, found, strict=True)}
    return arrays | {f"{key}/bias": (shares[-1] * prior).astype(np.float32)}


def _fit(
    forward: Linear,
    backward: Linear,
    base: np.ndarray | float,
    target: np.ndarray,
    weights: np.ndarray,
    bounds: list,
    penalty: float,
) -> np.ndarray:
    """The parameters for which softmax(base + forward(parameters)) has the least penalised cross-entropy."""

    def cost(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        probabilities = softmax(base + forward(parameters))
        loss = penalty * parameters @ parameters - weights @ (target * np.log(probabilities + 1e-30)).sum(axis=1)
        return loss, 2 * penalty * parameters + backward(weights[:, None] * (probabilities - target))

    return minimize(cost, np.zeros(len(bounds)), jac=True, bounds=bounds, options={"ftol": 1e-6}).x
