"""Takes an uploaded file through a plan, on workers that stay up between requests."""

import io
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO
from zipfile import ZipFile

import numpy as np
from fastapi import UploadFile

from ocrd_histclf.api import DocumentExporter, InputError
from ocrd_histclf.domain import Classification, Page, PageSource, Record, Scan
from ocrd_histclf.formats.documents import open_document
from ocrd_histclf.formats.mods import Finding
from ocrd_histclf.imaging.overlay import reduced
from ocrd_histclf.imaging.read import read_scan
from ocrd_histclf.imaging.write import encode
from ocrd_histclf.pipeline import engine, stages
from ocrd_histclf.pipeline.export.document import load_document
from ocrd_histclf.pipeline.export.sources import StoredDocument, StoredPage
from ocrd_histclf.pipeline.exporters import WholeExporter
from ocrd_histclf.pipeline.plan import Plan, make_plan
from ocrd_histclf.pipeline.workers import Workers
from ocrd_histclf.registry import Toolbox
from ocrd_histclf.report.index import data_url
from ocrd_histclf.report.pages import PREVIEW
from ocrd_histclf.runtime.failures import Failure
from ocrd_histclf.server.limits import Limits


class TooLarge(InputError):
    """The upload has more pages than the server or the endpoint takes."""


@dataclass(frozen=True)
class PageResult:
    page: Page
    binary: bytes | None
    preview: str | None
    """A JPEG as a data URL."""


@dataclass(frozen=True)
class Answer:
    record: Record
    pages: list[PageResult]
    failures: list[str]
    exported: bytes | None = None


@dataclass(frozen=True, kw_only=True)
class UploadTask(engine.Task):
    name: str
    number: int
    megapixels: float
    preview: bool

    def load(self) -> tuple[Scan, Page]:
        scan = read_scan(self.source, max_pixels=round(self.megapixels * 1e6))
        return scan, replace(stages.empty_page(self.source.id, scan), image=self.name, number=self.number)

    def export_images(self, scan: Scan, page: Page, binary: np.ndarray | None) -> tuple[bytes | None, str | None]:
        preview = data_url(encode(reduced(scan, PREVIEW)[0], ".jpg")) if self.preview else None
        return None if binary is None else encode(binary, ".png"), preview

    def export(self, tools: Toolbox, page: Page, images: Any) -> PageResult:
        return PageResult(page, *images)


@contextmanager
def _stored(upload: BinaryIO) -> Iterator[Path]:
    """The upload under a name of ours. It is never taken for a METS file, which could name the server's files."""
    with TemporaryDirectory(prefix="histclf-") as folder:
        path = Path(folder, "0001.tif")  # images and PDFs are told apart by their content
        with path.open("wb") as file:
            shutil.copyfileobj(upload, file)
        yield path


def _export(exporter: WholeExporter, answer: Answer, sources: Sequence[PageSource]) -> bytes:
    """The document's file, or a ZIP archive of its folder."""
    pairs = zip(sources, answer.pages, strict=True)
    pages = tuple(StoredPage(source.id, result.page.number, result.page, source) for source, result in pairs)
    document = load_document(StoredDocument(answer.record.document, sources[0].path, pages, record=answer.record))
    if isinstance(exporter, DocumentExporter):
        content = b"".join(exporter.export_document(document))
    else:
        with ZipFile(packed := io.BytesIO(), "w") as archive:
            for name, pieces in exporter.export_folder(document, ""):
                archive.writestr(name, pieces if isinstance(pieces, bytes) else b"".join(pieces))
        content = packed.getvalue()
    if document.missing:
        raise InputError("; ".join(f"page {page}: {cause}" for page, cause in document.missing.items()))
    return content


class Service:
    def __init__(self, workers: Workers, plan: Plan, limits: Limits) -> None:
        self.workers, self.plan, self.limits = workers, plan, limits

    def answer(
        self,
        upload: UploadFile,
        wanted: Iterable[str],
        single: bool = False,
        preview: bool = False,
        exporter: WholeExporter | None = None,
    ) -> Answer:
        """Raises `InputError` if no page can be read. Messages show the upload's own name, not the server's path."""
        plan = {stage: self.plan.get(stage, default) for stage, default in make_plan(wanted).items()}
        name, most = upload.filename or "upload", self.limits.megapixels
        with _stored(upload.file) as path:
            try:
                sources = self._pages(path, 1 if single else self.limits.pages)
            except InputError as error:
                raise type(error)(str(error).replace(str(path), name)) from error
            tasks = [
                UploadTask(source=source, plan=plan, name=name, number=number, megapixels=most, preview=preview)
                for number, source in enumerate(sources, 1)
            ]
            results = list(engine.process(plan, self.workers, [tasks]))
            failures = [r.about(task.source).cause for task, r in results if isinstance(r, Failure)]
            failures = [cause.replace(str(path), name) for cause in failures]
            done = [result for _, result in results if not isinstance(result, Failure)]
            if not done:
                raise InputError(failures[0])
            answer = Answer(self._record(Path(name).stem, plan, [entry.page for entry in done]), done, failures)
            if exporter is None or failures:
                return answer
            try:
                return replace(answer, exported=_export(exporter, answer, sources))
            except InputError as error:
                raise InputError(str(error).replace(str(path), name)) from error

    def _pages(self, path: Path, most: int) -> Sequence[PageSource]:
        pages = open_document(path).pages
        if len(pages) > most:
            raise TooLarge(f"{path} has {len(pages)} pages, and the limit for this request is {most}")
        return pages

    def _record(self, name: str, plan: Plan, pages: Sequence[Page]) -> Record:
        evidence = {page.id: page.evidence for page in pages if page.evidence}
        record = engine.conclude(plan, self.workers.tools, name, evidence, map(Finding.of, pages))
        return replace(record, pages={page.id: record.pages.get(page.id, Classification()) for page in pages})
