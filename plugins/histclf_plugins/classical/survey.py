"""Goes through the pages of a labelled collection, for the trainers."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from ocrd_histclf.api import TrainingRun
from ocrd_histclf.datasets.labels import Labelled
from ocrd_histclf.domain import Page, PageSource, Scan
from ocrd_histclf.imaging.read import read_scan
from ocrd_histclf.training.data import read_pages

T = TypeVar("T")


def survey(
    pages: Sequence[tuple[Labelled, PageSource]], look: Callable[[Scan, Page], T], run: TrainingRun
) -> list[tuple[Labelled, T]]:
    """What `look` says of each page that can be read."""

    def measure(entry: tuple[Labelled, PageSource]) -> tuple[Labelled, T]:
        item, source = entry
        scan = read_scan(source)
        return item, look(scan, Page(source.id, scan.width, scan.height))

    return read_pages(measure, pages, run.jobs, run.leave_out)
