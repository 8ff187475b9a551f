"""Point lists and the few measures that every stage takes of them."""

from dataclasses import is_dataclass, replace
from functools import cache
from typing import Annotated, Any, TypeAlias, TypeVar, get_args, get_type_hints

import cv2
import numpy as np

Points: TypeAlias = Annotated[np.ndarray, "points"]
"""Shape (n, 2): x and y in pixels. `moved` transforms every field that is declared with this type."""
THINNEST_LINE = 4
"""In pixels. A thinner outline holds no writing: it is a baseline, or an outline without area that was made valid."""

T = TypeVar("T")


def rectangle(left: float, top: float, right: float, bottom: float) -> Points:
    """The corners of an upright box, clockwise from the top left."""
    return np.array([(left, top), (right, top), (right, bottom), (left, bottom)], np.float32)


def bounds(points: Points) -> tuple[float, float, float, float]:
    """Left, top, right and bottom."""
    (left, top), (right, bottom) = points.min(axis=0), points.max(axis=0)
    return float(left), float(top), float(right), float(bottom)


def thickness(outline: Points) -> float:
    """The mean extent of an outline across its longer direction: for a line, the size of its writing."""
    if len(outline) < 3:
        return 0.0
    points = np.asarray(outline, np.float32)
    return float(cv2.contourArea(points) / max(*cv2.minAreaRect(points)[1], 1.0))


def moved(value: T, matrix: np.ndarray) -> T:
    """A layout value, or a tuple of them, with an affine `matrix` applied to all `Points` in it."""
    linear, shift = matrix[:2, :2].T, matrix[:2, 2]

    def move(item: Any) -> Any:
        if isinstance(item, np.ndarray):
            return (item @ linear + shift).astype(np.float32)
        if isinstance(item, tuple | list):
            return tuple(map(move, item))
        names = _fields_with_points(item.__class__)
        return replace(item, **{name: move(getattr(item, name)) for name in names}) if names else item

    return move(value)


@cache
def _fields_with_points(cls: type) -> tuple[str, ...]:
    hints = get_type_hints(cls, include_extras=True) if is_dataclass(cls) else {}
    return tuple(name for name, hint in hints.items() if _has_points(hint))


def _has_points(hint: Any, outer: tuple[Any, ...] = ()) -> bool:
    if hint == Points or hint in outer:
        return hint == Points
    inner = get_type_hints(hint, include_extras=True).values() if is_dataclass(hint) else get_args(hint)
    return any(_has_points(part, (*outer, hint)) for part in inner)
