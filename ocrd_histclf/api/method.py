"""How a plugin describes a method, and what its factory and its trainer are given."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar, get_args, get_type_hints

from ocrd_histclf.api.errors import InputError
from ocrd_histclf.api.tools import Tools

T = TypeVar("T")


class FileSetting(str):
    """A setting from a file in `folder`. Where it names a path, that is meant from there."""

    folder = Path()

    @property
    def path(self) -> Path:
        return self.folder / Path(self).expanduser()


def setting_key(typed: object) -> str:
    return str(typed).strip().lower().replace("-", "_")


def settings_from(kind: type[T], values: Mapping[str, Any]) -> T:
    """Fill the dataclass `kind` from what a user typed, converting types. Keys may be in any case, with - or _."""
    given = {setting_key(key): value for key, value in values.items()}
    if not given:
        return kind()
    switches = {item.name for item in fields(kind) if item.type is bool}  # type: ignore[arg-type]
    if all(key in switches and isinstance(value, bool) for key, value in given.items()):
        with suppress(TypeError, ValueError):  # pydantic is slow to import, and here only needed to word an error
            return kind(**given)
    from pydantic import TypeAdapter, ValidationError

    known = [item.name for item in fields(kind)]  # type: ignore[arg-type]
    if unknown := sorted(set(given) - set(known)):
        raise InputError(f"unknown setting {unknown[0]!r}; the settings are: {', '.join(known) or 'none'}")
    for key, hint in get_type_hints(kind).items():
        if Path in (hint, *get_args(hint)) and isinstance(given.get(key), FileSetting):
            given[key] = given[key].path
    try:
        return TypeAdapter(kind).validate_python(given)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"setting {'.'.join(map(str, first['loc']))}: {first['msg']}") from error


@dataclass(frozen=True)
class Options:
    """What a factory is given. It checks them at once, and leaves loading weights to the first use."""

    stage: Tools
    """Gives other methods on the same device: `stage("deskew")` by stage, or `stage.need(LineFinder)` by Protocol."""
    model: Path | None = None
    device: str = "cpu"
    threads: int = 1
    parameters: Mapping[str, Any] = field(default_factory=dict)

    def settings(self, kind: type[T]) -> T:
        return settings_from(kind, self.parameters)


@dataclass(frozen=True)
class TrainingRun:
    """What a trainer is given. It leaves a model in `output`, and resumes if it finds its checkpoint there."""

    stage: Tools
    data: tuple[Path, ...]
    output: Path
    dev: tuple[Path, ...] = ()
    """Held-out data. Without it, the trainer sets some documents of `data` aside."""
    start: Path | None = None
    """The model to go on from."""
    device: str = "cpu"
    jobs: int = 1
    steps: int | None = None
    minutes: float | None = None
    seed: int = 0
    parameters: Mapping[str, Any] = field(default_factory=dict)
    sources: tuple[Mapping[str, str], ...] = ()
    """Credits for the data, each with a name and a licence, to be kept in the model."""
    failures: list[str] = field(default_factory=list)
    """Why pages were left out. `histclf train` lists them at its end, and exits with 1."""

    def leave_out(self, cause: str) -> None:
        """Report a page that cannot be used. `cause` names its file."""
        if cause not in self.failures:
            self.failures.append(cause)
            logging.getLogger(__name__).error("left out: %s", cause)

    def settings(self, kind: type[T]) -> T:
        return settings_from(kind, self.parameters)


@dataclass(frozen=True)
class Method:
    name: str
    summary: str
    factory: str
    """`module:name` of a callable that takes `Options` and returns the stage's Protocol."""
    trainer: str | None = None
    """`module:name` of a callable that takes a `TrainingRun`."""
    model: Path | None = None
    """The model that ships with the method."""
    default: bool = False
    """In another package than ours, this counts only for a stage that has no built-in default."""
    settings: str | None = None
    """`module:name` of the dataclass that holds the method's settings. A field's docstring gives its meaning."""
    needs: tuple[type, ...] = ()
    """The Protocols that it asks `Options.stage` for. Each is served by a default method, whatever the user chose."""
    provides: tuple[type, ...] = ()
    """The Protocols that it has besides that of its stage."""
    requires: tuple[str, ...] = ()
    """Optional packages that it imports. While one is missing, the method is listed but cannot be chosen."""
    extra: str = ""
    """The extra of its own package that installs them."""
    identify_model: str | None = None
    """For a method that takes another engine's models, which may be names as well as paths.

    `module:name` of a callable that takes `Options.model`, and returns one word that changes with the model's content.
    """
    model_suffixes: tuple[str, ...] = ()
    """A model file with one of these needs no `--method`."""

    @property
    def missing(self) -> str:
        """Which of its packages is not installed, and how to get it. Empty if all are."""
        absent = next((name for name in self.requires if not find_spec(name)), None)
        hint = f': install the "{self.extra}" extra, as in pip install ".[{self.extra}]"' if self.extra else ""
        return f"needs the package {absent}{hint}" if absent else ""
