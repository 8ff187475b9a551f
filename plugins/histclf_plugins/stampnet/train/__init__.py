"""`histclf train stamps`."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import torch
from pydantic import Field, PositiveFloat, PositiveInt
from safetensors import SafetensorError
from safetensors.torch import load_file

from histclf_plugins.stampnet import maps
from histclf_plugins.stampnet.inference import StampNetFinder
from histclf_plugins.stampnet.network import StampNet
from histclf_plugins.stampnet.train.batches import StampBatches
from histclf_plugins.stampnet.train.dataset import gather_marks, load_pages
from histclf_plugins.stampnet.train.loss import stamp_loss
from ocrd_histclf.api import InputError, Options
from ocrd_histclf.datasets.ground_truth import Truth, find_truth, read_stamps
from ocrd_histclf.domain.sampling import spread
from ocrd_histclf.evaluation.stamps import StampCounts, count_stamps
from ocrd_histclf.imaging.read import read_scan
from ocrd_histclf.runtime.model import Model
from ocrd_histclf.training.data import read_pages
from ocrd_histclf.training.export import export
from ocrd_histclf.training.loop import Schedule
from ocrd_histclf.training.settings import BatchSize, Probability
from ocrd_histclf.training.trainer import Trainer

log = logging.getLogger(__name__)
HARD_NEGATIVE_THRESHOLD = 0.04


@dataclass(frozen=True)
class Settings:
    batch: BatchSize = 16
    crop: Annotated[int, Field(ge=2 * maps.MULTIPLE, multiple_of=maps.MULTIPLE)] = 192
    """The side of the pieces of page that are shown."""
    rate: PositiveFloat | None = None
    """By default 2e-3 for a new model, and a tenth of that to go on from one."""
    invented: PositiveInt = 1000
    """How many synthetic stamps to draw."""
    backbone: Path | None = None
    """ResNet-18 weights as safetensors, for the first layers of a new model."""
    threshold: Probability | None = None
    """The model's least confidence; by default that of the model it goes on from."""


def _example(page: Truth) -> list[np.ndarray]:
    scan = read_scan(page.image)
    return [maps.network_input(scan, maps.network_scale(scan))]


class StampTrainer(Trainer[Settings, Truth]):
    stage, method, settings_class = "stamps", "stampnet", Settings
    from_scratch = Schedule(5000, 2e-3, "muon", clip=5.0)
    fine_tuning = Schedule(300, 2e-4, "muon", clip=5.0, keep_statistics=True)

    def find(self, folders: Sequence[Path]) -> list[Truth]:
        return find_truth(folders)

    def load(self, items: Sequence[Truth], held_out: Sequence[Truth]) -> None:
        """The pages are read in `batches`, so that a wrong backbone is refused before that."""
        self.items, self.held_out = items, [page for page in held_out if page.all_stamps_marked]

    def configure(self, start: Mapping[str, Any]) -> dict[str, Any]:
        threshold = self.settings.threshold or start.get("threshold", 0.5)
        return {"threshold": threshold, "side": maps.SIDE, "close_ups": True}

    def build(self) -> StampNet:
        network, backbone = StampNet(), self.settings.backbone
        if self.start:
            for early in (network.conv1, network.bn1, network.layer1):  # half the work, and little left to learn
                early.requires_grad_(False)
        elif backbone:
            try:
                weights = load_file(backbone)
                first_layers = (key for key in network.state_dict() if key.startswith(("conv1", "bn1", "layer")))
                network.load_state_dict({key: weights[key] for key in first_layers}, strict=False)
            except (OSError, SafetensorError, KeyError, RuntimeError) as error:
                raise InputError(f"{backbone} does not hold the weights of a ResNet-18: {error}") from error
        return network

    def batches(self) -> Iterator[int]:
        """Only step numbers: each batch is composed in `loss`, on the device."""
        run, settings = self.run, self.settings
        torch.backends.cudnn.benchmark = True
        lenient = Options(run.stage, run.start, parameters={"threshold": HARD_NEGATIVE_THRESHOLD})
        pages = load_pages(self.items, run, StampNetFinder(lenient) if self.start else None)
        log.info("%d pages with %d stamps", len(pages), sum(len(page.outlines) for page in pages))
        marks = gather_marks(pages, settings.invented, run.seed)
        self.compose = StampBatches(pages, marks, settings.batch, settings.crop, self.device)
        self.directions = torch.from_numpy(maps.DIRECTIONS).to(self.device)
        return count()

    def loss(self, _step: int) -> torch.Tensor:
        with torch.autocast(self.device.type, enabled=False):
            batch = self.compose()
        return stamp_loss(self.network(batch.pixels), batch, self.directions)

    def export(self, model: Model) -> None:
        stamped_first = sorted(self.items, key=lambda page: page.layout is None)[:160]
        examples = read_pages(_example, spread(stamped_first, 16), 1, self.run.leave_out)
        export(self.network, model, examples, {"pixels": {2: "height", 3: "width"}}, fold=True)

    def score(self, model: Model, spent: Mapping[str, float]) -> dict[str, Any]:
        model.save()
        finder = StampNetFinder(Options(self.run.stage, model.path, threads=self.run.jobs))

        def compared(page: Truth) -> StampCounts:
            scan, true = read_stamps(page)
            return count_stamps(true, finder.find_stamps(scan))

        figures = sum(read_pages(compared, self.held_out, 1, self.run.leave_out), StampCounts()).figures()
        log.info("held out: %s", figures)
        return {"training": spent, "held_out": figures}
