"""From the samples that a file stores to opaque, upright 8-bit pixels."""

import cv2
import numpy as np
from PIL import Image

from ocrd_histclf.api import InputError

MAX_PIXELS = 250_000_000
STRIP = 64


def check_size(width: int, height: int, limit: int) -> None:
    if width * height > limit:
        raise InputError(f"its {width} x {height} pixels are past the limit of {limit:,}")


def eight_bit(samples: np.ndarray, bits: int) -> np.ndarray:
    """Scale samples of that depth. Scanners also store 8 to 12 bits in 16 without saying so, and floats up to 255."""
    highest = samples.max()
    if samples.dtype.kind == "f":
        white = 1 if highest <= 2 else 255 if highest < 256 else 65535
    else:
        depths = (8, 10, 12, 16, 32) if bits >= 16 else ()
        white = next((2**depth - 1 for depth in depths if highest < 2**depth), 2**bits - 1)
    if samples.dtype not in (np.uint8, np.uint16):
        samples = samples.astype(np.float32).clip(0)
    return cv2.convertScaleAbs(samples, alpha=255 / white)


def on_white(pixels: np.ndarray, premultiplied: bool = False) -> np.ndarray:
    """Grey or RGB with alpha as its last channel, laid on white paper."""
    *colours, alpha = cv2.split(pixels)
    if alpha.min() < 255:
        shown = colours if premultiplied else [cv2.multiply(colour, alpha, scale=1 / 255) for colour in colours]
        colours = [cv2.add(colour, 255 - alpha) for colour in shown]
    return cv2.merge(colours)


def from_array(samples: np.ndarray) -> np.ndarray:
    """Grey or RGB samples of any depth, with or without alpha."""
    if samples.dtype != np.uint8:
        samples = samples * np.uint8(255) if samples.dtype == bool else eight_bit(samples, 16)
    return on_white(samples) if samples.ndim == 3 and samples.shape[2] in (2, 4) else samples


def pixels_of(image: Image.Image) -> np.ndarray:
    if image.mode.startswith(("I", "F")):
        return eight_bit(np.asarray(image), 16)
    image.load()  # this may turn a TIFF, and so change its size
    mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
    pixels = np.empty((image.height, image.width, *([3] if mode == "RGB" else [])), np.uint8)
    # Pillow's export to NumPy holds two more copies of what it is given, so it is given strips.
    for top in range(0, image.height, STRIP):
        strip = image.crop((0, top, image.width, min(top + STRIP, image.height)))
        samples = np.asarray(strip.convert(mode + "A" * image.has_transparency_data))
        pixels[top : top + STRIP] = on_white(samples) if image.has_transparency_data else samples
    return pixels


def turned(pixels: np.ndarray, orientation: int) -> np.ndarray:
    """The pixels as the EXIF or TIFF orientation, from 1 to 8, says to show them."""
    if orientation in (5, 6, 7, 8):
        pixels = cv2.transpose(pixels)
    flips = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}
    return cv2.flip(pixels, flips[orientation]) if orientation in flips else pixels
