"""Types for the settings of trainers. A list or a table may come from a recipe, or as one word after `-P`."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field


def _items(value: Any) -> Any:
    if isinstance(value, int | float):
        return [value]
    return value.strip("[] ").replace(",", " ").split() if isinstance(value, str) else value


def _pairs(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    pairs = (pair.rpartition(":") for pair in value.strip("{} ").split(",") if pair)
    return {name.strip(): number.strip() for name, _, number in pairs}


Listed = BeforeValidator(_items)
"""Also takes `a b`, `a,b` or `[a, b]`."""
Named = BeforeValidator(_pairs)
"""Also takes `a: 1, b: 2`, with or without braces."""
BatchSize = Annotated[int, Field(ge=2)]
"""Batch normalisation needs two."""
Share = Annotated[float, Field(ge=0, lt=1)]
Probability = Annotated[float, Field(gt=0, lt=1)]
Widths = Annotated[tuple[Annotated[int, Field(ge=1)], ...], Listed, Field(min_length=1)]
