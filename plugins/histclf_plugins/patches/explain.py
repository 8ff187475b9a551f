"""Draws why a page got its labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ocrd_histclf.domain import Classification, Scan
from ocrd_histclf.domain.classification import NO_VOTE
from ocrd_histclf.domain.geometry import rectangle

SIDE = 1400
EXAMPLES = 3
PANEL_WIDTH, ROW_HEIGHT, THUMB = 660, 170, (208, 104)
BLUE, ORANGE = (20, 90, 200), np.array([255, 110, 0])


@dataclass(frozen=True)
class DrawnPatch:
    matrix: np.ndarray
    """From the patch to the page."""
    size: Sequence[int]
    attention: np.ndarray

    def outline(self, scale: float) -> np.ndarray:
        corners = rectangle(0, 0, self.size[1], self.size[0])
        return (corners @ self.matrix[:, :2].T + self.matrix[:, 2]) * scale


def draw(
    scan: Scan, patches: Sequence[DrawnPatch], answer: Classification, support: Mapping[str, np.ndarray]
) -> np.ndarray:
    """`support` gives, for each task, the indices of the patches with the most confident first."""
    scale = SIDE / max(scan.width, scan.height)
    page = _with_attention(scan.scaled(scale, colour=True), patches, scale)
    height = max(page.shape[0], ROW_HEIGHT * max(1, len(support)))
    canvas = Image.new("RGB", (page.shape[1] + PANEL_WIDTH, height), "white")
    canvas.paste(Image.fromarray(page))
    pen, font, left = ImageDraw.Draw(canvas), ImageFont.load_default(18), page.shape[1] + 10
    if not support:
        pen.text((left, 10), f"No vote: {NO_VOTE[answer.no_vote or 'blank']}.", "black", font)
    for row, (task, order) in enumerate(support.items()):
        top = row * ROW_HEIGHT + 8
        pen.text((left, top), _caption(task, answer), "black", font)
        for column, index in enumerate(order[:EXAMPLES]):
            patch, corner = patches[index], (left + column * (THUMB[0] + 6), top + 48)
            outline = patch.outline(scale)
            canvas.paste(_thumbnail(scan, patch), corner)
            pen.polygon(outline.ravel().tolist(), outline=BLUE, width=2)
            for place in (corner, tuple(outline[0])):
                pen.text(place, str(index + 1), "white", font, stroke_width=3, stroke_fill=BLUE)
    return np.asarray(canvas)


def _with_attention(page: np.ndarray, patches: Sequence[DrawnPatch], scale: float) -> np.ndarray:
    heat = np.zeros(page.shape[:2], np.float32)
    for patch in patches:
        weights = cv2.resize(patch.attention / patch.attention.max(), tuple(patch.size[::-1]))
        heat = np.maximum(heat, cv2.warpAffine(weights, patch.matrix * scale, heat.shape[::-1]))
    share = 0.6 * heat[..., None]
    return (page * (1 - share) + ORANGE * share).astype(np.uint8)


def _thumbnail(scan: Scan, patch: DrawnPatch) -> Image.Image:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    pixels, shrink = scan.level(1 / np.hypot(*patch.matrix[0, :2]), colour=True)
    height, width = patch.size
    cutout = cv2.warpAffine(pixels, patch.matrix * shrink, (min(width, 5 * height), height), flags=flags)
    image = Image.fromarray(cutout)
    image.thumbnail(THUMB)
    return image


def _caption(task: str, answer: Classification) -> str:
    if task == "date" and (date := answer.date):
        return f"date: {date.year} ({date.not_before}-{date.not_after})\n{date.reason or ''}"
    verdict = answer.labels[task]
    label = verdict.label or f"withheld, perhaps {next(iter(verdict.candidates))}"
    return f"{task}: {label} ({verdict.confidence:.2f})\n{verdict.reason or ''}"
