"""Pixels as the contents of a file."""

import io
import zlib
from typing import Any

import cv2
import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from ocrd_histclf import SOFTWARE
from ocrd_histclf.domain import Scan

LARGEST_JPEG = 65_500


def encode(pixels: np.ndarray, suffix: str, quality: int = 85, dpi: tuple[float, float] | None = None) -> bytes:
    """Boolean (true for white), grey or RGB pixels as `.png`, which is signed as ours, or as `.jpg`."""
    content, signature = io.BytesIO(), PngInfo()
    signature.add_text("Software", SOFTWARE)
    options: dict[str, Any] = {"dpi": dpi} if dpi else {}
    if suffix == ".png":
        Image.fromarray(pixels).save(content, "png", compress_type=zlib.Z_RLE, pnginfo=signature, **options)
    else:
        Image.fromarray(pixels).save(content, "jpeg", quality=quality, **options)
    return content.getvalue()


def for_browser(scan: Scan, quality: int) -> tuple[str, bytes]:
    """The suffix and the content of a file with all the scan's pixels: PNG if it is black and white, else JPEG."""
    if not scan.coloured and not cv2.countNonZero(cv2.inRange(scan.grey, 1, 254)):
        return ".png", cv2.imencode(".png", scan.grey, (cv2.IMWRITE_PNG_BILEVEL, 1))[1].tobytes()
    suffix = ".png" if max(scan.width, scan.height) > LARGEST_JPEG else ".jpg"
    return suffix, encode(scan.pixels, suffix, quality)
