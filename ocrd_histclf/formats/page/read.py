"""An upgraded PAGE tree as a `Page`."""

from functools import reduce

from ocrd_histclf.domain import Glyph, Line, Page, Points, Reading, Region, Stamp, Word
from ocrd_histclf.domain.geometry import bounds, rectangle
from ocrd_histclf.formats.mods import Finding
from ocrd_histclf.formats.page.classification import read_evidence, read_fonts
from ocrd_histclf.formats.page.order import by_index, ordered_regions
from ocrd_histclf.formats.page.schema import KINDS, PC
from ocrd_histclf.formats.page.text import (
    content_of,
    equivalents,
    is_correction,
    is_unreadable,
    parts_of,
    read_language,
    text_of,
)
from ocrd_histclf.formats.page.tree import first, get_labels, points_of
from ocrd_histclf.formats.scripts import EMPHASIS
from ocrd_histclf.formats.xml import Element, local_name, number, read_points, tidy

Style = dict[str, str]
"""The attributes of a TextStyle."""


def read_page(page: Element, page_id: str, words: bool = True) -> Page:
    """Without `words`, readings have only their text, which is much quicker for files that go down to glyphs."""
    regions, stamps = [], []
    for element in ordered_regions(page):
        region = _region(element, words)
        if is_stamp(element):
            stamps.append(read_stamp(element))
        if region.lines or region.text or not is_stamp(element):
            regions.append(region)
    return Page(
        page_id,
        *page_size(page),
        orientation=number(page.get("orientation")),
        regions=tuple(regions),
        stamps=tuple(stamps),
        language=read_language(page),
        unreadable=is_unreadable(page),
        evidence=read_evidence(page),
        image=page.get("imageFilename", ""),
    )


def read_finding(page: Element) -> Finding:
    """Only a language and names of stamps that we found count."""
    texts = filter(None, (tidy(text_of(line)) for line in page.iter(PC + "TextLine")))
    names = [get_labels(region, "stamp").get("name") for region in page.iter(PC + "GraphicRegion")]
    return Finding(get_labels(page, "language").get("iso639-2b"), len("\n".join(texts)), names)


def page_size(page: Element) -> tuple[int, int]:
    return round(number(page.get("imageWidth")) or 0), round(number(page.get("imageHeight")) or 0)


def is_stamp(region: Element) -> bool:
    return region.get("type") == "stamp" or "type:stamp" in region.get("custom", "").lower()


def read_stamp(region: Element) -> Stamp:
    labels, confidence = get_labels(region, "stamp"), _confidence(region)
    traits = {name: labels[name] for name in ("shape", "colour", "name") if name in labels}
    return Stamp(region.get("id"), points_of(region), 1.0 if confidence is None else confidence, **traits)


def _confidence(segment: Element) -> float | None:
    coords = first(segment, "Coords")
    return None if coords is None else number(coords.get("conf"))


def _region(element: Element, words: bool) -> Region:
    elements = by_index(parts_of(element, "TextLine"))
    style = reduce(_styled, reversed([element, *element.iterancestors()]), Style())
    lines = tuple(_line(line, _styled(style, line), words) for line in elements)
    outline = points_of(element)
    if not len(outline) and len(inner := read_points(" ".join(element.xpath(".//@points")))):
        outline = rectangle(*bounds(inner))
    is_divided = any(line.reading for line in lines) or any(map(text_of, element.iterdescendants(PC + "TextRegion")))
    text = "" if is_divided else "\n".join(filter(None, map(tidy, text_of(element).splitlines())))
    kind = "other" if is_stamp(element) else KINDS[local_name(element)]
    return Region(element.get("id"), outline, kind, lines, text)


def _line(element: Element, style: Style, with_words: bool) -> Line:
    texts, baseline = equivalents(element), points_of(element, "Baseline")
    text, confidence = _text(texts)
    words = tuple(_word(word, style) for word in parts_of(element, "Word")) if with_words or not text else ()
    spelled = " ".join(word.text for word in words if word.text)
    read_words = tuple(word for word in words if word.text) if spelled == (text or spelled) else ()
    return Line(
        element.get("id"),
        points_of(element),
        baseline if len(baseline) > 1 else None,
        _confidence(element),
        words=() if spelled else words,
        reading=Reading(text or spelled, confidence, read_words) if text or spelled else None,
        original=Reading(*_text(texts[1:])) if is_correction(texts) else None,
        fonts=read_fonts(style.get("fontFamily", "")),
        emphasis=_emphasis(style),
    )


def _word(element: Element, line_style: Style) -> Word:
    glyphs = []
    for glyph in parts_of(element, "Glyph"):
        text, confidence = _text(equivalents(glyph))
        glyphs.append(Glyph(text, _outline(glyph), confidence))
    text, confidence = _text(equivalents(element))
    style = _styled(line_style, element)
    family = style.get("fontFamily", "")
    font = "" if family == line_style.get("fontFamily", "") else next(iter(read_fonts(family)), "")
    text = text or tidy("".join(glyph.text for glyph in glyphs))
    return Word(text, _outline(element), confidence, tuple(glyphs), font, _emphasis(style))


def _styled(inherited: Style, segment: Element) -> Style:
    own = first(segment, "TextStyle")
    return inherited if own is None else inherited | {name: value for name, value in own.items() if value}


def _emphasis(style: Style) -> tuple[str, ...]:
    return tuple(EMPHASIS[name] for name, value in style.items() if name in EMPHASIS and value in ("true", "1"))


def _outline(element: Element) -> Points | None:
    outline = points_of(element)
    return outline if len(outline) else None


def _text(texts: list[Element]) -> tuple[str, float | None]:
    if not texts:
        return "", None
    return tidy(content_of(texts[0])), number(texts[0].get("conf"))
