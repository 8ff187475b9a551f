"""How a page shapes each of its letters, as the recognizer sees them: a palaeographer's a, d, g and s."""

from collections.abc import Sequence

import numpy as np

from ocrd_histclf.domain import Reading

CAPITAL = "A"
KINDS = {symbol: row for row, symbol in enumerate(f"abcdefghiklmnopqrstuvxyzſ \N{COMBINING TILDE}{CAPITAL}⁊")}
HALF_WEIGHT_COUNT = 3
"""A letter that was seen so often has half the full weight."""


def letter_shapes(readings: Sequence[Reading]) -> np.ndarray | None:
    """For each kind of letter, the mean of its features and, in the last column, its weight."""
    seen = [reading.symbols for reading in readings if reading.symbols]
    if not seen:
        return None
    kinds = [KINDS.get(CAPITAL if symbol.isupper() else symbol, -1) for line in seen for symbol in line.symbols]
    members = np.equal.outer(range(len(KINDS)), kinds) * np.concatenate([line.probabilities for line in seen])
    counts = members.sum(axis=1, keepdims=True)
    means = members @ np.concatenate([line.features for line in seen], dtype=np.float32) / np.maximum(counts, 1e-3)
    return np.hstack([means, counts / (counts + HALF_WEIGHT_COUNT)], dtype=np.float32)


def usual_shapes(pages: np.ndarray) -> np.ndarray:
    """The mean features of each kind of letter over the `letter_shapes` of many pages."""
    return (pages[..., :-1] * pages[..., -1:]).sum(axis=0) / (pages[..., -1:].sum(axis=0) + 1e-6)


def allograph_residuals(pages: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """For each page, a unit vector of how its letters differ from the usual ones, whatever text they spell."""
    rows = ((pages[..., :-1] - usual) * pages[..., -1:]).reshape(len(pages), -1)
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-6)
