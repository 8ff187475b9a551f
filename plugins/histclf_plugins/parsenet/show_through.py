"""Removes show-through from the other side of the leaf: faint lines that score higher when mirrored."""

from collections.abc import Sequence

import numpy as np

from histclf_plugins.parsenet.candidates import Candidate
from histclf_plugins.parsenet.maps import STRIDE, THICKNESS, Map
from histclf_plugins.parsenet.pyramid import predict
from ocrd_histclf.domain import Scan
from ocrd_histclf.runtime.network import Engine

FAINT = 0.25
"""Ink that is darker than its paper by less than this share is tested."""
SHORTEST = 3
"""In thicknesses of the line. A figure or a short word looks too much the same either way."""
MARGIN = 0.2
"""By how much, in logits, the mirrored core must be the stronger."""


def without_show_through(candidates: Sequence[Candidate], grey: np.ndarray, network: Engine) -> list[Candidate]:
    faint = [
        candidate
        for candidate in candidates
        if np.ptp(candidate.x) > SHORTEST * candidate.size and _is_faint(candidate, grey)
    ]
    if not faint:
        return list(candidates)
    size = float(np.median([candidate.size for candidate in faint]))
    points = [np.column_stack([candidate.x, candidate.y]) for candidate in faint]
    left, top = (np.vstack(points).min(axis=0) - 3 * size).clip(0).astype(int)
    right, bottom = (np.vstack(points).max(axis=0) + 3 * size).astype(int)
    crop, scale = grey[top:bottom, left:right], min(1.0, THICKNESS / size)
    plain, mirrored = (predict(network, Scan(crop[:, ::way].copy()), scale).maps[Map.CORE, :, ::way] for way in (1, -1))
    gain, shown = mirrored - plain, set()
    for candidate, path in zip(faint, points, strict=True):
        xs, ys = np.minimum((path - (left, top)) * scale / STRIDE, np.array(gain.shape[::-1]) - 1).astype(int).T
        if gain[ys, xs].mean() > MARGIN:
            shown.add(candidate)
    return [candidate for candidate in candidates if candidate not in shown]


def _is_faint(candidate: Candidate, grey: np.ndarray) -> bool:
    """White writing on black has no dark ink either, but is far lighter than its ground."""
    pixels, dark, paper = candidate.strip(grey, int(0.4 * candidate.size))
    return dark > (1 - FAINT) * paper and paper > (1 - FAINT) * float(np.percentile(pixels, 97))
