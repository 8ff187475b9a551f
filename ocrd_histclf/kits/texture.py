"""Descreening: smooths halftones, dithering, hatching and grids, in which line detectors would find rows of writing.

A window is textured if it repeats itself in two directions, as text does not, or if nearly all its detail is finer
than any writing.
"""

from collections import deque
from collections.abc import Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ocrd_histclf.domain import Line, Region, Scan
from ocrd_histclf.domain.geometry import bounds, rectangle
from ocrd_histclf.kits.ink import PREVIEW_PIXELS, Ink, box_kernel, ink_mask

SIDE = 96
CELL = SIDE // 2
"""Windows overlap by half."""
PROBES = 6
"""A page is searched only if one of so many windows each way is textured."""
PREVIEW_PROBES = 12
"""A preview's textures are told from so many windows each way, however large the page."""
COARSE_SCALES, COARSE_PROBES, LEAST_COARSE_DEVIATION = (0.5, 0.25), 3, 35
"""Screens too coarse for a window are sought in the reduced page. Leader dots have less contrast there."""
LEAST_WINDOWS = 3
"""A texture is at least so many windows wide and high."""
SHIFTS = 9, 27
"""The range of distances, in pixels, at which a window is compared with itself."""
LEAST_CORRELATION, LEAST_SCREEN_CORRELATION = 0.62, 0.25
LEAST_DEVIATION, LEAST_FINE_DEVIATION = 6, 20
"""In grey levels, of a periodic texture and of a fine one."""
FINE, COARSEST = 8, 32
"""Wavelengths in pixels. Anything longer than the second is the picture's tone."""
FINE_SHARE = 0.9
CLOSEST_ROWS, ROWS_SHARE = 5, 0.01
"""Tiny print is fine too, but its rows give one wavelength above the first more than that share of the power."""
LEAST_WIDTH = 8
"""Of the blur, in pixels. A fine screen beats with the pixel grid at longer periods than its own."""
RESIDUE = 16
"""A light blur leaves so many grey levels of a texture, beyond its noise. What is darker is kept as writing."""


class _Texture(NamedTuple):
    period: float
    shifts: np.ndarray | None
    """Two shifts at which a screen of dots repeats. None for other textures, such as grids, which may bear writing."""


def descreened(scan: Scan) -> Scan:
    """The scan itself or, if it has textures, a grey copy in which they are smoothed. Writing on them stays visible."""
    if not (found := _textures(scan)):
        return scan

    if found[1] > COARSEST:  # no writing would outlast such a blur
        return scan.cached("descreened", lambda: without_textures(scan))
    return scan.cached("descreened", lambda: Scan(_smoothed(scan.grey, *found)))


def descreened_preview(scan: Scan) -> Ink:
    """`Ink.preview` with the textures smoothed. Their edges are rough, so that a large plate costs little."""
    if not _probe(scan):
        return Ink.preview(scan)
    windows = _windows(scan.grey)
    windows = windows[np.ix_(*_spread(windows, PREVIEW_PROBES))]
    periods = _grown(windows, list(product(range(len(windows)), range(windows.shape[1]))))
    core = cv2.morphologyEx((periods > 0).view(np.uint8), cv2.MORPH_ERODE, np.ones((2, 2), np.uint8), borderValue=0)
    if not core.any():
        return Ink.preview(scan)
    scale = min(1.0, (PREVIEW_PIXELS / (scan.width * scan.height)) ** 0.5)
    grey, textured = scan.scaled(scale), cv2.dilate((periods > 0).view(np.uint8), box_kernel(3, 3))
    mask = cv2.resize(textured, grey.shape[::-1], interpolation=cv2.INTER_NEAREST)
    grey = _smoothed(grey, mask, scale * float(np.percentile(periods[core > 0], 90)))
    return Ink(grey, ink_mask(grey), scale)


def without_textures(scan: Scan) -> Scan:
    """The same with the paper's tone in place of the textures, for methods that would take grey tones for ink."""
    if not (found := _textures(scan)):
        return scan
    return Scan(np.where(found[0], np.uint8(np.percentile(scan.grey[::7, ::7], 90)), scan.grey))


def texture_pictures(scan: Scan, found: Sequence[Line | Region]) -> tuple[Region, ...]:
    """Image regions for the textures, except those that hold a line or share a place with a picture already found."""
    if not (textures := _textures(scan)):
        return ()
    contours, _ = cv2.findContours(textures[0], cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    boxes = [(x, y, x + w, y + h) for x, y, w, h in map(cv2.boundingRect, contours) if min(w, h) > SIDE]
    known = np.array([bounds(item.outline) for item in found]).reshape(-1, 4)

    def is_free(box: Sequence[int]) -> bool:
        shared = (np.minimum(known[:, 2:], box[2:]) - np.maximum(known[:, :2], box[:2])).clip(0).prod(axis=1)
        areas = np.minimum((known[:, 2:] - known[:, :2]).prod(axis=1), (box[2] - box[0]) * (box[3] - box[1]))
        return not (shared > areas / 2).any()

    return tuple(Region("", rectangle(*box), "image") for box in boxes if is_free(box))


def textured_share(scan: Scan) -> float:
    return float(found[0][::4, ::4].mean()) if (found := _textures(scan)) else 0.0


def _smoothed(grey: np.ndarray, mask: np.ndarray, period: float) -> np.ndarray:
    """Only the box around the textures is worked on, and images are written over, as a page may be very large."""
    x, y, width, height = cv2.boundingRect(mask)
    reach, whole = 2 * _width(period), grey.copy()
    box = np.s_[max(y - reach, 0) : y + height + reach, max(x - reach, 0) : x + width + reach]
    grey, mask = grey[box], mask[box]
    tone, light = _blurred(grey, _width(period), 3), _blurred(grey, max(CLOSEST_ROWS, round(period)), 2)
    noise = cv2.absdiff(tone, light)[::3, ::7][mask[::3, ::7] > 0]  # a narrow texture may lie between the samples
    residue = RESIDUE + (4 * float(np.median(noise)) if noise.size else 0)
    strokes = cv2.subtract(cv2.subtract(tone, light, light), residue, light)
    cv2.copyTo(cv2.addWeighted(tone, 1, strokes, -2, 0, tone), mask, whole[box])
    return whole


def _width(period: float) -> int:
    return max(LEAST_WIDTH, round(1.25 * period))


def _blurred(grey: np.ndarray, width: int, times: int) -> np.ndarray:
    for _ in range(times):
        grey = cv2.blur(grey, (width, width))
    return grey


def _windows(grey: np.ndarray) -> np.ndarray:
    return sliding_window_view(grey, (SIDE, SIDE))[::CELL, ::CELL]


def _spread(windows: np.ndarray, count: int) -> list[list[int]]:
    """Up to `count` rows and as many columns, evenly spaced."""
    return [np.unique(((np.arange(count) + 0.5) * side / count).astype(int)).tolist() for side in windows.shape[:2]]


def _probes(grey: np.ndarray, count: int) -> list[tuple[int, int]]:
    """Empty if the image is too small to hold a texture."""
    if min(grey.shape) < SIDE + (LEAST_WINDOWS - 1) * CELL:
        return []
    rows, columns = _spread(_windows(grey), count)
    return list(product(rows, columns))


def _probe(scan: Scan) -> bool:
    """Whether any probe is textured."""

    def probed() -> bool:
        places = _probes(scan.grey, PROBES)
        windows = _windows(scan.grey) if places else scan.grey
        return any(_texture(windows[place], None) for place in places)

    return scan.cached("textured probe", probed)


def _textures(scan: Scan) -> tuple[np.ndarray, float] | None:
    """Their mask and their period in pixels."""

    def search() -> tuple[np.ndarray, float] | None:
        best = _find_textures(scan.grey, _probes(scan.grey, PROBES)) if _probe(scan) else None
        for wanted in COARSE_SCALES:
            share = best[0][::4, ::4].mean() if best else 0
            if share > 0.5:
                break
            grey, scale = scan.level(wanted)
            screens = [place for place in _probes(grey, COARSE_PROBES) if _is_screen(_windows(grey)[place])]
            if screens and (found := _find_textures(grey, screens)) and found[0].mean() > 1.5 * share:
                mask = cv2.resize(found[0], (scan.width, scan.height), interpolation=cv2.INTER_NEAREST)
                best = mask, found[1] / scale
        return best

    return scan.cached("textures", search)


def _is_screen(window: np.ndarray) -> bool:
    if cv2.meanStdDev(window)[1].item() < LEAST_COARSE_DEVIATION:
        return False
    return (texture := _texture(window, None)) is not None and texture.shifts is not None


def _find_textures(grey: np.ndarray, probes: list[tuple[int, int]]) -> tuple[np.ndarray, float] | None:
    periods = _grown(_windows(grey), probes)
    textured = (periods > 0).view(np.uint8)
    core = cv2.erode(textured, box_kernel(LEAST_WINDOWS, LEAST_WINDOWS), borderValue=0)
    if not core.any():
        return None
    period = float(np.percentile(periods[core > 0], 90))
    if period <= CLOSEST_ROWS:  # the edge of a fine texture is coarse detail, so its windows fail the test
        textured = cv2.dilate(textured, box_kernel(3, 3))
    return _extent(grey, textured, core, _width(period)), period


def _grown(windows: np.ndarray, probes: list[tuple[int, int]]) -> np.ndarray:
    """The periods of the textured windows that are connected with a textured probe, and 0 for the others."""
    periods, seen = np.zeros(windows.shape[:2]), set(probes)
    waiting: deque[tuple[tuple[int, int], _Texture | None]] = deque((place, None) for place in probes)
    while waiting:
        (row, column), beside = waiting.popleft()
        if not (texture := _texture(windows[row, column], beside)):
            if not beside:
                seen.discard((row, column))  # it may yet continue a neighbour's screen
            continue
        periods[row, column] = texture.period
        for near in ((row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)):
            if near not in seen and 0 <= near[0] < len(periods) and 0 <= near[1] < len(periods[0]):
                seen.add(near)
                waiting.append((near, texture))
    return periods


def _extent(grey: np.ndarray, textured: np.ndarray, core: np.ndarray, width: int) -> np.ndarray:
    """The mask of textured windows, without marks that are stronger than the texture or stand apart from it."""
    cells = cv2.dilate(np.pad(textured, (0, 1)), np.ones((2, 2), np.uint8), anchor=(1, 1))
    mask = np.pad(cells, (0, 1), "edge").repeat(CELL, 0).repeat(CELL, 1)[: len(grey), : grey.shape[1]]
    contrast = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, box_kernel(width, width))
    centres = np.s_[CELL : (len(core) + 1) * CELL : CELL, CELL : (core.shape[1] + 1) * CELL : CELL]
    strongest = 1.5 * np.percentile(contrast[centres][core > 0], 75) + LEAST_DEVIATION
    count, labels = cv2.connectedComponents(cv2.inRange(contrast, 2 * LEAST_DEVIATION, float(strongest)))
    is_texture = np.zeros(count, np.uint8)
    is_texture[labels[centres][core > 0]] = 1
    is_texture[0] = 0
    for top in range(0, len(mask), SIDE):  # in bands, since NumPy widens the labels to 64 bits
        mask[top : top + SIDE] &= is_texture.take(labels[top : top + SIDE])
    return np.ascontiguousarray(mask)


def _texture(window: np.ndarray, beside: _Texture | None) -> _Texture | None:
    """A picture's detail weakens its screen, so a window that continues the screen `beside` it needs less."""
    mean, deviation = (value.item() for value in cv2.meanStdDev(window))
    if deviation < LEAST_DEVIATION:
        return None
    tables = _tables()
    spectrum = cv2.dft((window - np.float32(mean)) * tables.taper)
    power = cv2.mulSpectrums(spectrum, spectrum, 0, conjB=True) * tables.detail
    products = cv2.idft(power, flags=cv2.DFT_REAL_OUTPUT).ravel()
    variance = products[0] / SIDE**2 / tables.overlaps[0]
    if variance < LEAST_DEVIATION**2:
        return None
    correlations = products / tables.overlaps * (tables.overlaps[0] / products[0])
    shifts = tables.sectors[range(4), correlations[tables.sectors].argmax(axis=1)]
    shifts = max(shifts[::2], shifts[1::2], key=lambda pair: correlations[pair].min())
    if correlations[shifts].min() > LEAST_CORRELATION:
        is_ruled = correlations[tables.rays].min(axis=1).max() > LEAST_SCREEN_CORRELATION
        return _Texture(float(1 / tables.frequencies[power > 0.3 * power.max()].min()), None if is_ruled else shifts)
    if beside and beside.shifts is not None and correlations[beside.shifts].min() > LEAST_SCREEN_CORRELATION:
        return beside
    is_fine = variance > LEAST_FINE_DEVIATION**2 and power[tables.coarse].sum() < (1 - FINE_SHARE) * power.sum()
    has_rows = power[tables.frequencies < 1 / CLOSEST_ROWS].max() > ROWS_SHARE * power.sum()
    return _Texture(CLOSEST_ROWS, None) if is_fine and not has_rows else None


class _Tables:
    """Spectra are in OpenCV's packed layout, and a shift is an index into the flattened autocorrelation."""

    def __init__(self) -> None:
        self.taper = cv2.createHanningWindow((SIDE, SIDE), cv2.CV_32F)
        self.overlaps = np.fft.ifft2(np.abs(np.fft.fft2(self.taper)) ** 2).real.ravel().astype(np.float32)
        signed, packed = np.fft.fftfreq(SIDE), (np.arange(SIDE) + 1) // 2 / SIDE
        self.frequencies = np.hypot(signed[:, None], packed)
        self.frequencies[:, [0, -1]] = np.hypot(packed[:, None], packed[[0, -1]])
        self.detail, self.coarse = np.float32(self.frequencies >= 1 / COARSEST), self.frequencies < 1 / FINE
        points = np.arange(2, SHIFTS[1] + 1) * np.exp(1j * np.pi * (np.arange(96)[:, None] / 96 - 1 / 8))
        self.rays = np.rint(points.imag).astype(int) % SIDE * SIDE + np.rint(points.real).astype(int) % SIDE
        self.sectors = self.rays[:, SHIFTS[0] - 2 :].reshape(4, -1)


_tables = cache(_Tables)
