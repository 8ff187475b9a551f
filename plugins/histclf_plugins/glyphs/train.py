"""Learns glyphs from images of single letters, and from the words of lines that cut into as many pieces as letters."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import torch
from pydantic import Field
from torch import Tensor
from torch.nn import functional

from histclf_plugins.glyphs.cutting import SIZE, cut_words, glyph_image, network_input
from histclf_plugins.glyphs.network import GlyphNet
from ocrd_histclf.api import InputError, TrainingRun
from ocrd_histclf.domain.letters import letters
from ocrd_histclf.formats.transcribed import find_transcribed, read_transcribed
from ocrd_histclf.formats.transcription import normalise, symbols
from ocrd_histclf.formats.truth import Truth, split_by_document
from ocrd_histclf.imaging.lines import INK, PAPER
from ocrd_histclf.imaging.readings import cut_lines
from ocrd_histclf.runtime.gpu import torch_device
from ocrd_histclf.runtime.model import Model
from ocrd_histclf.training.export import export
from ocrd_histclf.training.inherit import inherit
from ocrd_histclf.training.loop import Schedule, fit
from ocrd_histclf.training.processes import map_in_processes

log = logging.getLogger(__name__)
Labelled = list[tuple[np.ndarray, str]]
Count = Annotated[int, Field(ge=1)]


@dataclass(frozen=True)
class Settings:
    channels: Annotated[tuple[Count, ...], Field(min_length=1)] = (16, 32, 64)
    hidden: Count = 128
    batch: Annotated[int, Field(ge=2)] = 128
    rate: Annotated[float, Field(gt=0)] = 4e-3
    least_count: Count = 1
    """Rarer letters are left out."""


def train(run: TrainingRun) -> None:
    settings, device = run.settings(Settings), torch_device(run.device)
    start = Model.open(run.start, "glyphs") if run.start else None
    truths = _find(run.data)
    truths, held_out = (truths, _find(run.dev)) if run.dev else split_by_document(truths, 0.1, run.seed)
    glyphs, checks = _load(truths, run.jobs), _load(held_out, run.jobs)
    config: dict[str, Any] = {"channels": settings.channels, "hidden": settings.hidden, "letters": []}
    config |= start.config if start else {}
    counts = Counter(letter for _, letter in glyphs)
    if not (common := sorted(letter for letter, count in counts.items() if count >= settings.least_count)):
        raise InputError("no glyphs were found: no word was cut into as many pieces as it has letters")
    config["letters"] = letters = list(dict.fromkeys([*config["letters"], *common]))
    log.info("%d glyphs of %d letters", len(glyphs), len(common))

    torch.manual_seed(run.seed)
    network = GlyphNet(config)
    if start:
        inherit(network, start, len(start.config["letters"]), len(letters))
    images, labels = _arrays(glyphs, letters)
    batches = _batches(torch.from_numpy(images).to(device), torch.from_numpy(labels).to(device), settings.batch)
    schedule = Schedule(3000, settings.rate, "muon")
    scores = fit(network, lambda batch: functional.nll_loss(network(batch[0])[0], batch[1]), batches, run, schedule)

    model = Model(run.output, "recognize", "glyphs", config, [*(start.sources if start else ()), *run.sources])
    examples = [[network_input(images[first::size][:size])] for first, size in ((0, 64), (-1, 1), (0, 500))]
    export(network, model, examples, {"glyphs": {0: "batch"}}, op_types_to_quantize=["Conv", "Relu"])
    if checks:
        scores["held_out_accuracy"] = _accuracy(network, checks[:: len(checks) // 3000 + 1], letters)
        log.info("%.1f %% of the held-out glyphs are named right", scores["held_out_accuracy"])
    replace(model, scores=scores).save()


def _find(folders: Sequence[Path]) -> list[Truth]:
    return [truth for folder in folders for truth in find_transcribed(folder)]


def _load(truths: Sequence[Truth], jobs: int) -> Labelled:
    return [glyph for page in map_in_processes(_labelled, truths, jobs) for glyph in page]


def _labelled(truth: Truth) -> Labelled:
    found: Labelled = []
    for cut in cut_lines(*read_transcribed(truth), SIZE)[0]:
        written = symbols(normalise(cut.line.reading.text)).split() if cut.line.reading else []
        texts = [letters(word) for word in written]
        words = cut_words(cut.image)
        if words and sum(map(len, texts)) == 1:
            words = [[(words[0][0][0], words[-1][-1][1])]]
        for spans, text in zip(words, texts, strict=True) if len(words) == len(texts) else ():
            if len(spans) == len(text):
                found += zip((glyph_image(cut.image, span) for span in spans), text, strict=True)
    return found


def _arrays(glyphs: Labelled, letters: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    codes = {letter: code for code, letter in enumerate(letters)}
    images, labels = zip(*((image, codes[letter]) for image, letter in glyphs if letter in codes), strict=True)
    return np.stack(images), np.array(labels)


def _batches(images: Tensor, labels: Tensor, size: int) -> Iterator[tuple[Tensor, Tensor]]:
    """Glyphs a little scaled, slanted, shifted and faded."""
    upright = torch.eye(2, 3, device=images.device)
    spread = torch.tensor([[0.1, 0.08, 0.04], [0.02, 0.1, 0.08]], device=images.device)
    while True:
        chosen = torch.randint(len(images), (size,), device=images.device)
        glyphs = (images[chosen, None].float() - PAPER) / (INK - PAPER)
        moves = upright + spread * torch.randn(size, 2, 3, device=images.device)
        glyphs = functional.grid_sample(glyphs, functional.affine_grid(moves, glyphs.shape, False), align_corners=False)
        yield glyphs * (0.75 + 0.5 * torch.rand(size, 1, 1, 1, device=images.device)), labels[chosen]


def _accuracy(network: GlyphNet, glyphs: Labelled, letters: Sequence[str]) -> float:
    with torch.no_grad():
        named = network(torch.from_numpy(network_input(np.stack([image for image, _ in glyphs]))))[0].argmax(dim=1)
    return round(
        100 * float(np.mean([letters[code] == true for code, (_, true) in zip(named, glyphs, strict=True)])), 1
    )
