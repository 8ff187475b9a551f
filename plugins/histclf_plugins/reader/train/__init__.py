"""`histclf train recognize`: from scratch, or on from a model with new characters added to its alphabet."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial

import torch

from histclf_plugins.reader.architecture import Architecture, read_architecture
from histclf_plugins.reader.train.assessment import assess
from histclf_plugins.reader.train.batches import Batches
from histclf_plugins.reader.train.dataset import Sample, choose_alphabet, load_lines
from histclf_plugins.reader.train.loss import Learner
from histclf_plugins.reader.train.settings import Settings
from histclf_plugins.reader.train.validation import error_rates
from histclf_plugins.reader.train.weights import take_over, write_networks
from ocrd_histclf.api import InputError, TrainingRun
from ocrd_histclf.domain.sampling import spread
from ocrd_histclf.runtime.gpu import torch_device
from ocrd_histclf.runtime.model import Model
from ocrd_histclf.training.data import split
from ocrd_histclf.training.loop import Schedule, begin, fit
from ocrd_histclf.training.models import new_model, starting_model

log = logging.getLogger(__name__)


def train(run: TrainingRun) -> None:
    settings = run.settings(Settings)
    start = starting_model(run, "reader")
    plan = _architecture(settings, start)
    torch_device(run.device)
    learn(run, settings, plan, *split(run, partial(load_lines, plan.height, settings, run)), start)


def learn(
    run: TrainingRun,
    settings: Settings,
    plan: Architecture,
    samples: Sequence[Sample],
    held_out: Sequence[Sample],
    start: Model | None = None,
) -> None:
    """Trains on lines that are already cut, and leaves the model in the run's output."""
    device = begin(run)
    known = start.config["alphabet"] if start else []
    alphabet = choose_alphabet(samples, known, settings.least_count)
    samples = _written_in(alphabet, samples)
    added = " ".join(alphabet[len(known) :]).strip() or "none"
    log.info("%d lines to learn from, %d held out; new symbols: %s", len(samples), len(held_out), added)

    config = {**(start.config if start else {}), "architecture": asdict(plan), "alphabet": alphabet}
    torch.backends.cuda.enable_cudnn_sdp(False)  # it would plan anew for each length of text
    learner = Learner(config)
    if start:
        take_over(learner, start)
    batches = Batches(samples, alphabet, settings, device, run.seed, varied=plan.sees_whole_line)
    rate = settings.rate or (1e-3 if start else 2e-3)
    schedule = Schedule(1000 if start else 20_000, rate, settings.optimizer, settings.weight_decay)
    validate = partial(error_rates, learner, spread(held_out, 1200 if device.type == "cuda" else 100))
    spent = fit(learner, learner, batches, run, schedule, validate if held_out and plan.has_ctc else None)

    model = new_model(run, "recognize", "reader", config)
    write_networks(learner, model, samples)
    calibration, scores = assess(model, spread(held_out, 3000 if plan.has_ctc else 200), run)
    config["calibration"] = config.get("calibration", {}) | calibration
    replace(model, config=config, scores={"lines": len(samples), **spent, **scores}).save()


def _architecture(settings: Settings, start: Model | None) -> Architecture:
    if start and settings.architecture:
        raise InputError("a model keeps its architecture: give either --from or an architecture")
    return read_architecture(start.config["architecture"] if start else settings.architecture or "default")


def _written_in(alphabet: Sequence[str], samples: Sequence[Sample]) -> list[Sample]:
    known = set(alphabet)
    if usable := [sample for sample in samples if known.issuperset(sample.text)]:
        return usable
    raise InputError("every line has a character that is rarer than `least_count`")
