"""Decoding of CTC frames, in which symbol 0 is the blank and repeats merge."""

import numpy as np

from histclf_plugins.reader.architecture import FRAME
from histclf_plugins.reader.decoding import Decoded, Decoding
from ocrd_histclf.kits.ctc import BeamSearch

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
    """The likeliest text, summed over its paths. The segments between certain blanks are searched side by side."""
    likely = frames >= frames.max(axis=1, keepdims=True).clip(max=LEAST_PROBABILITY)
    bounds = np.flatnonzero(np.diff(likely[:, 1:].any(axis=1), prepend=False, append=False)).reshape(-1, 2)
    if not len(bounds):
        return ()
    symbols = np.argsort(-frames * likely, axis=1, kind="stable")[:, : likely.sum(axis=1).max()]
    found = BeamSearch(2 * width)(symbols.astype(np.uint32), np.take_along_axis(frames * likely, symbols, 1), bounds)
    return tuple(ord(symbol) for texts in found for symbol in max(texts, key=texts.__getitem__))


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
