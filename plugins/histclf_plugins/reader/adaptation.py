"""Adapts a page's readings to its writer: a doubtful letter leans towards what its look-alikes were read as."""

import numpy as np

SURE = 0.97
NEIGHBOURS, TEMPERATURE = 24, 0.05
"""So many look-alikes vote. One whose cosine is lower by the temperature has 1/e of the weight."""
FLOOR = 0.2
"""Added to each symbol's share of the votes, so that they can multiply its odds by six at most."""
LEAST_SLOTS, CHUNK = 100, 512


def adapted(probabilities: np.ndarray, shapes: np.ndarray) -> np.ndarray:
    """From the probabilities of all slots of a page in their order, and the network's features at each."""
    if len(shapes) < LEAST_SLOTS:
        return probabilities
    shapes, result = _whitened(shapes), probabilities.copy()
    doubtful = np.flatnonzero(probabilities.max(axis=1) < SURE)
    for first in range(0, len(doubtful), CHUNK):
        own = doubtful[first : first + CHUNK]
        cosines = shapes[own] @ shapes.T
        itself = (own[:, None] + [-1, 0, 1]).clip(0, len(shapes) - 1)  # the slots beside it show the same ink
        np.put_along_axis(cosines, itself, -1, axis=1)
        nearest = np.argpartition(cosines, -NEIGHBOURS, axis=1)[:, -NEIGHBOURS:]
        weights = np.exp(np.take_along_axis(cosines, nearest, axis=1) / TEMPERATURE)
        votes = (weights[:, None] @ probabilities[nearest])[:, 0] / weights.sum(axis=1, keepdims=True)
        product = probabilities[own] * (votes + FLOOR)
        result[own] = product / product.sum(axis=1, keepdims=True)
    return result


def _whitened(shapes: np.ndarray) -> np.ndarray:
    """Unit vectors, in which what varies most over the page counts for less."""
    centred = shapes - shapes.mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred / len(centred))
    scaled = centred @ (axes / np.sqrt(variances + variances.mean() + 1e-6))
    return scaled / (np.linalg.norm(scaled, axis=1, keepdims=True) + 1e-6)
