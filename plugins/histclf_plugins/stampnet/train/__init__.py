"""`histclf train stamps`."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Annotated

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
from ocrd_histclf.api import InputError, Options, TrainingRun
from ocrd_histclf.datasets.ground_truth import Truth, find_truth, read_stamps
from ocrd_histclf.domain.sampling import spread
from ocrd_histclf.evaluation.stamps import StampCounts, count_stamps
from ocrd_histclf.imaging.read import read_scan
from ocrd_histclf.runtime.gpu import stored_weights
from ocrd_histclf.runtime.model import Model
from ocrd_histclf.training.data import read_pages, split
from ocrd_histclf.training.export import export
from ocrd_histclf.training.loop import Schedule, begin, fit
from ocrd_histclf.training.models import new_model, starting_model
from ocrd_histclf.training.settings import BatchSize, Probability

log = logging.getLogger(__name__)
HARD_NEGATIVE_THRESHOLD = 0.15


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


def _network(start: Model | None, backbone: Path | None) -> StampNet:
    network = StampNet()
    if start:
        network.load_state_dict(stored_weights(start))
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


def _example(page: Truth) -> list[np.ndarray]:
    scan = read_scan(page.image)
    return [maps.network_input(scan, maps.network_scale(scan))]


def _export(network: StampNet, model: Model, pages: Sequence[Truth]) -> None:
    stamped_first = sorted(pages, key=lambda page: page.layout is None)[:160]
    export(network, model, read_pages(_example, spread(stamped_first, 16), 1), {"pixels": {2: "height", 3: "width"}})


def _score(model: Model, pages: Sequence[Truth], run: TrainingRun) -> StampCounts:
    finder = StampNetFinder(Options(run.stage, model.path, threads=run.jobs))

    def compared(page: Truth) -> StampCounts:
        scan, true = read_stamps(page)
        return count_stamps(true, finder.find_stamps(scan))

    return sum(
        read_pages(compared, [page for page in pages if page.all_stamps_marked], 1, run.leave_out), StampCounts()
    )


def train(run: TrainingRun) -> None:
    settings, device, start = run.settings(Settings), begin(run), starting_model(run, "stampnet")
    torch.backends.cudnn.benchmark = True
    network = _network(start, settings.backbone)
    pages, held = split(run, find_truth)
    suspicious = Options(run.stage, run.start, parameters={"threshold": HARD_NEGATIVE_THRESHOLD})
    sheets = load_pages(pages, run, StampNetFinder(suspicious) if start else None)
    log.info("%d pages with %d stamps", len(sheets), sum(len(sheet.outlines) for sheet in sheets))
    batches = StampBatches(
        sheets, gather_marks(sheets, settings.invented, run.seed), settings.batch, settings.crop, device
    )
    del sheets
    directions = torch.from_numpy(maps.DIRECTIONS).to(device)

    def loss(_step: int) -> torch.Tensor:
        with torch.autocast(device.type, enabled=False):
            batch = batches()
        return stamp_loss(network(batch.pixels), batch, directions)

    steps, rate = (300, 2e-4) if start else (5000, 2e-3)
    schedule = Schedule(steps, settings.rate or rate, "muon", clip=5.0, keep_statistics=bool(start))
    spent = fit(network, loss, count(), run, schedule)
    threshold = settings.threshold or (start.config["threshold"] if start else 0.5)
    model = new_model(run, "stamps", "stampnet", {"threshold": threshold})
    _export(network, model, pages)
    model.save()
    figures = _score(model, held, run).figures()
    log.info("held out: %s", figures)
    replace(model, scores={"training": spent, "held_out": figures}).save()
