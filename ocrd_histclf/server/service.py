"""Takes an uploaded file through a plan, on workers that stay up between requests."""

import io
import os
import shutil
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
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
from ocrd_histclf.runtime.files import Content, as_bytes
from ocrd_histclf.server.limits import Limits
from ocrd_histclf.server.models import Progress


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
    exported: bytes = b""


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
def _stored(upload: UploadFile) -> Iterator[Path]:
    """The upload under a name of ours. It is never taken for a METS file, which could name the server's files."""
    with TemporaryDirectory(prefix="histclf-") as folder:
        path = Path(folder, "0001.tif")  # images and PDFs are told apart by their content
        with path.open("wb") as file:
            shutil.copyfileobj(upload.file, file)
        try:
            yield path
        except InputError as error:
            kind = TooLarge if isinstance(error, TooLarge) else InputError
            raise kind(_named(str(error), path, upload)) from error
        finally:
            os.truncate(path, 0)  # a worker may keep the file open, and with it the content on disk


def _named(message: str, path: Path, upload: UploadFile) -> str:
    """With the upload's own name, and not the server's path."""
    return message.replace(str(path), upload.filename or "upload")


def _chosen(path: Path, most: int, page: int | None) -> dict[int, PageSource]:
    """All pages, or the one that is asked for, by their numbers."""
    pages = dict(enumerate(open_document(path).pages, 1))
    if page is not None:
        if page not in pages:
            raise InputError(f"{path} has no page {page}: its last is {len(pages)}")
        return {page: pages[page]}
    if len(pages) > most:
        raise TooLarge(f"{path} has {len(pages)} pages, and the limit for this request is {most}")
    return pages


def _jpeg(megapixels: float, _: Toolbox, source: PageSource) -> bytes:
    return encode(read_scan(source, max_pixels=round(megapixels * 1e6)).pixels, ".jpg", quality=95)


def zipped(files: Iterable[tuple[str, Content]]) -> bytes:
    with ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, pieces in files:
            archive.writestr(name, b"".join(as_bytes(pieces)))
    return packed.getvalue()


def _export(exporter: WholeExporter, answer: Answer, sources: Sequence[PageSource]) -> bytes:
    """The document's file, or a ZIP archive of its folder."""
    pairs = zip(sources, answer.pages, strict=True)
    pages = tuple(StoredPage(source.id, result.page.number, result.page, source) for source, result in pairs)
    document = load_document(StoredDocument(answer.record.document, sources[0].path, pages, record=answer.record))
    if isinstance(exporter, DocumentExporter):
        content = b"".join(exporter.export_document(document))
    else:
        content = zipped(exporter.export_folder(document, ""))
    if document.missing:
        raise InputError("; ".join(f"page {page}: {cause}" for page, cause in document.missing.items()))
    return content


class Service:
    def __init__(self, workers: Workers, plan: Plan, limits: Limits) -> None:
        self.workers, self.plan, self.limits = workers, plan, limits

    def answer(self, upload: UploadFile, wanted: Iterable[str], **options: Any) -> Answer:
        """The last of `steps`."""
        *_, last = self.steps(upload, wanted, **options)
        assert isinstance(last, Answer)
        return last

    def steps(
        self,
        upload: UploadFile,
        wanted: Iterable[str],
        single: bool = False,
        preview: bool = False,
        exporter: WholeExporter | None = None,
        page: int | None = None,
    ) -> Generator[Progress | Answer, None, None]:
        """Progress once the file is open and after each page, then the answer. `InputError` if no page can be read."""
        plan = {stage: self.plan.get(stage, default) for stage, default in make_plan(wanted).items()}
        name, most = upload.filename or "upload", self.limits.megapixels
        with _stored(upload) as path:
            sources = _chosen(path, 1 if single else self.limits.pages, page)
            tasks = [
                UploadTask(source=source, plan=plan, name=name, number=number, megapixels=most, preview=preview)
                for number, source in sources.items()
            ]
            yield Progress(done=0, total=len(tasks))
            done, failures = [], []
            for task, result in engine.process(plan, self.workers, [tasks]):
                if isinstance(result, Failure):
                    failures.append(_named(result.about(task.source).cause, path, upload))
                else:
                    done.append(result)
                yield Progress(done=len(done) + len(failures), total=len(tasks))
            if not done:
                raise InputError(failures[0])
            answer = Answer(self._record(Path(name).stem, plan, [entry.page for entry in done]), done, failures)
            if exporter and not failures:
                answer = replace(answer, exported=_export(exporter, answer, list(sources.values())))
        yield answer

    def image(self, upload: UploadFile, page: int) -> bytes:
        """A page's own pixels, as the stages see them, as a JPEG."""
        with _stored(upload) as path:
            source = _chosen(path, 1, page)[page]
            [(_, result)] = self.workers.map(partial(_jpeg, self.limits.megapixels), [source])
            if isinstance(result, Failure):
                raise InputError(result.about(source).cause)
            return result

    def _record(self, name: str, plan: Plan, pages: Sequence[Page]) -> Record:
        evidence = {page.id: page.evidence for page in pages if page.evidence}
        record = engine.conclude(plan, self.workers.tools, name, evidence, map(Finding.of, pages))
        return replace(record, pages={page.id: record.pages.get(page.id, Classification()) for page in pages})
