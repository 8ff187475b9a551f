"""The model that a run goes on from, and the one that it makes."""

from collections.abc import Mapping, Sequence
from typing import Any

from ocrd_histclf.api import TrainingRun
from ocrd_histclf.runtime.migrations import FORMAT_1_THRESHOLDS
from ocrd_histclf.runtime.model import Model


def starting_model(run: TrainingRun, method: str) -> Model | None:
    return Model.open(run.start, method) if run.start else None


def new_model(
    run: TrainingRun, stage: str, method: str, config: Mapping[str, Any], sources: Sequence[Mapping[str, str]] = ()
) -> Model:
    """It has the thresholds of the starting model, or else the method's usual ones.

    It credits, once each, the sources of the starting model, those of the run, and the given ones.
    """
    start = Model.open(run.start) if run.start else None
    every = [*(start.sources if start else ()), *run.sources, *sources]
    unique = [source for index, source in enumerate(every) if source not in every[:index]]
    thresholds = start.thresholds if start and start.method == method else FORMAT_1_THRESHOLDS.get(method, {})
    return Model(run.output, stage, method, config, unique, thresholds=thresholds)
