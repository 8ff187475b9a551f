"""Brings what earlier releases stored up to the current format, in memory. Stored files are never rewritten."""

from collections.abc import Mapping
from typing import Any

MODEL_FORMAT = 2
"""Releases 0.1.0 and 0.2.0 wrote format 1. Format 2 adds `thresholds`."""

FORMAT_1_THRESHOLDS: Mapping[str, Mapping[str, float]] = {}
"""By method, the thresholds that were constants in the code. Stored models depend on them, so they never change."""


def migrate_model(description: Mapping[str, Any]) -> dict[str, Any]:
    """The content of a `model.json` in the current format. `config` is left alone, since it is part of the identity."""
    thresholds = {**FORMAT_1_THRESHOLDS.get(description["method"], {}), **description.get("thresholds", {})}
    return {**description, "format": MODEL_FORMAT, "thresholds": thresholds}
