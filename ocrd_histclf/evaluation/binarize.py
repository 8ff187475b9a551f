"""How well found ink matches true ink, pixel by pixel."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from statistics import mean

import numpy as np

from ocrd_histclf.evaluation.counting import percentages


def ink_scores(found: np.ndarray, true: np.ndarray) -> dict[str, float]:
    """F-measure, precision and recall in percent."""
    shared, claimed, wanted = (int(np.count_nonzero(ink)) for ink in (found & true, found, true))
    return percentages(f=(2 * shared, claimed + wanted), precision=(shared, claimed), recall=(shared, wanted))


def summary(pages: Iterable[tuple[str, Mapping[str, float]]]) -> dict[str, dict[str, float]]:
    """For each document, its number of pages and the means of their scores."""
    documents = defaultdict(list)
    for document, scores in pages:
        documents[document].append(scores)
    return {
        document: {"n": len(rows), **{name: round(mean(row[name] for row in rows), 1) for name in rows[0]}}
        for document, rows in sorted(documents.items())
    }
