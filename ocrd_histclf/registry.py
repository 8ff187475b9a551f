"""Finds plugins through the `histclf` entry points, and builds their methods by name."""

import json
import logging
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import pluggy

from ocrd_histclf.api import STAGES, Method, ModelError, Options, PluginError, hooks
from ocrd_histclf.runtime.model import DESCRIPTION, Model

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Choice:
    """A user's choice for one stage. With a model but no method, the model says which method it is for."""

    method: str | None = None
    model: Path | None = None
    parameters: Mapping[str, Any] = field(default_factory=dict)


class Registry:
    """The methods of all installed plugins. A broken plugin is listed in `broken` and disables no other."""

    def __init__(self) -> None:
        self.broken: dict[str, str] = {}
        self._found: dict[str, dict[str, list[tuple[str, Method]]]] = {stage: {} for stage in STAGES}
        for entry in entry_points(group="histclf"):
            try:
                self.add(entry.name, entry.load())
            except Exception as error:
                self.broken[entry.name] = f"{type(error).__name__}: {error}"
                log.warning("plugin %s cannot be loaded: %s", entry.name, self.broken[entry.name])

    def add(self, name: str, plugin: object) -> None:
        """Register all of a plugin's methods or, if one of its hooks fails, none."""
        manager = pluggy.PluginManager("histclf")
        manager.add_hookspecs(hooks)
        manager.register(plugin, name)
        manager.check_pending()
        offered = [
            (stage, method.name.lower(), method)
            for stage in STAGES
            for methods in getattr(manager.hook, f"histclf_{stage}")()
            for method in methods
        ]
        for stage, key, method in offered:
            self._found[stage].setdefault(key, []).append((name, method))

    def methods(self, stage: str) -> list[tuple[str, Method]]:
        """A stage's methods by name, each with the name of its plugin."""
        return [entry for _, entries in sorted(self._found[stage].items()) for entry in entries]

    def method(self, stage: str, name: str | None = None) -> Method:
        """The method of that name, or the stage's default."""
        if name:
            entries = self._found[stage].get(name.strip().lower(), [])
        else:
            entries = [entry for entry in self.methods(stage) if entry[1].default]
        wanted = f"{stage} method {name!r}" if name else f"default {stage} method"
        if not entries:
            raise PluginError(f"there is no {wanted}; choose from: {', '.join(sorted(self._found[stage]))}")
        if len(entries) > 1:
            raise PluginError(f"several plugins claim the {wanted}: {', '.join(plugin for plugin, _ in entries)}")
        return entries[0][1]

    def resolve(self, stage: str, choice: Choice) -> tuple[Method, Path | None]:
        """The method and the model that a choice means."""
        name = choice.method
        if choice.model and not name:
            model = Model.open(choice.model)
            if model.stage != stage:
                raise ModelError(f"{choice.model} is a model for {model.stage}, not for {stage}")
            name = model.method
        method = self.method(stage, name)
        if choice.model and not (method.model or method.trainer):
            raise ModelError(f"the {stage} method {method.name!r} takes no model")
        return method, choice.model or method.model

    def identity(self, stage: str, choice: Choice) -> str:
        """The method's name and, if its model is in our format, a digest of that: what results are signed with."""
        method, model = self.resolve(stage, choice)
        if model and (model.name == DESCRIPTION or (model / DESCRIPTION).is_file()):
            return f"{method.name} {Model.open(model).identity.rpartition('-')[2]}"
        return method.name


@cache
def registry() -> Registry:
    return Registry()


def load(reference: str) -> Any:
    """The factory or trainer that a method names."""
    try:
        return resolve_name(reference)
    except (ImportError, AttributeError) as error:
        needs_extra = getattr(error, "name", None) in ("torch", "torchvision", "lightning", "timm", "onnx")
        hint = '; install the "train" extra' if needs_extra else ""
        raise PluginError(f"{reference} cannot be loaded: {error}{hint}") from error


class Toolbox:
    """Builds each method once, so that stages which use one another share one loaded model."""

    def __init__(self, device: str = "cpu", threads: int = 1) -> None:
        self.device, self.threads = device, threads
        self._built: dict[tuple[str, ...], Any] = {}

    def __call__(self, stage: str, choice: Choice | None = None) -> Any:
        choice = choice or Choice()
        method, model = registry().resolve(stage, choice)
        key = stage, method.name, str(model), json.dumps(dict(choice.parameters), sort_keys=True, default=str)
        if key not in self._built:
            options = Options(self, model, self.device, self.threads, choice.parameters)
            self._built[key] = load(method.factory)(options)
        return self._built[key]
