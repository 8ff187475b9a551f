"""Ink, paper and scanner effects for rendered text. `amount` is 0 for none and 1 for an ordinary old book."""

from functools import cache

import cv2
import numpy as np

from ocrd_histclf.synthesis.fonts import BODY

TILE = 512


@cache
def _tile(grain: float) -> np.ndarray:
    white = np.random.default_rng(round(10 * grain)).standard_normal((TILE, TILE))
    frequencies = np.fft.fftfreq(TILE)[:, None] ** 2 + np.fft.rfftfreq(TILE) ** 2
    smooth = np.fft.irfft2(np.fft.rfft2(white) * np.exp(-2 * (np.pi * grain) ** 2 * frequencies))
    return np.tile((smooth / smooth.std()).astype(np.float32), (2, 2))


def noise(shape: tuple[int, ...], grain: float, rng: np.random.Generator) -> np.ndarray:
    """Noise of unit spread that is smooth over about `grain` pixels, cut from a seamless tile."""
    top, left = rng.integers(TILE, size=2)
    part = _tile(grain)[top : top + min(TILE, shape[0]), left : left + min(TILE, shape[1])]
    return cv2.copyMakeBorder(part, 0, shape[0] - part.shape[0], 0, shape[1] - part.shape[1], cv2.BORDER_WRAP)


def bend(ink: np.ndarray, bending: float, rng: np.random.Generator) -> np.ndarray:
    """Moves every point a little, so that no two copies of a letter are alike."""
    across = np.arange(ink.shape[1], dtype=np.float32) + bending * noise(ink.shape, 9, rng)
    down = np.arange(ink.shape[0], dtype=np.float32)[:, None] + bending * noise(ink.shape, 14, rng)
    return cv2.remap(ink, across, down, cv2.INTER_LINEAR)


def thin(ink: np.ndarray, share: float) -> np.ndarray:
    """Takes this share of its width from each stroke, on both sides. Hairlines stay as they are."""
    if not share:
        return ink
    depth = cv2.distanceTransform((ink > 0.3).astype(np.uint8), cv2.DIST_L2, 3)
    removed = share * (cv2.dilate(depth, np.ones((7, 7), np.uint8)) - 1).clip(0)
    return ink * (depth + 1 - 2 * removed.clip(max=0.5) - (removed - 0.5).clip(0)).clip(0, 1)


def roughen(ink: np.ndarray, amount: float, rng: np.random.Generator) -> np.ndarray:
    """Ink that spreads or starves, with ragged edges, gaps and specks. Thin strokes are never wiped out."""
    if not amount:
        return ink
    soft = cv2.GaussianBlur(ink, (0, 0), rng.uniform(0.6, 0.9 + 0.5 * amount))
    solid = float(np.mean(soft[ink > 0.5 * ink.max()])) if ink.any() else 1.0
    level = max(0.15, 0.62 + amount * rng.uniform(-0.35, 0.2)) * solid
    rough = noise(ink.shape, 1, rng) * rng.uniform(0.04, 0.26) + noise(ink.shape, 14, rng) * rng.uniform(0, 0.13)
    printed = np.clip((soft * (1 + amount * rough) - level) * (rng.uniform(1.6, 5) / solid) + 0.5, 0, 1)
    printed *= np.minimum(soft * 8, 1)
    specks = noise(ink.shape, 2, rng) > 4.6 - amount * rng.uniform(0, 1.5)
    return np.maximum(printed, specks * np.float32(rng.uniform(0.3, 0.9)))


def scan(ink: np.ndarray, size: tuple[int, int], amount: float, rng: np.random.Generator) -> np.ndarray:
    """The ink on stained paper with its back showing through, as a grey image of `size` (width, height)."""
    small = cv2.resize(ink, size, interpolation=cv2.INTER_AREA)
    if not amount:
        return cv2.convertScaleAbs(1 - small, alpha=255)
    between, scale = rng.uniform, size[1] / ink.shape[0]
    if rng.random() < 0.08 * amount:
        return np.where(small > 0.4, 0, 255).astype(np.uint8)
    paper = between(0.96 - 0.3 * min(amount, 1), 0.97) * (1 + amount * between(0, 0.04) * noise(small.shape, 30, rng))
    if rng.random() < 0.4:
        back = np.roll(small[:, ::-1], int(scale * between(-BODY, BODY) / 2), axis=0)
        paper *= 1 - amount * between(0.03, 0.25) * cv2.GaussianBlur(back, (0, 0), 1.5 * scale)
    darkness = between(1 - 0.45 * min(amount, 1), 0.97) * (1 + amount * between(0, 0.1) * noise(small.shape, 9, rng))
    grey = cv2.GaussianBlur(paper * (1 - darkness * small), (0, 0), 0.3 + amount * scale * between(0, 1.1) ** 2)
    grey += amount * between(0, 0.03) * noise(small.shape, 0.5, rng)
    pixels = cv2.convertScaleAbs(np.maximum(grey, 0), alpha=255)
    if rng.random() < 0.4 * amount:
        packed = cv2.imencode(".jpg", pixels, (cv2.IMWRITE_JPEG_QUALITY, int(between(25, 80))))[1]
        return cv2.imdecode(packed, cv2.IMREAD_GRAYSCALE)
    return pixels
