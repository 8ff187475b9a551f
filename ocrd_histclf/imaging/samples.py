"""From the samples that a file stores to opaque, upright 8-bit pixels."""

import math

import cv2
import numpy as np
from PIL import Image

from ocrd_histclf.api import InputError

MAX_PIXELS = 250_000_000
STRIP = 64
WHITES = (1, *(2**bits - 1 for bits in (8, 10, 12, 14, 16, 24, 32)))


def check_size(width: int, height: int, limit: int) -> None:
    if width * height > limit:
        raise InputError(f"its {width} x {height} pixels are past the limit of {limit:,}")


def eight_bit(samples: np.ndarray, bits: int) -> np.ndarray:
    """Scale samples of that depth. From 16 bits on, and for floats, the range in use is measured."""
    if samples.dtype == bool:
        return samples * np.uint8(255)
    if samples.dtype == np.uint8 and bits == 8:
        return samples
    if samples.dtype.kind == "i" and samples.min() < -(2 ** (bits - 3)):  # signed, with black below zero
        samples = samples.astype(np.float32) + 2 ** (bits - 1)
    if samples.dtype not in (np.uint8, np.uint16):
        samples = np.nan_to_num(samples.astype(np.float32), copy=False, posinf=0).clip(0)
    white = _white(samples) if bits >= 16 else 2**bits - 1
    return cv2.convertScaleAbs(samples, alpha=255 / white)


def _white(samples: np.ndarray) -> float:
    """The value of white. Scanners store 8 to 14 bits in 16 without saying so, and floats up to 1 or 255.

    Where the lightest tones lie in the upper 40 % of a usual range, it is the top of that range. Between two ranges
    it is interpolated, so that similar pages never get very different tones. A few hot pixels do not count.
    """
    step = max(1, math.isqrt(samples.size // 50_000))
    lightest = np.quantile(samples[::step, ::step], 0.999, method="higher")
    whites = np.repeat(WHITES, 2)
    return float(np.interp(lightest, whites * np.tile((0.6, 1), len(WHITES)), whites))


def on_white(pixels: np.ndarray, premultiplied: bool = False) -> np.ndarray:
    """Grey or RGB with alpha as its last channel, laid on white paper."""
    *colours, alpha = cv2.split(pixels)
    if alpha.min() < 255:
        shown = colours if premultiplied else [cv2.multiply(colour, alpha, scale=1 / 255) for colour in colours]
        colours = [cv2.add(colour, 255 - alpha) for colour in shown]
    return cv2.merge(colours)


def from_samples(samples: np.ndarray, bits: int, premultiplied: bool = False) -> np.ndarray:
    """Grey or RGB samples of that depth, with or without alpha."""
    if samples.ndim == 2 or samples.shape[2] == 3:
        return eight_bit(samples, bits)
    if samples.shape[2] == 1:
        return eight_bit(samples[..., 0], bits)
    return on_white(np.dstack([eight_bit(samples[..., :-1], bits), eight_bit(samples[..., -1], bits)]), premultiplied)


def from_array(array: np.ndarray) -> np.ndarray:
    """A caller's array, in which 0 or False is black."""
    has_shape = array.ndim == 2 or (array.ndim == 3 and array.shape[2] <= 4)
    if not (has_shape and array.size and array.dtype.kind in "buif"):
        raise InputError(
            f"an array of {array.dtype} in the shape {array.shape} is no image: "
            "give numbers in the shape (height, width), or (height, width, channels) with 1 to 4 channels"
        )
    is_mask = array.dtype.itemsize == 1 and array.max() == 1
    return np.ascontiguousarray(from_samples(array > 0 if is_mask else array, 8 * array.dtype.itemsize))


def pixels_of(image: Image.Image) -> np.ndarray:
    if image.mode.startswith(("I", "F")):
        return eight_bit(np.asarray(image), 16)
    image.load()  # this may turn a TIFF, and so change its size
    mode = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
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
