"""`histclf evaluate`: takes pages with ground truth through the engine, and scores what it gives."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import click
import numpy as np

from ocrd_histclf.api import Choice
from ocrd_histclf.cli import options
from ocrd_histclf.cli.evaluate.stages import EVALUATIONS, Evaluation
from ocrd_histclf.domain import Page, PageSource, Scan
from ocrd_histclf.pipeline import engine
from ocrd_histclf.pipeline.progress import Progress
from ocrd_histclf.pipeline.stages import empty_page
from ocrd_histclf.pipeline.workers import Workers
from ocrd_histclf.registry import Toolbox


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
    evaluation = EVALUATIONS[stage](stage, choice, SimpleNamespace(**given))
    items, plan = evaluation.find(data), evaluation.plan

    def case(item: Any) -> _Case:
        source = PageSource(item.image.stem, item.image) if isinstance(item.image, Path) else item.image
        return _Case(source=source, plan=plan, evaluation=evaluation, item=item)

    documents = ([*map(case, pages)] for _, pages in groupby(items, attrgetter("document")))
    workers = Workers(device, jobs, len(items))
    engine.prepare(plan, workers.tools)
    with workers, Progress().start(len(items)) as progress:
        scored = progress.successes(engine.process(plan, workers, documents), attrgetter("source"))
        results = [(task.item, result) for task, result in scored]
    if results:
        evaluation.report(results, workers.tools)
    progress.raise_failures()


@click.group("evaluate")
def command() -> None:
    """Score a method or a model against your ground truth."""


for _stage, _kind in EVALUATIONS.items():
    _command = options.stage_options(partial(_evaluate, _stage))
    for _option in (*reversed(_kind.own_options), options.data):
        _command = _option(_command)
    command.command(_stage, help=_kind.__doc__)(_command)
