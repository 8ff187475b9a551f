"""How alike two stamps are, whatever their size, colour and rotation.

Correlation around the centre, for a few shifts and scales, finds the likely rotations. The best of them are refined
to an affine fit, and scored on the lettering and the emblem alone, since frames are all alike.
"""

from collections.abc import Sequence
from functools import cache
from itertools import product

import cv2
import numpy as np

from ocrd_histclf.domain import Points, Scan
from ocrd_histclf.domain.layout import UNKNOWN_STAMP
from ocrd_histclf.kits.stamps.crops import MARGIN, crop_stamp

SIDE = 96
RINGS, ANGLES = 20, 96
LEAST_SIMILARITY = 0.3
LINK_THRESHOLD = 0.4
"""The similarity that joins two stamps in a group. It is stricter, as one wrong link unites two groups."""
REPRESENTATIVES = 6
SHORTLIST = 8
"""How many of the known stamps are fitted closely."""
POSES = tuple((1.07**step, x, y) for step, x, y in product(range(-4, 5), *[range(-4, 5, 2)] * 2) if abs(x * y) < 16)
"""Scales and shifts, for outlines that are a little off."""
CENTRE = (SIDE - 1) / 2
SLIDES = (
    np.array(
        [[(d * np.sin(a), d * np.cos(a)) for d in range(-9, 10) if abs(d) > 2] for a in np.arange(16) * np.pi / 16]
    )
    .round()
    .astype(int)
)
"""For each direction, the shifts along it."""


def pattern(scan: Scan, outline: Points) -> np.ndarray:
    """What is kept of a stamp: its ink and its extent, as two layers of uint8."""
    crop = crop_stamp(scan, outline, 2 * SIDE)
    layers = crop.ink, crop.mask().astype(np.float32)
    return np.array([255 * cv2.resize(x, (SIDE, SIDE), interpolation=cv2.INTER_AREA) for x in layers]).astype(np.uint8)


def _blur(image: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(image, (0, 0), sigma)


def _strokes(ink: np.ndarray, fine: float, coarse: float) -> np.ndarray:
    """Detail between two sizes, with faint parts raised to the contrast of strong ones."""
    band = _blur(ink, fine) - _blur(ink, coarse)
    energy = _blur(band**2, 6)
    return band / np.sqrt(energy + 0.3 * energy.mean() + 1e-8)


def _incoherence(strokes: np.ndarray) -> np.ndarray:
    """Near 1 where strokes run in many directions, as in lettering, and near 0 along a frame or a rule."""
    dy, dx = np.gradient(strokes)
    xx, yy, xy = (_blur(square, 2.5) for square in (dx * dx, dy * dy, dx * dy))
    return (1 - ((xx - yy) ** 2 + 4 * xy**2) / ((xx + yy) ** 2 + 1e-9)) ** 0.75


@cache
def _polar_maps(pose: tuple[float, float, float]) -> tuple[np.ndarray, np.ndarray]:
    radii = pose[0] * np.linspace(3, SIDE / 2 / MARGIN, RINGS)[:, None]
    places = radii * np.exp(2j * np.pi * np.arange(ANGLES) / ANGLES) + complex(CENTRE + pose[1], CENTRE + pose[2])
    return places.real.astype(np.float32), places.imag.astype(np.float32)


class _Shape:
    """The views of a pattern that matching needs."""

    def __init__(self, layers: np.ndarray) -> None:
        ink, extent = layers.astype(np.float32) / 255
        ink = np.sqrt(ink + 0.03)
        reach = _blur(cv2.dilate(extent, np.ones((7, 7), np.uint8)), 1.5)
        fine = _strokes(ink, 0.8, 2.5)
        incoherence = _incoherence(fine)
        self.inside = extent
        self.marks = _strokes(ink, 1.0, 3) * reach * incoherence  # to find the rotation
        self.rough = _strokes(ink, 1.3, 4) * reach * incoherence**0.6  # to refine the fit
        self.fine = fine * incoherence  # to score it

    def spectrum(self, pose: tuple[float, float, float] = (1.0, 0.0, 0.0)) -> np.ndarray:
        """Of each ring around the centre, scaled so that products of two give correlations."""
        rings = cv2.remap(self.marks, *_polar_maps(pose), cv2.INTER_LINEAR)
        rings = (rings - 0.7 * rings.mean(axis=1, keepdims=True)) * np.linspace(0.4, 1, RINGS)[:, None]
        return np.fft.rfft(rings / (np.linalg.norm(rings) + 1e-6)).astype(np.complex64)


def _without_rings(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    rings = np.hypot(*np.mgrid[:SIDE, :SIDE] - CENTRE).astype(int).ravel()
    means = np.bincount(rings, (values * weights).ravel()) / (np.bincount(rings, weights.ravel()) + 1e-3)
    return values - means[rings].reshape(SIDE, SIDE)


def _peak(first: np.ndarray, second: np.ndarray) -> float:
    """The correlation that is lost when one image slides by a letter or two. Any two lines of text keep some."""
    padded = np.pad(second / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-6), SLIDES.max()).astype(np.float32)
    around = cv2.matchTemplate(padded, first.astype(np.float32), cv2.TM_CCORR)
    middle = SLIDES.max()
    kept = max(0.0, around[middle + SLIDES[..., 0], middle + SLIDES[..., 1]].mean(axis=1).max())
    return float((around[middle, middle] - kept) / (1 - kept))


def _fit(known: _Shape, found: _Shape, pose: tuple[float, float, float], turn: float) -> float:
    """The correlation of two stamps after the affine fit that starts from a pose and a rotation."""
    matrix = cv2.getRotationMatrix2D((CENTRE, CENTRE), -turn, pose[0]).astype(np.float32)
    matrix[:, 2] += pose[1:]
    try:
        stop = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 1e-3
        fitted = cv2.findTransformECC(known.rough, found.rough, matrix.copy(), cv2.MOTION_AFFINE, stop, None, 1)[1]
    except cv2.error:  # the two have nothing in common
        return 0.0
    long, short = np.linalg.svd(fitted[:, :2], compute_uv=False)
    if long < 1.15 * short:
        matrix = fitted
    fine, inside = (
        cv2.warpAffine(layer, matrix, (SIDE, SIDE), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
        for layer in (found.fine, found.inside)
    )
    weights = (inside + known.inside) / 2
    first, second = (_without_rings(values, weights) * np.sqrt(weights) for values in (known.fine, fine))
    correlation = _peak(first, second)
    # Two small or narrow stamps agree by chance more easily.
    return max(0.0, float(correlation * min(1.0, 2 * min(inside.mean(), known.inside.mean())) ** 0.25))


class Gallery:
    """Known stamps, each with a name. Several may share one."""

    def __init__(self, names: Sequence[str] = (), patterns: Sequence[np.ndarray] | np.ndarray = ()) -> None:
        self.names: list[str] = []
        self._shapes: list[_Shape] = []
        self._spectra: list[np.ndarray] = []
        for name, layers in zip(names, patterns, strict=True):
            self.add(name, layers)

    def add(self, name: str, layers: np.ndarray) -> None:
        self.names.append(name)
        self._shapes.append(_Shape(layers))
        self._spectra.append(self._shapes[-1].spectrum().conj())

    def similarities(self, layers: np.ndarray) -> np.ndarray:
        """From 0 to 1 for each known stamp; 0 for those that miss the shortlist."""
        scores, found = np.zeros(len(self.names)), _Shape(layers)
        if not self.names:
            return scores
        posed = np.stack([found.spectrum(pose) for pose in POSES])
        products = np.stack(self._spectra).transpose(2, 0, 1) @ posed.transpose(2, 1, 0)
        rough = np.fft.irfft(products.transpose(1, 2, 0), ANGLES)
        for index in np.argsort(-rough.max(axis=(1, 2)))[:SHORTLIST]:
            by_turn = rough[index].max(axis=0)
            peaks = np.flatnonzero((by_turn >= np.roll(by_turn, 1)) & (by_turn >= np.roll(by_turn, -1)))
            scores[index] = max(
                _fit(self._shapes[index], found, POSES[rough[index, :, turn].argmax()], 360 * turn / ANGLES)
                for turn in peaks[np.argsort(-by_turn[peaks])[:2]]
            )
        return scores

    def name(self, layers: np.ndarray, least: float = LEAST_SIMILARITY) -> str:
        scores = self.similarities(layers)
        return self.names[scores.argmax()] if scores.max(initial=0) >= least else UNKNOWN_STAMP


def group_patterns(patterns: Sequence[np.ndarray], least: float = LINK_THRESHOLD) -> list[list[int]]:
    """Indices of stamps that are alike, the largest group first. Give the clearest impressions first.

    Each is compared with a few members of every group so far, and unites the groups that it is like.
    """
    gallery, owners = Gallery(), list[int]()
    groups: dict[int, list[int]] = {}
    for index, layers in enumerate(patterns):
        linked = {owners[known] for known in np.flatnonzero(gallery.similarities(layers) >= least)}
        first = min(linked, default=index)
        groups[first] = sorted([index, *(member for owner in linked for member in groups.pop(owner))])
        owners = [first if owner in linked else owner for owner in owners]
        if len(linked) > 1 or len(groups[first]) <= REPRESENTATIVES:
            gallery.add("", layers)
            owners.append(first)
    return sorted(groups.values(), key=lambda members: (-len(members), members[0]))
