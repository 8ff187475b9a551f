"""The steps that the trainers of single networks share: split, build, fit, export and score."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

import torch

from ocrd_histclf.api import TrainingRun
from ocrd_histclf.runtime.gpu import stored_weights
from ocrd_histclf.runtime.model import Model
from ocrd_histclf.training.data import read_pages, split
from ocrd_histclf.training.loop import Schedule, begin, fit
from ocrd_histclf.training.models import new_model, starting_model

Settings = TypeVar("Settings")
Item = TypeVar("Item")
Result = TypeVar("Result")


class Trainer(ABC, Generic[Settings, Item]):
    """Subclass this, and name the subclass's `train` as `Method.trainer`. The hooks are called in their order here.

    Settings called `held_out`, `rate`, `optimizer` and `weight_decay` take effect where the subclass has them.
    """

    stage: ClassVar[str]
    method: ClassVar[str]
    settings_class: type[Settings]
    from_scratch: ClassVar[Schedule]
    fine_tuning: ClassVar[Schedule]
    validate: Callable[[], Mapping[str, float]] | None = None
    """If a hook sets it, its figures are shown after each tenth of the run."""

    def __init__(self, run: TrainingRun) -> None:
        self.run, self.settings = run, run.settings(self.settings_class)
        self.device, self.start = begin(run), starting_model(run, self.method)

    @classmethod
    def train(cls, run: TrainingRun) -> None:
        trainer = cls(run)
        trainer.train_on(*split(run, trainer.find, getattr(trainer.settings, "held_out", 0.1)))

    def train_on(self, items: Sequence[Item], held_out: Sequence[Item]) -> None:
        self.load(items, held_out)
        self.config = self.configure(self.start.config if self.start else {})
        self.network = self.build()
        if self.start:
            self.load_weights(self.start)
        given = {name: getattr(self.settings, name, None) for name in ("rate", "optimizer", "weight_decay")}
        chosen: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
        schedule = replace(self.fine_tuning if self.start else self.from_scratch, **chosen)
        batches = self.batches()
        spent = fit(self.network, self.loss, batches, self.run, schedule, self.validate)
        model = new_model(self.run, self.stage, self.method, self.config)
        self.export(model)
        replace(model, scores=self.score(model, spent)).save()

    def read(self, read: Callable[[Any], Result], pages: Sequence[Any]) -> list[Result]:
        """What `read` makes of each page. A page that fails is reported and left out."""
        return read_pages(read, pages, self.run.jobs, self.run.leave_out)

    @abstractmethod
    def find(self, folders: Sequence[Path]) -> list[Item]:
        """The pages or lines in the folders, each with a `document` to split by."""

    @abstractmethod
    def load(self, items: Sequence[Item], held_out: Sequence[Item]) -> None:
        """Read what the later hooks need."""

    @abstractmethod
    def configure(self, start: Mapping[str, Any]) -> dict[str, Any]:
        """The new model's `config`, given that of the starting model, if any."""

    @abstractmethod
    def build(self) -> torch.nn.Module:
        """The untrained network for `self.config`."""

    def load_weights(self, start: Model) -> None:
        self.network.load_state_dict(stored_weights(start))

    @abstractmethod
    def batches(self) -> Iterable[Any]:
        """Batches without end."""

    @abstractmethod
    def loss(self, batch: Any) -> torch.Tensor: ...

    @abstractmethod
    def export(self, model: Model) -> None:
        """Write the weights into the model's folder."""

    @abstractmethod
    def score(self, model: Model, spent: Mapping[str, float]) -> dict[str, Any]:
        """The model's `scores`, given the steps and seconds spent."""


def load_extended(network: torch.nn.Module, start: Model, known: int, classes: int, name: str = "network") -> None:
    """Load the weights of a model with fewer classes. In those with a row for each, a new class starts as the mean."""
    weights = stored_weights(start, name)
    for key, own in network.state_dict().items():
        if weights[key].shape != own.shape:
            rows = weights[key].unflatten(0, (-1, known))
            added = rows.mean(dim=1, keepdim=True).repeat_interleave(classes - known, dim=1)
            weights[key] = torch.cat([rows, added], dim=1).flatten(0, 1)
    network.load_state_dict(weights)
