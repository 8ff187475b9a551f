"""Tries a method on pages with ground truth, on all cores."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from operator import attrgetter
from typing import Any, TypeVar

import click

from ocrd_histclf.datasets.ground_truth import Truth
from ocrd_histclf.pipeline.progress import Progress
from ocrd_histclf.pipeline.workers import Workers
from ocrd_histclf.registry import Choice, Toolbox

Item = TypeVar("Item")
Result = TypeVar("Result")


def _score(load: Callable, work: Callable[..., Sequence[Result]], choice: Choice, tools: Toolbox, item: Any) -> Result:
    return work(choice, tools, [load(item)])[0]


@contextmanager
def trial(
    stage: str,
    items: Sequence[Item],
    load: Callable[[Item], Any],
    work: Callable[[Choice, Toolbox, Sequence[Any]], Sequence[Result]],
    choice: Choice,
    device: str,
    jobs: int,
    subject: Callable[[Item], object] = attrgetter("image"),
) -> Iterator[list[tuple[Item, Result]]]:
    """Gives the items that could be scored, with their results. Failures are raised once those are reported."""
    workers = Workers(device, jobs, len(items))
    workers.tools(stage, choice)
    with workers, Progress().start(len(items)) as progress:
        results = list(progress.successes(workers.map(partial(_score, load, work, choice), items), subject))
    if not results:
        progress.raise_failures()
    yield results
    progress.raise_failures()


def by_document(results: Iterable[tuple[Truth, Result]]) -> list[tuple[str, str, Result]]:
    """Each result after its group and its document."""
    return [(truth.row.get("group") or "all", truth.document, result) for truth, result in results]


def show(scores: object) -> str:
    """Print the scores as JSON, and return what was printed."""
    text = json.dumps(scores, indent=1, ensure_ascii=False)
    click.echo(text)
    return text
