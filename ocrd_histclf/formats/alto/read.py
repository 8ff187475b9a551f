"""An ALTO tree as a `Page`."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import fields, replace

import numpy as np

from ocrd_histclf import SOFTWARE
from ocrd_histclf.api import InputError
from ocrd_histclf.domain import Cell, Group, Line, Page, Points, Provenance, Reading, Region, Stamp, Word
from ocrd_histclf.domain.geometry import bounds, rectangle
from ocrd_histclf.domain.words import HYPHENS
from ocrd_histclf.formats.vocabulary import DIRECTIONS, ELEMENTS, EMPHASIS, meaning_of, unquoted, zone_of
from ocrd_histclf.formats.xml import Element, Ids, local_name, number, read_points, tidy

KINDS = {"TextBlock": "text", "ComposedBlock": "text", "Illustration": "image", "GraphicalElement": "separator"}
BLOCKS = tuple(f"{{*}}{name}" for name in KINDS)
MEMBERS = ("{*}OrderedGroup", "{*}UnorderedGroup", "{*}ElementRef")
PAGE_DIRECTIONS = {short: name for name, short in DIRECTIONS.items()}
SUBSTITUTIONS = ("HypPart1", "HypPart2", "Abbreviation")


def read_alto(root: Element, page_id: str) -> Page:
    """With coordinates in the file's own unit."""
    pages = root.findall("{*}Layout/{*}Page")
    if len(pages) != 1:
        raise InputError(f"an ALTO file must describe one page, and this one describes {len(pages)}")
    element = pages[0]
    reader = _Reader(root, element)
    width, height = (round(number(element.get(key)) or 0) for key in ("WIDTH", "HEIGHT"))
    rotation, language = number(element.get("ROTATION")), element.get("LANG", "")
    accuracy = number(element.get("ACCURACY"))
    page = Page(
        page_id,
        width,
        height,
        orientation=rotation and 180 - (180 - rotation) % 360,
        regions=tuple(reader.regions(element)),
        stamps=tuple(reader.stamps),
        language=language if re.fullmatch("[a-z]{3}", language) else None,
        provenance=dict(_provenance(root)),
        image=root.findtext("{*}Description/{*}sourceImageInformation/{*}fileName", "").strip(),
        number=round(number(element.get("PHYSICAL_IMG_NR")) or 1),
        unit=tidy(root.findtext("{*}Description/{*}MeasurementUnit")).lower() or "pixel",
        border=_border(element),
        expected_accuracy=round(accuracy / 100, 3) if accuracy and 0 < accuracy <= 100 else None,
    )
    return page.in_order(reader.order.renamed(reader.owners)) if reader.ranks else page


class _Reader:
    def __init__(self, root: Element, page: Element) -> None:
        self.tags = {tag.get("ID"): tag for tag in root.iterfind("{*}Tags/*")}
        self.styles = {style.get("ID"): style for style in root.iterfind("{*}Styles/{*}TextStyle")}
        self.ids, self.stamps = Ids(), list[Stamp]()
        groups = [
            self._group(item) for order in root.iterfind("{*}ReadingOrder") for item in order.iterchildren(*MEMBERS)
        ]
        self.order = groups[0] if len(groups) == 1 else Group(tuple(groups) or _chains(page))
        self.ranks = {name: rank for rank, name in enumerate(dict.fromkeys(self.order.ids()))}
        self.owners: dict[str, str] = {}
        """The order may name blocks, lines or words. This has each region's id by the first of them that it holds."""

    def regions(self, parent: Element) -> Iterator[Region]:
        """The schema puts the bottom margin before the print space, but it is read after it."""
        for element in sorted(parent.iterchildren("*"), key=lambda item: local_name(item) == "BottomMargin"):
            if local_name(element) not in KINDS:
                yield from self.regions(element)
            elif region := self._region(element):
                yield region

    def _region(self, block: Element) -> Region | None:
        elements = block.findall("{*}TextLine")
        lines = tuple(map(self._line, sorted(elements, key=self._rank) if self.ranks else elements))
        nested = tuple(self.regions(block)) if local_name(block) == "ComposedBlock" else ()
        outline, (kind, subtype, tag) = _outline(block), self._kind(block)
        parts: tuple[Line | Region, ...] = (*lines, *nested)
        if not len(outline) and (corners := [part.outline for part in parts if len(part.outline)]):
            outline = rectangle(*bounds(np.concatenate(corners)))
        if subtype == "stamp":
            self.stamps.append(Stamp(self.ids(block.get("ID") or "stamp"), outline))
            kind, subtype, tag = "other", "", ""
            if not parts:
                return None
        if not (parts or len(outline)):
            return None
        name = self.ids(block.get("ID") or "region")
        if named := self._named([block] if nested else block.iter("*")):
            self.owners[min(named, key=self.ranks.__getitem__)] = name
        return Region(name, outline, kind, lines, "", subtype, nested, self._cell(block), None, _direction(block), tag)

    def _line(self, line: Element) -> Line:
        outline, strings = _outline(line), line.findall("{*}String")
        font, emphasis = _style(strings[0] if len(strings) == 1 else line, self.styles)
        words = [_word(string, self.styles) for string in strings if tidy(string.get("CONTENT"))]
        return Line(
            self.ids(line.get("ID") or "line"),
            outline,
            _baseline(line, outline),
            reading=_reading(words, line.find("{*}HYP")) if words else None,
            fonts={font: 1.0} if font else {},
            emphasis=emphasis,
            direction=_direction(line),
            tag=next((tag.get("LABEL", "") for tag in self._tags(line)), ""),
        )

    def _named(self, elements: Iterable[Element]) -> list[str]:
        return [name for element in elements if (name := element.get("ID")) in self.ranks] if self.ranks else []

    def _rank(self, line: Element) -> int:
        return min((self.ranks[name] for name in self._named(line.iter("*"))), default=len(self.ranks))

    def _group(self, element: Element) -> Group:
        members: list[Group | str] = []
        for item in element.iterchildren(*MEMBERS):
            members += item.get("REF", "").split() if local_name(item) == "ElementRef" else [self._group(item)]
        caption = next((tag.get("LABEL", "") for tag in self._tags(element)), "")
        region = next(iter(element.get("REF", "").split()), None)
        return Group(tuple(members), local_name(element) != "UnorderedGroup", region, caption)

    def _tags(self, element: Element) -> list[Element]:
        return [self.tags[name] for name in element.get("TAGREFS", "").split() if name in self.tags]

    def _kind(self, block: Element) -> tuple[str, str, str]:
        """The kind, the type and the tag. A LayoutTag whose TYPE is a kind gives the first two exactly."""
        tags = [tag for tag in self._tags(block) if tag.get("TYPE") != "cell"]
        exact = [tag for tag in tags if local_name(tag) == "LayoutTag" and tag.get("TYPE") in ELEMENTS]
        names = [tag.get("LABEL", "") for tag in tags if tag not in exact] + [block.get("TYPE", "")]
        meanings = [(tag.get("TYPE"), tag.get("LABEL", "")) for tag in exact] + list(
            filter(None, map(meaning_of, names))
        )
        kind, subtype = max(meanings, key=lambda pair: pair[1] == "stamp", default=(KINDS[local_name(block)], ""))
        subtype = "" if subtype == kind else subtype
        is_implied = names[0] in (kind, subtype) or (exact and names[0] == zone_of(kind, subtype))
        return kind, subtype, "" if is_implied else names[0]

    def _cell(self, block: Element) -> Cell | None:
        for tag in self._tags(block):
            values = dict(re.findall(r"(\w+)=(\d+)", tag.get("DESCRIPTION", "")))
            if tag.get("TYPE") == "cell" and list(values) == [field.name for field in fields(Cell)]:
                row, column, rows, columns, header = map(int, values.values())
                return Cell(row, column, rows, columns, bool(header))
        return None


def _chains(page: Element) -> tuple[str, ...]:
    """The ids of the blocks in the order of IDNEXT, if the file uses that."""
    names: list[str] = []
    if page.find(".//*[@IDNEXT]") is not None:
        following = {block.get("ID"): block.get("IDNEXT") for block in page.iter(*BLOCKS)}
        followers = set(following.values())
        for name in sorted(following, key=followers.__contains__):
            while name in following:
                names.append(name)
                name = following.pop(name)
    return tuple(filter(None, names))


def _provenance(root: Element) -> Iterator[tuple[str, Provenance]]:
    for step in root.iterfind("{*}Description/{*}Processing[{*}processingStepSettings]"):
        if step.findtext("{*}processingSoftware/{*}softwareName") == SOFTWARE:
            try:
                maker = Provenance(**json.loads(step.findtext("{*}processingStepSettings")))
            except (ValueError, TypeError) as error:
                raise InputError(f"its processing step {step.get('ID')} is damaged: {error}") from error
            yield step.findtext("{*}processingStepDescription", ""), maker


def _border(page: Element) -> Points | None:
    """A PrintSpace that is only a box, or has margins beside it, is the type area and not the page's border."""
    spaces = page.findall("*")
    polygon = page.find("{*}PrintSpace/{*}Shape/{*}Polygon")
    return _outline(spaces[0]) if polygon is not None and len(spaces) == 1 else None


def _direction(element: Element) -> str:
    return PAGE_DIRECTIONS.get(element.get("BASEDIRECTION", ""), "")


def _style(element: Element, styles: dict[str, Element]) -> tuple[str, tuple[str, ...]]:
    """The font and the emphasis of the nearest style that gives each."""
    names = (name for whole in (element, *element.iterancestors()) for name in whole.get("STYLEREFS", "").split())
    found = [styles[name] for name in names if name in styles] if styles else []
    font = next(filter(None, (style.get("FONTFAMILY") for style in found)), "")
    emphasis = element.get("STYLE") or next((style.get("FONTSTYLE", "") for style in found), "")
    return font and unquoted(font), tuple(name for name in emphasis.split() if name in EMPHASIS.values())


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


def _reading(words: list[Word], hyphen: Element | None) -> Reading:
    if hyphen is not None and not words[-1].text.endswith(HYPHENS):
        sign = tidy(hyphen.get("CONTENT"))  # may be a character's number, or nothing
        words[-1] = replace(words[-1], text=words[-1].text + (sign if sign in HYPHENS else "-"))
    are_words = all(word.outline is not None and " " not in word.text for word in words)
    kept = tuple(words) if are_words or any(word.substitution for word in words) else ()
    text = " ".join(word.text for word in words)
    return Reading(
        text, words[0].confidence if len(words) == 1 else None, kept, hyphen="" if hyphen is None else text[-1]
    )


def _word(string: Element, styles: dict[str, Element]) -> Word:
    outline, (font, emphasis) = _outline(string), _style(string, styles)
    text, confidence = tidy(string.get("CONTENT")), number(string.get("WC"))
    kind, whole = string.get("SUBS_TYPE", ""), string.get("SUBS_CONTENT", "")
    substitution = (kind if kind in SUBSTITUTIONS else "", whole) if kind or whole else None
    return Word(text, outline if len(outline) else None, confidence, (), font, emphasis, substitution)
