"""Decoders for what Pillow misreads or does not check: deep PNG, JPEG 2000 and PNM, and fax coding."""

import logging
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import cv2
import imagecodecs
import numpy as np
from PIL.ImageFile import ImageFile

from ocrd_histclf.imaging.samples import eight_bit, from_samples

_messages: ContextVar[list[str] | None] = ContextVar("messages", default=None)


@contextmanager
def decoder_messages() -> Iterator[list[str]]:
    """Collect what imagecodecs and tifffile log in this thread, instead of printing it."""
    for logger in map(logging.getLogger, ("imagecodecs", "tifffile")):
        logger.addFilter(_collect)
        logger.disabled = False
        if not logger.isEnabledFor(logging.WARNING):
            logger.setLevel(logging.WARNING)
    messages: list[str] = []
    token = _messages.set(messages)
    try:
        yield messages
    finally:
        _messages.reset(token)


def _collect(record: logging.LogRecord) -> bool:
    if (messages := _messages.get()) is not None:
        messages.append(record.getMessage())
    return messages is None


def png(content: bytes) -> np.ndarray:
    """Pillow would keep only the upper 8 of 16 bits of colour."""
    with decoder_messages():
        samples = imagecodecs.png_decode(content)
    return from_samples(samples, 8 * samples.itemsize)


def jpeg2000_style(content: bytes) -> tuple[int, bool]:
    """How often the image can be halved, and whether its blocks end predictably, so that a decoder notices damage."""
    position = content.index(b"\xff\x4f\xff\x51") + 2
    while content[position + 1] != 0x52:
        position += 2 + int.from_bytes(content[position + 2 : position + 4])
    return content[position + 9], bool(content[position + 12] & 0x10)


def jpeg2000(content: bytes, bits: int, cmyk: bool) -> np.ndarray:
    with decoder_messages() as messages:
        samples = imagecodecs.jpeg2k_decode(content, numthreads=1, verbose=2)
    if any("PTERM check failure" in message for message in messages):
        raise ValueError("a block of its JPEG 2000 data does not end as it must")
    if samples.dtype.kind == "i":
        samples = samples.astype(np.int32) + 2 ** (bits - 1)
    return cmyk_to_rgb(eight_bit(samples, bits)) if cmyk else from_samples(samples, bits)


def pnm(content: bytes, image: ImageFile, white: int) -> np.ndarray:
    """Samples of two bytes, or written as numbers, that go up to `white`."""
    data, count = content[image.tile[0].offset :], image.width * image.height * len(image.getbands())
    is_text = content[:2] in (b"P2", b"P3")
    samples = np.array(data.split()[:count], np.uint16) if is_text else np.frombuffer(data, ">u2", count)
    shaped = samples.astype(np.uint16).reshape(image.height, image.width, -1)
    return from_samples(shaped, 16) if white == 65535 else cv2.convertScaleAbs(shaped, alpha=255 / white).squeeze()


def cmyk_to_rgb(pixels: np.ndarray) -> np.ndarray:
    *colours, black = cv2.split(255 - pixels)
    return cv2.merge([cv2.multiply(colour, black, scale=1 / 255) for colour in colours])


def fax(data: bytes, width: int, height: int, compression: int = 4, options: int = 0, fill: int = 1) -> np.ndarray:
    """The bits of one strip in CCITT coding. The last three arguments are the values of TIFF's tags.

    libtiff only warns of damage, and Pillow hides that. So the strip goes to imagecodecs' libtiff, as a file.
    """
    tags = {256: width, 257: height, 258: 1, 259: compression, 262: 0, 266: fill, 273: 0, 278: height, 279: len(data)}
    tags[292 if compression == 3 else 293] = options
    tags[273] = 14 + 12 * len(tags)
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    with decoder_messages() as messages:
        bits = imagecodecs.tiff_decode(
            struct.pack("<4sIH", b"II*\0", 8, len(tags)) + entries + bytes(4) + data, verbose=1
        )
    for message in messages:
        # Some writers cut the last row of a page short.
        if (row := re.search(r"at line (\d+)", message)) and (height < 200 or int(row[1]) < height - 1):
            raise ValueError(f"its fax coding is broken: {message}")
    return bits.reshape(height, width)
