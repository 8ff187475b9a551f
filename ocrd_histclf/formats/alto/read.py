"""An ALTO tree as a `Page`."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ocrd_histclf.api import InputError
from ocrd_histclf.domain import Line, Page, Points, Reading, Region, Stamp, Word
from ocrd_histclf.domain.geometry import bounds, rectangle
from ocrd_histclf.formats.scripts import EMPHASIS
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
HYPHENS = tuple("-‐‑¬⸗=\N{SOFT HYPHEN}")
"""Any other content of a HYP, such as a character's number or nothing, stands for the first."""


def read_alto(root: Element, page_id: str) -> Page:
    """With coordinates in the file's own unit."""
    pages = root.findall("{*}Layout/{*}Page")
    if len(pages) != 1:
        raise InputError(f"an ALTO file must describe one page, and this one describes {len(pages)}")
    labels = {tag.get("ID"): tag.get("LABEL", "") for tag in root.iterfind("{*}Tags/*")}
    styles = {style.get("ID"): style for style in root.iterfind("{*}Styles/{*}TextStyle")}
    ids, ranks = Ids(), _ranks(root, pages[0])
    regions, stamps = [], []
    for block in _ordered(pages[0].iter(*(f"{{*}}{name}" for name in BLOCKS)), ranks):
        kind, outline = _kind(block, labels), _outline(block)
        lines = tuple(_line(line, ids, styles) for line in _ordered(block.iterfind("{*}TextLine"), ranks))
        if not len(outline) and (corners := [line.outline for line in lines if len(line.outline)]):
            outline = rectangle(*bounds(np.concatenate(corners)))
        if kind == "stamp":
            stamps.append(Stamp(ids(block.get("ID") or "stamp"), outline))
        if lines or (kind != "stamp" and len(outline)):
            kind = "other" if kind == "stamp" else kind
            regions.append(Region(ids(block.get("ID") or "region"), outline, kind, lines))
    width, height = (round(number(pages[0].get(key)) or 0) for key in ("WIDTH", "HEIGHT"))
    rotation = number(pages[0].get("ROTATION"))
    orientation = rotation and 180 - (180 - rotation) % 360
    image = root.findtext("{*}Description/{*}sourceImageInformation/{*}fileName", "").strip()
    unit = tidy(root.findtext("{*}Description/{*}MeasurementUnit")).lower() or "pixel"
    return Page(page_id, width, height, orientation, tuple(regions), tuple(stamps), image=image, unit=unit)


def _ranks(root: Element, page: Element) -> dict[str, int]:
    """Places by id: from the ReadingOrder, which may name blocks, lines or words, or else from chains of IDNEXT."""
    names = [name for ref in root.iterfind("{*}ReadingOrder//{*}ElementRef") for name in ref.get("REF", "").split()]
    if not names and page.find(".//*[@IDNEXT]") is not None:
        blocks = page.iter("{*}ComposedBlock", *(f"{{*}}{name}" for name in BLOCKS))
        following = {block.get("ID"): block.get("IDNEXT") for block in blocks}
        followers = set(following.values())
        for name in sorted(following, key=followers.__contains__):
            while name in following:
                names.append(name)
                name = following.pop(name)
    return {name: rank for rank, name in enumerate(dict.fromkeys(names))}


def _ordered(elements: Iterable[Element], ranks: dict[str, int]) -> list[Element]:
    """The schema puts the bottom margin before the print space, but it is read after it."""

    def place(element: Element) -> tuple[int, bool]:
        inner = (ranks[name] for part in element.iter("*") if (name := part.get("ID")) in ranks) if ranks else ()
        outer = (ranks[name] for whole in element.iterancestors() if (name := whole.get("ID")) in ranks)
        is_footer = next(element.iterancestors("{*}BottomMargin"), None) is not None
        return min(inner, default=next(outer, len(ranks))), is_footer

    return sorted(elements, key=place)


def _kind(block: Element, labels: dict[str, str]) -> str:
    names = [block.get("TYPE", ""), *(labels.get(tag, "") for tag in block.get("TAGREFS", "").split())]
    kinds = (kind for name in names for zone, kind in ZONES.items() if name.lower().startswith(zone))
    return next(kinds, BLOCKS[local_name(block)])


def _style(element: Element, styles: dict[str, Element]) -> tuple[str, tuple[str, ...]]:
    """The font and the emphasis of the nearest style that gives each."""
    names = (name for whole in (element, *element.iterancestors()) for name in whole.get("STYLEREFS", "").split())
    found = [styles[name] for name in names if name in styles] if styles else []
    font = next(filter(None, (style.get("FONTFAMILY") for style in found)), "")
    emphasis = element.get("STYLE") or next((style.get("FONTSTYLE", "") for style in found), "")
    return font, tuple(name for name in emphasis.split() if name in EMPHASIS.values())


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


def _line(line: Element, ids: Ids, styles: dict[str, Element]) -> Line:
    outline, strings = _outline(line), line.findall("{*}String")
    font, emphasis = _style(strings[0] if len(strings) == 1 else line, styles)
    words = [_word(string, styles) for string in strings if tidy(string.get("CONTENT"))]
    reading = _reading(words, line.find("{*}HYP")) if words else None
    name, fonts = ids(line.get("ID") or "line"), {font: 1.0} if font else {}
    return Line(name, outline, _baseline(line, outline), reading=reading, fonts=fonts, emphasis=emphasis)


def _reading(words: list[Word], hyphen: Element | None) -> Reading:
    if hyphen is not None and not words[-1].text.endswith(HYPHENS):
        sign = tidy(hyphen.get("CONTENT"))
        words[-1] = replace(words[-1], text=words[-1].text + (sign if sign in HYPHENS else "-"))
    are_words = all(word.outline is not None and " " not in word.text for word in words)
    return Reading(" ".join(word.text for word in words), words=tuple(words) if are_words else ())


def _word(string: Element, styles: dict[str, Element]) -> Word:
    outline, (font, emphasis) = _outline(string), _style(string, styles)
    text, confidence = tidy(string.get("CONTENT")), number(string.get("WC"))
    return Word(text, outline if len(outline) else None, confidence, font=font, emphasis=emphasis)
