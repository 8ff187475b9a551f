"""The training targets of each tile, and how often it is drawn."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from histclf_plugins.patches.tasks import Tasks
from histclf_plugins.patches.train.dataset import PageSample, is_real, labels_of
from ocrd_histclf.datasets.labels import Labelled
from ocrd_histclf.kits.aggregation.calibration import Calibration
from ocrd_histclf.kits.aggregation.fitting import true_stratum

SYNTHETIC_SHARE = 0.3
PSEUDO_SHARE = 0.1


@dataclass(frozen=True)
class Targets:
    """One row for each tile."""

    distributions: Tensor
    intervals: Tensor
    weights: Tensor
    open: Tensor
    """For each task, whether it applies to the tile but has no label."""

    @classmethod
    def of(
        cls,
        collection: Sequence[Labelled],
        samples: Sequence[PageSample],
        chosen: Collection[int],
        tasks: Tasks,
        calibration: Calibration,
        device: torch.device,
    ) -> "Targets":
        """Tiles of the `chosen` documents. Every document counts alike, but one of a rare class counts more."""
        owner = np.repeat([sample.document for sample in samples], [sample.count for sample in samples])
        present = set(owner.tolist()) & set(chosen)
        common = Counter(label for k in present for label in _main_labels(collection[k]))
        weights, unknown = np.zeros(len(collection)), np.zeros((len(collection), len(tasks.slices)), bool)
        for k in present:
            item = collection[k]
            rarest = min((common[label] for label in _main_labels(item)), default=len(present))
            share = SYNTHETIC_SHARE if not is_real(item) else 1.0
            weights[k] = share * max(rarest, 4) ** -0.5 / np.count_nonzero(owner == k)
            applying = calibration.applies.get(true_stratum(item, calibration), tasks.slices)
            unknown[k] = [
                is_real(item) and task in applying and task not in (*item.labels, "date") for task in tasks.slices
            ]
        labels = map(labels_of, collection)
        targets = np.array([tasks.target(known, item.date) for known, item in zip(labels, collection, strict=True)])
        intervals = np.array([item.date or (0, 0) for item in collection], np.float32)
        rows = torch.tensor(owner, device=device)
        columns = targets, intervals, weights.astype(np.float32), unknown
        return cls(*(torch.tensor(column, device=device)[rows] for column in columns))

    @property
    def labelled(self) -> Tensor:
        """The weights of the tiles that have a label."""
        return self.weights * self.distributions.any(dim=1)

    def with_pseudo_labels(self, tasks: Tasks, rows: Tensor, logits: Tensor) -> "Targets":
        """Give the network's answer to the most confident tenth of the unlabelled tiles of each class."""
        targets = self.distributions.clone()
        for k, span in enumerate(tasks.slices.values()):
            confidence, answer = logits[:, span].softmax(dim=1).max(dim=1)
            for label in range(span.stop - span.start):
                among = (self.open[rows, k] & (answer == label)).nonzero()[:, 0]
                surest = among[confidence[among].topk(round(PSEUDO_SHARE * len(among))).indices]
                targets[rows[surest], span.start + label] = 1
        return Targets(targets, self.intervals, self.weights, self.open)


def _main_labels(item: Labelled) -> list[tuple[str, str, bool]]:
    """Places are left out where there is a script or a font: they are too often unknown to say what is rare."""
    tasks = [task for task in ("script", "font") if task in item.labels] or item.labels
    return [(task, item.labels[task][0], is_real(item)) for task in tasks]
