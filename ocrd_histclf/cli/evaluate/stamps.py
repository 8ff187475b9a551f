"""`histclf evaluate stamps`: a finder's stamps against those of PAGE or ALTO files."""

import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import click

from ocrd_histclf.api import InputError
from ocrd_histclf.cli import options
from ocrd_histclf.domain import Scan, Stamp
from ocrd_histclf.evaluation.stamps import Tally, summary, tally
from ocrd_histclf.formats.stamps import MarkedPage, find_marked
from ocrd_histclf.pipeline.progress import Progress
from ocrd_histclf.pipeline.workers import Workers
from ocrd_histclf.registry import Choice, Toolbox


def _count(choice: Choice, tools: Toolbox, pages: Sequence[tuple[Scan, list[Stamp]]]) -> list[Tally]:
    return [tally(true, tools("stamps", choice).find_stamps(scan)) for scan, true in pages]


@click.command("stamps")
@click.argument("data", nargs=-1, required=True, type=options.EXISTING)
@options.stage_options
def command(data: tuple[Path, ...], choice: Choice, device: str, jobs: int) -> None:
    """Score stamps against the PAGE or ALTO files in DATA. An image without one counts as clean. Prints JSON."""
    pages = [page for page in find_marked(data) if page.checked]
    if not any(page.layout for page in pages):
        raise InputError("found no ground truth: each stamped image needs a PAGE or ALTO file of the same name")
    workers, tallies = Workers(device, jobs, len(pages)), []
    workers.tools("stamps", choice)
    with workers, Progress().start(len(pages)) as progress:
        results = workers.map(partial(_count, choice), pages, MarkedPage.read)
        for page, counts in progress.successes(results, lambda page: page.image):
            tallies.append((page.image.name, counts))
    click.echo(json.dumps(summary(tallies), indent=1, ensure_ascii=False))
    progress.raise_failures()
