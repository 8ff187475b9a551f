"""Point lists and the few measures that every stage takes of them."""

from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeAlias, TypeVar

import cv2
import numpy as np

Points: TypeAlias = np.ndarray
"""Shape (n, 2): x and y in pixels."""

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
    """A layout value, or a tuple of them, with an affine `matrix` applied to every outline and baseline in it."""
    if isinstance(value, tuple):
        return tuple(moved(item, matrix) for item in value)  # type: ignore[return-value]
    if not is_dataclass(value) or isinstance(value, type):
        return value
    changes: dict[str, Any] = {}
    for field in fields(value):
        item = getattr(value, field.name)
        if field.name in ("outline", "baseline") and item is not None:
            changes[field.name] = (item @ matrix[:2, :2].T + matrix[:2, 2]).astype(np.float32)
        elif field.name in ("regions", "lines", "stamps", "words", "glyphs", "reading", "original"):
            changes[field.name] = moved(item, matrix)
    return replace(value, **changes)
