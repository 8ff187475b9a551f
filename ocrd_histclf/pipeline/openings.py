"""Makes two pages of each scan that shows an opening."""

from dataclasses import replace

from ocrd_histclf.domain import DocumentSource, PageSource
from ocrd_histclf.imaging.read import read_scan
from ocrd_histclf.kits.paper import find_fold, find_paper
from ocrd_histclf.pipeline.plan import Plan
from ocrd_histclf.runtime.failures import Failure
from ocrd_histclf.runtime.parallel import cores, parallel_map


def split_openings(document: DocumentSource, plan: Plan, jobs: int | None = None) -> DocumentSource:
    """The halves are called `<page>_left` and `<page>_right`. A scan that cannot be read fails later, as a whole."""
    folds = dict(parallel_map(_fold, document.pages, jobs or cores()))
    right_to_left = "layout" in plan and plan["layout"].parameters.get("direction") == "right-to-left"

    def halves(page: PageSource) -> list[PageSource]:
        if (fold := folds[page]) is None or isinstance(fold, Failure):
            return [page]
        parts = [("left", (0.0, fold)), ("right", (fold, 1.0))][:: -1 if right_to_left else 1]
        return [replace(page, id=f"{page.id}_{side}", part=part, layout=None) for side, part in parts]

    return replace(document, pages=tuple(half for page in document.pages for half in halves(page)))


def _fold(page: PageSource) -> float | None:
    """As a share of the scan's width."""
    scan = read_scan(page, grey=True)
    fold = find_fold(
        scan, find_paper(scan, (0.25 * scan.width, 0.3 * scan.height, 0.75 * scan.width, 0.7 * scan.height))
    )
    return fold and fold / scan.width
