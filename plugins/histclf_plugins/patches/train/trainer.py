"""Trains the networks of one fold, and runs them on its held-out pages."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np
import torch
from torch import Tensor, nn

from histclf_plugins.patches.network import Ensemble, Member, build, member
from histclf_plugins.patches.tasks import LINE_BACKBONE, Aggregation, Scores, Tasks
from histclf_plugins.patches.train.dataset import PageSample
from histclf_plugins.patches.train.loss import Loss
from histclf_plugins.patches.train.masking import masked_task
from histclf_plugins.patches.train.settings import NetworkSettings
from histclf_plugins.patches.train.targets import Targets
from histclf_plugins.patches.train.tiles import Tiles
from ocrd_histclf.api import InputError, TrainingRun
from ocrd_histclf.runtime.gpu import stored_weights
from ocrd_histclf.runtime.model import Model
from ocrd_histclf.training.loop import Schedule, fit

Batch = tuple[Tensor, Tensor]


def fits_in_a_fold(settings: NetworkSettings, views: Mapping[str, Any]) -> int:
    """How many runs of the training loop share the time of one fold."""
    rounds = sum(view["members"] for view in views.values()) * (1 + settings.pseudo_labels)
    return rounds + bool(settings.teacher) + 2 * settings.masked_pretraining * views["patches"]["members"]


@dataclass(frozen=True)
class NetworkTrainer:
    config: Mapping[str, Any]
    settings: NetworkSettings
    run: TrainingRun
    tiles: Tiles
    start: Model | None

    @property
    def tasks(self) -> Tasks:
        return Tasks(self.config["classes"])

    def fit(self, targets: Targets, fold: str) -> dict[str, Ensemble]:
        teacher = None
        if self.settings.teacher:
            teacher = self._new("patches", self.settings.teacher)
            self._fit(teacher, "patches", targets, f"{fold}-teacher")
        return {
            view: Ensemble(
                [self._member(view, k, targets, f"{fold}-{view}{k}", teacher) for k in range(shape["members"])]
            )
            for view, shape in self.config["views"].items()
        }

    def predictions(self, networks: Mapping[str, Ensemble], samples: Sequence[PageSample]) -> Scores:
        """Each page's probabilities under every aggregation, by `<view>/<aggregation>`."""
        found, tasks = {}, self.tasks
        for view, network in networks.items():
            shape = self.config["views"][view]
            counts = [min(sample.count, shape["count"]) for sample in samples]
            rows = [sample.start + k for sample, count in zip(samples, counts, strict=True) for k in range(count)]
            scales = [shape["scales"][k % len(shape["scales"])] for count in counts for k in range(count)]
            logits = self._logits(network, view, torch.tensor(rows), torch.tensor(scales)).cpu().numpy()
            pages = np.split(logits, np.cumsum(counts)[:-1])
            for how in get_args(Aggregation):
                found[f"{view}/{how}"] = np.array([tasks.aggregate(page, len(shape["scales"]), how) for page in pages])
        return found

    def _member(self, view: str, index: int, targets: Targets, name: str, teacher: Member | None) -> Member:
        network = self._inherited(self.start, view, index) if self.start else self._new(view)
        if self.settings.masked_pretraining and view == "patches":
            self._pretrain(network, targets, name)
        teacher = teacher if view == "patches" else None
        self._fit(network, view, targets, name, teacher)
        if self.settings.pseudo_labels and len(rows := targets.open.any(dim=1).nonzero()[:, 0]):
            logits = self._logits(Ensemble([network]), view, rows, torch.ones(len(rows)))
            self._fit(network, view, targets.with_pseudo_labels(self.tasks, rows, logits), f"{name}-again", teacher)
        return network

    def _new(self, view: str, backbone: str = "") -> Member:
        backbone = backbone or self.config["views"][view]["backbone"]
        from_scratch = backbone == LINE_BACKBONE or (self.settings.masked_pretraining and backbone.startswith("vit"))
        try:
            return member(self.config, view, not from_scratch and self.settings.pretrained, backbone)
        except Exception as error:  # timm and the model hub raise many kinds
            advice = "name one that timm knows; without a network, add `-P pretrained false` or `--from default`"
            raise InputError(f"cannot make the backbone {backbone!r} ({error}): {advice}") from error

    def _inherited(self, start: Model, view: str, index: int) -> Member:
        """The starting model's network, with its head's rows for the labels that both models have."""
        old, new = build(start.config, view), member(self.config, view)
        old.load_state_dict(stored_weights(start, view))
        state, before = old.members[index].state_dict(), Tasks(start.config["classes"])
        for part in ("weight", "bias"):
            rows = getattr(new.head, part).detach().clone()
            for task, labels in self.tasks.classes.items():
                for label in set(labels) & set(before.classes.get(task, ())):
                    source = before.slices[task].start + before.classes[task].index(label)
                    rows[self.tasks.slices[task].start + labels.index(label)] = state[f"head.{part}"][source]
            state[f"head.{part}"] = rows
        new.load_state_dict(state)
        return new

    def _pretrain(self, network: Member, targets: Targets, name: str) -> None:
        if not network.backbone.is_transformer:
            raise InputError("masked_pretraining needs a vision transformer: add `-P backbone vit_tiny_patch16_224`")
        resnet = self._new("patches", NetworkSettings.backbone)
        self._fit(resnet, "patches", targets, f"{name}-tokens")
        batches = self._batches("patches", targets.weights)
        module, loss = masked_task(network.backbone, resnet.backbone.to(self.tiles.device), batches)
        self._loop(module, loss, batches, f"{name}-masked")

    def _fit(self, network: Member, view: str, targets: Targets, name: str, teacher: Member | None = None) -> None:
        criterion = Loss(self.tasks, self.settings.multilabel, self.tiles.device)
        if teacher:
            teacher.to(self.tiles.device)

        def loss(batch: Batch) -> Tensor:
            pixels, rows = batch
            logits = network(pixels)[0]
            total = criterion(logits, targets.distributions[rows], targets.intervals[rows])
            if not teacher:
                return total
            with torch.no_grad():
                answers = teacher(pixels)[0]
            return (total + criterion.distillation(logits, answers)) / 2

        self._loop(network, loss, self._batches(view, targets.labelled), name)

    def _batches(self, view: str, weights: Tensor) -> Iterator[Batch]:
        return self.tiles.batches(weights, self.config["views"][view]["size"], self.settings.batch)

    def _loop(self, module: nn.Module, loss: Callable[[Batch], Tensor], batches: Iterator[Batch], name: str) -> None:
        rate = self.settings.rate * (0.3 if self.start else 1.0)
        schedule = Schedule(300 if self.start else 1500, rate, self.settings.optimizer)
        fit(module, loss, batches, self.run, schedule, name=name)

    @torch.no_grad()
    def _logits(self, network: Ensemble, view: str, rows: Tensor, scales: Tensor) -> Tensor:
        device, size = self.tiles.device, self.config["views"][view]["size"]
        network.to(device).eval()
        step, logits = 4 * self.settings.batch, []
        for indices, factors in zip(rows.to(device).split(step), scales.to(device).split(step), strict=True):
            logits.append(network(self.tiles.plain(indices, size, factors))[0])
        network.cpu()
        return torch.cat(logits)
