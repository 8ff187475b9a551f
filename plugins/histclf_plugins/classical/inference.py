"""A trained combination of features and a learner, in use."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from histclf_plugins.classical.features import Features, feature_names, measure
from histclf_plugins.classical.learners import LEARNERS, Arrays
from histclf_plugins.classical.measures import Subject
from ocrd_histclf.api import Choice, InputError, ModelError, Options
from ocrd_histclf.domain import Evidence, Page, Record, Scan
from ocrd_histclf.kits.aggregation.calibration import Calibration
from ocrd_histclf.kits.aggregation.outliers import SUSPECT
from ocrd_histclf.kits.aggregation.predictions import conclude
from ocrd_histclf.kits.classifier_inputs import check_recognizer
from ocrd_histclf.runtime.migrations import turns_pages
from ocrd_histclf.runtime.model import Model

EMBEDDER = "embedder"


@dataclass(frozen=True)
class Settings:
    features: str | None = None
    """What `embed` measures where there is no model, for `histclf cluster`."""


@dataclass(frozen=True)
class Head:
    """What was learned for one task."""

    learner: str
    labels: Sequence[str]
    arrays: Arrays
    """The learner's own and, where the model has them, the `scales` of the columns and the `odds` of the classes."""

    def scores(self, rows: np.ndarray) -> list[dict[str, float]]:
        odds = LEARNERS[self.learner].predict(self.arrays, rows * self.arrays.get("scales", 1))
        odds = odds.astype(float) * self.arrays.get("odds", 1)
        chances = (odds / odds.sum(axis=1, keepdims=True)).round(5)
        return [dict(zip(self.labels, row, strict=True)) for row in chances.tolist()]


def evidence_of(heads: Mapping[str, Head], rows: np.ndarray) -> list[Evidence]:
    scores = {task: head.scores(rows) for task, head in heads.items()}
    return [Evidence({task: found[k] for task, found in scores.items()}, 1.0) for k in range(len(rows))]


def make(options: Options) -> "ClassicalClassifier | Measurer":
    features = options.settings(Settings).features
    if features and options.model:
        raise InputError("a model has its own features: give the setting `features` to `histclf train`")
    return Measurer(options, feature_names(features)) if features else ClassicalClassifier(options)


class Measurer:
    """Describes pages without having learned anything, and so cannot classify them."""

    def __init__(self, options: Options, names: Sequence[str]) -> None:
        if "sift" in names:
            raise InputError("the feature sift needs the visual words of a trained model: name one with --model")
        self.stage, self.names = options.stage, names

    def embed(self, pages: Sequence[tuple[Scan, Page]]) -> np.ndarray:
        subjects = (Subject.upright(*page, self.stage) for page in pages)
        return np.array([np.hstack([*measure(subject, self.names).values()]) for subject in subjects])

    def examine(self, pages: Sequence[tuple[Scan, Page]]) -> list[Evidence]:
        raise ModelError("features alone do not classify: train a model with `histclf train`, and name it")


class ClassicalClassifier:
    def __init__(self, options: Options) -> None:
        self.options, self.model = options, Model.open(options.model, "classical")
        self.config = self.model.config
        self.calibration = Calibration.from_json(self.config["calibration"])

    @cached_property
    def features(self) -> Features:
        return Features(self.config["features"], self.model.arrays("features"))

    @cached_property
    def heads(self) -> dict[str, Head]:
        return {
            task: Head(self.config["learner"], labels, self.model.arrays(f"task{index}"))
            for index, (task, labels) in enumerate(self.config["classes"].items())
        }

    def embed(self, pages: Sequence[tuple[Scan, Page]]) -> np.ndarray:
        return np.vstack([self._row(self._subject(*page)) for page in pages])

    def examine(self, pages: Sequence[tuple[Scan, Page]]) -> list[Evidence]:
        return [self._evidence(self._subject(*page)) for page in pages]

    def known_labels(self) -> Mapping[str, Sequence[str]]:
        return {task: labels for task, labels in self.config["classes"].items() if task != "date"}

    def conclude(self, name: str, evidence: Mapping[str, Evidence]) -> Record:
        return conclude(name, evidence, self.calibration)

    def _subject(self, scan: Scan, page: Page) -> Subject:
        """The embedding comes from the model's own copy of the network, which no later release changes."""
        tools, embedder = self.options.stage, Choice(model=self.model.path / EMBEDDER)
        check_recognizer(tools, self.model)
        return (
            Subject.upright(scan, page, tools, embedder) if turns_pages(self.config) else Subject(scan, tools, embedder)
        )

    def _row(self, subject: Subject) -> np.ndarray:
        return self.features.rows([measure(subject, self.features.names)])

    def _evidence(self, subject: Subject) -> Evidence:
        if subject.blank and not self.config["knows_blanks"]:
            return Evidence(no_vote="blank")
        [evidence] = evidence_of(self.heads, self._row(subject))
        is_suspect = self.config.get("finds_inserts") and subject.is_insert
        return replace(evidence, notes={SUSPECT: True}) if is_suspect else evidence
