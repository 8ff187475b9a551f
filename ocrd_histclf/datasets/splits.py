"""Splits data so that no document is both trained on and held out."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from operator import attrgetter
from typing import TypeVar

T = TypeVar("T")


def split_by_document(
    items: Sequence[T], share: float = 0.1, seed: int = 0, key: Callable[[T], str] = attrgetter("document")
) -> tuple[list[T], list[T]]:
    """The items to train on, and those held out: `share` of the documents, at least one and never all.

    The items of a single document are split among themselves.
    """
    from sklearn.model_selection import GroupShuffleSplit

    names = [key(item) for item in items]
    groups: Sequence[Hashable] = names if len(set(names)) > 1 else range(len(items))
    documents = len(set(groups))
    if documents < 2 or not share:
        return list(items), []
    count = min(max(round(share * documents), 1), documents - 1)
    kept, held = next(GroupShuffleSplit(1, test_size=count, random_state=seed % 2**32).split(groups, groups=groups))
    return [items[index] for index in kept], [items[index] for index in held]


def assign_folds(
    groups: Sequence[Hashable], labels: Sequence[Iterable[Hashable]], folds: int, seed: int = 0, first: int = 0
) -> list[int]:
    """Each item's fold. A group stays whole, and each label is spread evenly over the folds.

    The first group with a label goes to no fold below `first`: with 1, holding out fold 0 leaves every label to learn.
    scikit-learn's StratifiedGroupKFold is not used, as it takes one label an item and refuses small classes.
    """
    members = defaultdict(list)
    for index, group in enumerate(groups):
        members[group].append(index)
    order = list(members.values())
    random.Random(seed).shuffle(order)
    filled: list[Counter[Hashable]] = [Counter() for _ in range(folds)]
    assigned = [0] * len(groups)
    for indices in sorted(order, key=len, reverse=True):
        own = Counter(label for index in indices for label in (*labels[index], None))  # None counts the items
        seen = sum(filled, Counter())
        load = [sum(fold[label] * count / (seen[label] + 1) for label, count in own.items()) for fold in filled]
        fold = min(range(0 if all(seen[label] for label in own) else first, folds), key=load.__getitem__)
        filled[fold] += own
        for index in indices:
            assigned[index] = fold
    return assigned
