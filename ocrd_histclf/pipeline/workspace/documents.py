"""Concludes a document from its stored pages, and writes its METS, its MODS and its part of the report."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from ocrd_histclf.api import Choice
from ocrd_histclf.domain import Evidence, Record
from ocrd_histclf.domain.decisions import STAMP, Decision, decided_record, standing
from ocrd_histclf.domain.lazy import LazyMapping
from ocrd_histclf.formats.decisions import read_history
from ocrd_histclf.formats.mets.attach import RESULT_PREFIX, attach_mods, own_sections, stated_digest, with_section
from ocrd_histclf.formats.mets.attach import digest as section_digest
from ocrd_histclf.formats.mets.read import PAGE_TYPE, MetsFile, MetsPage, open_mets
from ocrd_histclf.formats.mets.write import mets_xml
from ocrd_histclf.formats.mods import Finding, findings, mods_xml
from ocrd_histclf.formats.records import record_row
from ocrd_histclf.formats.xml import parse
from ocrd_histclf.pipeline import engine
from ocrd_histclf.pipeline.contradictions import with_contradictions
from ocrd_histclf.pipeline.exporters import page_exporters
from ocrd_histclf.pipeline.plan import Plan
from ocrd_histclf.pipeline.workspace.folders import OWNER, update_owner
from ocrd_histclf.pipeline.workspace.pages import IMAGE_TYPES, USUAL_FORMATS
from ocrd_histclf.pipeline.workspace.resume import Workspace
from ocrd_histclf.pipeline.workspace.state import (
    BINARY,
    CONTENTS,
    IMAGE,
    MODS,
    PAGE,
    ROW,
    ROWS,
    Entry,
    PageState,
    format_group,
    machine_record,
    read_page_state,
    row_revision,
)
from ocrd_histclf.registry import Toolbox
from ocrd_histclf.report.pages import DOCUMENT_SCRIPT, document_script
from ocrd_histclf.runtime.files import digest, read_state, write_state
from ocrd_histclf.runtime.migrations import format_1_model
from ocrd_histclf.runtime.outputs import OutputFolder

MODS_FILE = f"{MODS}/{RESULT_PREFIX}{MODS}.xml"

UNFINISHED = "a run was stopped before it had finished this page"

States = Mapping[str, PageState]


def store_document(workspace: Workspace, plan: Plan, tools: Toolbox, failed: Mapping[str, str]) -> Record:
    """The machine's record. `failed` has the causes by page key. A finished workspace is left as it is."""
    output, folder = workspace.output, workspace.output.path
    states: States = LazyMapping((key for key in workspace.pages if key not in failed), lambda key: _state(folder, key))
    earlier = read_state(folder / ROW)
    record, model = _conclude(workspace, plan, tools, states, earlier)
    made_of = [(key, s["input"]["checksum"], s["stages"], s["exported"]) for key, s in states.items()]
    version = digest(made_of, failed, record.path)
    is_whole = all((folder / name).is_file() for name in ("mets.xml", MODS_FILE, DOCUMENT_SCRIPT))
    history = read_history(folder)
    if earlier.get("version") == version and is_whole and not workspace.tasks:
        return record
    labels, record = record.pages, replace(record, pages={})
    contents = [
        Entry(
            key=key,
            name=page.id,
            result=labels[page.id].as_json() if page.id in labels else None,
            failed=failed.get(key),
        )
        for key, page in workspace.pages.items()
    ]
    write_state(folder / CONTENTS, {"pages": contents})

    def write_mets(mods: bytes) -> None:
        output.write("mets.xml", _mets(workspace, tools, states, mods, [entry[1] for entry in made_of]))

    _write_results(output, record, contents, states, history, {"model": model, "version": version}, write_mets)
    return record


def amend_document(
    output: OutputFolder,
    record: Record,
    contents: Sequence[Entry],
    states: States,
    history: Sequence[Decision],
    unplaced: Sequence[str],
) -> None:
    """Write the machine's `record` anew with the decisions. `unplaced` has the keys of those that fit nowhere."""
    folder = output.path
    earlier, revision = read_state(folder / ROW), history[-1].revision if history else 0
    if (earlier.get("revision"), earlier.get("unplaced")) == (revision, unplaced):
        return
    if not (folder / CONTENTS).is_file():
        write_state(folder / CONTENTS, {"pages": contents})
    if "record" not in earlier:  # the report of an earlier release, which is written anew, has the only copy
        write_state(folder / ROW, earlier := {**earlier, "record": asdict(record), "model": format_1_model(folder)})
    record = replace(record, stamps=findings(_findings(states))[1])
    note = {"model": earlier["model"], "version": earlier.get("version"), "revision": revision, "unplaced": unplaced}
    _write_results(output, record, contents, states, history, note, partial(_amend_mets, output))


def table_row(record: Record, counts: Mapping[str, Any], history: Sequence[Decision]) -> dict[str, Any]:
    """The row of the machine's `record` with the decisions. `counts` are the cells that no record has."""
    decided = decided_record(record, standing(history).values())
    checked = "; ".join(field for field in decided.classification.checked if field != STAMP)
    row = {**record_row(decided), **counts, "checked": checked}
    revision = max((decision.revision for decision in history if not decision.place), default=0)
    return row | {"revision": row_revision(row, revision)}


def _write_results(
    output: OutputFolder,
    record: Record,
    contents: Sequence[Entry],
    states: States,
    history: Sequence[Decision],
    note: Mapping[str, Any],
    write_mets: Callable[[bytes], None],
) -> None:
    folder, decisions = output.path, standing(history)
    decided = decided_record(record, decisions.values())
    failed = {entry["key"]: entry["failed"] or UNFINISHED for entry in contents if entry["key"] not in states}
    if states:
        mods = mods_xml(decided, note["model"], covered=len(states), expected=len(contents))
        output.write(MODS_FILE, mods)
        write_mets(mods)
    entries = (page_entry(entry, states.get(entry["key"])) for entry in contents)
    output.write(DOCUMENT_SCRIPT, document_script(decided, entries))
    summaries = LazyMapping(states, lambda key: states[key]["summary"]).values()
    counts = {
        "pages": len(contents),
        "failed": len(failed),
        "unreadable": sum(s["unreadable"] for s in summaries),
        "unreliable": sum(s.get("unreliable", False) for s in summaries),
        "expected_accuracy": record.expected_accuracy,
    }
    cover = max(summaries, key=lambda summary: min(summary["lines"], 5), default=None)
    counts |= {"workspace": f"{folder.name}/mets.xml" if states else None}
    row, earlier = table_row(record, counts, history), read_state(folder / ROW).get("row")
    if earlier and row_revision(earlier) != row["revision"]:
        write_state(folder / ROWS, {**read_state(folder / ROWS), row_revision(earlier): earlier})
    causes = [*failed.values(), *(_unplaced(decisions[key]) for key in note.get("unplaced", ()))]
    missing = {entry["key"]: [n, failed[entry["key"]]] for n, entry in enumerate(contents, 1) if entry["key"] in failed}
    found = {"cover": cover and cover["thumbnail"], "causes": causes, "record": asdict(record), "missing": missing}
    write_state(folder / ROW, {"row": row, **found, **note})


def _unplaced(decision: Decision) -> str:
    assert decision.place
    thing = "stamp" if decision.field == STAMP else "line"
    return f"page {decision.place.page}: no {thing} lies where “{decision.value or ''}” was decided"


def _amend_mets(output: OutputFolder, mods: bytes) -> None:
    """Exchange our record alone, since others may have added to the file. One that was edited is set aside."""
    if not (output.path / "mets.xml").is_file():
        return
    root = open_mets(output.path / "mets.xml", keep_spaces=True)
    is_edited = any(stated_digest(section) != section_digest(section) for section in own_sections(root))
    section = attach_mods(root, parse(mods), RESULT_PREFIX + MODS)
    (output.write if is_edited else output.amend)("mets.xml", with_section(root, section))


def _findings(states: States) -> Iterator[Finding]:
    return (Finding(*map(state["summary"].get, Finding._fields)) for state in states.values())  # type: ignore[arg-type]


def _state(folder: Path, key: str) -> PageState:
    state = read_page_state(folder, key)
    assert state, "a page that did not fail has a state"
    return state


def _conclude(
    workspace: Workspace, plan: Plan, tools: Toolbox, states: States, earlier: Mapping[str, Any]
) -> tuple[Record, str]:
    """The record, and the classifier that signs it. Without a classifier in the plan, the earlier labels stay."""
    folder = workspace.output.path
    examined = {workspace.pages[key].id: key for key, state in states.items() if state["evidence"]}
    evidence = LazyMapping(examined, lambda page: Evidence(**states[examined[page]]["evidence"] or {}))
    found = _findings(states)
    if "classify" not in plan and examined and earlier:
        record, model = engine.with_findings(machine_record(folder, earlier), found), earlier.get("model")
    else:
        record = engine.conclude(plan, tools, folder.name, evidence, found)
        model = "classify" in plan and tools.provenance("classify", plan["classify"])
    record = with_contradictions(record, workspace.document)
    return replace(record, path=workspace.document.url or str(workspace.document.path.resolve())), str(model or "")


def _mets(workspace: Workspace, tools: Toolbox, states: States, mods: bytes, checksums: Iterable[object]) -> bytes:
    folder, path = workspace.output.path, workspace.document.path
    formats = {**{name: Choice(name) for name in USUAL_FORMATS}, **workspace.settings.formats}
    types = {format_group(name): exporter.media_type for name, exporter in page_exporters(formats, tools).items()}

    def page(key: str) -> MetsPage:
        names = states[key]["files"]
        known = {**types, PAGE: PAGE_TYPE, IMAGE: IMAGE_TYPES[Path(names[IMAGE]).suffix]}
        files = {group: MetsFile(name, known[group]) for group, name in names.items() if group in known}
        derived = {PAGE: [MetsFile(names[BINARY], "image/png")]} if BINARY in names else {}
        return MetsPage(key, workspace.pages[key].id, files, derived)

    # The identifier is made from the images once, and then stays when pages are added or the document is moved.
    seed = read_state(folder / OWNER).get("seed") or digest(folder.name, *checksums)
    update_owner(folder, seed=seed)
    source = path if path.suffix.lower() == ".xml" else None
    return mets_xml(folder.name, LazyMapping(states, page).values(), (MODS, MODS_FILE, mods), source, seed)


def page_entry(entry: Entry, state: Mapping[str, Any] | None) -> dict[str, Any]:
    """A page as the report lists it."""
    found = (
        {**state["summary"], "files": state["files"]}
        if state
        else {"failed": entry["failed"] or UNFINISHED, "files": None}
    )
    result = {"result": entry["result"]} if entry["result"] else {}
    return {"key": entry["key"], "name": entry["name"], "result": None, **found, **result}
