"""`histclf evaluate binarize`: a binarizer's ink against masks."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from ocrd_histclf.cli import options
from ocrd_histclf.cli.evaluate.trial import show, trial
from ocrd_histclf.datasets.masks import MaskedPage, find_masks, read_masked_page
from ocrd_histclf.evaluation.binarize import ink_scores, summary
from ocrd_histclf.registry import Choice, Toolbox


def _score(choice: Choice, tools: Toolbox, pages: Sequence[MaskedPage]) -> list[dict[str, float]]:
    return [ink_scores(tools("binarize", choice).binarize(page.scan), page.ink) for page in pages]


@click.command("binarize")
@options.data
@options.stage_options
def command(data: tuple[Path, ...], **how: Any) -> None:
    """Score ink against the masks in DATA.

    Prints JSON: each document's means, then the pages, worst first.
    """
    with trial("binarize", find_masks(data), read_masked_page, _score, **how) as results:
        worst_first = sorted(results, key=lambda result: result[1]["f"])
        pages = {str(truth.image): round(scores["f"], 1) for truth, scores in worst_first}
        show({"documents": summary((truth.document, scores) for truth, scores in results), "pages": pages})
