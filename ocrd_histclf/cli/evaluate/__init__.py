"""`histclf evaluate`: takes pages with ground truth through the engine, and scores what it gives."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import click
import numpy as np

from ocrd_histclf.api import Choice, InputError
from ocrd_histclf.api.method import setting_key
from ocrd_histclf.cli import options
from ocrd_histclf.cli.evaluate.stages import EVALUATIONS, Evaluation, Recognize, Results
from ocrd_histclf.domain import Page, PageSource, Scan
from ocrd_histclf.pipeline import engine
from ocrd_histclf.pipeline.plan import amended, read_choice, setting_names
from ocrd_histclf.pipeline.progress import Progress
from ocrd_histclf.pipeline.stages import empty_page
from ocrd_histclf.pipeline.workers import Workers
from ocrd_histclf.registry import Toolbox, registry


@dataclass(frozen=True, kw_only=True)
class _Case(engine.Task):
    evaluation: Evaluation
    item: Any
    truths: list[Any] = field(default_factory=list)
    """Holds the truth while the page is worked on."""

    def load(self) -> tuple[Scan, Page]:
        scan, true, page = self.evaluation.read(self.item)
        self.truths.append(true)
        return scan, page or empty_page(self.source.id, scan)

    def export_images(self, scan: Scan, page: Page, binary: np.ndarray | None) -> Any:
        return self.evaluation.score(self.truths.pop(), page, binary)

    def export(self, tools: Toolbox, page: Page, images: Any) -> Any:
        return self.evaluation.score_finished(tools, images, page)


def _evaluate(stage: str, data: Sequence[Path], choice: Choice, device: str, jobs: int, **given: Any) -> None:
    """Pages that fail are named, and the command fails once the others are reported."""
    evaluation, progress = EVALUATIONS[stage](stage, choice, SimpleNamespace(**given)), Progress()
    items = evaluation.find(data)
    workers = Workers(device, jobs, len(items))
    engine.prepare(evaluation.plan, workers.tools)
    with workers, progress.start(len(items)):
        results = _score(evaluation, items, workers, progress)
    if results:
        evaluation.report(results, workers.tools)
    progress.raise_failures()


def _score(evaluation: Evaluation, items: Sequence[Any], workers: Workers, progress: Progress) -> Results:
    plan = evaluation.plan

    def case(item: Any) -> _Case:
        source = PageSource(item.image.stem, item.image) if isinstance(item.image, Path) else item.image
        return _Case(source=source, plan=plan, evaluation=evaluation, item=item)

    documents = ([*map(case, pages)] for _, pages in groupby(items, attrgetter("document")))
    scored = progress.successes(engine.process(plan, workers, documents), attrgetter("source"))
    return [(task.item, result) for task, result in scored]


@click.option(
    "--method",
    "methods",
    multiple=True,
    metavar="NAME[:MODEL]",
    help="A method that `histclf plugins` lists. Repeat it to compare several in one table.",
)
@click.option("--model", "models", multiple=True, type=options.PATH, help="The method's model. May be repeated too.")
@click.option(
    "--format", "form", type=click.Choice(("table", "json")), help="[default: json for one method, table for several]"
)
@options.parameters
@options.device
@options.jobs
def _compare(
    methods: Sequence[str], models: Sequence[Path], parameters: dict[str, str], form: str | None, **rest: Any
) -> None:
    choices = _recognizers(methods, models, parameters)
    if len(choices) == 1 and form != "table":
        return _evaluate("recognize", choice=next(iter(choices.values())), **rest)
    given, progress = SimpleNamespace(**rest), Progress()
    if given.plots:
        raise click.UsageError("--plots shows one method, and goes with its JSON")
    evaluations = {name: Recognize("recognize", choice, given) for name, choice in choices.items()}
    items = next(iter(evaluations.values())).find(given.data)
    workers = Workers(given.device, given.jobs, len(items))
    for evaluation in evaluations.values():
        engine.prepare(evaluation.plan, workers.tools)
    with workers, progress.start(len(items) * len(evaluations)):
        results = {name: _score(evaluation, items, workers, progress) for name, evaluation in evaluations.items()}
    if all(results.values()):
        Recognize.compare(results, given.confusions, form or "table")
    progress.raise_failures()


def _recognizers(methods: Sequence[str], models: Sequence[Path], parameters: dict[str, str]) -> dict[str, Choice]:
    """By the names that the user gave them. A setting goes to those of them that have it."""
    names = [name for given in methods for name in ([given] if ":" in given else given.split(","))]
    if models and (len(names) > 1 or ":" in "".join(names)):
        raise click.UsageError("it is unclear which method --model is for: write --method NAME:MODEL")
    choices = {name: read_choice("recognize", name, Path()) for name in names} or {"default": Choice()}
    if models:
        choices = {str(model): Choice(next(iter(names), None), model) for model in models}
    if len(choices) == 1:
        return {name: amended(choice, None, None, parameters) for name, choice in choices.items()}
    known = {name: setting_names(registry().resolve("recognize", choice)[0]) for name, choice in choices.items()}
    spelled = {setting_key(key): value for key, value in parameters.items()}
    if unknown := set(spelled).difference(*known.values()):
        raise InputError(f"none of the methods has the setting {min(unknown)!r}")
    return {
        name: replace(choice, parameters={key: value for key, value in spelled.items() if key in known[name]})
        for name, choice in choices.items()
    }


@click.group("evaluate")
def command() -> None:
    """Score a method or a model against your ground truth."""


for _stage, _kind in EVALUATIONS.items():
    _command = _compare if _stage == "recognize" else options.stage_options(partial(_evaluate, _stage))
    for _option in (*reversed(_kind.own_options), options.data):
        _command = _option(_command)
    command.command(_stage, help=_kind.__doc__)(_command)
