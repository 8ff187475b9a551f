"""Decoding of CTC frames, in which symbol 0 is the blank and repeats merge."""

from collections import defaultdict
from heapq import nlargest

import numpy as np

from histclf_plugins.reader.architecture import FRAME
from histclf_plugins.reader.decoding import Decoded, Decoding

LEAST_PROBABILITY = 1e-3
Prefix = tuple[int, ...]


def decode_frames(frames: np.ndarray, decoding: Decoding, random: np.random.Generator | None) -> Decoded:
    if decoding.decoding == "beam":
        path = align(frames, beam_search(frames, decoding.beam))
    else:
        path = decoding.draw(frames, random) if random else frames.argmax(axis=1)
    starts = np.flatnonzero(np.diff(path, prepend=-1))
    middles = (starts + np.append(starts[1:], len(path))) / 2
    peaks = np.maximum.reduceat(frames[np.arange(len(path)), path], starts)
    kept = path[starts] != 0
    return Decoded(path[starts][kept], FRAME * middles[kept], peaks[kept], frames)


def beam_search(frames: np.ndarray, width: int) -> Prefix:
    """The likeliest text, summed over its paths. Each prefix has a mass that ends in a blank and one that does not."""
    beams: dict[Prefix, list[float]] = {(): [1.0, 0.0]}
    for frame in frames:
        codes = np.flatnonzero(frame >= min(LEAST_PROBABILITY, frame.max()))
        grown: dict[Prefix, list[float]] = defaultdict(lambda: [0.0, 0.0])
        for code, probability in zip(codes.tolist(), frame[codes].tolist(), strict=True):
            for prefix, (blank, letter) in beams.items():
                if code == 0:
                    grown[prefix][0] += (blank + letter) * probability
                elif prefix[-1:] == (code,):
                    grown[prefix][1] += letter * probability
                    grown[*prefix, code][1] += blank * probability
                else:
                    grown[*prefix, code][1] += (blank + letter) * probability
        best = nlargest(width, grown.items(), key=lambda item: sum(item[1]))
        top = sum(best[0][1])
        beams = {prefix: [blank / top, letter / top] for prefix, (blank, letter) in best}
    return next(iter(beams))


def align(frames: np.ndarray, codes: Prefix) -> np.ndarray:
    """The likeliest path that spells `codes`, by Viterbi's method."""
    states = np.zeros(2 * len(codes) + 1, int)
    states[1::2] = codes
    scores = np.log(frames[:, states].clip(1e-30))
    skips = np.where(np.append([False] * 2, states[2:] != states[:-2])[: len(states)], 0, -np.inf)
    best = np.full(len(states) + 2, -np.inf)
    best[2] = 0
    moves = np.empty(scores.shape, int)
    for index, row in enumerate(scores):
        options = np.stack([best[2:], best[1:-1], best[:-2] + skips])
        moves[index], best[2:] = options.argmax(axis=0), options.max(axis=0) + row
    state, path = len(states) - 1 - int(best[-2] > best[-1]), []
    for move in moves[::-1]:
        path.append(states[state])
        state -= move[state]
    return np.array(path[::-1])
