"""Reads a page's layout and text from PAGE or ALTO."""

from dataclasses import replace
from pathlib import Path

from ocrd_histclf.api import InputError
from ocrd_histclf.domain import Page
from ocrd_histclf.formats.alto.read import read_alto
from ocrd_histclf.formats.page.read import read_page
from ocrd_histclf.formats.page.upgrade import upgrade
from ocrd_histclf.formats.xml import local_name, parse


def read_layout(path: Path, size: tuple[int, int] | None = None, words: bool = True) -> Page:
    """The page, with the file's stem as its id. Outlines are as the file has them, so they may be broken or empty.

    `size`, the width and height of the image, replaces what the file states. ALTO that is not in pixels needs it.
    Without `words`, PAGE's words and glyphs are passed over, which is quicker.
    """
    root = parse(path)
    try:
        if local_name(root) == "alto":
            page = read_alto(root, Path(path).stem, size)
        else:
            page = read_page(upgrade(root), Path(path).stem, words)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    return replace(page, width=size[0], height=size[1]) if size else page


def image_name(path: Path) -> str:
    """The image that a PAGE or ALTO file says it describes."""
    return str(parse(path).xpath("string(/*/*/@imageFilename | /*/*/*/*[local-name()='fileName'])")).strip()
