"""Descreening: smooths halftones, dithering, hatching and grids, in which line detectors would find rows of writing.

A window is textured if it repeats itself in two directions, as text does not, or if nearly all its detail is finer
than any writing.
"""

from functools import cache

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ocrd_histclf.domain import Scan
from ocrd_histclf.kits.ink import box_kernel

SIDE = 96
CELL = SIDE // 2
"""Windows overlap by half."""
PROBES = 6
"""A page is searched only if one of so many windows each way is textured."""
LEAST_WINDOWS = 3
"""A texture is at least so many windows wide and high."""
SHIFTS = 9, 27
"""The range of distances, in pixels, at which a window is compared with itself."""
LEAST_CORRELATION = 0.62
LEAST_DEVIATION, LEAST_FINE_DEVIATION = 6, 20
"""In grey levels, of a periodic texture and of a fine one."""
FINE, COARSEST = 8, 32
"""Wavelengths in pixels. Anything longer than the second is the picture's tone."""
FINE_SHARE, FINE_PERIOD = 0.9, 4
LEAST_BLUR = 8
"""In pixels. A fine screen beats with the pixel grid at longer periods than its own."""


def descreened(scan: Scan) -> Scan:
    """The scan itself or, if it has textures, a grey copy in which they are smoothed. Writing on them stays visible."""
    if not (found := _textures(scan)):
        return scan

    def smoothed() -> Scan:
        smooth, width = scan.grey, max(LEAST_BLUR, round(1.25 * found[1]))
        for _ in range(3):
            smooth = cv2.blur(smooth, (width, width))
        return Scan(cv2.copyTo(smooth, found[0], scan.grey.copy()))

    return scan.cached("descreened", smoothed)


def without_textures(scan: Scan) -> Scan:
    """The same with the paper's tone in place of the textures, for methods that would take grey tones for ink."""
    if not (found := _textures(scan)):
        return scan
    return Scan(np.where(found[0], np.uint8(np.percentile(scan.grey[::7, ::7], 90)), scan.grey))


def _textures(scan: Scan) -> tuple[np.ndarray, int] | None:
    return scan.cached("textures", lambda: _find_textures(scan.grey))


def _find_textures(grey: np.ndarray) -> tuple[np.ndarray, int] | None:
    """Their mask and their period in pixels."""
    if min(grey.shape) < SIDE + (LEAST_WINDOWS - 1) * CELL:
        return None
    windows = sliding_window_view(grey, (SIDE, SIDE))[::CELL, ::CELL]
    rows, columns = (np.unique(((np.arange(PROBES) + 0.5) * count / PROBES).astype(int)) for count in windows.shape[:2])
    seeds = [(row, column) for row in rows for column in columns if _period(windows[row, column])]
    periods = _grown(windows, seeds)
    textured = (periods > 0).view(np.uint8)
    core = cv2.erode(textured, box_kernel(LEAST_WINDOWS, LEAST_WINDOWS), borderValue=0)
    if not core.any():
        return None
    period = int(np.ceil(np.percentile(periods[core > 0], 90)))
    return _extent(grey, textured, core, period), period


def _grown(windows: np.ndarray, seeds: list[tuple[int, int]]) -> np.ndarray:
    """The periods of the textured windows that are connected with the seeds, and 0 for the others."""
    periods, waiting, seen = np.zeros(windows.shape[:2]), list(seeds), set(seeds)
    while waiting:
        row, column = place = waiting.pop()
        periods[place] = _period(windows[place])
        for near in ((row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)):
            if periods[place] and near not in seen and 0 <= near[0] < len(periods) and 0 <= near[1] < periods.shape[1]:
                seen.add(near)
                waiting.append(near)
    return periods


def _extent(grey: np.ndarray, textured: np.ndarray, core: np.ndarray, period: int) -> np.ndarray:
    """The mask of what lies in textured windows, without the marks that bare paper parts from the texture."""
    cells = cv2.dilate(np.pad(textured, (0, 1)), np.ones((2, 2), np.uint8), anchor=(1, 1))
    mask = np.pad(cells, (0, 1), "edge").repeat(CELL, 0).repeat(CELL, 1)[: len(grey), : grey.shape[1]]
    edges = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, box_kernel(period, period)) > 2 * LEAST_DEVIATION
    count, labels = cv2.connectedComponents(edges.view(np.uint8))
    is_texture = np.zeros(count, np.uint8)
    is_texture[labels[CELL::CELL, CELL::CELL][: len(core), : core.shape[1]][core > 0]] = 1
    is_texture[0] = 0
    return mask & is_texture.take(labels)


def _period(window: np.ndarray) -> float:
    """The period of a window's texture in pixels, or 0 if it has none."""
    mean, deviation = (value.item() for value in cv2.meanStdDev(window))
    if deviation < LEAST_DEVIATION:
        return 0
    taper, frequencies, detail, coarse, sectors, overlaps = _tables()
    spectrum = cv2.dft((window - np.float32(mean)) * taper)
    power = cv2.mulSpectrums(spectrum, spectrum, 0, conjB=True) * detail
    correlations = cv2.idft(power, flags=cv2.DFT_REAL_OUTPUT).ravel()
    energy = correlations[0]
    variance = energy / SIDE**2 / np.square(taper).sum()
    if variance < LEAST_DEVIATION**2:
        return 0
    best = (correlations[sectors] / overlaps).max(axis=1) / energy
    if np.minimum(best[:2], best[2:]).max() > LEAST_CORRELATION:
        return float(1 / frequencies[power > 0.3 * power.max()].min())
    is_fine = variance > LEAST_FINE_DEVIATION**2 and power[coarse].sum() < (1 - FINE_SHARE) * power.sum()
    return FINE_PERIOD if is_fine else 0


@cache
def _tables() -> tuple[np.ndarray, ...]:
    """The taper; for OpenCV's packed spectrum, its frequencies and two masks; shifts in four sectors, with overlaps."""
    taper = cv2.createHanningWindow((SIDE, SIDE), cv2.CV_32F)
    signed, packed = np.fft.fftfreq(SIDE), (np.arange(SIDE) + 1) // 2 / SIDE
    frequencies = np.hypot(signed[:, None], packed)
    frequencies[:, [0, -1]] = np.hypot(packed[:, None], packed[[0, -1]])
    down, across = np.meshgrid(signed * SIDE, signed * SIDE, indexing="ij")
    distances, directions = np.hypot(down, across), np.rint(np.arctan2(down, across) / (np.pi / 4))
    ring = (distances >= SHIFTS[0]) & (distances <= SHIFTS[1])
    shifts = [np.flatnonzero(ring & (directions == direction)) for direction in range(4)]
    sectors = np.array([np.resize(own, max(map(len, shifts))) for own in shifts])
    overlaps = np.fft.ifft2(np.abs(np.fft.fft2(taper)) ** 2).real.ravel()
    detail = (frequencies >= 1 / COARSEST).astype(np.float32)
    return taper, frequencies, detail, frequencies < 1 / FINE, sectors, overlaps[sectors] / overlaps[0]
