"""Choosing and reading the pages to train on."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

from tqdm import tqdm

from ocrd_histclf.api import InputError, TrainingRun
from ocrd_histclf.datasets.ground_truth import Truth
from ocrd_histclf.datasets.splits import split_by_document
from ocrd_histclf.domain.sampling import spread
from ocrd_histclf.runtime.failures import Failure, attempt
from ocrd_histclf.runtime.parallel import parallel_map

log = logging.getLogger(__name__)
Item = TypeVar("Item")
Result = TypeVar("Result")


def split(
    run: TrainingRun, find: Callable[[Sequence[Path]], list[Item]], share: float = 0.1
) -> tuple[list[Item], list[Item]]:
    """What `find` gives to train on, and what is held out: the run's `dev` data, or a share of the documents."""
    items = find(run.data)
    return (items, find(run.dev)) if run.dev else split_by_document(items, share, run.seed)


def by_document(pages: Iterable[Truth]) -> list[list[Truth]]:
    documents = defaultdict(list)
    for page in pages:
        documents[page.document].append(page)
    return list(documents.values())


def limit_per_document(pages: Iterable[Truth], most: int) -> list[Truth]:
    return [page for document in by_document(pages) for page in spread(document, most)]


def map_in_chunks(
    work: Callable[[Item], Result], items: Sequence[Item], jobs: int, doing: str
) -> Iterator[Result | Failure]:
    """The results in order, with a progress bar. Workers get many items at a time, as one line is little work."""
    size = min(32, len(items) // (16 * jobs) + 1)
    chunks = [items[first : first + size] for first in range(0, len(items), size)]
    with tqdm(desc=doing, total=len(items), leave=False, disable=None) as bar:
        for chunk, results in parallel_map(partial(_attempt_each, work), chunks, jobs):
            bar.update(len(chunk))
            yield from [results] * len(chunk) if isinstance(results, Failure) else results


def _attempt_each(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result | Failure]:
    return [attempt(work, item) for item in items]


def read_pages(
    read: Callable[[Item], Result], pages: Sequence[Item], jobs: int, leave_out: Callable[[str], object] = log.error
) -> list[Result]:
    """What `read` makes of each page, on `jobs` cores. If all pages fail, the first cause is raised.

    Otherwise the cause of each failure goes to `leave_out`, which in a trainer is `TrainingRun.leave_out`.
    """
    results, causes = [], []
    for page, result in zip(pages, map_in_chunks(read, pages, jobs, "reading"), strict=True):
        if isinstance(result, Failure):
            causes.append((result.about(page.image) if isinstance(page, Truth) else result).cause)
        else:
            results.append(result)
    if causes and not results:
        raise InputError(causes[0])
    for cause in causes:
        leave_out(cause)
    return results
