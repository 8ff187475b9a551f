"""Concludes a document from its stored pages, and writes its METS, its MODS and its part of the report."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ocrd_histclf.api import Classifier
from ocrd_histclf.domain import Evidence, Record
from ocrd_histclf.formats.mets.attach import RESULT_PREFIX
from ocrd_histclf.formats.mets.read import ALTO_TYPE, PAGE_TYPE, MetsFile, MetsPage
from ocrd_histclf.formats.mets.write import mets_xml
from ocrd_histclf.formats.mods import mods_xml
from ocrd_histclf.formats.records import record_row
from ocrd_histclf.pipeline.chain import conclude
from ocrd_histclf.pipeline.store_page import ALTO, IMAGE_TYPES, PAGE, TEXT
from ocrd_histclf.pipeline.workspace import STATE, Slot, Workspace, digest, read_state, write_state
from ocrd_histclf.report.pages import write_document_script
from ocrd_histclf.runtime.files import write_atomically

ROW = Path(STATE, "row.json")
MODS = "OCR-D-OCR-MODS"


def store_document(
    workspace: Workspace, classifier: Classifier | None, model: str, failed: Mapping[str, str]
) -> Record:
    """`model` signs the MODS. `failed` has the causes by page key. A finished workspace is left as it is."""
    folder = workspace.folder
    stored = [slot for slot in workspace.slots if slot.key not in failed]
    states = {slot: {**read_state(slot.state), "text": None} for slot in stored}
    record = _conclude(workspace, classifier, states)
    version = digest([slot.fingerprint for slot in stored], failed)
    if read_state(folder / ROW).get("version") == version and (folder / "mets.xml").is_file():
        return record
    (folder / ROW).unlink(missing_ok=True)
    if stored:
        _write_mets(workspace, record, model, states)
    else:
        (folder / "mets.xml").unlink(missing_ok=True)
    pages = [_entry(slot, record, states.get(slot), failed.get(slot.key)) for slot in workspace.slots]
    write_document_script(folder, replace(record, pages={}), pages)
    row = record_row(record) | {
        "pages": len(pages),
        "failed": len(failed),
        "unreadable": sum(page.get("unreadable", False) for page in pages),
        "workspace": f"{folder.name}/mets.xml" if stored else None,
    }
    cover = max(pages, key=lambda page: (min(page.get("lines", 0), 5), "thumbnail" in page)).get("thumbnail")
    write_state(folder / ROW, {"version": version, "row": row, "cover": cover, "causes": list(failed.values())[:3]})
    return record


def _conclude(workspace: Workspace, classifier: Classifier | None, states: Mapping[Slot, Any]) -> Record:
    evidence = {slot.source.id: Evidence(**state["evidence"]) for slot, state in states.items() if state["evidence"]}
    record = conclude(workspace.folder.name, classifier, evidence, [state["summary"] for state in states.values()])
    return replace(record, path=str(workspace.document.path.resolve()))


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


def _write_mets(workspace: Workspace, record: Record, model: str, states: Mapping[Slot, Any]) -> None:
    name = f"{MODS}/{RESULT_PREFIX}{MODS}.xml"
    mods = mods_xml(record, model, covered=len(states), expected=len(workspace.slots))
    write_atomically(workspace.folder / name, mods)
    pages = (MetsPage(slot.key, slot.source.id, _mets_files(state["files"])) for slot, state in states.items())
    path = workspace.document.path
    source = path if path.suffix.lower() == ".xml" else None
    write_atomically(workspace.folder / "mets.xml", mets_xml(record.document, pages, (MODS, name, mods), source))


def _mets_files(names: Mapping[str, str]) -> dict[str, MetsFile]:
    types = {PAGE: PAGE_TYPE, ALTO: ALTO_TYPE, TEXT: "text/plain"}
    return {group: MetsFile(name, types.get(group) or IMAGE_TYPES[Path(name).suffix]) for group, name in names.items()}
