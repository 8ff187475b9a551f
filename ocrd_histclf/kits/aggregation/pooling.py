"""Pages' probabilities as arrays, and their weighted mean."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from ocrd_histclf.domain import Evidence
from ocrd_histclf.kits.aggregation.calibration import Calibration

FLOOR = 1e-5
IMPRINT = "imprint"
"""The key in `Evidence.notes` of an imprint as a model of format 1 reads it: `text`, and `year` or `place` or both."""
LANGUAGE = "language"
"""The key in `Evidence.notes` of the ISO 639-2/B code of a page's text."""


@dataclass(frozen=True)
class Votes:
    """One task: a row of probabilities for each page. The classes of `date` are the first years of its bins."""

    classes: list[str]
    rows: np.ndarray
    weights: np.ndarray

    @property
    def pooled(self) -> np.ndarray:
        return self.weights @ self.rows / self.weights.sum()

    @property
    def best(self) -> str:
        return self.classes[int(self.pooled.argmax())]


def voting(page: Evidence) -> bool:
    return bool(page.scores) and page.weight > 0


def gather(pages: Collection[Evidence], date_step: int) -> dict[str, Votes]:
    """Votes for each task. Every page must be `voting`; one that lacks a task has no weight in it."""
    seen: dict[str, set[str]] = defaultdict(set)
    for page in pages:
        for task, scores in page.scores.items():
            seen[task].update(scores)
    votes = {}
    for task, labels in seen.items():
        classes = sorted(labels)
        if task == "date":
            classes = list(map(str, range(min(map(int, labels)), max(map(int, labels)) + 1, date_step)))
        votes[task] = Votes(classes, np.zeros((len(pages), len(classes))), np.zeros(len(pages)))
    for index, page in enumerate(pages):
        for task, scores in page.scores.items():
            votes[task].rows[index] = [scores.get(label, 0.0) for label in votes[task].classes]
            votes[task].weights[index] = page.weight
    return votes


def sharpened(probabilities: np.ndarray, exponent: float) -> np.ndarray:
    powers = (np.maximum(probabilities, FLOOR) / probabilities.max()) ** exponent
    return powers / powers.sum()


def quantiles(classes: Sequence[str], probabilities: np.ndarray, step: int, shares: Sequence[float]) -> np.ndarray:
    """The years below which the given shares of the probability lie."""
    edges = int(classes[0]) + step * np.arange(len(classes) + 1)
    return np.interp(shares, np.concatenate([[0], np.cumsum(probabilities) / probabilities.sum()]), edges)


def stratum_of(votes: dict[str, Votes], calibration: Calibration) -> str:
    date = votes.get("date")
    year = quantiles(date.classes, date.pooled, calibration.date_step, [0.5])[0] if date else None
    return calibration.stratum(votes["medium"].best if "medium" in votes else None, year)
