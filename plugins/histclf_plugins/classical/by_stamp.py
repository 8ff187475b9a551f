"""A document's class follows from the stamp it bears."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from ocrd_histclf.api import InputError, Options, StampFinder
from ocrd_histclf.domain import Evidence, Page, Record, Scan
from ocrd_histclf.kits.aggregation.calibration import Calibration
from ocrd_histclf.kits.aggregation.predictions import aggregate
from ocrd_histclf.kits.classifier_inputs import upright
from ocrd_histclf.kits.stamps.examples import list_examples, read_examples
from ocrd_histclf.kits.stamps.matching import LEAST_SIMILARITY, Gallery, pattern
from ocrd_histclf.runtime.model import Model

NEAR_BEST = 0.8
"""Known stamps that reach this share of the best similarity also vote, so a stamp of several classes decides none."""


@dataclass(frozen=True)
class Settings:
    examples: Path | None = None
    """In place of a model: a folder of named stamps, whose names become the classes of the task `stamp`."""
    likeness: float = LEAST_SIMILARITY


class StampClassifier:
    def __init__(self, options: Options) -> None:
        self.tools, self.settings = options.stage, options.settings(Settings)
        if bool(self.settings.examples) == bool(options.model):
            raise InputError("the method stamp needs either --model or -P examples FOLDER")
        if self.settings.examples:
            self.examples, self.model = list_examples(self.settings.examples), None
            self.labels = [{"stamp": name} for name, _ in self.examples]
        else:
            self.model = Model.open(options.model, "stamp")
            self.labels = self.model.config["labels"]

    @cached_property
    def gallery(self) -> Gallery:
        if self.model:
            return Gallery([""] * len(self.labels), self.model.arrays("stamps")["patterns"])
        return read_examples(self.examples, self.tools.need(StampFinder).find_stamps)

    def examine(self, pages: Sequence[tuple[Scan, Page]]) -> list[Evidence]:
        return [self._evidence(upright(self.tools, *page)[0]) for page in pages]

    def known_labels(self) -> Mapping[str, Sequence[str]]:
        tasks = {task for labels in self.labels for task in labels} - {"date"}
        return {task: sorted({labels[task] for labels in self.labels if task in labels}) for task in sorted(tasks)}

    def conclude(self, name: str, evidence: Mapping[str, Evidence]) -> Record:
        pages = {page: aggregate([found], Calibration()) for page, found in evidence.items()}
        names = {label for page in pages.values() if (v := page.labels.get("stamp")) and (label := v.label)}
        return Record(name, aggregate(list(evidence.values()), Calibration()), pages, stamps=tuple(sorted(names)))

    def _evidence(self, scan: Scan) -> Evidence:
        votes: dict[str, Counter[str]] = {}
        for stamp in self.tools.need(StampFinder).find_stamps(scan):
            similarity = self.gallery.similarities(pattern(scan, stamp.outline))
            similar = np.flatnonzero(similarity >= max(self.settings.likeness, NEAR_BEST * similarity.max()))
            for task in {task for known in similar for task in self.labels[known]}:
                labels = {self.labels[known][task] for known in similar if task in self.labels[known]}
                # A stamp of several classes must not outweigh one that belongs to a single class.
                votes.setdefault(task, Counter()).update(dict.fromkeys(labels, len(labels) ** -3))
        scores = {task: {label: n / counts.total() for label, n in counts.items()} for task, counts in votes.items()}
        return Evidence(scores, float(bool(scores)))
