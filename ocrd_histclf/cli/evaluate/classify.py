"""`histclf evaluate classify`: a classifier's answers against a labelled collection."""

import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import click

from ocrd_histclf.cli import options
from ocrd_histclf.domain import Evidence, Page, PageSource, Scan
from ocrd_histclf.evaluation.classify import score_by, stability
from ocrd_histclf.formats.label_names import column_name
from ocrd_histclf.formats.labels import Labelled, read_collection
from ocrd_histclf.imaging.copies import COPIES, copy_of
from ocrd_histclf.imaging.read import read_scan
from ocrd_histclf.pipeline.progress import Progress
from ocrd_histclf.pipeline.stages import empty_page
from ocrd_histclf.pipeline.workers import Workers
from ocrd_histclf.registry import Choice, Toolbox
from ocrd_histclf.runtime.files import write_atomically

Job = tuple[str, int, PageSource]
"""The kind of copy ("" for the page itself), the document's index, and the page."""


def _load(job: Job) -> tuple[Scan, Page]:
    copy, index, source = job
    scan = copy_of(read_scan(source), copy, index) if copy else read_scan(source)
    return scan, empty_page(source.id, scan)


def _examine(choice: Choice, tools: Toolbox, pages: Sequence[tuple[Scan, Page]]) -> list[Evidence]:
    return tools("classify", choice).examine(pages)


@click.command("classify")
@click.argument("data", nargs=-1, required=True, type=options.EXISTING)
@click.option("--output", "-o", type=options.PATH, help="A folder for the plots, the scores and the records.")
@click.option("--by", default="medium", show_default=True, help="Also score each value of this column apart.")
@click.option(
    "--copy",
    "copies",
    multiple=True,
    type=click.Choice(list(COPIES), case_sensitive=False),
    help="Also judge such a copy of each page, and count the labels that change; may be repeated.",
)
@options.stage_options
def command(
    data: tuple[Path, ...],
    output: Path | None,
    by: str,
    copies: tuple[str, ...],
    choice: Choice,
    device: str,
    jobs: int,
) -> None:
    """Score by document against DATA: a folder with a CSV of labels, or with a subfolder for each kind."""
    collection = read_collection(data)
    evidence: dict[str, list[dict[str, Evidence]]] = {copy: [{} for _ in collection] for copy in ("", *copies)}
    todo = [(copy, k, page) for copy in evidence for k, item in enumerate(collection) for page in item.document.pages]
    workers = Workers(device, jobs, len(todo))
    classifier = workers.tools("classify", choice)
    with workers, Progress().start(len(todo)) as progress:
        results = workers.map(partial(_examine, choice), todo, _load)
        for (copy, index, source), found in progress.successes(results, lambda job: job[2]):
            evidence[copy][index][source.id] = found
    names = [item.document.name for item in collection]
    records = {copy: list(map(classifier.conclude, names, found)) for copy, found in evidence.items()}
    answers = {copy: [record.classification for record in found] for copy, found in records.items()}
    known = {task for pages in evidence[""] for page in pages.values() for task in page.scores}
    scored = [
        Labelled(item.document, _among(item, known), item.date if "date" in known else None, item.row)
        for item in collection
    ]
    cases = list(zip(scored, answers[""], strict=True))
    scores = score_by(cases, lambda item: item.row.get(column_name(by), ""))
    report = {"scores": scores, "copies": {copy: stability(answers[""], answers[copy]) for copy in copies}}
    text = json.dumps({key: value for key, value in report.items() if value}, indent=1, ensure_ascii=False)
    click.echo(text)
    if output:
        from ocrd_histclf.evaluation.classify_plots import draw_plots

        write_atomically(output / "scores.json", text)
        write_atomically(output / "records.jsonl", "".join(json.dumps(r.as_json()) + "\n" for r in records[""]))
        draw_plots(cases, output)
    progress.raise_failures()


def _among(item: Labelled, tasks: set[str]) -> dict[str, tuple[str, ...]]:
    """A column that the model has no task for says nothing about the model."""
    return {task: labels for task, labels in item.labels.items() if task in tasks}
