"""Which documents are held out when."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence

from histclf_plugins.patches.train.survey import is_real
from ocrd_histclf.datasets.labels import Labelled

HELD_OUT_ONE_IN = 5


def assign_folds(collection: Sequence[Labelled], folds: int, split_by: str, seed: int) -> list[int]:
    """Each document's fold, or -1 if it is always trained on. Groups stay whole, and classes are spread evenly.

    With fewer than two folds only fold 0 is held out, and no class loses its only document to it.
    """
    groups = defaultdict(list)
    for index, item in enumerate(collection):
        if is_real(item) and (item.labels or item.date):
            groups[item.group(split_by)].append(index)
    order = list(groups.values())
    random.Random(seed).shuffle(order)
    count = folds if folds > 1 else HELD_OUT_ONE_IN
    filled: list[Counter[tuple[str, str]]] = [Counter() for _ in range(count)]
    assigned = [-1] * len(collection)
    for members in sorted(order, key=len, reverse=True):
        labels = Counter((task, values[0]) for k in members for task, values in collection[k].labels.items())
        labels["", ""] = len(members)
        everywhere = sum(filled, Counter())
        crowding = [sum(fold[label] * n / (everywhere[label] + 1) for label, n in labels.items()) for fold in filled]
        is_first = any(not everywhere[label] for label in labels)
        fold = min(range(folds < 2 and is_first, count), key=crowding.__getitem__)
        filled[fold] += labels
        for k in members:
            assigned[k] = fold if folds > 1 or fold == 0 else -1
    return assigned
