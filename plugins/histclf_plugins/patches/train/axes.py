"""Finds the axes along which pages are compared: those on which documents differ, and a document's pages agree."""

import numpy as np
from scipy.linalg import eigh
from scipy.sparse import csr_array
from sklearn.utils.extmath import randomized_svd

from histclf_plugins.patches.exemplars import LETTER_AXES, by_letter, unit
from histclf_plugins.patches.tasks import Scores

AXES = {"reader": 192, "letters": 320, "spelling": 192, "conventions": 24}
EACH_LETTER = 48
SHRINKAGE = {"reader": 1.0, "letters": 0.3, "conventions": 0.3}
"""How much even noise is added to the differences between the pages of a document."""
WHITENING = 0.2
"""Gives the lesser principal axes of the spelling more say."""


def fit_axes(vectors: Scores, letters: np.ndarray, documents: np.ndarray, weights: np.ndarray) -> Scores:
    """What `compress` needs: each kind's mean, spread and axes. `letters` has each page's `letter_shapes`."""
    each = [
        discriminants(own[:, :-1], documents, own[:, -1], EACH_LETTER, SHRINKAGE["letters"])[0]
        for own in letters.swapaxes(0, 1)
    ]
    arrays = {LETTER_AXES: _in_8_bits(np.array(each))}
    for kind, count in AXES.items():
        has = vectors[kind].any(axis=1)
        rows = by_letter(arrays, vectors[kind][has]) if kind == "letters" else vectors[kind][has]
        mean, spread = rows.mean(axis=0), rows.std(axis=0)
        spread = {"reader": spread + 0.1 * spread.mean(), "spelling": spread + spread.mean()}.get(kind, 1) + 1e-9
        rows = (rows - mean) / spread
        if kind in ("reader", "conventions"):
            axes, ratios = discriminants(rows, documents[has], weights[has], count, SHRINKAGE[kind])
            if kind == "conventions":
                axes *= np.sqrt(1 - 1 / ratios.clip(1.01))
        else:
            _, sizes, found = randomized_svd(unit(rows), min(count, len(rows)), n_iter=2, random_state=0)
            axes = found.T * (sizes / sizes[0] + 0.01) ** (-WHITENING if kind == "spelling" else 0)
        arrays |= {
            f"{kind}/mean": mean,
            f"{kind}/spread": np.array(spread, np.float32),
            f"{kind}/axes": _in_8_bits(axes),
        }
    return arrays


def discriminants(
    rows: np.ndarray, documents: np.ndarray, weights: np.ndarray, count: int, shrinkage: float
) -> tuple[np.ndarray, np.ndarray]:
    """Linear discriminant analysis with a class for each document, which needs no labels.

    Gives the axes as columns, along each of which a document's pages vary alike, and each axis's ratio of all
    variance to that within documents.
    """
    weights, own = weights + 1e-6, np.unique(documents, return_inverse=True)[1]
    members = csr_array((weights / np.bincount(own, weights)[own], (own, np.arange(len(own)))), dtype=np.float32)
    roots, size = np.sqrt(weights / weights.sum())[:, None], rows.shape[1]
    within, total = (
        (scaled := (rows - centres) * roots).T @ scaled
        for centres in ((members @ rows)[own], np.average(rows, axis=0, weights=weights))
    )
    # Without two pages of any document, these are the principal axes.
    noise = (shrinkage * np.trace(within) + 1e-3 * np.trace(total)) / size + 1e-6
    ratios, axes = eigh(total, within + noise * np.eye(size), subset_by_index=[max(0, size - count), size - 1])
    return axes * (np.trace(total) > 1e-6), ratios


def _in_8_bits(axes: np.ndarray) -> np.ndarray:
    return np.round(127 * axes / (np.abs(axes).max() + 1e-9)).astype(np.int8)
