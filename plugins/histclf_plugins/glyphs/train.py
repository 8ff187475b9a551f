"""Learns glyphs from images of single letters, and from the words of lines that cut into as many pieces as letters."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor
from torch.nn import functional

from histclf_plugins.glyphs.cutting import SIZE, cut_words, glyph_image, network_input
from histclf_plugins.glyphs.network import GlyphNet
from ocrd_histclf.api import InputError, TrainingRun
from ocrd_histclf.datasets.ground_truth import Truth, find_transcribed, read_transcribed
from ocrd_histclf.datasets.transcription import normalise, symbols
from ocrd_histclf.domain.letters import letters
from ocrd_histclf.domain.sampling import spread
from ocrd_histclf.kits.line_images import INK, PAPER
from ocrd_histclf.kits.recognition import crop_lines
from ocrd_histclf.training.augment import Sampler, warped
from ocrd_histclf.training.data import read_pages, split
from ocrd_histclf.training.export import export
from ocrd_histclf.training.inherit import inherit
from ocrd_histclf.training.loop import Schedule, begin, fit
from ocrd_histclf.training.models import new_model, starting_model
from ocrd_histclf.training.settings import BatchSize, Widths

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


def train(run: TrainingRun) -> None:
    settings, device, start = run.settings(Settings), begin(run), starting_model(run, "glyphs")
    glyphs, checks = (_load(truths, run) for truths in split(run, find_transcribed))
    config: dict[str, Any] = {"channels": settings.channels, "hidden": settings.hidden, "letters": []}
    config |= start.config if start else {}
    counts = Counter(letter for _, letter in glyphs)
    if not (common := sorted(letter for letter, count in counts.items() if count >= settings.least_count)):
        raise InputError("no glyphs were found: no word was cut into as many pieces as it has letters")
    config["letters"] = known = list(dict.fromkeys([*config["letters"], *common]))
    log.info("%d glyphs of %d letters", len(glyphs), len(common))

    network = GlyphNet(config)
    if start:
        inherit(network, start, len(start.config["letters"]), len(known))
    images, labels = _arrays(glyphs, known)
    batches = _batches(torch.from_numpy(images).to(device), torch.from_numpy(labels).to(device), settings.batch)
    schedule = Schedule(3000, settings.rate, "muon")
    scores = fit(network, lambda batch: functional.nll_loss(network(batch[0])[0], batch[1]), batches, run, schedule)

    model = new_model(run, "recognize", "glyphs", config)
    examples = [[network_input(images[first::size][:size])] for first, size in ((0, 64), (-1, 1), (0, 500))]
    export(network, model, examples, {"glyphs": {0: "batch"}}, op_types_to_quantize=["Conv", "Relu"])
    if checks:
        scores["held_out_accuracy"] = _accuracy(network, spread(checks, 3000), known)
        log.info("%.1f %% of the held-out glyphs are named right", scores["held_out_accuracy"])
    replace(model, scores=scores).save()


def _load(truths: Sequence[Truth], run: TrainingRun) -> Labelled:
    return [glyph for page in read_pages(_labelled, truths, run.jobs, run.leave_out) for glyph in page]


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


def _accuracy(network: GlyphNet, glyphs: Labelled, known: Sequence[str]) -> float:
    with torch.no_grad():
        named = network(torch.from_numpy(network_input(np.stack([image for image, _ in glyphs]))))[0].argmax(dim=1)
    right = sum(known[code] == true for code, (_, true) in zip(named, glyphs, strict=True))
    return round(100 * right / len(glyphs), 1)
