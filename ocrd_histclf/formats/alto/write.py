"""A `Page` as ALTO 4.4, with its types, tables, reading order, fonts, stamps and the readings before correction."""

import json
from collections.abc import Iterable
from dataclasses import asdict

from lxml import etree

from ocrd_histclf import SOFTWARE
from ocrd_histclf.domain import Group, Line, Page, Points, Region, Word
from ocrd_histclf.domain.taxonomy import best, estimated_fonts
from ocrd_histclf.domain.words import mark_broken_words
from ocrd_histclf.formats.vocabulary import DIRECTIONS, kind_and_type, unquoted, zone_of
from ocrd_histclf.formats.xml import VERSION, Element, Ids, add, score, serialise, write_points

NAMESPACE = "http://www.loc.gov/standards/alto/ns-v4#"
SCHEMA = "{http://www.w3.org/2001/XMLSchema-instance}schemaLocation"
BLOCKS = {"text": "TextBlock", "separator": "GraphicalElement", "table": "ComposedBlock"}
PLAIN_KINDS = ("text", "separator", "image", "table", "noise", "other")
"""The block's element or its zone tells these kinds, so they need no LayoutTag."""


def alto_xml(page: Page) -> bytes:
    root = etree.Element(f"{{{NAMESPACE}}}alto", nsmap={None: NAMESPACE}, SCHEMAVERSION="4.4")
    root.set(SCHEMA, f"{NAMESPACE} http://www.loc.gov/standards/alto/v4/alto-4-4.xsd")
    _Writer(root, mark_broken_words(page)).write()
    for section in [section for section in root if not len(section)]:
        root.remove(section)
    return serialise(root)


class _Writer:
    def __init__(self, root: Element, page: Page) -> None:
        self.page, self.ids = page, Ids()
        sections = ("Description", "Styles", "Tags", "ReadingOrder", "Layout")
        self.description, self.styles, self.tags, self.order, self.layout = (add(root, name) for name in sections)
        self.steps = {stage: self.ids(f"processing_{stage}") for stage in page.provenance}
        self.line_steps = self._made_by("segment", "recognize", "correct")
        self.block_ids: dict[str, str] = {}
        self._shared: dict[tuple[str, ...], str] = {}

    def write(self) -> None:
        page = self.page
        size = {"WIDTH": page.width, "HEIGHT": page.height}
        accuracy = None if page.expected_accuracy is None else round(100 * page.expected_accuracy, 1)
        traits = {"LANG": page.language, "ROTATION": page.orientation or None, "ACCURACY": accuracy}
        element = add(self.layout, "Page", PHYSICAL_IMG_NR=page.number, **traits, **size)
        if self.steps:
            element.set("PROCESSINGREFS", " ".join(self.steps.values()))
        if page.border is None:
            space = add(element, "PrintSpace", HPOS=0, VPOS=0, **size)
        else:
            space = _add_shaped(element, "PrintSpace", page.border)
        written = [self._block(space, region) for region in page.regions]
        for stamp in page.stamps:
            tag = self._refer(self.tags, "OtherTag", LABEL="StampZone", DESCRIPTION=stamp.name)
            links = {"TAGREFS": tag, "PROCESSINGREFS": self._made_by("stamps")}
            _add_shaped(space, "Illustration", stamp.outline, ID=self.ids(stamp.id), TYPE="stamp", **links)
        order = page.given_order.renamed(self.block_ids) if page.given_order else Group.of(written)
        if order.members:
            self._group(self.order, order)
        element.set("ID", self.ids(page.id, "page_"))
        self._describe()

    def _describe(self) -> None:
        add(self.description, "MeasurementUnit", self.page.unit)
        add(add(self.description, "sourceImageInformation"), "fileName", self.page.image)
        _add_software(add(self.description, "Processing", ID=self.ids("processing")))
        for stage, maker in self.page.provenance.items():
            step = add(self.description, "Processing", ID=self.steps[stage])
            add(step, "processingStepDescription", stage)
            add(step, "processingStepSettings", json.dumps(asdict(maker)))
            _add_software(step)

    def _made_by(self, *stages: str) -> str | None:
        return _references(self.steps.get(stage) for stage in stages)

    def _group(self, parent: Element, group: Group) -> None:
        name = "OrderedGroup" if group.ordered else "UnorderedGroup"
        caption = self._refer(self.tags, "StructureTag", LABEL=group.caption) if group.caption else None
        element = add(parent, name, ID=self.ids("reading_order"), REF=group.region, TAGREFS=caption)
        for member in group.members:
            if isinstance(member, Group):
                self._group(element, member)
            else:
                add(element, "ElementRef", ID=self.ids(f"order_{member}"), REF=member)

    def _refer(self, section: Element, name: str, **attributes: str | None) -> str:
        """The id of the style or tag with these attributes, which is added at its first use."""
        key = (name, *map(str, attributes.values()))
        if key not in self._shared:
            self._shared[key] = add(section, name, ID=self.ids(key[1]), **attributes).get("ID")
        return self._shared[key]

    def _font(self, name: str | None) -> str | None:
        return self._refer(self.styles, "TextStyle", FONTFAMILY=unquoted(name)) if name else None

    def _region_tags(self, region: Region, kind: str, subtype: str) -> str | None:
        """An OtherTag has the zone, as eScriptorium expects. LayoutTags have PAGE's type and the place in a table."""
        tags = []
        if zone := region.tag or zone_of(kind, subtype):
            tags.append(self._refer(self.tags, "OtherTag", LABEL=zone))
        if subtype or kind not in PLAIN_KINDS:
            tags.append(self._refer(self.tags, "LayoutTag", LABEL=subtype or kind, TYPE=kind))
        if region.cell:
            place = " ".join(f"{key}={int(value)}" for key, value in asdict(region.cell).items())
            tags.append(self._refer(self.tags, "LayoutTag", LABEL="TableCell", TYPE="cell", DESCRIPTION=place))
        return _references(tags)

    def _block(self, parent: Element, region: Region) -> Region:
        """Returns the region and those inside it with their ids in the file, for the reading order."""
        (kind, subtype), has_text = kind_and_type(region), bool(region.lines or region.text)
        name = "ComposedBlock" if region.regions else "TextBlock" if has_text else BLOCKS.get(kind, "Illustration")
        own, tags = self.ids(region.id), self._region_tags(region, kind, subtype)
        self.block_ids.setdefault(region.id, own)
        steps = self._made_by("segment", "layout")
        block = _add_shaped(parent, name, region.outline, ID=own, TAGREFS=tags, PROCESSINGREFS=steps)
        inner = []
        if name == "ComposedBlock":
            block.set("TYPE", kind)
            if has_text:
                text = Region(
                    f"{own}_text", region.outline, "text", region.lines, region.text, direction=region.direction
                )
                inner.append(self._block(block, text))
            inner += [self._block(block, nested) for nested in region.regions]
        elif name == "TextBlock":
            if region.direction in DIRECTIONS:
                block.set("BASEDIRECTION", DIRECTIONS[region.direction])
            for content in region.text.splitlines():
                add(add(block, "TextLine"), "String", CONTENT=content)
            for line in region.lines:
                self._line(block, line)
        return Region(own, region.outline, kind, regions=tuple(inner))

    def _line(self, block: Element, line: Line) -> None:
        style = self._font(best(line.fonts or estimated_fonts(self.page, line, self.page.classification)))
        element = _add_shaped(
            block,
            "TextLine",
            line.outline,
            ID=self.ids(line.id),
            BASELINE=None if line.baseline is None else write_points(line.baseline),
            STYLEREFS=style,
            TAGREFS=self._refer(self.tags, "OtherTag", LABEL=line.tag) if line.tag else None,
            PROCESSINGREFS=self.line_steps,
            BASEDIRECTION=DIRECTIONS.get(line.direction),
            CS="true" if line.checked else None,
        )
        words = _words(line)
        originals = line.original.text.split() if line.original else []
        for position, word in enumerate(words):
            if position:
                add(element, "SP")
            looks = {"STYLEREFS": self._font(word.font) or style, "STYLE": " ".join(word.emphasis) or None}
            string = add(element, "String", CONTENT=word.text, WC=score(word.confidence), **looks, **_box(word.outline))
            if word.substitution:
                string.attrib.update(
                    {k: v for k, v in zip(("SUBS_TYPE", "SUBS_CONTENT"), word.substitution, strict=True) if v}
                )
            if len(originals) == len(words) and originals[position] != word.text:
                add(string, "ALTERNATIVE", originals[position], PURPOSE="before correction")
        if line.reading and (hyphen := line.reading.hyphen) and (last := string.get("CONTENT")).endswith(hyphen):
            string.set("CONTENT", last.removesuffix(hyphen) or last)
            add(element, "HYP", CONTENT=hyphen)


def _references(names: Iterable[str | None]) -> str | None:
    return " ".join(filter(None, names)) or None


def _add_software(step: Element) -> None:
    software = add(step, "processingSoftware")
    add(software, "softwareName", SOFTWARE)
    add(software, "softwareVersion", VERSION)


def _words(line: Line) -> tuple[Word, ...]:
    """ALTO has text only in Strings, and demands one in every line."""
    if not line.reading:
        return line.words or (Word("", line.outline),)
    whole = Word(line.reading.text, line.outline, line.reading.confidence, emphasis=line.emphasis)
    return line.reading.words or (whole,)


def _box(outline: Points | None) -> dict[str, int]:
    if outline is None or not len(outline):
        return {}
    xs, ys = outline.T.tolist()
    left, top = max(0, round(min(xs))), max(0, round(min(ys)))
    return {"HPOS": left, "VPOS": top, "WIDTH": max(0, round(max(xs)) - left), "HEIGHT": max(0, round(max(ys)) - top)}


def _add_shaped(parent: Element, name: str, outline: Points, **attributes: object) -> Element:
    element = add(parent, name, **attributes, **_box(outline))
    if len(outline):
        add(add(element, "Shape"), "Polygon", POINTS=write_points(outline))
    return element
