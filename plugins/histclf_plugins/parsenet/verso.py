"""Tells faint writing from the other side of the leaf showing through, which looks more like writing in a mirror."""

from collections.abc import Sequence

import numpy as np

from histclf_plugins.parsenet.maps import STRIDE, THICKNESS, Map
from histclf_plugins.parsenet.pyramid import Run, look
from histclf_plugins.parsenet.tracing import Trace
from ocrd_histclf.domain import Scan

FAINT = 0.25
"""Ink that is darker than its paper by less than this share is tested."""
SHORTEST = 3
"""In thicknesses of the line. A figure or a short word looks too much the same either way."""
MARGIN = 0.2
"""By how much, in logits, the mirrored core must be the stronger."""


def without_show_through(traces: Sequence[Trace], grey: np.ndarray, network: Run) -> list[Trace]:
    suspects = [trace for trace in traces if np.ptp(trace.x) > SHORTEST * trace.size and _is_faint(trace, grey)]
    if not suspects:
        return list(traces)
    size = float(np.median([trace.size for trace in suspects]))
    points = [np.column_stack([trace.x, trace.y]) for trace in suspects]
    left, top = (np.vstack(points).min(axis=0) - 3 * size).clip(0).astype(int)
    right, bottom = (np.vstack(points).max(axis=0) + 3 * size).astype(int)
    crop, scale = grey[top:bottom, left:right], min(1.0, THICKNESS / size)
    plain, mirrored = (look(network, Scan(crop[:, ::way].copy()), scale).maps[Map.CORE, :, ::way] for way in (1, -1))
    gain, shown = mirrored - plain, set()
    for trace, path in zip(suspects, points, strict=True):
        xs, ys = np.minimum((path - (left, top)) * scale / STRIDE, np.array(gain.shape[::-1]) - 1).astype(int).T
        if gain[ys, xs].mean() > MARGIN:
            shown.add(trace)
    return [trace for trace in traces if trace not in shown]


def _is_faint(trace: Trace, grey: np.ndarray) -> bool:
    _, dark, paper = trace.strip(grey, int(0.4 * trace.size))
    return dark > (1 - FAINT) * paper
