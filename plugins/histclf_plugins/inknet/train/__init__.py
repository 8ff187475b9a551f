"""Trains the binarizer on pages with ink masks."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt
from torch import Tensor
from torch.nn import functional

from histclf_plugins.inknet import inference
from histclf_plugins.inknet.inputs import MULTIPLE
from histclf_plugins.inknet.network import build
from histclf_plugins.inknet.train.augment import degraded
from histclf_plugins.inknet.train.crops import PagePool
from ocrd_histclf.api import TrainingRun
from ocrd_histclf.datasets.masks import find_masks, read_masked_page
from ocrd_histclf.evaluation.binarize import ink_scores, summary
from ocrd_histclf.runtime.gpu import stored_weights
from ocrd_histclf.runtime.network import onnx_engine
from ocrd_histclf.training.data import read_pages, split
from ocrd_histclf.training.export import export
from ocrd_histclf.training.loop import Schedule, begin, fit
from ocrd_histclf.training.models import new_model, starting_model
from ocrd_histclf.training.settings import Share

AXES = {
    "grey": {0: "batch", 2: "height", 3: "width"},
    "colour": {0: "batch", 2: "rows", 3: "columns"},
    "depth": {0: "batch"},
}


@dataclass(frozen=True)
class Settings:
    width: PositiveInt = 64
    """Channels of every layer."""
    crop: Annotated[int, Field(ge=2 * MULTIPLE, multiple_of=MULTIPLE)] = 256
    batch: PositiveInt = 4
    batches_at_once: PositiveInt = 1
    """How many batches are cut and degraded together. More keep a GPU busy."""
    rate: PositiveFloat | None = None
    """The default is 0.004, or a tenth of that when going on from a model."""
    held_out: Share = 0.1


def batches(pool: PagePool, settings: Settings) -> Iterator[tuple[Tensor, ...]]:
    while True:
        tensors = degraded(pool.crops(settings.batch * settings.batches_at_once, settings.crop))
        yield from zip(*(tensor.split(settings.batch) for tensor in tensors), strict=True)


def ink_loss(logits: Tensor, mask: Tensor) -> Tensor:
    """Cross-entropy, and each crop's soft F-measure, so that sparse writing counts as much as dense."""
    ink, axes = logits.sigmoid(), (1, 2, 3)
    slack = 0.01 * mask[0].numel()
    overlap = (2 * (ink * mask).sum(axes) + slack) / (ink.sum(axes) + mask.sum(axes) + slack)
    return functional.binary_cross_entropy_with_logits(logits, mask) + 0.3 * (1 - overlap).mean()


def calibration(pool: PagePool) -> list[list[np.ndarray]]:
    """Degraded crops of several sizes, as inference would pass them."""
    examples = []
    for size in (3, 4, 5, 4, 4, 4):
        grey, colour, depth, _ = degraded(pool.crops(size, MULTIPLE * size))
        examples.append([tensor.cpu().numpy() for tensor in (grey.byte(), colour.round().byte(), depth)])
    return examples


def train(run: TrainingRun) -> None:
    settings, device, start = run.settings(Settings), begin(run), starting_model(run, "inknet")
    parts = split(run, find_masks, settings.held_out)
    pages, held_pages = (read_pages(read_masked_page, items, run.jobs, run.leave_out) for items in parts)
    config = start.config if start else {"width": settings.width}
    network = build(config)
    if start:
        network.load_state_dict(stored_weights(start))
    schedule = Schedule(1000, settings.rate or (4e-4 if start else 4e-3), "muon", keep_statistics=bool(start))
    pool = PagePool(pages, device)
    stream, examples = batches(pool, settings), calibration(pool)

    def loss(batch: tuple[Tensor, ...]) -> Tensor:
        return ink_loss(network(*batch[:3]).float(), batch[3])

    spent = fit(network, loss, stream, run, schedule)
    model = new_model(run, "binarize", "inknet", config)
    export(network, model, examples, AXES, op_types_to_quantize=["Conv", "Relu", "Add", "Resize"])
    engine = onnx_engine(model.file("network.onnx"), run.jobs)
    scores = [
        (p.document, ink_scores(inference.find_ink(engine, p.scan, inference.Settings()), p.ink)) for p in held_pages
    ]
    replace(model, scores={"training": spent, "held_out": summary(scores)}).save()
