"""Trains the orientation network on upright pages, which need no other ground truth."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from math import pi
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor
from torch.nn import functional

from histclf_plugins.deskew.inference import SIDE, network_input, writing_patches
from histclf_plugins.deskew.network import build
from ocrd_histclf.api import InputError
from ocrd_histclf.datasets.ground_truth import Truth, find_truth
from ocrd_histclf.imaging.read import read_scan
from ocrd_histclf.kits.ink import Ink
from ocrd_histclf.runtime.model import Model
from ocrd_histclf.runtime.network import onnx_engine
from ocrd_histclf.training.augment import Sampler, grainy, refocused, warped
from ocrd_histclf.training.data import by_document, limit_per_document
from ocrd_histclf.training.export import export
from ocrd_histclf.training.loop import Schedule
from ocrd_histclf.training.settings import BatchSize, Share, Widths
from ocrd_histclf.training.trainer import Trainer

STORED_SIDE = 3 * SIDE // 2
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


def batches(patches: Tensor, size: int) -> Iterator[tuple[Tensor, Tensor]]:
    """Patches turned, tilted, scaled and degraded, with their number of quarter turns."""
    rand = Sampler(size, patches.device, (SIDE, SIDE))
    uniform, reach = rand.uniform, 0.35 * STORED_SIDE / 2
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


class UprightTrainer(Trainer[Settings, Truth]):
    stage, method, settings_class = "deskew", "upright", Settings
    from_scratch, fine_tuning = Schedule(1000, 4e-3, "muon"), Schedule(1000, 4e-4, "muon")

    def find(self, folders: Sequence[Path]) -> list[Truth]:
        return find_truth(folders)

    def load(self, items: Sequence[Truth], held_out: Sequence[Truth]) -> None:
        self.patches = torch.from_numpy(self._patches(items, STORED_SIDE))
        self.held_out = self._patches(held_out, SIDE)[:2000]
        if not len(self.patches):
            raise InputError("the training pages show no writing")

    def _patches(self, items: Sequence[Truth], side: int) -> np.ndarray:
        """From `settings.pages` of each document, or from more where that would give under 500 in all."""
        pages = limit_per_document(items, max(self.settings.pages, 500 // max(1, len(by_document(items)))))
        found = self.read(partial(page_patches, count=self.settings.patches, side=side), pages)
        return np.concatenate([np.empty((0, side, side), np.uint8), *found])

    def configure(self, start: Mapping[str, Any]) -> dict[str, Any]:
        return {"widths": self.settings.widths, **start}

    def build(self) -> torch.nn.Module:
        return build(self.config)

    def batches(self) -> Iterator[tuple[Tensor, Tensor]]:
        return batches(self.patches.to(self.device), self.settings.batch)

    def loss(self, batch: tuple[Tensor, Tensor]) -> Tensor:
        return functional.cross_entropy(self.network(batch[0]).float(), batch[1], label_smoothing=0.01)

    def export(self, model: Model) -> None:
        examples = [[next(batches(self.patches, size))[0].numpy()] for size in (8, 16, 128)]
        export(self.network, model, examples, {"patches": {0: "batch"}})

    def score(self, model: Model, spent: Mapping[str, float]) -> dict[str, Any]:
        if not len(self.held_out):
            return {"training": spent}
        (logits,) = onnx_engine(model.file("network.onnx"), self.run.jobs)(network_input(self.held_out))
        return {"training": spent, "held_out_patches_upright": round(100 * float(np.mean(logits.argmax(1) == 0)), 1)}
