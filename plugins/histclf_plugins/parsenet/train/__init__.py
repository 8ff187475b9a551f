"""Trains the line detector on pages with PAGE or ALTO ground truth."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice

import numpy as np
import torch
from torch.nn import functional

from histclf_plugins.parsenet.maps import MULTIPLE, Map
from histclf_plugins.parsenet.network import build
from histclf_plugins.parsenet.train import dataset
from histclf_plugins.parsenet.train.batches import Batch, Windows
from ocrd_histclf.api import InputError, TrainingRun
from ocrd_histclf.formats.truth import find_truth, split_by_document
from ocrd_histclf.runtime.gpu import stored_weights, torch_device
from ocrd_histclf.runtime.model import Model
from ocrd_histclf.training.export import export
from ocrd_histclf.training.loop import Schedule, fit

IMPORTANCE = {
    **{Map.CORE: 4.0, Map.END: 4.0, Map.TEXT: 0.5, Map.BORDER: 0.5, Map.PICTURE: 0.5},
    **{Map.UPWARD: 0.5, Map.DOWNWARD: 0.5, Map.ABOVE: 1.5, Map.BELOW: 1.5, Map.SIZE: 1.0, Map.BASELINE: 1.5},
}


@dataclass(frozen=True)
class Settings:
    widths: tuple[int, int, int, int, int] = (32, 64, 96, 128, 128)
    """Channels at strides 2 to 32, for a new network."""
    window: int = 384
    batch: int = 4
    rate: float | None = None
    """By default 0.003 for a new network and 0.0002 to go on from one."""
    pages_per_document: int = 1000
    collages: float = 0.1
    """The share of windows from pasted pages."""
    groups: Mapping[str, float] = field(default_factory=dict)
    """The share of windows for each `group` in documents.csv."""
    held_out: float = 0.1
    keep: float = 0.0
    """The share of the starting model's weights to mix back in at the end, so that less is forgotten."""

    def __post_init__(self) -> None:
        if self.window < 2 * MULTIPLE or self.window % MULTIPLE:
            raise InputError(f"setting window: must be a multiple of {MULTIPLE}, from {2 * MULTIPLE} on")
        if min(self.batch, self.pages_per_document, *self.widths) < 1:
            raise InputError("the settings batch, pages_per_document and widths must be at least 1")
        if not (all(0 <= share < 1 for share in (self.collages, self.held_out, self.keep))):
            raise InputError("the settings collages, held_out and keep must be from 0 to below 1")


def train(run: TrainingRun) -> None:
    settings, device = run.settings(Settings), torch_device(run.device)
    start = Model.open(run.start, "parsenet") if run.start else None
    truths = dataset.usable(find_truth(run.data), settings.pages_per_document)
    if run.dev:
        held = dataset.usable(find_truth(run.dev), settings.pages_per_document)
    else:
        truths, held = split_by_document(truths, settings.held_out, run.seed)
    pages = dataset.load(truths, settings.groups, settings.collages, run.jobs)
    if not any(len(item.spans) for item in pages[0]):
        raise InputError("found no text lines: each image needs a PAGE or ALTO file of the same name, with lines")
    trial_pages = dataset.load(held, {}, 0, run.jobs)

    torch.manual_seed(run.seed)
    torch.backends.cudnn.benchmark = True
    windows = Windows(*pages, settings.batch, settings.window, device, run.seed)
    trial_windows = Windows(*trial_pages, settings.batch, settings.window, device, 0) if trial_pages[0] else None
    trials = [trial_windows.draw() for _ in range(6)] if trial_windows else []
    config = start.config if start else {"widths": list(settings.widths)}
    network = build(config).to(memory_format=torch.channels_last)
    if start:
        network.load_state_dict(stored_weights(start))
    validate = partial(_held_out_scores, network, trials)

    def loss(batch: Batch) -> torch.Tensor:
        network.train(not start)  # a few pages in small batches would spoil the statistics of a trained network
        return (losses(network(batch.images), batch) * importance).sum()

    importance = torch.tensor([IMPORTANCE[name] for name in Map], device=device)
    steps, rate = (1000, 2e-4) if start else (10000, 3e-3)
    schedule = Schedule(steps, settings.rate or rate, "muon")
    spent = fit(network, loss, windows, run, schedule, validate if trials else None)
    if start and settings.keep:
        _mix_in(network, start, settings.keep)
    sources = [*(start.sources if start else ()), *run.sources]
    model = Model(run.output, "segment", "parsenet", config, [s for n, s in enumerate(sources) if s not in sources[:n]])
    _export(network, model, windows)
    replace(model, scores=(validate() if trials else {}) | spent).save()


def _mix_in(network: torch.nn.Module, other: Model, share: float) -> None:
    state = network.state_dict()
    for name, weights in stored_weights(other).items():
        if weights.is_floating_point():
            state[name].lerp_(weights.float(), share)


def losses(maps: torch.Tensor, batch: Batch) -> torch.Tensor:
    """For each map: cross-entropy over all cells, or the mean absolute error inside lines."""
    maps, split = maps.float(), Map.ABOVE
    wrong = functional.binary_cross_entropy_with_logits(
        maps[:, :split], batch.targets[:, :split], batch.weights[:, :split], reduction="none"
    )
    off = (maps[:, split:] - batch.targets[:, split:]).abs() * batch.weights[:, split:]
    return torch.cat([wrong.mean((0, 2, 3)), off.mean((0, 2, 3)) / batch.weights[:, split:].mean().clamp(min=0.05)])


@torch.no_grad()
def _held_out_scores(network: torch.nn.Module, trials: Sequence[Batch]) -> dict[str, float]:
    """The F-measure of the cells of line cores, and the relative error of the lines' size."""
    sums = np.zeros(4)
    for trial in trials:
        batch = Batch(*(part.to(next(network.parameters()).device) for part in trial))
        maps, weights = network(batch.images), batch.weights
        found, true = maps[:, Map.CORE] > 0, batch.targets[:, Map.CORE] > 0.5
        counted, off = weights[:, Map.CORE] > 0, (maps - batch.targets).abs() * weights
        parts = 2 * (found & true) * counted, (found.int() + true) * counted, off[:, Map.SIZE], weights[:, Map.SIZE]
        sums += [float(part.sum()) for part in parts]
    return {"core_f": round(100 * sums[0] / max(sums[1], 1), 2), "size_error": round(sums[2] / max(sums[3], 1), 4)}


def _export(network: torch.nn.Module, model: Model, windows: Windows) -> None:
    """The last layer stays in float: logits and measures have too little in common for one int8 scale."""
    images = [image[None].cpu().numpy() for batch in islice(windows, 24) for image in batch.images[:2]]
    examples = [[image[:, :, n % 2 * MULTIPLE :]] for n, image in enumerate(images)]
    network.to(memory_format=torch.contiguous_format)
    export(
        network,
        model,
        examples,
        {"image": {2: "height", 3: "width"}},
        op_types_to_quantize=["Conv", "Add", "Relu", "Resize"],
        nodes_to_exclude=["/head/Conv"],
        extra_options={"CalibMovingAverage": True, "CalibMovingAverageConstant": 0.05},
    )
