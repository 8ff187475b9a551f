"""Runs a plan over loose images, and writes one file for each into a folder."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from ocrd_histclf.api import InputError
from ocrd_histclf.batch.given_lines import GivenLines
from ocrd_histclf.batch.names import result_names
from ocrd_histclf.domain import Page, PageSource, Scan
from ocrd_histclf.formats.layout import is_page_file, read_layout
from ocrd_histclf.formats.page import page_xml
from ocrd_histclf.formats.xml import VERSION
from ocrd_histclf.imaging.overlay import draw_ink, draw_page
from ocrd_histclf.imaging.read import density
from ocrd_histclf.imaging.write import encode
from ocrd_histclf.pipeline import engine
from ocrd_histclf.pipeline.downloads import Permission, open_documents, with_pages_fetched
from ocrd_histclf.pipeline.plan import Plan
from ocrd_histclf.pipeline.progress import Progress
from ocrd_histclf.pipeline.workers import Workers
from ocrd_histclf.registry import Toolbox
from ocrd_histclf.runtime.files import checksum, digest
from ocrd_histclf.runtime.outputs import Origin, OutputFolder

Collect = Callable[[Scan, Page, str], Any]


@dataclass(frozen=True, kw_only=True)
class ImageTask(engine.Task):
    output: OutputFolder
    stem: str
    lines: Path | None
    overlay: bool
    level: str
    collect: Collect | None

    @property
    def result(self) -> str:
        return f"{self.stem}.png" if "binarize" in self.plan else f"{self.stem}.xml"

    @property
    def picture(self) -> str:
        return f"overlays/{self.stem}.jpg"

    @property
    def image(self) -> Path:
        """A downloaded scan is copied to the results, since the cache does not keep it."""
        path = self.source.path
        return (self.output.path / "images" / (self.stem + path.suffix) if self.source.url else path).absolute()

    @property
    def origin(self) -> Origin:
        parts = {
            "lines": "segment" in self.plan or self.lines,
            "text": "recognize" in self.plan or self.lines,
            "stamps": "stamps" in self.plan or self.lines,
        }
        return Origin(self.source.path, self.source.frame, [part for part, made in parts.items() if made])

    def load(self) -> tuple[Scan, Page]:
        scan, page = super().load()
        if self.lines:
            page = read_layout(self.lines, scan)
        if self.lines and "recognize" in self.plan:
            page = page.with_lines({line.id: replace(line, words=()) for line in page.lines}).unread()
        return scan, page

    def export_images(self, scan: Scan, page: Page, binary: np.ndarray | None) -> Any:
        if binary is not None:
            self.output.write(self.result, encode(binary, ".png", dpi=density(self.source)), self.origin)
        elif self.source.url:
            self.output.write(f"images/{self.image.name}", self.source.path.read_bytes(), self.origin)
        if self.overlay:
            drawn = draw_page(scan, page) if binary is None else draw_ink(scan, binary)
            self.output.write(self.picture, encode(drawn, ".jpg"), self.origin)
        return self.collect and self.collect(scan, page, self.stem)

    def export(self, tools: Toolbox, page: Page, images: Any) -> tuple[tuple[str, ...], Any]:
        if "binarize" not in self.plan:
            into = self.lines if self.lines and is_page_file(self.lines) else None
            new = page.unread() if into and "recognize" not in self.plan else page  # the file keeps its own text
            content = page_xml(new, self.image, into=into, regrouped="layout" in self.plan, level=self.level)
            methods = [(str(page.provenance[stage]), choice.parameters) for stage, choice in self.plan.items()]
            settings = digest(VERSION, methods, self.level, self.lines and checksum(self.lines))
            found = {"lines": page.lines, "text": page.text, "stamps": page.stamps}
            holds = [part for part in self.origin.parts if found[part]]
            self.output.write(self.result, content, replace(self.origin, settings=settings), holds)
        return page.warnings, images


def process_images(
    images: Iterable[Path | str],
    output: Path,
    plan: Plan,
    device: str = "cpu",
    jobs: int | None = None,
    overlay: bool = False,
    overwrite: bool = False,
    lines: Path | None = None,
    level: str = "word",
    collect: Collect | None = None,
    conclude: Callable[[list[Any]], None] | None = None,
    download: Permission = False,
) -> None:
    """Write `<stem>.png` if the plan binarizes, else `<stem>.xml`. `lines` is a folder of layouts to start from.

    `collect(scan, page, stem)` takes something small from each page, in its worker; `conclude` gets the list.
    """
    progress, collected, folder = Progress(), [], OutputFolder(output, overwrite)
    pages = {
        (page.path.resolve(), page.frame): (document, page)
        for document in with_pages_fetched(open_documents(images, progress, download), download)
        for page in document.pages
    }.values()
    stems = [_stem(page) for _, page in pages]
    names = result_names([page.path for _, page in pages], stems, progress)
    task_for = partial(ImageTask, plan=plan, output=folder, overlay=overlay, level=level, collect=collect)
    given, tasks = lines and GivenLines(lines, stems), []
    for (document, page), stem, name in zip(pages, stems, names, strict=True):
        for layout in progress.attempt(page, given.find, document.name, page, stem) if given else [None]:
            tasks.append((document.path, task_for(source=page, stem=name, lines=layout)))
    _refuse_to_replace([task for _, task in tasks])
    workers = Workers(device, jobs, len(tasks))
    engine.prepare(plan, workers.tools)
    output.mkdir(parents=True, exist_ok=True)
    documents = ([task for _, task in own] for _, own in groupby(tasks, key=lambda entry: entry[0]))
    with workers, progress.start(len(tasks)):
        for task, (warnings, kept) in progress.successes(engine.process(plan, workers, documents), lambda t: t.source):
            for warning in warnings:
                progress.warn(f"{task.source.path}: {warning}")
            collected.append(kept)
    if conclude:
        conclude(collected)
    progress.raise_failures()


def _stem(source: PageSource) -> str:
    return source.path.stem if source.frame is None else f"{source.path.stem}_{source.frame + 1:04d}"


def _refuse_to_replace(tasks: list[ImageTask]) -> None:
    """Before any work is done. Inputs are spared even with `overwrite`."""
    inputs = {path.resolve() for task in tasks for path in (task.source.path, task.lines) if path}
    for task in tasks:
        for name in [task.result, task.picture] if task.overlay else [task.result]:
            if (path := task.output.path / name).resolve() in inputs:
                raise InputError(f"a result would overwrite the input {path}: choose another output folder")
            task.output.check(name, task.origin)
