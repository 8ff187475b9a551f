"""Finds each image's layout in the folder that `--lines` names."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path, PureWindowsPath

import cv2
import numpy as np

from ocrd_histclf.api import InputError
from ocrd_histclf.domain import PageSource
from ocrd_histclf.formats.layout import XML_SUFFIXES, is_layout_name, read_layout
from ocrd_histclf.imaging.read import read_scan
from ocrd_histclf.runtime.failures import Failure, attempt

LEAST_CORRELATION = 0.5
"""Of the fine detail of two copies of one scan. Two pages of one book stay far below it."""


class GivenLines:
    """A layout is `<stem>.xml` or `.hocr`, perhaps in `<document>/`. Where stems repeat, the image it names decides."""

    def __init__(self, folder: Path, stems: Iterable[str]) -> None:
        self.folder, self._stems = folder, Counter(stems)
        self._numbered: dict[str, list[Path]] = defaultdict(list)
        for path in sorted(filter(is_layout_name, folder.glob("*"))):
            if (match := re.fullmatch(r"(.+)_\d+", path.stem)) and path.stem not in self._stems:
                self._numbered[match[1]].append(path)

    def find(self, document: str, image: PageSource, stem: str) -> Path:
        parent = image.path.absolute().parent.name
        if document == stem and self._stems[stem] > 1:  # a loose file, whose name others have too
            document = parent
        for name in (document, parent):
            if (own := _layout(self.folder / name, stem)).is_file():
                return own
        plain = _layout(self.folder, stem)
        named = {path: _image_name(path) for path in [plain, *self._numbered[stem]] if path.is_file()}
        if found := [path for path, name in named.items() if _names(path, name, image.path)]:
            return found[0]
        if plain not in named:
            raise InputError(f"it has no layout: {plain} does not exist")
        others = {path: other for path, name in named.items() if name and (other := path.parent / name).is_file()}
        if found := [path for path, other in others.items() if _is_copy(other, image)]:
            return found[0]
        if plain in others:
            raise InputError(f"it has no layout: {plain} is that of another image, {others[plain]}")
        if self._stems[stem] > 1:
            raise InputError(
                f"several images are called {stem}, and {plain} does not say which of them it describes: "
                f"put it into {self.folder / document}"
            )
        return plain


def _layout(folder: Path, stem: str) -> Path:
    paths = [folder / (stem + suffix) for suffix in (*XML_SUFFIXES, ".hocr", ".hocr.html", ".html")]
    return next(filter(Path.is_file, paths), paths[0])


def _image_name(layout: Path) -> str:
    page = attempt(read_layout, layout, None, False)
    return "" if isinstance(page, Failure) else page.image


def _names(layout: Path, name: str, image: Path) -> bool:
    """Whether the name is the image's path or, if there is no such file, ends with its folder and its stem."""
    if (named := layout.parent / name).is_file():
        return named.resolve() == image.resolve()
    return (PureWindowsPath(name).parent.name, PureWindowsPath(name).stem) == (image.absolute().parent.name, image.stem)


def _is_copy(other: Path, image: PageSource) -> bool:
    """Whether two files show the same scan, perhaps at different sizes."""
    details = []
    for source in (replace(image, path=other), image):
        scan = read_scan(source)
        small = cv2.resize(scan.level(400 / scan.width)[0], (400, 400), interpolation=cv2.INTER_AREA).astype(np.float32)
        detail = cv2.GaussianBlur(small, (0, 0), 1) - cv2.blur(small, (15, 1))  # rows alone are alike on all pages
        details.append(detail / (np.linalg.norm(detail) + 1e-6))
    return float(np.vdot(*details)) >= LEAST_CORRELATION
