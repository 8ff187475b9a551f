"""Goes through the pages of a labelled collection, for the trainers."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from threadpoolctl import threadpool_limits
from tqdm import tqdm

from ocrd_histclf.datasets.labels import Labelled
from ocrd_histclf.domain import Page, PageSource, Scan
from ocrd_histclf.imaging.read import read_scan
from ocrd_histclf.training.data import readable, tried

T = TypeVar("T")


def survey(
    pages: Sequence[tuple[Labelled, PageSource]], look: Callable[[Scan, Page], T], jobs: int
) -> list[tuple[Labelled, T]]:
    """What `look` says of each page that can be read."""

    def measure(entry: tuple[Labelled, PageSource]) -> tuple[Labelled, T]:
        item, source = entry
        scan = read_scan(source)
        return item, look(scan, Page(source.id, scan.width, scan.height))

    with threadpool_limits(1), ThreadPoolExecutor(jobs) as pool:
        results = pool.map(partial(tried, measure), pages)
        return readable(list(tqdm(results, "measuring", len(pages), unit="page", disable=None)))
