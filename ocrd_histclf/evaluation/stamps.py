"""Precision and recall of stamp boxes, and alarms on clean pages."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

import cv2

from ocrd_histclf.domain import Stamp
from ocrd_histclf.domain.geometry import bounds, rectangle
from ocrd_histclf.evaluation.metrics import best_pairs

LEAST_OVERLAP = 0.4


@dataclass(frozen=True)
class StampCounts:
    """Stamps are counted on the pages that have some; clean pages count only towards `alarms`."""

    stamps: int = 0
    found: int = 0
    matched: int = 0
    clean_pages: int = 0
    alarms: int = 0

    def __add__(self, other: "StampCounts") -> "StampCounts":
        return StampCounts(*map(sum, zip(astuple(self), astuple(other), strict=True)))

    def figures(self) -> dict[str, float | None]:
        return {
            "stamps": self.stamps,
            "precision": round(100 * self.matched / self.found, 1) if self.found else None,
            "recall": round(100 * self.matched / self.stamps, 1) if self.stamps else None,
            "clean_pages": self.clean_pages,
            "clean_pages_with_alarm": self.alarms,
        }


def box_overlap(first: Stamp, second: Stamp) -> float:
    """Intersection over union of two stamps' upright boxes."""
    boxes = [rectangle(*bounds(stamp.outline)) for stamp in (first, second)]
    shared = cv2.intersectConvexConvex(*boxes)[0]
    return shared / max(sum(map(cv2.contourArea, boxes)) - shared, 1e-6)


def count_stamps(true: Sequence[Stamp], found: Sequence[Stamp]) -> StampCounts:
    """One page's counts."""
    if not true:
        return StampCounts(clean_pages=1, alarms=int(bool(found)))
    overlaps = ((box_overlap(a, b), i, j) for i, a in enumerate(true) for j, b in enumerate(found))
    return StampCounts(len(true), len(found), len(best_pairs(overlaps, LEAST_OVERLAP)))


def summary(pages: Sequence[tuple[str, StampCounts]]) -> dict[str, object]:
    """The figures of all named pages together, and the pages on which something went wrong."""
    return {
        **sum((counts for _, counts in pages), StampCounts()).figures(),
        "missed_on": [name for name, counts in pages if counts.matched < counts.stamps],
        "false_on": [name for name, counts in pages if counts.matched < counts.found or counts.alarms],
    }
