"""Makes two pages of each scan that shows an opening."""

from collections.abc import Sequence
from dataclasses import replace

from ocrd_histclf.domain import DocumentSource, PageSource
from ocrd_histclf.imaging.read import read_scan
from ocrd_histclf.kits.paper import find_fold, find_paper
from ocrd_histclf.runtime.failures import Failure
from ocrd_histclf.runtime.parallel import cores, parallel_map


def split_openings(
    documents: Sequence[DocumentSource], jobs: int | None = None, right_to_left: bool = False
) -> list[DocumentSource]:
    """The halves are called `<page>_left` and `<page>_right`. A scan that cannot be read fails later, as a whole."""
    folds = dict(parallel_map(_fold, [page for document in documents for page in document.pages], jobs or cores()))

    def halves(page: PageSource) -> list[PageSource]:
        if (fold := folds[page]) is None or isinstance(fold, Failure):
            return [page]
        parts = [("left", (0.0, fold)), ("right", (fold, 1.0))][:: -1 if right_to_left else 1]
        return [replace(page, id=f"{page.id}_{side}", part=part, layout=None) for side, part in parts]

    return [replace(own, pages=tuple(half for page in own.pages for half in halves(page))) for own in documents]


def _fold(page: PageSource) -> float | None:
    """As a share of the scan's width."""
    scan = read_scan(page, grey=True)
    fold = find_fold(
        scan, find_paper(scan, (0.25 * scan.width, 0.3 * scan.height, 0.75 * scan.width, 0.7 * scan.height))
    )
    return fold and fold / scan.width
