"""Run-length smoothing (RLSA): blocks of a page, and the features that tell their kinds apart."""

import cv2
import numpy as np

from ocrd_histclf.kits.ink import Components, Ink, box_kernel

FEATURES = (
    *("height", "width", "aspect", "ink", "filled", "run_across", "run_down"),
    *("parts", "largest_part", "letters", "tone", "tone_spread", "x", "y", "margin"),
)


def fill_runs(mask: np.ndarray, across: float = 0, down: float = 0) -> np.ndarray:
    """Fill the white runs between ink that are shorter than `across` pixels in a row, or `down` in a column."""
    kernel = box_kernel(across, down)
    y, x = (side // 2 + 1 for side in kernel.shape)
    padded = cv2.copyMakeBorder(mask, y, y, x, x, cv2.BORDER_CONSTANT, value=0)
    return cv2.morphologyEx(padded, cv2.MORPH_CLOSE, kernel)[y:-y, x:-x]


def long_runs(mask: np.ndarray, across: float = 0, down: float = 0) -> np.ndarray:
    """Keep what has room for a box of `across` by `down` pixels."""
    return cv2.morphologyEx(mask, cv2.MORPH_OPEN, box_kernel(across, down), borderType=cv2.BORDER_REPLICATE)


def find_blocks(ink: Ink, leading: float = 0) -> Components:
    """Smooth across and down, keep what both fill, and close the gaps between words.

    A block of text is a line or a few. With `leading`, in letter heights, lines that close join into paragraphs.
    """
    size = max(ink.components.writing_size, 4)
    marks = ink.components.mask(ink.components.area >= 0.04 * size**2)
    both = fill_runs(marks, across=10 * size) & fill_runs(marks, down=12 * size)
    return Components(fill_runs(fill_runs(both, across=1.5 * size), down=leading * size))


def block_features(ink: Ink, blocks: Components) -> np.ndarray:
    """One row of FEATURES for each block. Lengths are logarithms of letter heights, so resolution does not matter."""
    parts, size = ink.components, max(ink.components.writing_size, 4)
    inked = np.flatnonzero(ink.mask)
    owners = blocks.labels.ravel()[inked]

    def total(values: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(owners, values, len(blocks) + 1)[1:]

    pixels, area = np.maximum(total(), 1), blocks.width * blocks.height
    runs = [np.maximum(total(np.roll(ink.mask, 1, axis).ravel()[inked] == 0), 1) for axis in (1, 0)]
    part = parts.labels.ravel()[inked] - 1
    largest = np.zeros(len(blocks) + 1, parts.area.dtype)
    np.maximum.at(largest, owners, parts.area[part])
    letters = parts.letterlike & (parts.height > size / 2) & (parts.height < 2.5 * size)
    tones = ink.grey.ravel()[inked] / max(float(np.median(ink.grey[::4, ::4])), 1)
    tone = total(tones) / pixels
    extents = blocks.boxes / np.tile(ink.mask.shape[::-1], 2)
    ratios = [blocks.height / size, blocks.width / size, blocks.width / blocks.height]
    columns = [
        *np.log(ratios),
        pixels / area,
        blocks.area / area,
        *np.log(pixels / np.array(runs) / size),
        np.log1p(total(1 / parts.area[part])),
        np.minimum(largest[1:] / pixels, 1),
        total(letters[part]) / pixels,
        tone,
        np.sqrt(np.maximum(total(tones**2) / pixels - tone**2, 0)),
        *((extents[:, :2] + extents[:, 2:]) / 2).T,
        np.minimum(extents[:, :2], 1 - extents[:, 2:]).min(axis=1),
    ]
    return np.stack(columns, axis=1).astype(np.float32)
