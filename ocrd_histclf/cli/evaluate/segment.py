"""`histclf evaluate segment`: a segmenter's lines against those of PAGE or ALTO files."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click

from ocrd_histclf.cli import options
from ocrd_histclf.cli.evaluate.trial import by_document, show, trial
from ocrd_histclf.datasets.ground_truth import find_layouts, read_truth
from ocrd_histclf.domain import Page, Scan
from ocrd_histclf.evaluation.segment import line_counts, summary
from ocrd_histclf.pipeline import stages
from ocrd_histclf.registry import Choice, Toolbox


def _count(iou: float, choice: Choice, tools: Toolbox, pages: Sequence[tuple[Scan, Page]]) -> list[Counter[str]]:
    counts = []
    for scan, true in pages:
        found = stages.segment(tools("segment", choice), scan, stages.empty_page(true.id, scan))
        counts.append(line_counts([line.outline for line in true.lines], [line.outline for line in found.lines], iou))
    return counts


@click.command("segment")
@options.data
@click.option(
    "--iou", type=click.FloatRange(0, 1, min_open=True), default=0.5, show_default=True, help="The least overlap."
)
@options.stage_options
def command(data: tuple[Path, ...], iou: float, **how: Any) -> None:
    """Score lines against the PAGE or ALTO files in DATA.

    Prints JSON, with the worst documents first.
    """
    with trial("segment", find_layouts(data), read_truth, partial(_count, iou), **how) as results:
        show(summary(by_document(results)))
