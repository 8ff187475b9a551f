"""Zhu and Doermann's detector: pairs of smooth edge runs vote for ellipses, which are then checked along their rim."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from histclf_plugins.classical_stamps.arcs import Arc, Edges
from ocrd_histclf.api import Options
from ocrd_histclf.domain import Points, Scan, Stamp
from ocrd_histclf.kits.stamps.crops import crop_stamp, ellipse, roundness, working_scale
from ocrd_histclf.kits.stamps.finder import Finder, FinderSettings

SIDE = 800
"""Lengths below are pixels of a page with the area of this square."""
AXES = 16, 260
CELL = 6
MOST_PAIRS, MOST_CHECKS = 500, 40
Oval = tuple[tuple[float, float], tuple[float, float], float]
"""Centre, axes and angle, as OpenCV gives them."""


@dataclass(frozen=True)
class Vote:
    oval: Oval
    weight: float


class EdgeFinder(Finder):
    def __init__(self, options: Options) -> None:
        super().__init__(options.settings(FinderSettings), threshold=0.6)

    def candidates(self, scan: Scan) -> Iterator[Stamp]:
        scale = working_scale(scan.width, scan.height, SIDE)
        edges = Edges(scan.scaled(scale))
        cells = defaultdict(list)
        for vote in _votes(edges.arcs()):
            cells[tuple(np.round(np.divide(vote.oval[0], CELL)))].append(vote)
        for votes in sorted(cells.values(), key=lambda votes: -sum(vote.weight for vote in votes))[:MOST_CHECKS]:
            outline, confidence = _check(edges, max(votes, key=lambda vote: vote.weight).oval)
            outline = outline[::3] / scale
            if confidence >= self.threshold:
                crop = crop_stamp(scan, outline, 96)  # An O is round too, and so is a curl inside a woodcut.
                confidence *= crop.stroke_density * min(1.0, 1.4 - 0.7 * crop.clutter)
                yield Stamp("", outline, confidence, roundness(outline))


def _pairs(arcs: list[Arc]) -> np.ndarray:
    """Indices of runs that bend towards each other, the longest first. A run is also paired with itself."""
    middles, centres = np.array([arc.middle for arc in arcs]), np.array([arc.centre for arc in arcs])
    radii, lengths = np.linalg.norm(centres - middles, axis=1), np.array([len(arc.points) for arc in arcs])
    facing = np.einsum("ijk,ik->ij", middles[None] - middles[:, None], centres - middles) >= 0
    near = np.linalg.norm(centres[None] - centres[:, None], axis=2) < 0.6 * (radii[None] + radii[:, None])
    pairs = np.argwhere(np.triu(facing & facing.T & near))
    return pairs[np.argsort(-lengths[pairs].sum(axis=1), kind="stable")[:MOST_PAIRS]]


def _votes(arcs: list[Arc]) -> Iterator[Vote]:
    for first, second in _pairs(arcs) if arcs else ():
        points = np.concatenate([arcs[first].points[::2], arcs[second].points[1::2]])
        centre, axes, degrees = oval = cv2.fitEllipseDirect(points)
        if AXES[0] <= min(axes) and max(axes) <= min(AXES[1], 2.6 * min(axes)):
            upright = (points - centre) @ cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2].T
            if np.abs(np.linalg.norm(2 * upright / axes, axis=1) - 1).mean() * min(axes) / 2 < 0.8:
                yield Vote(oval, len(points))


def _check(edges: Edges, oval: Oval) -> tuple[Points, float]:
    """The ellipse fitted again to the edges along it, and a confidence from how much of it they follow."""
    for _ in range(2):
        support = edges.along(ellipse(*oval, corners=96))
        if len(support) > 24 and AXES[0] <= min((better := cv2.fitEllipseDirect(support))[1]) <= AXES[1]:
            oval = better
    outline = ellipse(*oval, corners=96)
    followed = len(edges.along(outline)) / len(outline)
    return outline, float(np.clip(1.4 * followed - 0.2 - 4 / min(oval[1]), 0, 1))
