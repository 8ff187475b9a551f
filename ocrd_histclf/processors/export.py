"""Write PAGE or ALTO in another format: a file for each page, or the files of the whole document."""

import mimetypes
from dataclasses import replace
from pathlib import Path
from typing import Any

from filelock import FileLock
from ocrd_models import OcrdFileType
from ocrd_utils import config, make_file_id, pushd_popd

from ocrd_histclf.api import EXPORT, Choice, DocumentExporter, InputError, PageExporter
from ocrd_histclf.domain import Page
from ocrd_histclf.domain.words import Edges, edges_of, neighbours
from ocrd_histclf.formats.layout import read_layout
from ocrd_histclf.formats.xml import Ids
from ocrd_histclf.pipeline.export.document import load_document
from ocrd_histclf.pipeline.export.sources import StoredDocument, open_workspace
from ocrd_histclf.pipeline.exporters import WholeExporter, exported_files, with_settings
from ocrd_histclf.processors.base import StageProcessor, command
from ocrd_histclf.processors.document import check_group, located
from ocrd_histclf.processors.page_file import HOW_TO_DOWNLOAD
from ocrd_histclf.registry import Toolbox
from ocrd_histclf.runtime.failures import Failure, attempt
from ocrd_histclf.runtime.outputs import OutputFolder

DEFAULT_FORMAT = "alto"
FORMAT_IDS = {"fulltext": "TXT"}
"""OCR-D's own names in the ids of whole documents, where they are not the format's in capitals."""


class Export(StageProcessor):
    stage = EXPORT

    def setup(self) -> None:
        given = self.parameter
        self.download = config.is_set("OCRD_DOWNLOAD_INPUT") and config.OCRD_DOWNLOAD_INPUT
        self.format, self.tools = given["method"].strip().lower() or DEFAULT_FORMAT, Toolbox()
        [choice] = with_settings([Choice(self.format)], self.method_settings(), given["base_url"])
        self.exporter = self.tools("export", choice)

    def process_workspace(self, workspace: Any) -> None:
        if isinstance(self.exporter, PageExporter):
            stored = attempt(self._stored, workspace)  # without any layout, each page fails by itself
            self.pages = {} if isinstance(stored, Failure) else {page.number: page for page in stored.pages}
            self.numbers = {page.id: number for number, page in self.pages.items()}
            super().process_workspace(workspace)
            return
        check_group(self.output_file_grp)
        with pushd_popd(workspace.directory):
            self.workspace = workspace
            self.verify()
            chosen = {entry.pageId for (entry,) in self.zip_input_files()}
            for entry in list(workspace.mets.find_files(fileGrp=self.input_file_grp)) if self.download else ():
                workspace.download_file(entry)
            Path(self.output_file_grp).mkdir(exist_ok=True)
            # Jobs for other pages may run at the same time. Whichever gets the lock last sees the pages of all.
            with FileLock(Path(self.output_file_grp, ".export.lock")):
                missing = self._export_document(self.exporter)
        self._report(missing, chosen)

    def process_page_file(self, entry: OcrdFileType) -> None:
        assert isinstance(self.exporter, PageExporter)
        file_id = make_file_id(entry, self.output_file_grp)
        if not self.overwrite and any(self.workspace.mets.find_files(ID=file_id)):
            raise FileExistsError(f"{file_id} exists already")
        if (location := located(entry)).is_remote:
            raise InputError(f"{entry.ID} is not in the workspace: {HOW_TO_DOWNLOAD}")
        if location.is_image:
            raise InputError(f"{entry.ID} is an image: the input group must hold PAGE, ALTO or hOCR")
        page = read_layout(location.path(Path(self.workspace.directory)))
        number = self.numbers.get(entry.pageId, page.number)
        around = neighbours(self._edges(number - 1), edges_of(page), self._edges(number + 1))
        content = self.exporter.export_page(replace(page, id=entry.pageId, number=number, neighbours=around))
        self.store(file_id, self.exporter.suffix, self.exporter.media_type, content, entry.pageId)

    def _edges(self, number: int) -> Edges:
        """Of a neighbouring page, for the words that are broken between the two."""
        page = attempt(self.pages[number].read, False) if number in self.pages else None
        return edges_of(page) if isinstance(page, Page) else Edges()

    def _stored(self, workspace: Any) -> StoredDocument:
        if workspace.is_remote or self.download:
            workspace.save_mets()  # new files are only in the memory of the METS Server or of this process
        return open_workspace(Path(workspace.directory, workspace.mets_target), self.input_file_grp)

    def _export_document(self, exporter: WholeExporter) -> dict[str, str]:
        """Write and register the files from all pages, whichever this job was given. Returns the missing pages."""
        workspace, group = self.workspace, self.output_file_grp
        document = replace(load_document(self._stored(workspace)), output=Path(workspace.directory, group))
        main_id = Ids()(f"FULLDOWNLOAD_{FORMAT_IDS.get(self.format, self.format.upper())}_{group}")
        listed = {file.local_filename: file.ID for file in workspace.mets.find_files(fileGrp=group)}
        folder, ids = OutputFolder(Path(workspace.directory), self.overwrite), Ids(listed.values())
        for name, content in exported_files(exporter, document, f"{group}/"):
            if isinstance(exporter, DocumentExporter):
                name, file_id, kind = f"{group}/{main_id}{exporter.suffix}", main_id, exporter.media_type
            elif (inner := name.removeprefix(f"{group}/")) == exporter.main_file:
                file_id, kind = main_id, exporter.media_type
            else:
                file_id, kind = f"{main_id}_{inner}", mimetypes.guess_type(name)[0] or "application/octet-stream"
            folder.write(name, content)
            if name not in listed:
                workspace.add_file(group, file_id=ids(file_id), page_id=None, local_filename=name, mimetype=kind)
        return document.missing

    def _report(self, missing: dict[str, str], chosen: set[str]) -> None:
        """Pages of this job count as failed by OCR-D's rules. Others may still be on their way."""
        for page, cause in missing.items():
            log = self.logger.error if page in chosen else self.logger.warning
            log("page %s is missing from the export: %s", page, cause)
        allowed = 0 if config.OCRD_MISSING_OUTPUT == "ABORT" else config.OCRD_MAX_MISSING_OUTPUTS
        if len(failed := sorted(chosen & missing.keys())) > allowed * len(chosen) >= 0:
            raise InputError(
                f"the export is incomplete: {len(failed)} of {len(chosen)} pages failed: {', '.join(failed)}"
            )


cli = command(Export)
