"""Trains the binarizer on pages with ink masks."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from histclf_plugins.inknet import inference
from histclf_plugins.inknet.inputs import MULTIPLE
from histclf_plugins.inknet.network import build
from histclf_plugins.inknet.train_crops import Atlas
from histclf_plugins.inknet.train_damage import damaged
from ocrd_histclf.api import InputError, TrainingRun
from ocrd_histclf.evaluation.binarize import ink_scores, summary
from ocrd_histclf.formats.masks import find_masks, read_masked_pages
from ocrd_histclf.formats.truth import split_by_document
from ocrd_histclf.runtime.gpu import stored_weights, torch_device
from ocrd_histclf.runtime.model import Model
from ocrd_histclf.runtime.network import onnx_engine
from ocrd_histclf.training.export import export
from ocrd_histclf.training.loop import Schedule, fit

AXES = {
    "grey": {0: "batch", 2: "height", 3: "width"},
    "colour": {0: "batch", 2: "rows", 3: "columns"},
    "depth": {0: "batch"},
}


@dataclass(frozen=True)
class Settings:
    width: int = 64
    """Channels of every layer."""
    crop: int = 256
    batch: int = 4
    batches_at_once: int = 1
    """How many batches are cut and damaged together. More keep a GPU busy."""
    rate: float | None = None
    """The default is 0.004, or a tenth of that when going on from a model."""
    held_out: float = 0.1

    def __post_init__(self) -> None:
        if self.crop < 2 * MULTIPLE or self.crop % MULTIPLE:
            raise InputError(f"setting crop: must be a multiple of {MULTIPLE}, at least {2 * MULTIPLE}")
        if min(self.width, self.batch, self.batches_at_once) < 1:
            raise InputError("settings width, batch and batches_at_once: must be at least 1")


def batches(atlas: Atlas, settings: Settings) -> Iterator[tuple[Tensor, ...]]:
    while True:
        tensors = damaged(atlas.crops(settings.batch * settings.batches_at_once, settings.crop))
        yield from zip(*(tensor.split(settings.batch) for tensor in tensors), strict=True)


def ink_loss(logits: Tensor, mask: Tensor) -> Tensor:
    """Cross-entropy, and each crop's soft F-measure, so that sparse writing counts as much as dense."""
    ink, axes = logits.sigmoid(), (1, 2, 3)
    slack = 0.01 * mask[0].numel()
    overlap = (2 * (ink * mask).sum(axes) + slack) / (ink.sum(axes) + mask.sum(axes) + slack)
    return functional.binary_cross_entropy_with_logits(logits, mask) + 0.3 * (1 - overlap).mean()


def calibration(atlas: Atlas) -> list[list[np.ndarray]]:
    """Damaged crops of several sizes, as inference would pass them."""
    examples = []
    for size in (3, 4, 5, 4, 4, 4):
        grey, colour, depth, _ = damaged(atlas.crops(size, MULTIPLE * size))
        examples.append([tensor.cpu().numpy() for tensor in (grey.byte(), colour.round().byte(), depth)])
    return examples


def train(run: TrainingRun) -> None:
    settings, device = run.settings(Settings), torch_device(run.device)
    torch.manual_seed(run.seed)
    found = find_masks(run.data)
    taught, held = (found, find_masks(run.dev)) if run.dev else split_by_document(found, settings.held_out, run.seed)
    pages, held_pages = read_masked_pages(taught, run.jobs), read_masked_pages(held, run.jobs)
    start = Model.open(run.start, "inknet") if run.start else None
    config = start.config if start else {"width": settings.width}
    network = build(config).to(memory_format=torch.channels_last)
    if start:
        network.load_state_dict(stored_weights(start))
    schedule = Schedule(steps=1000, rate=settings.rate or (4e-4 if start else 4e-3), optimizer="muon")
    atlas = Atlas(pages, device)
    stream, examples = batches(atlas, settings), calibration(atlas)

    def loss(batch: tuple[Tensor, ...]) -> Tensor:
        network.train(not start)  # a few pages in small batches would spoil a trained network's normalisation
        return ink_loss(network(*batch[:3]).float(), batch[3])

    spent = fit(network, loss, stream, run, schedule)
    model = Model(run.output, "binarize", "inknet", config, (*(start.sources if start else ()), *run.sources))
    export(network, model, examples, AXES, op_types_to_quantize=["Conv", "Relu", "Add", "Resize"])
    engine = onnx_engine(model.file("network.onnx"), run.jobs)
    scores = [
        (p.document, ink_scores(inference.find_ink(engine, p.scan, inference.Settings()), p.ink)) for p in held_pages
    ]
    replace(model, scores={"training": spent, "held_out": summary(scores)}).save()
