"""Pages' probabilities as arrays, and their weighted mean."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ocrd_histclf.domain import Evidence
from ocrd_histclf.judging.calibration import Calibration

FLOOR = 1e-5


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


def gather(pages: Sequence[Evidence], date_step: int) -> dict[str, Votes]:
    """Votes for each task. Every page must be `voting`; one that lacks a task has no weight in it."""
    votes = {}
    for task in dict.fromkeys(task for page in pages for task in page.scores):
        classes = sorted({label for page in pages for label in page.scores.get(task, ())})
        if task == "date":
            years = list(map(int, classes))
            classes = list(map(str, range(min(years), max(years) + 1, date_step)))
        rows = np.array([[page.scores.get(task, {}).get(label, 0.0) for label in classes] for page in pages])
        votes[task] = Votes(classes, rows, np.array([page.weight * (task in page.scores) for page in pages]))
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
