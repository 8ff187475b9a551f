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
    texts = [spelling.symbols(spelling.code_points(f"{text}\n")) for text in documents]
    whole = np.concatenate(texts)
    whole[whole == ord("\n")] = ord(" ")
    counts = np.bincount(whole)
    common = np.sort(np.argsort(-counts, kind="stable")[: min(MOST_SYMBOLS, np.count_nonzero(counts))])
    codes = np.zeros(len(counts), np.uint8)
    codes[common] = np.arange(1, len(common) + 1)
    owners = np.repeat(np.arange(len(texts), dtype=np.int32), [len(text) for text in texts])
    levels = _count(codes[whole], owners, order)
    _smooth(levels)
    return _packed(levels, _kept(levels, most)) | {"alphabet": common.astype(np.uint16)}


def _count(codes: np.ndarray, owners: np.ndarray, order: int) -> list[Level]:
    """The text is taken as a ring, so that every n-gram has its parent and its suffix.

    Each n-gram is sorted with its place in the low bits of one number, which is several times faster than `argsort`.
    """
    levels, nodes, bits = [], np.zeros(len(codes), np.uint32), len(codes).bit_length()
    for _ in range(order):
        keys = (np.roll(nodes, 1).astype(np.uint64) << 8 | codes) << bits | np.arange(len(codes), dtype=np.uint64)
        keys.sort()
        places, keys = (keys & (1 << bits) - 1).view(np.int64), (keys >> bits).view(np.int64)
        is_new, owner = np.append(True, keys[1:] != keys[:-1]), owners[places]
        longer = is_new.cumsum(dtype=np.uint32) - 1
        runs = np.flatnonzero(is_new | np.append(True, owner[1:] != owner[:-1]))
        weight = np.bincount(longer[runs], np.diff(runs, append=len(keys)) ** DAMPING)
        levels.append(Level(keys[is_new] >> 8, keys[is_new] & 255, nodes[places[is_new]], weight))
        nodes[places] = longer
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
    """Only even steps, which compress better."""
    return 2 * np.clip(np.round(nats * STEPS / 2), 0, 127)
