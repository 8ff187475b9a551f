"""Which stages run, and with which methods: chosen in code, by options or in a YAML file."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from ocrd_histclf.api import STAGES, InputError, Method
from ocrd_histclf.api.errors import about
from ocrd_histclf.api.method import FileSetting
from ocrd_histclf.formats.settings import read_settings
from ocrd_histclf.formats.xml import VERSION
from ocrd_histclf.pipeline.by_label import ByLabel
from ocrd_histclf.registry import Choice, load, registry
from ocrd_histclf.runtime.files import digest, input_checksum

Plan = Mapping[str, Choice]

DEFAULT_STAGES = tuple(stage for stage in STAGES if stage != "binarize")
NEEDS = {"correct": "recognize", "layout": "segment", "recognize": "segment"}
BY_LABEL = ("by_label", "by-label", "by label")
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
    plan = {stage: _as_choice(choice) for stage, choice in given.items()}
    if isinstance(reading := plan.get("recognize"), ByLabel) and not reading.classifier:
        # The classifier goes with the choice, since a request or a resumed run may leave out the stage `classify`.
        plan["recognize"] = replace(reading, classifier=_as_choice(choices.get("classify", Choice())))
    return plan


def _as_choice(choice: Choice | str) -> Choice:
    return Choice(choice) if isinstance(choice, str) else choice


def classifier_for(reading: ByLabel, plan: Plan) -> Choice:
    return reading.classifier or plan.get("classify", Choice())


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
                arguments[key] = read_choice(key, value, path.parent)
    return arguments | {"skip": [*skip, *(arguments.get("skip") or ())]}


def read_choice(stage: str, value: Any, folder: Path) -> Choice:
    """A stage's entry in a YAML file that lies in `folder`."""
    if value is True or value is None:
        return Choice()
    if isinstance(value, str):
        value = dict(zip(("method", "model"), filter(None, map(str.strip, value.split(":", 1))), strict=False))
    if not isinstance(value, dict):
        raise InputError(f"`{stage}` must be yes, no, a method's name, or settings such as `method: NAME`")
    settings = {str(key).strip().lower(): item for key, item in value.items() if item is not None}
    method, model = settings.pop("method", None), settings.pop("model", None)
    labels = [settings.pop(key) for key in BY_LABEL if stage == "recognize" and key in settings]
    if isinstance(settings.get("parameters"), dict):
        settings |= settings.pop("parameters")
    settings |= {key: _written(item, folder) for key, item in settings.items() if isinstance(item, str)}
    method, path = method and str(method), model and _written(model, folder).path
    if path and registry().takes_names(stage, method):
        named = Path(str(model)).expanduser()
        path = path if folder.joinpath(*named.parts[:1]).exists() else named
    return with_labels(Choice(method, path, settings), read_labels(labels[0], folder) if labels else {})


def read_labels(value: Any, folder: Path) -> dict[str, Choice]:
    """The recognizers of `by_label`."""
    if not isinstance(value, dict) or not all(isinstance(entry, str | dict) for entry in value.values()):
        raise InputError("`by_label` must give a recognizer for each label, as in `cyrillic: tesseract:rus`")
    choices = {str(label): read_choice("recognize", entry, folder) for label, entry in value.items()}
    if any(isinstance(choice, ByLabel) for choice in choices.values()):
        raise InputError("`by_label` cannot stand inside `by_label`")
    return choices


def with_labels(choice: Choice, labels: Mapping[str, Choice]) -> Choice:
    """A choice for `recognize` with more labels, which take precedence over those that it has."""
    if not labels:
        return choice
    if isinstance(choice, ByLabel):
        return replace(choice, labels={**labels, **{k: v for k, v in choice.labels.items() if k not in labels}})
    return ByLabel(choice.method, choice.model, choice.parameters, labels=labels)


def with_glyphs(choice: Choice) -> Choice:
    """A choice for `recognize` that asks for glyphs, except of methods that declare that they have no such setting."""
    if isinstance(choice, ByLabel):
        choice = replace(choice, labels={label: with_glyphs(own) for label, own in choice.labels.items()})
    method = registry().resolve("recognize", choice)[0]
    if method.settings and "glyphs" not in setting_names(method):
        return choice
    return replace(choice, parameters={"glyphs": True, **choice.parameters})


def setting_names(method: Method) -> list[str]:
    return [item.name for item in fields(load(method.settings))] if method.settings else []


def _written(value: object, folder: Path) -> FileSetting:
    text = FileSetting(value)
    text.folder = folder
    return text


def amended(choice: Choice, method: str | None, model: Path | None, parameters: Mapping[str, Any]) -> Choice:
    """Options win over a file. Another method drops the file's model and settings, which were not meant for it."""
    if method and choice.method and method.lower() != choice.method.lower():
        choice = replace(choice, method=None, model=None, parameters={})
    method, parameters = method or choice.method, {**choice.parameters, **parameters}
    if "model" in parameters and registry().takes_names("recognize", method):  # as the processors spell it
        given = Path(parameters.pop("model"))
        model = model or given
    return replace(choice, method=method, model=model or choice.model, parameters=parameters)


def fingerprints(plan: Plan) -> dict[str, str]:
    """For each stage a digest that changes whenever its results may.

    It covers the version of the software, and the settings and files of the method and of those that it needs.
    """
    return {stage: digest(VERSION, *_fingerprints(stage, choice, plan)) for stage, choice in plan.items()}


def _fingerprints(stage: str, choice: Choice, plan: Plan) -> Iterator[object]:
    yield from (_fingerprint(*used) for used in registry().with_needs(stage, choice))
    if isinstance(choice, ByLabel):
        yield from _fingerprints("classify", classifier_for(choice, plan), plan)
        yield from ((label, *_fingerprints(stage, own, plan)) for label, own in choice.labels.items())


def _fingerprint(stage: str, choice: Choice) -> tuple[object, ...]:
    method, model = registry().resolve(stage, choice)
    settings = sorted((key, str(value)) for key, value in choice.parameters.items())
    values = (choice.parameters[key] for key, text in settings if 0 < len(text) < 250)
    named = [value.path if isinstance(value, FileSetting) else Path(str(value)) for value in values]
    if method.identify_model:
        settings, model = [*settings, ("model", str(registry().provenance(stage, choice)))], None
    files = (file for path in filter(None, [model, *named]) for file in sorted([path, *path.rglob("*")]))
    return stage, method.name, settings, [input_checksum(file) for file in files if file.is_file()]
