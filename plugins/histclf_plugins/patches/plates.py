"""Tells a plate with a caption, or a lettered cover, from a page with little text."""

from collections.abc import Sequence

import cv2
import numpy as np

from histclf_plugins.patches.sampling import LineGeometry
from ocrd_histclf.domain import Scan

SIDE = 400
LEAST_WRITTEN_SHARE = 0.14
DARKEST_PAPER = 100


def is_plate(scan: Scan, lines: Sequence[LineGeometry]) -> bool:
    """Whether nearly all the page's strokes lie outside its lines, or its lines stand on cloth or leather."""
    scale = SIDE / max(scan.width, scan.height)
    grey = scan.scaled(scale)
    mask = np.zeros_like(grey)
    for line in lines:
        cv2.fillPoly(mask, [np.int32(line.line.outline * scale)], 1)
    written = cv2.dilate(mask, np.ones((5, 5), np.uint8)) > 0
    if not written.any():
        return False
    edges = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    rim = [side // 12 for side in grey.shape]
    inner = np.s_[rim[0] : grey.shape[0] - rim[0], rim[1] : grey.shape[1] - rim[1]]
    strokes = edges[inner] > 0.5 * np.percentile(edges[written], 75)
    mostly_drawn = (strokes & written[inner]).sum() < LEAST_WRITTEN_SHARE * strokes.sum()
    central = sum(
        abs(line.centre.x / scan.width - 0.5) < 0.1 and 0.15 < line.centre.y / scan.height < 0.65 for line in lines
    )
    is_framed_title = central >= 2
    return bool((mostly_drawn and not is_framed_title) or np.percentile(grey[written], 75) < DARKEST_PAPER)
