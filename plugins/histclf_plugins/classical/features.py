"""From pages' measures to rows of numbers: bags of visual words, similarity to layout templates, and scaling."""

import re
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from histclf_plugins.classical.measures import GRID, MEASURES, Subject, bag
from ocrd_histclf.api import InputError

Measured = Mapping[str, np.ndarray]
CODEBOOKS = {"sift": 200, "layout": 32}
"""How many visual words and templates are learned."""
MOST_SAMPLES = 20_000


def feature_names(given: str | Sequence[str]) -> tuple[str, ...]:
    """Names as a list, or joined by commas, spaces or +."""
    names = re.findall(r"[^\s,;+]+", (given if isinstance(given, str) else " ".join(given)).lower())
    if not names or set(names) - set(MEASURES):
        raise InputError(f"the features {given!r} are not all known; choose from: {', '.join(MEASURES)}")
    return tuple(name for name in MEASURES if name in names)


def measure(subject: Subject, names: Sequence[str]) -> dict[str, np.ndarray]:
    return {name: MEASURES[name](subject).astype(np.float32) for name in names}


def _codebook(samples: np.ndarray, size: int, seed: int) -> np.ndarray:
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    if not len(samples):
        raise InputError("the pages are blank: there is nothing to learn visual words from")
    chosen = np.random.default_rng(seed).permutation(samples)[:MOST_SAMPLES]
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return (
            KMeans(min(size, len(chosen)), init="random", n_init=1, max_iter=20, random_state=seed)
            .fit(chosen)
            .cluster_centers_
        )


def _bag_of_words(descriptors: np.ndarray, words: np.ndarray) -> np.ndarray:
    return bag((descriptors @ words.T - (words**2).sum(axis=1) / 2).argmax(axis=1), len(words))


def _template_similarity(cover: np.ndarray, templates: np.ndarray) -> np.ndarray:
    """The share of the blocks that the page has in common with each template, at the best of a few shifts."""
    padded = np.pad(cover.reshape(GRID, GRID), 1)
    shifted = np.lib.stride_tricks.sliding_window_view(padded, (GRID, GRID)).reshape(9, 1, -1)
    return (np.minimum(shifted, templates).sum(axis=2) / (np.maximum(shifted, templates).sum(axis=2) + 1)).max(axis=0)


def _spread(name: str, part: np.ndarray) -> np.ndarray:
    """Columns get equal variance, except counts of letters: that would amplify the rare ones, mostly misread."""
    deviations = part.std(axis=0)
    if name == "words":
        return np.full_like(deviations, np.linalg.norm(deviations) + 1e-6)
    return (deviations + 0.1 * deviations.mean() + 1e-6) * len(deviations) ** 0.5


@dataclass(frozen=True)
class Features:
    names: Sequence[str]
    arrays: Mapping[str, np.ndarray]
    """The codebooks by name, and for every column its `mean`, its `spread` and, in `owners`, its feature's number."""

    @classmethod
    def fit(cls, names: Sequence[str], pages: Sequence[Measured], seed: int) -> "Features":
        """Every feature gets the same total variance, however many columns it has."""
        codebooks = {
            name: _codebook(np.vstack([page[name] for page in pages]), CODEBOOKS[name], seed)
            for name in names
            if name in CODEBOOKS
        }
        parts = cls(names, codebooks)._parts(pages)
        columns = {
            "mean": np.hstack(parts).mean(axis=0),
            "spread": np.concatenate(list(map(_spread, names, parts))) * len(parts) ** 0.5,
            "owners": np.repeat(np.arange(len(parts)), [part.shape[1] for part in parts]),
        }
        return cls(names, codebooks | columns)

    def rows(self, pages: Sequence[Measured]) -> np.ndarray:
        """One for each page, about 1 long."""
        return (np.hstack(self._parts(pages)) - self.arrays["mean"]) / self.arrays["spread"]

    def _parts(self, pages: Sequence[Measured]) -> list[np.ndarray]:
        return [np.array([self._vector(name, page[name]) for page in pages], np.float32) for name in self.names]

    def _vector(self, name: str, measured: np.ndarray) -> np.ndarray:
        if name == "sift":
            return _bag_of_words(measured, self.arrays[name])
        return _template_similarity(measured, self.arrays[name]) if name == "layout" else measured
