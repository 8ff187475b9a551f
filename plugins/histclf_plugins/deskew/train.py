"""Trains the orientation network on upright pages, which need no other ground truth."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from math import pi

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from histclf_plugins.deskew.network import build
from histclf_plugins.deskew.patches import SIDE, network_input, writing_patches
from ocrd_histclf.api import InputError, TrainingRun
from ocrd_histclf.formats.truth import Truth, find_truth, split_by_document
from ocrd_histclf.imaging.ink import Ink
from ocrd_histclf.imaging.read import read_scan
from ocrd_histclf.runtime.gpu import stored_weights, torch_device
from ocrd_histclf.runtime.model import Model
from ocrd_histclf.runtime.network import onnx_engine
from ocrd_histclf.training.export import export
from ocrd_histclf.training.loop import Schedule, fit

ROOMY = 3 * SIDE // 2
"""The side of a stored patch, from which the network's patches are cut."""


@dataclass(frozen=True)
class Settings:
    widths: tuple[int, ...] = (16, 32, 32, 64, 64, 96, 96, 96)
    batch: int = 64
    pages: int = 3
    """The most pages taken from one document, if there are many documents."""
    patches: int = 20
    """The most patches taken from one page."""
    rate: float | None = None
    """The default is 0.004, or a tenth of that when going on from a model."""
    held_out: float = 0.04


def spread(items: Sequence[Truth], most: int) -> list[Truth]:
    """Evenly spaced pages of each document: `most`, or more where that would give under 500 in all."""
    documents = defaultdict(list)
    for item in items:
        documents[item.document].append(item)
    most = max(most, 500 // max(1, len(documents)))
    return [page for pages in documents.values() for page in pages[:: -(-len(pages) // most)]]


def page_patches(item: Truth, count: int, side: int) -> np.ndarray:
    scan = read_scan(item.image, grey=True)
    return writing_patches(scan, Ink.survey(scan), count, side)


def gather(items: Sequence[Truth], settings: Settings, side: int, jobs: int) -> np.ndarray:
    with ThreadPoolExecutor(jobs) as pool:
        found = pool.map(partial(page_patches, count=settings.patches, side=side), spread(items, settings.pages))
        return np.concatenate([np.empty((0, side, side), np.uint8), *found])


def batches(patches: Tensor, size: int) -> Iterator[tuple[Tensor, Tensor]]:
    """Patches turned, tilted, scaled and worn, with their number of quarter turns."""

    def uniform(low: float, high: float) -> Tensor:
        return torch.empty(size, 1, 1, 1, device=patches.device).uniform_(low, high)

    while True:
        chosen = patches[torch.randint(len(patches), (size,), device=patches.device), None] / 255
        turns = uniform(0, 4).floor().clamp(max=3)
        angle, zoom = turns * pi / 2 + 0.3 * uniform(-1, 1) ** 3, SIDE / ROOMY * 1.6 ** uniform(-1, 1)
        across, down = zoom * uniform(0.85, 1.18), zoom * uniform(0.85, 1.18)
        rows = [across * angle.cos(), -across * angle.sin(), uniform(-0.35, 0.35)]
        rows += [down * angle.sin(), down * angle.cos(), uniform(-0.35, 0.35)]
        grid = functional.affine_grid(torch.stack(rows, -1).view(-1, 2, 3), [size, 1, SIDE, SIDE], align_corners=False)
        image = functional.grid_sample(chosen, grid, align_corners=False)
        image = torch.lerp(image, functional.avg_pool2d(image, 3, 1, 1), uniform(-0.8, 1)).clamp(0, 1)
        image = torch.lerp(image, ((image - uniform(0.25, 0.55)) * 12).sigmoid(), uniform(-1, 1).clamp(min=0))
        image = image ** (1.5 ** uniform(-1, 1)) * uniform(0.7, 1.2) + torch.randn_like(image) * uniform(0, 0.06)
        yield image.clamp(0, 1), turns.flatten().long()


def train(run: TrainingRun) -> None:
    settings, device = run.settings(Settings), torch_device(run.device)
    torch.manual_seed(run.seed)
    found = find_truth(run.data)
    taught, held = (found, find_truth(run.dev)) if run.dev else split_by_document(found, settings.held_out, run.seed)
    patches = gather(taught, settings, ROOMY, run.jobs)
    if not len(patches):
        raise InputError("the training pages show no writing")
    start = Model.open(run.start, "upright") if run.start else None
    config = start.config if start else {"widths": settings.widths}
    network = build(config).to(memory_format=torch.channels_last)
    if start:
        network.load_state_dict(stored_weights(start))

    def loss(batch: tuple[Tensor, Tensor]) -> Tensor:
        return functional.cross_entropy(network(batch[0]).float(), batch[1], label_smoothing=0.01)

    schedule = Schedule(steps=1000, rate=settings.rate or (4e-4 if start else 4e-3), optimizer="muon")
    spent = fit(network, loss, batches(torch.from_numpy(patches).to(device), settings.batch), run, schedule)
    model = Model(run.output, "deskew", "upright", config, (*(start.sources if start else ()), *run.sources))
    examples = [[next(batches(torch.from_numpy(patches), size))[0].numpy()] for size in (8, 16, 128)]
    export(network, model, examples, {"patches": {0: "batch"}})
    scores: dict[str, object] = {"training": spent}
    if len(unseen := gather(held, settings, SIDE, run.jobs)):
        (logits,) = onnx_engine(model.file("network.onnx"), run.jobs)(network_input(unseen[:2000]))
        scores["held_out_patches_upright"] = round(100 * float(np.mean(logits.argmax(axis=1) == 0)), 1)
    replace(model, scores=scores).save()
