"""The tasks of a model, and where each lies in a row of scores."""

from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np

from ocrd_histclf.runtime.perceptron import softmax

Aggregation = Literal["confident", "all", "best"]
Scores = dict[str, np.ndarray]

WRITING = "writing"
"""A task that is not reported: whether patches show `known` writing, `foreign` writing or `none`."""
KNOWN = "known"
DATE_STEP = 10
LINE_BACKBONE = "vgg-lines"


class Tasks:
    def __init__(self, classes: Mapping[str, Sequence[str]]) -> None:
        self.classes = {task: list(labels) for task, labels in classes.items()}
        ends = np.cumsum([len(labels) for labels in classes.values()]).tolist()
        self.slices = {task: slice(end - len(classes[task]), end) for task, end in zip(classes, ends, strict=True)}
        self.size = ends[-1]
        self.years = np.array(self.classes.get("date", []), float) + DATE_STEP / 2
        """The middle of each date bin."""

    def target(self, labels: Mapping[str, Sequence[str]], date: tuple[int, int] | None) -> np.ndarray:
        """A distribution for each task that is known, and zeros for the others."""
        row = np.zeros(self.size, np.float32)
        for task, span in self.slices.items():
            if task != "date":
                row[span] = np.isin(self.classes[task], labels.get(task, ()))
            elif date:
                row[span] = self.date_targets(np.array([date]))[0]
            row[span] /= max(row[span].sum(), 1e-9)
        return row

    def date_targets(self, dates: np.ndarray) -> np.ndarray:
        """A distribution over the bins for each pair of a first and a last year."""
        # Styles change slowly, and the older they are the more slowly.
        blur = np.interp(dates.mean(axis=1, keepdims=True), [1000, 1500], [25, 10])
        distances = self.years - self.years.clip(dates[:, :1], dates[:, 1:])
        return softmax(-0.5 * (distances / blur) ** 2).astype(np.float32)

    def aggregate(self, logits: np.ndarray, scales: int, how: Aggregation) -> np.ndarray:
        """A page's probabilities from its patches' logits. Patch k was cut at scale k modulo `scales`."""
        row = np.zeros(self.size, np.float32)
        groups = [logits[k::scales] for k in range(min(scales, len(logits)))]
        for span in self.slices.values():
            for group in groups:
                probabilities = softmax(group[:, span])
                row[span] += probabilities[deciding(probabilities, how)].mean(axis=0) / len(groups)
        return row

    def named(self, probabilities: Scores) -> dict[str, dict[str, float]]:
        """Probabilities by label, rounded, without those too small to matter."""
        return {
            task: {label: round(float(p), 5) for label, p in zip(self.classes[task], row, strict=True) if p > 2e-5}
            for task, row in probabilities.items()
        }


def deciding(probabilities: np.ndarray, how: Aggregation) -> np.ndarray:
    """The patches that count, the most confident first."""
    count = {"all": len(probabilities), "best": 1, "confident": max(2, round(len(probabilities) / 10))}[how]
    return np.argsort(-probabilities.max(axis=1), kind="stable")[:count]
