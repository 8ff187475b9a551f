"""Each candidate's score in its context, by the language model and by that model adapted to the document."""

from collections.abc import Iterator, Sequence

import numpy as np

from histclf_plugins.language.languages import LanguageEstimate
from histclf_plugins.language.ngrams import places_in
from histclf_plugins.language.page_text import PageText, Span
from histclf_plugins.language.spelling import code_points, symbols
from ocrd_histclf.kits.ctc import HASH_FACTOR

BEFORE, AFTER = 6, 5
ORDERS = {3: 60.0, 4: 16.0, 6: 4.0}
"""The lengths of the document's own n-grams, each with the count at which they weigh as much as what came before."""


def score_candidates(
    page_text: PageText, spans: Sequence[Span], detected: LanguageEstimate, document: str
) -> np.ndarray:
    """Two log-probabilities for each span's own text and then each of its candidates, with a little of what follows."""
    windows = []
    for span in spans:
        start, stop = page_text.place(span)
        before, after = page_text.padded[start - BEFORE : start], page_text.padded[stop : stop + AFTER]
        windows += [before + text + after for text in (span.text, *span.candidates)]
    sizes, rows = np.array([len(window) for window in windows]), np.array([1 + len(d.candidates) for d in spans])
    own = np.zeros(len(windows), bool)
    own[rows.cumsum() - rows] = True
    points = code_points("".join(windows))
    general = sum(share * np.exp(variety.ngrams.score(points)) for variety, share in detected.shares.items())
    owners = np.repeat(own.cumsum(), sizes).astype(np.uint64)
    adapted = _adapted(np.asarray(general), points, owners, np.repeat(own, sizes), code_points(document))
    totals = np.log(np.stack([general, adapted], axis=1)).cumsum(axis=0, dtype=float)
    ends = sizes.cumsum()
    return totals[ends - 1] - totals[ends - sizes + BEFORE - 1]


def _adapted(
    probability: np.ndarray, points: np.ndarray, owners: np.ndarray, own: np.ndarray, document: np.ndarray
) -> np.ndarray:
    """A span's own text is taken out of the document's counts, so that a misreading does not raise its own score."""
    counts = {}
    needed = {length for order in ORDERS for length in (order - 1, order)}
    for length, (keys, known) in enumerate(zip(_digests(points), _digests(document), strict=True), 1):
        if length in needed:
            marked = keys + owners
            counts[length] = np.maximum(_occurrences(keys, known) - _occurrences(marked, marked[own]), 0)
    for order, strength in ORDERS.items():
        histories = np.maximum(np.roll(counts[order - 1], 1), counts[order])
        probability = (counts[order] + strength * probability) / (histories + strength)
    return probability


def _digests(points: np.ndarray) -> Iterator[np.ndarray]:
    """For each length, a hash of the n-gram that ends at each place."""
    codes, digests = symbols(points).astype(np.uint64), np.zeros(len(points), np.uint64)
    for _ in range(max(ORDERS)):
        digests = (np.roll(digests, 1) + codes) * HASH_FACTOR
        yield digests


def _occurrences(keys: np.ndarray, known: np.ndarray) -> np.ndarray:
    values, counts = np.unique(known, return_counts=True)
    places = places_in(values, keys).clip(max=len(values) - 1)
    return np.where(values[places] == keys, counts[places], 0)
