"""An ALTO tree as a `Page`."""

from dataclasses import replace

import numpy as np

from ocrd_histclf.api import InputError
from ocrd_histclf.domain import Line, Page, Points, Reading, Region, Stamp, Word
from ocrd_histclf.domain.geometry import bounds, moved, rectangle
from ocrd_histclf.formats.xml import Element, Ids, local_name, number, read_points, tidy

BLOCKS = {"TextBlock": "text", "Illustration": "image", "GraphicalElement": "separator"}
ZONES = {
    **dict.fromkeys(("graphic", "illustration", "decoration", "dropcapital", "figure", "image"), "image"),
    **dict.fromkeys(("damage", "digitizationartefact", "noise"), "noise"),
    **dict.fromkeys(("seal", "music", "other"), "other"),
    "table": "table",
    "stamp": "stamp",
}
"""What the beginning of a block's label, as in SegmOnto, says of its kind."""


def read_alto(root: Element, page_id: str, size: tuple[int, int] | None = None) -> Page:
    pages = root.findall("{*}Layout/{*}Page")
    if len(pages) != 1:
        raise InputError(f"an ALTO file must describe one page, and this one describes {len(pages)}")
    labels = {tag.get("ID"): tag.get("LABEL", "") for tag in root.iterfind("{*}Tags/*")}
    ids = Ids()
    regions, stamps = [], []
    for block in _ordered(root, list(pages[0].iter(*(f"{{*}}{name}" for name in BLOCKS)))):
        kind, outline = _kind(block, labels), _outline(block)
        lines = tuple(_line(line, ids) for line in block.iterfind("{*}TextLine"))
        if not len(outline) and (corners := [line.outline for line in lines if len(line.outline)]):
            outline = rectangle(*bounds(np.concatenate(corners)))
        if kind == "stamp":
            stamps.append(Stamp(ids(block.get("ID") or "stamp"), outline))
        if lines or (kind != "stamp" and len(outline)):
            kind = "other" if kind == "stamp" else kind
            regions.append(Region(ids(block.get("ID") or "region"), outline, kind, lines))
    width, height = (round(number(pages[0].get(key)) or 0) for key in ("WIDTH", "HEIGHT"))
    page = Page(page_id, width, height, regions=tuple(regions), stamps=tuple(stamps))
    return _in_pixels(page, tidy(root.findtext("{*}Description/{*}MeasurementUnit")) or "pixel", size)


def _in_pixels(page: Page, unit: str, size: tuple[int, int] | None) -> Page:
    if unit.lower() == "pixel":
        return page
    if not (size and page.width and page.height):
        raise InputError(f"its coordinates are in {unit}, and cannot be turned into pixels without the page's size")
    scaled = moved(page, np.diag([size[0] / page.width, size[1] / page.height, 1]))
    return replace(scaled, width=size[0], height=size[1])


def _ordered(root: Element, blocks: list[Element]) -> list[Element]:
    references = [
        name for ref in root.iterfind("{*}ReadingOrder//{*}ElementRef") for name in ref.get("REF", "").split()
    ]
    rank = {name: index for index, name in enumerate(references)}
    return sorted(blocks, key=lambda block: rank.get(block.get("ID"), len(rank)))


def _kind(block: Element, labels: dict[str, str]) -> str:
    names = [block.get("TYPE", ""), *(labels.get(tag, "") for tag in block.get("TAGREFS", "").split())]
    kinds = (kind for name in names for zone, kind in ZONES.items() if name.lower().startswith(zone))
    return next(kinds, BLOCKS[local_name(block)])


def _outline(element: Element) -> Points:
    polygon = element.find("{*}Shape/{*}Polygon")
    if polygon is not None and len(points := read_points(polygon.get("POINTS"))):
        return points
    x, y, width, height = (number(element.get(key)) or 0 for key in ("HPOS", "VPOS", "WIDTH", "HEIGHT"))
    return rectangle(x, y, x + width, y + height) if width or height else read_points("")


def _baseline(line: Element, outline: Points) -> Points | None:
    """Before ALTO 4.2 the baseline was one number, its height on the page."""
    points = read_points(line.get("BASELINE"))
    if not len(points) and len(outline) and (y := number(line.get("BASELINE"))):
        left, top, right, bottom = bounds(outline)
        return np.array([(left, y), (right, y)], np.float32) if top <= y <= bottom else None
    return points if len(points) > 1 else None


def _line(line: Element, ids: Ids) -> Line:
    outline = _outline(line)
    return Line(ids(line.get("ID") or "line"), outline, _baseline(line, outline), reading=_reading(line))


def _reading(line: Element) -> Reading | None:
    strings = [(tidy(string.get("CONTENT")), string) for string in line.iterfind("{*}String")]
    words = [Word(text, _word_outline(string), number(string.get("WC"))) for text, string in strings if text]
    if not words:
        return None
    hyphen = line.find("{*}HYP")
    if hyphen is not None:
        words[-1] = replace(words[-1], text=words[-1].text + tidy(hyphen.get("CONTENT")))
    are_words = all(word.outline is not None and " " not in word.text for word in words)
    return Reading(" ".join(word.text for word in words), words=tuple(words) if are_words else ())


def _word_outline(string: Element) -> Points | None:
    outline = _outline(string)
    return outline if len(outline) else None
