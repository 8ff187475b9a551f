"""A user's folder of named stamps: NAME.png, or NAME/ with several pictures. Each is a cut-out or a whole page."""

import unicodedata
from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import numpy as np

from ocrd_histclf.api import InputError
from ocrd_histclf.domain import Points, Scan, Stamp
from ocrd_histclf.domain.geometry import rectangle
from ocrd_histclf.imaging.read import SUFFIXES, read_scan
from ocrd_histclf.kits.ink import ink_mask
from ocrd_histclf.kits.stamps.matching import Gallery, pattern

Find = Callable[[Scan], Sequence[Stamp]]
CUT_OUT, CANVAS = 256, 1280
"""A cut-out is laid at this size on a canvas of this size, so that a finder sees a stamp as it would on a page."""


def list_examples(folder: Path) -> list[tuple[str, Path]]:
    """Each example's name and file. Fails now on one that cannot be read, not later on every page."""
    found = []
    for path in sorted(folder.rglob("*")):
        parts = path.relative_to(folder).parts
        if path.suffix.lower() in SUFFIXES and not any(part.startswith((".", "__MACOSX")) for part in parts):
            read_scan(path)
            found.append((unicodedata.normalize("NFC", parts[0] if len(parts) > 1 else path.stem).strip(), path))
    if not found:
        raise InputError(f"{folder} is not a folder of example stamps: it should hold NAME.png, or NAME/ with images")
    return found


def read_examples(examples: Sequence[tuple[str, Path]], find: Find) -> Gallery:
    patterns = [pattern(*_locate(read_scan(path), find)) for _, path in examples]
    return Gallery([name for name, _ in examples], np.stack(patterns))


def _locate(scan: Scan, find: Find) -> tuple[Scan, Points]:
    """The stamp that the picture is of. If the finder sees none, all its ink is taken for one."""
    picture = scan.scaled(CUT_OUT / max(scan.width, scan.height), colour=True)
    height, width = picture.shape[:2]
    start = (CANVAS - CUT_OUT) // 2
    pixels = np.full((CANVAS, CANVAS, 3), np.percentile(picture, 70, axis=(0, 1)), np.uint8)
    pixels[start : start + height, start : start + width] = picture
    canvas = Scan(pixels)
    for source, least in ((canvas, 0.4 * CUT_OUT), (scan, 0)):
        if stamps := [stamp for stamp in find(source) if np.ptp(stamp.outline, axis=0).max() > least]:
            return source, max(stamps, key=lambda stamp: stamp.confidence).outline
    ink = cv2.findNonZero(ink_mask(Scan(picture).grey, CUT_OUT / 5))
    outline = rectangle(0, 0, width, height) if ink is None else cv2.convexHull(ink).reshape(-1, 2)
    return canvas, (outline + start).astype(np.float32)
