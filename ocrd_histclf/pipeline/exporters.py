"""The exporters that a user names."""

from collections.abc import Iterable, Mapping

from ocrd_histclf.api import Choice, DocumentExporter, InputError, PageExporter
from ocrd_histclf.registry import Toolbox

Formats = Mapping[str, Choice]
"""By the exporter's name."""


def choose_formats(names: str | Iterable[str | Choice]) -> Formats:
    """From names, which may be joined by commas, or from choices with settings."""
    formats = {}
    for entry in [names] if isinstance(names, str) else names:
        for choice in map(Choice, entry.replace(",", " ").split()) if isinstance(entry, str) else [entry]:
            if not choice.method:
                raise InputError("a format needs a name")
            formats[choice.method.lower()] = choice
    return formats


def page_exporters(formats: Formats, tools: Toolbox) -> dict[str, PageExporter]:
    built = {name: tools("export", choice) for name, choice in formats.items()}
    return {name: exporter for name, exporter in built.items() if isinstance(exporter, PageExporter)}


def document_exporters(formats: Formats, tools: Toolbox) -> dict[str, DocumentExporter]:
    built = {name: tools("export", choice) for name, choice in formats.items()}
    return {name: exporter for name, exporter in built.items() if isinstance(exporter, DocumentExporter)}
