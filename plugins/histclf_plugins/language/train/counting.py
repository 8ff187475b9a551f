"""Estimates the arrays of `NGrams`: interpolated Kneser-Ney, pruned to the n-grams that carry over to new documents."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from histclf_plugins.language import spelling
from histclf_plugins.language.ngrams import STEPS, UNSEEN

DAMPING = 0.5
"""An n-gram's count in each document is raised to this power, so that one long book does not dominate."""
MOST_SYMBOLS = 254


@dataclass
class Level:
    """The n-grams of one length. `parent` drops the last symbol and `suffix` the first; both index the level below."""

    parent: np.ndarray
    symbol: np.ndarray
    suffix: np.ndarray
    weight: np.ndarray
    probability: np.ndarray = field(init=False)
    worth: np.ndarray = field(init=False)


def estimate(documents: Sequence[str], order: int, most: int) -> dict[str, np.ndarray]:
    """A model of at most about `most` n-grams."""
    texts = [spelling.symbols(spelling.code_points(f"\n{text}\n")) for text in documents]
    seen, inverse, counts = np.unique(np.concatenate(texts), return_inverse=True, return_counts=True)
    common = np.sort(np.argsort(-counts, kind="stable")[:MOST_SYMBOLS])
    codes = np.zeros(len(seen), np.int64)
    codes[common] = np.arange(1, len(common) + 1)
    owners = np.repeat(np.arange(len(texts)), [len(text) for text in texts])
    levels = _count(codes[inverse], owners, order)
    _smooth(levels)
    return _packed(levels, _kept(levels, most)) | {"alphabet": seen[common]}


def _count(codes: np.ndarray, owners: np.ndarray, order: int) -> list[Level]:
    """The text is taken as a ring, so that every n-gram has its parent and its suffix."""
    levels, nodes, documents = [], np.zeros(len(codes), np.int64), owners[-1] + 1
    for _ in range(order):
        keys, longer = np.unique(np.roll(nodes, 1) << 8 | codes, return_inverse=True)
        suffix = np.empty(len(keys), np.int64)
        suffix[longer] = nodes
        pairs, counts = np.unique(longer * documents + owners, return_counts=True)
        levels.append(Level(keys >> 8, keys & 255, suffix, np.bincount(pairs // documents, counts**DAMPING)))
        nodes = longer
    return levels


def _smooth(levels: list[Level]) -> None:
    """Counts are halfway between Kneser and Ney's and plain ones: short n-grams must also stand in for pruned ones."""
    lower = np.array([np.exp(UNSEEN)])
    for level, above in zip(levels, [*levels[1:], None], strict=True):
        counts = np.sqrt(np.bincount(above.suffix) * level.weight) if above else level.weight
        discounts = np.minimum(0.8 * counts**0.6, 0.01 if level is levels[0] else 3.0)
        totals = np.bincount(level.parent, counts)
        spared = (np.bincount(level.parent, discounts) / totals)[level.parent] * lower[level.suffix]
        level.probability = (counts - discounts) / totals[level.parent] + spared
        level.worth = (level.weight - 0.8) * np.log(level.probability / spared)
        lower = level.probability


def _kept(levels: list[Level], most: int) -> list[np.ndarray]:
    """Which n-grams stay. One that stays keeps its parent and its suffix."""
    levels[0].worth[:] = np.inf
    for level, below in zip(levels[:0:-1], levels[-2::-1], strict=True):
        np.maximum.at(below.worth, level.parent, level.worth)
        np.maximum.at(below.worth, level.suffix, level.worth)
    worths = np.concatenate([level.worth for level in levels])
    least = -np.partition(-worths, most)[most] if len(worths) > most else -np.inf
    return [(level.worth > least) | np.isinf(level.worth) for level in levels]


def _packed(levels: list[Level], kept: list[np.ndarray]) -> dict[str, np.ndarray]:
    """Back-off costs are worked out anew, so that each history's probabilities sum to one after pruning."""
    parts: dict[str, list[np.ndarray]] = {"symbol": [np.zeros(1)], "gain": [np.zeros(1)], "children": [], "cost": []}
    lower, stays = np.array([np.exp(UNSEEN)]), np.array([True])
    for level, keep in zip(levels, kept, strict=True):
        parent, own, shorter = level.parent[keep], level.probability[keep], lower[level.suffix[keep]]
        left, left_below = (np.maximum(1 - np.bincount(parent, p, len(stays)), 1e-6) for p in (own, shorter))
        cost = _steps(np.log(left_below / left)) if level is not levels[0] else np.zeros(1)
        gain = _steps(np.log(own / shorter) + cost[parent] / STEPS)
        parts["symbol"].append(level.symbol[keep])
        parts["gain"].append(gain)
        parts["children"].append(np.bincount(parent, minlength=len(stays))[stays])
        parts["cost"].append(cost[stays])
        lower, stays = np.zeros(len(keep)), keep
        lower[keep] = shorter * np.exp((gain - cost[parent]) / STEPS)
    for name in ("children", "cost"):
        parts[name].append(np.zeros(stays.sum()))
    return {name: np.concatenate(arrays).astype(np.uint8) for name, arrays in parts.items()}


def _steps(nats: np.ndarray) -> np.ndarray:
    return np.clip(np.round(nats * STEPS), 0, 255)
