"""What the metrics of several stages have in common, and those of ink."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from statistics import mean
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")

LEAST_CHARACTERS = 200


def best_pairs(overlaps: Iterable[tuple[float, int, int]], least: float) -> dict[int, int]:
    """From (overlap, true, found): one found index for each true one that has a partner, the best paired first."""
    pairs: dict[int, int] = {}
    for overlap, true, found in sorted(overlaps, reverse=True):
        if overlap >= least and true not in pairs and found not in pairs.values():
            pairs[true] = found
    return pairs


def percentages(**shares: tuple[int, int]) -> dict[str, float]:
    """Each part of its whole. Finding nothing where there is nothing is right."""
    return {name: 100 * part / whole if whole else 100.0 for name, (part, whole) in shares.items()}


def totals(pages: Iterable[tuple[str, str, Any]], zero: Callable[[], T]) -> Mapping[str, Mapping[str, T]]:
    """From each page's group, document and counts: the sums by group, in order, and by document."""
    sums: dict[str, dict[str, T]] = defaultdict(lambda: defaultdict(zero))
    for group, document, counts in pages:
        sums[group][document] += counts
    return dict(sorted(sums.items()))


def long_enough(documents: Collection[T], characters: Callable[[T], int]) -> list[T]:
    """Those that count in a mean error rate: a few words say too little, unless no document has more."""
    return [document for document in documents if characters(document) >= LEAST_CHARACTERS] or list(documents)


def ink_scores(found: np.ndarray, true: np.ndarray) -> dict[str, float]:
    """F-measure, precision and recall in percent."""
    shared, claimed, wanted = (int(np.count_nonzero(ink)) for ink in (found & true, found, true))
    return percentages(f=(2 * shared, claimed + wanted), precision=(shared, claimed), recall=(shared, wanted))


def ink_summary(pages: Iterable[tuple[str, Mapping[str, float]]]) -> dict[str, dict[str, float]]:
    """For each document, its number of pages and the means of their scores."""
    documents = defaultdict(list)
    for document, scores in pages:
        documents[document].append(scores)
    return {
        document: {"n": len(rows), **{name: round(mean(row[name] for row in rows), 1) for name in rows[0]}}
        for document, rows in sorted(documents.items())
    }
