"""What every step starts from: the lines as strips, the ink, the paper and its fold."""

from collections.abc import Sequence

import numpy as np

from histclf_plugins.zones.features import Table, ink_features, line_features
from histclf_plugins.zones.ink import Ink
from ocrd_histclf.domain import Line, Scan
from ocrd_histclf.geometry.strips import Strips
from ocrd_histclf.kits.paper import LEAST_OPENING, Box, find_fold, find_paper

MOST_CROSSING = 0.04
"""No more than this share of the lines runs across the fold of an opening."""


class Sheet:
    """Level lines on their scan. Without one, as for most pages in training, only their outlines are known."""

    def __init__(self, lines: Sequence[Line], scan: Scan | None, size: tuple[int, int] = (0, 0)) -> None:
        self.lines, self.strips = lines, Strips.of_lines(lines)
        self.unit = self.strips.unit
        self.ink = Ink(scan, self.strips) if scan else None
        self.paper: Box = find_paper(scan, self._content()) if scan else (0, 0, *size)
        left, top, right, bottom = self.paper
        if scan:
            candidates = [fold] if (fold := find_fold(scan, self.paper)) else []
        else:
            is_wide = right - left > 1.1 * LEAST_OPENING * (bottom - top)
            candidates = [right * share for share in (0.5, 0.48, 0.52, 0.46, 0.54) if is_wide]
        self.fold = next((x for x in candidates if self._crossing(x) <= MOST_CROSSING * len(lines)), None)

    def _content(self) -> Box | None:
        """The box of the full lines, since a scrap may have been found on the scanner's table."""
        strips = self.strips
        boxes = strips.boxes[strips.length >= 0.4 * np.percentile(strips.length, 80)] if len(strips) else None
        return None if boxes is None else (*boxes[:, :2].min(axis=0), *boxes[:, 2:].max(axis=0))

    def _crossing(self, x: float) -> int:
        return int(((self.strips.left < x - self.unit) & (self.strips.right > x + self.unit)).sum())

    def halves(self, xs: np.ndarray) -> list[tuple[np.ndarray, Box]]:
        """For each page of the sheet, from the left: which of the places lie on it, and its box."""
        left, top, right, bottom = self.paper
        if self.fold is None:
            return [(np.arange(len(xs)), self.paper)]
        return [
            (np.flatnonzero(xs < self.fold), (left, top, self.fold, bottom)),
            (np.flatnonzero(xs >= self.fold), (self.fold, top, right, bottom)),
        ]

    def features(self, chosen: np.ndarray) -> list[tuple[np.ndarray, Table]]:
        """Those of the chosen lines that are on one page, with their features."""
        inked = ink_features(self.ink) if self.ink and len(chosen) else None
        pages = [(chosen[own], frame) for own, frame in self.halves(self.strips.x[chosen]) if len(own)]
        return [
            (own, line_features(self.strips[own], frame, None if inked is None else inked[own])) for own, frame in pages
        ]
