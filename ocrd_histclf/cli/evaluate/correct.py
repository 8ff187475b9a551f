"""`histclf evaluate correct`: what a corrector does to recognized text, and to text that is already right."""

import json
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import click

from ocrd_histclf.api import Corrector, InputError
from ocrd_histclf.cli import options
from ocrd_histclf.domain import Page, Scan
from ocrd_histclf.evaluation.correct import correction_counts, summary, true_texts
from ocrd_histclf.formats.layout import read_layout
from ocrd_histclf.formats.transcribed import find_transcribed, read_transcribed
from ocrd_histclf.formats.truth import Truth
from ocrd_histclf.pipeline.progress import Progress
from ocrd_histclf.pipeline.workers import Workers
from ocrd_histclf.registry import Choice, Toolbox


def _load(readings: Path | None, truth: Truth) -> tuple[Scan, Page, Page | None]:
    return *read_transcribed(truth), read_layout(readings / f"{truth.image.stem}.xml") if readings else None


def _score(
    choice: Choice, reader: Choice, tools: Toolbox, pages: Sequence[tuple[Scan, Page, Page | None]]
) -> list[Counter[str]]:
    return [
        page_counts(tools("correct", choice), true, read or tools("recognize", reader).recognize([(scan, true)])[0])
        for scan, true, read in pages
    ]


def page_counts(corrector: Corrector, true: Page, read: Page) -> Counter[str]:
    counts = correction_counts(true_texts(true, read), read, corrector.correct([read])[0])
    texts = {line.id: line.reading.text for line in true.lines if line.reading}
    harm = correction_counts(texts, true, corrector.correct([true])[0])
    counts.update(true_words=harm["words"], true_words_changed=harm["spoiled"])
    return counts


@click.command("correct")
@click.argument("data", nargs=-1, required=True, type=options.EXISTING)
@click.option("--readings", type=options.EXISTING, help="Another engine's <stem>.xml files, PAGE or ALTO, to correct.")
@click.option("--recognizer", type=options.EXISTING, help="A model folder to read with, in place of the shipped one.")
@options.stage_options
def command(
    data: tuple[Path, ...], readings: Path | None, recognizer: Path | None, choice: Choice, device: str, jobs: int
) -> None:
    """Read the true lines in DATA and correct them page by page. Prints errors before and after as JSON."""
    truths = [truth for folder in data for truth in find_transcribed(folder)]
    if readings and not (truths := [t for t in truths if (readings / f"{t.image.stem}.xml").is_file()]):
        raise InputError(f"{readings} holds no .xml file with the name of one of the images")
    workers, pages = Workers(device, jobs, len(truths)), []
    workers.tools("correct", choice)
    work = partial(_score, choice, Choice(model=recognizer))
    with workers, Progress().start(len(truths)) as progress:
        results = workers.map(work, truths, partial(_load, readings))
        for item, counts in progress.successes(results, lambda item: item.image):
            if counts["characters"]:
                pages.append((item.row.get("group") or "all", item.document, counts))
    if pages:
        click.echo(json.dumps(summary(pages), indent=1, ensure_ascii=False))
    progress.raise_failures()
    if not pages:
        raise InputError("no line that was read lies on a true line with text")
