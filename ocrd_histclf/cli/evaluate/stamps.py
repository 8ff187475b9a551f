"""`histclf evaluate stamps`: a finder's stamps against those of PAGE or ALTO files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from ocrd_histclf.api import InputError
from ocrd_histclf.cli import options
from ocrd_histclf.cli.evaluate.trial import show, trial
from ocrd_histclf.datasets.ground_truth import find_truth, read_stamps
from ocrd_histclf.domain import Scan, Stamp
from ocrd_histclf.evaluation.stamps import StampCounts, count_stamps, summary
from ocrd_histclf.registry import Choice, Toolbox


def _count(choice: Choice, tools: Toolbox, pages: Sequence[tuple[Scan, list[Stamp]]]) -> list[StampCounts]:
    return [count_stamps(true, tools("stamps", choice).find_stamps(scan)) for scan, true in pages]


@click.command("stamps")
@options.data
@options.stage_options
def command(data: tuple[Path, ...], **how: Any) -> None:
    """Score stamps against the PAGE or ALTO files in DATA.

    An image without one counts as clean. Prints JSON.
    """
    pages = [page for page in find_truth(data) if page.all_stamps_marked]
    if not any(page.layout for page in pages):
        raise InputError("found no ground truth: each stamped image needs a PAGE or ALTO file of the same name")
    with trial("stamps", pages, read_stamps, _count, **how) as results:
        show(summary([(page.image.name, counts) for page, counts in results]))
