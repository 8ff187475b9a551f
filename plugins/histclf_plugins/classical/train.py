"""`histclf train classify --method classical`. Needs no torch."""

import logging
import shutil
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Annotated, TypeVar

import numpy as np
from pydantic import Field, StringConstraints

from histclf_plugins.classical.feature_weights import column_scales
from histclf_plugins.classical.features import Features, Measured, feature_names, measure
from histclf_plugins.classical.inference import EMBEDDER, Head, evidence_of
from histclf_plugins.classical.learners import LEARNERS
from histclf_plugins.classical.measures import Subject
from ocrd_histclf.api import InputError, LineEncoder, Tools, TrainedEmbedder, TrainingRun
from ocrd_histclf.datasets.label_names import labels_in
from ocrd_histclf.datasets.labels import Labelled, read_collection
from ocrd_histclf.datasets.splits import assign_folds
from ocrd_histclf.domain import Evidence, Page, PageSource
from ocrd_histclf.domain.sampling import spread
from ocrd_histclf.evaluation.classify import score
from ocrd_histclf.imaging.read import read_scan
from ocrd_histclf.kits.aggregation.fitting import calibrate, initial_calibration
from ocrd_histclf.kits.aggregation.predictions import aggregate
from ocrd_histclf.training.data import read_pages
from ocrd_histclf.training.models import new_model
from ocrd_histclf.training.settings import Named, Probability

log = logging.getLogger(__name__)
T = TypeVar("T")
FOLDS = 5
SHARE_POWER = 0.6
"""The learners' probabilities are too flat before they are calibrated, so the shares are flattened to match."""
HeldOut = list[tuple[Labelled, list[Evidence]]]


@dataclass(frozen=True)
class Settings:
    features: str | tuple[str, ...] = "blocks,embedding,words"
    learner: Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True)] = "svm"
    tasks: str | tuple[str, ...] = ()
    """The columns to learn; by default all that hold categories."""
    pages: Annotated[int, Field(ge=1)] = 10
    """The most that are taken from one document."""
    precision: Probability = 0.85
    """A label is given where cross-validation says that it is right this often."""
    shares: Annotated[dict[str, Annotated[float, Field(gt=0, allow_inf_nan=False)]], Named] = field(
        default_factory=dict
    )
    """How common each class is among the documents to be classified; by default all equally."""

    def __post_init__(self) -> None:
        if self.learner not in LEARNERS:
            raise InputError(f"there is no learner {self.learner!r}; choose from: {', '.join(LEARNERS)}")


def classes_of(items: Sequence[Labelled]) -> dict[str, list[str]]:
    """The main labels of each task that has two or more."""
    found = defaultdict(set)
    for item in items:
        for task, labels in item.labels.items():
            found[task].add(labels[0])
    return {task: sorted(labels) for task, labels in found.items() if len(labels) > 1}


def fit_heads(
    learner: str, items: Sequence[Labelled], rows: np.ndarray, owners: np.ndarray, seed: int
) -> dict[str, Head]:
    """`items` holds the document of each row, and `owners` the feature of each column."""
    heads = {}
    for task, labels in classes_of(items).items():
        known = [index for index, item in enumerate(items) if task in item.labels]
        classes = np.array([labels.index(items[index].labels[task][0]) for index in known])
        scales = column_scales(rows[known], owners, classes, seed)
        arrays = LEARNERS[learner].fit(rows[known] * scales, classes, seed)
        heads[task] = Head(learner, labels, {**arrays, "scales": scales})
    return heads


def expecting(head: Head, shares: Mapping[str, float]) -> Head:
    """The head for a collection with these shares of its classes, if they are all given."""
    if not set(head.labels) <= set(shares):
        return head
    return replace(head, arrays={**head.arrays, "odds": np.array([shares[k] for k in head.labels]) ** SHARE_POWER})


def _checked_shares(given: Mapping[str, float], tasks: Collection[Sequence[str]]) -> dict[str, float]:
    """Spelled as labels are. They must name all classes of a task, or none."""
    shares = {(*labels_in(name), name)[0]: share for name, share in given.items()}
    if set(shares) != {label for labels in tasks if set(labels) <= set(shares) for label in labels}:
        wanted = "; or ".join(", ".join(labels) for labels in tasks)
        raise InputError(f"setting shares: give a number for each of these classes, and for no other: {wanted}")
    return shares


def by_document(items: Sequence[Labelled], evidence: Sequence[Evidence]) -> HeldOut:
    documents: dict[str, tuple[Labelled, list[Evidence]]] = {}
    for item, page in zip(items, evidence, strict=True):
        documents.setdefault(item.group(), (item, []))[1].append(page)
    return list(documents.values())


def _folds(items: Sequence[Labelled]) -> np.ndarray:
    """Documents stay whole, except that of a class with a single document, whose pages are split."""
    kinds = [min(item.labels.items()) for item in items]
    sizes = Counter(kind for kind, _ in {(kind, item.group()) for kind, item in zip(kinds, items, strict=True)})
    if lone := sorted(labels[0] for (_, labels), size in sizes.items() if size == 1):
        log.warning("these classes have one document each, so the accuracy says little of others: %s", ", ".join(lone))
    groups = [item.group() if sizes[kind] > 1 else k for k, (item, kind) in enumerate(zip(items, kinds, strict=True))]
    return np.array(assign_folds(groups, [[kind] for kind in kinds], FOLDS))


def _cross_validate(fit: Callable[..., dict[str, Head]], items: Sequence[Labelled], rows: np.ndarray) -> HeldOut:
    folds, held_out = _folds(items), []
    for fold in np.unique(folds):
        kept, held = np.flatnonzero(folds != fold).tolist(), np.flatnonzero(folds == fold).tolist()
        heads = fit([items[k] for k in kept], rows[kept])
        held_out += by_document([items[k] for k in held], evidence_of(heads, rows[held]))
    return held_out


def measure_pages(
    pages: Sequence[tuple[Labelled, PageSource]], measures: Callable[[Subject], T], run: TrainingRun
) -> list[tuple[Labelled, T]]:
    """The `measures` of each page that can be read, turned upright, with its document."""
    work = partial(_measure_page, measures, run.stage)
    numbered = list(enumerate(source for _, source in pages))
    found = read_pages(work, numbered, run.jobs, run.leave_out)
    return [(pages[index][0], result) for index, result in found]


def _measure_page(measures: Callable[[Subject], T], tools: Tools, entry: tuple[int, PageSource]) -> tuple[int, T]:
    scan = read_scan(entry[1])
    return entry[0], measures(Subject.upright(scan, Page(entry[1].id, scan.width, scan.height), tools))


def _examine(names: Sequence[str], subject: Subject) -> tuple[Measured, bool, bool]:
    """The measures, whether the page is blank, and whether it is an insert."""
    return measure(subject, names), subject.blank, "words" in names and subject.is_insert


def _measure_all(
    collection: Sequence[Labelled], names: Sequence[str], most: int, run: TrainingRun
) -> tuple[list[Labelled], list[Measured], bool]:
    """Each page's document and measures, and whether blank pages are among them.

    A blank page is an example only in a class of mostly blank pages: elsewhere it is just the back of a sheet.
    An insert is one only in a document that has nothing else.
    """
    pages = [(item, page) for item in collection if item.labels for page in spread(item.document.pages, most)]
    examined = measure_pages(pages, partial(_examine, names), run)
    has_more = {item.document.path for item, (_, blank, insert) in examined if not (blank or insert)}
    found = [(item, seen[:2]) for item, seen in examined if not (seen[2] and item.document.path in has_more)]
    blanks: Counter[str] = Counter()
    for item, (_, blank) in found:
        blanks[str(item.labels)] += 1 if blank else -2
    kept = [(item, *seen) for item, seen in found if not seen[1] or blanks[str(item.labels)] > 0]
    return [item for item, *_ in kept], [measured for _, measured, _ in kept], any(blank for *_, blank in kept)


def train(run: TrainingRun) -> None:
    settings = run.settings(Settings)
    names = feature_names(settings.features)
    if run.start:
        raise InputError("a classical model is not trained further: train a new one on all the pages")
    tasks = settings.tasks.split(",") if isinstance(settings.tasks, str) else settings.tasks
    collection = read_collection(run.data, tasks)
    if not (classes := classes_of(collection)):
        raise InputError("there is only one kind of document, so nothing to tell apart: give at least two")
    shares = _checked_shares(settings.shares, classes.values())
    dev = read_collection(run.dev, list(classes)) if run.dev else []

    items, measured, knows_blanks = _measure_all(collection, names, settings.pages, run)
    features = Features.fit(names, measured, run.seed)
    rows = features.rows(measured)
    fit = partial(fit_heads, settings.learner, owners=features.arrays["owners"], seed=run.seed)
    heads = {task: expecting(head, shares) for task, head in fit(items, rows).items()}
    if dev:
        held, unseen, _ = _measure_all(dev, names, settings.pages, run)
        held_out = by_document(held, evidence_of(heads, features.rows(unseen)))
    else:
        held_out = _cross_validate(fit, items, rows)
    calibration = calibrate(held_out, initial_calibration(collection), settings.precision)
    scores = score([(item, aggregate(pages, calibration)) for item, pages in held_out])

    config = {
        "features": names,
        "learner": settings.learner,
        "classes": {task: head.labels for task, head in heads.items()},
        "knows_blanks": knows_blanks,
        "finds_inserts": "words" in names,
        "upright": True,
        "reader": run.stage.need(LineEncoder).identity if "words" in names else "",
        "calibration": calibration.as_json(),
    }
    model = replace(new_model(run, "classify", "classical", config), scores={task: scores[task] for task in heads})
    if "embedding" in names:
        network = run.stage.need(TrainedEmbedder).model_path
        shutil.copytree(network, model.path / EMBEDDER, copy_function=shutil.copyfile, dirs_exist_ok=True)
    model.save_arrays("features", features.arrays)
    for index, (task, head) in enumerate(heads.items()):
        model.save_arrays(f"task{index}", head.arrays)
        log.info("%s: %d classes, %s %% right on documents held out", task, len(head.labels), scores[task]["accuracy"])
    model.save()
