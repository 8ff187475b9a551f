"""`histclf evaluate classify`: a classifier's answers against a labelled collection."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from operator import itemgetter
from pathlib import Path
from typing import Any

import click

from ocrd_histclf.api import InputError
from ocrd_histclf.cli import options
from ocrd_histclf.cli.evaluate.trial import show, trial
from ocrd_histclf.datasets.label_names import column_name
from ocrd_histclf.datasets.labels import Labelled, read_collection
from ocrd_histclf.domain import Evidence, Page, PageSource, Scan
from ocrd_histclf.evaluation.classify import score_by, stability
from ocrd_histclf.imaging.read import read_scan
from ocrd_histclf.pipeline.stages import empty_page
from ocrd_histclf.registry import Choice, Toolbox
from ocrd_histclf.runtime.files import write_atomically
from ocrd_histclf.synthesis.degradations import DEGRADATIONS, degrade

Job = tuple[str, int, PageSource]
"""The kind of copy ("" for the page itself), the document's index, and the page."""


def _load(job: Job) -> tuple[Scan, Page]:
    copy, index, source = job
    scan = degrade(read_scan(source), copy, index) if copy else read_scan(source)
    return scan, empty_page(source.id, scan)


def _examine(choice: Choice, tools: Toolbox, pages: Sequence[tuple[Scan, Page]]) -> list[Evidence]:
    return tools("classify", choice).examine(pages)


@click.command("classify")
@options.data
@click.option("--output", "-o", type=options.OUTPUT, help="A folder for the plots, the scores and the records.")
@click.option("--by", metavar="COLUMN", help="Also score each value of this column apart. [default: medium]")
@click.option(
    "--copy",
    "copies",
    multiple=True,
    type=click.Choice(list(DEGRADATIONS), case_sensitive=False),
    help="Also judge such a copy of each page, and count the labels that change; may be repeated.",
)
@options.stage_options
def command(data: tuple[Path, ...], output: Path | None, by: str | None, copies: tuple[str, ...], **how: Any) -> None:
    """Score labels and dates against those in DATA.

    DATA is a folder with a CSV of labels, or with a subfolder for each kind. Prints JSON; each document counts once.
    """
    collection, column = read_collection(data), column_name(by or "medium")
    if by and not any(column in item.row for item in collection):
        raise InputError(f"the labels have no column {by!r}")
    evidence: dict[str, list[dict[str, Evidence]]] = {copy: [{} for _ in collection] for copy in ("", *copies)}
    todo = [(copy, k, page) for copy in evidence for k, item in enumerate(collection) for page in item.document.pages]
    with trial("classify", todo, _load, _examine, subject=itemgetter(2), **how) as results:
        for (copy, index, source), found in results:
            evidence[copy][index][source.id] = found
        conclude = Toolbox()("classify", how["choice"]).conclude
        names = [item.document.name for item in collection]
        records = {copy: list(map(conclude, names, found)) for copy, found in evidence.items()}
        answers = {copy: [record.classification for record in found] for copy, found in records.items()}
        cases = list(zip(_answerable(collection, evidence[""]), answers[""], strict=True))
        scores = {"scores": score_by(cases, lambda item: item.row.get(column, ""))}
        if copies:
            scores["copies"] = {copy: stability(answers[""], answers[copy]) for copy in copies}
        text = show(scores)
        if output:
            from ocrd_histclf.evaluation.classify_plots import draw_plots

            write_atomically(output / "scores.json", text)
            write_atomically(output / "records.jsonl", "".join(json.dumps(r.as_json()) + "\n" for r in records[""]))
            draw_plots(cases, output)


def _answerable(collection: Sequence[Labelled], evidence: Sequence[Mapping[str, Evidence]]) -> list[Labelled]:
    """Without the columns that the model has no task for, which say nothing about it."""
    known = {task for pages in evidence for page in pages.values() for task in page.scores}
    kept = [
        replace(
            item,
            labels={task: labels for task, labels in item.labels.items() if task in known},
            date=item.date if "date" in known else None,
        )
        for item in collection
    ]
    if not any(item.labels or item.date for item in kept):
        given = ", ".join(sorted({task for item in collection for task in item.labels})) or "date"
        raise InputError(f"the labels are for {given}, but the model tells {', '.join(sorted(known)) or 'nothing'}")
    return kept
