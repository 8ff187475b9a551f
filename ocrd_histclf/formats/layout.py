"""Reads a page's layout and text from PAGE or ALTO."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ocrd_histclf.api import InputError
from ocrd_histclf.api.errors import about
from ocrd_histclf.domain import Page
from ocrd_histclf.domain.geometry import moved
from ocrd_histclf.formats.alto.read import read_alto
from ocrd_histclf.formats.page.read import read_page
from ocrd_histclf.formats.page.upgrade import upgrade
from ocrd_histclf.formats.sizes import scale_to
from ocrd_histclf.formats.xml import local_name, parse, tidy


@dataclass(frozen=True)
class Stored:
    """A layout as its file has it, with the file's stem as the page's id. Outlines may be broken or empty."""

    page: Page
    image: str
    unit: str = "pixel"


def read_stored(path: Path, words: bool = True) -> Stored:
    """Without `words`, PAGE's words and glyphs are passed over, which is quicker."""
    root = parse(path)
    with about(path):
        if local_name(root) != "alto":
            tree = upgrade(root)
            return Stored(read_page(tree, Path(path).stem, words), tree.get("imageFilename", ""))
        image = root.findtext("{*}Description/{*}sourceImageInformation/{*}fileName", "").strip()
        unit = tidy(root.findtext("{*}Description/{*}MeasurementUnit")).lower()
        return Stored(read_alto(root, Path(path).stem), image, unit or "pixel")


def read_layout(path: Path, size: tuple[int, int] | None = None, words: bool = True) -> Page:
    """The page in pixels: those of an image of that width and height, or else the file's own."""
    stored = read_stored(path, words)
    page = stored.page
    with about(path):
        if stored.unit != "pixel" and not (size and page.width and page.height):
            raise InputError(f"its coordinates are in {stored.unit}, and its size in pixels is not known")
        if size and (scale := scale_to(page, size)) is not None:
            page = moved(page, np.diag([*scale, 1]))
    return replace(page, width=size[0], height=size[1]) if size else page
