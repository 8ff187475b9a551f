"""Pixels as the contents of a file."""

import io
import zlib
from typing import Any

import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from ocrd_histclf import SOFTWARE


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
