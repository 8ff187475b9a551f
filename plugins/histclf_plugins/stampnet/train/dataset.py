"""What batches are composed from: real pages, and marks to print on them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np

from histclf_plugins.stampnet import maps
from histclf_plugins.stampnet.train.drawing import draw_decoy, draw_stamp
from ocrd_histclf.api import StampFinder, TrainingRun
from ocrd_histclf.datasets.ground_truth import Truth, read_stamps
from ocrd_histclf.domain import Points, Scan, Stamp
from ocrd_histclf.domain.geometry import bounds, rectangle
from ocrd_histclf.evaluation.stamps import box_overlap
from ocrd_histclf.kits.stamps.crops import MARGIN, crop_stamp, shape_of
from ocrd_histclf.training.data import read_pages

PAGE_SIDE = 768
MARK_SIDE = 128
CORNERS = 32
UNKNOWN = -1
"""The shape of a stamp that was marked with a plain box."""
SHARES = {"real": 0.25, "invented": 0.35, "drawn decoy": 0.17, "real decoy": 0.15, "false alarm": 0.08}
LIFTED_ALARM = 0.2
"""A false alarm with this confidence is also printed on other pages."""


@dataclass(frozen=True, eq=False)
class Mark:
    source: str
    """A key of `SHARES`."""
    ink: np.ndarray
    outline: Points
    """`CORNERS` points, from -1 to 1 across `ink`."""
    shape: int = UNKNOWN
    weight: float = 1.0
    needs_colour: bool = False
    """In black, it could not be told from the page's own print."""


@dataclass(frozen=True, eq=False)
class StampPage:
    pixels: np.ndarray
    """The page, squeezed into a square of `PAGE_SIDE`."""
    size: tuple[float, float]
    """Its width and height at the network's scale, which `outlines` are in."""
    outlines: list[Points]
    shapes: list[int]
    checked: bool
    """All of its stamps are marked."""
    document: str
    marks: list[Mark]
    false_positives: list[Stamp]
    """Where the model that is trained further sees a stamp that is not there."""


def _convex(outline: Points) -> Points:
    """The hull, anticlockwise in a frame whose y points up, as exactly `CORNERS` points."""
    hull = cv2.convexHull(outline.astype(np.float32))[:, 0]
    return hull[np.arange(CORNERS) * len(hull) // CORNERS]


def _shape(outline: Points) -> int:
    left, top, right, bottom = bounds(outline)
    if cv2.contourArea(outline.astype(np.float32)) > 0.97 * (right - left) * (bottom - top):
        return UNKNOWN
    return maps.OUTLINE_SHAPES.index(shape_of(outline).replace("circle", "ellipse"))


def _mark(source: str, ink: np.ndarray, outline: Points | None = None, shape: int = UNKNOWN) -> Mark:
    points = rectangle(0, 0, MARK_SIDE, MARK_SIDE) if outline is None else outline
    return Mark(source, (255 * ink).astype(np.uint8), _convex(points) * 2 / MARK_SIDE - 1, shape)


def _faded_edge(mask: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(mask.astype(np.float32), (0, 0), 1.5)


def _real_stamp(scan: Scan, outline: Points) -> list[Mark]:
    """The stamp, unless it lies so deep in other ink that it cannot be lifted."""
    imprint = crop_stamp(scan, outline, MARK_SIDE)
    if imprint.clutter > 0.3:
        return []
    mark = _mark("real", imprint.ink * _faded_edge(imprint.mask(1.1)), imprint.outline, _shape(outline))
    return [replace(mark, needs_colour=mark.shape == UNKNOWN)]


def _real_decoy(scan: Scan, stamps: Sequence[Points], random: np.random.Generator) -> Mark:
    """The densest piece of the page away from its stamps, often an initial or a woodcut.

    Printed like the stamps, it keeps the network from learning how pasted things look.
    """
    small = cv2.resize(scan.grey, (64, 64), interpolation=cv2.INTER_AREA).astype(np.float32)
    solid = cv2.dilate(cv2.blur(small, (2, 2)), np.ones((3, 3), np.uint8))
    density = cv2.blur(small, (15, 15)) - solid + random.normal(0, 3, small.shape)
    allowed = np.pad(np.ones((48, 48), np.uint8), 8)
    for outline in stamps:
        corners = np.reshape(bounds(outline), (2, 2)) * 64 / (scan.width, scan.height) + [[-7], [7]]
        cv2.rectangle(allowed, *corners.astype(int), 0, -1)
    centre = (np.array(cv2.minMaxLoc(density, allowed)[3]) + 0.5) / 64 * (scan.width, scan.height)
    reach = random.uniform(0.03, 0.08, 2) * (scan.width * scan.height) ** 0.5
    return _lifted("real decoy", scan, rectangle(*(centre - reach), *(centre + reach)))


def _lifted(source: str, scan: Scan, outline: Points) -> Mark:
    imprint = crop_stamp(scan, outline, MARK_SIDE)
    return _mark(source, imprint.ink * cv2.blur(_faded_edge(imprint.mask(MARGIN * 0.8)), (9, 9)))


def _false_positives(finder: StampFinder, scan: Scan, marked: Sequence[Stamp]) -> list[Stamp]:
    return [found for found in finder.find_stamps(scan) if not any(box_overlap(found, true) for true in marked)]


def _load(finder: StampFinder | None, numbered: tuple[int, Truth]) -> StampPage:
    seed, page = numbered
    scan, marked = read_stamps(page)
    stamps = [stamp.outline for stamp in marked]
    scale = maps.network_scale(scan)
    source = scan.level(PAGE_SIDE / min(scan.width, scan.height), colour=True)[0]
    marks = [mark for outline in stamps for mark in _real_stamp(scan, outline)]
    false = _false_positives(finder, scan, marked) if finder and page.all_stamps_marked else []
    marks += [_lifted("false alarm", scan, alarm.outline) for alarm in false if alarm.confidence > LIFTED_ALARM]
    return StampPage(
        cv2.resize(source, (PAGE_SIDE, PAGE_SIDE), interpolation=cv2.INTER_LINEAR),
        (scan.width * scale, scan.height * scale),
        [_convex(outline) * scale for outline in stamps],
        [_shape(outline) for outline in stamps],
        page.all_stamps_marked,
        page.document,
        [*marks, _real_decoy(scan, stamps, np.random.default_rng(seed))],
        [replace(alarm, outline=alarm.outline * scale) for alarm in false],
    )


def load_pages(pages: Sequence[Truth], run: TrainingRun, finder: StampFinder | None = None) -> list[StampPage]:
    return read_pages(partial(_load, finder), list(enumerate(pages)), run.jobs, run.leave_out)


def stamp_weights(pages: Sequence[StampPage]) -> list[float]:
    """How often to show each page's stamps, so that a long document with one stamp does not drown the others."""
    counts = Counter(page.document for page in pages if page.outlines)
    return [counts[page.document] ** -0.6 if page.outlines else 0.0 for page in pages]


def gather_marks(pages: Sequence[StampPage], invented: int, seed: int) -> list[Mark]:
    """Real and drawn marks, weighted so that each source has its share."""
    random = np.random.default_rng(seed)
    marks = [
        replace(mark, weight=weight) if mark.source == "real" else mark
        for page, weight in zip(pages, stamp_weights(pages), strict=True)
        for mark in page.marks
    ]
    for _ in range(invented):
        ink, outline, kind = draw_stamp(random, MARK_SIDE)
        shape = maps.OUTLINE_SHAPES.index(kind.replace("lettering", "rectangle"))
        marks.append(replace(_mark("invented", ink, outline, shape), needs_colour=kind == "lettering"))
    marks += [_mark("drawn decoy", draw_decoy(random, MARK_SIDE)) for _ in range(invented // 4 + 1)]
    totals = {source: sum(mark.weight for mark in marks if mark.source == source) for source in SHARES}
    return [replace(mark, weight=mark.weight * SHARES[mark.source] / totals[mark.source]) for mark in marks]
