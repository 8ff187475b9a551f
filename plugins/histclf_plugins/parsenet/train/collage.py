"""Pages pasted together from true ones: close columns, titles in frames and pictures, which are rare in books."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from histclf_plugins.parsenet.train.examples import LayoutPage
from ocrd_histclf.domain import Region
from ocrd_histclf.domain.geometry import moved, rectangle, thickness

SIDE = 1300
Clipping = tuple[np.ndarray, Region]
"""Ink on white, and its layout in the same pixels."""


def columns(page: LayoutPage) -> list[Region]:
    """The regions that are plain columns: several lines, most of them as wide as the region."""

    def is_column(region: Region) -> bool:
        widths = np.array([np.ptp(line.outline[:, 0]) for line in region.lines])
        whole = np.ptp(np.vstack([line.outline for line in region.lines])[:, 0])
        return bool(np.median(widths) > max(0.85 * whole, 6 * page.thickness))

    return [region for region in page.regions if page.complete and len(region.lines) >= 6 and is_column(region)]


class _Canvas:
    def __init__(self) -> None:
        self.pixels, self.regions = np.full((SIDE, SIDE), 255, np.uint8), list[Region]()

    def paste(self, clipping: Clipping, x: float, y: float) -> float:
        """Returns the y of the clipping's lower edge."""
        x, y, ink = int(x), int(y), clipping[0]
        place = self.pixels[y : y + len(ink), x : x + ink.shape[1]]
        np.minimum(place, ink[: len(place), : place.shape[1]], out=place)
        self.regions.append(moved(clipping[1], np.array([[1, 0, x], [0, 1, y]])))
        return y + len(ink)


def collage(texts: Sequence[LayoutPage], pictures: Sequence[np.ndarray], rng: np.random.Generator) -> LayoutPage:
    """A newspaper or a title page, mostly from the first of `texts`."""
    canvas = _Canvas()
    size = (_title_page if rng.random() < 0.5 else _newspaper)(canvas, texts, pictures, rng)
    return LayoutPage((canvas.pixels * rng.uniform(0.6, 1)).astype(np.uint8), tuple(canvas.regions), size)


def _newspaper(
    canvas: _Canvas, texts: Sequence[LayoutPage], pictures: Sequence[np.ndarray], rng: np.random.Generator
) -> float:
    size = texts[0].thickness
    top = rng.uniform(1, 4) * size
    if rng.random() < 0.35:
        ruler = _ruler(int(size * rng.uniform(2, 6)), rng), Region("", rectangle(0, 0, 1, 1), "other")
        top = canvas.paste(ruler, rng.uniform(0, 0.3 * SIDE), top) + size
    for page in texts[1:]:
        headline = _line(page, rng.uniform(1, 4), SIDE, rng)
        top = canvas.paste(headline, rng.uniform(0, 0.3 * SIDE), top) + rng.uniform(0, 1) * size
    cuttings = [_cut(texts[0], column, 1.0) for column in columns(texts[0])[:3]]
    ruled, x = rng.random() < 0.55, rng.uniform(0, 4) * size
    gap = size * (rng.uniform(0.15, 1.0) if ruled else rng.uniform(0.4, 1.4))
    while x < SIDE:
        clipping = cuttings[rng.integers(len(cuttings))]
        width, y = clipping[0].shape[1], top + rng.choice([0, rng.uniform(0, size)])
        while y < SIDE:
            piece = _picture(pictures, width, rng) if pictures and rng.random() < 0.2 else clipping
            y = canvas.paste(piece, x, y) + rng.uniform(0, 1.5) * size
        x += width + gap
        if ruled:
            ends = [(int(x - gap / 2 + rng.uniform(-1, 1)), int(end)) for end in (top, SIDE)]
            cv2.line(canvas.pixels, *ends, int(rng.integers(20, 130)), int(rng.integers(1, 3)), cv2.LINE_AA)
    return size


def _title_page(
    canvas: _Canvas, texts: Sequence[LayoutPage], pictures: Sequence[np.ndarray], rng: np.random.Generator
) -> float:
    """Centred lines of many sizes, mostly in a frame."""
    size, left, top = texts[0].thickness, int(rng.uniform(0.15, 0.33) * SIDE), int(rng.uniform(0.05, 0.2) * SIDE)
    right, bottom = SIDE - left, SIDE - top
    if pictures and rng.random() < 0.7:
        canvas.pixels[:] = cv2.resize(_picture(pictures, SIDE, rng)[0], (SIDE, SIDE))
        canvas.pixels[top:bottom, left:right] = 255
        sides = (0, 0, SIDE, top), (0, bottom, SIDE, SIDE), (0, 0, left, SIDE), (right, 0, SIDE, SIDE)
        canvas.regions += [Region("", rectangle(*side), "image") for side in sides]
    y = top + rng.uniform(0, 2) * size
    while True:
        page, large = texts[int(rng.integers(len(texts))) * (rng.random() < 0.3)], rng.random() < 0.35
        zoom, leading = rng.uniform(1.5, 4) if large else rng.uniform(0.7, 1.2), rng.uniform(0, 0.5) * size
        for _ in range(1 if large else rng.integers(1, 6)):
            clipping = _line(page, zoom, int((right - left) * min(0.96, rng.uniform(0.15, 1.5))), rng)
            if y + len(clipping[0]) > bottom:
                return size * rng.uniform(1, 2)
            y = canvas.paste(clipping, (SIDE - clipping[0].shape[1]) / 2, y) + leading
        y += rng.exponential(0.7) * size


def _line(page: LayoutPage, zoom: float, longest: int, rng: np.random.Generator) -> Clipping:
    """The beginning of one of a page's lines, at times as pale as a rubric."""
    column = columns(page)[0]
    pixels, region = _cut(page, replace(column, lines=(column.lines[rng.integers(len(column.lines))],)), zoom)
    corner, (line,) = np.array([longest, SIDE], np.float32), region.lines
    baseline = None if line.baseline is None else np.minimum(line.baseline, corner)
    line = replace(line, outline=np.minimum(line.outline, corner), baseline=baseline)
    darkness = rng.uniform(0.5, 1) if rng.random() < 0.2 else rng.uniform(1, 1 + zoom / 5)
    pixels = 255 - cv2.convertScaleAbs(255 - pixels[:, :longest], alpha=darkness)
    return pixels, replace(region, outline=np.minimum(region.outline, corner), lines=(line,))


def _cut(page: LayoutPage, region: Region, zoom: float) -> Clipping:
    """A region's lines, levelled and enlarged, with their paper made white."""
    longest = max(region.lines, key=lambda line: np.ptp(line.outline[:, 0]))
    angle = (cv2.minAreaRect(longest.outline)[2] + 45) % 90 - 45
    matrix = cv2.getRotationMatrix2D((0, 0), angle, zoom)
    points = np.vstack([line.outline for line in moved(region, matrix).lines])
    matrix[:, 2] -= points.min(axis=0)
    width, height = np.ptp(points, axis=0).astype(int) + 1
    region = replace(moved(region, matrix), outline=rectangle(0, 0, width, height))
    pixels = cv2.warpAffine(page.pixels, matrix, (width, height), flags=cv2.INTER_CUBIC, borderValue=255)
    inside = np.zeros_like(pixels)
    for line in region.lines:
        cv2.fillPoly(inside, [np.int32(line.outline)], 1)
    inside = cv2.dilate(inside, np.ones((1 + int(thickness(longest.outline) / 3), 1), np.uint8))
    paper = max(float(np.percentile(pixels[inside > 0], 60)), 1.0)
    return np.where(inside, cv2.convertScaleAbs(pixels, alpha=255 / paper), np.uint8(255)), region


def _picture(pictures: Sequence[np.ndarray], width: int, rng: np.random.Generator) -> Clipping:
    source = pictures[int(rng.integers(len(pictures)))]
    height = max(1, int(width * min(len(source) / source.shape[1], 1.3) * rng.uniform(0.6, 1)))
    pixels = cv2.resize(source, (width, height), interpolation=cv2.INTER_AREA)
    return cv2.normalize(pixels, None, 0, 255, cv2.NORM_MINMAX), Region("", rectangle(0, 0, width, height), "image")


def _ruler(height: int, rng: np.random.Generator) -> np.ndarray:
    """A scale as photographers lay it beside a book: numbers, with ticks or grey patches."""
    ruler, unit = np.full((height, SIDE), rng.integers(170, 256), np.uint8), int(height * rng.uniform(0.5, 1.5))
    font, size, patches = int(rng.integers(5)), height / rng.uniform(70, 130), rng.random() < 0.3
    for number, x in enumerate(range(0, SIDE, unit)):
        cv2.putText(ruler, str(number), (x - unit // 10, int(0.85 * height)), font, size, 20, 1, cv2.LINE_AA)
        if patches:
            ruler[: height // 2, x : x + unit] = rng.integers(256)
        for tick in range(0 if patches else 10):
            ruler[: height // (5 if tick % 5 else 3), x + tick * unit // 10 :][:, :1] = 20
    return 255 - ruler if rng.random() < 0.4 else ruler


def pictures_on(page: LayoutPage) -> list[np.ndarray]:
    """The marked pictures of a page or, on a page with no layout at all, its middle if that is busy."""
    height, width = page.pixels.shape
    boxes = [cv2.boundingRect(np.int32(r.outline).clip(0)) for r in page.regions if r.is_picture]
    if not page.regions:
        boxes = [(width // 5, height // 5, 3 * width // 5, 3 * height // 5)]
    written = np.zeros_like(page.pixels)
    cv2.fillPoly(written, [np.int32(line.outline) for line in page.lines if boxes], 1)
    windows = [np.s_[y : y + h, x : x + w] for x, y, w, h in boxes]
    crops = [page.pixels[window] for window in windows if written[window].sum() <= 0.05 * written[window].size]
    return [crop for crop in crops if min(crop.shape) > 6 * page.thickness and crop.std() > 30]
