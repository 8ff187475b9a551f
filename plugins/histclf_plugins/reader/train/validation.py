"""The error rate on held-out lines, shown while training runs."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

import numpy as np
import torch

from histclf_plugins.reader.inputs import network_input
from histclf_plugins.reader.train.dataset import Sample
from histclf_plugins.reader.train.loss import Learner
from ocrd_histclf.datasets.transcription import fold
from ocrd_histclf.evaluation.recognize import TextErrors

BATCH = 64


def error_rates(learner: Learner, samples: Sequence[Sample]) -> dict[str, float]:
    """The CER of the CTC head's best path for each group, in per cent."""
    errors: dict[str, TextErrors] = defaultdict(TextErrors)
    samples = sorted(samples, key=lambda sample: len(sample.columns))
    for first in range(0, len(samples), BATCH):
        batch = samples[first : first + BATCH]
        for sample, text in zip(batch, _read(learner, batch), strict=True):
            errors[sample.group].add(fold(sample.text), fold(text))
    return {f"CER {group}": counts.cer for group, counts in sorted(errors.items())}


def _read(learner: Learner, samples: Sequence[Sample]) -> list[str]:
    images = [network_input(sample.image) for sample in samples]
    padded = np.stack([np.pad(image, ((0, 0), (0, 0), (0, images[-1].shape[2] - image.shape[2]))) for image in images])
    frames = learner.encoder(torch.from_numpy(padded).to(learner.encoder.head.weight.device))[2]
    return ["".join(learner.alphabet[code] for code, _ in groupby(path)) for path in frames.argmax(-1).tolist()]
