"""An upgraded PAGE tree as a `Page`."""

from ocrd_histclf.domain import Line, Page, Points, Reading, Region, Stamp
from ocrd_histclf.formats.page.schema import KINDS, PC, REGIONS
from ocrd_histclf.formats.xml import Element, local_name, number, read_points, tidy


def read_page(root: Element, page_id: str) -> Page:
    page = root.find(PC + "Page")
    regions, stamps = [], []
    for element in page.iter(*REGIONS):
        lines = tuple(_line(line) for line in element.iterfind(PC + "TextLine"))
        stamp = element.get("type") == "stamp" or "type:Stamp" in element.get("custom", "")
        if stamp:
            stamps.append(Stamp(element.get("id"), _points(element, "Coords")))
        if lines or not stamp:
            kind = "other" if stamp else KINDS[local_name(element)]
            regions.append(Region(element.get("id"), _points(element, "Coords"), kind, lines))
    width, height = (round(number(page.get(key)) or 0) for key in ("imageWidth", "imageHeight"))
    return Page(page_id, width, height, number(page.get("orientation")), tuple(regions), tuple(stamps))


def _points(element: Element, name: str) -> Points:
    child = element.find(PC + name)
    return read_points(None if child is None else child.get("points"))


def _line(line: Element) -> Line:
    baseline, text = _points(line, "Baseline"), tidy(line.findtext(f"{PC}TextEquiv/{PC}Unicode"))
    return Line(
        line.get("id"),
        _points(line, "Coords"),
        baseline if len(baseline) > 1 else None,
        reading=Reading(text) if text else None,
    )
