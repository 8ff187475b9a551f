"""Choosing and reading the pages to train on."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

from ocrd_histclf.api import InputError, TrainingRun
from ocrd_histclf.datasets.ground_truth import Truth, split_by_document
from ocrd_histclf.training.processes import map_in_processes

log = logging.getLogger(__name__)
Item = TypeVar("Item")
Result = TypeVar("Result")


def split(
    run: TrainingRun, find: Callable[[Sequence[Path]], list[Item]], share: float = 0.1
) -> tuple[list[Item], list[Item]]:
    """What `find` gives to train on, and what is held out: the run's `dev` data, or a share of the documents."""
    items = find(run.data)
    return (items, find(run.dev)) if run.dev else split_by_document(items, share, run.seed)


def evenly(items: Sequence[Item], most: int) -> list[Item]:
    """At most so many, in equal steps from the first to the last."""
    count = min(len(items), most)
    return [items[step * (len(items) - 1) // max(count - 1, 1)] for step in range(count)]


def by_document(pages: Iterable[Truth]) -> list[list[Truth]]:
    documents = defaultdict(list)
    for page in pages:
        documents[page.document].append(page)
    return list(documents.values())


def thinned(pages: Iterable[Truth], most: int) -> list[Truth]:
    """At most so many pages of each document."""
    return [page for document in by_document(pages) for page in evenly(document, most)]


def tried(read: Callable[[Item], Result], page: Item) -> Result | InputError:
    try:
        return read(page)
    except InputError as error:
        return error


def readable(results: Sequence[Result | InputError]) -> list[Result]:
    """Of what was `tried`, a page that could not be read is named and left out, unless that is so of all."""
    errors = [result for result in results if isinstance(result, InputError)]
    if errors and len(errors) == len(results):
        raise errors[0]
    for error in errors:
        log.error("left out: %s", error)
    return [result for result in results if not isinstance(result, InputError)]


def read_pages(read: Callable[[Item], Result], pages: Sequence[Item], jobs: int) -> list[Result]:
    """What `read` makes of each `readable` page."""
    return readable(map_in_processes(partial(tried, read), pages, jobs, "reading"))
