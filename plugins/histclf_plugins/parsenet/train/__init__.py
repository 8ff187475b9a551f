"""Trains the line detector on pages with PAGE or ALTO ground truth."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from typing import Annotated

import torch
from pydantic import Field, PositiveFloat, PositiveInt

from histclf_plugins.parsenet.maps import MULTIPLE, Map
from histclf_plugins.parsenet.network import build
from histclf_plugins.parsenet.train import dataset
from histclf_plugins.parsenet.train.batches import Batch, Windows
from histclf_plugins.parsenet.train.loss import IMPORTANCE, held_out_scores, losses
from ocrd_histclf.api import InputError, TrainingRun
from ocrd_histclf.runtime.gpu import stored_weights
from ocrd_histclf.runtime.model import Model
from ocrd_histclf.training.data import split
from ocrd_histclf.training.export import export
from ocrd_histclf.training.loop import Schedule, begin, fit
from ocrd_histclf.training.models import new_model, starting_model
from ocrd_histclf.training.settings import Named, Share, Widths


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


def train(run: TrainingRun) -> None:
    settings, device, start = run.settings(Settings), begin(run), starting_model(run, "parsenet")
    truths, held = split(run, partial(dataset.find, settings.pages_per_document), settings.held_out)
    pages = dataset.load(truths, settings.groups, settings.collages, run)
    if not any(len(item.spans) for item in pages[0]):
        raise InputError("found no text lines: each image needs a PAGE or ALTO file of the same name, with lines")
    trial_pages = dataset.load(held, {}, 0, run)

    torch.backends.cudnn.benchmark = True
    windows = Windows(*pages, settings.batch, settings.window, device, run.seed)
    trial_windows = Windows(*trial_pages, settings.batch, settings.window, device, 0) if trial_pages[0] else None
    trials = [trial_windows.draw() for _ in range(6)] if trial_windows else []
    config = start.config if start else {"widths": list(settings.widths)}
    network = build(config)
    if start:
        network.load_state_dict(stored_weights(start))
    validate = partial(held_out_scores, network, trials)

    def loss(batch: Batch) -> torch.Tensor:
        return (losses(network(batch.images), batch) * importance).sum()

    importance = torch.tensor([IMPORTANCE[name] for name in Map], device=device)
    steps, rate = (1000, 2e-4) if start else (10000, 3e-3)
    schedule = Schedule(steps, settings.rate or rate, "muon", keep_statistics=bool(start))
    spent = fit(network, loss, windows, run, schedule, validate if trials else None)
    if start and settings.keep:
        _mix_in(network, start, settings.keep)
    model = new_model(run, "segment", "parsenet", config)
    _export(network, model, windows)
    replace(model, scores=(validate() if trials else {}) | spent).save()


def _mix_in(network: torch.nn.Module, other: Model, share: float) -> None:
    state = network.state_dict()
    for name, weights in stored_weights(other).items():
        if weights.is_floating_point():
            state[name].lerp_(weights.float(), share)


def _export(network: torch.nn.Module, model: Model, windows: Windows) -> None:
    """The last layer stays in float: logits and measures have too little in common for one int8 scale."""
    images = [image[None].cpu().numpy() for batch in islice(windows, 24) for image in batch.images[:2]]
    examples = [[image[:, :, n % 2 * MULTIPLE :]] for n, image in enumerate(images)]
    export(
        network,
        model,
        examples,
        {"image": {2: "height", 3: "width"}},
        op_types_to_quantize=["Conv", "Add", "Relu", "Resize"],
        nodes_to_exclude=["/head/Conv"],
        extra_options={"CalibMovingAverage": True, "CalibMovingAverageConstant": 0.05},
    )
