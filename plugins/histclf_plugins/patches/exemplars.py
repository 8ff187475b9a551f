"""Judges a page by its similarity to the training pages, whose compressed features the model keeps.

Kernel ridge regression and a vote of the nearest pages each give a prediction. Their weights depend on how familiar the
page is, so that a page unlike all others gets a wide interval and unsure labels.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from histclf_plugins.patches.fusion import knots
from histclf_plugins.patches.tasks import WRITING, Scores, Tasks
from ocrd_histclf.kits.aggregation.calibration import ANY, Calibration
from ocrd_histclf.runtime.perceptron import softmax

KERNELS = {
    "shape": {"reader": 0.45, "letters": 0.45, "conventions": 0.1},
    "spelling": {"spelling": 0.8, "conventions": 0.2},
}
"""Each kernel's shares of the kinds of features. A model keeps its own."""
BY_MEDIUM = ("date", "place")
"""For these tasks a page is compared with those of its own medium only."""
UNREAD = "unread"
"""The stratum of prints in an alphabet that the recognizer cannot read."""
UNFAMILIAR, FAMILIAR = 0.55, 0.9
"""Similarities to the nearest page."""
NEIGHBOUR_SHARPNESS = 15
LEAST_SCORE, LEAST_COMMON = 0.04, 0.03
LETTER_AXES = "each-letter/axes"


def unit(rows: np.ndarray) -> np.ndarray:
    return rows / (np.linalg.norm(rows, axis=-1, keepdims=True) + 1e-6)


def by_letter(arrays: Mapping[str, np.ndarray], residuals: np.ndarray) -> np.ndarray:
    """Each letter's features along that letter's own axes."""
    axes = arrays[LETTER_AXES].astype(np.float32, copy=False)
    along = residuals.reshape(len(residuals), *axes.shape[:2]).swapaxes(0, 1) @ axes
    return unit(np.hstack(list(along)))


def compress(arrays: Mapping[str, np.ndarray], vectors: Scores) -> Scores:
    """Each kind of features along its axes, in 8 bits. A page that lacks a kind has zeros for it."""
    rows = {}
    for kind, vector in vectors.items():
        if f"{kind}/axes" in arrays:
            own = by_letter(arrays, vector) if kind == "letters" else vector
            centred = unit((own - arrays[f"{kind}/mean"]) / arrays[f"{kind}/spread"]).astype(np.float32)
            along = centred @ arrays[f"{kind}/axes"] * vector.any(axis=1, keepdims=True)
            rows[kind] = np.round(127 * along / (np.abs(along).max(axis=1, keepdims=True) + 1e-9)).astype(np.int8)
    return rows


def similarities(kernels: Mapping[str, Mapping[str, float]], rows: Scores, others: Scores) -> Scores:
    """For each kernel, the mean cosine between each of the rows and each of the others. All are unit vectors."""
    cosines = {kind: rows[kind] @ others[kind].T for kind in others}
    return {name: np.sum([share * cosines[k] for k, share in kinds.items()], axis=0) for name, kinds in kernels.items()}


def kernel(similarity: np.ndarray) -> np.ndarray:
    """A Gaussian kernel, and a constant for the mean."""
    return np.exp(0.9 * (similarity - 1)) / 1.125 + 1


def neighbours(similarity: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The fields `nearest`, `familiarity` and `rarity` of `Outputs`. A similarity of -1 bars a page."""
    nearest = similarity.max(axis=1, keepdims=True)
    familiarity = ((nearest - UNFAMILIAR) / (FAMILIAR - UNFAMILIAR)).clip(0, 1)
    counts = (similarity > -1).astype(np.float32) @ targets
    rarity = -np.log(counts / (counts.max(axis=1, keepdims=True) + 1e-6) + LEAST_COMMON)
    return softmax(NEIGHBOUR_SHARPNESS * similarity) @ targets, familiarity, rarity


@dataclass(frozen=True)
class Outputs:
    """What is known of one task for some pages, before it is weighed. Every array has one row for each page."""

    regressed: Scores
    """By kernel: a score for each class, or for a date its century and the heights of the knots."""
    nearest: np.ndarray
    """The mean target of the most similar pages."""
    familiarity: np.ndarray
    """From 0 to 1."""
    rarity: np.ndarray
    """How few exemplars each class has, as a logit. It offsets the lean of all other predictions to common classes."""
    from_text: Scores

    @property
    def year(self) -> np.ndarray:
        return 100 * self.regressed["shape"][:, 0]

    def predictions(self, task: str, years: np.ndarray) -> Scores:
        """Unweighted logits. Those of the kernels come twice: for familiar pages and for unfamiliar ones."""
        found = {"nearest": np.log(self.nearest + 0.02 / self.nearest.shape[1]), "rarity": self.rarity}
        for name, rows in self.regressed.items():
            if task == "date":
                found[name] = rows[:, 1:] @ knots(years)
                found[f"{name}-year"] = -np.hypot(years / 100 - rows[:, :1], 0.15)
            else:
                found[name], found[f"{name}-log"] = rows, np.log(rows.clip(0) + LEAST_SCORE)
        familiar = {f"familiar-{name}": self.familiarity * rows for name, rows in found.items()}
        return familiar | {name: (1 - self.familiarity) * rows for name, rows in found.items()} | self.from_text


def weighed(predictions: Scores, weights: Mapping[str, float]) -> np.ndarray:
    return softmax(np.sum([weights.get(name, 0.0) * rows for name, rows in predictions.items()], axis=0))


def weights_key(weights: Mapping[str, object], stratum: str, task: str) -> str:
    return key if (key := f"{stratum}/{task}") in weights else f"{ANY}/{task}"


class Exemplars:
    """`config` has the `classes`, the `kernels`, and the `weights` of the predictions by `<stratum>/<task>`."""

    def __init__(self, calibration: Calibration, config: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> None:
        self.tasks, self.calibration = Tasks(config["classes"]), calibration
        self.kernels, self.weights = config["kernels"], config["weights"]
        self.arrays = {key: a.astype(np.float32) if key.endswith("/axes") else a for key, a in arrays.items()}
        self.rows = {key[5:]: unit(a.astype(np.float32)) for key, a in arrays.items() if key.startswith("rows/")}
        self.block = cache(self._block)

    @cached_property
    def targets(self) -> Scores:
        return {task: task_targets(self.tasks, task, self.arrays[f"labels/{task}"]) for task in self.tasks.classes}

    def similarities(self, vectors: Scores) -> Scores:
        found = compress(self.arrays, vectors)
        count = len(next(iter(vectors.values())))
        rows = {
            k: unit(found.get(k, np.zeros((count, own.shape[1]))).astype(np.float32)) for k, own in self.rows.items()
        }
        return similarities(self.kernels, rows, self.rows)

    def _block(self, task: str, medium: int | None) -> tuple[np.ndarray, np.ndarray, Scores]:
        """The exemplars that a page of this medium is compared with, their targets, and their duals by kernel."""
        among = self.targets[task].any(axis=1)
        if task in BY_MEDIUM and (alike := among & (self.arrays["media"] == medium)).any():
            among = alike
        duals = {name: self.arrays[f"duals/{task}/{name}"][among] for name in self.kernels}
        return np.flatnonzero(among), self.targets[task][among], duals

    def outputs(self, task: str, similar: Scores, medium: int | None, from_text: Scores) -> Outputs:
        among, targets, duals = self.block(task, medium if task in BY_MEDIUM else None)
        mean = self.arrays[f"means/{task}"]
        regressed = {name: kernel(rows[:, among]) @ duals[name] + mean for name, rows in similar.items()}
        return Outputs(regressed, *neighbours(similar["shape"][:, among], targets), from_text)

    def page(self, vectors: Scores, from_text: Mapping[str, Scores], is_read: bool) -> Scores:
        """Each task's probabilities for one page, whose features are arrays of one row."""
        similar, classes = self.similarities(vectors), self.tasks.classes

        def answer(task: str, stratum: str, outputs: Outputs) -> np.ndarray:
            weights = self.weights[weights_key(self.weights, stratum, task)]
            return weighed(outputs.predictions(task, self.tasks.years), weights)[0]

        first = (
            {"medium": answer("medium", ANY, self.outputs("medium", similar, None, {}))} if "medium" in classes else {}
        )
        medium = int(first["medium"].argmax()) if first else None
        outputs = {t: self.outputs(t, similar, medium, from_text.get(t, {})) for t in classes if t not in first}
        year = float(outputs["date"].year[0]) if "date" in outputs else None
        stratum = page_stratum(self.calibration, None if medium is None else classes["medium"][medium], year, is_read)
        return first | {task: answer(task, ANY if task == WRITING else stratum, own) for task, own in outputs.items()}


def page_stratum(calibration: Calibration, medium: str | None, year: float | None, is_read: bool) -> str:
    return UNREAD if medium == "printed" and not is_read else calibration.stratum(medium, year)


def task_targets(tasks: Tasks, task: str, labels: np.ndarray) -> np.ndarray:
    """A distribution for each page, or zeros. `labels` has two years for a date, or else a rank for each class."""
    if task == "date":
        return tasks.date_targets(labels) * (labels[:, :1] > 0)
    shares = np.where(labels == 1, 2, labels > 0).astype(np.float32)  # the main label counts double
    return shares / np.maximum(shares.sum(axis=1, keepdims=True), 1)
