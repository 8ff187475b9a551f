"""Trains the line detector on pages with PAGE or ALTO ground truth."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

import torch
from pydantic import Field, PositiveFloat, PositiveInt

from histclf_plugins.parsenet.maps import MULTIPLE, Map
from histclf_plugins.parsenet.network import build
from histclf_plugins.parsenet.train import dataset
from histclf_plugins.parsenet.train.batches import Batch, Windows
from histclf_plugins.parsenet.train.loss import IMPORTANCE, held_out_scores, losses
from ocrd_histclf.api import InputError
from ocrd_histclf.datasets.ground_truth import Truth
from ocrd_histclf.runtime.gpu import stored_weights
from ocrd_histclf.runtime.model import Model
from ocrd_histclf.training.export import export
from ocrd_histclf.training.loop import Schedule
from ocrd_histclf.training.settings import Named, Share, Widths
from ocrd_histclf.training.trainer import Trainer


@dataclass(frozen=True)
class Settings:
    widths: Annotated[Widths, Field(min_length=5, max_length=5)] = (32, 64, 96, 128, 128)
    """Channels at strides 2 to 32, for a new network."""
    window: Annotated[int, Field(ge=2 * MULTIPLE, multiple_of=MULTIPLE)] = 384
    batch: PositiveInt = 4
    rate: PositiveFloat | None = None
    """By default 0.003 for a new network and 0.0002 to go on from one."""
    pages_per_document: PositiveInt = 1000
    collages: Share = 0.1
    """The share of windows from pasted pages."""
    groups: Annotated[Mapping[str, PositiveFloat], Named] = field(default_factory=dict)
    """The share of windows for each `group` in documents.csv."""
    held_out: Share = 0.1
    keep: Share = 0.0
    """The share of the starting model's weights to mix back in at the end, so that less is forgotten."""


class LineTrainer(Trainer[Settings, Truth]):
    stage, method, settings_class = "segment", "parsenet", Settings
    from_scratch, fine_tuning = Schedule(10000, 3e-3, "muon"), Schedule(1000, 2e-4, "muon", keep_statistics=True)

    def find(self, folders: Sequence[Path]) -> list[Truth]:
        return dataset.find(self.settings.pages_per_document, folders)

    def load(self, items: Sequence[Truth], held_out: Sequence[Truth]) -> None:
        pages = dataset.load(items, self.settings.groups, self.settings.collages, self.run)
        if not any(len(item.spans) for item in pages[0]):
            raise InputError("found no text lines: each image needs a PAGE or ALTO file of the same name, with lines")
        held_pages = dataset.load(held_out, {}, 0, self.run)
        torch.backends.cudnn.benchmark = True
        shape = self.settings.batch, self.settings.window, self.device
        self.windows = Windows(*pages, *shape, self.run.seed)
        self.importance = torch.tensor([IMPORTANCE[name] for name in Map], device=self.device)
        if held_pages[0]:
            held_windows = Windows(*held_pages, *shape, 0)
            held_batches = [held_windows.draw() for _ in range(6)]
            self.validate = lambda: held_out_scores(self.network, held_batches)

    def configure(self, start: Mapping[str, Any]) -> dict[str, Any]:
        return {"widths": list(self.settings.widths), **start}

    def build(self) -> torch.nn.Module:
        return build(self.config)

    def batches(self) -> Windows:
        return self.windows

    def loss(self, batch: Batch) -> torch.Tensor:
        return (losses(self.network(batch.images), batch) * self.importance).sum()

    def export(self, model: Model) -> None:
        """The last layer stays in float: logits and measures have too little in common for one int8 scale."""
        if self.start and self.settings.keep:
            state = self.network.state_dict()
            for name, weights in stored_weights(self.start).items():
                if weights.is_floating_point():
                    state[name].lerp_(weights.float(), self.settings.keep)
        images = [image[None].cpu().numpy() for batch in islice(self.windows, 24) for image in batch.images[:2]]
        export(
            self.network,
            model,
            [[image[:, :, n % 2 * MULTIPLE :]] for n, image in enumerate(images)],
            {"image": {2: "height", 3: "width"}},
            fold=True,
            op_types_to_quantize=["Conv", "Add", "Relu", "Resize"],
            nodes_to_exclude=["/head/Conv"],
            extra_options={"CalibMovingAverage": True, "CalibMovingAverageConstant": 0.05},
        )

    def score(self, model: Model, spent: Mapping[str, float]) -> dict[str, Any]:
        return {**(self.validate() if self.validate else {}), **spent}
