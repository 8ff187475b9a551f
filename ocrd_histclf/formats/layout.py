"""Reads a page's layout and text from PAGE, ALTO or hOCR."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from ocrd_histclf.api.errors import about
from ocrd_histclf.domain import Page, PageSource, Scan
from ocrd_histclf.domain.geometry import moved
from ocrd_histclf.formats.alto.read import read_alto
from ocrd_histclf.formats.hocr.read import HTML_SUFFIXES, is_hocr, read_hocr
from ocrd_histclf.formats.page.read import read_page
from ocrd_histclf.formats.page.upgrade import upgrade
from ocrd_histclf.formats.xml import local_name, parse
from ocrd_histclf.geometry.scaling import evident_scale, find_scale
from ocrd_histclf.imaging.read import PDF, exif_turn, image_info, media_type, read_scan

XML_SUFFIXES = (".xml", ".pxml")
"""Of PAGE and ALTO files. Some of Transkribus's tools write the second."""


def read_layout(path: Path, scan: Scan | None = None, words: bool = True, index: int | None = None) -> Page:
    """The page in the pixels of `scan`, or else in the file's own size and unit. Its id is the file's stem.

    Outlines may be broken or empty. Without `words`, PAGE's words and glyphs are passed over, which is quicker.
    `index` chooses among the pages of an hOCR file.
    """
    root, name = None if is_hocr(Path(path)) else parse(path), Path(path).stem
    with about(path):
        if root is None:
            page = read_hocr(Path(path), index)
        else:
            page = read_alto(root, name) if local_name(root) == "alto" else read_page(upgrade(root), name, words)
        return page if scan is None else _scaled(page, find_scale(page, scan), scan.width, scan.height)


def fitted(page: Page, image: PageSource) -> Page:
    """A page in the pixels of its image. That is decoded only where the sizes leave the scale in doubt."""
    if media_type(image) != PDF:
        _, width, height, _ = image_info(image)
        turn = exif_turn(image)
        # OCR-D does not turn an image as its EXIF tag says, and so its coordinates are those of the stored pixels.
        is_swapped = turn in (90, -90) and (page.height, page.width) == (width, height) != (height, width)
        if is_swapped or (turn == 180 and abs(page.orientation or 0) > 135):
            return _turned(page, turn or 0, width, height)
        if page.unit == "pixel" and (page.width, page.height) == (width, height):
            return page
        if scale := evident_scale(page, width, height):
            return _scaled(page, scale, width, height)
    scan = read_scan(image)
    return _scaled(page, find_scale(page, scan), scan.width, scan.height)


def _scaled(page: Page, scale: tuple[float, float], width: int, height: int) -> Page:
    page = page if scale == (1, 1) else moved(page, np.diag([*scale, 1]))
    return replace(page, width=width, height=height, unit="pixel", scale=scale)


def _turned(page: Page, turn: float, width: int, height: int) -> Page:
    matrices = {
        90: [[0, -1, width], [1, 0, 0]],
        -90: [[0, 1, 0], [-1, 0, height]],
        180: [[-1, 0, width], [0, -1, height]],
    }
    left = None if page.orientation is None else 180 - (180 - page.orientation + turn) % 360
    return replace(moved(page, np.array(matrices[round(turn)])), width=width, height=height, orientation=left)


def is_layout_name(path: Path) -> bool:
    """Whether a file in a folder may be a page's layout. Hidden files and those of whole documents are not."""
    name = path.name.lower()
    is_other = name.startswith(".") or name == "mets.xml" or name.endswith((".tei.xml", ".marc.xml"))
    return not is_other and (
        name.endswith((*XML_SUFFIXES, ".hocr")) or (name.endswith(HTML_SUFFIXES) and is_hocr(path))
    )


def is_page_file(path: Path) -> bool:
    """Whether a layout is PAGE, which can be patched."""
    return not is_hocr(path) and local_name(parse(path)) != "alto"
