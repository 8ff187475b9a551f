"""The learned part: the type of each line.

One set of trees tells the families apart. Within a family a second set decides, since SegmOnto's zones, and so most
ground truth, make no difference between its members.
"""

import numpy as np

from histclf_plugins.zones.features import BLOCK, Table
from ocrd_histclf.api import ModelError
from ocrd_histclf.runtime.boosting import run_trees
from ocrd_histclf.runtime.model import Model

PARAGRAPH = "paragraph"
FAMILIES = {"heading": PARAGRAPH, "footnote": "marginalia", "catch-word": "signature-mark"}
"""The type that each of these has where the ground truth does not tell them apart."""
SINGLE_LINES = ("header", "page-number", "signature-mark", "catch-word")
"""No full line in a block of running text has one of these types."""
SMALLER = 0.93
"""In two of its three measures of size, a footnote has less than this share of the usual line's."""
TOP = "families"
MISSING = -99.0
CAUTION = 3.0
"""A mistake about a marginal note breaks the running text, so the odds of its side of the margin are raised so much."""
NEWER = 0.7
"""The weight of trees that were added to a model, against those that it had."""


def as_rows(table: Table, names: list[str]) -> np.ndarray:
    if unknown := set(names) - set(table):
        raise ModelError(f"the layout model needs the feature {min(unknown)}, which this version does not have")
    return np.nan_to_num(np.column_stack([table[name] for name in names]), nan=MISSING).astype(np.float32)


class Roles:
    """A model's `config` lists its `forests`, each with its `file`, the `family` that it divides and its `types`."""

    def __init__(self, model: Model) -> None:
        self.features = model.config["features"]
        self.forests = [(forest, model.arrays(forest["file"])) for forest in model.config["forests"]]
        self.types = list(dict.fromkeys([PARAGRAPH, *(name for forest, _ in self.forests for name in forest["types"])]))
        self.least = model.thresholds.get("min_probability", 0.5)

    def types_of(self, table: Table) -> np.ndarray:
        """A line's probabilities are mixed with those of its block, but less so in the first and the last line."""
        found, blocks = self.probabilities(as_rows(table, self.features)), table[BLOCK]
        means = np.column_stack([np.bincount(blocks, column) for column in found.T]) / np.bincount(blocks)[:, None]
        own = np.where(np.minimum(table["block_before"], table["block_after"]) == 0, 0.9, 0.5)[:, None]
        found = own * found + (1 - own) * means[blocks]
        if "marginalia" in self.types:
            in_margin = (table["outside"] > 0) & (table["mass"] < 0.4) & (table["beside_mass"] > 0.6)
            in_text = (table["outside"] < 0) & (table["mass"] > 0.75) & (table["rise"] < 1.3)
            found[:, self.types.index("marginalia")] *= np.select([in_margin, in_text], [CAUTION, 1 / CAUTION], 1)
        is_running = (table["block_lines"] > 3) & (table["filled"] > 0.9) & (table["width"] > 0.9)
        is_running &= np.abs(table["size"] / table["block_size"] - 1) < 0.15
        found[np.ix_(is_running, np.isin(self.types, SINGLE_LINES))] = 1e-9
        sizes = table["block_size"], table["block_height"], np.where(table["block_pitch"] > 0, table["block_pitch"], 1)
        is_smaller = np.sort(np.nan_to_num(sizes, nan=1), axis=0)[1] < SMALLER
        is_note = is_smaller & (table["block_top"] >= 3)
        found[np.ix_(~is_note, np.isin(self.types, ["footnote"]))] = 1e-9
        return self.decide(found / found.sum(axis=1, keepdims=True))

    def probabilities(self, rows: np.ndarray) -> np.ndarray:
        """A column for each of `types`."""
        found = self._mixed(TOP, rows)
        found = np.eye(len(self.types))[[0] * len(rows)] if found is None else found
        for family in set(FAMILIES.values()).intersection(self.types):
            column = self.types.index(family)
            likely = np.flatnonzero(found[:, column] > 0.05)
            if (within := self._mixed(family, rows[likely])) is not None:
                share, found[likely, column] = found[likely, column], 0
                found[likely] += share[:, None] * within
        return found

    def _mixed(self, family: str, rows: np.ndarray) -> np.ndarray | None:
        mixed = None
        for forest, arrays in self.forests:
            if forest["family"] == family:
                own, columns = np.zeros((len(rows), len(self.types))), list(map(self.types.index, forest["types"]))
                own[:, columns] = run_trees(arrays, rows)
                if mixed is not None:  # newer trees say nothing about the types that they have not seen
                    share = mixed[:, columns].sum(axis=1, keepdims=True)
                    own[:, columns] = NEWER * own[:, columns] * share + (1 - NEWER) * mixed[:, columns]
                    unseen = np.setdiff1d(np.arange(len(self.types)), columns)
                    own[:, unseen] = mixed[:, unseen]
                mixed = own
        return mixed

    def decide(self, probabilities: np.ndarray) -> np.ndarray:
        """The likeliest type of the likeliest family. A line in doubt is part of a paragraph."""
        family = np.array([self.types.index(FAMILIES.get(name, name)) for name in self.types])
        totals = probabilities @ np.eye(len(self.types))[family]
        best = np.where(1 - totals[:, 0] > self.least, totals[:, 1:].argmax(axis=1) + 1, 0) if totals[:, 1:].size else 0
        within = np.where(family == np.reshape(best, (-1, 1)), probabilities, -1)
        return np.array(self.types, object)[within.argmax(axis=1)]
