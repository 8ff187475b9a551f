"""The type of each line.

One model tells the families apart. Within a family a second one decides, since SegmOnto's zones, and so most
ground truth, make no difference between its members.
"""

import numpy as np

from histclf_plugins.zones.features import BLOCK, Table
from histclf_plugins.zones.flow import FOOT, HEAD
from histclf_plugins.zones.learners import as_rows, run_learners
from ocrd_histclf.runtime.model import Model

PARAGRAPH = "paragraph"
FAMILIES = {"heading": PARAGRAPH, "footnote": "marginalia", "catch-word": "signature-mark"}
"""The type that each of these has where the ground truth does not tell them apart."""
TITLE = 2.5
"""In thicknesses of the usual line. What stands over such large type is part of a title page or a masthead."""
TOP = "families"
PLAIN_FOOT, NO_FOOT = 12.0, 0.2
"""The odds of a footnote are multiplied by these, since few pages of ground truth have any."""
NEWER = 0.7
"""The weight of trees that were added to a model, against those that it had."""


def _means(rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
    return (np.column_stack([np.bincount(groups, column) for column in rows.T]) / np.bincount(groups)[:, None])[groups]


class Roles:
    """A model's `config` lists its `forests`, each with its `file`, the `family` that it divides and its `types`."""

    def __init__(self, model: Model) -> None:
        self.features = model.config["features"]
        self.forests = [(forest, model.arrays(forest["file"])) for forest in model.config["forests"]]
        self.types = list(dict.fromkeys([PARAGRAPH, *(name for forest, _ in self.forests for name in forest["types"])]))
        self.least = model.thresholds.get("min_probability", 0.33)

    def types_of(self, table: Table) -> np.ndarray:
        """A line's probabilities are mixed with those of its block, but less so in the first and the last line."""
        found = self.probabilities(as_rows(table, self.features))
        is_inner = np.minimum(table["block_before"], table["block_after"]) > 0
        found += np.where(is_inner, 0.5, 0.05)[:, None] * (_means(found, table[BLOCK]) - found)
        is_running = (table["block_lines"] > 3) & (table["filled"] > 0.9) & (table["width"] > 0.9)
        is_running &= np.abs(table["size"] / table["block_size"] - 1) < 0.15
        is_over_title = (table["largest_below"] > TITLE) & (table["clear"] < 0) & (table["aspect"] > 2.5)
        is_followed = (table["lower"] > 0) & (table["fall"] < 1.3) & (table["long_lower"] == 0)
        for lines, names in ((is_running | is_over_title, HEAD), (is_running | is_followed, FOOT)):
            found[np.ix_(lines, np.isin(self.types, names))] = 1e-9
        if "footnote" in self.types:
            is_newspaper = table["page_columns"] > 2.6  # its feuilleton is in small type too
            # What stands under even running text, apart from it and in a somewhat smaller type, is judged as a whole.
            is_foot = (table["foot_uneven"] < 0.16) & (table["foot_rise"] > 1.3) & (table["foot_pitch"] < -0.13)
            is_foot &= (table["foot_change"] < -0.06) & (table["foot_change"] > -0.3) & ~is_newspaper
            is_doubtful = (table["foot_uneven"] > 0.25) | (table["foot_change"] > -0.03) | is_newspaper
            notes, text = found[:, self.types.index("footnote")], found[:, 0]
            share = notes[is_foot].sum() / max((notes + text)[is_foot].sum(), 1e-9)
            share = PLAIN_FOOT * share / (PLAIN_FOOT * share + 1 - share)
            notes[is_foot], text[is_foot] = np.outer((share, 1 - share), (notes + text)[is_foot])
            notes[is_doubtful] *= NO_FOOT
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
                own[:, columns] = run_learners(arrays, rows)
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
