"""`histclf evaluate recognize`: a recognizer's text for true lines, against their true text."""

import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import click

from ocrd_histclf.api import InputError
from ocrd_histclf.cli import options
from ocrd_histclf.domain import Page, Scan
from ocrd_histclf.evaluation.recognize import PageErrors, compare, summary
from ocrd_histclf.formats.transcribed import find_transcribed, read_transcribed
from ocrd_histclf.formats.transcription import fold, normalise
from ocrd_histclf.pipeline.progress import Progress
from ocrd_histclf.pipeline.workers import Workers
from ocrd_histclf.registry import Choice, Toolbox


def _compare(choice: Choice, strict: bool, tools: Toolbox, pages: Sequence[tuple[Scan, Page]]) -> list[PageErrors]:
    read = tools("recognize", choice).recognize(pages)
    return [compare(true, found, normalise if strict else fold) for (_, true), found in zip(pages, read, strict=True)]


@click.command("recognize")
@click.argument("data", nargs=-1, required=True, type=options.EXISTING)
@click.option("--strict", is_flag=True, help="Count u for v, i for j, s for long s and the like as errors.")
@click.option("--confusions", type=click.IntRange(0), default=20, show_default=True, help="How many to list.")
@click.option("--plots", type=options.PATH, help="A folder for the confusion matrix and a PCA plot of the features.")
@options.stage_options
def command(
    data: tuple[Path, ...], strict: bool, confusions: int, plots: Path | None, choice: Choice, device: str, jobs: int
) -> None:
    """Read the lines of the PAGE, ALTO or .gt.txt files in DATA. Prints CER, WER and confusions as JSON."""
    truths = [truth for folder in data for truth in find_transcribed(folder)]
    workers, pages = Workers(device, jobs, len(truths)), []
    workers.tools("recognize", choice)
    with workers, Progress().start(len(truths)) as progress:
        results = workers.map(partial(_compare, choice, strict), truths, read_transcribed)
        for item, result in progress.successes(results, lambda item: item.image):
            if result.errors.characters:
                pages.append((item.row.get("group") or "all", item.document, result))
                for warning in result.warnings:
                    progress.warn(f"{item.image}: {warning}")
    if pages:
        click.echo(json.dumps(summary(pages, confusions), indent=1, ensure_ascii=False))
    if pages and plots:
        from ocrd_histclf.evaluation.recognize_plots import draw

        draw(pages, plots)
    progress.raise_failures()
    if not pages:
        raise InputError("the ground truth has no line with text")
