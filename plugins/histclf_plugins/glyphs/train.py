"""Learns glyphs from images of single letters, and from the words of lines that cut into as many pieces as letters."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor
from torch.nn import functional

from histclf_plugins.glyphs.cutting import SIZE, cut_words, glyph_image, network_input
from histclf_plugins.glyphs.network import GlyphNet
from ocrd_histclf.api import InputError
from ocrd_histclf.datasets.ground_truth import Truth, find_transcribed, read_transcribed
from ocrd_histclf.datasets.transcription import normalise, symbols
from ocrd_histclf.domain.letters import letters
from ocrd_histclf.domain.sampling import spread
from ocrd_histclf.kits.line_images import INK, PAPER
from ocrd_histclf.kits.recognition import crop_lines
from ocrd_histclf.runtime.model import Model
from ocrd_histclf.training.augment import Sampler, warped
from ocrd_histclf.training.export import export
from ocrd_histclf.training.loop import Schedule
from ocrd_histclf.training.settings import BatchSize, Widths
from ocrd_histclf.training.trainer import Trainer, load_extended

log = logging.getLogger(__name__)
Labelled = list[tuple[np.ndarray, str]]


@dataclass(frozen=True)
class Settings:
    channels: Widths = (16, 32, 64)
    hidden: PositiveInt = 128
    batch: BatchSize = 128
    rate: PositiveFloat = 4e-3
    least_count: PositiveInt = 1
    """Rarer letters are left out."""


class GlyphTrainer(Trainer[Settings, Truth]):
    stage, method, settings_class = "recognize", "glyphs", Settings
    from_scratch = fine_tuning = Schedule(3000, optimizer="muon")

    def find(self, folders: Sequence[Path]) -> list[Truth]:
        return find_transcribed(folders)

    def load(self, items: Sequence[Truth], held_out: Sequence[Truth]) -> None:
        self.glyphs, self.held_out = ([*chain(*self.read(_labelled, pages))] for pages in (items, held_out))

    def configure(self, start: Mapping[str, Any]) -> dict[str, Any]:
        counts = Counter(letter for _, letter in self.glyphs)
        if not (common := sorted(letter for letter, count in counts.items() if count >= self.settings.least_count)):
            raise InputError("no glyphs were found: no word was cut into as many pieces as it has letters")
        log.info("%d glyphs of %d letters", len(self.glyphs), len(common))
        known = list(dict.fromkeys([*start.get("letters", ()), *common]))
        return {"channels": self.settings.channels, "hidden": self.settings.hidden, **start, "letters": known}

    def build(self) -> GlyphNet:
        return GlyphNet(self.config)

    def load_weights(self, start: Model) -> None:
        load_extended(self.network, start, len(start.config["letters"]), len(self.config["letters"]))

    def batches(self) -> Iterator[tuple[Tensor, Tensor]]:
        self.images, labels = _arrays(self.glyphs, self.config["letters"])
        images, targets = (torch.from_numpy(array).to(self.device) for array in (self.images, labels))
        return _batches(images, targets, self.settings.batch)

    def loss(self, batch: tuple[Tensor, Tensor]) -> Tensor:
        return functional.nll_loss(self.network(batch[0])[0], batch[1])

    def export(self, model: Model) -> None:
        examples = [[network_input(self.images[first::size][:size])] for first, size in ((0, 64), (-1, 1), (0, 500))]
        export(self.network, model, examples, {"glyphs": {0: "batch"}}, op_types_to_quantize=["Conv", "Relu"])

    def score(self, model: Model, spent: Mapping[str, float]) -> dict[str, Any]:
        if not self.held_out:
            return dict(spent)
        images, true = zip(*spread(self.held_out, 3000), strict=True)
        with torch.no_grad():
            codes = self.network(torch.from_numpy(network_input(np.stack(images))))[0].argmax(dim=1).numpy()
        accuracy = round(100 * float(np.mean(np.array(self.config["letters"])[codes] == true)), 1)
        log.info("%.1f %% of the held-out glyphs are named right", accuracy)
        return {**spent, "held_out_accuracy": accuracy}


def _labelled(truth: Truth) -> Labelled:
    found: Labelled = []
    for cut in crop_lines(*read_transcribed(truth), SIZE)[0]:
        written = symbols(normalise(cut.line.reading.text)).split() if cut.line.reading else []
        texts = [letters(word) for word in written]
        words = cut_words(cut.image)
        if words and sum(map(len, texts)) == 1:
            words = [[(words[0][0][0], words[-1][-1][1])]]
        for spans, text in zip(words, texts, strict=True) if len(words) == len(texts) else ():
            if len(spans) == len(text):
                found += zip((glyph_image(cut.image, span) for span in spans), text, strict=True)
    return found


def _arrays(glyphs: Labelled, known: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    codes = {letter: code for code, letter in enumerate(known)}
    images, labels = zip(*((image, codes[letter]) for image, letter in glyphs if letter in codes), strict=True)
    return np.stack(images), np.array(labels)


def _batches(images: Tensor, labels: Tensor, size: int) -> Iterator[tuple[Tensor, Tensor]]:
    """Glyphs a little scaled, slanted, shifted and faded."""
    upright = torch.eye(2, 3, device=images.device)
    spread = torch.tensor([[0.1, 0.08, 0.02 * SIZE], [0.02, 0.1, 0.04 * SIZE]], device=images.device)
    while True:
        chosen = torch.randint(len(images), (size,), device=images.device)
        glyphs = (images[chosen, None].float() - PAPER) / (INK - PAPER)
        moves = upright + spread * torch.randn(size, 2, 3, device=images.device)
        yield warped(glyphs, moves, (SIZE, SIZE)) * Sampler.of(glyphs).uniform(0.75, 1.25), labels[chosen]
