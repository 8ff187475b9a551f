"""CTC prefix beam search over many segments of frames at once, with or without a language model."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

BLANK = 0
HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)
TINY = 1e-150

Scorer = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]
"""From a language model's states and one more symbol for each: the next states, and what to add to the scores."""


@dataclass
class _Beam:
    """Arrays with an entry for each hypothesis."""

    segment: np.ndarray
    digest: np.ndarray
    text: np.ndarray
    length: np.ndarray
    last: np.ndarray
    """The symbol of the last frame."""
    mass: np.ndarray
    lm_score: np.ndarray
    state: np.ndarray
    greedy: np.ndarray
    """Whether this is the best path, which is never dropped."""

    def __getitem__(self, chosen: np.ndarray) -> "_Beam":
        return _Beam(*(array.take(chosen, axis=0) for array in vars(self).values()))


@dataclass(frozen=True)
class BeamSearch:
    width: int
    """Hypotheses for each segment. A text can take two: one that ends in a blank, and one that does not."""
    depth: float = np.inf
    """Hypotheses further behind the best are dropped, in nats."""
    space: int = BLANK
    """The symbol between words, if there should never be two in a row, nor one at an end."""
    scorer: Scorer | None = None

    def __call__(
        self, symbols: np.ndarray, probabilities: np.ndarray, bounds: np.ndarray, states: np.ndarray | None = None
    ) -> list[dict[str, float]]:
        """For each start and stop in `bounds`, the likely texts of those frames, with their probabilities.

        `symbols` and `probabilities` are (frames, alternatives), best first. A text has the character `chr(symbol)` for
        each symbol. `states` are the scorer's before each segment. Probabilities below `TINY` are only proportional.
        """
        count, sizes = len(bounds), bounds[:, 1] - bounds[:, 0]
        numbers, text = np.arange(count), np.zeros((count, sizes.max()), np.uint32)
        beam = _Beam(
            segment=numbers,
            digest=numbers.astype(np.uint64) + HASH_FACTOR,
            text=text,
            length=np.zeros(count, int),
            last=np.full(count, self.space, np.uint32),
            mass=np.ones(count),
            lm_score=np.zeros(count),
            state=np.zeros((count, 0)) if states is None else states,
            greedy=np.ones(count, bool),
        )
        found: list[dict[str, float]] = [defaultdict(float) for _ in numbers]
        for step in range(sizes.max()):
            frames = bounds[beam.segment, 0] + step
            beam = self._pruned(self._extended(beam, symbols[frames], probabilities[frames]))
            over = sizes[beam.segment] == step + 1
            if over.any():
                texts = beam.text[over].view(f"U{text.shape[1]}").ravel().tolist()
                for segment, own, mass in zip(
                    beam.segment[over].tolist(), texts, beam.mass[over].tolist(), strict=True
                ):
                    found[segment][own.strip(chr(self.space))] += mass
                beam = beam[np.flatnonzero(~over)]
        return found

    def _extended(self, beam: _Beam, symbols: np.ndarray, probabilities: np.ndarray) -> _Beam:
        """Every hypothesis with every symbol of its next frame. Paths to the same text add up."""
        parent, rank = np.nonzero(probabilities)
        symbol, last, digest = symbols[parent, rank], beam.last[parent], beam.digest[parent]
        emits = (symbol != BLANK) & (symbol != last)
        digest = np.where(emits, digest * HASH_FACTOR ^ symbol.astype(np.uint64) << np.uint64(20), digest)
        last = np.where((symbol == BLANK) & (last == self.space), last, symbol)
        _, first, group = np.unique(digest * HASH_FACTOR + last, return_index=True, return_inverse=True)
        grown = beam[parent[first]]
        grown.digest, grown.last = digest[first], last[first]
        grown.mass = np.bincount(group, beam.mass[parent] * probabilities[parent, rank])
        grown.greedy = np.bincount(group, beam.greedy[parent] & (rank == 0)) > 0
        new = np.flatnonzero(emits[first])
        grown.text[new, grown.length[new]] = grown.last[new]
        grown.length[new] += 1
        if self.scorer:
            grown.state[new], scores = self.scorer(grown.state[new], grown.last[new])
            grown.lm_score[new] += scores
        return grown

    def _pruned(self, beam: _Beam) -> _Beam:
        score = np.log(beam.mass) + beam.lm_score
        order = np.argsort(beam.segment * 1e4 - score)
        segment, score = beam.segment[order], score[order]
        best = np.searchsorted(segment, segment)
        beam.mass[order[beam.mass[order[best]] < TINY]] /= TINY  # or a long segment would underflow
        kept = (np.arange(len(order)) - best < self.width) & (score > score[best] - self.depth)
        return beam[order[kept | beam.greedy[order]]]
