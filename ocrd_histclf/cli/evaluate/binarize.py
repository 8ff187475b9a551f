"""`histclf evaluate binarize`: a binarizer's ink against masks."""

import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import click

from ocrd_histclf.cli import options
from ocrd_histclf.evaluation.binarize import ink_scores, summary
from ocrd_histclf.formats.masks import MaskedPage, find_masks, read_masked_page
from ocrd_histclf.pipeline.progress import Progress
from ocrd_histclf.pipeline.workers import Workers
from ocrd_histclf.registry import Choice, Toolbox


def _score(choice: Choice, tools: Toolbox, pages: Sequence[MaskedPage]) -> list[dict[str, float]]:
    return [ink_scores(tools("binarize", choice).binarize(page.scan), page.ink) for page in pages]


@click.command("binarize")
@click.argument("data", nargs=-1, required=True, type=options.EXISTING)
@options.stage_options
def command(data: tuple[Path, ...], choice: Choice, device: str, jobs: int) -> None:
    """Score ink against the masks in DATA. Prints JSON: each document's means, then the pages, worst first."""
    truths = find_masks(data)
    workers, scored = Workers(device, jobs, len(truths)), []
    workers.tools("binarize", choice)
    with workers, Progress().start(len(truths)) as progress:
        results = workers.map(partial(_score, choice), truths, read_masked_page)
        for item, scores in progress.successes(results, lambda item: item.image):
            scored.append((item, scores))
    documents = summary((item.document, scores) for item, scores in scored)
    pages = {str(item.image): round(scores["f"], 1) for item, scores in sorted(scored, key=lambda pair: pair[1]["f"])}
    click.echo(json.dumps({"documents": documents, "pages": pages}, indent=1, ensure_ascii=False))
    progress.raise_failures()
