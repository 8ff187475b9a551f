"""Finds plugins through the `histclf` entry points, and builds their methods by name."""

import json
import logging
from collections.abc import Callable
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, TypeVar, cast

import pluggy

from ocrd_histclf.api import EXPORT, STAGES, Choice, Method, ModelError, Options, PluginError, Tools, hooks
from ocrd_histclf.api.stages import PROTOCOLS
from ocrd_histclf.domain import Provenance
from ocrd_histclf.runtime.model import DESCRIPTION, Model
from ocrd_histclf.runtime.network import prepare_device

log = logging.getLogger(__name__)
T = TypeVar("T")
HOOKS = (*STAGES, EXPORT)
OWN_PACKAGE = "histclf_plugins."


class Registry:
    """The methods of all installed plugins. A broken plugin is listed in `broken` and disables no other."""

    def __init__(self) -> None:
        self.broken: dict[str, str] = {}
        self._manager = pluggy.PluginManager("histclf")
        self._manager.add_hookspecs(hooks)
        self._found: dict[str, dict[str, list[tuple[str, Method]]]] = {stage: {} for stage in HOOKS}
        self._foreign_defaults: dict[str, list[tuple[str, Method]]] = {stage: [] for stage in HOOKS}
        self._own_defaults: dict[str, tuple[str, Method]] = {}
        # Not `load_setuptools_entrypoints`, which stops at the first plugin that fails.
        for entry in entry_points(group="histclf"):
            try:
                self.add(entry.name, entry.load(), own=entry.module.startswith(OWN_PACKAGE))
            except Exception as error:
                self.broken[entry.name] = f"{type(error).__name__}: {error}"
                log.warning("plugin %s cannot be loaded: %s", entry.name, self.broken[entry.name])

    def add(self, name: str, plugin: object, own: bool = False) -> None:
        """Register all of a plugin's methods or, if one of its hooks fails, none. `own` ones ship with the package."""
        others = self._manager.get_plugins()
        if plugin in others:
            return
        try:
            self._manager.register(plugin)
            self._manager.check_pending()
            offered = [
                (stage, method.name.lower(), method)
                for stage in HOOKS
                for methods in self._manager.subset_hook_caller(f"histclf_{stage}", others)()
                for method in methods
            ]
        except Exception:
            if self._manager.is_registered(plugin):
                self._manager.unregister(plugin)
            raise
        for stage, key, method in offered:
            self._found[stage].setdefault(key, []).append((name, method))
            if method.default and own:
                self._own_defaults[stage] = name, method
            elif method.default:
                self._foreign_defaults[stage].append((name, method))

    def defaults(self, stage: str) -> list[tuple[str, Method]]:
        """Another package's claim counts only where this one has no default, since our models were fitted to ours."""
        return [self._own_defaults[stage]] if stage in self._own_defaults else self._foreign_defaults[stage]

    def methods(self, stage: str) -> list[tuple[str, Method]]:
        """A stage's methods by name, each with the name of its plugin."""
        return [entry for _, entries in sorted(self._found[stage].items()) for entry in entries]

    def method(self, stage: str, name: str | None = None) -> Method:
        """The method of that name, or the stage's default."""
        entries = self._found[stage].get(name.strip().lower(), []) if name else self.defaults(stage)
        wanted = f"{stage} method {name!r}" if name else f"default {stage} method"
        if not entries:
            raise PluginError(f"there is no {wanted}; choose from: {', '.join(sorted(self._found[stage]))}")
        if len(entries) > 1:
            raise PluginError(f"several plugins claim the {wanted}: {', '.join(plugin for plugin, _ in entries)}")
        return entries[0][1]

    def resolve(self, stage: str, choice: Choice) -> tuple[Method, Path | None]:
        """The method and the model that a choice means."""
        name = self._method_of(stage, choice.model) if choice.model and not choice.method else choice.method
        method = self.method(stage, name)
        if method.missing:
            raise PluginError(f"the {stage} method {method.name!r} {method.missing}")
        if choice.model and not method.identify_model:
            if not (method.model or method.trainer):
                raise ModelError(f"the {stage} method {method.name!r} takes no model")
            if not choice.model.exists():
                raise ModelError(f"{choice.model} is not a model folder: it does not exist")
        return method, choice.model or method.model

    def _method_of(self, stage: str, path: Path) -> str:
        methods = [method for _, method in self.methods(stage) if method.identify_model]
        if methods and path.name != DESCRIPTION and not (path / DESCRIPTION).is_file():
            is_ours = path.with_name(DESCRIPTION).is_file() if path.name else False
            for method in methods:
                if path.suffix.lower() in method.model_suffixes and not is_ours:
                    return method.name
            cause = f"it has no {DESCRIPTION}" if path.exists() else "it does not exist"
            engines = ", ".join(method.name for method in methods)
            raise ModelError(f"{path} is not a model folder: {cause}. For another engine, name its method: {engines}")
        model = Model.open(path)
        if model.stage != stage:
            raise ModelError(f"{path} is a model for {model.stage}, not for {stage}")
        return model.method

    def takes_names(self, stage: str, name: str | None) -> bool:
        """Whether the method of that name takes a model that is no path, such as Tesseract's `rus`."""
        return any(method.identify_model for _, method in self._found[stage].get((name or "").strip().lower(), []))

    def provider(self, protocol: object) -> str:
        """The stage whose default method provides a Protocol."""
        for stage, own in PROTOCOLS.items():
            if protocol is own or any(protocol in method.provides for _, method in self.defaults(stage)):
                return stage
        raise PluginError(f"no default method provides {getattr(protocol, '__name__', protocol)}")

    def with_needs(self, stage: str, choice: Choice) -> list[tuple[str, Choice]]:
        """A choice, followed by the default methods that it needs, directly or through one another."""
        found = [(stage, choice)]
        for entry in found:
            needed = dict.fromkeys(map(self.provider, self.resolve(*entry)[0].needs))
            found += [(other, Choice()) for other in needed if (other, Choice()) not in found]
        return found

    def provenance(self, stage: str, choice: Choice) -> Provenance:
        """The method's name and, where it can be had, a digest of its model: what results are signed with."""
        method, model = self.resolve(stage, choice)
        if method.identify_model:
            return Provenance(method.name, load(method.identify_model)(model))
        if model and (model.name == DESCRIPTION or (model / DESCRIPTION).is_file()):
            return Provenance(method.name, Model.open(model).identity.rpartition("-")[2])
        return Provenance(method.name)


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


class Toolbox(Tools):
    """Builds each method once, so that stages which use one another share one loaded model."""

    def __init__(self, device: str = "cpu", threads: int = 1) -> None:
        prepare_device(device)
        self.device, self.threads = device, threads
        self._built: dict[tuple[str, ...], object] = {}
        self._signed: dict[int, Provenance] = {}

    def build(self, stage: str, choice: Choice | None = None) -> object:
        choice = choice or Choice()
        method, model = registry().resolve(stage, choice)
        key = stage, method.name, str(model), json.dumps(dict(choice.parameters), sort_keys=True, default=str)
        if key not in self._built:
            options = Options(self, model, self.device, self.threads, choice.parameters)
            self._built[key] = load(method.factory)(options)
        return self._built[key]

    def provenance(self, stage: str, choice: Choice) -> Provenance:
        """That of a method as it was built here. Its model is read only once."""
        if (key := id(self.build(stage, choice))) not in self._signed:
            self._signed[key] = registry().provenance(stage, choice)
        return self._signed[key]

    def need(self, protocol: Callable[..., T], choice: Choice | None = None) -> T:
        stage = registry().provider(protocol)
        built = self.build(stage, choice)
        if not isinstance(built, cast(type, protocol)):
            name = registry().resolve(stage, choice or Choice())[0].name
            raise PluginError(f"the {stage} method {name!r} is no {protocol.__name__}")
        return cast(T, built)
