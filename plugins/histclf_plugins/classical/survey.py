"""Goes through the pages of a labelled collection, for the trainers."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from threadpoolctl import threadpool_limits
from tqdm import tqdm

from ocrd_histclf.api import InputError
from ocrd_histclf.domain import Page, PageSource, Scan
from ocrd_histclf.formats.labels import Labelled
from ocrd_histclf.imaging.read import read_scan

T = TypeVar("T")


def survey(
    pages: Sequence[tuple[Labelled, PageSource]], look: Callable[[Scan, Page], T], jobs: int
) -> list[tuple[Labelled, T]]:
    """What `look` says of each page. If some cannot be read, all of those are named, and nothing is learned."""

    def attempt(source: PageSource) -> T | InputError:
        try:
            scan = read_scan(source)
            return look(scan, Page(source.id, scan.width, scan.height))
        except InputError as error:
            return error

    with threadpool_limits(1), ThreadPoolExecutor(jobs) as pool:
        results = pool.map(attempt, [source for _, source in pages])
        found = list(tqdm(results, "measuring", len(pages), unit="page", disable=None))
    if errors := [str(result) for result in found if isinstance(result, InputError)]:
        raise InputError("\n".join(["mend or remove these pages:", *errors]))
    return [
        (item, result) for (item, _), result in zip(pages, found, strict=True) if not isinstance(result, InputError)
    ]
