"""Candidates from a recognizer's lattices: lines are cut at sure spaces, and uncertain pieces are searched."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import pairwise

import numpy as np
from rapidfuzz.distance import Levenshtein

from histclf_plugins.language.ngrams import BREAK, SPACE, NGrams
from histclf_plugins.language.page_text import PageText, Span
from histclf_plugins.language.search import Search
from histclf_plugins.language.spelling import code_points, decomposed
from ocrd_histclf.domain.letters import normalised_form
from ocrd_histclf.domain.text import Lattice
from ocrd_histclf.kits.ctc import BLANK, BeamSearch

BEAM_WIDTH, BEAM_DEPTH = 20, 8.0
LEAST_PROBABILITY = 0.002
"""Less likely symbols are left out."""
MOVED_EDGE = 0.005
"""The weight of a doubt about where a letter ends. It takes two of them to change the text."""
SURE_SPACE = 0.97
LONG, TOO_LONG = 36, 160
"""In frames: a piece this long ends at the next space, sure or not; one that is too long is left as it is."""


def lattice_candidates(
    page_text: PageText, lines: Sequence[int], model: NGrams | None, search: Search, is_known: Callable[[str], bool]
) -> list[Span]:
    points, probabilities, ends = _frames([page_text.readings[line].lattice for line in lines])
    doubts, path = np.append(0, _doubts(points, probabilities).cumsum()).tolist(), points[:, 0]
    spelled = (
        np.where((path == np.roll(path, 1)) & (path != SPACE), BLANK, path).tobytes().decode("utf-32-le", "replace")
    )
    chances, spans, bounds = probabilities[:, 0].tolist(), [], []
    for line, (begin, end) in zip(lines, pairwise([-1, *ends]), strict=True):
        for start, stop, first, last in _pieces(spelled, chances, begin, end, page_text.words[line]):
            doubt = doubts[last] - doubts[first]
            if doubt > search.sure and last - first < TOO_LONG:
                span = page_text.span(line, start, stop)
                if doubt > search.sure_if_known or not is_known(span.text):
                    spans.append(span)
                    bounds.append((first, last))
    if not spans:
        return []
    places = np.array([page_text.place(span)[0] for span in spans])
    states = model.states_at(code_points(page_text.padded), places) if model else None
    scorer = partial(model.scorer, weight=search.weight, bonus=search.bonus) if model else None
    kept = np.flatnonzero(~_is_idle(points, probabilities))
    beam = BeamSearch(BEAM_WIDTH, BEAM_DEPTH, SPACE, scorer)
    found = beam(points[kept], probabilities[kept], kept.searchsorted(np.array(bounds)), states)
    for span, masses in zip(spans, found, strict=True):
        span.candidates = _candidates(span.text, masses)
    return spans


@lru_cache(8)
def _alphabet(alphabet: tuple[str, ...]) -> np.ndarray:
    return np.array([ord(symbol[0]) if symbol else BLANK for symbol in alphabet], np.uint32)


def _frames(lattices: Sequence[Lattice | None]) -> tuple[np.ndarray, np.ndarray, list[int]]:
    """The code points and probabilities of all lines, and the place of the frame that is put after each line.

    Faint symbols are left out, and so are certain frames that only repeat the one before.
    """
    given = [lattice for lattice in lattices if lattice]
    width = min(lattice.symbols.shape[1] for lattice in given)
    ends = np.cumsum([len(lattice.symbols) for lattice in given])
    points = np.concatenate([_alphabet(lattice.alphabet).take(lattice.symbols[:, :width]) for lattice in given])
    probabilities = np.concatenate([lattice.probabilities[:, :width] for lattice in given], dtype=np.float32)
    points, probabilities = np.insert(points, ends, BREAK, axis=0), np.insert(probabilities, ends, 0, axis=0)
    certain = (probabilities[:, 1:2] < LEAST_PROBABILITY).all(axis=1)
    needed = np.flatnonzero(~(certain & np.roll(certain, 1) & (points[:, 0] == np.roll(points[:, 0], 1))))
    points, probabilities = points[needed], probabilities[needed]
    probabilities[:, 1:] *= probabilities[:, 1:] >= LEAST_PROBABILITY
    return points, probabilities, needed.searchsorted(ends + np.arange(len(ends))).tolist()


def _doubts(points: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Each frame's probability for other symbols, of which those that only move the edge of a letter count little."""
    before, after = np.roll(points[:, :1], 1), np.roll(points[:, :1], -1)
    brings_nothing = (points == BLANK) | (points == before) | (points == after)
    emitted = ((points != BLANK) & (points != before)).astype(np.int8) + ((after != BLANK) & (after != points))
    same = brings_nothing & brings_nothing[:, :1] & (emitted == emitted[:, :1])
    return (probabilities * np.where(same, MOVED_EDGE, 1))[:, 1:].sum(axis=1, dtype=float)


def _is_idle(points: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Which frames are certain blanks with no symbol that may be on both sides. The search is the same without them."""
    idle = (points[:, 0] == BLANK) & (probabilities[:, 1:2] == 0).all(axis=1)
    places, possible = np.flatnonzero(idle), np.where(probabilities > 0, points, BLANK)
    before, after = possible[places - 1, :, None], possible[places + 1, None, :]
    idle[places] = ~((before == after) & (before != BLANK)).any(axis=(1, 2))
    return idle


def _pieces(
    spelled: str, chances: list[float], begin: int, end: int, words: list[str]
) -> Iterator[tuple[int, int, int, int]]:
    """The words and the frames of each piece between two frames, if its best path spells the line's words.

    `spelled` has a character for each frame: what the best path adds there, or a zero.
    """
    cuts, frame = [begin], begin
    while (frame := spelled.find(" ", frame + 1, end)) >= 0:
        if chances[frame] >= SURE_SPACE or frame - cuts[-1] > LONG:
            cuts.append(frame)
    limits = [(before + 1, after) for before, after in pairwise([*cuts, end])]
    pieces = [decomposed(spelled[first:last].replace("\0", "")).split() for first, last in limits]
    blocks = Levenshtein.opcodes([word for piece in pieces for word in piece], words).as_matching_blocks()
    start = 0
    for (first, last), piece in zip(limits, pieces, strict=True):
        for block in blocks if piece else ():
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
