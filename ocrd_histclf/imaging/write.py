"""Pixels as the contents of a file."""

import io
import struct
import zlib
from typing import Any

import cv2
import numpy as np
from PIL import Image
from PIL.PngImagePlugin import putchunk

from ocrd_histclf import SOFTWARE
from ocrd_histclf.domain import Scan

LARGEST_JPEG = 65_500

PNG_HEADER = 33
"""The bytes of the signature and the first chunk."""


def encode(pixels: np.ndarray, suffix: str, quality: int = 85, dpi: tuple[float, float] | None = None) -> bytes:
    """Boolean (true for white), grey or RGB pixels as `.png`, which is signed as ours, or as `.jpg`."""
    if suffix == ".png":
        return _signed(_png(pixels), dpi)
    options: dict[str, Any] = {"dpi": dpi} if dpi else {}
    return _by_pillow(pixels, "jpeg", quality=quality, **options)


def _by_pillow(pixels: np.ndarray, kind: str, **options: Any) -> bytes:
    content = io.BytesIO()
    Image.fromarray(pixels).save(content, kind, **options)
    return content.getvalue()


def _png(pixels: np.ndarray) -> bytes:
    if pixels.dtype == bool:
        return _by_pillow(pixels, "png", compress_type=zlib.Z_RLE)
    from imagecodecs import PNG, png_encode  # Pillow tries all filters on each row, which takes thrice as long

    return bytes(png_encode(np.ascontiguousarray(pixels), level=1, strategy=zlib.Z_RLE, filter=PNG.FILTER.UP))


def _signed(png: bytes, dpi: tuple[float, float] | None) -> bytes:
    """With our name and the resolution after its header."""
    chunks = io.BytesIO()
    putchunk(chunks, b"tEXt", f"Software\0{SOFTWARE}".encode())
    if dpi:
        putchunk(chunks, b"pHYs", struct.pack(">IIB", *(round(dots / 0.0254) for dots in dpi), 1))
    return png[:PNG_HEADER] + chunks.getvalue() + png[PNG_HEADER:]


def for_browser(scan: Scan, quality: int) -> tuple[str, bytes]:
    """The suffix and the content of a file with all the scan's pixels: PNG if it is black and white, else JPEG."""
    if not scan.coloured and not cv2.countNonZero(cv2.inRange(scan.grey, 1, 254)):
        return ".png", cv2.imencode(".png", scan.grey, (cv2.IMWRITE_PNG_BILEVEL, 1))[1].tobytes()
    suffix = ".png" if max(scan.width, scan.height) > LARGEST_JPEG else ".jpg"
    return suffix, encode(scan.pixels, suffix, quality)
