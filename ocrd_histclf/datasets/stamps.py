"""Pages whose stamps are marked, for training and scoring stamp finders."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ocrd_histclf.datasets.ground_truth import find_truth
from ocrd_histclf.domain import Scan, Stamp
from ocrd_histclf.formats.layout import read_layout
from ocrd_histclf.imaging.read import read_scan


@dataclass(frozen=True)
class MarkedPage:
    document: str
    image: Path
    layout: Path | None
    checked: bool
    """All of its stamps are marked. That holds unless its cell in a `stamps` column of `pages.csv` is empty."""

    def read(self) -> tuple[Scan, list[Stamp]]:
        """The image, and those of its marked stamps that have an area."""
        scan = read_scan(self.image)
        marked = read_layout(self.layout, scan).stamps if self.layout else ()
        return scan, [stamp for stamp in marked if len(stamp.outline) > 2 and np.ptp(stamp.outline, axis=0).all()]


def find_marked(folders: Iterable[Path]) -> list[MarkedPage]:
    """Every image under the folders. One without PAGE or ALTO has no stamps."""
    return [
        MarkedPage(
            truth.document,
            truth.image,
            truth.truth if truth.truth and truth.truth.suffix.lower() == ".xml" else None,
            bool(truth.row.get("stamps", "all").strip()),
        )
        for truth in find_truth(folders)
    ]
