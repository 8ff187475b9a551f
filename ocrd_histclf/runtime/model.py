"""A model is a folder: `model.json` describes it, and ONNX and safetensors files beside it hold the numbers."""

import hashlib
import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ocrd_histclf.api import ModelError
from ocrd_histclf.runtime.files import write_atomically
from ocrd_histclf.runtime.migrations import MODEL_FORMAT, migrate_model

DESCRIPTION = "model.json"
KEYS = ("stage", "method", "config", "sources", "scores", "thresholds")


@dataclass(frozen=True)
class Model:
    path: Path
    stage: str
    method: str
    config: Mapping[str, Any] = field(default_factory=dict)
    """The method's own part: architecture, labels or alphabet, input, calibration."""
    sources: Sequence[Mapping[str, str]] = ()
    scores: Mapping[str, Any] = field(default_factory=dict)
    thresholds: Mapping[str, float] = field(default_factory=dict)
    """Decision thresholds that suit these weights. They are not part of the `identity`."""
    format: int = MODEL_FORMAT
    """That in which it was stored."""

    @classmethod
    def open(cls, path: Path | None, method: str | None = None) -> "Model":
        """Read the description in a model's folder; with `method`, insist that the model is for it."""
        if path is None:
            raise ModelError(f"the method {method!r} ships no model: train one with `histclf train`, and name it")
        folder = path.parent if path.name == DESCRIPTION else path
        try:
            stored = json.loads((folder / DESCRIPTION).read_bytes())
            if stored["format"] > MODEL_FORMAT:
                raise ModelError(f"{path} has model format {stored['format']}: it needs a newer ocrd_histclf")
            current = migrate_model(stored)
            model = cls(folder, **{key: current[key] for key in KEYS}, format=stored["format"])
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise ModelError(f"{path} is not a model folder: {type(error).__name__}: {error}") from error
        for name, value in model.thresholds.items():
            if type(value) not in (int, float) or not math.isfinite(value):
                raise ModelError(f"{folder / DESCRIPTION}: the threshold {name} must be a number, not {value!r}")
        if method and model.method != method:
            raise ModelError(f"{path} is a model for the {model.stage} method {model.method!r}, not for {method!r}")
        return model

    def save(self) -> None:
        """Write the description. Do this last: it marks the folder as a finished model."""
        stored = {"format": MODEL_FORMAT} | {key: getattr(self, key) for key in KEYS}
        write_atomically(self.path / DESCRIPTION, json.dumps(stored, indent=1, ensure_ascii=False) + "\n")

    def file(self, name: str) -> Path:
        if not (self.path / name).is_file():
            raise ModelError(f"the model {self.path} lacks its file {name}")
        return self.path / name

    def arrays(self, name: str, only: str = "") -> dict[str, np.ndarray]:
        """The arrays in `<name>.safetensors` whose names begin with `only`."""
        from safetensors import SafetensorError, safe_open

        try:
            with safe_open(self.file(f"{name}.safetensors"), "numpy") as file:
                return {key: file.get_tensor(key) for key in file.keys() if key.startswith(only)}  # noqa: SIM118
        except SafetensorError as error:
            raise ModelError(f"{self.path / name}.safetensors is damaged: {error}") from error

    def save_arrays(self, name: str, arrays: Mapping[str, np.ndarray]) -> None:
        from safetensors.numpy import save

        content = save({key: np.asarray(array, order="C") for key, array in arrays.items()})
        write_atomically(self.path / f"{name}.safetensors", content)

    @cached_property
    def identity(self) -> str:
        """The method's name with a digest of the configuration and the float weights."""
        digest = hashlib.sha256(json.dumps(self.config, sort_keys=True).encode())
        for weights in sorted(self.path.glob("*.safetensors")):
            digest.update(weights.read_bytes())
        return f"{self.method}-{digest.hexdigest()[:12]}"
