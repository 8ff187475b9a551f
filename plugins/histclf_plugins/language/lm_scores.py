"""Each candidate's score in its context, by the language model and by that model adapted to the document."""

import re
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from histclf_plugins.language.languages import LanguageEstimate
from histclf_plugins.language.ngrams import places_in
from histclf_plugins.language.page_text import PageText, Span
from histclf_plugins.language.search import Search
from histclf_plugins.language.spelling import code_points, symbols
from ocrd_histclf.kits.ctc import HASH_FACTOR

BEFORE, AFTER = 6, 5
HYPHENATED = 0.3
"""The odds that a line breaks at a given place in a word, with a hyphen, and not at a given space."""
_BROKEN = re.compile(r"[^\s\d][-¬⸗=]$")
ORDERS = {3: 60.0, 4: 16.0, 6: 4.0}
"""The lengths of the document's own n-grams, each with the count at which they weigh as much as what came before."""


def score_candidates(
    page_text: PageText, spans: Sequence[Span], detected: LanguageEstimate, document: str, search: Search
) -> np.ndarray:
    """Two log-probabilities for each span's own text and then each of its candidates, with a little of what follows.

    The ways to read a line break add up.
    """
    found = [
        (number, window, odds, not rank and not way)
        for number, span in enumerate(spans)
        for rank, text in enumerate((span.text, *span.candidates))
        for way, (window, odds) in enumerate(_windows(page_text, span, text, search.joined))
    ]
    numbers, windows, odds, own = zip(*found, strict=True)
    sizes, points = np.array([len(window) for window in windows]), code_points("".join(windows))
    general = sum(share * np.exp(variety.ngrams.score(points)) for variety, share in detected.shares.items())
    owners = np.repeat(np.array(numbers, np.uint64), sizes)
    counts = _counts(points, owners, np.repeat(own, sizes), code_points(document))
    adapted = general
    for order, strength in ORDERS.items():
        histories, prior = np.maximum(np.roll(counts[order - 1], 1), counts[order]), strength * search.inertia
        adapted = (counts[order] + prior * adapted) / (histories + prior)
    totals = np.log(np.stack([general, adapted], axis=1)).cumsum(axis=0, dtype=float)
    ends = sizes.cumsum()
    scores = totals[ends - 1] - totals[ends - sizes + BEFORE - 1] + np.log(odds)[:, None]
    return np.logaddexp.reduceat(scores, np.flatnonzero(np.array(odds) == 1))


def _windows(page_text: PageText, span: Span, text: str, joined: float) -> Iterator[tuple[str, float]]:
    """A text in the place of a span, with odds of 1, and then joined to the lines before and after, with less."""
    start, stop = page_text.place(span)
    before, after = page_text.padded[start - BEFORE - 2 : start], page_text.padded[stop : stop + AFTER + 1]
    if not joined:
        yield before[2:] + text + after[:-1], 1
        return
    heads, tails = [(before[1:], 1.0)], [(text + after[:-1], 1.0)]
    if before[-1] == "\n" and span.line:
        heads = [(before[:-2], 1.0)] if _BROKEN.search(before[:-1]) else [*heads, (before[1:-1], joined)]
    if after[0] == "\n" != after[1]:
        tails.append((text[:-1] + after[1:], HYPHENATED) if _BROKEN.search(text) else (text + after[1:], joined))
    for (head, head_odds), (tail, tail_odds) in product(heads, tails):
        yield head + tail, head_odds * tail_odds


def _counts(points: np.ndarray, owners: np.ndarray, own: np.ndarray, document: np.ndarray) -> dict[int, np.ndarray]:
    """By length, how often the document has the n-gram that ends at each place.

    A span's own text is taken out of the counts, so that a misreading does not raise its own score.
    """
    counts = {}
    needed = {length for order in ORDERS for length in (order - 1, order)}
    for length, (keys, known) in enumerate(zip(_digests(points), _digests(document), strict=True), 1):
        if length in needed:
            marked = keys + owners
            counts[length] = np.maximum(_occurrences(keys, known) - _occurrences(marked, marked[own]), 0)
    return counts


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
