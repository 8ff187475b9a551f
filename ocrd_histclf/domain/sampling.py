"""A few of many pages or lines."""

from collections.abc import Sequence
from typing import TypeVar

T = TypeVar("T")


def spread(items: Sequence[T], most: int) -> list[T]:
    """The middle one of each of `most` even stretches."""
    count = min(most, len(items))
    return [items[(2 * stretch + 1) * len(items) // (2 * count)] for stretch in range(count)]
