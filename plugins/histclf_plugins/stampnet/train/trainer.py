"""`histclf train stamps`."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file

from histclf_plugins.stampnet import coding
from histclf_plugins.stampnet.inference import StampNetFinder
from histclf_plugins.stampnet.network import StampNet
from histclf_plugins.stampnet.train.composing import Composer
from histclf_plugins.stampnet.train.loss import stamp_loss
from histclf_plugins.stampnet.train.material import gather_marks, load_sheets
from ocrd_histclf.api import InputError, Options, TrainingRun
from ocrd_histclf.evaluation.stamps import Tally, tally
from ocrd_histclf.formats.stamps import MarkedPage, find_marked
from ocrd_histclf.formats.truth import split_by_document
from ocrd_histclf.imaging.read import read_scan
from ocrd_histclf.imaging.stamp_finder import FinderSettings
from ocrd_histclf.runtime.gpu import stored_weights, torch_device
from ocrd_histclf.runtime.model import Model
from ocrd_histclf.training.export import export
from ocrd_histclf.training.loop import Schedule, fit

log = logging.getLogger(__name__)
FAINT_ALARM = 0.15


@dataclass(frozen=True)
class Settings:
    batch: int = 16
    crop: int = 192
    """The side of the pieces of page that are shown, a multiple of 32."""
    rate: float | None = None
    """By default 2e-3 for a new model, and a tenth of that to go on from one."""
    invented: int = 1000
    """How many synthetic stamps to draw."""
    backbone: Path | None = None
    """ResNet-18 weights as safetensors, for the first layers of a new model."""
    threshold: float | None = None
    """The model's least confidence; by default that of the model it goes on from."""

    def __post_init__(self) -> None:
        if self.batch < 2 or self.invented < 1 or self.crop < 64 or self.crop % 32:
            raise InputError("batch must be at least 2, invented at least 1, and crop a multiple of 32 from 64")
        FinderSettings(self.threshold)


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
        except (SafetensorError, KeyError, RuntimeError) as error:
            raise InputError(f"{backbone} does not hold the weights of a ResNet-18: {error}") from error
    return network


def _split(run: TrainingRun) -> tuple[list[MarkedPage], list[MarkedPage]]:
    pages = find_marked(run.data)
    pages, held = (pages, find_marked(run.dev)) if run.dev else split_by_document(pages, 0.1, run.seed)
    return pages, [page for page in held if page.checked]


def _export(network: StampNet, model: Model, pages: Sequence[MarkedPage]) -> None:
    stamped_first = sorted(pages, key=lambda page: page.layout is None)[:160]
    scans = (read_scan(page.image) for page in stamped_first[:: len(stamped_first) // 16 + 1])
    examples = [(coding.network_input(scan, coding.network_scale(scan)),) for scan in scans]
    export(network, model, examples, {"pixels": {2: "height", 3: "width"}})


def _score(model: Model, pages: Sequence[MarkedPage], run: TrainingRun) -> Tally:
    finder, total = StampNetFinder(Options(run.stage, model.path, threads=run.jobs)), Tally()
    for scan, true in map(MarkedPage.read, pages):
        total += tally(true, finder.find_stamps(scan))
    return total


def train(run: TrainingRun) -> None:
    settings, device = run.settings(Settings), torch_device(run.device)
    start = Model.open(run.start, "stampnet") if run.start else None
    torch.manual_seed(run.seed)
    torch.backends.cudnn.benchmark = True
    network = _network(start, settings.backbone).to(memory_format=torch.channels_last)
    pages, held = _split(run)
    suspicious = Options(run.stage, run.start, parameters={"threshold": FAINT_ALARM})
    sheets = load_sheets(pages, run.jobs, StampNetFinder(suspicious) if start else None)
    log.info("%d pages with %d stamps", len(sheets), sum(len(sheet.outlines) for sheet in sheets))
    composer = Composer(
        sheets, gather_marks(sheets, settings.invented, run.seed), settings.batch, settings.crop, device
    )
    del sheets
    directions = torch.from_numpy(coding.DIRECTIONS).to(device)

    def loss(_step: int) -> torch.Tensor:
        with torch.autocast(device.type, enabled=False):
            batch = composer()
        network.train(not start)  # a trained model keeps its batch statistics
        return stamp_loss(network(batch.pixels), batch, directions)

    schedule = Schedule(300 if start else 5000, settings.rate or (2e-4 if start else 2e-3), "muon", clip=5.0)
    spent = fit(network, loss, count(), run, schedule)
    inherited = [source for source in start.sources if source not in run.sources] if start else []
    threshold = settings.threshold or (start.config["threshold"] if start else 0.5)
    model = Model(run.output, "stamps", "stampnet", {"threshold": threshold}, [*inherited, *run.sources])
    _export(network.to(memory_format=torch.contiguous_format), model, pages)
    model.save()
    figures = _score(model, held, run).figures()
    log.info("held out: %s", figures)
    replace(model, scores={"training": spent, "held_out": figures}).save()
