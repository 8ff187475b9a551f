"""Trains the orientation network on upright pages, which need no other ground truth."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import pi

import numpy as np
import torch
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor
from torch.nn import functional

from histclf_plugins.deskew.network import build
from histclf_plugins.deskew.patches import SIDE, network_input, writing_patches
from ocrd_histclf.api import InputError, TrainingRun
from ocrd_histclf.datasets.ground_truth import Truth, find_truth
from ocrd_histclf.imaging.read import read_scan
from ocrd_histclf.kits.ink import Ink
from ocrd_histclf.runtime.gpu import stored_weights
from ocrd_histclf.runtime.network import onnx_engine
from ocrd_histclf.training.augment import Sampler, grainy, refocused, warped
from ocrd_histclf.training.data import by_document, limit_per_document, read_pages, split
from ocrd_histclf.training.export import export
from ocrd_histclf.training.loop import Schedule, begin, fit
from ocrd_histclf.training.models import new_model, starting_model
from ocrd_histclf.training.settings import BatchSize, Share, Widths

ROOMY = 3 * SIDE // 2
"""The side of a stored patch, from which the network's patches are cut."""


@dataclass(frozen=True)
class Settings:
    widths: Widths = (16, 32, 32, 64, 64, 96, 96, 96)
    batch: BatchSize = 64
    pages: PositiveInt = 3
    """The most pages taken from one document, if there are many documents."""
    patches: PositiveInt = 20
    """The most patches taken from one page."""
    rate: PositiveFloat | None = None
    """The default is 0.004, or a tenth of that when going on from a model."""
    held_out: Share = 0.04


def page_patches(item: Truth, count: int, side: int) -> np.ndarray:
    scan = read_scan(item.image, grey=True)
    return writing_patches(scan, Ink.preview(scan), count, side)


def gather(items: Sequence[Truth], settings: Settings, side: int, run: TrainingRun) -> np.ndarray:
    """From `settings.pages` of each document, or from more where that would give under 500 in all."""
    pages = limit_per_document(items, max(settings.pages, 500 // max(1, len(by_document(items)))))
    found = read_pages(partial(page_patches, count=settings.patches, side=side), pages, run.jobs, run.leave_out)
    return np.concatenate([np.empty((0, side, side), np.uint8), *found])


def batches(patches: Tensor, size: int) -> Iterator[tuple[Tensor, Tensor]]:
    """Patches turned, tilted, scaled and worn, with their number of quarter turns."""
    rand = Sampler(size, patches.device, (SIDE, SIDE))
    uniform, reach = rand.uniform, 0.35 * ROOMY / 2
    while True:
        chosen = patches[torch.randint(len(patches), (size,), device=patches.device), None] / 255
        turns = uniform(0, 4).floor().clamp(max=3)
        angle, zoom = turns * pi / 2 + 0.3 * uniform(-1, 1) ** 3, 1.6 ** uniform(-1, 1)
        across, down = zoom * uniform(0.85, 1.18), zoom * uniform(0.85, 1.18)
        rows = [across * angle.cos(), -across * angle.sin(), uniform(-reach, reach)]
        rows += [down * angle.sin(), down * angle.cos(), uniform(-reach, reach)]
        image = warped(chosen, torch.stack(rows, -1).view(-1, 2, 3), rand.size)
        image = refocused(image, uniform(-0.8, 1)).clamp(0, 1)
        image = torch.lerp(image, ((image - uniform(0.25, 0.55)) * 12).sigmoid(), uniform(-1, 1).clamp(min=0))
        image = grainy(image ** (1.5 ** uniform(-1, 1)) * uniform(0.7, 1.2), uniform(0, 0.06))
        yield image.clamp(0, 1), turns.flatten().long()


def train(run: TrainingRun) -> None:
    settings, device, start = run.settings(Settings), begin(run), starting_model(run, "upright")
    taught, held = split(run, find_truth, settings.held_out)
    patches, unseen = gather(taught, settings, ROOMY, run), gather(held, settings, SIDE, run)
    if not len(patches):
        raise InputError("the training pages show no writing")
    config = start.config if start else {"widths": settings.widths}
    network = build(config)
    if start:
        network.load_state_dict(stored_weights(start))

    def loss(batch: tuple[Tensor, Tensor]) -> Tensor:
        return functional.cross_entropy(network(batch[0]).float(), batch[1], label_smoothing=0.01)

    schedule = Schedule(steps=1000, rate=settings.rate or (4e-4 if start else 4e-3), optimizer="muon")
    spent = fit(network, loss, batches(torch.from_numpy(patches).to(device), settings.batch), run, schedule)
    model = new_model(run, "deskew", "upright", config)
    examples = [[next(batches(torch.from_numpy(patches), size))[0].numpy()] for size in (8, 16, 128)]
    export(network, model, examples, {"patches": {0: "batch"}})
    scores: dict[str, object] = {"training": spent}
    if len(unseen):
        (logits,) = onnx_engine(model.file("network.onnx"), run.jobs)(network_input(unseen[:2000]))
        scores["held_out_patches_upright"] = round(100 * float(np.mean(logits.argmax(axis=1) == 0)), 1)
    replace(model, scores=scores).save()
