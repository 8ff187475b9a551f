"""Degradations of a real page: grey, bitonal, microfilm, half size, photographed, or with a banner."""

from collections.abc import Callable

import cv2
import numpy as np

from ocrd_histclf.domain import Scan


def _grey(scan: Scan, _: np.random.Generator) -> np.ndarray:
    return scan.grey


def _bitonal(scan: Scan, _: np.random.Generator) -> np.ndarray:
    window = max(scan.width, scan.height) // 25 | 1
    levelled = cv2.divide(scan.grey, cv2.blur(scan.grey, (window, window)), scale=200)
    return cv2.threshold(np.minimum(levelled, 200), 0, 255, cv2.THRESH_OTSU)[1]


def _microfilm(scan: Scan, random: np.random.Generator) -> np.ndarray:
    """Soft focus, hard contrast, grain, scratches and a black frame."""
    soft = cv2.GaussianBlur(scan.grey, (0, 0), max(0.5, max(scan.width, scan.height) / 2500))
    dark, paper = np.percentile(soft[::4, ::4], (2, 60))
    curve = 20 + 215 / (1 + np.exp(-7 * ((np.arange(256) - dark) / max(paper - dark, 20) - 0.55)))
    film = curve.astype(np.float32)[soft] + 8 * random.standard_normal(soft.shape, np.float32)
    film[:, random.integers(scan.width, size=6)] *= 0.5
    frame = max(scan.width, scan.height) // 25
    return np.pad(film.clip(0, 255).astype(np.uint8), frame, constant_values=12)


def _half(scan: Scan, _: np.random.Generator) -> np.ndarray:
    return scan.scaled(0.5, colour=scan.coloured)


def _photograph(scan: Scan, random: np.random.Generator) -> np.ndarray:
    """The middle of the page, from an angle and under uneven light."""
    width, height = max(1, round(0.7 * scan.width)), max(1, round(0.5 * scan.height))
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
    seen = (corners * (0.7, 0.5) + (0.15, 0.22) + random.uniform(-0.02, 0.02, (4, 2))) * (scan.width, scan.height)
    matrix = cv2.getPerspectiveTransform(seen.astype(np.float32), (corners * (width, height)).astype(np.float32))
    light = cv2.resize(
        random.uniform(0.65, 1.05, (2, 2, 1)).astype(np.float32) * np.array([1, 0.95, 0.85], np.float32),
        (width, height),
    )
    return (cv2.warpPerspective(scan.rgb, matrix, (width, height)) * light).clip(0, 255).astype(np.uint8)


def _banner(scan: Scan, _: np.random.Generator) -> np.ndarray:
    strip = np.full((max(2, scan.width // 11), scan.width, 3), 255, np.uint8)
    lines = "Digitised by the State and University Library, 2019", "Shelf mark MS 1784 - Public Domain Mark 1.0"
    for row, text in enumerate(lines):
        corner = scan.width // 20, len(strip) * (2 + 2 * row) // 5
        cv2.putText(
            strip, text, corner, cv2.FONT_HERSHEY_SIMPLEX, scan.width / 1300, (20, 40, 90), 1 + scan.width // 900
        )
    return np.vstack([scan.rgb, strip])


DEGRADATIONS: dict[str, Callable[[Scan, np.random.Generator], np.ndarray]] = {
    "grey": _grey,
    "bitonal": _bitonal,
    "microfilm": _microfilm,
    "half": _half,
    "photograph": _photograph,
    "banner": _banner,
}


def degrade(scan: Scan, kind: str, seed: int = 0) -> Scan:
    return Scan(DEGRADATIONS[kind](scan, np.random.default_rng(seed)))
