"""From a network's probabilities to symbols: the best path, beam search, or sampling."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np


@dataclass(frozen=True)
class Decoding:
    decoding: Literal["greedy", "beam", "plain", "top-k", "top-p"] = "greedy"
    """The best path, beam search, or one of three ways to sample."""
    beam: int = field(default=5, metadata={"ge": 1, "le": 100})
    """The width of the beam search."""
    top_k: int = field(default=5, metadata={"ge": 1})
    """`top-k` samples from so many symbols."""
    top_p: float = field(default=0.9, metadata={"gt": 0, "le": 1})
    """`top-p` samples from the best symbols that have this probability together."""
    seed: int = field(default=0, metadata={"ge": 0})
    """For sampling."""
    head: Literal["auto", "ctc", "decoder"] = "auto"
    """Which prediction reads, in a model trained with both. `auto` takes CTC if the model has it."""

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
