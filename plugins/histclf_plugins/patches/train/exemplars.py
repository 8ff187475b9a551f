"""Fits the kernel models to a set of pages, and weighs their predictions on pages that were left out."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve, inv
from scipy.optimize import minimize

from histclf_plugins.patches.exemplars import (
    BY_MEDIUM,
    UNREAD,
    Outputs,
    kernel,
    neighbours,
    page_stratum,
    similarities,
    task_targets,
    unit,
    weighed,
    weights_key,
)
from histclf_plugins.patches.fusion import knots
from histclf_plugins.patches.tasks import DATE_STEP, WRITING, Scores, Tasks
from ocrd_histclf.kits.aggregation.calibration import ANY, Calibration
from ocrd_histclf.runtime.perceptron import softmax

NOISE = {"shape": 0.02, "spelling": 0.05}
"""The ridge penalty of a full page."""
VAGUE_YEARS = 100
"""A date that spans so many years has twice the penalty."""
USUAL_WEIGHTS = {"shape": 6.0, "shape-year": 2.0}
"""The weights of a task with too few documents to fit them."""
LEAST_DOCUMENTS = 20
Weights = dict[str, dict[str, float]]


@dataclass(frozen=True)
class Pages:
    """The exemplars: one row for each page."""

    rows: Scores
    labels: Scores
    """By task, as `task_targets` takes them."""
    media: np.ndarray
    """The index of each page's medium, or -1 in a model without that task."""
    weights: np.ndarray

    def as_arrays(self) -> Scores:
        named = {f"{part}/{key}": a for part in ("rows", "labels") for key, a in getattr(self, part).items()}
        return named | {"media": self.media, "weights": self.weights}


class Regression:
    """Kernel ridge regression for every task."""

    def __init__(self, pages: Pages, tasks: Tasks, kernels: Mapping[str, Mapping[str, float]]) -> None:
        self.pages, self.tasks = pages, tasks
        rows = {kind: unit(own.astype(np.float32)) for kind, own in pages.rows.items()}
        self.similar = similarities(kernels, rows, rows)
        self.targets = {task: task_targets(tasks, task, pages.labels[task]) for task in tasks.classes}

    def _goals(self, task: str) -> tuple[np.ndarray, np.ndarray]:
        """What is regressed, less its mean, and that mean."""
        goals, known = self.targets[task], self.targets[task].any(axis=1)
        if task == "date":
            goals = np.column_stack([self.pages.labels[task].mean(axis=1) / 100, goals @ knots(self.tasks.years).T])
        mean = goals[known].mean(axis=0)
        return goals - mean, mean

    def _blocks(self, task: str) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The pages that are compared with one another: those with a label, and those without."""
        known, media = self.targets[task].any(axis=1), self.pages.media * (task in BY_MEDIUM)
        for medium in np.unique(media[known]):
            yield np.flatnonzero(known & (media == medium)), np.flatnonzero(~known & (media == medium))

    def _covariance(self, task: str, name: str, among: np.ndarray) -> np.ndarray:
        noise = NOISE[name] / self.pages.weights[among].clip(0.2)
        if task == "date":
            noise = noise * (1 + (np.diff(self.pages.labels[task][among])[:, 0] / VAGUE_YEARS) ** 2)
        return kernel(self.similar[name][np.ix_(among, among)]) + np.diag(noise)

    def solve(self) -> Scores:
        arrays = {}
        for task in self.tasks.classes:
            goals, mean = self._goals(task)
            arrays[f"means/{task}"] = mean.astype(np.float32)
            for name in self.similar:
                duals = arrays[f"duals/{task}/{name}"] = np.zeros(goals.shape, np.float32)
                for among, _ in self._blocks(task):
                    duals[among] = cho_solve(cho_factor(self._covariance(task, name, among)), goals[among])
        return arrays

    def left_out(self, task: str, groupings: Sequence[np.ndarray], from_text: Scores) -> list[Outputs]:
        """For each grouping, every page's outputs from the pages of the other groups.

        Leaving a group out has a closed form, so each block is inverted only once.
        """
        (goals, mean), targets = self._goals(task), self.targets[task]
        found = [
            Outputs({name: np.tile(mean, (len(goals), 1)) for name in self.similar}, *blank, from_text)
            for blank in (
                (np.zeros_like(targets), np.zeros((len(goals), 1)), np.zeros_like(targets)) for _ in groupings
            )
        ]
        for among, others in self._blocks(task):
            every = np.concatenate([among, others])
            for name, similar in self.similar.items():
                inverse = inv(self._covariance(task, name, among).astype(np.float32), check_finite=False)
                duals, reach = inverse @ goals[among].astype(np.float32), kernel(similar[np.ix_(every, among)])
                for outputs, groups in zip(found, groupings, strict=True):
                    outputs.regressed[name][every] += reach @ duals
                    for group in np.unique(groups[among]):
                        own, pages = groups[among] == group, groups[every] == group
                        change = np.linalg.solve(inverse[np.ix_(own, own)], duals[own])
                        outputs.regressed[name][every[pages]] -= reach[pages] @ inverse[own].T @ change
            for outputs, groups in zip(found, groupings, strict=True):
                apart = np.where(groups[every, None] == groups[among], -1, self.similar["shape"][np.ix_(every, among)])
                near = neighbours(apart, targets[among])
                outputs.nearest[every], outputs.familiarity[every], outputs.rarity[every] = near
        return found

    def accepted(self, task: str) -> np.ndarray:
        """Which classes count as right for each page."""
        labels = self.pages.labels[task]
        if task != "date":
            return labels > 0
        outside = np.abs(self.tasks.years - self.tasks.years.clip(labels[:, :1], labels[:, 1:]))
        return (outside < DATE_STEP) & (labels[:, :1] > 0)


@dataclass(frozen=True)
class LeftOut:
    """The outputs for pages that were left out in one way, such as by document."""

    outputs: Mapping[str, Outputs]
    strata: np.ndarray

    @classmethod
    def of(
        cls, outputs: Mapping[str, Outputs], pages: Pages, is_read: np.ndarray, tasks: Tasks, calibration: Calibration
    ) -> "LeftOut":
        media = [tasks.classes["medium"][index] if index >= 0 else None for index in pages.media]
        years = outputs["date"].year if "date" in outputs else [None] * len(media)
        return cls(
            outputs, np.array([page_stratum(calibration, *page) for page in zip(media, years, is_read, strict=True)])
        )

    def answers(self, weights: Weights, tasks: Tasks) -> Scores:
        found = {}
        for task, outputs in self.outputs.items():
            predictions, found[task] = outputs.predictions(task, tasks.years), np.zeros_like(outputs.nearest)
            for stratum in np.unique(self.strata):
                inside = self.strata == stratum
                own = {name: rows[inside] for name, rows in predictions.items()}
                found[task][inside] = weighed(own, weights[weights_key(weights, stratum, task)])
        return found


def fit_weights(task: str, regression: Regression, ways: Sequence[LeftOut], shares: np.ndarray) -> Weights:
    """By stratum, from all ways of leaving pages out. A document's `shares` add up to 1 at most."""
    accepted, each = (
        regression.accepted(task),
        [way.outputs[task].predictions(task, regression.tasks.years) for way in ways],
    )
    shares = shares * accepted.any(axis=1)
    names, found = list(each[0]), {}
    for stratum in [ANY] + (
        [] if task in ("medium", WRITING) else sorted({name for way in ways for name in way.strata})
    ):
        inside = [((way.strata == stratum) | (stratum == ANY)) & (shares > 0) for way in ways]
        if stratum == UNREAD and task not in BY_MEDIUM:
            continue
        if stratum == ANY or shares[inside[-1]].sum() >= LEAST_DOCUMENTS:
            pairs = list(zip(each, inside, strict=True))
            stack = np.array([np.vstack([own[name][rows] for own, rows in pairs]) for name in names], np.float32)
            usual = np.array([USUAL_WEIGHTS.get(name.removeprefix("familiar-"), 0.0) for name in names])
            right, counts = (np.concatenate([own[rows] for rows in inside]) for own in (accepted, shares / len(ways)))
            fitted = _likeliest(stack, right, counts, usual) if counts.sum() >= LEAST_DOCUMENTS / len(ways) else usual
            found[f"{stratum}/{task}"] = {n: round(float(w), 3) for n, w in zip(names, fitted, strict=True) if w > 0}
    return found


def _likeliest(stack: np.ndarray, right: np.ndarray, counts: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """The weights under which the right classes together are likeliest, drawn towards the usual ones."""
    stack = stack - stack.max(axis=2, keepdims=True)
    scales = np.sqrt(np.square(stack - stack.mean(axis=2, keepdims=True)).mean(axis=(1, 2))) + 0.05
    flat = (stack / scales[:, None, None]).reshape(len(stack), -1)

    def cost(scaled: np.ndarray) -> tuple[float, np.ndarray]:
        probabilities = softmax((scaled.astype(np.float32) @ flat).reshape(right.shape).clip(-60))
        hit = (probabilities * right).sum(axis=1, keepdims=True)
        # The constant allows for wrong labels.
        errors = counts[:, None] * probabilities * (hit - right) / (hit + 1e-4)
        drift = scaled / scales - usual
        loss = 0.02 * drift @ drift - counts @ np.log(hit[:, 0] + 1e-4)
        return float(loss), 0.04 * drift / scales + flat @ errors.ravel().astype(np.float32)

    bounds, options = [(0, None)] * len(usual), {"ftol": 1e-5, "maxiter": 60}
    return minimize(cost, usual * scales, jac=True, bounds=bounds, options=options).x / scales
