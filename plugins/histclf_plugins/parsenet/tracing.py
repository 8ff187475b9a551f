"""From the network's maps to lines."""

import cv2
import numpy as np

from histclf_plugins.parsenet.maps import INSET, STRIDE, THICKNESS, Map, sigmoid
from ocrd_histclf.domain import Line


def trace_lines(maps: np.ndarray, threshold: float = 0.4) -> list[Line]:
    """Lines in the pixels of the network's input."""
    core = sigmoid(maps[Map.CORE])
    mask = core - 0.5 * sigmoid(maps[Map.END]) > threshold
    count, labels, boxes, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8), connectivity=4)
    lines = []
    for number in range(1, count):
        left, top, width, height, area = boxes[number]
        if area < 3:
            continue
        window = np.s_[top : top + height, left : left + width]
        weights = core[window] * (labels[window] == number)
        ys = top + np.arange(height) @ weights / weights.sum(axis=0)
        lines.append(_line(maps, np.arange(left, left + width), ys, float(weights.max(axis=0).mean())))
    return lines


def _line(maps: np.ndarray, xs: np.ndarray, ys: np.ndarray, confidence: float) -> Line:
    above, below, size, drop = maps[Map.ABOVE :, np.rint(ys).astype(int), xs]
    size = THICKNESS * float(np.exp(size.mean()))
    inset = min(INSET * size, len(xs) * STRIDE / 2)
    count = 2 + int(len(xs) * STRIDE / (0.6 * size))
    knots = np.linspace(xs[0] * STRIDE - inset, (xs[-1] + 1) * STRIDE + inset, count)
    x, middle = (xs + 0.5) * STRIDE, (ys + 0.5) * STRIDE

    def curve(values: np.ndarray) -> np.ndarray:
        return np.column_stack([knots, np.interp(knots, x, values)]).astype(np.float32)

    top, bottom = curve(middle - np.exp(above) * THICKNESS / 2), curve(middle + np.exp(below) * THICKNESS / 2)
    return Line("", np.vstack([top, bottom[::-1]]), curve(middle + drop * size), confidence)
