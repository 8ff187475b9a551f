"""A `Page` as ALTO 4.4, with its reading order, fonts, stamps and the readings before correction."""

from pathlib import Path

from lxml import etree

from ocrd_histclf import SOFTWARE
from ocrd_histclf.domain import Classification, Line, Page, Points, Region, Word
from ocrd_histclf.formats.scripts import best, line_fonts
from ocrd_histclf.formats.xml import VERSION, Element, Ids, add, score, serialise, whole_points, write_points

NAMESPACE = "http://www.loc.gov/standards/alto/ns-v4#"
SCHEMA = "{http://www.w3.org/2001/XMLSchema-instance}schemaLocation"
BLOCKS = {"text": "TextBlock", "separator": "GraphicalElement"}
ZONES = {"image": "GraphicZone", "table": "TableZone", "noise": "NoiseZone", "other": "OtherZone"}


def alto_xml(page: Page) -> bytes:
    root = etree.Element(f"{{{NAMESPACE}}}alto", nsmap={None: NAMESPACE}, SCHEMAVERSION="4.4")
    root.set(SCHEMA, f"{NAMESPACE} http://www.loc.gov/standards/alto/v4/alto-4-4.xsd")
    _Writer(root, page, page.classification).write(page.image, page.unit)
    for section in [section for section in root if not len(section)]:
        root.remove(section)
    return serialise(root)


class _Writer:
    def __init__(self, root: Element, page: Page, classification: Classification | None) -> None:
        self.page, self.classification, self.ids = page, classification, Ids()
        sections = ("Description", "Styles", "Tags", "ReadingOrder", "Layout")
        self.description, self.styles, self.tags, self.order, self.layout = (add(root, name) for name in sections)
        self._shared: dict[tuple[str, ...], str] = {}

    def write(self, image_path: Path | str, unit: str) -> None:
        page = self.page
        size = {"WIDTH": page.width, "HEIGHT": page.height}
        sheet = add(
            self.layout,
            "Page",
            PHYSICAL_IMG_NR=page.number,
            LANG=page.language,
            ROTATION=page.orientation or None,
            **size,
        )
        space = add(sheet, "PrintSpace", HPOS=0, VPOS=0, **size)
        blocks = [self._block(space, region) for region in page.regions]
        for stamp in page.stamps:
            tag = self._refer(self.tags, "OtherTag", LABEL="StampZone", DESCRIPTION=stamp.name)
            _add_shaped(space, "Illustration", stamp.outline, ID=self.ids(stamp.id), TYPE="stamp", TAGREFS=tag)
        if blocks:
            group = add(self.order, "OrderedGroup", ID=self.ids("reading_order"))
            for block in blocks:
                add(group, "ElementRef", ID=self.ids(f"order_{block.get('ID')}"), REF=block.get("ID"))
        sheet.set("ID", self.ids(page.id, "page_"))
        self._describe(image_path, unit)

    def _describe(self, image_path: Path | str, unit: str) -> None:
        add(self.description, "MeasurementUnit", unit)
        add(add(self.description, "sourceImageInformation"), "fileName", str(image_path))
        software = add(add(self.description, "Processing", ID=self.ids("processing")), "processingSoftware")
        add(software, "softwareName", SOFTWARE)
        add(software, "softwareVersion", VERSION)

    def _refer(self, section: Element, name: str, **attributes: str | None) -> str:
        """The id of the style or tag with these attributes, which is added at its first use."""
        key = (name, *map(str, attributes.values()))
        if key not in self._shared:
            self._shared[key] = add(section, name, ID=self.ids(key[1]), **attributes).get("ID")
        return self._shared[key]

    def _font(self, name: str | None) -> str | None:
        return self._refer(self.styles, "TextStyle", FONTFAMILY=name) if name else None

    def _block(self, space: Element, region: Region) -> Element:
        name = "TextBlock" if region.lines or region.text else BLOCKS.get(region.kind, "Illustration")
        tag = self._refer(self.tags, "OtherTag", LABEL=ZONES[region.kind]) if region.kind in ZONES else None
        block = _add_shaped(space, name, region.outline, ID=self.ids(region.id), TAGREFS=tag)
        if region.text:
            for text in region.text.splitlines():
                add(add(block, "TextLine"), "String", CONTENT=text)
        for line in region.lines:
            self._line(block, line)
        return block

    def _line(self, block: Element, line: Line) -> None:
        font = best(line_fonts(self.page, line, self.classification))
        style = self._font(font)
        baseline = None if line.baseline is None else write_points(line.baseline)
        element = _add_shaped(block, "TextLine", line.outline, ID=self.ids(line.id), BASELINE=baseline, STYLEREFS=style)
        words = _words(line)
        originals = line.original.text.split() if line.original else []
        for position, word in enumerate(words):
            if position:
                add(element, "SP")
            looks = {"STYLEREFS": self._font(word.font) or style, "STYLE": " ".join(word.emphasis) or None}
            string = add(element, "String", CONTENT=word.text, WC=score(word.confidence), **looks, **_box(word.outline))
            if len(originals) == len(words) and originals[position] != word.text:
                add(string, "ALTERNATIVE", originals[position], PURPOSE="before correction")


def _words(line: Line) -> tuple[Word, ...]:
    """ALTO has text only in Strings, and demands one in every line."""
    if not line.reading:
        return line.words or (Word("", line.outline),)
    whole = Word(line.reading.text, line.outline, line.reading.confidence, emphasis=line.emphasis)
    return line.reading.words or (whole,)


def _box(outline: Points | None) -> dict[str, int]:
    if outline is None or not len(outline):
        return {}
    xs, ys = whole_points(outline).T.tolist()
    return {"HPOS": min(xs), "VPOS": min(ys), "WIDTH": max(xs) - min(xs), "HEIGHT": max(ys) - min(ys)}


def _add_shaped(parent: Element, name: str, outline: Points, **attributes: object) -> Element:
    element = add(parent, name, **attributes, **_box(outline))
    if len(outline):
        add(add(element, "Shape"), "Polygon", POINTS=write_points(outline))
    return element
