"""Reads held-out lines: to show the error rate during training, and to score and calibrate the finished model."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np
import torch
from rapidfuzz.distance import Levenshtein
from scipy.optimize import isotonic_regression

from histclf_plugins.reader.architecture import network_input
from histclf_plugins.reader.decoding import Decoding
from histclf_plugins.reader.engine import LineReader
from histclf_plugins.reader.train.dataset import Sample
from histclf_plugins.reader.train.loss import RecognizerModule
from ocrd_histclf.api import Options, TrainingRun
from ocrd_histclf.datasets.transcription import fold
from ocrd_histclf.domain import Glyph, Reading, Word
from ocrd_histclf.domain.letters import letters
from ocrd_histclf.evaluation.recognize import TextErrors
from ocrd_histclf.kits.line_images import CentreLine
from ocrd_histclf.kits.recognition import Calibration
from ocrd_histclf.runtime.model import Model

log = logging.getLogger(__name__)
BATCH = 64
LEAST_CASES = 200
EDGES = (0.2, 0.35, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.94, 0.97, 0.99, 0.997)


def error_rates(module: RecognizerModule, samples: Sequence[Sample]) -> dict[str, float]:
    """The CER of the CTC head's best path for each group, in per cent."""
    errors: dict[str, TextErrors] = defaultdict(TextErrors)
    samples = sorted(samples, key=lambda sample: len(sample.columns))
    for first in range(0, len(samples), BATCH):
        batch = samples[first : first + BATCH]
        for sample, text in zip(batch, _read(module, batch), strict=True):
            errors[sample.group].add(fold(sample.text), fold(text))
    return {f"CER {group}": counts.cer for group, counts in sorted(errors.items())}


def _read(module: RecognizerModule, samples: Sequence[Sample]) -> list[str]:
    images = [network_input(sample.image) for sample in samples]
    padded = np.stack([np.pad(image, ((0, 0), (0, 0), (0, images[-1].shape[2] - image.shape[2]))) for image in images])
    frames = module.encoder(torch.from_numpy(padded).to(module.encoder.head.weight.device))[2]
    return ["".join(module.alphabet[code] for code, _ in groupby(path)) for path in frames.argmax(-1).tolist()]


def read_samples(model: Model, samples: Sequence[Sample], run: TrainingRun) -> list[Reading]:
    anywhere = CentreLine(np.eye(2), np.arange(2.0), np.zeros(2), 1.0)
    reader = LineReader(model, Options(run.stage), Decoding(), glyphs=True)
    return reader.read([sample.image for sample in samples], [anywhere] * len(samples))


def assess(model: Model, samples: Sequence[Sample], run: TrainingRun) -> tuple[Calibration, dict[str, Any]]:
    """The curves for which there are enough cases, and the scores to be kept in the model."""
    raw = replace(model, config={**model.config, "calibration": {}})
    readings = read_samples(raw, samples, run)
    errors: dict[str, TextErrors] = defaultdict(TextErrors)
    cases = defaultdict(list)
    for sample, reading in zip(samples, readings, strict=True):
        errors[sample.group].add(fold(sample.text), fold(reading.text))
        for level, confidence, accuracy in confidence_cases(fold(sample.text), reading):
            cases[level].append((confidence, accuracy))
    rates = {group: round(counts.cer, 2) for group, counts in sorted(errors.items())}
    for group, rate in rates.items():
        log.info("CER on held-out lines of %s: %.2f %%", group, rate)
    curves = {level: curve(*np.array(pairs).T) for level, pairs in cases.items() if len(pairs) >= LEAST_CASES}
    return curves, {"held_out_lines": len(samples), "held_out_cer": rates}


def confidence_cases(true: str, reading: Reading) -> Iterator[tuple[str, float | None, float]]:
    if not reading.words:
        return
    yield "line", reading.confidence, Levenshtein.normalized_similarity(true, fold(reading.text))
    yield from _matched("word", reading.words, [fold(word.text) for word in reading.words], true.split())
    glyphs = [glyph for word in reading.words for glyph in word.glyphs]
    yield from _matched("glyph", glyphs, [fold(glyph.text) for glyph in glyphs], letters(true.replace(" ", "")))


def _matched(
    level: str, parts: Sequence[Word | Glyph], texts: list[str], true: list[str]
) -> Iterator[tuple[str, float | None, float]]:
    wrong = {edit.src_pos for edit in Levenshtein.editops(texts, true) if edit.tag != "insert"}
    return ((level, part.confidence, float(index not in wrong)) for index, part in enumerate(parts))


def curve(confidences: np.ndarray, accuracies: np.ndarray) -> list[list[float]]:
    """The mean accuracy in bands of confidence, made to rise."""
    bands = np.searchsorted(EDGES, confidences)
    counts = np.bincount(bands)
    used = counts >= 5
    x, y = (np.bincount(bands, values)[used] / counts[used] for values in (confidences, accuracies))
    return [[0.0, *x.round(4).tolist()], [0.0, *isotonic_regression(y, weights=counts[used]).x.round(4).tolist()]]
