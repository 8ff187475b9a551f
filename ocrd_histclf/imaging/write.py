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
    content = io.BytesIO()
    options: dict[str, Any] = {"dpi": dpi} if dpi else {}
    if suffix != ".png":
        Image.fromarray(pixels).save(content, "jpeg", quality=quality, **options)
        return content.getvalue()
    if pixels.dtype == bool:
        Image.fromarray(pixels).save(content, "png", compress_type=zlib.Z_RLE)
        plain = content.getvalue()
    else:
        from imagecodecs import PNG, png_encode  # Pillow tries all filters on each row, which takes thrice as long

        plain = bytes(png_encode(np.ascontiguousarray(pixels), level=1, strategy=zlib.Z_RLE, filter=PNG.FILTER.UP))
    content = io.BytesIO()
    content.write(plain[:PNG_HEADER])
    putchunk(content, b"tEXt", f"Software\0{SOFTWARE}".encode())
    if dpi:
        putchunk(content, b"pHYs", struct.pack(">IIB", *(round(dots / 0.0254) for dots in dpi), 1))
    content.write(plain[PNG_HEADER:])
    return content.getvalue()


def for_browser(scan: Scan, quality: int) -> tuple[str, bytes]:
    """The suffix and the content of a file with all the scan's pixels: PNG if it is black and white, else JPEG."""
    if not scan.coloured and not cv2.countNonZero(cv2.inRange(scan.grey, 1, 254)):
        return ".png", cv2.imencode(".png", scan.grey, (cv2.IMWRITE_PNG_BILEVEL, 1))[1].tobytes()
    suffix = ".png" if max(scan.width, scan.height) > LARGEST_JPEG else ".jpg"
    return suffix, encode(scan.pixels, suffix, quality)
