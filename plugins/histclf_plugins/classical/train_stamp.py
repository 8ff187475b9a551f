"""`histclf train classify --method stamp`: keeps the stamps of labelled documents, with their labels."""

import logging
from dataclasses import dataclass, replace

import numpy as np

from histclf_plugins.classical.measures import Subject
from histclf_plugins.classical.train import measure_pages
from ocrd_histclf.api import InputError, StampFinder, TrainingRun
from ocrd_histclf.datasets.labels import read_collection
from ocrd_histclf.kits.stamps.matching import pattern
from ocrd_histclf.training.models import new_model

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Settings:
    """There are none."""


def _patterns(subject: Subject) -> list[np.ndarray]:
    return [pattern(subject.scan, stamp.outline) for stamp in subject.tools.need(StampFinder).find_stamps(subject.scan)]


def train(run: TrainingRun) -> None:
    run.settings(Settings)
    collection = read_collection(run.data)
    pages = [(item, page) for item in collection if item.labels for page in item.document.pages]
    found = measure_pages(pages, _patterns, run)
    labels = [{task: values[0] for task, values in item.labels.items()} for item, stamps in found for _ in stamps]
    if not labels:
        raise InputError("found no stamp on these pages")
    wanted = {values[0] for item in collection for values in item.labels.values()}
    if missing := wanted - {label for stamp in labels for label in stamp.values()}:
        log.warning("no stamp was found for these classes, so they are never given: %s", ", ".join(sorted(missing)))
    model = replace(new_model(run, "classify", "stamp", {"labels": labels}), scores={"stamps": len(labels)})
    model.save_arrays("stamps", {"patterns": np.stack([layers for _, stamps in found for layers in stamps])})
    model.save()
