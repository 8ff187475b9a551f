"""Joins the networks' predictions of a page with those of linear models on its text and the recognizer's features."""

import re
import unicodedata
from collections.abc import Callable, Mapping

import numpy as np

from histclf_plugins.patches.tasks import WRITING, Scores, Tasks
from histclf_plugins.patches.text_dating import character_runs
from ocrd_histclf.kits.aggregation.calibration import ANY, Calibration
from ocrd_histclf.kits.aggregation.pooling import quantiles
from ocrd_histclf.runtime.perceptron import softmax

SPELLING_BITS = 12
KNOT_YEARS = 40
USUAL_LETTERS = "usual-letters"
FIRST_TASKS = ("medium", "date")
"""Decided for all documents alike, because they tell which stratum's models apply."""


def spelling(text: str) -> np.ndarray:
    """Hashed counts of the text's runs of one to four characters: its language, spelling and abbreviations."""
    folded = re.sub(r"\s+", " ", re.sub(r"\d", "0", unicodedata.normalize("NFD", text).lower()))
    counts = character_runs(folded, 4, SPELLING_BITS)
    return np.sqrt(counts / counts.sum()).astype(np.float32)


def knots(years: np.ndarray) -> np.ndarray:
    """Bumps along the date axis, as (knots, bins). A linear model gives one height for each."""
    centres = np.arange(years[0], years[-1] + KNOT_YEARS, KNOT_YEARS)
    return np.exp(-0.5 * ((years - centres[:, None]) / KNOT_YEARS) ** 2)


def stratum_by(tasks: Tasks, calibration: Calibration, first: Scores) -> str:
    """From one page's probabilities for the first tasks."""
    classes, step = tasks.classes, calibration.date_step
    medium = classes["medium"][int(first["medium"].argmax())] if "medium" in first else None
    year = quantiles(classes["date"], first["date"].ravel(), step, [0.5])[0] if "date" in first else None
    return calibration.stratum(medium, year)


class Fusion:
    """`arrays` holds, for a stratum and a task, the linear models and the weights of all predictions.

    Their keys are `<stratum>/<task>/<name>`. Every array of predictions has one row for each page.
    """

    def __init__(self, tasks: Tasks, calibration: Calibration, arrays: Mapping[str, np.ndarray]) -> None:
        self.tasks, self.calibration, self.arrays = tasks, calibration, arrays

    def linear_predictions(self, key: str, task: str, vectors: Scores) -> Scores:
        predictions = {}
        for name, vector in vectors.items():
            if (matrix := self.arrays.get(f"{key}/{name}")) is None:
                continue
            answer = vector @ matrix.astype(np.float32) + self.arrays[f"{key}/{name}-offset"]
            if task == "date":
                predictions[name] = answer[:, 1:] @ knots(self.tasks.years)
                predictions[f"{name}-year"] = -np.hypot((self.tasks.years / 100 - answer[:, :1]), 0.25)
            else:
                predictions[name] = answer
        return predictions

    def network_predictions(self, task: str, views: Scores) -> Scores:
        return {name: np.log(probabilities[:, self.tasks.slices[task]] + 1e-4) for name, probabilities in views.items()}

    def joined(self, key: str, predictions: Scores) -> np.ndarray:
        """A weight is a number (interpolation) or a matrix from classes to classes (logistic regression)."""
        terms = (np.dot(prediction, self.arrays[f"{key}/weight-{name}"]) for name, prediction in predictions.items())
        return softmax(self.arrays[f"{key}/bias"] + sum(terms))

    def answer(self, stratum: str, task: str, views: Scores, vectors: Scores) -> np.ndarray:
        key = next((key for key in (f"{stratum}/{task}", f"{ANY}/{task}") if f"{key}/bias" in self.arrays), None)
        if key is None:
            return np.mean([probabilities[:, self.tasks.slices[task]] for probabilities in views.values()], axis=0)
        return self.joined(key, self.network_predictions(task, views) | self.linear_predictions(key, task, vectors))

    def by_stratum(self, answer: Callable[[str, str], np.ndarray]) -> Scores:
        """One page's `answer(stratum, task)` for every task, in the stratum that the first tasks put it in."""
        tasks = [task for task in self.tasks.classes if task != WRITING]
        stratum = stratum_by(
            self.tasks, self.calibration, {task: answer(ANY, task) for task in FIRST_TASKS if task in tasks}
        )
        return {task: answer(stratum, task) for task in tasks}

    def page(self, views: Scores, vectors: Scores) -> Scores:
        """Each task's probabilities for one page, given as arrays of one row."""
        return self.by_stratum(lambda stratum, task: self.answer(stratum, task, views, vectors)[0])
