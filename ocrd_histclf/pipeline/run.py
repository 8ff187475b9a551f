"""Takes a collection through all stages in one pass, and picks up where an earlier run stopped."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

from filelock import FileLock, Timeout

from ocrd_histclf.api import Choice, HistclfError, InputError
from ocrd_histclf.domain import Record
from ocrd_histclf.pipeline import engine
from ocrd_histclf.pipeline.downloads import Permission, open_documents, with_pages_fetched
from ocrd_histclf.pipeline.exporters import choose_formats, page_exporters
from ocrd_histclf.pipeline.plan import Plan, fingerprints, make_plan
from ocrd_histclf.pipeline.progress import Progress
from ocrd_histclf.pipeline.workers import Workers
from ocrd_histclf.pipeline.workspace.documents import store_collection, store_document
from ocrd_histclf.pipeline.workspace.exports import store_exports
from ocrd_histclf.pipeline.workspace.folders import Folders, is_result
from ocrd_histclf.pipeline.workspace.pages import RunSettings
from ocrd_histclf.pipeline.workspace.resume import Workspace, open_workspace
from ocrd_histclf.pipeline.workspace.state import read_page_state
from ocrd_histclf.remote import identity, is_url
from ocrd_histclf.runtime.failures import NO_ROOM, Failure
from ocrd_histclf.runtime.files import STATE
from ocrd_histclf.runtime.outputs import OutputFolder

LOCK_SECONDS = 20
"""The workers of a killed run keep its lock until they have finished their pages."""


def run(
    documents: Iterable[Path | str],
    output: Path | str,
    plan: Plan | None = None,
    device: str = "cpu",
    jobs: int | None = None,
    link: bool = False,
    export: str | Iterable[str | Choice] = (),
    overwrite: bool = False,
    download: Permission = False,
) -> list[Record]:
    """Write a workspace for each document, `documents.csv` and `index.html`, and return the documents' records.

    The records leave out the pages' own labels, which are in the workspaces. If any page or document fails, all the
    rest is written and `Incomplete` is raised. `export` names formats to write besides ALTO and text. With
    `download`, a document may be on a server.
    """
    output, plan, formats, progress = Path(output), plan or make_plan(), choose_formats(export), Progress()
    sources = {identity(source): source for source in documents}.values()
    found = open_documents((s for s in sources if is_url(s) or not is_result(Path(s), output)), progress, download)
    workers = Workers(device, jobs, sum(len(document.pages) for document in found))
    engine.prepare(plan, workers.tools)
    page_exporters(formats, workers.tools)
    settings = RunSettings(fingerprints(plan), formats, link)
    with _writing(output):
        folders, workspaces = Folders(output), []
        for document in with_pages_fetched(found, download):
            folder = OutputFolder(folders.claim(document), overwrite)
            workspaces += progress.attempt(document.path, open_workspace, folder, document, plan, settings)
        unopened = list(progress.failures)
        with workers, progress.start(sum(len(workspace.tasks) for workspace in workspaces)):
            records = list(_process(workspaces, plan, workers, progress))
        store_collection(OutputFolder(output, overwrite), unopened)
    progress.raise_failures()
    return records


@contextmanager
def _writing(output: Path) -> Iterator[None]:
    try:
        (output / STATE).mkdir(parents=True, exist_ok=True)
        with FileLock(output / STATE / "lock", timeout=LOCK_SECONDS):
            for leftover in output.glob(".*.partial"):
                leftover.unlink()
            yield
    except Timeout as error:
        raise InputError(f"another run is writing to {output}") from error
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise
        raise HistclfError(f"cannot write to {output}: {error.strerror}. Make room and repeat the command") from error


def _process(workspaces: Sequence[Workspace], plan: Plan, workers: Workers, progress: Progress) -> Iterator[Record]:
    results = engine.process(plan, workers, (_pages(workspace) for workspace in workspaces if workspace.tasks))
    for workspace in workspaces:
        failed = {}
        for task, result in islice(results, len(workspace.tasks)):
            progress.advance()
            if isinstance(result, Failure):
                failed[task.key] = progress.fail(task.source, result).cause
        for record in progress.attempt(workspace.document.path, store_document, workspace, plan, workers.tools, failed):
            progress.attempt(workspace.document.path, store_exports, workspace, workers.tools, failed, progress)
            yield replace(record, pages={})


def _pages(workspace: Workspace) -> Iterator[engine.Task | engine.EarlierText]:
    return (workspace.tasks.get(key) or partial(_stored_text, workspace.output.path, key) for key in workspace.pages)


def _stored_text(folder: Path, key: str) -> str:
    state = read_page_state(folder, key)
    return state["text"] if state else ""
