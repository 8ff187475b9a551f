"""The one image reader: whatever the file holds becomes 8-bit grey or RGB."""

import io
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from ocrd_histclf.api import InputError
from ocrd_histclf.domain import PageSource, Scan

MAX_PIXELS = 250_000_000
FORMATS = ("JPEG", "PNG", "TIFF", "JPEG2000", "WEBP", "BMP", "GIF", "PPM")
SUFFIXES = frozenset(
    (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".jp2", ".j2k", ".jpx", ".webp", ".bmp", ".gif", ".pbm", ".pgm", ".ppm")
)
Image.MAX_IMAGE_PIXELS = None


def read_scan(source: Path | PageSource | bytes, *, grey: bool = False) -> Scan:
    """The page, turned as its EXIF tag says. `grey` drops the colour, which is quicker."""
    if isinstance(source, PageSource):
        origin, frame = source.path, source.frame
    else:
        origin, frame = source, None
    with _opened(origin) as file:
        image = Image.open(file, formats=FORMATS)
        if frame:
            image.seek(frame)
        image = ImageOps.exif_transpose(image)
        return Scan(np.asarray(image.convert("L" if grey or image.mode in ("1", "L") else "RGB")))


def count_frames(path: Path) -> int:
    with _opened(path) as file:
        image = Image.open(file, formats=FORMATS)
        return image.n_frames if image.format == "TIFF" else 1


@contextmanager
def _opened(origin: Path | bytes) -> Iterator[BinaryIO]:
    name = "the image" if isinstance(origin, bytes) else origin
    try:
        with io.BytesIO(origin) if isinstance(origin, bytes) else Path(origin).open("rb") as file:
            with warnings.catch_warnings(action="ignore"):
                yield file
    except UnidentifiedImageError as error:
        raise InputError(f"{name} is not an image in a known format") from error
    except (OSError, ValueError, SyntaxError, EOFError, struct.error) as error:
        raise InputError(f"{name} cannot be read: {error}") from error
