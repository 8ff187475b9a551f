"""A character n-gram model with back-off, as a trie in flat arrays that scores many symbols in one call."""

from collections.abc import Mapping

import numpy as np
from imagecodecs import zstd_decode, zstd_encode

from histclf_plugins.language import spelling

SPACE, BREAK = map(ord, " \n")
NODE_ARRAYS = ("symbol", "children", "gain", "cost")
STEPS = 16
"""Log-probabilities are kept in bytes, with so many steps to one nat."""
UNSEEN = -14.0
"""The log-probability of a symbol that the model has never met."""
FEW_KEYS = 500
"""Sorting fewer does not pay."""


def places_in(ordered: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """`np.searchsorted`, with each key taken once and in order, which stays in the processor's cache."""
    if len(keys) < FEW_KEYS:
        return ordered.searchsorted(keys)
    distinct, which = np.unique(keys, return_inverse=True)
    return ordered.searchsorted(distinct)[which]


def compressed(arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The arrays of `NGrams` as they are stored, at less than half their size."""
    packed = {f"{name}.zstd": zstd_encode(arrays[name].tobytes(), level=16) for name in NODE_ARRAYS}
    return {name: np.frombuffer(data, np.uint8) for name, data in packed.items()} | {"alphabet": arrays["alphabet"]}


def expanded(stored: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Older models store their arrays as they are."""
    packed = {name: stored[f"{name}.zstd"].tobytes() for name in NODE_ARRAYS if name not in stored}
    return {**stored, **{name: np.frombuffer(zstd_decode(data), np.uint8) for name, data in packed.items()}}


class NGrams:
    """Node 0 is the empty history; the others follow by length, then by parent, then by symbol.

    The arrays have an entry for each node: `symbol`, the number of `children`, the `gain` over what the next shorter
    n-gram predicts, and the `cost` of leaving it for a shorter history. A log-probability is thus a plain sum over
    the orders. The node after the last stands for every n-gram that is absent.
    """

    def __init__(self, arrays: Mapping[str, np.ndarray], order: int) -> None:
        self.order = order
        self.absent = len(arrays["symbol"])
        parents = np.flatnonzero(arrays["children"] != 0)
        self._keys = (
            np.append(parents << 8, 0xFFFFFFFF).astype(np.uint32).repeat(np.append(arrays["children"][parents], 1))
        )
        self._keys[:-1] |= arrays["symbol"][1:]
        self._gain, self._cost = (np.append(arrays[name], np.uint8(0)) for name in ("gain", "cost"))
        self._codes = np.zeros(0x10000, np.uint8)
        self._codes[arrays["alphabet"]] = np.arange(1, len(arrays["alphabet"]) + 1)
        self._codes[BREAK] = self._codes[BREAK] or self._codes[SPACE]  # older models have a symbol for it
        self._unigrams = self._follow(np.zeros(256, np.uint32), np.arange(256, dtype=np.uint8))

    def _follow(self, nodes: np.ndarray, codes: np.ndarray) -> np.ndarray:
        alive = nodes != self.absent
        keys = (nodes << 8 | codes)[alive]
        places = places_in(self._keys, keys)
        found = np.full(nodes.shape, self.absent, np.uint32)
        found[alive] = np.where(self._keys[places] == keys, places + 1, self.absent)
        return found

    def _walk(self, points: np.ndarray, order: int) -> tuple[np.ndarray, np.ndarray]:
        """The histories before each symbol, of shape (order, symbols + 1), and the symbols' log-probabilities."""
        codes = self._codes[spelling.symbols(points)]
        nodes = np.full((order + 1, len(codes) + 1), self.absent, np.uint32)
        nodes[0] = 0
        nodes[1, 1:] = self._unigrams.take(codes)
        for length in range(1, order):
            nodes[length + 1, 1:] = self._follow(nodes[length, :-1], codes)
        return nodes[:-1], self._sum(nodes[:-1, :-1], nodes[1:, 1:], axis=0)

    def _sum(self, histories: np.ndarray, found: np.ndarray, axis: int) -> np.ndarray:
        steps = self._gain.take(found).sum(axis, np.int16) - self._cost.take(histories).sum(axis, np.int16)
        return UNSEEN + steps / np.float32(STEPS)

    def score(self, points: np.ndarray, order: int | None = None) -> np.ndarray:
        """The log-probability of each code point after those before it."""
        return self._walk(points, min(order or self.order, self.order))[1]

    def states(self, points: np.ndarray) -> np.ndarray:
        """What `advance` needs to go on from each place in a text: one row for each, and one for its end."""
        return self._walk(points, self.order)[0].T

    def states_at(self, points: np.ndarray, places: np.ndarray) -> np.ndarray:
        """Those rows of `states`, without walking the whole text. Each place has `order` code points before it."""
        windows = points[places[:, None] + np.arange(-self.order, 0)]
        return self.states(windows.ravel())[self.order :: self.order]

    def advance(self, states: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each state after one more code point, and that one's log-probability."""
        found = self._follow(states, self._codes[spelling.symbols(points)][:, None])
        following = np.zeros_like(states)
        following[:, 1:] = found[:, :-1]
        return following, self._sum(states, found, axis=1)

    def scorer(
        self, states: np.ndarray, points: np.ndarray, weight: float = 0.5, bonus: float = 1.0
    ) -> tuple[np.ndarray, np.ndarray]:
        """`advance`, weighted for a beam search."""
        following, scores = self.advance(states, points)
        return following, weight * scores + bonus
