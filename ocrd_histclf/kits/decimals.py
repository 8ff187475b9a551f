"""Gives the figures in a table's column the decimal sign that the recognizer lost or mistook."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product

import cv2
import numpy as np

from ocrd_histclf.domain import Line, Reading, Region, Scan
from ocrd_histclf.kits.line_images import INK, PAPER, centre_line_of, straighten

FIGURE = re.compile(r"\d+[.,/ ]?\d+")
TRACE, TRACE_OF_SLASH = 0.003, 0.05
"""A comma may be read as a slash, but a fraction must not lose one."""
DOUBT = 0.3
"""If the weaker sign has this share of the other's traces, the ink decides between them."""
ROWS = 64
LEAST_COMMA = 1.4
"""A comma is at least so many times as high as wide, and a point is round."""


def with_decimal_signs(scan: Scan, table: Region, read: Mapping[str, Line]) -> dict[str, Line]:
    """The figures that lack the decimal sign which their column has, where the recognizer saw some trace of it."""
    columns: dict[int, list[tuple[Line, Reading]]] = defaultdict(list)
    changed = {}
    for cell in table.regions:
        if cell.cell:
            columns[cell.cell.column] += [
                (new, new.reading) for line in cell.lines if (new := read.get(line.id)) and new.reading
            ]
    for column in columns.values():
        figures = [(line, own) for line, own in column if FIGURE.fullmatch(own.text)]
        traces = {form: [min(_trace(own, *form), 1) for _, own in figures] for form in product(".,", (1, 2, 3))}
        (sign, places), seen = max(traces.items(), key=lambda item: sum(item[1]))
        if sum(seen) < max(0.9, 0.15 * len(figures)):
            continue
        if min(sum(traces[own, places]) for own in ".,") > DOUBT * sum(seen):
            sign = _sign_by_ink(scan, [line for line, _ in figures]) or sign
        either = np.add(traces[".", places], traces[",", places])
        for (line, own), trace in zip(figures, either, strict=True):
            match = re.fullmatch(rf"(\d+)[.,/ ]?(\d{{{places}}})", own.text)
            least = TRACE_OF_SLASH if "/" in own.text else TRACE
            if match and trace > least and (text := sign.join(match.groups())) != own.text:
                words = (replace(own.words[0], text=text, glyphs=()),) if len(own.words) == 1 else ()
                changed[line.id] = replace(line, reading=replace(own, text=text, words=words, lattice=None))
    return changed


def _trace(reading: Reading, sign: str, places: int) -> float:
    """The probability of a sign, summed over the frames just before the last so many digits."""
    if (lattice := reading.lattice) is None or sign not in lattice.alphabet:
        return 0.0
    best = lattice.symbols[:, 0]
    starts = [n for n in np.flatnonzero(best != np.r_[0, best[:-1]]) if lattice.alphabet[best[n]].isdigit()]
    frames = slice(starts[-places - 1], starts[-places] + 1) if len(starts) > places else slice(0)
    return float(lattice.probabilities[frames][lattice.symbols[frames] == lattice.alphabet.index(sign)].sum())


def _sign_by_ink(scan: Scan, lines: Sequence[Line]) -> str | None:
    """By the shape of the small, low marks between the digits. None unless half of the figures have one."""
    shapes = []
    for line in lines:
        ink = straighten(scan, centre_line_of(line), ROWS) > (PAPER + INK) // 2
        left, top, width, height, area = cv2.connectedComponentsWithStats(ink.view(np.uint8))[2][1:].T
        if (is_digit := height > 0.6 * height.max(initial=0)).any():
            digit, head = np.median(height[is_digit]), np.median(top[is_digit])
            is_low = (top > head + 0.6 * digit) & (top < head + digit) & (area > 0.005 * digit**2)
            is_sign = is_low & (left > left[is_digit].min()) & (left < left[is_digit].max())
            shapes += (height / width)[is_sign][:1].tolist()
    return None if len(shapes) < len(lines) / 2 else "," if np.median(shapes) >= LEAST_COMMA else "."
