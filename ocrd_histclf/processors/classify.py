"""Estimate medium, script or font, date and place: for each page in its PAGE file, for the document in a MODS file."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from filelock import FileLock

from ocrd_histclf.api import InputError
from ocrd_histclf.domain import Classification, Evidence, Record
from ocrd_histclf.formats.mets.attach import RESULT_PREFIX
from ocrd_histclf.formats.mets.read import MODS_TYPE
from ocrd_histclf.formats.mods import Finding, findings, mods_xml
from ocrd_histclf.formats.page.classification import evidence_model, put_classification, put_evidence, read_evidence
from ocrd_histclf.formats.page.read import read_finding
from ocrd_histclf.formats.page.upgrade import read_tree
from ocrd_histclf.pipeline import stages
from ocrd_histclf.processors.base import StageProcessor, command
from ocrd_histclf.processors.document import page_files, page_ids
from ocrd_histclf.processors.sheet import Sheet


class Classify(StageProcessor):
    stage = "classify"

    def patch(self, sheet: Sheet) -> None:
        page = sheet.page()
        [seen] = stages.examine(self.method, [sheet.seen(sheet.view(colour=True), page)])
        assert seen.evidence
        record = self.method.conclude(sheet.id, {sheet.id: seen.evidence})
        put_evidence(sheet.tree, seen.evidence, self.identity)
        labels = record.pages.get(sheet.id, record.classification)
        put_classification(sheet.tree, replace(page, evidence=seen.evidence), labels)

    def process_workspace(self, workspace: Any) -> None:
        super().process_workspace(workspace)
        # Jobs for other pages may end at the same time. Whichever gets the lock last sees the pages of all.
        with FileLock(Path(workspace.directory, self.output_file_grp, ".mods.lock")):
            self.store(RESULT_PREFIX + self.output_file_grp, ".xml", MODS_TYPE, self._judge_document(), None)

    def _judge_document(self) -> bytes:
        evidence: dict[str, Evidence] = {}
        language, stamps = findings(self._finished_pages(evidence))
        name = Path(self.workspace.directory).name
        record = self.method.conclude(name, evidence) if evidence else Record(name, Classification())
        expected = page_ids(self.workspace, self.input_file_grp) | set(evidence)
        self.logger.info("the document is judged from %d of %d pages", len(evidence), len(expected))
        record = replace(record, language=language or record.language, stamps=stamps)
        return mods_xml(record, self.identity, len(evidence), len(expected))

    def _finished_pages(self, evidence: dict[str, Evidence]) -> Iterator[Finding]:
        """Read the pages one at a time, keeping only their evidence. What another model left is still pending."""
        for page_id, path in page_files(self.workspace, self.output_file_grp).items():
            try:
                own = read_evidence(tree := read_tree(path))
            except InputError as error:
                self.logger.warning("page %s is pending: %s", page_id, error)
                continue
            if own and evidence_model(tree) == self.identity:
                evidence[page_id] = own
                yield read_finding(tree)


cli = command(Classify)
