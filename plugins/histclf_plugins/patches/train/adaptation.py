"""Makes a model from the exemplars of a starting model and those of a collection. The networks stay as they are."""

import json
import logging
import shutil
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from histclf_plugins.patches.exemplars import KERNELS, Exemplars, compress
from histclf_plugins.patches.fusion import USUAL_LETTERS
from histclf_plugins.patches.language_prior import place_predictions
from histclf_plugins.patches.page_features import SAMPLE_LENGTH
from histclf_plugins.patches.tasks import KNOWN, WRITING, Scores, Tasks
from histclf_plugins.patches.text_dating import text_predictions
from histclf_plugins.patches.train.axes import fit_axes
from histclf_plugins.patches.train.dataset import (
    Dataset,
    credits_of,
    digest,
    illegible_labels,
    is_real,
    labels_of,
    load_dataset,
    task_classes,
)
from histclf_plugins.patches.train.exemplars import LeftOut, Pages, Regression, Weights, fit_weights
from histclf_plugins.patches.train.settings import DataSettings, ExemplarSettings
from histclf_plugins.patches.train.text_dating import fit_text_dating
from ocrd_histclf.api import InputError, LineEncoder, TrainingRun
from ocrd_histclf.datasets.labels import Labelled, read_collection
from ocrd_histclf.domain import Evidence
from ocrd_histclf.evaluation.classify import score_by
from ocrd_histclf.kits.aggregation.calibration import Calibration
from ocrd_histclf.kits.aggregation.fitting import calibrate, initial_calibration, true_stratum
from ocrd_histclf.kits.aggregation.predictions import aggregate
from ocrd_histclf.kits.classifier_inputs import check_recognizer
from ocrd_histclf.runtime.files import write_atomically
from ocrd_histclf.runtime.model import Model
from ocrd_histclf.training.models import new_model

log = logging.getLogger(__name__)
MOST_PAGES = 5000
"""Of one collection. The kernel matrices grow with the square of this."""
LARGE_SOURCE = 15
"""The documents of a larger source count for less when predictions are weighed."""
SOLVED = ("rows/", "labels/", "duals/", "means/")
HeldOut = dict[tuple[int, str | None], list[Evidence]]
"""The evidence of pages, by their document's index and the kind of copy that they are."""


def adapt(run: TrainingRun, start: Model) -> None:
    settings = run.settings(ExemplarSettings)
    if settings.exemplars == "add" and "exemplars" not in start.config:
        raise InputError(f"{start.path} has no exemplars to add to: use `--from default`, or `-P exemplars new`")
    if settings.exemplars == "add":
        check_recognizer(run.stage, start)
    if run.steps or run.minutes:
        log.info("no network is trained, so steps and minutes play no part; `-P exemplars none` trains the networks")
    own = read_collection(run.data, settings.tasks)
    if len(own) > MOST_PAGES:
        raise InputError(
            f"{len(own)} documents are more than the {MOST_PAGES} that a model can take: choose among them"
        )
    collection = [*own, *(read_collection(run.dev, settings.tasks) if run.dev else [])]
    pages = pages_of_each([len(item.document.pages) for item in own], settings.pages, settings.copies)
    data = DataSettings(pages=pages, copies=settings.copies, reader_features=True)
    reader, work = run.stage.need(LineEncoder).identity, settings.work or run.output / "work"
    folder = work / reader / digest(data, DataSettings, [item.document for item in collection])
    Adaptation(run, settings, start, collection, len(own), load_dataset(collection, data, run, folder, False)).finish()
    if not settings.work:
        shutil.rmtree(work)


def pages_of_each(lengths: Sequence[int], wanted: int, copies: int) -> int:
    """The most pages of each document that fit into a model. Short documents leave room for the long ones."""
    counts = np.arange(1, min(wanted, max(lengths)) + 1)
    taken = np.minimum.outer(counts, lengths)
    return int(counts[(taken + taken.clip(max=copies)).sum(axis=1) <= MOST_PAGES].max(initial=1))


@dataclass
class Adaptation:
    run: TrainingRun
    settings: ExemplarSettings
    start: Model
    collection: list[Labelled]
    trained: int
    """The documents from this index on are only scored."""
    dataset: Dataset

    def __post_init__(self) -> None:
        self.is_new, self.samples = self.settings.exemplars == "new", self.dataset.samples
        if not self.dataset.style.size:
            raise InputError("could read no line on any page; for pictures, try --method classical")
        self.before: Mapping[str, Any] = {} if self.is_new else self.start.config["exemplars"]
        self.arrays = {USUAL_LETTERS: self.dataset.usual_letters} if self.is_new else self.start.arrays("exemplars")
        self.vectors = self.dataset.vectors(self.arrays[USUAL_LETTERS])
        self.documents = np.array([sample.document for sample in self.samples])
        self.is_trained = self.documents < self.trained
        if self.is_new:
            own, weights = self.is_trained, np.array([sample.weight for sample in self.samples], np.float32)
            vectors = {kind: rows[own] for kind, rows in self.vectors.items()}
            self.arrays |= fit_axes(vectors, self.dataset.letters[own], self.documents[own], weights[own])
        self.kernels = self.before.get("kernels", KERNELS)
        found = [self.collection[k] for k in np.unique(self.documents[self.is_trained])]
        self.tasks = Tasks(task_classes(found, self.before.get("classes", {}), least=1))
        self.changed = [task for task in self.tasks.classes if task in task_classes(found, least=1)]
        self.new_tasks = [task for task in self.tasks.classes if task not in self.before.get("classes", ())]
        self.texts, self.text_sources = self._texts()
        self.is_read = np.array([sample.confidence >= self.start.thresholds["legible"] for sample in self.samples])

    def _texts(self) -> tuple[Scores, list[dict[str, str]]]:
        if self.settings.texts:
            return fit_text_dating(self.settings.texts)
        return self.start.arrays("texts") if "exemplars" in self.start.config else {}, []

    @cached_property
    def items(self) -> list[Labelled]:
        """The collection, in which a document without a medium has the one that the starting model sees."""
        known = self.before.get("classes", {}).get("medium")
        if not known or all("medium" in item.labels for item in self.collection):
            return self.collection
        model = Exemplars(Calibration.from_json(self.start.config["calibration"]), self.before, self.arrays)
        seen = np.zeros((len(self.collection), len(known)))
        np.add.at(
            seen, self.documents, model.outputs("medium", model.similarities(self.vectors), None, {}).regressed["shape"]
        )
        return [
            replace(item, labels={"medium": (known[row.argmax()],), **item.labels})
            for item, row in zip(self.collection, seen, strict=True)
        ]

    def pages(self, dev: bool) -> Pages:
        """The starting model's exemplars, and then the collection's. Those that are only scored have no labels."""
        chosen = np.flatnonzero(self.is_trained | dev)
        items = [self.items[k] for k in self.documents[chosen]]
        labels = {
            task: np.array([_ranks(item, task, classes) for item in items], np.int16 if task == "date" else np.uint8)
            for task, classes in self.tasks.classes.items()
        }
        media = _main(labels["medium"]) if "medium" in labels else np.full(len(items), -1, np.int16)
        for ranks in labels.values():
            ranks[~self.is_trained[chosen]] = 0
        rows = {kind: own[chosen] for kind, own in compress(self.arrays, self.vectors).items()}
        weights = np.array([self.samples[k].weight for k in chosen], np.float32)
        if self.is_new:
            return Pages(rows, labels, media, weights)
        old = self.arrays
        return Pages(
            {kind: np.vstack([old[f"rows/{kind}"], own]) for kind, own in rows.items()},
            {task: np.vstack([self._inherited(task, own), own]) for task, own in labels.items()},
            np.concatenate([old["media"], media]),
            np.concatenate([old["weights"], weights]),
        )

    def _inherited(self, task: str, own: np.ndarray) -> np.ndarray:
        """The labels of the starting model's exemplars. New classes come after the old ones."""
        rows = np.zeros((len(self.arrays["media"]), own.shape[1]), own.dtype)
        if (old := self.arrays.get(f"labels/{task}")) is not None:
            rows[:, : old.shape[1]] = old
        elif task == WRITING:
            rows[:, self.tasks.classes[task].index(KNOWN)] = 1
        return rows

    @cached_property
    def languages(self) -> np.ndarray:
        """How many of the documents with a place are in each language."""
        is_placed = self.is_trained & np.array(["place" in self.collection[k].labels for k in self.documents])
        shares = is_placed / np.bincount(self.documents)[self.documents]
        return shares @ self.vectors["language"] + self.arrays.get("languages", 0)

    def _from_text(self, task: str, inherited: int) -> Scores:
        if task == "place":
            places = self.tasks.classes[task]
            pages = [place_predictions(places, self.languages, page.text, page.language) for page in self.samples]
        elif task == "date":
            pages = [text_predictions(self.texts, page.text, page.language, self.tasks.years) for page in self.samples]
        else:
            return {}
        return {name: np.pad(np.vstack([page[name] for page in pages]), ((inherited, 0), (0, 0))) for name in pages[0]}

    def _strata(self) -> Calibration:
        """The starting model's calibration, in which the collection's tasks apply as well."""
        real = [item for item in self.items[: self.trained] if is_real(item)]
        if self.is_new:
            return initial_calibration(real, self.settings.eras)
        before = Calibration.from_json(self.start.config["calibration"])
        applies = {stratum: list(tasks) for stratum, tasks in before.applies.items()}
        for stratum, tasks in initial_calibration(real, before.eras).applies.items():
            medium = stratum.removeprefix("early ")
            for name in {stratum, *(other for other in applies if other.removeprefix("early ") == medium)}:
                applies[name] = list(dict.fromkeys([*applies.get(name, []), *tasks]))
        return replace(before, applies=applies)

    def cross_validate(self) -> tuple[Weights, Calibration, dict[str, HeldOut]]:
        """The weights and the rules of new tasks, and the evidence of each document for each way of leaving it out."""
        pages, strata = self.pages(dev=True), self._strata()
        inherited = len(pages.media) - len(self.samples)
        groups = {
            column: np.unique([self.collection[k].group(column) for k in self.documents], return_inverse=True)[1]
            for column in dict.fromkeys(("document", self.settings.split_by))
        }
        # The starting model's exemplars are never left out.
        groupings = [np.concatenate([np.full(inherited, -1), own]) for own in groups.values()]
        regression = Regression(pages, self.tasks, self.kernels)
        wanted = [task for task in self.tasks.classes if task in (*self.changed, "medium", "date")]
        outputs = {task: regression.left_out(task, groupings, self._from_text(task, inherited)) for task in wanted}
        is_read = np.concatenate([np.ones(inherited, bool), self.is_read])
        ways = [
            LeftOut.of({task: own[k] for task, own in outputs.items()}, pages, is_read, self.tasks, strata)
            for k in range(len(groups))
        ]
        weights = dict(self.before.get("weights", {}))
        for task in self.new_tasks:
            shares = self._shares(groups[self.settings.split_by], task)
            weights |= fit_weights(task, regression, ways, np.concatenate([np.zeros(inherited), shares]))
        held_out = {
            column: self._evidence({task: rows[inherited:] for task, rows in way.answers(weights, self.tasks).items()})
            for column, way in zip(groups, ways, strict=True)
        }
        return weights, self._calibrated(strata, list(held_out.values())), held_out

    def _shares(self, groups: np.ndarray, task: str) -> np.ndarray:
        weights = np.array([s.weight * (is_real(self.collection[s.document]) or task == WRITING) for s in self.samples])
        sizes = Counter(dict(zip(self.documents, groups, strict=True)).values())
        damping = np.minimum(1, [LARGE_SOURCE / sizes[group] for group in groups]) ** 0.5
        return damping * weights / np.maximum(np.bincount(self.documents, weights), 1)[self.documents]

    def _evidence(self, answers: Scores) -> HeldOut:
        pages = defaultdict(list)
        for row, sample in enumerate(self.samples):
            if is_real(self.collection[sample.document]):
                scores = self.tasks.named({task: rows[row] for task, rows in answers.items() if task != WRITING})
                pages[sample.document, sample.copy].append(Evidence(scores, sample.weight))
        return pages

    def _calibrated(self, strata: Calibration, ways: Sequence[HeldOut]) -> Calibration:
        """The tasks of the starting model keep their rules, which were fitted to many libraries."""
        if not self.new_tasks:
            return strata
        settings = self.settings
        *others, last = ([(self.collection[k], pages) for (k, _), pages in way.items()] for way in ways)
        found = calibrate(last, strata, settings.precision, settings.coverage, settings.coverages, others)
        rules = {stratum: dict(own) for stratum, own in strata.rules.items()}
        for stratum, own in found.rules.items():
            rules.setdefault(stratum, {}).update({task: own[task] for task in own if task in self.new_tasks})
        return replace(strata, rules=rules)

    def scores(self, held_out: Mapping[str, HeldOut], calibration: Calibration) -> dict[str, Any]:
        found, first = {}, self.trained if self.run.dev else 0
        for column, documents in held_out.items():
            chosen = {k: pages for (k, copy), pages in documents.items() if not copy and k >= first}
            cases = [(self.collection[k], aggregate(pages, calibration)) for k, pages in chosen.items()]
            found[column] = score_by(cases, lambda item: true_stratum(item, calibration))
            log.info("on %d documents, each %s left out: %s", len(cases), column, json.dumps(found[column]["all"]))
        scores = found.pop("document")
        return scores | {f"{column} left out": own for column, own in found.items()}

    def finish(self) -> None:
        for task in self.changed:
            labels = self.tasks.classes[task]
            log.info("%s: %s", task, f"{labels[0]} to {labels[-1]}" if task == "date" else ", ".join(labels))
        weights, calibration, held_out = self.cross_validate()
        scores = self.scores(held_out, calibration)
        if self.settings.scores_only:
            write_atomically(self.run.output / "scores.json", json.dumps(scores, indent=1))
            return
        pages, samples = self.pages(dev=False), [s for s in self.samples if s.document < self.trained]
        illegible = illegible_labels(self.collection, samples, self.start.thresholds["legible"], self.tasks.classes)
        config = {
            **self.start.config,
            "reads": True,
            "reader": self.run.stage.need(LineEncoder).identity,
            "illegible": illegible if self.is_new else _united(self.start.config["illegible"], illegible),
            "calibration": calibration.as_json(),
            "exemplars": {
                "classes": self.tasks.classes,
                "sample_length": SAMPLE_LENGTH,
                "kernels": self.kernels,
                "weights": weights,
            },
        }
        credits = [*credits_of(self.collection[: self.trained]), *self.text_sources]
        model = replace(new_model(self.run, "classify", "patches", config, credits), scores=scores)
        for name in (f"{view}.{suffix}" for view in config["views"] for suffix in ("onnx", "safetensors")):
            shutil.copyfile(self.start.file(name), model.path / name)
        kept = {key: array for key, array in self.arrays.items() if not key.startswith(SOLVED)}
        solved = Regression(pages, self.tasks, self.kernels).solve()
        model.save_arrays("exemplars", kept | pages.as_arrays() | solved | {"languages": self.languages})
        model.save_arrays("texts", self.texts)
        model.save()


def _ranks(item: Labelled, task: str, classes: Sequence[str]) -> Sequence[int]:
    """Two years, or each class's place among the document's labels, counted from 1. Zeros stand for unknown."""
    if task == "date":
        return item.date or (0, 0)
    labels = labels_of(item).get(task, ())
    return [min(labels.index(label) + 1, 2) if label in labels else 0 for label in classes]


def _main(ranks: np.ndarray) -> np.ndarray:
    return np.where(ranks.any(axis=1), (ranks == 1).argmax(axis=1), -1).astype(np.int16)


def _united(first: Sequence[Sequence[str]] | None, second: Sequence[Sequence[str]] | None) -> list | None:
    return None if first is None or second is None else sorted({*map(tuple, first), *map(tuple, second)})
