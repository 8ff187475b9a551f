"""`histclf evaluate recognize`: a recognizer's text for true lines, against their true text."""

import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click

from ocrd_histclf.api import InputError
from ocrd_histclf.cli import options
from ocrd_histclf.cli.evaluate.trial import by_document, show, trial
from ocrd_histclf.datasets.ground_truth import find_transcribed, read_transcribed
from ocrd_histclf.datasets.transcription import fold, normalise
from ocrd_histclf.domain import Page, Scan
from ocrd_histclf.evaluation.recognize import PageErrors, compare, summary
from ocrd_histclf.registry import Choice, Toolbox

log = logging.getLogger(__name__)


def _compare(strict: bool, choice: Choice, tools: Toolbox, pages: Sequence[tuple[Scan, Page]]) -> list[PageErrors]:
    read = tools("recognize", choice).recognize(pages)
    return [compare(true, found, normalise if strict else fold) for (_, true), found in zip(pages, read, strict=True)]


@click.command("recognize")
@options.data
@click.option("--strict", is_flag=True, help="Count u for v, i for j, s for long s and the like as errors.")
@click.option("--confusions", type=click.IntRange(0), default=20, show_default=True, help="How many to list.")
@click.option("--plots", type=options.OUTPUT, help="A folder for the confusion matrix and a PCA plot of the features.")
@options.stage_options
def command(data: tuple[Path, ...], strict: bool, confusions: int, plots: Path | None, **how: Any) -> None:
    """Score text against the PAGE, ALTO or .gt.txt files in DATA.

    Reads their lines, without correction. Prints CER, WER and confusions as JSON.
    """
    truths = [truth for folder in data for truth in find_transcribed(folder)]
    with trial("recognize", truths, read_transcribed, partial(_compare, strict), **how) as results:
        judged = [(truth, result) for truth, result in results if result.errors.characters]
        if not judged:
            raise InputError("the ground truth has no line with text")
        for truth, result in judged:
            for warning in result.warnings:
                log.warning("%s: %s", truth.image, warning)
        show(summary(by_document(judged), confusions))
        if plots:
            from ocrd_histclf.evaluation.recognize_plots import draw

            draw(by_document(judged), plots)
