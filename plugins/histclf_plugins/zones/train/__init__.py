"""`histclf train layout`: learns the types of lines from the regions of PAGE or ALTO files. Needs no torch."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from pydantic import NonNegativeInt, PositiveInt

from histclf_plugins.zones.learners import GAPS, SCRAPS, TYPES, fit_learners
from histclf_plugins.zones.roles import FAMILIES, TOP, Roles
from histclf_plugins.zones.train.examples import Examples, examples_of
from ocrd_histclf.api import InputError, Tools, TrainingRun
from ocrd_histclf.datasets.ground_truth import NO_LAYOUT, Truth, find_truth, read_truth
from ocrd_histclf.domain.sampling import spread
from ocrd_histclf.evaluation.layout import role_counts, role_scores
from ocrd_histclf.formats.layout import read_layout
from ocrd_histclf.runtime.model import Model
from ocrd_histclf.training.data import read_pages, split
from ocrd_histclf.training.models import new_model, starting_model

log = logging.getLogger(__name__)
FEWEST_LINES = 10
"""Of a type, for it to be learned."""
FEWEST_FAULTS = 800
"""Of the gaps to cut, or of the scraps to keep, for them to be learned."""


@dataclass(frozen=True)
class Settings:
    scans: NonNegativeInt = 700
    """On so many pages the lines are found anew, and the ink is measured. Others give only their outlines."""
    rounds: PositiveInt = 80
    """Of boosting, unless --steps says."""


def _outlines(item: Truth) -> tuple[Truth, list[Examples]]:
    assert item.layout
    return item, examples_of(item.document, read_layout(item.layout, words=False))


def _scanned(tools: Tools, item: Truth) -> tuple[Truth, list[Examples]]:
    scan, true = read_truth(item, grey=True)
    found = [line for region in tools("segment").segment(scan) for line in region.lines]
    return item, examples_of(item.document, true, scan, found)


def _gather(items: Sequence[Truth], scans: int, run: TrainingRun) -> list[Examples]:
    """The pages with the rarest types are the ones that are scanned."""
    pages = [(item, own) for item, own in read_pages(_outlines, items, run.jobs, run.leave_out) if own]
    counts = Counter(name for _, own in pages for part in own for name in set(part.labels))
    by_rarest = defaultdict(list)
    for item, own in pages:
        by_rarest[min((name for part in own for name in part.labels), key=counts.__getitem__, default="")].append(item)
    chosen: list[Truth] = []
    for left, group in zip(range(len(by_rarest), 0, -1), sorted(by_rarest.values(), key=len), strict=True):
        chosen += spread(group, share) if (share := (scans - len(chosen)) // left) else []
    scanned = read_pages(partial(_scanned, run.stage), chosen, run.jobs, run.leave_out) if chosen else []
    newest = {item.image: own for item, own in (*pages, *scanned) if own}
    return [part for own in newest.values() for part in own]


def _joined(examples: Iterable[Examples], features: list[str]) -> tuple[np.ndarray, ...]:
    parts = [(e.rows[:, [e.features.index(name) for name in features]], e.labels, e.weights) for e in examples]
    return tuple(map(np.concatenate, zip(*parts, strict=True)))


def fit(model: Model, examples: Sequence[Examples], rounds: int, seed: int, start: Model | None = None) -> Model:
    """The model with new trees, after those of `start`. A family is divided by the documents that divide it."""
    finders = _fit_finders(model, examples, rounds, seed, start)
    examples = [part for part in examples if part.task == TYPES]
    features = start.config["features"] if start else examples[0].features
    forests = list(start.config["forests"]) if start else []
    for forest in forests if start else ():
        model.save_arrays(forest["file"], start.arrays(forest["file"]))  # type: ignore[union-attr]
    rows, types, weights = _joined(examples, features)
    documents = np.concatenate([[part.document] * len(part.labels) for part in examples])
    families = np.array([FAMILIES.get(name, name) for name in types], object)
    tasks = {TOP: (np.ones(len(types), bool), families)}
    for member, family in FAMILIES.items():
        tasks[family] = (families == family) & np.isin(documents, documents[types == member]), types
    for family, (chosen, labels) in tasks.items():
        names = sorted(name for name, count in Counter(labels[chosen]).items() if count >= FEWEST_LINES)
        if len(names) > 1:
            chosen = chosen & np.isin(labels, names)
            classes, file = np.searchsorted(names, labels[chosen].astype(str)), f"{family}-{len(forests)}"
            model.save_arrays(file, fit_learners(rows[chosen], classes, weights[chosen], rounds, seed))
            forests.append({"file": file, "family": family, "types": names})
    if len(forests) == (len(start.config["forests"]) if start else 0):
        raise InputError(
            f"the regions need at least two types, such as paragraph and heading, with {FEWEST_LINES} lines each"
        )
    return replace(model, config={"features": features, "forests": forests, "finders": finders})


def _fit_finders(
    model: Model, examples: Sequence[Examples], rounds: int, seed: int, start: Model | None
) -> dict[str, list[str]]:
    """Saves the arrays of each, and gives their features. Those of `start` stay."""
    finders = dict(start.config["finders"]) if start else {}
    for task in (GAPS, SCRAPS):
        own = [part for part in examples if part.task == task]
        if start and task in finders:
            model.save_arrays(task, start.arrays(task))
        elif sum(part.labels.sum() for part in own) >= FEWEST_FAULTS:
            finders[task] = own[0].features
            rows, labels, weights = _joined(own, finders[task])
            model.save_arrays(task, fit_learners(rows, labels.astype(int), weights, rounds, seed))
    return finders


def score(model: Model, examples: Sequence[Examples]) -> dict[str, object]:
    roles = Roles(model)
    rows, types, _ = _joined((part for part in examples if part.task == TYPES), roles.features)
    return role_scores(role_counts(zip(types, roles.decide(roles.probabilities(rows)), strict=True)))


def _find(folders: Sequence[Path]) -> list[Truth]:
    return find_truth(folders, lambda item: item.layout, NO_LAYOUT)


def train(run: TrainingRun) -> None:
    settings, start = run.settings(Settings), starting_model(run, "zones")
    items, held = split(run, _find)
    if not (examples := _gather(items, settings.scans, run)):
        raise InputError("no region with lines has a type: give them PAGE's types or SegmOnto's zones")
    model = fit(new_model(run, "layout", "zones", {}), examples, run.steps or settings.rounds, run.seed, start)
    if held and (examples := _gather(held, settings.scans // 10, run)):
        model = replace(model, scores=score(model, examples))
        log.info("held out: %s", model.scores)
    model.save()
