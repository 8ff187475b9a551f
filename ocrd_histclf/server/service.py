"""Takes an uploaded file through a plan, on workers that stay up between requests."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Any, BinaryIO

from fastapi import UploadFile

from ocrd_histclf.api import InputError
from ocrd_histclf.domain import Classification, Page, PageSource, Record, Scan
from ocrd_histclf.formats.documents import open_document
from ocrd_histclf.imaging.overlay import reduced
from ocrd_histclf.imaging.read import read_scan
from ocrd_histclf.imaging.write import encode
from ocrd_histclf.pipeline import chain, stages
from ocrd_histclf.pipeline.plan import Plan, make_plan
from ocrd_histclf.pipeline.workers import Workers
from ocrd_histclf.registry import Toolbox
from ocrd_histclf.report.index import data_url
from ocrd_histclf.report.pages import PREVIEW, page_summary
from ocrd_histclf.runtime.failures import Failure
from ocrd_histclf.server.limits import Limits


class TooLarge(InputError):
    """The upload has more pages than the server or the endpoint takes."""


@dataclass(frozen=True)
class Seen:
    page: Page
    binary: bytes | None
    preview: str | None
    """A JPEG as a data URL."""


@dataclass(frozen=True)
class Answer:
    record: Record
    pages: list[Seen]
    failures: list[str]


def _load(megapixels: float, source: PageSource) -> tuple[Scan, Page]:
    scan = read_scan(source, max_pixels=round(megapixels * 1e6))
    return scan, stages.empty_page(source.id, scan)


def _see(plan: Plan, preview: bool, tools: Toolbox, batch: Sequence[tuple[Scan, Page]]) -> list[Seen]:
    results = []
    for (scan, _), page in zip(batch, chain.look(plan, tools, batch), strict=True):
        binary = picture = None
        if "binarize" in plan:
            binary = encode(stages.binarize(tools("binarize", plan["binarize"]), scan), ".png")
        if preview:
            picture = data_url(encode(reduced(scan, PREVIEW)[0], ".jpg"))
        results.append(Seen(chain.proofread(plan, tools, page), binary, picture))
    return results


@contextmanager
def _stored(upload: BinaryIO) -> Iterator[Path]:
    """The upload under a name of ours. It is never taken for a METS file, which could name the server's files."""
    suffix = ".pdf" if upload.read(5) == b"%PDF-" else ".tif"
    upload.seek(0)
    with TemporaryDirectory(prefix="histclf-") as folder:
        path = Path(folder, f"0001{suffix}")
        with path.open("wb") as file:
            shutil.copyfileobj(upload, file)
        yield path


class Service:
    def __init__(self, workers: Workers, plan: Plan, limits: Limits) -> None:
        self.workers, self.plan, self.limits = workers, plan, limits
        self._turn: AbstractContextManager[Any] = nullcontext() if workers.processes else Lock()

    def answer(self, upload: UploadFile, wanted: Iterable[str], single: bool = False, preview: bool = False) -> Answer:
        """Raises `InputError` if no page can be read. Messages show the upload's own name, not the server's path."""
        plan = {stage: self.plan.get(stage, default) for stage, default in make_plan(wanted).items()}
        name = upload.filename or "upload"
        with _stored(upload.file) as path, self._turn:
            try:
                sources = self._pages(path, 1 if single else self.limits.pages)
            except InputError as error:
                raise type(error)(str(error).replace(str(path), name)) from error
            results = list(
                self.workers.map(partial(_see, plan, preview), sources, partial(_load, self.limits.megapixels))
            )
        failures = [r.about(source).cause.replace(str(path), name) for source, r in results if isinstance(r, Failure)]
        seen = [result for _, result in results if not isinstance(result, Failure)]
        if not seen:
            raise InputError(failures[0])
        return Answer(self._record(Path(name).stem, plan, [entry.page for entry in seen]), seen, failures)

    def _pages(self, path: Path, most: int) -> Sequence[PageSource]:
        pages = open_document(path).pages
        if len(pages) > most:
            raise TooLarge(f"{path} has {len(pages)} pages, and the limit for this request is {most}")
        return pages

    def _record(self, name: str, plan: Plan, pages: Sequence[Page]) -> Record:
        classifier = self.workers.tools("classify", plan["classify"]) if "classify" in plan else None
        evidence = {page.id: page.evidence for page in pages if page.evidence}
        record = chain.conclude(name, classifier, evidence, list(map(page_summary, pages)))
        return replace(record, pages={page.id: record.pages.get(page.id, Classification()) for page in pages})
