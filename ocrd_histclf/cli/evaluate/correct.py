"""`histclf evaluate correct`: what a corrector does to recognized text, and to text that is already right."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click

from ocrd_histclf.api import Corrector, InputError
from ocrd_histclf.cli import options
from ocrd_histclf.cli.evaluate.trial import by_document, show, trial
from ocrd_histclf.datasets.ground_truth import Truth, find_transcribed, read_transcribed
from ocrd_histclf.domain import Page, Scan
from ocrd_histclf.evaluation.correct import correction_counts, summary, true_texts
from ocrd_histclf.formats.layout import read_layout
from ocrd_histclf.registry import Choice, Toolbox


def _load(readings: Path | None, truth: Truth) -> tuple[Scan, Page, Page | None]:
    return *read_transcribed(truth), read_layout(readings / f"{truth.image.stem}.xml") if readings else None


def _score(
    reader: Choice, choice: Choice, tools: Toolbox, pages: Sequence[tuple[Scan, Page, Page | None]]
) -> list[Counter[str]]:
    return [
        _counts(tools("correct", choice), true, read or tools("recognize", reader).recognize([(scan, true)])[0])
        for scan, true, read in pages
    ]


def _counts(corrector: Corrector, true: Page, read: Page) -> Counter[str]:
    counts = correction_counts(true_texts(true, read), read, corrector.correct([read])[0])
    texts = {line.id: line.reading.text for line in true.lines if line.reading}
    harm = correction_counts(texts, true, corrector.correct([true])[0])
    counts.update(true_words=harm["words"], true_words_changed=harm["spoiled"])
    return counts


@click.command("correct")
@options.data
@click.option("--readings", type=options.EXISTING, help="Another engine's <stem>.xml files, PAGE or ALTO, to correct.")
@click.option("--recognizer", type=options.EXISTING, help="A model folder to read with, in place of the shipped one.")
@options.stage_options
def command(data: tuple[Path, ...], readings: Path | None, recognizer: Path | None, **how: Any) -> None:
    """Score correction against the true text in DATA.

    Reads the true lines and corrects them page by page. Prints the errors before and after as JSON.
    """
    truths = [truth for folder in data for truth in find_transcribed(folder)]
    if readings and not (truths := [t for t in truths if (readings / f"{t.image.stem}.xml").is_file()]):
        raise InputError(f"{readings} holds no .xml file with the name of one of the images")
    work = partial(_score, Choice(model=recognizer))
    with trial("correct", truths, partial(_load, readings), work, **how) as results:
        if not (pages := by_document(result for result in results if result[1]["characters"])):
            raise InputError("no line that was read lies on a true line with text")
        show(summary(pages))
