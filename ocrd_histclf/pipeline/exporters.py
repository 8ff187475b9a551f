"""The exporters that a user names, their settings, and the writing of a document's files."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args, get_type_hints
from urllib.parse import quote

from ocrd_histclf.api import EXPORT, Choice, DocumentExporter, FolderExporter, InputError, PageExporter
from ocrd_histclf.domain import Document
from ocrd_histclf.registry import Toolbox, load, registry
from ocrd_histclf.runtime.failures import Failure, attempt
from ocrd_histclf.runtime.files import Content
from ocrd_histclf.runtime.outputs import Origin, OutputFolder

Formats = Mapping[str, Choice]
"""By the exporter's name."""
WholeExporter = DocumentExporter | FolderExporter


def choose_formats(names: str | Iterable[str | Choice]) -> Formats:
    """From names, which may be joined by commas, or from choices with settings."""
    formats = {}
    for entry in [names] if isinstance(names, str) else names:
        for choice in map(Choice, entry.replace(",", " ").split()) if isinstance(entry, str) else [entry]:
            if not choice.method:
                raise InputError("a format needs a name")
            formats[choice.method.lower()] = choice
    return formats


def with_settings(
    names: str | Iterable[str | Choice], settings: Mapping[str, Any], base_url: str | None = None
) -> list[Choice]:
    """The formats, each with those of the settings that it declares. `base_url` need not be taken by any."""
    formats = choose_formats(names)
    given = {key.strip().lower().replace("-", "_"): value for key, value in settings.items()}
    declared = {name: registry().method(EXPORT, name).settings for name in formats if given or base_url}
    hints = {name: get_type_hints(load(kind)) for name, kind in declared.items() if kind}
    known = sorted({key for own in hints.values() for key in own})
    if unknown := sorted(given.keys() - known):
        raise InputError(f"unknown setting {unknown[0]!r}; the chosen formats have: {', '.join(known) or 'none'}")
    given |= {"base_url": base_url} if base_url else {}
    choices = []
    for name, choice in formats.items():
        own = {key: _absolute(given[key], hint) for key, hint in hints.get(name, {}).items() if key in given}
        choices.append(replace(choice, parameters={**choice.parameters, **own}))
    return choices


def _absolute(value: Any, hint: Any) -> Any:
    """A later run repeats the settings, perhaps from another folder."""
    return str(Path(value).expanduser().absolute()) if value and Path in (hint, *get_args(hint)) else value


def page_exporters(formats: Formats, tools: Toolbox) -> dict[str, PageExporter]:
    built = {name: tools("export", choice) for name, choice in formats.items()}
    return {name: exporter for name, exporter in built.items() if isinstance(exporter, PageExporter)}


def document_exporters(formats: Formats, tools: Toolbox) -> dict[str, WholeExporter]:
    built = {name: tools("export", choice) for name, choice in formats.items()}
    return {name: exporter for name, exporter in built.items() if isinstance(exporter, WholeExporter)}


def main_file(exporter: WholeExporter, name: str, folder: str) -> str:
    """The name of a document's file. `folder`, which is empty or ends in a slash, is for a `FolderExporter`."""
    return name + exporter.suffix if isinstance(exporter, DocumentExporter) else folder + exporter.main_file


def exported_files(
    exporter: WholeExporter, document: Document, folder: str = "", location: str = ""
) -> Iterator[tuple[str, Content]]:
    """Each file's name and content. `location` is the path to the place that the names start from, as it is served."""
    if isinstance(exporter, DocumentExporter):
        yield document.name + exporter.suffix, exporter.export_document(document)
    else:
        for name, content in exporter.export_folder(document, quote(location + folder, errors="replace")):
            yield folder + name, content


def write_document(
    exporter: WholeExporter, document: Document, output: OutputFolder, origin: Origin, folder: str, location: str = ""
) -> list[Failure]:
    """Write a document in one format. Returns why that failed, or why the exporter left pages out."""
    own = replace(
        document,
        missing=dict(document.missing),
        output=output.path / (folder if isinstance(exporter, FolderExporter) else ""),
    )
    scans = (source.path for source in (*document.images.values(), *document.originals.values()))
    inputs = {path.resolve() for path in {*scans, document.mets} if path}

    def write() -> None:
        for name, content in exported_files(exporter, own, folder, location):
            if (output.path / name).resolve() in inputs:
                raise InputError(f"a result would overwrite the input {output.path / name}: choose another folder")
            output.write(name, content, origin)

    target = output.path / main_file(exporter, document.name, folder)
    if isinstance(failure := attempt(write), Failure):
        return [Failure(f"{target} is not written: {failure.cause}")]
    left_out = {page: cause for page, cause in own.missing.items() if page not in document.missing}
    return [Failure(f"{target} is incomplete: page {page}: {cause}") for page, cause in left_out.items()]
