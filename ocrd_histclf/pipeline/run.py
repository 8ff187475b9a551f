"""Takes a collection through all stages in one pass, and picks up where an earlier run stopped."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from ocrd_histclf.api import Choice
from ocrd_histclf.domain import DocumentSource, Record
from ocrd_histclf.domain.decisions import decided_record, standing
from ocrd_histclf.formats.decisions import read_history
from ocrd_histclf.pipeline import engine, openings
from ocrd_histclf.pipeline.downloads import Permission, open_source, with_pages_fetched
from ocrd_histclf.pipeline.exporters import choose_formats, page_exporters
from ocrd_histclf.pipeline.plan import Plan, fingerprints, make_plan
from ocrd_histclf.pipeline.progress import Progress
from ocrd_histclf.pipeline.search.index import index_document
from ocrd_histclf.pipeline.workers import Workers
from ocrd_histclf.pipeline.workspace.collection import (
    is_table_edited,
    note_unopened,
    store_collection,
    take_table,
    writing,
)
from ocrd_histclf.pipeline.workspace.decisions import publish
from ocrd_histclf.pipeline.workspace.documents import store_document
from ocrd_histclf.pipeline.workspace.exports import store_exports
from ocrd_histclf.pipeline.workspace.folders import Folders, is_result
from ocrd_histclf.pipeline.workspace.pages import RunSettings
from ocrd_histclf.pipeline.workspace.resume import Workspace, open_workspace
from ocrd_histclf.pipeline.workspace.state import ROW, machine_record, read_page_state
from ocrd_histclf.remote import as_source, identity, is_url
from ocrd_histclf.runtime.failures import Failure, attempt
from ocrd_histclf.runtime.files import read_state
from ocrd_histclf.runtime.outputs import OutputFolder

T = TypeVar("T")
LOCK_SECONDS = 20
"""The workers of a killed run keep its lock until they have finished their pages."""


class Inputs:
    """Notes which inputs have failed as a whole, by their full paths or URLs."""

    def __init__(self, progress: Progress) -> None:
        self.progress, self.failed, self.names = progress, dict[str, str](), dict[Path, str]()

    def open(self, source: Path | str, download: Permission) -> list[DocumentSource]:
        found = self._noted(str(identity(source)), self.progress.attempt(source, open_source, source, download))
        self.names |= {document.path: str(identity(source)) for document in found}
        return found

    def attempt(self, document: DocumentSource, action: Callable[..., T], *arguments: Any) -> list[T]:
        return self._noted(self.names[document.path], self.progress.attempt(document.path, action, *arguments))

    def _noted(self, name: str, results: list[T]) -> list[T]:
        if not results:
            self.failed[name] = self.progress.failures[-1].cause
        return results


def run(
    documents: Iterable[Path | str],
    output: Path | str,
    plan: Plan | None = None,
    device: str = "cpu",
    jobs: int | None = None,
    link: bool = False,
    export: str | Iterable[str | Choice] = (),
    overwrite: bool = False,
    split_openings: bool = False,
    download: Permission = False,
) -> list[Record]:
    """Write a workspace for each document, `documents.csv` and `index.html`, and return the documents' records.

    The records leave out the pages' own labels, which are in the workspaces. If any page or document fails, all the
    rest is written and `Incomplete` is raised. `export` names formats to write besides ALTO and text. With
    `download`, a document may be on a server.
    """
    output, plan, formats, progress = Path(output), plan or make_plan(), choose_formats(export), Progress()
    sources = {identity(source): source for source in documents}.values()
    inputs, found = Inputs(progress), list[DocumentSource]()
    for source in (as_source(s) for s in sources if is_url(s) or not is_result(Path(s), output)):
        found += inputs.open(source, download)
    workers = Workers(device, jobs, sum(len(document.pages) for document in found))
    engine.prepare(plan, workers.tools)
    page_exporters(formats, workers.tools)
    settings = RunSettings(fingerprints(plan), formats, link)
    with writing(output, LOCK_SECONDS, is_run=True):
        folders, workspaces = Folders(output), []
        if is_table_edited(output):
            attempt(take_table, output)  # if it cannot be taken, that is reported at the end
        for document in with_pages_fetched(found, download):
            if split_openings:
                document = openings.split_openings(document, plan, jobs)
            folder = OutputFolder(folders.claim(document), overwrite)
            workspaces += inputs.attempt(document, open_workspace, folder, document, plan, settings)
        note_unopened(output, inputs.failed, [])
        with workers, progress.start(sum(len(workspace.tasks) for workspace in workspaces)):
            records = list(_process(workspaces, plan, workers, progress, inputs))
        note_unopened(output, inputs.failed, inputs.names.values())
        store_collection(OutputFolder(output, overwrite), workers.tools, progress)
    progress.raise_failures()
    return records


def _process(
    workspaces: Sequence[Workspace], plan: Plan, workers: Workers, progress: Progress, inputs: Inputs
) -> Iterator[Record]:
    results = engine.process(plan, workers, (_pages(workspace) for workspace in workspaces if workspace.tasks))
    for workspace in workspaces:
        failed, folder, path = {}, workspace.output.path, workspace.document.path
        for task, result in islice(results, len(workspace.tasks)):
            progress.advance()
            if isinstance(result, Failure):
                failed[task.key] = progress.fail(task.source, result).cause
        for record in inputs.attempt(workspace.document, store_document, workspace, plan, workers.tools, failed):
            if decisions := read_history(folder):
                progress.attempt(path, publish, OutputFolder(folder), workers.tools, progress)
                record = machine_record(folder, note := read_state(folder / ROW))
                if unplaced := len(note.get("unplaced", ())):
                    progress.warn(
                        f"{folder}: {unplaced} decisions fit no line or stamp now; `histclf review` lists them"
                    )
            else:
                progress.attempt(path, store_exports, workspace, workers.tools, failed, progress)
                progress.attempt(path, index_document, folder)
            yield replace(decided_record(record, standing(decisions).values()), pages={})


def _pages(workspace: Workspace) -> Iterator[engine.Task | engine.EarlierText]:
    return (workspace.tasks.get(key) or partial(_stored_text, workspace.output.path, key) for key in workspace.pages)


def _stored_text(folder: Path, key: str) -> str:
    state = read_page_state(folder, key)
    return state["text"] if state else ""
