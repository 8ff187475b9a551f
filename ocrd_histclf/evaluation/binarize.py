"""How well found ink matches true ink, pixel by pixel."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from statistics import mean

import numpy as np


def ink_scores(found: np.ndarray, true: np.ndarray) -> dict[str, float]:
    """F-measure, precision and recall in percent. Finding nothing on a blank page is right."""
    shared, claimed, wanted = (int(np.count_nonzero(ink)) for ink in (found & true, found, true))
    shares = {"f": (2 * shared, claimed + wanted), "precision": (shared, claimed), "recall": (shared, wanted)}
    return {name: 100 * part / whole if whole else 100.0 for name, (part, whole) in shares.items()}


def summary(pages: Iterable[tuple[str, Mapping[str, float]]]) -> dict[str, dict[str, float]]:
    """For each document, its number of pages and the means of their scores."""
    documents = defaultdict(list)
    for document, scores in pages:
        documents[document].append(scores)
    return {
        document: {"n": len(rows), **{name: round(mean(row[name] for row in rows), 1) for name in rows[0]}}
        for document, rows in sorted(documents.items())
    }
