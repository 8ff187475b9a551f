"""`histclf train classify --method classical`. Needs no torch."""

import logging
import shutil
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np

from histclf_plugins.classical.features import Features, Measured, feature_names, measure
from histclf_plugins.classical.inference import EMBEDDER, Head, evidence_of
from histclf_plugins.classical.learners import LEARNERS
from histclf_plugins.classical.measures import Subject
from histclf_plugins.classical.survey import spread, survey
from ocrd_histclf.api import InputError, TrainingRun
from ocrd_histclf.domain import Evidence, Page, Scan
from ocrd_histclf.evaluation.classify import score
from ocrd_histclf.formats.labels import Labelled, read_collection
from ocrd_histclf.judging.fitting import calibrate, outline
from ocrd_histclf.judging.verdicts import judge
from ocrd_histclf.runtime.model import Model

log = logging.getLogger(__name__)
FOLDS = 5
HeldOut = list[tuple[Labelled, list[Evidence]]]


@dataclass(frozen=True)
class Settings:
    features: str | tuple[str, ...] = "blocks,embedding"
    learner: str = "svm"
    tasks: str | tuple[str, ...] = ()
    """The columns to learn; by default all that hold categories."""
    pages: int = 10
    """The most that are taken from one document."""
    precision: float = 0.85
    """A label is given where cross-validation says that it is right this often."""

    def __post_init__(self) -> None:
        if self.learner.strip().lower() not in LEARNERS:
            raise InputError(f"there is no learner {self.learner!r}; choose from: {', '.join(LEARNERS)}")
        if self.pages < 1 or not 0 < self.precision < 1:
            raise InputError("pages must be at least 1, and precision between 0 and 1")


def fit_heads(learner: str, items: Sequence[Labelled], rows: np.ndarray, seed: int) -> dict[str, Head]:
    """A head for each task that has two classes or more. `items` holds the document of each row."""
    heads = {}
    for task in dict.fromkeys(task for item in items for task in item.labels):
        known = [index for index, item in enumerate(items) if task in item.labels]
        labels, classes = np.unique([items[index].labels[task][0] for index in known], return_inverse=True)
        if len(labels) > 1:
            heads[task] = Head(learner, labels.tolist(), LEARNERS[learner].fit(rows[known], classes, seed))
    return heads


def _by_document(items: Sequence[Labelled], evidence: Sequence[Evidence]) -> HeldOut:
    documents: dict[str, tuple[Labelled, list[Evidence]]] = {}
    for item, page in zip(items, evidence, strict=True):
        documents.setdefault(item.group(), (item, []))[1].append(page)
    return list(documents.values())


def _folds(items: Sequence[Labelled]) -> np.ndarray:
    """Documents are dealt out class by class. Where a class is one single document, its pages are."""
    documents = defaultdict(list)
    for index, item in enumerate(items):
        documents[min(item.labels.items()), item.group()].append(index)
    sizes, folds = Counter(kind for kind, _ in documents), np.zeros(len(items), int)
    for turn, ((kind, _), pages) in enumerate(sorted(documents.items())):
        folds[pages] = (turn + np.arange(len(pages)) * (sizes[kind] == 1)) % FOLDS
    return folds


def _cross_validate(learner: str, items: Sequence[Labelled], rows: np.ndarray, seed: int) -> HeldOut:
    folds, held_out = _folds(items), []
    for fold in np.unique(folds):
        kept, held = np.flatnonzero(folds != fold).tolist(), np.flatnonzero(folds == fold).tolist()
        heads = fit_heads(learner, [items[k] for k in kept], rows[kept], seed)
        held_out += _by_document([items[k] for k in held], evidence_of(heads, rows[held]))
    return held_out


def _measure_all(
    collection: Sequence[Labelled], settings: Settings, run: TrainingRun
) -> tuple[list[Labelled], list[Measured], bool]:
    """Each page's document and measures, and whether blank pages are among them.

    A blank page is an example only in a class of mostly blank pages: elsewhere it is just the back of a sheet.
    """
    names = feature_names(settings.features)

    def look(scan: Scan, page: Page) -> tuple[Measured, bool]:
        subject = Subject(scan, page, run.stage)
        return measure(subject, names), subject.blank

    pages = [(item, page) for item in collection if item.labels for page in spread(item.document.pages, settings.pages)]
    found = survey(pages, look, run.jobs)
    blanks: Counter[str] = Counter()
    for item, (_, blank) in found:
        blanks[str(item.labels)] += 1 if blank else -2
    kept = [(item, *seen) for item, seen in found if not seen[1] or blanks[str(item.labels)] > 0]
    return [item for item, *_ in kept], [measured for _, measured, _ in kept], any(blank for *_, blank in kept)


def train(run: TrainingRun) -> None:
    settings = run.settings(Settings)
    names, learner = feature_names(settings.features), settings.learner.strip().lower()
    if run.start:
        raise InputError("a classical model is not trained further: train a new one on all the pages")
    tasks = settings.tasks.split(",") if isinstance(settings.tasks, str) else settings.tasks
    collection = read_collection(run.data, tasks)
    if not any(len({i.labels[task][0] for i in collection if task in i.labels}) > 1 for task in _tasks(collection)):
        raise InputError("there is only one kind of document, so nothing to tell apart: give at least two")
    items, measured, knows_blanks = _measure_all(collection, settings, run)
    features = Features.fit(names, measured, run.seed)
    rows = features.rows(measured)
    heads = fit_heads(learner, items, rows, run.seed)
    if run.dev:
        held, unseen, _ = _measure_all(read_collection(run.dev, list(heads)), settings, run)
        held_out = _by_document(held, evidence_of(heads, features.rows(unseen)))
    else:
        held_out = _cross_validate(learner, items, rows, run.seed)
    calibration = calibrate(held_out, outline(collection), settings.precision)
    scores = score([(item, judge(pages, calibration)) for item, pages in held_out])
    config = {
        "features": names,
        "learner": learner,
        "classes": {task: head.labels for task, head in heads.items()},
        "knows_blanks": knows_blanks,
        "calibration": asdict(calibration),
    }
    model = Model(run.output, "classify", "classical", config, run.sources, {task: scores[task] for task in heads})
    if "embedding" in names:
        network = run.stage("classify").model.path
        shutil.copytree(network, model.path / EMBEDDER, copy_function=shutil.copyfile, dirs_exist_ok=True)
    model.save_arrays("features", features.arrays)
    for index, (task, head) in enumerate(heads.items()):
        model.save_arrays(f"task{index}", head.arrays)
        log.info("%s: %d classes, %s %% right on documents held out", task, len(head.labels), scores[task]["accuracy"])
    model.save()


def _tasks(collection: Sequence[Labelled]) -> set[str]:
    return {task for item in collection for task in item.labels}
