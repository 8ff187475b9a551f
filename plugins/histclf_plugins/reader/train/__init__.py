"""`histclf train recognize`: from scratch, or on from a model with new characters added to its alphabet."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial

import torch

from histclf_plugins.reader.architecture import Architecture, read_architecture
from histclf_plugins.reader.train.assessment import assess
from histclf_plugins.reader.train.batches import Batches
from histclf_plugins.reader.train.lines import Sample, choose_alphabet, load_lines
from histclf_plugins.reader.train.loss import Learner
from histclf_plugins.reader.train.settings import Settings
from histclf_plugins.reader.train.validation import error_rates, spread
from histclf_plugins.reader.train.weights import take_over, write_networks
from ocrd_histclf.api import InputError, TrainingRun
from ocrd_histclf.formats.truth import split_by_document
from ocrd_histclf.runtime.gpu import torch_device
from ocrd_histclf.runtime.model import Model
from ocrd_histclf.training.loop import Schedule, fit

log = logging.getLogger(__name__)


def train(run: TrainingRun) -> None:
    settings = run.settings(Settings)
    start = Model.open(run.start, "reader") if run.start else None
    plan = _architecture(settings, start)
    torch_device(run.device)
    learn(run, settings, plan, *_lines(run, settings, plan.height), start)


def learn(
    run: TrainingRun,
    settings: Settings,
    plan: Architecture,
    samples: Sequence[Sample],
    held_out: Sequence[Sample],
    start: Model | None = None,
) -> None:
    """Trains on lines that are already cut, and leaves the model in the run's output."""
    device = torch_device(run.device)
    known = start.config["alphabet"] if start else []
    alphabet = choose_alphabet(samples, known, settings.least_count)
    samples = _written_in(alphabet, samples)
    added = " ".join(alphabet[len(known) :]).strip() or "none"
    log.info("%d lines to learn from, %d held out; new symbols: %s", len(samples), len(held_out), added)

    config = {**(start.config if start else {}), "architecture": asdict(plan), "alphabet": alphabet}
    torch.manual_seed(run.seed)
    torch.backends.cuda.enable_cudnn_sdp(False)  # it would plan anew for each length of text
    learner = Learner(config)
    if start:
        take_over(learner, start)
    learner.to(memory_format=torch.channels_last)
    batches = Batches(samples, alphabet, settings, device, run.seed, varied=plan.sees_whole_line)
    rate = settings.rate or (1e-3 if start else 2e-3)
    schedule = Schedule(1000 if start else 20_000, rate, settings.optimizer, settings.weight_decay)
    validate = partial(error_rates, learner, spread(held_out, 1200 if device.type == "cuda" else 100))
    spent = fit(learner, learner, batches, run, schedule, validate if held_out and plan.has_ctc else None)

    sources = [*(start.sources if start else ()), *run.sources]
    model = Model(run.output, "recognize", "reader", config, sources)
    write_networks(learner.to(memory_format=torch.contiguous_format), model, samples)
    calibration, scores = assess(model, spread(held_out, 3000 if plan.has_ctc else 200), run)
    config["calibration"] = config.get("calibration", {}) | calibration
    replace(model, config=config, scores={"lines": len(samples), **spent, **scores}).save()


def _architecture(settings: Settings, start: Model | None) -> Architecture:
    if start and settings.architecture:
        raise InputError("a model keeps its architecture: give either --from or an architecture")
    return read_architecture(start.config["architecture"] if start else settings.architecture or "default")


def _lines(run: TrainingRun, settings: Settings, height: int) -> tuple[list[Sample], list[Sample]]:
    samples = load_lines(run.data, height, settings, run.jobs)
    if run.dev:
        return samples, load_lines(run.dev, height, settings, run.jobs)
    return split_by_document(samples, 0.1, run.seed)


def _written_in(alphabet: Sequence[str], samples: Sequence[Sample]) -> list[Sample]:
    known = set(alphabet)
    if usable := [sample for sample in samples if known.issuperset(sample.text)]:
        return usable
    raise InputError("every line has a character that is rarer than `least_count`")
