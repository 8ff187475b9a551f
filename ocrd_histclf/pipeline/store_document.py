"""Concludes a document from its stored pages, and writes its METS, its MODS and its part of the report."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ocrd_histclf.api import Classifier
from ocrd_histclf.domain import Evidence, Record
from ocrd_histclf.domain.lazy import LazyMapping
from ocrd_histclf.formats.mets.attach import RESULT_PREFIX
from ocrd_histclf.formats.mets.read import ALTO_TYPE, PAGE_TYPE, MetsFile, MetsPage
from ocrd_histclf.formats.mets.write import mets_xml
from ocrd_histclf.formats.mods import mods_xml
from ocrd_histclf.formats.records import record_row
from ocrd_histclf.pipeline.chain import conclude
from ocrd_histclf.pipeline.edits import replace_ours
from ocrd_histclf.pipeline.progress import Progress
from ocrd_histclf.pipeline.store_page import ALTO, IMAGE_TYPES, PAGE, TEXT
from ocrd_histclf.pipeline.workspace import STATE, Slot, Workspace, digest, read_state, write_state
from ocrd_histclf.report.pages import DOCUMENT_SCRIPT, write_document_script
from ocrd_histclf.runtime.files import write_atomically

ROW = Path(STATE, "row.json")
MODS = "OCR-D-OCR-MODS"
MODS_FILE = f"{MODS}/{RESULT_PREFIX}{MODS}.xml"
FILES = ("mets.xml", MODS_FILE, DOCUMENT_SCRIPT)


def store_document(
    workspace: Workspace, classifier: Classifier | None, model: str, failed: Mapping[str, str], progress: Progress
) -> Record:
    """`model` signs the MODS. `failed` has the causes by page key. A finished workspace is left as it is."""
    folder = workspace.folder
    stored = [slot for slot in workspace.slots if slot.key not in failed]
    states = LazyMapping(stored, lambda slot: read_state(slot.state))
    examined = {slot.source.id: slot for slot, state in states.items() if state["evidence"]}
    evidence = LazyMapping(examined, lambda page: Evidence(**states[examined[page]]["evidence"]))
    summaries = LazyMapping(stored, lambda slot: states[slot]["summary"]).values()
    record = replace(
        conclude(folder.name, classifier, evidence, summaries), path=str(workspace.document.path.resolve())
    )
    version = digest([slot.fingerprint for slot in stored], failed)
    if read_state(folder / ROW).get("version") == version and all((folder / name).is_file() for name in FILES):
        return record
    (folder / ROW).unlink(missing_ok=True)
    mets = None
    if stored:
        mods = mods_xml(record, model, covered=len(stored), expected=len(workspace.slots))
        write_atomically(folder / MODS_FILE, mods)
        pages = LazyMapping(stored, lambda slot: MetsPage(slot.key, slot.source.id, _mets_files(states[slot]["files"])))
        source = workspace.document.path if workspace.document.path.suffix.lower() == ".xml" else None
        mets = mets_xml(record.document, pages.values(), (MODS, MODS_FILE, mods), source)
    replace_ours(folder / "mets.xml", mets, progress)
    entries = (_entry(slot, record, states.get(slot), failed.get(slot.key)) for slot in workspace.slots)
    write_document_script(folder, replace(record, pages={}), entries)
    row = record_row(record) | {
        "pages": len(workspace.slots),
        "failed": len(failed),
        "unreadable": sum(summary["unreadable"] for summary in summaries),
        "workspace": f"{folder.name}/mets.xml" if stored else None,
    }
    cover = max(summaries, key=lambda summary: min(summary["lines"], 5), default=None)
    write_state(
        folder / ROW,
        {"version": version, "row": row, "cover": cover and cover["thumbnail"], "causes": list(failed.values())[:3]},
    )
    return record


def _entry(slot: Slot, record: Record, state: Any, cause: str | None) -> dict[str, Any]:
    own = record.pages.get(slot.source.id)
    found = state["summary"] if state else {"failed": cause}
    return {
        "key": slot.key,
        "name": slot.source.id,
        "result": own and own.as_json(),
        **found,
        "files": state and state["files"],
    }


def _mets_files(names: Mapping[str, str]) -> dict[str, MetsFile]:
    types = {PAGE: PAGE_TYPE, ALTO: ALTO_TYPE, TEXT: "text/plain"}
    return {group: MetsFile(name, types.get(group) or IMAGE_TYPES[Path(name).suffix]) for group, name in names.items()}
