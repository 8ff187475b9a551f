"""An hOCR file's page as a `Page`. The file may be HTML or XHTML."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np
from lxml import etree

from ocrd_histclf.api import InputError
from ocrd_histclf.domain import Cell, Line, Page, Points, Reading, Region, Word
from ocrd_histclf.domain.geometry import bounds, rectangle
from ocrd_histclf.domain.text import SMALL_CAPITALS
from ocrd_histclf.formats.xml import Element, Ids, number, read_points, tidy
from ocrd_histclf.runtime.files import file_version

HTML_SUFFIXES = (".html", ".htm", ".xhtml")
REGIONS = {
    **dict.fromkeys(("ocr_par", "ocr_carea", "ocrx_block", "ocr_column", "ocr_blockquote"), ("text", "")),
    **dict.fromkeys(("ocr_photo", "ocr_image"), ("image", "")),
    "ocr_linedrawing": ("line-drawing", ""),
    "ocr_separator": ("separator", ""),
    "ocr_noise": ("noise", ""),
    "ocr_table": ("table", ""),
    "ocr_header": ("text", "header"),
    "ocr_footer": ("text", "footer"),
    "ocr_pageno": ("text", "page-number"),
    "ocr_caption": ("text", "caption"),
    "ocr_textfloat": ("text", "floating"),
    "ocr_title": ("text", "heading"),
}
LINES = ("ocr_line", "ocrx_line")
TESSERACT_LINES = {"ocr_header": "heading", "ocr_caption": "caption", "ocr_textfloat": "", "ocr_footer": "footer"}
"""Tesseract gives these classes to lines. Its headers are headings, and its floats often the main text."""
WORDS = ("ocrx_word", "ocr_word", "ocr_xword")
EMPHASIS = {"strong": "bold", "b": "bold", "em": "italics", "i": "italics"}
PROPERTY = re.compile(r'(\w+)\s*((?:"(?:[^"\\]|\\.)*"|[^;])*)')


def is_hocr(path: Path) -> bool:
    """By its name, or else by its start. A file that cannot be opened is not."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(2048 if path.suffix.lower() == ".xml" else 65_536).replace(b"\0", b"")
    return path.suffix.lower() == ".hocr" or (
        b"<html" in start.lower() and (b"ocr_page" in start or b"ocr-system" in start)
    )


def count_pages(path: Path) -> int:
    """1 for a file of another format."""
    return len(_pages(path, *file_version(path))) if path.suffix.lower() != ".xml" and is_hocr(path) else 1


def read_hocr(path: Path, index: int | None = None) -> Page:
    pages = _pages(path, *file_version(path))
    if not pages or (index is None and len(pages) > 1):
        raise InputError(f"an hOCR file of one page is needed, and this one has {len(pages)} of the class ocr_page")
    if not _is_complete(path):
        raise InputError("it is truncated")
    element = pages[index or 0]
    own = _properties(element)
    box = read_points(own.get("bbox"))
    width, height = map(round, box[-1].tolist()) if len(box) == 2 else (0, 0)
    return Page(
        path.stem if index is None else f"{path.stem}_{index + 1:04d}",
        width,
        height,
        orientation=number(own.get("data-orientation")),
        regions=tuple(_Reader().regions(element)),
        language=own.get("data-language"),
        image=re.sub(r'\\(["\\])', r"\1", own.get("image", "").removeprefix('"').removesuffix('"')),
        number=(index or 0) + 1,
        unit=own.get("data-unit", "pixel"),
    )


def _is_complete(path: Path) -> bool:
    """The HTML parser accepts any end."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 1024))
        return bool(re.search(rb"</(html|body)\s*>|</div>\s*$", file.read().replace(b"\0", b""), re.IGNORECASE))


@lru_cache(1)
def _pages(path: Path, *version: int) -> list[Element]:
    content = path.read_bytes()
    stated = re.search(rb"""(?:charset|encoding)=["']?([\w-]+)""", content[:2048])
    encoding = "utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else stated[1].decode() if stated else "utf-8"
    root = etree.fromstring(content or b" ", etree.HTMLParser(encoding=encoding, remove_comments=True))
    return [] if root is None else [item for item in root.iterfind(".//*[@class]") if "ocr_page" in _classes(item)]


def _classes(element: Element) -> list[str]:
    return element.get("class", "").split()


def _properties(element: Element) -> dict[str, str]:
    """Those in the title, and the attributes."""
    return {name: value.strip() for name, value in PROPERTY.findall(element.get("title", ""))} | dict(element.attrib)


def _outline(own: dict[str, str]) -> Points:
    if len(points := read_points(own.get("poly"))) > 2:
        return points
    box = read_points(own.get("bbox"))
    return rectangle(*box.ravel()) if len(box) == 2 else box[:0]


def _is_word(element: Element) -> bool:
    return any(name in WORDS for name in _classes(element))


def _is_line(element: Element) -> bool:
    return any(name in LINES for name in _classes(element)) or any(map(_is_word, element.iterchildren("*")))


class _Reader:
    def __init__(self) -> None:
        self.ids = Ids()

    def regions(self, parent: Element) -> Iterator[Region]:
        """Areas that only hold paragraphs are left out. Lines that lie in no region get one."""
        loose: list[Element] = []
        for element in (*parent.iterchildren("*"), None):
            if element is not None and _is_line(element):
                loose.append(element)
                continue
            if loose and (element is None or element.tag != "br"):
                yield self._region(None, loose, "text", "")
                loose = []
            if element is not None:
                yield from self._regions_in(element)

    def _regions_in(self, element: Element) -> Iterator[Region]:
        own, children = _properties(element), list(element.iterchildren("*"))
        kind, subtype = next((REGIONS[name] for name in _classes(element) if name in REGIONS), ("", ""))
        kind, subtype = own.get("data-kind", kind), own.get("data-type", subtype)
        lines = [child for child in children if _is_line(child)]
        if kind and kind != "text" and not lines:
            yield self._region(element, [], kind, subtype, tuple(self.regions(element)))
        elif kind and (lines or "data-cell" in own) and all(child in lines or child.tag == "br" for child in children):
            yield self._region(element, lines, kind, subtype)
        else:
            for region in self.regions(element):
                yield region if region.type or not subtype else replace(region, type=subtype)

    def _region(
        self, element: Element | None, items: list[Element], kind: str, subtype: str, inner: tuple[Region, ...] = ()
    ) -> Region:
        own, lines = {} if element is None else _properties(element), tuple(map(self._line, items))
        outline = _outline(own)
        if not len(outline) and (corners := [line.outline for line in lines if len(line.outline)]):
            outline = rectangle(*bounds(np.concatenate(corners)))
        types = {next((TESSERACT_LINES[c] for c in _classes(item) if c in TESSERACT_LINES), "") for item in items}
        place = [int(value) for value in re.findall(r"\d+", own.get("data-cell", ""))]
        return Region(
            self.ids("region" if element is None else element.get("id") or "region"),
            outline,
            kind,
            lines,
            type=subtype or (types.pop() if len(types) == 1 else ""),
            regions=inner,
            cell=Cell(place[0], place[1], place[2], place[3], bool(place[4])) if len(place) == 5 else None,
            direction="right-to-left" if element is not None and element.get("dir") == "rtl" else "",
        )

    def _line(self, element: Element) -> Line:
        own = _properties(element)
        words = tuple(word for word in map(_word, filter(_is_word, element.iter("*"))) if word.text)
        text = " ".join(word.text for word in words) or tidy(_text(element))
        outline = _outline(own)
        if not len(outline) and (corners := [word.outline for word in words if word.outline is not None]):
            outline = rectangle(*bounds(np.concatenate(corners)))
        are_words = all(word.outline is not None and " " not in word.text for word in words)
        reading = Reading(text, _confidence(own), words if are_words else ()) if text else None
        return Line(self.ids(element.get("id") or "line"), outline, _baseline(own), reading=reading)


def _baseline(own: dict[str, str]) -> Points | None:
    """hOCR's is a slope and an offset from the bottom left corner of the box. A turned line has only its angle."""
    if len(points := read_points(own.get("data-baseline"))) > 1:
        return points
    if len(box := read_points(own.get("bbox"))) != 2:
        return None
    (left, _), (right, bottom) = box
    if turns := round((number(own.get("textangle")) or 0) / 90) % 4:
        return rectangle(*box.ravel())[[(3 - turns) % 4, (2 - turns) % 4]]
    if len(terms := read_points(own.get("baseline"))) != 1:
        return None
    slope, offset = terms[0]
    return np.array([(left, bottom + offset), (right, bottom + offset + slope * (right - left))], np.float32)


def _confidence(own: dict[str, str]) -> float | None:
    percent = number(own.get("x_wconf"))
    return None if percent is None else min(max(percent / 100, 0), 1)


def _text(element: Element) -> str:
    """Without the alternatives that some engines add."""
    is_choice = (element.get("id") or "").startswith(("lstm_choices", "timestep")) or element.tag == "del"
    return (
        ""
        if is_choice
        else (element.text or "") + "".join(_text(c) + (c.tail or "") for c in element.iterchildren("*"))
    )


def _word(element: Element) -> Word:
    own, text = _properties(element), _text(element)
    outline = _outline(own)
    if any("ocrx_cinfo" in _classes(inner) for inner in element.iterchildren("*")):
        text = "".join(text.split())  # the file's indentation lies between the letters
    emphasis = tuple(dict.fromkeys(EMPHASIS[inner.tag] for inner in element.iter(*EMPHASIS)))
    if any("small-caps" in inner.get("style", "") for inner in element.iter("*")):
        emphasis += (SMALL_CAPITALS,)
    return Word(tidy(text), outline if len(outline) else None, _confidence(own), emphasis=emphasis)
