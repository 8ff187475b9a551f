"""From a network's probabilities to symbols: the best path, beam search, or sampling."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ocrd_histclf.api import InputError


@dataclass(frozen=True)
class Decoding:
    decoding: Literal["greedy", "beam", "plain", "top-k", "top-p"] = "greedy"
    beam: int = 5
    top_k: int = 5
    top_p: float = 0.9
    seed: int = 0
    head: Literal["auto", "ctc", "decoder"] = "auto"
    """Which prediction reads, in a model trained with both. `auto` takes CTC if the model has it."""

    def __post_init__(self) -> None:
        if not (1 <= self.beam <= 100 and self.top_k >= 1 and 0 < self.top_p <= 1 and self.seed >= 0):
            raise InputError("beam must be from 1 to 100, top_k at least 1, top_p in (0, 1], and seed not negative")

    @property
    def samples(self) -> bool:
        return self.decoding not in ("greedy", "beam")

    def draw(self, probabilities: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """One symbol for each row of probabilities."""
        order = np.argsort(-probabilities, axis=1, kind="stable")
        ranked = np.take_along_axis(probabilities, order, axis=1).astype(float)
        if self.decoding == "top-k":
            ranked[:, self.top_k :] = 0
        elif self.decoding == "top-p":
            ranked[ranked.cumsum(axis=1) - ranked >= self.top_p] = 0
        totals = ranked.cumsum(axis=1)
        ranks = (totals < random.random((len(totals), 1)) * totals[:, -1:]).sum(axis=1)
        return order[np.arange(len(order)), ranks]


@dataclass(frozen=True, eq=False)
class Decoded:
    codes: np.ndarray
    columns: np.ndarray
    """Where each symbol lies in the network's input."""
    probabilities: np.ndarray
    frames: np.ndarray
    """(frames, symbols): the alternatives as CTC probabilities."""
