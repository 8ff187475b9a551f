"""Removes a row of printer's flowers at the head or foot of a page. Unlike writing, it is its own mirror image."""

from collections.abc import Sequence

import cv2
import numpy as np

from histclf_plugins.parsenet.candidates import Candidate

SHORTEST, LONGEST = 5, 14
"""In thicknesses of the line. A Roman numeral may be symmetrical too, but is shorter."""
SYMMETRY, MIDDLE_SYMMETRY = 0.8, 0.72
"""The least correlation with the mirror image: of the row, and of its middle, where a page number may stand."""
FLOWER_INK = 0.23
"""Ink covers this share of each end. A dash or a bracket beside a number covers less."""


def without_ornaments(candidates: Sequence[Candidate], grey: np.ndarray) -> list[Candidate]:
    by_height = sorted(candidates, key=lambda candidate: candidate.y[0])
    ornaments = {own for own in {*by_height[:3], *by_height[-2:]} if _is_ornament(own, grey)}
    return [candidate for candidate in candidates if candidate not in ornaments]


def _is_ornament(candidate: Candidate, grey: np.ndarray) -> bool:
    (left, right), size = candidate.span, round(candidate.size)
    if size < 6 or not SHORTEST * size < right - left < LONGEST * size:
        return False
    xs = np.arange(left - size / 2, right + size / 2)
    ys = np.polyval(np.polyfit(candidate.x, candidate.y, 1), xs) + np.arange(size)[:, None] - size / 2
    places = np.dstack(np.broadcast_arrays(xs, ys)).astype(np.float32)
    strip = cv2.remap(grey, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)  # type: ignore[call-overload]
    ink = strip < np.percentile(strip, [3, 80]).mean()
    inked = np.flatnonzero(ink.sum(axis=0) > 1)
    if len(inked) < 2 * size:
        return False
    strip, ink = (pixels[:, inked[0] : inked[-1] + 1] for pixels in (strip, ink))
    if min(ink[:, :size].mean(), ink[:, -size:].mean()) < FLOWER_INK:
        return False
    soft, middle = cv2.GaussianBlur(strip.astype(np.float32), (0, 0), size / 16), strip.shape[1] // 2
    soft -= soft.mean(axis=1, keepdims=True)
    return _symmetry(soft) > SYMMETRY and _symmetry(soft[:, middle - size : middle + size]) > MIDDLE_SYMMETRY


def _symmetry(pixels: np.ndarray) -> float:
    return float(cv2.matchTemplate(pixels, pixels[:, -3:1:-1].copy(), cv2.TM_CCOEFF_NORMED).max())
