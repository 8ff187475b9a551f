"""The steps of a training run. Each keeps its result in the work folder, so that a run can be resumed."""

import json
import logging
import shutil
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import torch

from histclf_plugins.patches.fusion import USUAL_LETTERS
from histclf_plugins.patches.network import build
from histclf_plugins.patches.tasks import Scores, Tasks
from histclf_plugins.patches.train.dataset import (
    credits_of,
    digest,
    illegible_labels,
    is_real,
    load_dataset,
    task_classes,
)
from histclf_plugins.patches.train.fusion import Table, fit_fusion
from histclf_plugins.patches.train.settings import DataSettings, NetworkSettings, Settings
from histclf_plugins.patches.train.targets import Targets
from histclf_plugins.patches.train.tiles import Tiles
from histclf_plugins.patches.train.trainer import NetworkTrainer, fits_in_a_fold
from ocrd_histclf.api import LineEncoder, TrainingRun
from ocrd_histclf.datasets.labels import Labelled, read_collection
from ocrd_histclf.datasets.splits import assign_folds
from ocrd_histclf.domain import Evidence
from ocrd_histclf.evaluation.classify import score_by
from ocrd_histclf.formats.documents import list_documents, open_document
from ocrd_histclf.kits.aggregation.fitting import calibrate, initial_calibration, true_stratum
from ocrd_histclf.kits.aggregation.predictions import aggregate
from ocrd_histclf.runtime.files import write_atomically
from ocrd_histclf.runtime.gpu import stored_weights, torch_device
from ocrd_histclf.runtime.model import Model
from ocrd_histclf.training.export import export, save_weights
from ocrd_histclf.training.loop import begin
from ocrd_histclf.training.models import new_model, starting_model

log = logging.getLogger(__name__)
HELD_OUT_ONE_IN = 5


def train_networks(run: TrainingRun) -> None:
    begin(run)
    settings = run.settings(Settings)
    Training(run, settings, starting_model(run, "patches")).finish()
    if not settings.work:
        shutil.rmtree(run.output / "work")


def document_folds(collection: Sequence[Labelled], folds: int, split_by: str, seed: int) -> list[int]:
    """Each document's fold, or -1 if it is always trained on.

    With fewer than two folds only fold 0 is held out, and no class loses its only document to it.
    """
    items = {k: item for k, item in enumerate(collection) if is_real(item) and (item.labels or item.date)}
    groups = [item.group(split_by) for item in items.values()]
    labels = [[(task, values[0]) for task, values in item.labels.items()] for item in items.values()]
    found = assign_folds(groups, labels, folds if folds > 1 else HELD_OUT_ONE_IN, seed, first=int(folds < 2))
    held = {k: fold for k, fold in zip(items, found, strict=True) if folds > 1 or fold == 0}
    return [held.get(k, -1) for k in range(len(collection))]


@dataclass
class Training:
    run: TrainingRun
    settings: Settings
    start: Model | None

    def __post_init__(self) -> None:
        run, settings = self.run, self.settings
        if self.start:
            height, width = self.start.config["views"]["patches"]["size"]
            settings = self.settings = replace(settings, height=height, width=width, colour=self.start.config["colour"])
        own = read_collection(run.data, settings.tasks)
        dev = read_collection(run.dev, settings.tasks) if run.dev else []
        self.collection = [*own, *dev, *self._unlabelled()]
        self.folds = [-1] * len(self.collection)
        if dev:
            self.folds[len(own) : len(own) + len(dev)] = [0] * len(dev)
        else:
            self.folds[: len(own)] = document_folds(own, settings.folds, settings.split_by, run.seed)
        self.crossed = settings.folds > 1 and not dev
        self.config: dict[str, Any] = {
            "classes": task_classes(own),
            "views": self.start.config["views"] if self.start else settings.views(),
            "colour": settings.colour,
        }
        self.tasks = Tasks(self.config["classes"])
        self.strata = initial_calibration([item for item in own if is_real(item)], settings.eras)
        for task, labels in self.tasks.classes.items():
            log.info("%s: %s", task, f"{labels[0]} to {labels[-1]}" if task == "date" else ", ".join(labels))
        work, documents = settings.work or run.output / "work", [item.document for item in self.collection]
        self.reader = run.stage.need(LineEncoder).identity if settings.reads else ""
        folder = work / digest(settings, DataSettings, documents, self.reader)
        self.dataset = load_dataset(self.collection, settings, run, folder)
        truth = [(item.labels, item.date) for item in self.collection]
        name = digest(settings, NetworkSettings, truth, self.folds, run.start, run.seed, run.steps, run.minutes)
        self.kept = Model(self.dataset.folder / name, "classify", "patches", self.config)

    def _unlabelled(self) -> list[Labelled]:
        folder = self.settings.unlabelled
        return [Labelled(open_document(path)) for path in list_documents(folder)] if folder else []

    @cached_property
    def trainer(self) -> NetworkTrainer:
        count = self.settings.folds + (not self.settings.scores_only) if self.crossed else 1
        count *= fits_in_a_fold(self.settings, self.config["views"])
        minutes = self.run.minutes and self.run.minutes / count
        tiles = Tiles(self.dataset.tiles, torch_device(self.run.device))
        run = replace(self.run, output=self.kept.path, minutes=minutes, parameters={})
        return NetworkTrainer(self.config, self.settings, run, tiles, self.start)

    def _fit_fold(self, fold: int | None) -> Scores:
        """Train without a fold, and give its pages' predictions. The networks that will ship are kept."""
        chosen = {k for k, other in enumerate(self.folds) if other != fold}
        samples = self.dataset.samples
        targets = Targets.of(self.collection, samples, chosen, self.tasks, self.strata, self.trainer.tiles.device)
        log.info("training on %d documents%s", len(chosen), "" if fold is None else f", without fold {fold + 1}")
        networks = self.trainer.fit(targets, f"fold{fold}")
        if fold is None or not self.crossed:
            for view, network in networks.items():
                save_weights(network, self.kept, view)
        held = [sample for sample in samples if sample.document not in chosen]
        return self.trainer.predictions(networks, held) if held else {}

    def _predictions(self, fold: int | None) -> Scores:
        name = f"predictions-{fold}"
        if not (self.kept.path / f"{name}.safetensors").exists():
            self.kept.save_arrays(name, {key: rows.astype(np.float16) for key, rows in self._fit_fold(fold).items()})
            for checkpoint in self.kept.path.glob("*.checkpoint"):
                checkpoint.unlink()
        return self.kept.arrays(name)

    def table(self) -> tuple[Table, list[int]]:
        """The real documents' pages with all predictions for them, and their places in the dataset."""
        settings, samples = self.settings, self.dataset.samples
        folds = np.array([self.folds[sample.document] for sample in samples])
        views = {view: np.zeros((len(samples), self.tasks.size), np.float32) for view in self.config["views"]}
        for fold in range(settings.folds if self.crossed else 1):
            for view, rows in self._predictions(fold).items():
                if view.endswith(f"/{settings.aggregation}"):
                    views[view.split("/")[0]][folds == fold] = rows
        vectors = self.dataset.vectors(self.dataset.usual_letters, settings.spelling)
        real = [k for k, sample in enumerate(samples) if is_real(self.collection[sample.document])]
        documents = np.array([samples[k].document for k in real])
        items, weights = [self.collection[k] for k in documents], np.array([samples[k].weight for k in real])
        return Table(
            documents,
            folds[real],
            np.array([true_stratum(item, self.strata) for item in items]),
            np.array([self.tasks.target(item.labels, item.date) for item in items]),
            weights / np.maximum(np.bincount(documents, weights), 1)[documents],
            *({n: rows[real] for n, rows in kind.items() if n not in settings.without} for kind in (views, vectors)),
        ), real

    def finish(self) -> None:
        settings, (table, real) = self.settings, self.table()
        fusion, answers = fit_fusion(table, self.tasks, self.strata, settings.fusion == "logistic")
        pages: dict[tuple[int, str | None], list[Evidence]] = defaultdict(list)
        for row, answer in zip(np.flatnonzero(table.folds >= 0), answers, strict=True):
            sample = self.dataset.samples[real[row]]
            pages[sample.document, sample.copy].append(Evidence(self.tasks.named(answer), sample.weight))
        held_out = [(self.collection[k], evidence) for (k, _), evidence in pages.items()]
        calibration = calibrate(held_out, self.strata, settings.precision, settings.coverage, settings.coverages)
        cases = [
            (self.collection[k], aggregate(evidence, calibration)) for (k, copy), evidence in pages.items() if not copy
        ]
        scores = score_by(cases, lambda item: true_stratum(item, calibration))
        if settings.split_by != "document":
            scores[settings.split_by] = score_by(cases, lambda item: item.group(settings.split_by))
        log.info("on %d held-out documents: %s", len(cases), json.dumps(scores["all"]))
        if settings.scores_only:
            write_atomically(self.run.output / "scores.json", json.dumps(scores, indent=1))
            return
        if self.crossed:
            self._predictions(None)
        model = replace(new_model(self.run, "classify", "patches", {}, credits_of(self.collection)), scores=scores)
        real_samples = [self.dataset.samples[k] for k in real]
        config = self.config | {
            "aggregation": settings.aggregation,
            "reads": bool(table.vectors),
            "reader": self.reader,
            "illegible": illegible_labels(
                self.collection, real_samples, model.thresholds["legible"], self.tasks.classes
            ),
            "calibration": calibration.as_json(),
        }
        model = replace(model, config=config)
        for view in table.views:
            self._export(view)
            for name in (f"{view}.onnx", f"{view}.safetensors"):
                shutil.copyfile(self.kept.path / name, model.path / name)
        usual = {USUAL_LETTERS: self.dataset.usual_letters} if "letters" in table.vectors else {}
        model.save_arrays("fusion", {**fusion.arrays, **usual})
        model.save()

    def _export(self, view: str) -> None:
        if (self.kept.path / f"{view}.onnx").exists():
            return
        network, shape = build(self.config, view), self.config["views"][view]
        network.load_state_dict(stored_weights(self.kept, view))
        tiles = Tiles(self.dataset.tiles, torch.device("cpu"))
        groups = torch.randint(len(tiles.pixels), (190,)).split([2, 3, 5, *[12] * 15])
        examples = [[tiles.plain(rows, shape["size"], torch.ones(len(rows))).byte().numpy()] for rows in groups]
        # The statistics of a patch, the pooling and the heads stay in floating point.
        layers = ["Conv", "MatMul"] if shape["backbone"].startswith("vit") else ["Conv", "Add", "Relu", "MaxPool"]
        export(
            network, self.kept, examples, {"patches": {0: "batch"}}, view, view == "lines", op_types_to_quantize=layers
        )
