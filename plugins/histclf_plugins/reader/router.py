"""Judges a sample of a page's lines: whether they are handwritten, and how well a model reads them."""

from collections.abc import Iterable, Sequence

import numpy as np

from ocrd_histclf.domain import Reading
from ocrd_histclf.domain.letters import FOREIGN
from ocrd_histclf.domain.text import mean_by_length
from ocrd_histclf.kits.recognition import LineCrop
from ocrd_histclf.runtime.model import Model

MOST_FOREIGN = 0.2
"""A line with a larger share of foreign letters stays with the general model, which alone has learned to mark them."""
LOST, LEAST_GAIN = 0.65, 0.05
"""The general model keeps a page if its mean confidence reaches the first, unless the other gains the second."""
SURE = 0.9
"""From this mean confidence of the general model on, the other is not tried."""
WORTHLESS = 0.25
"""A letter of this confidence adds nothing to the merit of a reading."""


class Router:
    """A linear model on the general recognizer's features of a line."""

    def __init__(self, model: Model) -> None:
        arrays = model.arrays("router")
        self.weights, self.bias = arrays["weights"], float(arrays["bias"][0])

    def is_handwritten(self, reading: Reading) -> bool:
        if reading.features is None or reading.text.count(FOREIGN) > MOST_FOREIGN * len(reading.text):
            return False
        return bool(reading.features @ self.weights + self.bias > 0)

    def handwritten_share(self, readings: Sequence[Reading]) -> float:
        return sum(map(self.is_handwritten, readings)) / max(len(readings), 1)


def is_sure(by_general: Sequence[Reading]) -> bool:
    return (mean_by_length((reading.confidence, len(reading.text)) for reading in by_general) or 0.0) >= SURE


def suits_hands(by_hands: Sequence[Reading], by_general: Sequence[Reading]) -> bool:
    """Whether the model for hands is clearly surer of these lines, or the general one cannot read them."""
    letters = sum(len(reading.text) for reading in by_general)
    right = sum(len(reading.text) * (reading.confidence or 0.0) for reading in by_general)
    return right < LOST * letters or merit(by_hands) > merit(by_general) + LEAST_GAIN * letters


def merit(readings: Iterable[Reading]) -> float:
    """Compares readings of the same lines: it grows with their letters that are likely to be right."""
    return sum(len(reading.text) * ((reading.confidence or 0.0) - WORTHLESS) for reading in readings)


def sample_lines(crops: Sequence[LineCrop], count: int = 8) -> list[LineCrop]:
    """Lines at equal steps through a page's writing. A long one may be drawn twice, and a speck hardly ever is."""
    if not crops:
        return []
    ends = np.cumsum([crop.image.shape[1] for crop in crops])
    return [crops[index] for index in np.searchsorted(ends, (np.arange(count) + 0.5) / count * ends[-1])]
