"""Draws what was found on its page."""

from collections.abc import Iterable
from itertools import cycle

import cv2
import numpy as np

from ocrd_histclf.domain import Page, Points, Region, Scan

SIDE = 2000
LINES = ((0, 114, 178), (0, 158, 115))
BASELINE, TEXT, OTHER, STAMP = (213, 94, 0), (120, 70, 190), (230, 159, 0), (220, 0, 120)
TYPED = (200, 30, 30)


def reduced(scan: Scan, side: int) -> tuple[np.ndarray, float]:
    """A new RGB image of the page with no side longer than `side`, and its scale."""
    scale = min(1.0, side / max(scan.width, scan.height))
    return Scan(scan.scaled(scale, scan.coloured)).rgb, scale


def draw_ink(scan: Scan, binary: np.ndarray) -> np.ndarray:
    """The page, paled, with what was taken for ink in blue."""
    picture = reduced(scan, SIDE)[0]
    paper = reduced(Scan(binary), SIDE)[0] / np.float32(255)
    return ((picture // 2 + 128) * paper + np.array(LINES[0]) * (1 - paper)).astype(np.uint8)


def _label(region: Region, number: int) -> tuple[str, tuple[int, int, int]]:
    """A region's label and colour. Running text needs only its number."""
    if region.kind == "text" and region.type in ("", "paragraph"):
        return str(number), TEXT
    return f"{number} {region.type or region.kind}", TYPED if region.kind == "text" else OTHER


def draw_page(scan: Scan, page: Page) -> np.ndarray:
    """The page with its lines, baselines, stamps, border, and regions with their types, numbered in reading order."""
    picture, scale = reduced(scan, SIDE)

    def placed(outlines: Iterable[Points | None]) -> list[np.ndarray]:
        return [np.rint(points * scale).astype(np.int32) for points in outlines if points is not None and len(points)]

    tinted = picture.copy()
    for outline, colour in zip(placed(line.outline for line in page.lines), cycle(LINES)):
        cv2.fillPoly(tinted, [outline], colour)
    picture = cv2.addWeighted(picture, 0.78, tinted, 0.22, 0)
    cv2.polylines(picture, placed(word.outline for line in page.lines for word in line.words), True, LINES[0], 1)
    cv2.polylines(picture, placed(line.baseline for line in page.lines), False, BASELINE, 2, cv2.LINE_AA)
    cv2.polylines(picture, placed([page.border]), True, LINES[1], 3, cv2.LINE_AA)
    unlabelled = [region for region in page.walk() if region.cell or region.kind == "separator"]
    cv2.polylines(picture, placed(region.outline for region in unlabelled), True, OTHER, 2, cv2.LINE_AA)
    regions = (region for region in page.walk() if not (region.cell or region.kind == "separator"))
    marks = [(region.outline, *_label(region, number)) for number, region in enumerate(regions, 1)]
    marks += [(stamp.outline, stamp.name or f"{stamp.confidence:.2f}", STAMP) for stamp in page.stamps]
    for points, label, colour in marks:
        for outline in placed([points]):
            cv2.polylines(picture, [outline], True, colour, 3, cv2.LINE_AA)
            corner = np.maximum(outline.min(axis=0) - (0, 6), (0, 28)).tolist()
            cv2.putText(picture, label, corner, cv2.FONT_HERSHEY_SIMPLEX, 0.8, colour, 2, cv2.LINE_AA)
    return picture
