"""Opens an image with Pillow, without its pixel limit, which is lower than ours and belongs to the whole process."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from importlib import import_module
from threading import RLock
from typing import BinaryIO

from PIL import Image
from PIL.ImageFile import ImageFile

CHECKED_IN_HEADER = ("Jpeg", "WebP")
"""Pillow applies its limit to other formats only in `Image.open`, or where it is about to allocate pixels."""
_LIFTED = RLock()


@contextmanager
def without_pixel_limit() -> Iterator[None]:
    """For work that decodes nothing, or an image whose size has been checked."""
    with _LIFTED:
        limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
        try:
            yield
        finally:
            Image.MAX_IMAGE_PIXELS = limit


def open_header(file: BinaryIO, name: str) -> ImageFile:
    """`name` is that of Pillow's plugin. Nothing is decoded, so the caller can still check the size."""
    reader = getattr(import_module(f"PIL.{name}ImagePlugin"), f"{name}ImageFile")
    with without_pixel_limit() if name in CHECKED_IN_HEADER else nullcontext():
        return reader(file)
