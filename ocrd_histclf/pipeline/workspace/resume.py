"""What is left to do in a workspace. The results of stages that a run leaves out are kept."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from ocrd_histclf.api import InputError
from ocrd_histclf.domain import DocumentSource, PageSource
from ocrd_histclf.formats.decisions import DECISIONS, mark_pending
from ocrd_histclf.pipeline.plan import Plan
from ocrd_histclf.pipeline.workspace.folders import OWNER, update_owner
from ocrd_histclf.pipeline.workspace.pages import PageTask, RunSettings
from ocrd_histclf.pipeline.workspace.state import (
    PAGE,
    PAGES,
    PageState,
    is_made_from,
    page_keys,
    read_page_state,
    write_page_state,
)
from ocrd_histclf.runtime.files import file_version, input_checksum, read_state
from ocrd_histclf.runtime.outputs import OutputFolder

INDEPENDENT = ("binarize", "classify")
"""Stages whose results depend on the image alone. All others shape the lines and the text together."""
RESULTS = {"recognize": "text", "segment": "lines"}


@dataclass(frozen=True)
class Workspace:
    output: OutputFolder
    document: DocumentSource
    settings: RunSettings
    pages: Mapping[str, PageSource]
    """By key."""
    tasks: Mapping[str, PageTask]
    """For the pages that are not done."""


def open_workspace(output: OutputFolder, document: DocumentSource, plan: Plan, settings: RunSettings) -> Workspace:
    """Raises `InputError`, with all results untouched, if the plan would discard a page's text or lines."""
    folder, pages, tasks = output.path, dict(page_keys(document)), {}
    for leftover in folder.rglob(".*.partial"):
        leftover.unlink(missing_ok=True)
    if not output.overwrite:
        settings = settings.with_earlier_formats(read_state(folder / OWNER).get("formats", {}))
    for number, (key, source) in enumerate(pages.items(), 1):
        task = PageTask(source=source, plan=plan, output=output, key=key, number=number, settings=settings)
        if pending := _pending(task, None if output.overwrite else read_page_state(folder, key)):
            tasks[key] = pending
    if (folder / DECISIONS).is_file():
        mark_pending(folder)
    update_owner(folder, formats=settings.formats_as_json())
    for note in sorted((folder / PAGES).glob("*.json")):
        if note.stem not in pages and (removed := read_page_state(folder, note.stem)):
            output.retire(removed["written"], note.stem)
            note.unlink()
    return Workspace(output, document, settings, pages, tasks)


def _pending(task: PageTask, state: PageState | None) -> PageTask | None:
    """The task with only the stages that must run, or None if the page is done."""
    if state is None or not task.source.path.is_file():
        return task
    had, wanted = state["stages"], task.settings.fingerprints
    changed = {stage for stage in wanted if had.get(stage) != wanted[stage]}
    kept = next((what for stage, what in RESULTS.items() if stage in had and stage not in wanted), None)
    is_current = _has_same_image(task, state)
    has_page = (task.output.path / state["files"][PAGE]).is_file()
    if kept and has_page and (not is_current or "segment" in changed):
        why = "its lines would be found anew" if is_current else "its image may have changed"
        raise InputError(
            f"the {kept} of page {task.source.id} in {task.output.path} would be lost, since {why}: "
            "run all stages, choose another folder, or use --overwrite"
        )
    if not is_current:
        return task
    is_whole = all((task.output.path / name).is_file() for name in state["written"])
    shaping, shaped = ({s: made for s, made in stages.items() if s not in INDEPENDENT} for stages in (wanted, had))
    if not has_page or (shaping and not kept and (shaping != shaped or not is_whole)):
        return _keeping(task, [stage for stage in INDEPENDENT if stage in had and stage not in wanted], wanted)
    if not changed and is_whole and state["exported"] == task.exported:
        return None
    return _keeping(task, had.keys() - changed, changed if is_whole else changed | (wanted.keys() & INDEPENDENT), True)


def _keeping(task: PageTask, kept: Collection[str], stages: Collection[str], stored_page: bool = False) -> PageTask:
    plan = {stage: choice for stage, choice in task.plan.items() if stage in stages}
    return replace(task, plan=plan, kept=frozenset(kept), from_stored_page=stored_page)


def _has_same_image(task: PageTask, state: PageState) -> bool:
    if not is_made_from(task.output.path, state, task.source):
        return False
    if state["input"]["version"] != (version := file_version(task.source.path)):
        state["input"].update({"version": version, "checksum": input_checksum(task.source.path)})
        write_page_state(task.output.path, task.key, state)
    return True
