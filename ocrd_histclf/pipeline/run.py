"""Takes a collection through all stages in one pass, and picks up where an earlier run stopped."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

from filelock import FileLock, Timeout

from ocrd_histclf.api import HistclfError, InputError
from ocrd_histclf.domain import Record
from ocrd_histclf.formats.documents import is_image
from ocrd_histclf.pipeline import chain
from ocrd_histclf.pipeline.edits import spare
from ocrd_histclf.pipeline.plan import Plan, fingerprint, make_plan
from ocrd_histclf.pipeline.progress import Progress
from ocrd_histclf.pipeline.sources import open_documents
from ocrd_histclf.pipeline.store_collection import store_collection
from ocrd_histclf.pipeline.store_document import store_document
from ocrd_histclf.pipeline.store_page import Draft, draft_pages, load_slot, store_pages, unless_failed
from ocrd_histclf.pipeline.workers import Workers
from ocrd_histclf.pipeline.workspace import STATE, Slot, Workspace, open_workspaces, read_state
from ocrd_histclf.registry import registry
from ocrd_histclf.runtime.failures import NO_ROOM, Failure, attempt

CONTEXT = 24
"""So many preceding pages tell the corrector the document's language and its recurring words."""
LOCK_SECONDS = 20
"""The workers of a killed run keep its lock until they have finished their pages."""


def run(
    documents: Iterable[Path | str],
    output: Path | str,
    plan: Plan | None = None,
    device: str = "cpu",
    jobs: int | None = None,
    link: bool = False,
) -> list[Record]:
    """Write a workspace for each document, `documents.csv` and `index.html`, and return the documents' records.

    The records leave out the pages' own labels, which are in the workspaces. If any page or document fails, all the
    rest is written and `Incomplete` is raised.
    """
    output, plan, progress = Path(output), plan or make_plan(), Progress()
    paths = {Path(path).resolve(): Path(path) for path in documents}
    found = open_documents(
        (path for real, path in paths.items() if real != output.resolve() or _holds_input(path)), progress
    )
    unopened = list(progress.failures)
    workers = Workers(device, jobs, sum(len(document.pages) for document in found))
    chain.prepare(plan, workers.tools)
    with _writing(output):
        settings = f"{fingerprint(plan)} {link}"
        workspaces = open_workspaces(output, found, settings)
        for slot in (slot for workspace in workspaces for slot in workspace.pending):
            for name, ours in read_state(slot.state).get("checksums", {}).items():
                spare(slot.folder / name, [ours], progress)
        with workers, progress.start(sum(len(workspace.pending) for workspace in workspaces)):
            records = list(_process(workspaces, plan, link, workers, progress))
        store_collection(output, unopened, progress)
    progress.raise_failures()
    return records


def _holds_input(output: Path) -> bool:
    """`histclf run * -o out` names `out` as a document the second time, which is no mistake of the user's."""
    return not (output / STATE).is_dir() or any(map(is_image, output.iterdir()))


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


def _process(
    workspaces: Sequence[Workspace], plan: Plan, link: bool, workers: Workers, progress: Progress
) -> Iterator[Record]:
    classifier = workers.tools("classify", plan["classify"]) if "classify" in plan else None
    model = str(registry().provenance("classify", plan["classify"])) if classifier else ""
    pending = (slot for workspace in workspaces for slot in workspace.pending)
    drafts = workers.map(partial(draft_pages, plan, link), pending, load_slot)
    results = workers.map(partial(store_pages, plan), _with_context(workspaces, drafts), unless_failed)
    for workspace in workspaces:
        failed = {}
        for (slot, _), result in islice(results, len(workspace.pending)):
            progress.advance()
            if isinstance(result, Failure):
                failed[slot.key] = progress.fail(slot.source, result).cause
        record = attempt(store_document, workspace, classifier, model, failed, progress)
        if isinstance(record, Failure):
            progress.fail(workspace.document.path, record)
        else:
            yield replace(record, pages={})


def _with_context(
    workspaces: Iterable[Workspace], drafts: Iterator[tuple[Slot, Draft | Failure]]
) -> Iterator[tuple[Slot, Draft | Failure]]:
    """Give each draft the text before it, which is the same whether those pages were read now or in an earlier run."""
    for workspace in filter(lambda workspace: workspace.pending, workspaces):
        texts: deque[str] = deque(maxlen=CONTEXT)
        for slot in workspace.slots:
            if slot.done:
                texts.append(read_state(slot.state)["text"])
            elif isinstance(draft := next(drafts)[1], Failure):
                yield slot, draft
            else:
                yield slot, replace(draft, context=tuple(reversed(texts)))
                texts.append(draft.page.text)
