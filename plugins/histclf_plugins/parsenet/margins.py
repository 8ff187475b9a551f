"""Finds what the network marks only faintly in the margins: notes that run up or down, and lone page numbers."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from histclf_plugins.parsenet.maps import STRIDE, THICKNESS, Map
from histclf_plugins.parsenet.pyramid import Prediction
from ocrd_histclf.domain import Line
from ocrd_histclf.domain.geometry import bounds, rectangle, thickness
from ocrd_histclf.kits.ink import box_kernel, ink_mask
from ocrd_histclf.kits.projections import spans

FAINT_SIDEWAYS, FAINT_TEXT = -4.0, -2.5
"""Logits at which the ink is looked at."""
LEVEL_TEXT = 2.0
"""Above this logit writing is level, unless the network is sure that it is not."""
REACH = int(2 * THICKNESS / STRIDE)
"""In cells. Sideways writing this close together is one patch."""
SHORTEST_SIDEWAYS = 3 * THICKNESS / STRIDE
SAME_PAPER = 0.15
"""The most by which the ground of a note differs from that of the text, as a share."""
WIDEST_RULER = 4 * REACH
DARK_GROUND = 0.4
"""As a share of the paper's tone."""
HEAD = 0.15
"""Where there are no lines, a page number lies within this share of the top or the bottom."""
MOST_NUMBERS = 8
"""Only so many of the strongest marks are looked at."""
LEAST_CONTRAST = 0.5
"""A figure is darker than its paper by this share, which show-through and foxing are not."""
FIGURE_HEIGHTS = 0.4, 1.3
"""In thicknesses of the page's lines."""
THICKEST_STROKE = 0.28
"""In heights of the figure. Anything thicker is a blot or a hole."""


def sideways_patches(prediction: Prediction) -> Iterator[tuple[tuple[int, int, int, int], bool]]:
    """The box on the page of each patch of writing that may run up or down, and whether the network is sure of it."""
    maps = prediction.maps
    if max(maps[Map.UPWARD].max(), maps[Map.DOWNWARD].max()) < FAINT_SIDEWAYS - np.log(2):
        return
    logits = np.logaddexp(maps[Map.UPWARD], maps[Map.DOWNWARD])
    turned = (logits > 0) | ((logits > FAINT_SIDEWAYS) & (maps[Map.TEXT] < LEVEL_TEXT) & (maps[Map.PICTURE] < 0))
    patches = cv2.dilate(turned.view(np.uint8), np.ones((REACH, REACH), np.uint8))
    done = np.zeros(patches.shape, bool)
    boxes = cv2.connectedComponentsWithStats(patches)[2][1:, :4]
    for x, y, width, height in sorted(boxes.tolist(), key=lambda box: -box[3]):
        if height < SHORTEST_SIDEWAYS + REACH or done[y + height // 2, x + width // 2]:
            continue
        is_sure = bool(logits[y : y + height, x : x + width].max() > 0)
        if not is_sure and (height - REACH < 1.5 * (width - REACH) or not _on_paper(prediction, x, y, width, height)):
            continue
        if _is_off_the_leaf(prediction, x, width):
            continue
        top, bottom = _inked_rows(prediction, x, y, width, height)
        done[top:bottom, x : x + width] = True
        left, top, right, bottom = (int(side * STRIDE / prediction.scale) for side in (x, top, x + width, bottom))
        yield (left, top, right, bottom), is_sure


def _on_paper(prediction: Prediction, x: int, y: int, width: int, height: int) -> bool:
    """Whether a patch has the ground of the page's text, which a ruler or a colour target has not."""
    grey, paper = prediction.grey[::STRIDE, ::STRIDE], _paper(prediction)
    return bool(abs(np.percentile(grey[y : y + height, x : x + width], 60) - paper) < SAME_PAPER * paper)


def _paper(prediction: Prediction) -> float:
    grey, is_text = prediction.grey[::STRIDE, ::STRIDE], prediction.maps[Map.TEXT] > 0
    return float(np.percentile(grey[is_text] if is_text.any() else grey, 80))


def _is_off_the_leaf(prediction: Prediction, x: int, width: int) -> bool:
    """Whether a narrow patch is parted from the level text by the scanner's dark ground, as a ruler is."""
    text = np.flatnonzero((prediction.maps[Map.TEXT, ::4] > LEVEL_TEXT).mean(axis=0) > 0.1)
    text = text[(text < x) | (text >= x + width)]
    if width > WIDEST_RULER or len(text) < 2 * width:
        return False
    start, stop = sorted((x + width // 2, int(text[np.abs(text - x - width // 2).argmin()])))
    ground = np.percentile(prediction.grey[::8, start * STRIDE : stop * STRIDE], 80, axis=0)
    return bool(np.count_nonzero(ground < DARK_GROUND * _paper(prediction)) > THICKNESS)


def _inked_rows(prediction: Prediction, x: int, y: int, width: int, height: int) -> tuple[int, int]:
    """A patch's rows of cells, extended for as long as its ink goes on with no gap wider than a space."""
    left, right = x + min(REACH, width - 1) // 2, x + width - min(REACH, width - 1) // 2
    ink = ink_mask(np.ascontiguousarray(prediction.grey[:, left * STRIDE : right * STRIDE]), 2 * THICKNESS)
    is_level = (prediction.maps[Map.CORE, :, left:right] > 0).mean(axis=1) > 0.8
    inked = ink[::STRIDE].any(axis=1) & ~is_level
    runs = [(start, stop) for start, stop in spans(inked, REACH) if start < y + height and stop > y]
    top = min([y, *(start - REACH // 2 for start, _ in runs)])
    return max(top, 0), max([y + height, *(stop + REACH // 2 for _, stop in runs)])


def lone_numbers(prediction: Prediction, found: Sequence[Line]) -> Iterator[Line]:
    """Short lines around marks like a figure that stand alone, no lower than the first line or higher than the last."""
    text, cell = prediction.maps[Map.TEXT], STRIDE / prediction.scale
    free = np.ones(text.shape, np.uint8)
    boxes = (np.array([bounds(line.outline) for line in found]).reshape(-1, 4) / cell).clip(0).astype(int)
    if found:
        free[boxes[:, 3].min() : boxes[:, 1].max()] = 0
    else:
        free[int(HEAD * len(free)) : int((1 - HEAD) * len(free))] = 0
    for left, top, right, bottom in boxes.tolist():
        free[max(top - 3, 0) : bottom + 4, max(left - 3, 0) : right + 4] = 0
    peaks = np.where(free, text, -np.inf)
    for _ in range(MOST_NUMBERS):
        row, column = divmod(int(peaks.argmax()), peaks.shape[1])
        if peaks[row, column] < (FAINT_TEXT if found else 0):
            return
        if found:
            size = float(np.median([thickness(line.outline) for line in found[:: 1 + len(found) // 9]])) / cell
        else:
            size = float(np.exp(prediction.maps[Map.SIZE, row, column])) * THICKNESS / STRIDE
        reach = int(2 * size) + 1
        peaks[max(row - reach, 0) : row + reach, max(column - reach, 0) : column + reach] = -np.inf
        if box := _figure(prediction.grey, column * STRIDE, row * STRIDE, size * STRIDE):
            left, top, right, bottom = (side / prediction.scale for side in box)
            rise = bottom - top
            outline = rectangle(left - 0.35 * rise, top - 0.15 * rise, right + 0.35 * rise, bottom + 0.3 * rise)
            baseline = np.array([(outline[0, 0], bottom), (outline[1, 0], bottom)], np.float32)
            yield Line("", outline, baseline, 0.5)


def _figure(grey: np.ndarray, x: int, y: int, size: float) -> tuple[int, int, int, int] | None:
    """The box of the ink at a place, if it has the size and the strokes of figures and clean paper all round."""
    across, down = int(2 * size), int(1.2 * size)
    left, top = x - across, y - down
    window = grey[max(top, 0) : y + down, max(left, 0) : x + across]
    if not window.size or window.shape != (2 * down, 2 * across):
        return None
    paper, dark = float(np.median(window)), float(window.min())
    if dark > (1 - LEAST_CONTRAST) * paper:
        return None
    ink = (window < (paper + dark) / 2).view(np.uint8)
    start, head, width, height = cv2.boundingRect(ink)
    if not FIGURE_HEIGHTS[0] * size <= height <= FIGURE_HEIGHTS[1] * size or width > 2 * size:
        return None
    if min(start, head, 2 * across - start - width, 2 * down - head - height) < 0.1 * size:
        return None
    around = cv2.dilate(ink, box_kernel(size / 3, size / 3)) == 0
    is_clean = (np.abs(window[around] - np.float32(paper)) > 0.25 * (paper - dark)).mean() < 0.01
    is_whole = ink[head : head + height].any(axis=1).mean() > 0.85
    stroke = 2 * float(cv2.distanceTransform(ink, cv2.DIST_L2, 3).max()) - 1.5
    if not (is_clean and is_whole and stroke <= THICKEST_STROKE * height):
        return None
    return left + start, top + head, left + start + width, top + head + height
