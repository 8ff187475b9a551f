"""An upgraded PAGE tree as a `Page`."""

from ocrd_histclf.domain import Cell, Glyph, Line, Page, Points, Reading, Region, Stamp, Word
from ocrd_histclf.domain.geometry import bounds, rectangle
from ocrd_histclf.formats.page.classification import read_classification, read_evidence, read_fonts
from ocrd_histclf.formats.page.order import by_index, read_order
from ocrd_histclf.formats.page.provenance import read_provenance
from ocrd_histclf.formats.page.schema import CELL_ATTRIBUTES, KINDS, PC, REGIONS
from ocrd_histclf.formats.page.text import (
    COORDS,
    UNICODE,
    content_of,
    equivalents,
    is_correction,
    is_unreadable,
    parts_of,
    read_accuracy,
    read_language,
    text_of,
)
from ocrd_histclf.formats.page.tree import first, get_labels, points_of, read_tag
from ocrd_histclf.formats.vocabulary import EMPHASIS, meaning_of
from ocrd_histclf.formats.xml import Element, number, read_points, tidy

Style = dict[str, str]
"""The attributes of a TextStyle."""


def read_page(page: Element, page_id: str, words: bool = True) -> Page:
    """Without `words`, readings have only their text, which is much quicker for files that go down to glyphs."""
    border, order = next(map(points_of, page.iterchildren(PC + "Border")), None), read_order(page)
    found = Page(
        page_id,
        *page_size(page),
        orientation=number(page.get("orientation")),
        regions=_regions(page, _styled({}, page), page.get("readingDirection", ""), words),
        stamps=tuple(map(read_stamp, filter(is_stamp, page.iter(*REGIONS)))),
        language=read_language(page),
        unreadable=is_unreadable(page),
        expected_accuracy=read_accuracy(page),
        evidence=read_evidence(page),
        classification=read_classification(page),
        provenance=read_provenance(page),
        image=page.get("imageFilename", ""),
        border=border if border is not None and len(border) > 2 else None,
    )
    return found.in_order(order) if order else found


def page_size(page: Element) -> tuple[int, int]:
    return round(number(page.get("imageWidth")) or 0), round(number(page.get("imageHeight")) or 0)


def is_stamp(region: Element) -> bool:
    return region.get("type") == "stamp" or "type:stamp" in region.get("custom", "").lower()


def read_stamp(region: Element) -> Stamp:
    labels, confidence = get_labels(region, "stamp"), _confidence(region)
    traits: dict[str, str] = {name: labels[name] for name in ("shape", "colour", "name") if name in labels}
    traits["checked"] = get_labels(region, "checked").get("time", "")
    return Stamp(region.get("id"), points_of(region), 1.0 if confidence is None else confidence, **traits)


def _confidence(segment: Element) -> float | None:
    coords = first(segment, "Coords")
    return None if coords is None else number(coords.get("conf"))


def _regions(parent: Element, style: Style, direction: str, words: bool) -> tuple[Region, ...]:
    """Table cells go row by row. A stamp is a region too only if it holds something."""
    pairs = ((element, _region(element, style, direction, words)) for element in parent.iterchildren(*REGIONS))
    regions = (r for element, r in pairs if r.lines or r.text or r.regions or not is_stamp(element))
    return tuple(sorted(regions, key=lambda region: (region.cell.row, region.cell.column) if region.cell else ()))


def _region(element: Element, style: Style, direction: str, words: bool) -> Region:
    style, direction = _styled(style, element), element.get("readingDirection", direction)
    lines = tuple(_line(line, _styled(style, line), words) for line in by_index(parts_of(element, "TextLine")))
    outline = points_of(element)
    if not len(outline) and len(inner := read_points(" ".join(element.xpath(".//@points")))):
        outline = rectangle(*bounds(inner))
    is_divided = any(line.reading for line in lines) or any(map(text_of, element.iterdescendants(PC + "TextRegion")))
    text = "" if is_divided else "\n".join(filter(None, map(tidy, text_of(element).splitlines())))
    kind, subtype, tag = ("other", "", "") if is_stamp(element) else _kind(element)
    nested = _regions(element, style, direction, words)
    traits = _cell(element), _confidence(element), direction, tag
    return Region(element.get("id"), outline, kind, lines, text, subtype, nested, *traits)


def _kind(region: Element) -> tuple[str, str, str]:
    """The kind, the type and the tag. eScriptorium and Transkribus give every zone as a TextRegion with a tag."""
    kind, subtype, tag = KINDS[region.tag], region.get("type", ""), read_tag(region)
    if tag and subtype in ("", "other"):
        meant = meaning_of(tag)
        if meant and (kind == meant[0] or (kind == "text" and not subtype)):
            kind, subtype = meant
        elif subtype or not (meant or kind in ("text", "other")):
            subtype = tag
    return kind, subtype, "" if tag == subtype else tag


def _cell(region: Element) -> Cell | None:
    role = region.find(f"{PC}Roles/{PC}TableCellRole")
    if role is None:
        return None
    row, column, rows, columns = (round(number(role.get(name)) or 0) for name in CELL_ATTRIBUTES)
    return Cell(row, column, max(rows, 1), max(columns, 1), role.get("header") in ("true", "1"))


def _line(element: Element, style: Style, with_words: bool) -> Line:
    texts, baseline = equivalents(element), points_of(element, "Baseline")
    text, confidence = _text(texts)
    words = tuple(_word(word, style) for word in parts_of(element, "Word")) if with_words or not text else ()
    spelled = " ".join(word.text for word in words if word.text)
    read_words = tuple(word for word in words if word.text) if spelled == (text or spelled) else ()
    hyphen = get_labels(element, "hyphen").get("sign", "")
    return Line(
        element.get("id"),
        points_of(element),
        baseline if len(baseline) > 1 else None,
        _confidence(element),
        words=() if spelled else words,
        reading=Reading(text or spelled, confidence, read_words, hyphen=hyphen) if text or spelled else None,
        original=Reading(*_text(texts[1:])) if is_correction(texts) else None,
        fonts=read_fonts(style.get("fontFamily", "")),
        emphasis=_emphasis(style),
        direction=element.get("readingDirection", ""),
        tag=read_tag(element),
        checked=get_labels(element, "checked").get("time", ""),
    )


def _word(element: Element, line_style: Style) -> Word:
    if len(element) == 2:  # most words have an outline, one text and nothing else
        coords, equivalent = element[0], element[1]
        if coords.tag == COORDS and len(equivalent) == 1 and (content := equivalent[0]).tag == UNICODE:
            text, outline = tidy(content.text), read_points(coords.get("points"))
            if text and len(outline):
                return Word(text, outline, number(equivalent.get("conf")), emphasis=_emphasis(line_style))
    text, confidence = _text(equivalents(element))
    glyphs = []
    for glyph in parts_of(element, "Glyph"):
        letter, certainty = _text(equivalents(glyph))
        glyphs.append(Glyph(letter, _outline(glyph), certainty))
    style = _styled(line_style, element)
    family = style.get("fontFamily", "")
    font = "" if family == line_style.get("fontFamily", "") else next(iter(read_fonts(family)), "")
    text = text or tidy("".join(glyph.text for glyph in glyphs))
    whole = get_labels(element, "substitution")
    substitution = (whole.get("type", ""), whole.get("content", "")) if whole else None
    return Word(text, _outline(element), confidence, tuple(glyphs), font, _emphasis(style), substitution)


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
