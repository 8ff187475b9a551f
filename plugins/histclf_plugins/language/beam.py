"""CTC prefix beam search with an n-gram model, over all the doubtful stretches of a page at once."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from histclf_plugins.language.ngrams import NGrams

BLANK, SPACE = 0, ord(" ")
WIDTH = 20
"""Hypotheses for each stretch. A text counts twice while it may or may not have reached a blank."""
DEPTH = 8.0
"""Hypotheses further behind the best are dropped, in nats."""
WEIGHT, BONUS = 0.5, 1.0
"""Of the language model against the recognizer, and what each symbol gets back for its cost there."""
MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass
class Beam:
    stretch: np.ndarray
    digest: np.ndarray
    text: np.ndarray
    length: np.ndarray
    last: np.ndarray
    """The symbol of the last frame. A space lasts through blanks, so that there are never two."""
    mass: np.ndarray
    fluency: np.ndarray
    state: np.ndarray
    greedy: np.ndarray
    """Whether this is the recognizer's own best path, which is never dropped."""

    def __getitem__(self, chosen: np.ndarray) -> "Beam":
        return Beam(*(array.take(chosen, axis=0) for array in vars(self).values()))


def search(
    points: np.ndarray, probabilities: np.ndarray, bounds: np.ndarray, model: NGrams | None, states: np.ndarray
) -> list[dict[str, float]]:
    """For each row of `bounds`, the likely texts of the frames from its start to its stop, with their probabilities.

    `points` and `probabilities` are (frames, alternatives), best first; `states` are the model's before each stretch.
    """
    count, sizes = len(bounds), bounds[:, 1] - bounds[:, 0]
    numbers, text = np.arange(count), np.zeros((count, sizes.max()), np.uint32)
    beam = Beam(
        *(numbers, numbers.astype(np.uint64) + MIXER, text, np.zeros(count, int), np.full(count, SPACE, np.uint32)),
        *(np.ones(count), np.zeros(count), states, np.ones(count, bool)),
    )
    found: list[dict[str, float]] = [defaultdict(float) for _ in numbers]
    for step in range(sizes.max()):
        frames = bounds[beam.stretch, 0] + step
        beam = _pruned(_grown(beam, points[frames], probabilities[frames], model))
        over = sizes[beam.stretch] == step + 1
        if over.any():
            texts = beam.text[over].view(f"U{text.shape[1]}").ravel().tolist()
            for stretch, reading, mass in zip(
                beam.stretch[over].tolist(), texts, beam.mass[over].tolist(), strict=True
            ):
                found[stretch][reading.strip()] += mass
            beam = beam[np.flatnonzero(~over)]
    return found


def _grown(beam: Beam, points: np.ndarray, probabilities: np.ndarray, model: NGrams | None) -> Beam:
    """Every hypothesis with every symbol of its next frame. Paths to the same text add up."""
    parent, rank = np.nonzero(probabilities)
    point, last = points[parent, rank], beam.last[parent]
    emits = (point != BLANK) & (point != last)
    digest = np.where(
        emits, beam.digest[parent] * MIXER ^ point.astype(np.uint64) << np.uint64(20), beam.digest[parent]
    )
    last = np.where((point == BLANK) & (last == SPACE), last, point)
    _, first, group = np.unique(digest * MIXER + last, return_index=True, return_inverse=True)
    grown = beam[parent[first]]
    grown.digest, grown.last = digest[first], last[first]
    grown.mass = np.bincount(group, beam.mass[parent] * probabilities[parent, rank])
    grown.greedy = np.bincount(group, beam.greedy[parent] & (rank == 0)) > 0
    new = np.flatnonzero(emits[first])
    grown.text[new, grown.length[new]] = grown.last[new]
    grown.length[new] += 1
    if model:
        grown.state[new], fluency = model.advance(grown.state[new], grown.last[new])
        grown.fluency[new] += WEIGHT * fluency + BONUS
    return grown


def _pruned(beam: Beam) -> Beam:
    score = np.log(beam.mass) + beam.fluency
    order = np.argsort(beam.stretch * 1e4 - score)
    stretch, score = beam.stretch[order], score[order]
    best = np.searchsorted(stretch, stretch)
    return beam[order[(np.arange(len(order)) - best < WIDTH) & (score > score[best] - DEPTH) | beam.greedy[order]]]
