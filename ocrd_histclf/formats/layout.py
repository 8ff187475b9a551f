"""Reads a page's layout and text from PAGE or ALTO."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from ocrd_histclf.api.errors import about
from ocrd_histclf.domain import Page, Scan
from ocrd_histclf.domain.geometry import moved
from ocrd_histclf.formats.alto.read import read_alto
from ocrd_histclf.formats.page.read import read_page
from ocrd_histclf.formats.page.upgrade import upgrade
from ocrd_histclf.formats.xml import local_name, parse
from ocrd_histclf.geometry.scaling import find_scale


def read_layout(path: Path, scan: Scan | None = None, words: bool = True) -> Page:
    """The page in the pixels of `scan`, or else in the file's own size and unit. Its id is the file's stem.

    Outlines may be broken or empty. Without `words`, PAGE's words and glyphs are passed over, which is quicker.
    """
    root, name = parse(path), Path(path).stem
    with about(path):
        page = read_alto(root, name) if local_name(root) == "alto" else read_page(upgrade(root), name, words)
        if scan is None:
            return page
        scale = find_scale(page, scan)
    page = page if scale == (1, 1) else moved(page, np.diag([*scale, 1]))
    return replace(page, width=scan.width, height=scan.height, unit="pixel", scale=scale)
