"""What Pillow cannot do with TIFF: tell pages from thumbnails, and read deep samples and rare colour spaces."""

import logging
from typing import BinaryIO

import cv2
import numpy as np
from tifffile import EXTRASAMPLE, PHOTOMETRIC, TiffFile

from ocrd_histclf.api import InputError
from ocrd_histclf.imaging.samples import check_size, eight_bit, on_white, turned

CHANNELS: dict[int, int] = {
    **dict.fromkeys((PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.MINISBLACK), 1),
    **dict.fromkeys((PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR, PHOTOMETRIC.CIELAB), 3),
    PHOTOMETRIC.SEPARATED: 4,
}

logging.getLogger("tifffile").setLevel(logging.CRITICAL)  # it logs every odd tag


def list_pages(file: BinaryIO) -> list[int]:
    file.seek(0)
    with TiffFile(file) as tiff:
        pages = (page.aspage() for page in tiff.pages)
        frames = [index for index, page in enumerate(pages) if not (page.is_reduced or page.is_mask)]
        # tifffile stops without a word where the chain of pages leads out of the file.
        file.seek(tiff.pages.next_page_offset or 0)
        if not tiff.pages or file.read(tiff.tiff.offsetsize) != bytes(tiff.tiff.offsetsize):
            raise InputError(f"it is truncated or damaged after {len(frames)} of its pages")
    return frames or [0]


def decode_page(file: BinaryIO, frame: int, limit: int) -> np.ndarray:
    file.seek(0)
    with TiffFile(file) as tiff:
        page = tiff.pages[frame].aspage()
        check_size(page.imagewidth, page.imagelength, limit)
        if max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))) > tiff.filehandle.size:
            raise InputError("it is truncated")
        planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]
        orientation = page.tags.valueof("Orientation", 1)
    samples = np.moveaxis(planes, 0, -1).reshape(page.imagelength, page.imagewidth, -1)
    if page.photometric == PHOTOMETRIC.PALETTE and page.colormap is not None:
        return turned(eight_bit(page.colormap.T[samples[..., 0]], 16), orientation)
    if page.photometric not in CHANNELS:
        raise InputError(f"its colour space, {page.photometric!r}, is not supported at {page.bitspersample} bits")
    channels = CHANNELS[page.photometric]
    pixels = _visible(eight_bit(samples[..., :channels], page.bitspersample), page.photometric)
    if page.extrasamples and page.extrasamples[0] != EXTRASAMPLE.UNSPECIFIED:
        alpha = eight_bit(samples[..., channels], page.bitspersample)
        pixels = on_white(np.dstack([pixels, alpha]), page.extrasamples[0] == EXTRASAMPLE.ASSOCALPHA)
    return turned(pixels, orientation)


def _visible(pixels: np.ndarray, photometric: int) -> np.ndarray:
    if photometric == PHOTOMETRIC.SEPARATED:
        *colours, black = cv2.split(255 - pixels)
        return cv2.merge([cv2.multiply(colour, black, scale=1 / 255) for colour in colours])
    if photometric == PHOTOMETRIC.YCBCR:
        return cv2.cvtColor(pixels[..., [0, 2, 1]], cv2.COLOR_YCrCb2RGB)
    if photometric == PHOTOMETRIC.CIELAB:
        return cv2.cvtColor(pixels ^ np.array([0, 128, 128], np.uint8), cv2.COLOR_Lab2RGB)  # a and b are signed
    return 255 - pixels if photometric == PHOTOMETRIC.MINISWHITE else pixels
