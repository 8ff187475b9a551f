"""Finds pages that were added to a book long after it was made: flyleaves, slips and sheets without telling words."""

from collections.abc import Collection
from itertools import groupby

import numpy as np

from ocrd_histclf.domain import Evidence
from ocrd_histclf.kits.aggregation.imprints import STATEMENT
from ocrd_histclf.kits.aggregation.pooling import IMPRINT, gather, quantiles, voting

RECENT = 1780
"""No page that is dated earlier counts as an addition."""
SPARSE = 0.7
"""The weight below which a page has only a few lines."""
GAP_YEARS = 100
LIKELY, SURE = 0.55, 0.7
"""The least probability that a page is so much later than the book: `SURE` for a full page in the book's medium."""
LONGEST_RUN = 6
LIBRARY_FONTS = ("antiqua", "italic")
GROUND, GROUNDS = "ground", (None, "bitonal", "white")
"""The key in `Evidence.notes` of `kits.inserts.ground_of`, and its values from a scan's to a drawn page's."""
MOST_SHEETS = 3
"""Full pages in a row that count as additions if a computer drew them."""
SUSPECT = "insert"
"""The key in `Evidence.notes` of a page that says it is an insert, but keeps its vote where there is no other."""


def may_be_addition(page: Evidence) -> bool:
    """Whether a page has a few lines of recent writing, and so must not be the only sample of its stretch."""
    if not voting(page) or page.weight >= SPARSE or IMPRINT in page.notes or "date" not in page.scores:
        return False
    return sum(share for year, share in page.scores["date"].items() if int(year) >= RECENT) > 0.5


def find_additions(pages: Collection[Evidence], date_step: int) -> set[int]:
    """The indices of the additions among a document's voting pages.

    A short run of later pages at either end is one if it has at most one full page; more are a part of the volume.
    Inside the volume, only sparse pages are. Recent type on a whiter ground than the book's need not be later.
    """
    if 0 < len(suspects := {index for index, page in enumerate(pages) if SUSPECT in page.notes}) < len(pages):
        return suspects
    if len(pages) < 2 or "date" not in (votes := gather(pages, date_step)):
        return set()
    date = votes["date"]
    if not date.weights.all():
        return set()
    years = np.array([quantiles(date.classes, row, date_step, [0.5])[0] for row in date.rows])
    # The book is represented by an early page of those with enough writing, but not by the earliest of many.
    written = np.flatnonzero(date.weights >= min(0.3, date.weights.max()))
    book = written[np.argsort(years[written], kind="stable")[(len(written) - 1) // 4]]
    starts = np.array(date.classes, int)
    gaps = date.rows @ ((starts[:, None] - starts >= GAP_YEARS) @ date.rows[book])
    best = {task: [found.classes[k] for k in found.rows.argmax(axis=1)] for task, found in votes.items()}
    medium, font = best.get("medium", [""] * len(years)), best.get("font", LIBRARY_FONTS[:1] * len(years))
    grounds = np.array([GROUNDS.index(page.notes.get(GROUND)) for page in pages])
    is_whiter = grounds > np.sort(grounds)[(len(grounds) - 1) // 3]

    def is_later(index: int, page: Evidence) -> bool:
        is_sparse = page.weight < SPARSE
        if years[index] < RECENT or (medium[index] == "printed" and font[index] not in LIBRARY_FONTS and not is_sparse):
            return False
        if page.notes.keys() & {IMPRINT, STATEMENT} and medium[index] == medium[book] == "printed":
            return False
        if is_whiter[index] and medium[index] != "handwritten":
            return True
        is_other = medium[index] != medium[book]
        if is_sparse and is_other and page.weight < date.weights[book] and years[index] >= years[book]:
            return True
        return bool(gaps[index] >= (LIKELY if is_sparse or is_other else SURE))

    later, additions = [is_later(*entry) for entry in enumerate(pages)], set[int]()
    for is_candidate, group in groupby(range(len(later)), later.__getitem__):
        run = list(group)
        at_an_end = run[0] == 0 or run[-1] == len(later) - 1
        full = [index for index in run if date.weights[index] >= SPARSE]
        most = MOST_SHEETS if (is_whiter[full] | (grounds[full] == GROUNDS.index("white"))).all() else 1
        if is_candidate and len(run) <= LONGEST_RUN and len(full) <= most * at_an_end:
            additions.update(run)
    return additions if len(additions) < len(pages) else set()
