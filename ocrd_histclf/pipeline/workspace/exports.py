"""Writes the formats that need a whole document into its workspace, as `histclf export` would write them."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from ocrd_histclf.api import Choice
from ocrd_histclf.domain.words import Edges, neighbours
from ocrd_histclf.formats.layout import read_layout
from ocrd_histclf.formats.xml import VERSION
from ocrd_histclf.pipeline.export.document import load_document
from ocrd_histclf.pipeline.export.sources import open_workspace
from ocrd_histclf.pipeline.exporters import document_exporters, main_file, page_exporters, write_document
from ocrd_histclf.pipeline.progress import Progress
from ocrd_histclf.pipeline.workspace.resume import Workspace
from ocrd_histclf.pipeline.workspace.state import PAGE, ROW, format_group, read_page_state, write_page_state
from ocrd_histclf.registry import Toolbox
from ocrd_histclf.runtime.failures import Failure
from ocrd_histclf.runtime.files import STATE, checksum, digest, read_state, write_state
from ocrd_histclf.runtime.outputs import Origin

EXPORTS = Path(STATE, "exports.json")
"""For each format, a digest of what it was last made from."""


def store_exports(
    workspace: Workspace, tools: Toolbox, failed: Collection[str], progress: Progress, originals: bool = True
) -> None:
    """A format of several files gets a folder of its name. One whose inputs are unchanged is not written again."""
    output, folder = workspace.output, workspace.output.path
    _join_pages(workspace, tools, failed)
    exporters = document_exporters(workspace.settings.formats, tools)
    if not exporters or not (folder / "mets.xml").is_file():
        return
    stored, done, document = open_workspace(folder / "mets.xml"), read_state(folder / EXPORTS), None
    files = (folder / "mets.xml", folder / ROW, *(page.layout for page in stored.pages))
    inputs = [checksum(file) for file in files if isinstance(file, Path) and file.is_file()]
    for name, exporter in exporters.items():
        settings = {key: str(value) for key, value in workspace.settings.formats[name].parameters.items()}
        named = (Path(value) for value in settings.values() if len(value) < 250)
        version = digest(VERSION, inputs, sorted(settings.items()), [checksum(p) for p in named if p.is_file()])
        is_there = (folder / main_file(exporter, stored.name, f"{name}/")).is_file()
        if is_there and done.get(name) == version and not output.overwrite:
            continue
        document = document or load_document(replace(stored, has_originals=originals))
        failures = write_document(exporter, document, output, Origin(settings=version), f"{name}/", f"{folder.name}/")
        for failure in failures:
            progress.fail(folder, failure)
        unread = [page.id for page in stored.pages if page.id in document.missing and not page.failure]
        for page in unread:
            progress.fail(folder, Failure(f"{name} is incomplete: page {page}: {document.missing[page]}"))
        done[name] = None if failures or unread else version
        write_state(folder / EXPORTS, done)


def _join_pages(workspace: Workspace, tools: Toolbox, failed: Collection[str]) -> None:
    """Export those pages again that share a broken word with a neighbour, or no longer do."""
    folder, ends, written = workspace.output.path, [Edges()], []
    for key in workspace.pages:
        state = None if key in failed else read_page_state(folder, key)
        ends.append(Edges(*state.get("edges", ())) if state else Edges())
        written.append(tuple(state.get("neighbours", ("", ""))) if state else ("", ""))
    ends.append(Edges())
    for index, key in enumerate(workspace.pages):
        if (wanted := neighbours(*ends[index : index + 3])) == written[index] or not (
            state := read_page_state(folder, key)
        ):
            continue
        page = replace(read_layout(folder / state["files"][PAGE]), id=key, number=index + 1, neighbours=wanted)
        for name, exporter in page_exporters({"alto": Choice("alto"), **workspace.settings.formats}, tools).items():
            if file := state["files"].get(format_group(name)):
                workspace.output.write(file, exporter.export_page(page))
        write_page_state(folder, key, {**state, "neighbours": list(wanted)})
