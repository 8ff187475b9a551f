"""Which stages run, and with which methods: chosen in code, by options or in a YAML file."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ocrd_histclf.api import STAGES, InputError
from ocrd_histclf.api.errors import about
from ocrd_histclf.api.method import FileSetting
from ocrd_histclf.formats.settings import read_settings
from ocrd_histclf.formats.xml import VERSION
from ocrd_histclf.registry import Choice, registry
from ocrd_histclf.runtime.files import digest, input_checksum

Plan = Mapping[str, Choice]

DEFAULT_STAGES = tuple(stage for stage in STAGES if stage not in ("binarize", "layout"))
NEEDS = {"correct": "recognize", "layout": "segment", "recognize": "segment"}
SWITCHES = {"yes": True, "on": True, "true": True, "default": True, "no": False, "off": False, "false": False}


def stage_names(names: str | Iterable[Any]) -> list[str]:
    """Stages from a list, or from text with commas or spaces."""
    text = names if isinstance(names, str) else " ".join(map(str, names))
    found = text.lower().replace(",", " ").replace(";", " ").split()
    if unknown := [name for name in found if name not in STAGES]:
        raise InputError(f"there is no stage {unknown[0]!r}; the stages are: {', '.join(STAGES)}")
    return found


def make_plan(
    stages: str | Iterable[str] | None = None, skip: str | Iterable[str] = (), **choices: Choice | str
) -> Plan:
    """`stages` and those with a choice, and what they need, without `skip` and what needs that."""
    chosen = {*stage_names(DEFAULT_STAGES if stages is None else stages), *stage_names(choices)}
    skipped = set(stage_names(skip))
    for stage, needed in NEEDS.items():
        chosen |= {needed} if stage in chosen else set()
    for stage, needed in reversed(NEEDS.items()):
        skipped |= {stage} if needed in skipped else set()
    if not chosen - skipped:
        raise InputError("no stage is left to run")
    given = {stage: choices.get(stage, Choice()) for stage in STAGES if stage in chosen - skipped}
    return {stage: Choice(choice) if isinstance(choice, str) else choice for stage, choice in given.items()}


def read_plan(path: Path | str) -> dict[str, Any]:
    """The arguments for `make_plan` that a YAML file gives."""
    path, skip = Path(path), []
    arguments: dict[str, Any] = {}
    settings = read_settings(path)
    with about(path):
        for key, value in settings.items():
            value = SWITCHES.get(value.strip().lower(), value) if isinstance(value, str) else value
            if key in ("stages", "skip"):
                if not isinstance(value, str | list | None):
                    raise InputError(f"`{key}` must be a list of stages")
                arguments[key] = None if value is None else stage_names(value)
            elif value is False:
                skip += stage_names(key)
            else:
                stage_names(key)
                arguments[key] = _choice(key, value, path.parent)
    return arguments | {"skip": [*skip, *(arguments.get("skip") or ())]}


def _choice(stage: str, value: Any, folder: Path) -> Choice:
    if value is True or value is None:
        return Choice()
    if isinstance(value, str):
        return Choice(value)
    if not isinstance(value, dict):
        raise InputError(f"`{stage}` must be yes, no, a method's name, or settings such as `method: NAME`")
    settings = {str(key).strip().lower(): item for key, item in value.items() if item is not None}
    method, model = settings.pop("method", None), settings.pop("model", None)
    if isinstance(settings.get("parameters"), dict):
        settings |= settings.pop("parameters")
    settings |= {key: _written(item, folder) for key, item in settings.items() if isinstance(item, str)}
    return Choice(method and str(method), model and _written(model, folder).path, settings)


def _written(value: object, folder: Path) -> FileSetting:
    text = FileSetting(value)
    text.folder = folder
    return text


def amended(choice: Choice, method: str | None, model: Path | None, parameters: Mapping[str, Any]) -> Choice:
    """Options win over a file. Another method drops the file's model and settings, which were not meant for it."""
    if method and choice.method and method.lower() != choice.method.lower():
        choice = Choice()
    parameters = {**choice.parameters, **parameters}
    return replace(choice, method=method or choice.method, model=model or choice.model, parameters=parameters)


def fingerprints(plan: Plan) -> dict[str, str]:
    """For each stage a digest that changes whenever its results may.

    It covers the version of the software, and the settings and files of the method and of those that it needs.
    """
    return {
        stage: digest(VERSION, *(_fingerprint(*used) for used in registry().with_needs(stage, choice)))
        for stage, choice in plan.items()
    }


def _fingerprint(stage: str, choice: Choice) -> tuple[object, ...]:
    method, model = registry().resolve(stage, choice)
    settings = sorted((key, str(value)) for key, value in choice.parameters.items())
    values = (choice.parameters[key] for key, text in settings if 0 < len(text) < 250)
    named = [value.path if isinstance(value, FileSetting) else Path(str(value)) for value in values]
    files = (file for path in filter(None, [model, *named]) for file in sorted([path, *path.rglob("*")]))
    return stage, method.name, settings, [input_checksum(file) for file in files if file.is_file()]
