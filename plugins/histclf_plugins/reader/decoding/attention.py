"""Decoding with an attention decoder, one symbol after another. Symbol 0 starts and ends the line."""

from dataclasses import dataclass

import numpy as np

from histclf_plugins.reader.architecture import FRAME, Architecture
from histclf_plugins.reader.decoding import Decoded, Decoding
from ocrd_histclf.runtime.network import Engine
from ocrd_histclf.runtime.perceptron import softmax


@dataclass(frozen=True, eq=False)
class _Hypothesis:
    past: np.ndarray
    score: float = 0.0
    codes: tuple[int, ...] = ()
    steps: tuple[int, ...] = ()
    rows: tuple[np.ndarray, ...] = ()

    @property
    def ended(self) -> bool:
        return self.codes[-1:] == (0,)


def decode_memory(
    memory: np.ndarray, decoder: Engine, plan: Architecture, decoding: Decoding, random: np.random.Generator | None
) -> Decoded:
    """Greedy decoding and sampling are a beam of one. No line gets more symbols than it has CTC frames."""
    width = decoding.beam if decoding.decoding == "beam" else 1
    beam = [_Hypothesis(np.zeros((1, plan.state_size), np.float32))]
    for _ in range(len(memory) * plan.stride // FRAME):
        if beam[0].ended:
            break
        alive, grown = [h for h in beam if not h.ended], [h for h in beam if h.ended]
        tokens = np.array([h.codes[-1:] or (0,) for h in alive], np.int64)
        logits, states, attention = decoder(tokens, np.stack([h.past for h in alive]), np.stack([memory] * len(alive)))
        for old, row, state, weights in zip(alive, softmax(logits[:, 0]), states, attention, strict=True):
            past, steps, rows = np.concatenate([old.past, state]), (*old.steps, int(weights.argmax())), (*old.rows, row)
            for code in (decoding.draw(row[None], random) if random else np.argsort(-row)[:width]).tolist():
                grown.append(_Hypothesis(past, old.score + np.log(row[code] + 1e-30), (*old.codes, code), steps, rows))
        beam = sorted(grown, key=lambda hypothesis: -hypothesis.score)[:width]
    return _decoded(beam[0], plan.stride)


def _decoded(best: _Hypothesis, stride: int) -> Decoded:
    """Each symbol's alternatives become a frame between blanks. The places are the attention's peaks, in order."""
    count = len(best.codes) - best.ended
    codes, rows = np.array(best.codes[:count], int), np.array(best.rows)[:count]
    frames = np.zeros((2 * count + 1, rows.shape[1]), np.float32)
    frames[0::2, 0], frames[1::2] = 1, rows
    return Decoded(codes, (np.sort(best.steps[:count]) + 0.5) * stride, rows[np.arange(count), codes], frames)
