"""PDF pages as pixels, at the resolution of the scans in them."""

import math
from collections.abc import Iterator
from contextlib import closing, contextmanager
from threading import Lock
from typing import BinaryIO

import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw

from ocrd_histclf.api import InputError
from ocrd_histclf.imaging.samples import MAX_PIXELS, check_size

DRAWN_SCALE = 300 / 72
DRAWN_SIDE = 5000
"""A page that is more than one scan is drawn at 300 ppi, but with at most so many pixels on its longer side."""

_pdfium_lock = Lock()  # PDFium must not be entered by two threads, even for different files


def count_pages(file: BinaryIO) -> int:
    with _opened(file) as document:
        return len(document)


def page_density(file: BinaryIO, index: int) -> float:
    """The pixels an inch with which `render_page` gives the page."""
    with _opened(file) as document, closing(document[index]) as page:
        return round(72 * _scale(page, MAX_PIXELS), 1)


def render_page(file: BinaryIO, index: int, limit: int) -> np.ndarray:
    with _opened(file) as document, closing(document[index]) as page:
        scale = _scale(page, limit)
        width, height = (max(1, round(side * scale)) for side in page.get_size())
        check_size(width, height, limit)
        with closing(pdfium.PdfBitmap.new_native(width, height, raw.FPDFBitmap_BGR, rev_byteorder=True)) as bitmap:
            bitmap.fill_rect((255, 255, 255, 255), 0, 0, width, height)
            # `page.render` rounds the size up, which would resample the scan.
            raw.FPDF_RenderPageBitmap(bitmap, page, 0, 0, width, height, 0, raw.FPDF_REVERSE_BYTE_ORDER)
            pixels = bitmap.to_numpy()
            is_grey = all(np.array_equal(pixels[..., 0], pixels[..., channel]) for channel in (1, 2))
            return (pixels[..., 0] if is_grey else pixels).copy()


@contextmanager
def _opened(file: BinaryIO) -> Iterator[pdfium.PdfDocument]:
    with _pdfium_lock:
        try:
            document = pdfium.PdfDocument(file)
        except pdfium.PdfiumError as error:
            if error.err_code == raw.FPDF_ERR_PASSWORD:
                raise InputError("it is protected by a password") from error
            raise
        with closing(document):
            yield document


def _scale(page: pdfium.PdfPage, limit: int) -> float:
    """Pixels for each point of the page."""
    area, scales = math.prod(page.get_size()), []
    for image in page.get_objects((raw.FPDF_PAGEOBJ_IMAGE,)):
        width, height = image.get_px_size()
        check_size(width, height, limit)
        if (covered := _area(image)) >= 0.25 * area:
            scales.append(math.sqrt(width * height / covered))
    drawn = min(DRAWN_SCALE, DRAWN_SIDE / max(page.get_size()))
    return scales[0] if len(scales) == 1 else max([drawn, *scales])


def _area(item: pdfium.PdfObject) -> float:
    """The area on the page of an object's unit square, through the forms that hold it."""
    a, b, c, d, _, _ = item.get_matrix().get()
    return abs(a * d - b * c) * (_area(item.container) if item.container else 1)
