"""A page's scan for the browser: whole, or as the tiles of a Deep Zoom pyramid."""

import math
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from threading import Lock

import cv2
import numpy as np

from ocrd_histclf.formats.layout import read_layout
from ocrd_histclf.imaging.read import read_scan
from ocrd_histclf.imaging.write import encode
from ocrd_histclf.pipeline.workspace.state import IMAGE, PAGE
from ocrd_histclf.review.views import NotFound, Stored
from ocrd_histclf.runtime.files import file_version, inside

TILE = 512
QUALITY = 90
_decoding = Lock()
"""A viewer asks for many tiles at once, and the scan is to be decoded only once."""


def is_readable(path: Path, roots: Sequence[Path]) -> bool:
    return any(path.resolve().is_relative_to(root.resolve()) for root in roots) and path.is_file()


def find_image(stored: Stored, key: str, roots: Sequence[Path]) -> tuple[Path, str | None]:
    """The scan or, with the reason, the largest picture of it that lies in one of `roots`."""
    state = stored.state(key)
    scan = stored.folder / state["files"][IMAGE]
    if is_readable(scan, roots):
        return scan, None
    reason = "The scan is missing."
    if scan.is_symlink():
        reason = (
            f"The scan is a link out of the folder. To see it, start the review with --images {scan.readlink().parent}"
        )
    for name in filter(None, map(state["summary"].get, ("preview", "picture", "thumbnail"))):
        if is_readable(stored.folder / name, roots):
            return stored.folder / name, reason
    raise NotFound(reason)


def _pyramid(stored: Stored, key: str, roots: Sequence[Path]) -> list[np.ndarray]:
    path, reduced = find_image(stored, key, roots)
    layout = inside(stored.folder, stored.folder / stored.state(key)["files"][PAGE]) if reduced else None
    with _decoding:
        return _levels(path, layout, *file_version(path))


@lru_cache(3)
def _levels(path: Path, layout: Path | None, *version: int) -> list[np.ndarray]:
    """From one pixel to the whole image. With `layout`, the image is first enlarged to that page's size."""
    levels = [read_scan(path).pixels]
    if layout:
        page = read_layout(layout, words=False)
        levels = [cv2.resize(levels[0], (page.width, page.height))]
    while max(levels[0].shape[:2]) > 1:
        height, width = (math.ceil(side / 2) for side in levels[0].shape[:2])
        # OpenCV halves even sizes several times faster.
        even = cv2.copyMakeBorder(levels[0], 0, levels[0].shape[0] % 2, 0, levels[0].shape[1] % 2, cv2.BORDER_REPLICATE)
        levels.insert(0, cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA))
    return levels


def tile(stored: Stored, key: str, roots: Sequence[Path], level: int, column: int, row: int, suffix: str) -> bytes:
    levels = _pyramid(stored, key, roots)
    if level < len(levels):
        pixels = levels[level][row * TILE : (row + 1) * TILE, column * TILE : (column + 1) * TILE]
        if pixels.size:
            return encode(np.ascontiguousarray(pixels), suffix, QUALITY)
    raise NotFound("there is no such tile")


def whole_image(stored: Stored, key: str, roots: Sequence[Path]) -> bytes:
    return encode(_pyramid(stored, key, roots)[-1], ".jpg", QUALITY)
