"""A `Page` as hOCR. What hOCR has no property for is in `data-` attributes."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import astuple

import numpy as np
from lxml import etree

from ocrd_histclf import SOFTWARE
from ocrd_histclf.domain import Line, Page, Points, Region
from ocrd_histclf.domain.line_geometry import direction_of, placed_lines, placed_words
from ocrd_histclf.domain.text import SMALL_CAPITALS
from ocrd_histclf.formats.languages import language_tag
from ocrd_histclf.formats.vocabulary import kind_and_type
from ocrd_histclf.formats.xml import VERSION, Element, Ids, add, legal, whole_points

NAMESPACE = "http://www.w3.org/1999/xhtml"
KINDS = {"separator": "ocr_separator", "noise": "ocr_noise", "table": "ocr_table", "line-drawing": "ocr_linedrawing"}
TYPES = {"header": "ocr_header", "footer": "ocr_footer", "page-number": "ocr_pageno", "caption": "ocr_caption"}
CAPABILITIES = (
    *("ocr_page", "ocr_carea", "ocr_par", "ocr_line", "ocrx_word", "ocr_photo", *KINDS.values(), *TYPES.values()),
    *("ocrp_lang", "ocrp_dir", "ocrp_poly", "ocrp_wconf"),
)
TAGS = {"bold": "strong", "italics": "em"}
OVERLAP = 0.2
"""hocr-check refuses two lines, paragraphs or areas whose boxes share more of the larger one."""

Box = list[int]


def hocr_html(page: Page) -> bytes:
    """XHTML that HTML parsers read alike."""
    root = etree.Element(f"{{{NAMESPACE}}}html", nsmap={None: NAMESPACE})
    head = add(root, "head")
    add(head, "meta", **{"http-equiv": "Content-Type", "content": "text/html; charset=utf-8"})
    add(head, "title", page.id)
    facts = {"system": f"{SOFTWARE} {VERSION}", "capabilities": " ".join(CAPABILITIES), "number-of-pages": 1}
    facts["langs"] = language_tag(page.language) or "unknown"
    for name, content in facts.items():
        add(head, "meta", name=f"ocr-{name}", content=content)
    _Writer(page).write(add(root, "body"))
    etree.indent(root, " ")
    for word in root.iterfind(".//*[@class='ocrx_word']//*"):
        word.tail = word.getparent().text = None
    for element in root.iter("{*}div", "{*}p", "{*}span", "{*}title"):
        element.text = element.text or ""  # HTML does not know `<div/>`
    return etree.tostring(root, encoding="UTF-8", xml_declaration=False, doctype="<!DOCTYPE html>") + b"\n"


class _Writer:
    def __init__(self, page: Page) -> None:
        self.page, self.ids = page, Ids()
        self.lines = {region: placed_lines(region) if region.text else region.lines for region in page.walk()}
        regions = [region for region, lines in self.lines.items() if lines or region.cell]
        lines = [line for own in self.lines.values() for line in own]
        self.boxes: dict[Region | Line, Box | None] = {}
        for items in (regions, lines):
            self.boxes |= zip(items, _apart([_box(item.outline) for item in items]), strict=True)

    def write(self, body: Element) -> None:
        page = self.page
        traits: dict[str, object] = {
            "image": _quoted(page.image) if page.image else None,
            "bbox": f"0 0 {page.width} {page.height}",
            "ppageno": page.number - 1,
            "data-orientation": page.orientation or None,
            "data-language": page.language,
            "data-unit": None if page.unit == "pixel" else page.unit,
        }
        element = self._add(body, "div", "ocr_page", f"page_{page.number}", traits, lang=language_tag(page.language))
        in_tables: set[Region] = set()
        for region in self.lines:
            if region not in in_tables:
                holder = self._region(element, region)
                for inner in list(region.walk())[1:] if region.kind == "table" else ():
                    in_tables.add(inner)
                    self._region(holder, inner)

    def _add(
        self, parent: Element, tag: str, kind: str, name: str, traits: dict[str, object], **more: object
    ) -> Element:
        data = {key: value for key, value in traits.items() if key.startswith("data-")}
        title = "; ".join(f"{key} {value}" for key, value in traits.items() if value is not None and key not in data)
        return add(parent, tag, **{"class": kind}, id=self.ids(name), title=title or None, **data, **more)

    def _shape(self, item: Region | Line) -> dict[str, object]:
        """The polygon is given wherever the box does not say it all."""
        box = self.boxes.get(item, _box(item.outline))
        points = whole_points(item.outline).tolist() if len(item.outline) else []
        is_box = box and len(points) == 4 and all(x in box[::2] and y in box[1::2] for x, y in points)
        return {"bbox": box and _numbers(box), "poly": None if is_box or not points else _numbers(np.ravel(points))}

    def _region(self, parent: Element, region: Region) -> Element:
        (kind, subtype), shape = kind_and_type(region), self._shape(region)
        traits = {**shape, "data-kind": None if kind == "text" else kind, "data-type": subtype or None}
        if region not in self.boxes or kind == "table":
            if kind == "text":
                return parent
            holder = self._add(parent, "div", KINDS.get(kind, "ocr_photo"), region.id, traits)
            if region not in self.boxes:
                return holder
            traits = shape
        else:
            holder = self._add(
                parent, "div", TYPES.get(subtype, "ocr_carea"), f"block_{region.id}", {"bbox": shape["bbox"]}
            )
        cell = {"data-cell": _numbers(map(int, astuple(region.cell)))} if region.cell else {}
        direction = "rtl" if region.direction == "right-to-left" else None
        paragraph = self._add(holder, "p", "ocr_par", region.id, traits | cell, dir=direction)
        for line in self.lines[region]:
            self._line(paragraph, line)
        return holder

    def _line(self, parent: Element, line: Line) -> None:
        traits, along = self._shape(line), direction_of(line, self.page.orientation)
        angle = 90 * round(math.degrees(math.atan2(-along[1], along[0])) / 90) % 360
        if line.baseline is not None:
            if not angle and (box := self.boxes[line]):
                slope, (x, y) = along[1] / along[0], line.baseline[0]
                traits["baseline"] = f"{slope:.4f} {round(y + slope * (box[0] - x) - box[3])}"
            traits["data-baseline"] = _numbers(whole_points(line.baseline).ravel())
        element = self._add(parent, "span", "ocr_line", line.id, traits | {"textangle": angle or None})
        for number, word in enumerate(placed_words(line, self.page.orientation), 1):
            box = None if word.outline is None else _box(word.outline)
            percent = None if word.confidence is None or math.isnan(word.confidence) else round(100 * word.confidence)
            own: dict[str, object] = {"bbox": box and _numbers(box), "x_wconf": percent}
            inner = self._add(element, "span", "ocrx_word", f"{line.id}_w{number}", own)
            for tag in (TAGS[name] for name in word.emphasis if name in TAGS):
                inner = add(inner, tag)
            if SMALL_CAPITALS in word.emphasis:
                inner = add(inner, "span", style="font-variant: small-caps")
            inner.text = legal(word.text)


def _quoted(text: str) -> str:
    return '"' + re.sub(r'(["\\])', r"\\\1", text) + '"'


def _numbers(values: Iterable[int]) -> str:
    return " ".join(map(str, values))


def _box(outline: Points) -> Box | None:
    """It has an area, which hocr-check divides by."""
    if not len(outline):
        return None
    xs, ys = whole_points(outline).T.tolist()
    return [min(xs), min(ys), max(*xs, min(xs) + 1), max(*ys, min(ys) + 1)]


def _apart(boxes: Sequence[Box | None]) -> list[Box | None]:
    """The boxes of skewed lines overlap where the lines do not. They are trimmed until hocr-check allows it."""
    known = [box for box in boxes if box]
    if len(known) > 1:
        while len(pairs := _overlapping(np.array(known))):
            if not sum(_trim(known[first], known[second]) for first, second in pairs):
                break
    return list(boxes)


def _overlapping(boxes: np.ndarray) -> np.ndarray:
    sides = np.minimum(boxes[:, None, 2:], boxes[:, 2:]) - np.maximum(boxes[:, None, :2], boxes[:, :2])
    areas = np.prod(boxes[:, 2:] - boxes[:, :2], axis=1)
    return np.argwhere(np.triu(sides.clip(0).prod(axis=2) > OVERLAP * np.maximum.outer(areas, areas), 1))


def _trim(one: Box, other: Box) -> bool:
    """Take a little from each along the axis on which they share less. False if they are too small for that."""
    shared = [min(one[axis + 2], other[axis + 2]) - max(one[axis], other[axis]) for axis in (0, 1)]
    extents = [max(one[axis + 2] - one[axis], other[axis + 2] - other[axis]) for axis in (0, 1)]
    axis = int(shared[1] * extents[0] <= shared[0] * extents[1])
    first, second = sorted((one, other), key=lambda box: box[axis] + box[axis + 2])
    step = min(max(1, shared[axis] // 8), first[axis + 2] - first[axis] - 1, second[axis + 2] - second[axis] - 1)
    first[axis + 2] -= step
    second[axis] += step
    return step > 0
