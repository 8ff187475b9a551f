"""`histclf evaluate segment`: a segmenter's lines against those of PAGE or ALTO files."""

import json
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import click

from ocrd_histclf.api import InputError
from ocrd_histclf.cli import options
from ocrd_histclf.domain import Page, Scan
from ocrd_histclf.evaluation.segment import line_counts, summary
from ocrd_histclf.formats.layout import read_layout
from ocrd_histclf.formats.truth import Truth, find_truth
from ocrd_histclf.imaging.read import read_scan
from ocrd_histclf.pipeline import stages
from ocrd_histclf.pipeline.progress import Progress
from ocrd_histclf.pipeline.workers import Workers
from ocrd_histclf.registry import Choice, Toolbox


def _load(item: Truth) -> tuple[Scan, Page]:
    assert item.truth
    scan = read_scan(item.image)
    return scan, read_layout(item.truth, (scan.width, scan.height))


def _count(choice: Choice, iou: float, tools: Toolbox, pages: Sequence[tuple[Scan, Page]]) -> list[Counter[str]]:
    counts = []
    for scan, true in pages:
        found = stages.segment(tools("segment", choice), scan, stages.empty_page(true.id, scan))
        counts.append(line_counts([line.outline for line in true.lines], [line.outline for line in found.lines], iou))
    return counts


@click.command("segment")
@click.argument("data", nargs=-1, required=True, type=options.EXISTING)
@click.option(
    "--iou", type=click.FloatRange(0, 1, min_open=True), default=0.5, show_default=True, help="Least overlap."
)
@options.stage_options
def command(data: tuple[Path, ...], iou: float, choice: Choice, device: str, jobs: int) -> None:
    """Score lines against the PAGE or ALTO files in DATA. Prints JSON, with the worst documents first."""
    truths = [item for item in find_truth(data) if item.truth and item.truth.suffix.lower() == ".xml"]
    truths = [item for item in truths if item.row.get("complete") != "0"]
    if not truths:
        raise InputError("found no ground truth: each image needs a PAGE or ALTO file of the same name")
    workers, pages = Workers(device, jobs, len(truths)), []
    workers.tools("segment", choice)
    with workers, Progress().start(len(truths)) as progress:
        results = workers.map(partial(_count, choice, iou), truths, _load)
        for item, counts in progress.successes(results, lambda item: item.image):
            pages.append((item.row.get("group") or "all", item.document, counts))
    click.echo(json.dumps(summary(pages), indent=1, ensure_ascii=False))
    progress.raise_failures()
