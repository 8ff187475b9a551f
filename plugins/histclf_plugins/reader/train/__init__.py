"""`histclf train recognize`: from scratch, or on from a model with new characters added to its alphabet."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch

from histclf_plugins.reader import GENERAL, HANDS
from histclf_plugins.reader.architecture import SHIPPED, Architecture
from histclf_plugins.reader.engine import FEATURES_OF, features_identity
from histclf_plugins.reader.rereading import VOTED
from histclf_plugins.reader.router import Router, suits_hands
from histclf_plugins.reader.routing import MIXED
from histclf_plugins.reader.train.batches import Batch, Batches
from histclf_plugins.reader.train.dataset import Sample, Settings, choose_alphabet, load_lines
from histclf_plugins.reader.train.evaluation import assess, error_rates, read_samples
from histclf_plugins.reader.train.export import write_networks
from histclf_plugins.reader.train.loss import RecognizerModule
from ocrd_histclf.api import InputError, TrainingRun
from ocrd_histclf.api.method import settings_from
from ocrd_histclf.domain.sampling import spread
from ocrd_histclf.formats.settings import read_settings
from ocrd_histclf.runtime.model import Model
from ocrd_histclf.training.loop import Schedule
from ocrd_histclf.training.trainer import Trainer, load_extended

log = logging.getLogger(__name__)
ROUTED_LINES = 48


class ReaderTrainer(Trainer[Settings, Sample]):
    stage, method, settings_class = "recognize", "reader", Settings
    from_scratch, fine_tuning = Schedule(20_000, 2e-3), Schedule(1000, 1e-3)
    network: RecognizerModule

    def __init__(self, run: TrainingRun) -> None:
        super().__init__(run)
        if self.start and self.settings.architecture:
            raise InputError("a model keeps its architecture: give either --from or an architecture")
        chosen = self.start.config["architecture"] if self.start else self.settings.architecture
        self.plan = read_architecture(chosen or "default")

    def find(self, folders: Sequence[Path]) -> list[Sample]:
        return load_lines(self.plan.height, self.settings, self.run, folders)

    def load(self, items: Sequence[Sample], held_out: Sequence[Sample]) -> None:
        if self.start and self.start.path == GENERAL and self.settings.hands != "never":
            self._choose_start(self.start, items)
        known = self.start.config["alphabet"] if self.start else []
        self.alphabet, self.held_out = choose_alphabet(items, known, self.settings.least_count), held_out
        symbols = set(self.alphabet)
        self.samples = [sample for sample in items if symbols.issuperset(sample.text)]
        if not self.samples:
            raise InputError("every line has a character that is rarer than `least_count`")
        added = " ".join(self.alphabet[len(known) :]).strip() or "none"
        log.info("%d lines to learn from, %d held out; new symbols: %s", len(self.samples), len(held_out), added)
        if held_out and self.plan.has_ctc:
            some = spread(held_out, 1200 if self.device.type == "cuda" else 100)
            self.validate = lambda: error_rates(self.network, some)

    def _choose_start(self, general: Model, samples: Sequence[Sample]) -> None:
        """The model for hands if the lines suit it. A model for other handwriting is to vote as that one does."""
        hands, some = Model.open(HANDS), spread(samples, ROUTED_LINES)
        if self.settings.hands == "auto":
            by_general = read_samples(general, some, self.run)
            if Router(hands).handwritten_share(by_general) < MIXED:
                return
            if not suits_hands(read_samples(hands, some, self.run), by_general):
                self.start = replace(general, config={**general.config, VOTED: hands.config[VOTED]})
                return
        log.info("going on from the shipped model for handwriting")
        self.run, self.start = replace(self.run, start=HANDS), hands

    def configure(self, start: Mapping[str, Any]) -> dict[str, Any]:
        return {**start, "architecture": asdict(self.plan), "alphabet": self.alphabet}

    def build(self) -> RecognizerModule:
        torch.backends.cuda.enable_cudnn_sdp(False)  # it would plan anew for each length of text
        module = RecognizerModule(self.config, self.settings.frozen if self.start else 0)
        self.config.pop(FEATURES_OF, None)
        if self.start and module.keeps_features:
            self.config[FEATURES_OF] = features_identity(self.start)
        return module

    def load_weights(self, start: Model) -> None:
        for name, module in (("network", self.network.encoder), ("decoder", self.network.decoder)):
            if module is not None:
                load_extended(module, start, len(start.config["alphabet"]), len(self.alphabet), name)

    def batches(self) -> Batches:
        return Batches(
            self.samples, self.alphabet, self.settings, self.device, self.run.seed, self.plan.sees_whole_line
        )

    def loss(self, batch: Batch) -> torch.Tensor:
        return self.network(batch)

    def export(self, model: Model) -> None:
        write_networks(self.network, model, self.samples)

    def score(self, model: Model, spent: Mapping[str, float]) -> dict[str, Any]:
        """This also adds the calibration to the model's config."""
        calibration, scores = assess(model, spread(self.held_out, 3000 if self.plan.has_ctc else 200), self.run)
        self.config["calibration"] = self.config.get("calibration", {}) | calibration
        return {"lines": len(self.samples), **spent, **scores}


def read_architecture(source: str | Mapping[str, Any]) -> Architecture:
    """From the name of a shipped description, the path of a YAML file, or the settings themselves."""
    if isinstance(source, str):
        shipped = {path.stem: path for path in sorted(SHIPPED.glob("*.yaml"))}
        path = shipped.get(source.strip().lower(), Path(source))
        if not path.is_file():
            raise InputError(f"the architecture {source!r} is neither a file nor one of: {', '.join(shipped)}")
        source = read_settings(path)
    lowered = {key: value.lower() if isinstance(value, str) else value for key, value in source.items()}
    return settings_from(Architecture, lowered)
