"""Pixels as the contents of a file."""

import io
import zlib

import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from ocrd_histclf import SOFTWARE


def encode(pixels: np.ndarray, suffix: str, quality: int = 85, dpi: tuple[float, float] | None = None) -> bytes:
    """Boolean (true for white), grey or RGB pixels as `.png`, which is signed as ours, or as `.jpg`."""
    content, signature = io.BytesIO(), PngInfo()
    signature.add_text("Software", SOFTWARE)
    options = {"jpeg": {"quality": quality}, "png": {"compress_type": zlib.Z_RLE, "pnginfo": signature}}
    kind = "png" if suffix == ".png" else "jpeg"
    Image.fromarray(pixels).save(content, kind, **options[kind], **({"dpi": dpi} if dpi else {}))
    return content.getvalue()
