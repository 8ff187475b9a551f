"""PDF pages as pixels, at a resolution that suits all that is on them."""

import ctypes
import io
import math
import os
import zlib
from contextlib import closing
from typing import Any, BinaryIO

import cv2
import numpy as np
import pikepdf
import pypdfium2 as pdfium
from pypdfium2 import raw

from ocrd_histclf.api import InputError
from ocrd_histclf.imaging import pdf_images
from ocrd_histclf.imaging.cache import FileCache
from ocrd_histclf.imaging.samples import MAX_PIXELS, STRIP, check_size

DRAWN_SCALE = 300 / 72
DRAWN_SIDE = 5000
"""Type and drawings get 300 ppi, but at most so many pixels on the page's longer side."""
TINT_SIDE = 16
"""An image of at most so many pixels a side is a fill, and no scan."""
MAX_HELD = 32 << 20
"""PDFium keeps the images that it has read, so a file is opened anew after so many bytes of them."""


class _Document:
    """An open file. PDFium draws its pages, and pikepdf gives the images in them."""

    def __init__(self, file: BinaryIO) -> None:
        self._source: Any = file.getvalue() if isinstance(file, io.BytesIO) else file.name
        self._objects: pikepdf.Pdf | None = None
        self._streams: list[BinaryIO] = []
        self.held = 0
        try:
            self.pdfium = pdfium.PdfDocument(self._stream())
        except pdfium.PdfiumError as error:
            self._streams[0].close()
            if error.err_code == raw.FPDF_ERR_PASSWORD:
                raise InputError("it is protected by a password") from error
            raise

    def images(self, index: int) -> list[pikepdf.Object]:
        """The page's stored images; none where a faulty file is understood by PDFium alone."""
        try:
            if self._objects is None:
                self._objects = pikepdf.open(self._stream())
                self._pages = list(self._objects.pages)
            is_same = len(self._pages) == len(self.pdfium)
            images = list(pdf_images.drawn_images(self._pages[index].obj, {}, set())) if is_same else []
        except (pikepdf.PdfError, pikepdf.PasswordError, TypeError):
            return []
        self.held += sum(int(layer.get("/Length", 0)) for image in images for layer in pdf_images.layers(image))
        return images

    def close(self) -> None:
        self.pdfium.close()
        if self._objects is not None:
            self._objects.close()
        for stream in self._streams:
            stream.close()

    def _stream(self) -> BinaryIO:
        """Each library gets a stream with a position of its own. Neither takes a name that is not UTF-8."""
        is_content = isinstance(self._source, bytes)
        stream = io.BytesIO(self._source) if is_content else os.fdopen(os.open(self._source, os.O_RDONLY), "rb")
        self._streams.append(stream)
        return stream


# The cache's lock also keeps two threads from entering PDFium, which they must not do even for different files.
_documents = FileCache(_Document, keep=lambda document: document.held < MAX_HELD)


def count_pages(file: BinaryIO) -> int:
    with _documents.use(file) as document:
        return len(document.pdfium)


def page_size(file: BinaryIO, index: int) -> tuple[float, float]:
    """In points, as the page is seen."""
    with _documents.use(file) as document:
        return document.pdfium.get_page_size(index)


def page_density(file: BinaryIO, index: int) -> float:
    """The pixels an inch with which `render_page` gives the page."""
    with _documents.use(file) as document, closing(document.pdfium[index]) as page:
        return round(72 * _scale(page, document.images(index), MAX_PIXELS), 1)


def render_page(file: BinaryIO, index: int, limit: int) -> np.ndarray:
    with _documents.use(file) as document, closing(document.pdfium[index]) as page:
        images = document.images(index)
        scale = _scale(page, images, limit)
        width, height = (max(1, round(side * scale)) for side in page.get_size())
        check_size(width, height, limit)
        for layer in (layer for image in images for layer in pdf_images.layers(image)):
            check_size(*pdf_images.size(layer), limit)
            try:
                pdf_images.check(layer)
            except (pikepdf.PdfError, pikepdf.DataDecodingError, zlib.error) as error:
                raise ValueError(error) from error
        with closing(pdfium.PdfBitmap.new_native(width, height, raw.FPDFBitmap_BGR, rev_byteorder=True)) as bitmap:
            pixels = bitmap.to_numpy()  # Python owns this memory, so it outlives the bitmap
            pixels.fill(255)
            # `page.render` rounds the size up, which would resample the scan.
            raw.FPDF_RenderPageBitmap(bitmap, page, 0, 0, width, height, 0, raw.FPDF_REVERSE_BYTE_ORDER)
            is_grey = all(_is_grey(pixels[top : top + STRIP]) for top in range(0, height, STRIP))
            return cv2.extractChannel(pixels, 0) if is_grey else np.ascontiguousarray(pixels)


def type_boxes(file: BinaryIO, index: int) -> list[tuple[float, float, float, float]]:
    """Left, bottom, right and top of the text that can be seen on a page. What lies under a scan cannot."""
    boxes = []
    with _documents.use(file) as document, closing(document.pdfium[index]) as page:
        has_solid_image = any(map(pdf_images.is_opaque, document.images(index)))
        for item in page.get_objects((raw.FPDF_PAGEOBJ_TEXT, raw.FPDF_PAGEOBJ_IMAGE)):
            if item.type == raw.FPDF_PAGEOBJ_TEXT and _is_visible(item):
                boxes.append(
                    _matrix(item.container).on_rect(*item.get_bounds()) if item.container else item.get_bounds()
                )
            elif (
                item.type == raw.FPDF_PAGEOBJ_IMAGE
                and has_solid_image
                and _covers(item, page)
                and not _is_transparent(item)
            ):
                boxes.clear()
    return boxes


def _is_grey(pixels: np.ndarray) -> bool:
    red, green, blue = cv2.split(pixels)
    return np.array_equal(red, green) and np.array_equal(red, blue)


def _scale(page: pdfium.PdfPage, images: list[pikepdf.Object], limit: int) -> float:
    """Pixels for each point of the page.

    Images that cover a quarter of it set the resolution. Smaller ones raise it to at most twice that of type, and
    the smallest, such as a logo, to that of type.
    """
    drawn = min(DRAWN_SCALE, DRAWN_SIDE / max(page.get_size()))
    stored: dict[tuple[int, int], list[pikepdf.Object]] = {}
    for image in images:
        stored.setdefault(pdf_images.size(image), []).append(image)
    scans: list[tuple[float, float]] = []  # the scale of each visible image, and its share of the page
    has_type = False
    for item in page.get_objects():
        if item.type != raw.FPDF_PAGEOBJ_IMAGE:
            has_type = has_type or _is_visible(item)
            continue
        size: tuple[int, int] = item.get_px_size()
        check_size(*size, limit)
        a, b, c, d = _matrix(item).get()[:4]
        if not (share := abs(a * d - b * c) / math.prod(page.get_size())):
            continue
        alike = stored.get(size, [])
        is_opaque = alike and all(map(pdf_images.is_opaque, alike)) and not _is_transparent(item)
        if is_opaque and _covers(item, page):
            scans, has_type = [], False
        sizes = [size, *(pdf_images.size(layer) for image in alike for layer in pdf_images.layers(image))]
        width, height = max(sizes, key=math.prod)
        if max(width, height) > TINT_SIDE:
            coarse, fine = sorted((width / math.hypot(a, b), height / math.hypot(c, d)))
            scans.append((fine if 1.1 < fine / coarse < 4.5 else math.sqrt(coarse * fine), share))
    large = _finest(scans, 0.25)
    small = max(min(_finest(scans, 0.01), 2 * drawn), min(_finest(scans, 0), drawn))
    return max(large, small if small > 1.05 * large else 0, drawn if has_type or not large else 0)


def _finest(scans: list[tuple[float, float]], share: float) -> float:
    """The highest scale that images on this share of the page reach, or 0."""
    for scale, covered in sorted(scans, reverse=True):
        share -= covered
        if share <= 0:
            return scale
    return 0


def _is_visible(item: pdfium.PdfObject) -> bool:
    """Whether it is a drawing, or type other than the hidden text of an earlier OCR."""
    if item.type != raw.FPDF_PAGEOBJ_TEXT:
        return item.type != raw.FPDF_PAGEOBJ_FORM
    *colour, alpha = (ctypes.c_uint(255) for _ in range(4))
    raw.FPDFPageObj_GetFillColor(item, *colour, alpha)
    return alpha.value > 0 and raw.FPDFTextObj_GetTextRenderMode(item) != raw.FPDF_TEXTRENDERMODE_INVISIBLE


def _is_transparent(item: pdfium.PdfObject) -> bool:
    """Whether blending or clipping may let what is under it show."""
    is_clipped = raw.FPDFClipPath_CountPaths(raw.FPDFPageObj_GetClipPath(item)) > 0
    in_form = item.container is not None and _is_transparent(item.container)
    return bool(raw.FPDFPageObj_HasTransparency(item)) or is_clipped or in_form


def _covers(item: pdfium.PdfObject, page: pdfium.PdfPage) -> bool:
    outside = np.subtract(_matrix(item).on_rect(0, 0, 1, 1), page.get_bbox()) * (-1, -1, 1, 1)
    return bool(outside.min() > -0.01 * max(page.get_size()))


def _matrix(item: pdfium.PdfObject) -> pdfium.PdfMatrix:
    """From an object's unit square to the page, through the forms that hold it."""
    return item.get_matrix().multiply(_matrix(item.container)) if item.container else item.get_matrix()
