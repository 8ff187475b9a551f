"""Concludes a document from its stored pages, and writes its METS, its MODS and its part of the report."""

import io
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from ocrd_histclf.api import Choice
from ocrd_histclf.domain import Evidence, Record
from ocrd_histclf.domain.lazy import LazyMapping
from ocrd_histclf.formats.documents import natural_key
from ocrd_histclf.formats.mets.attach import RESULT_PREFIX
from ocrd_histclf.formats.mets.read import PAGE_TYPE, MetsFile, MetsPage
from ocrd_histclf.formats.mets.write import mets_xml
from ocrd_histclf.formats.mods import Finding, mods_xml
from ocrd_histclf.formats.records import record_row, write_csv
from ocrd_histclf.pipeline import engine
from ocrd_histclf.pipeline.contradictions import with_contradictions
from ocrd_histclf.pipeline.exporters import page_exporters
from ocrd_histclf.pipeline.plan import Plan
from ocrd_histclf.pipeline.workspace.folders import OWNER, update_owner
from ocrd_histclf.pipeline.workspace.pages import IMAGE_TYPES, USUAL_FORMATS
from ocrd_histclf.pipeline.workspace.resume import Workspace
from ocrd_histclf.pipeline.workspace.state import (
    BINARY,
    IMAGE,
    MODS,
    PAGE,
    ROW,
    PageState,
    format_group,
    read_page_state,
)
from ocrd_histclf.registry import Toolbox
from ocrd_histclf.report.index import index_html
from ocrd_histclf.report.pages import DOCUMENT_SCRIPT, document_script
from ocrd_histclf.runtime.failures import Failure
from ocrd_histclf.runtime.files import digest, read_state, write_state
from ocrd_histclf.runtime.migrations import format_1_record
from ocrd_histclf.runtime.outputs import OutputFolder

MODS_FILE = f"{MODS}/{RESULT_PREFIX}{MODS}.xml"

States = Mapping[str, PageState]


def store_document(workspace: Workspace, plan: Plan, tools: Toolbox, failed: Mapping[str, str]) -> Record:
    """`failed` has the causes by page key. A finished workspace is left as it is."""
    output, folder = workspace.output, workspace.output.path
    states: States = LazyMapping((key for key in workspace.pages if key not in failed), lambda key: _state(folder, key))
    earlier = read_state(folder / ROW)
    record, model = _conclude(workspace, plan, tools, states, earlier)
    made_of = [(key, s["input"]["checksum"], s["stages"], s["exported"]) for key, s in states.items()]
    version = digest(made_of, failed, record.path)
    is_whole = all((folder / name).is_file() for name in ("mets.xml", MODS_FILE, DOCUMENT_SCRIPT))
    if earlier.get("version") == version and is_whole and not workspace.tasks:
        return record
    if states:
        mods = mods_xml(record, model, covered=len(states), expected=len(workspace.pages))
        output.write(MODS_FILE, mods)
        output.write("mets.xml", _mets(workspace, tools, states, mods, [entry[1] for entry in made_of]))
    labels, record = record.pages, replace(record, pages={})
    entries = (_entry(key, page.id, labels, states.get(key), failed.get(key)) for key, page in workspace.pages.items())
    output.write(DOCUMENT_SCRIPT, document_script(record, entries))
    summaries = LazyMapping(states, lambda key: states[key]["summary"]).values()
    counts = {
        "pages": len(workspace.pages),
        "failed": len(failed),
        "unreadable": sum(s["unreadable"] for s in summaries),
        "unreliable": sum(s.get("unreliable", False) for s in summaries),
        "expected_accuracy": record.expected_accuracy,
    }
    cover = max(summaries, key=lambda summary: min(summary["lines"], 5), default=None)
    row = {
        "row": record_row(record) | counts | {"workspace": f"{folder.name}/mets.xml" if states else None},
        "cover": cover and cover["thumbnail"],
        "causes": list(failed.values())[:3],
        "record": asdict(record),
        "model": model,
        "missing": {key: [number, failed[key]] for number, key in enumerate(workspace.pages, 1) if key in failed},
    }
    write_state(folder / ROW, row | {"version": version})
    return record


def store_collection(output: OutputFolder, unopened: Sequence[Failure]) -> None:
    """Write `documents.csv` and `index.html` for all workspaces in the folder, those of earlier runs included."""
    folders = sorted(output.path.iterdir(), key=lambda folder: natural_key(folder.name))
    rows = (read_state(folder / ROW) for folder in folders)
    entries = [{key: row[key] for key in ("row", "cover", "causes")} for row in rows if row]
    table = io.StringIO()
    write_csv(
        [entry["row"] for entry in entries],
        table,
        more=("failed", "unreadable", "unreliable", "expected_accuracy", "workspace"),
    )
    output.write("documents.csv", table.getvalue().encode("utf-8-sig", "replace"))
    output.write("index.html", index_html(output.path.resolve().name, entries, [failure.cause for failure in unopened]))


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
    found = (Finding(*map(state["summary"].get, Finding._fields)) for state in states.values())  # type: ignore[arg-type]
    if "classify" not in plan and examined and (stored := earlier.get("record") or format_1_record(folder)):
        from pydantic import TypeAdapter

        record, model = engine.with_findings(TypeAdapter(Record).validate_python(stored), found), earlier.get("model")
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


def _entry(
    key: str, name: str, labels: Mapping[str, Any], state: PageState | None, cause: str | None
) -> dict[str, Any]:
    found = {**state["summary"], "files": state["files"]} if state else {"failed": cause, "files": None}
    result = {"result": labels[name].as_json()} if name in labels else {}
    return {"key": key, "name": name, "result": None, **found, **result}
