"""Estimate medium, script or font, date and place: for each page in its PAGE file, for the document in a MODS file."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from filelock import FileLock

from ocrd_histclf.api import InputError
from ocrd_histclf.domain import Evidence
from ocrd_histclf.formats.mets.attach import RESULT_PREFIX
from ocrd_histclf.formats.mets.read import MODS_TYPE
from ocrd_histclf.formats.mets.results import read_finding
from ocrd_histclf.formats.mods import Finding, mods_xml
from ocrd_histclf.formats.page.classification import evidence_model, put_classification, put_evidence, read_evidence
from ocrd_histclf.formats.page.upgrade import read_tree
from ocrd_histclf.pipeline import engine
from ocrd_histclf.processors.base import StageProcessor, command
from ocrd_histclf.processors.document import page_files, page_ids
from ocrd_histclf.processors.page_file import PageFile


class Classify(StageProcessor):
    stage = "classify"

    def patch(self, file: PageFile) -> None:
        page = file.page()
        evidence = self.analyse(file, file.view(colour=True), page).evidence
        page = engine.analyse_text(self.plan, self.tools, replace(page, evidence=evidence))
        assert page.evidence and page.classification
        put_evidence(file.tree, page.evidence, self.identity)
        put_classification(file.tree, page, page.classification)

    def process_workspace(self, workspace: Any) -> None:
        super().process_workspace(workspace)
        # Jobs for other pages may end at the same time. Whichever gets the lock last sees the pages of all.
        with FileLock(Path(workspace.directory, self.output_file_grp, ".mods.lock")):
            self.store(RESULT_PREFIX + self.output_file_grp, ".xml", MODS_TYPE, self._document_mods(), None)

    def _document_mods(self) -> bytes:
        evidence: dict[str, Evidence] = {}
        found = list(self._finished_pages(evidence))
        record = engine.conclude(self.plan, self.tools, Path(self.workspace.directory).name, evidence, found)
        expected = page_ids(self.workspace, self.input_file_grp) | set(evidence)
        self.logger.info("the document's record is made from %d of %d pages", len(evidence), len(expected))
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
