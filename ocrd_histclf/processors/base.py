"""What all processors do alike: choose a method, open a page, and register the patched PAGE file."""

import gc
import logging
import os
import shlex
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

import click
import cv2
from ocrd import Processor
from ocrd.decorators import ocrd_cli_options, ocrd_cli_wrap_processor
from ocrd_models import OcrdFileType
from ocrd_utils import VERSION as CORE_VERSION
from ocrd_utils import config, make_file_id
from threadpoolctl import threadpool_limits

from ocrd_histclf.api import HistclfError, InputError
from ocrd_histclf.domain import Page
from ocrd_histclf.formats.mets.read import PAGE_TYPE
from ocrd_histclf.formats.page.tree import add_step
from ocrd_histclf.formats.xml import serialise
from ocrd_histclf.pipeline import engine
from ocrd_histclf.pipeline.plan import Plan
from ocrd_histclf.pipeline.view import View
from ocrd_histclf.processors.document import check_group, located, suits_cache
from ocrd_histclf.processors.page_file import PageFile
from ocrd_histclf.registry import Choice, Toolbox, registry
from ocrd_histclf.runtime.outputs import OutputFolder
from ocrd_histclf.runtime.parallel import tune_for_pages


class StageProcessor(Processor):
    stage: ClassVar[str]

    @property
    def executable(self) -> str:
        return f"ocrd-histclf-{self.stage}"

    @property
    def overwrite(self) -> bool:
        return bool(config.OCRD_EXISTING_OUTPUT == "OVERWRITE")

    def setup(self) -> None:
        """Check the choice at once. Networks load at their first use, so it is safe to fork after this."""
        given = self.parameter
        self.download = config.is_set("OCRD_DOWNLOAD_INPUT") and config.OCRD_DOWNLOAD_INPUT
        choice = self.choice()
        self.plan, self.tools = {self.stage: choice}, Toolbox(given["device"], int(given["threads"]))
        engine.prepare(self.plan, self.tools)
        self.identity = str(self.tools.provenance(self.stage, choice))

    def choice(self) -> Choice:
        method = self.parameter["method"] or None
        return Choice(method, self.model(method, self.parameter["model"]), self.method_settings())

    def model(self, method: str | None, name: str) -> Path | None:
        """A file, a folder or a resource; or else a name that only the method knows, such as Tesseract's `rus`."""
        if name and registry().takes_names(self.stage, method):
            for suffix in ("", *registry().method(self.stage, method).model_suffixes):
                with suppress(FileNotFoundError):
                    return Path(self.resolve_resource(name + suffix)).absolute()
            return Path(name)
        return self._resolved("model", name)

    def resource(self, parameter: str) -> Path | None:
        """The folder that a parameter names, looked up where OCR-D keeps resources."""
        return self._resolved(parameter, self.parameter[parameter])

    def _resolved(self, parameter: str, name: str) -> Path | None:
        try:
            return Path(self.resolve_resource(name)).absolute() if name else None
        except FileNotFoundError as error:
            raise InputError(
                f"the {parameter} {name} is neither a folder nor a resource of {self.executable}"
            ) from error

    def method_settings(self) -> dict[str, Any]:
        try:
            return dict(pair.split("=", 1) for pair in shlex.split(self.parameter["settings"]))
        except ValueError as error:
            raise InputError("the parameter settings must have the form 'name=value other=value'") from error

    def process_workspace(self, workspace: Any) -> None:
        check_group(self.output_file_grp)
        cv2.setNumThreads(self.tools.threads)
        with threadpool_limits(1):
            super().process_workspace(workspace)

    def zip_input_files(self, *args: Any, **kwargs: Any) -> list[tuple[OcrdFileType]]:
        if files := super().zip_input_files(*args, **kwargs):
            return files
        raise InputError(f"{self.input_file_grp} has no file for {self.page_id or 'any page'}")

    def process_page_file(self, entry: OcrdFileType) -> None:
        # Core's version of this passes over what it cannot parse, loses table cells, and costs more than some stages.
        group = self.output_file_grp
        file_id = entry.ID if entry.fileGrp == group else make_file_id(entry, group)
        if not self.overwrite and any(self.workspace.mets.find_files(ID=file_id, fileGrp=group)):
            raise FileExistsError(f"{file_id} exists already")
        file = PageFile(self.workspace, entry, file_id, self.download)
        self.logger.info("processing page %s", file.id)
        self.patch(file)
        self.warn(file, file.warnings)
        versions = {self.executable: self.version, "ocrd/core": CORE_VERSION, "method": file.method or self.identity}
        add_step(file.tree, self.ocrd_tool["steps"][0], self.executable, self.parameter, versions)
        file.tree.getparent().set("pcGtsId", file_id)
        self.store(file_id, ".xml", PAGE_TYPE, serialise(file.tree), file.id)
        if self.overwrite:
            self._remove_unused_images(file)

    def _remove_unused_images(self, file: PageFile) -> None:
        """Delete the page's derived images in the output group that its new PAGE file does not name."""
        used = {file.tree.get("imageFilename"), *file.tree.xpath(".//*[local-name()='AlternativeImage']/@filename")}
        mets, group = self.workspace.mets, self.output_file_grp
        for old in list(mets.find_files(fileGrp=group, pageId=file.id, mimetype="//image/.*")):
            if (name := located(old).href) in used:
                continue
            if self.workspace.is_remote:
                self.logger.warning("page %s: a METS Server cannot remove the unused image %s", file.id, name)
            else:
                self.workspace.remove_file(old, force=True)

    def analyse(self, file: PageFile, view: View, page: Page, plan: Plan | None = None) -> Page:
        """The page after the processor's stage, or those of `plan`, which see it as `view` shows it."""
        found = engine.analyse_scan(plan or self.plan, self.tools, *file.stage_input(view, page))
        view.scan.clear_cache()
        return view.leave(found, page)

    def patch(self, file: PageFile) -> None:
        """Apply the stage to the page, and write the result into its tree."""
        raise NotImplementedError

    def warn(self, file: PageFile, warnings: Iterable[str]) -> None:
        for warning in dict.fromkeys(warnings):
            self.logger.warning("page %s: %s", file.id, warning)

    def store(self, file_id: str, suffix: str, mimetype: str, content: bytes, page_id: str | None) -> str:
        """Write a file whole and only then register it, so that the METS never lists half a file."""
        group = self.output_file_grp
        name = f"{group}/{file_id}{suffix}"
        OutputFolder(Path(self.workspace.directory), self.overwrite).write(name, content)
        # The entry is there already if this is a rerun, or a job that a killed worker had begun.
        if not any(file.local_filename == name for file in self.workspace.mets.find_files(ID=file_id, fileGrp=group)):
            self.workspace.add_file(group, file_id=file_id, page_id=page_id, local_filename=name, mimetype=mimetype)
        return name


def _is_no_refusal(record: logging.LogRecord) -> bool:
    """OCR-D logs a traceback for whatever ends a run. Our own errors are printed as plain messages instead."""
    return not (record.exc_info and isinstance(record.exc_info[1], HistclfError))


def command(processor: type[StageProcessor]) -> click.Command:
    @click.command()
    @ocrd_cli_options
    def cli(*args: Any, **kwargs: Any) -> None:
        gc.freeze()  # all that OCR-D has imported
        tune_for_pages()
        logging.getLogger("ocrd.processor.helpers.run_processor").addFilter(_is_no_refusal)
        try:
            if kwargs["input_file_grp"] and suits_cache(Path(kwargs["working_dir"] or "", kwargs["mets"])):
                os.environ.setdefault("OCRD_METS_CACHING", "true")  # without it, each page costs a search of the METS
            ocrd_cli_wrap_processor(processor, *args, **kwargs)
        except Exception as error:
            # OCR-D raises plain Exceptions for a missing file group and for too many failed pages.
            if isinstance(error, HistclfError) or type(error) is Exception:
                raise click.ClickException(str(error)) from error
            raise

    return cli
