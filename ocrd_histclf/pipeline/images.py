"""Runs a plan over loose images, and writes one file for each into a folder."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from ocrd_histclf.api import InputError
from ocrd_histclf.domain import Page, PageSource, Scan
from ocrd_histclf.formats.layout import read_layout
from ocrd_histclf.formats.page import page_xml
from ocrd_histclf.formats.xml import local_name, parse
from ocrd_histclf.imaging.overlay import draw_ink, draw_page
from ocrd_histclf.imaging.read import density
from ocrd_histclf.imaging.write import encode
from ocrd_histclf.pipeline import chain, stages
from ocrd_histclf.pipeline.edits import refuse_foreign
from ocrd_histclf.pipeline.names import result_names
from ocrd_histclf.pipeline.plan import Plan
from ocrd_histclf.pipeline.progress import Progress
from ocrd_histclf.pipeline.sources import load_page, open_documents
from ocrd_histclf.pipeline.workers import Workers
from ocrd_histclf.registry import Toolbox
from ocrd_histclf.runtime.files import write_atomically

OVERLAYS = "overlays"


@dataclass(frozen=True)
class Task:
    source: PageSource
    target: Path
    lines: Path | None = None
    overlay: Path | None = None


def _stem(source: PageSource) -> str:
    return source.path.stem if source.frame is None else f"{source.path.stem}_{source.frame + 1:04d}"


def _spare_files(tasks: Sequence[Task]) -> None:
    inputs = {path.resolve() for task in tasks for path in (task.source.path, task.lines) if path}
    for task in tasks:
        for path in (task.target, task.overlay):
            if path and path.resolve() in inputs:
                raise InputError(f"a result would overwrite the input {path}: choose another output folder")
    refuse_foreign(task.target for task in tasks)


def _load(task: Task) -> tuple[Task, Scan, Page]:
    scan, page = load_page(task.source)
    if task.lines:
        page = read_layout(task.lines, scan)
        page = page.with_lines({line.id: replace(line, words=(), reading=None, original=None) for line in page.lines})
    return task, scan, page


def _binarize(
    plan: Plan, tools: Toolbox, batch: Sequence[tuple[Task, Scan, Page]]
) -> list[tuple[tuple[str, ...], Any]]:
    for task, scan, _ in batch:
        binary = stages.binarize(tools("binarize", plan["binarize"]), scan)
        write_atomically(task.target, encode(binary, ".png", dpi=density(task.source)))
        if task.overlay:
            write_atomically(task.overlay, encode(draw_ink(scan, binary), ".jpg"))
    return [((), None)] * len(batch)


def _describe(
    plan: Plan,
    level: str,
    collect: Callable[[Scan, Page, str], Any] | None,
    tools: Toolbox,
    batch: Sequence[tuple[Task, Scan, Page]],
) -> list[tuple[tuple[str, ...], Any]]:
    results = []
    for (task, scan, _), page in zip(batch, chain.look(plan, tools, [entry[1:] for entry in batch]), strict=True):
        page = chain.proofread(plan, tools, page)
        into = task.lines if task.lines and local_name(parse(task.lines)) != "alto" else None
        write_atomically(task.target, page_xml(page, task.source.path.absolute(), into=into, level=level))
        if task.overlay:
            write_atomically(task.overlay, encode(draw_page(scan, page), ".jpg"))
        results.append((page.warnings, collect and collect(scan, page, task.target.stem)))
    return results


def process_images(
    images: Iterable[Path],
    output: Path,
    plan: Plan,
    device: str = "cpu",
    jobs: int | None = None,
    overlay: bool = False,
    lines: Path | None = None,
    level: str = "word",
    collect: Callable[[Scan, Page, str], Any] | None = None,
    conclude: Callable[[list[Any]], None] | None = None,
) -> None:
    """Write `<stem>.png` if the plan binarizes, else `<stem>.xml`. `lines` is a folder of layouts to start from.

    `collect(scan, page, stem)` takes something small from each page, in its worker; `conclude` gets the list.
    """
    progress, collected = Progress(), []
    suffix, work = (
        (".png", partial(_binarize, plan)) if "binarize" in plan else (".xml", partial(_describe, plan, level, collect))
    )
    pages = (page for document in open_documents(images, progress) for page in document.pages)
    sources = list({(page.path.resolve(), page.frame): page for page in pages}.values())
    names = result_names([source.path for source in sources], list(map(_stem, sources)), progress)
    tasks = [
        Task(
            source,
            output / f"{name}{suffix}",
            lines and lines / f"{_stem(source)}.xml",
            output / OVERLAYS / f"{name}.jpg" if overlay else None,
        )
        for source, name in zip(sources, names, strict=True)
    ]
    _spare_files(tasks)
    workers = Workers(device, jobs, len(tasks))
    chain.prepare(plan, workers.tools)
    output.mkdir(parents=True, exist_ok=True)
    with workers, progress.start(len(tasks)):
        for task, (warnings, kept) in progress.successes(workers.map(work, tasks, _load), lambda task: task.source):
            for warning in warnings:
                progress.warn(f"{task.source.path}: {warning}")
            collected.append(kept)
    if conclude:
        conclude(collected)
    progress.raise_failures()
