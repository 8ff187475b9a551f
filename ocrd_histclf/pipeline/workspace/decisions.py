"""Writes a workspace's decisions into its results. The machine's PAGE files are kept, so that each can be undone."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from ocrd_histclf.api import Choice
from ocrd_histclf.domain import Classification, DocumentSource, Page, PageSource, Record
from ocrd_histclf.domain.decisions import (
    Decision,
    decided_classification,
    decided_page,
    place_decisions,
    standing,
)
from ocrd_histclf.domain.lazy import LazyMapping
from ocrd_histclf.domain.taxonomy import best
from ocrd_histclf.domain.words import edges_of
from ocrd_histclf.formats.decisions import clear_pending, read_history
from ocrd_histclf.formats.page import open_page, put_classification
from ocrd_histclf.formats.page.checked import put_checked
from ocrd_histclf.formats.page.read import read_page
from ocrd_histclf.formats.xml import Element, serialise
from ocrd_histclf.pipeline.exporters import document_exporters, page_exporters
from ocrd_histclf.pipeline.progress import Progress
from ocrd_histclf.pipeline.search.index import index_document
from ocrd_histclf.pipeline.workspace.documents import amend_document
from ocrd_histclf.pipeline.workspace.exports import store_exports
from ocrd_histclf.pipeline.workspace.folders import OWNER
from ocrd_histclf.pipeline.workspace.pages import USUAL_FORMATS, RunSettings
from ocrd_histclf.pipeline.workspace.resume import Workspace
from ocrd_histclf.pipeline.workspace.state import (
    IMAGE,
    MACHINE,
    PAGE,
    PAGES,
    ROW,
    PageState,
    format_group,
    machine_page,
    machine_record,
    read_contents,
    read_page_state,
    search_lines,
    write_page_state,
)
from ocrd_histclf.registry import Toolbox
from ocrd_histclf.report.pages import page_script, page_summary
from ocrd_histclf.runtime.files import checksum, digest, inside, read_state, write_atomically
from ocrd_histclf.runtime.outputs import OutputFolder

SHOWN_IN_LINES = ("font", "medium")
"""The decisions on a document that change its pages' ALTO."""


def image_identity(folder: Path, key: str) -> list[str]:
    """The thumbnail still tells a page when another page of its PDF has changed."""
    inside(folder, folder / PAGES / f"{key}.json")
    if not (state := read_page_state(folder, key)):
        return []
    known, thumbnail = state["input"], inside(folder, folder / state["summary"].get("thumbnail", ""))
    found = [f"{known['checksum']}:{known['frame']}"] if known["checksum"] else []
    return found + ([checksum(thumbnail)] if thumbnail.is_file() else [])


def decisions_by_page(folder: Path, keys: Collection[str], decisions: Iterable[Decision]) -> dict[str, list[Decision]]:
    """A decision goes to the page that now has its image, or else to that of the same name."""
    identity = cache(lambda key: set(image_identity(folder, key)))
    found = defaultdict(list)
    for decision in decisions:
        if place := decision.place:
            named = [place.page] if place.page in keys else []
            same = (key for group in (named, keys) for key in group if identity(key) & set(place.image))
            if key := next(same, None) or next(iter(named), None):
                found[key].append(decision)
    return found


def publish(output: OutputFolder, tools: Toolbox, progress: Progress, readable: Sequence[Path] | None = None) -> None:
    """Bring all files of a workspace, and the index, up to its decisions. The caller holds the output folder's lock.

    With `readable`, nothing outside the workspace and those folders is read, and nothing outside it is written.
    """
    folder = output.path
    if readable is not None:
        check_links(folder)
    history, owner, contents = read_history(folder), read_state(folder / OWNER), read_contents(folder)
    decisions, record = standing(history), machine_record(folder, read_state(folder / ROW))
    settings = RunSettings({}, {}).with_earlier_formats(owner.get("formats", {}))
    numbers = {entry["key"]: number for number, entry in enumerate(contents, 1) if not entry["failed"]}
    keys = {key: None for key in numbers if inside(folder, folder / PAGES / f"{key}.json").is_file()}
    states = LazyMapping(keys, lambda key: _state(folder, key))
    whole, placed = [d for d in decisions.values() if not d.place], set[str]()
    own = decisions_by_page(folder, keys, decisions.values())
    for key, state in states.items():
        page = _PageWriter(output, key, numbers[key], state, tools, settings)
        placed.update(page.update(own.get(key, []), whole, record))
    unplaced = [key for key, decision in decisions.items() if decision.place and key not in placed]
    amend_document(output, record, contents, states, history, unplaced)
    index_document(folder)
    source = Path(owner.get("source", ""))
    if readable is not None and not _has_scans(folder, source, states.values(), readable):
        settings = _without_scans(settings, tools, progress, folder)
    pages = {entry["key"]: PageSource(entry["name"], source) for entry in contents}
    workspace = Workspace(output, DocumentSource(folder.name, source, ()), settings, pages, {})
    store_exports(workspace, tools, pages.keys() - keys, progress, readable is None or source.suffix.lower() == ".pdf")
    clear_pending(folder, history[-1].revision if history else 0)


def check_links(folder: Path) -> None:
    """Raise `InputError` if a link leads out of the workspace, other than those to its scans."""
    for parent, folders, files in os.walk(folder):
        for name in folders + files * (Path(parent) != folder / IMAGE):
            if os.path.islink(path := os.path.join(parent, name)):  # noqa: PTH114, PTH118  (there are thousands)
                inside(folder, Path(path))


def _state(folder: Path, key: str) -> PageState:
    state = read_page_state(folder, key)
    assert state
    return state


def _has_scans(folder: Path, source: Path, states: Iterable[PageState], readable: Sequence[Path]) -> bool:
    scans = [folder / state["files"][IMAGE] for state in states] + [source] * (source.suffix.lower() == ".pdf")
    roots = [root.resolve() for root in (folder.parent, *readable)]
    return all(any(map(scan.resolve().is_relative_to, roots)) for scan in scans)


def _without_scans(settings: RunSettings, tools: Toolbox, progress: Progress, folder: Path) -> RunSettings:
    """Exporters of documents may read the scans, so they are left to a command that is allowed to."""
    later = document_exporters(settings.formats, tools)
    if later:
        progress.warn(
            f"the scans of {folder.name} lie outside {folder.parent}, so its exports ({', '.join(later)}) lack "
            f"the newest decisions: run `histclf mods {folder.parent}`, or start the review with --images"
        )
    return replace(settings, formats={name: choice for name, choice in settings.formats.items() if name not in later})


class _PageWriter:
    def __init__(
        self, output: OutputFolder, key: str, number: int, state: PageState, tools: Toolbox, settings: RunSettings
    ) -> None:
        self.output, self.key, self.number, self.state, self.tools = output, key, number, state, tools
        self.formats = {**{name: Choice(name) for name in USUAL_FORMATS}, **settings.formats}
        self.copy = output.path / MACHINE / f"{key}.xml"

    def update(self, own: Sequence[Decision], whole: Sequence[Decision], record: Record) -> list[str]:
        """Returns the keys of those of the page's `own` decisions that have a line or a stamp."""
        folder, name, done = self.output.path, self.state["files"][PAGE], self.state.get("decided", {})
        shown = [d for d in whole if d.field in SHOWN_IN_LINES or self.formats.keys() - USUAL_FORMATS.keys()]
        wanted = {"page": _digest([*own, *whole]), "exports": _digest([*own, *shown])}
        if wanted["page"] == done.get("page", "") and self.copy.is_file() == bool(wanted["page"]):
            return list(done.get("placed", ()))
        for file in (file for group, file in self.state["files"].items() if group != IMAGE):
            inside(folder, folder / file)
        machine, renew = machine_page(folder, self.key, self.state), wanted["exports"] != done.get("exports", "")
        tree, placed = open_page(machine)[0], dict[str, Decision]()
        if wanted["page"] and machine != self.copy:
            write_atomically(self.copy, machine.read_bytes())
        if renew:  # if the process is killed, the exports must not pass for current
            write_page_state(folder, self.key, {**self.state, "decided": {"page": "?", "exports": "?"}})
        if wanted["page"]:
            placed = self._patch(tree, own, whole, record)
            self.output.write(name, serialise(tree))
        elif machine == self.copy:
            self.output.write(name, machine.read_bytes())
        keys = [decision.key for decision in placed.values()] if renew else done.get("placed", [])
        state = self._export(read_page(tree, self.key)) if renew else self.state
        write_page_state(folder, self.key, {**state, "decided": {**wanted, "placed": keys}})
        if not wanted["page"]:
            self.copy.unlink(missing_ok=True)
        return list(keys)

    def _patch(
        self, tree: Element, own: Sequence[Decision], whole: Sequence[Decision], record: Record
    ) -> dict[str, Decision]:
        page = read_page(tree, self.key, words=bool(own))
        placed = place_decisions(page, own, image_identity(self.output.path, self.key)) if own else {}
        labels: dict[str, object] = {}
        for decision in whole:
            labels |= {decision.field: decision.in_words, f"{decision.field}-time": decision.time}
        if placed:
            from ocrd_histclf.geometry.polygons import clip_page

            put_checked(tree, clip_page(decided_page(page, placed)), labels)
        else:
            put_checked(tree, None, labels)
        # The pages of a volume of several parts keep their own labels, and so does one without writing.
        estimate = page.classification or Classification()
        if whole and not record.parts and not estimate.no_vote and (page.lines or estimate.labels):
            fields = [d for d in whole if not d.field.startswith("imprint_") or self._has_imprint(estimate, record)]
            put_classification(tree, _with_font(page, whole), decided_classification(estimate, fields))
        return placed

    def _has_imprint(self, estimate: Classification, record: Record) -> bool:
        return bool(estimate.imprint) or (self.number == 1 and not record.imprint)

    def _export(self, page: Page) -> PageState:
        before, after = self.state.get("neighbours", ("", ""))
        page = replace(page, number=self.number, neighbours=(before, after))
        for name, exporter in page_exporters(self.formats, self.tools).items():
            if file := self.state["files"].get(format_group(name)):
                self.output.write(file, exporter.export_page(page))
        self.output.write(*page_script(page))
        summary = self.state["summary"] | page_summary(page)
        return {**self.state, "summary": summary, "edges": list(edges_of(page)), "lines": search_lines(page)}


def _digest(decisions: Sequence[Decision]) -> str:
    return digest([(decision.key, decision.revision, decision.time) for decision in decisions]) if decisions else ""


def _with_font(page: Page, whole: Sequence[Decision]) -> Page:
    """Lines that the machine gave its page's font take the decided one. Those in another keep theirs."""
    font = page.classification and page.classification.labels.get("font")
    if not (font and page.evidence and any(decision.field == "font" for decision in whole)):
        return page
    others = {line: own for line, own in page.evidence.line_fonts.items() if best(own) != best(font.candidates)}
    return replace(page, evidence=replace(page.evidence, line_fonts=others))
