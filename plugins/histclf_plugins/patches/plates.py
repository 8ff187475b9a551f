"""Tells a plate with a caption, or a lettered cover, from a page with little text."""

from collections.abc import Sequence

import cv2
import numpy as np

from histclf_plugins.patches.spots import Run
from ocrd_histclf.domain import Scan

SIDE = 400
LEAST_WRITTEN_SHARE = 0.14
DARKEST_PAPER = 100


def is_plate(scan: Scan, runs: Sequence[Run]) -> bool:
    """Whether nearly all the page's strokes lie outside its lines, or its lines stand on cloth or leather."""
    scale = SIDE / max(scan.width, scan.height)
    grey = scan.scaled(scale)
    lines = np.zeros_like(grey)
    for run in runs:
        cv2.fillPoly(lines, [np.int32(run.line.outline * scale)], 1)
    written = cv2.dilate(lines, np.ones((5, 5), np.uint8)) > 0
    if not written.any():
        return False
    edges = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    rim = [side // 12 for side in grey.shape]
    inner = np.s_[rim[0] : grey.shape[0] - rim[0], rim[1] : grey.shape[1] - rim[1]]
    strokes = edges[inner] > 0.5 * np.percentile(edges[written], 75)
    mostly_drawn = (strokes & written[inner]).sum() < LEAST_WRITTEN_SHARE * strokes.sum()
    central = sum(
        abs(run.middle.x / scan.width - 0.5) < 0.1 and 0.15 < run.middle.y / scan.height < 0.65 for run in runs
    )
    is_framed_title = central >= 2
    return bool((mostly_drawn and not is_framed_title) or np.percentile(grey[written], 75) < DARKEST_PAPER)
