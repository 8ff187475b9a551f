"""Small tables of letter trigrams, which tell what varieties a text may be in before any large model is read."""

from collections.abc import Sequence

import numpy as np

from histclf_plugins.language.spelling import code_points, symbols, words_in
from ocrd_histclf.kits.ctc import HASH_FACTOR

BITS, STEPS = 13, 16
"""A profile has 2 ** BITS negative log-probabilities, in bytes with so many steps to one nat."""
CLOSE, CLOSE_EACH = 12.0, 0.06
"""A variety is kept if it is no further behind the best than so many nats, and so many more for each trigram."""
PART, LEAST_SHARE = 24, 0.12
"""It is also kept if it leads clearly in this share of the text's parts, each of so many trigrams."""
MOST = 5


def _buckets(text: str) -> np.ndarray:
    codes = symbols(code_points(f" {' '.join(words_in(text))} ")).astype(np.uint64)
    return ((codes[:-2] << 32 | codes[1:-1] << 16 | codes[2:]) * HASH_FACTOR >> 64 - BITS).astype(np.intp)


def profile(documents: Sequence[str]) -> np.ndarray:
    share = 1 + 400_000 // len(documents)
    counts = np.bincount(_buckets("\n".join(text[:share] for text in documents)), minlength=1 << BITS)
    probabilities = 0.97 * counts / max(counts.sum(), 1) + 0.03 / len(counts)
    return np.round(-STEPS * np.log(probabilities)).astype(np.uint8)


def shortlist(text: str, profiles: np.ndarray) -> list[int]:
    """The rows of `profiles` that suit the text or a good part of it, the best first."""
    costs = profiles.take(_buckets(text), axis=1) / np.float32(STEPS)
    if not costs.size:
        return [0]
    totals = costs.sum(axis=1)
    parts = np.add.reduceat(costs, np.arange(0, costs.shape[1], PART), axis=1)
    leads = (parts < parts[totals.argmin()] - PART / 4).mean(axis=1)
    leads[leads < leads.max()] = 0
    kept = (totals - totals.min() < CLOSE + CLOSE_EACH * costs.shape[1]) | (leads >= LEAST_SHARE)
    return [row for row in np.argsort(totals, kind="stable").tolist() if kept[row]][:MOST]
