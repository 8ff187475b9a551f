"""Gives transcribed lines the outlines that a line detector finds for them, for choose_hands.py."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ocrd_histclf.api import InputError
from ocrd_histclf.domain import Line
from ocrd_histclf.evaluation.segment import homes
from ocrd_histclf.kits.line_images import CentreLine, centre_line_of

SHARES = np.linspace(0, 1, 9)


def refitted(true: Sequence[Line], found: Sequence[Line]) -> dict[str, list[Line]]:
    """The true lines as `found`, and half way `between`. A line without a partner changes as the others do."""
    lines, others = _with_centres(true), _with_centres(found)
    partners = {}
    for index, nearest in homes([line for line, _ in others], [line for line, _ in lines], 0.5).items():
        centre, other = lines[index][1], others[nearest][1]
        if np.abs(_offsets(centre, other)[[0, -1], 0]).max() < 0.5 * max(other.thickness, centre.thickness):
            partners[index] = other
    if len(partners) < 3:
        return {}
    changes = {
        k: (other.thickness / lines[k][1].thickness, _offsets(lines[k][1], other)[:, 1].mean())
        for k, other in partners.items()
    }
    usual = np.median(list(changes.values()), axis=0)
    result: dict[str, list[Line]] = {"found": [], "between": []}
    for index, (line, centre) in enumerate(lines):
        factor, shift = changes.get(index, usual)
        result["found"].append(_along(line, partners.get(index) or _changed(centre, factor, shift)))
        result["between"].append(_along(line, _changed(centre, factor**0.5, shift / 2)))
    return result


def _with_centres(lines: Sequence[Line]) -> list[tuple[Line, CentreLine]]:
    pairs = []
    for line in lines:
        with suppress(InputError):
            pairs.append((line, centre_line_of(line)))
    return pairs


def _offsets(centre: CentreLine, other: CentreLine) -> np.ndarray:
    """How far `other` lies along the line and below it, from one end to the other."""
    return (other.points(SHARES) - centre.points(SHARES)) @ centre.axes.T


def _changed(centre: CentreLine, factor: float, shift: float) -> CentreLine:
    return replace(centre, thickness=centre.thickness * factor, middle=centre.middle + shift)


def _along(line: Line, centre: CentreLine) -> Line:
    middle, half = centre.points(SHARES), centre.axes[1] * centre.thickness / 2
    return replace(line, outline=np.concatenate([middle - half, (middle + half)[::-1]]), baseline=middle + half / 2)
