"""Candidates from a recognizer's lattices: lines are cut at sure spaces, and uncertain pieces are searched."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
from rapidfuzz.distance import Levenshtein

from histclf_plugins.language.ngrams import NGrams
from histclf_plugins.language.page_text import PageText, Span
from histclf_plugins.language.spelling import code_points, decomposed
from ocrd_histclf.domain.letters import normalised_form
from ocrd_histclf.domain.text import Lattice
from ocrd_histclf.kits.ctc import BLANK, BeamSearch

SPACE = ord(" ")
BEAM_WIDTH, BEAM_DEPTH = 20, 8.0
LEAST_PROBABILITY = 0.002
"""Less likely symbols are left out."""
SURE_SPACE = 0.97
LONG, TOO_LONG = 36, 160
"""In frames: a piece this long ends at the next space, sure or not; one that is too long is left as it is."""


def lattice_candidates(page_text: PageText, lines: Sequence[int], model: NGrams | None) -> list[Span]:
    spans, frames, bounds, offset = [], [], [], 0
    for line in lines:
        lattice = page_text.readings[line].lattice
        assert lattice
        points, probabilities = _frames(lattice)
        for start, stop, first, last in _pieces(points, probabilities, page_text.words[line]):
            spans.append(page_text.span(line, start, stop))
            bounds.append((offset + first, offset + last))
        frames.append((points, probabilities))
        offset += len(points)
    if not spans:
        return []
    places = [page_text.place(span)[0] for span in spans]
    states = model.states(code_points(page_text.padded))[places] if model else None
    points, probabilities = (_stacked(arrays) for arrays in zip(*frames, strict=True))
    search = BeamSearch(BEAM_WIDTH, BEAM_DEPTH, SPACE, model.scorer if model else None)
    for span, masses in zip(spans, search(points, probabilities, np.array(bounds), states), strict=True):
        span.candidates = _candidates(span.text, masses)
    return spans


def _stacked(arrays: Sequence[np.ndarray]) -> np.ndarray:
    width = min(array.shape[1] for array in arrays)
    return np.concatenate([array[:, :width] for array in arrays])


@lru_cache(8)
def _alphabet(alphabet: tuple[str, ...]) -> np.ndarray:
    return np.array([ord(symbol[0]) if symbol else BLANK for symbol in alphabet], np.uint32)


def _frames(lattice: Lattice) -> tuple[np.ndarray, np.ndarray]:
    """Code points and probabilities, less faint symbols and certain frames that only repeat the one before."""
    points, probabilities = _alphabet(lattice.alphabet)[lattice.symbols], lattice.probabilities.astype(np.float32)
    probabilities[:, 1:] *= probabilities[:, 1:] >= LEAST_PROBABILITY
    certain = probabilities[:, 1:].sum(axis=1) == 0
    needed = np.ones(len(points), bool)
    needed[1:] = ~(certain[1:] & certain[:-1] & (points[1:, 0] == points[:-1, 0]))
    return points[needed], probabilities[needed]


def _pieces(points: np.ndarray, probabilities: np.ndarray, words: list[str]) -> Iterator[tuple[int, int, int, int]]:
    """The words and the frames of each piece that has alternatives, and whose best path spells the line's words."""
    path = points[:, 0].tolist()
    spelled = [chr(now) if now not in (BLANK, then) else "" for now, then in zip(path, [BLANK, *path], strict=False)]
    cuts = [-1]
    for frame in np.flatnonzero(points[:, 0] == SPACE).tolist():
        if probabilities[frame, 0] >= SURE_SPACE or frame - cuts[-1] > LONG:
            cuts.append(frame)
    limits = [(before + 1, after) for before, after in zip(cuts, [*cuts[1:], len(path)], strict=True)]
    pieces = [decomposed("".join(spelled[first:last])).split() for first, last in limits]
    blocks = Levenshtein.opcodes([word for piece in pieces for word in piece], words).as_matching_blocks()
    uncertain, start = probabilities[:, 1:].sum(axis=1).tolist(), 0
    for (first, last), piece in zip(limits, pieces, strict=True):
        if piece and any(uncertain[first:last]) and last - first < TOO_LONG:
            for block in blocks:
                if block.a <= start <= block.a + block.size - len(piece):
                    yield start + block.b - block.a, start + block.b - block.a + len(piece), first, last
        start += len(piece)


def _candidates(text: str, masses: dict[str, float]) -> dict[str, float]:
    """Texts that differ only in the shapes of letters pool their probability under the likeliest of them."""
    if len(masses) < 2:
        return {}
    pooled: dict[str, list] = {normalised_form(text): [text, 1e-30]}
    for reading in sorted(masses, key=masses.__getitem__, reverse=True):
        pooled.setdefault(normalised_form(reading), [reading, 0.0])[1] += masses[reading]
    (_, own), *others = pooled.values()
    return {reading: math.log(mass / own) for reading, mass in others if reading}
