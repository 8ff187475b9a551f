"""Repairs the broken outlines of a PAGE tree, and fits new ones into those that are there."""

import math
from collections.abc import Iterator
from dataclasses import replace

from shapely import Polygon

from ocrd_histclf.domain import Line, Page, Points, Region
from ocrd_histclf.domain.geometry import rectangle
from ocrd_histclf.formats.page.read import page_size, read_page
from ocrd_histclf.formats.page.schema import PC, REGIONS
from ocrd_histclf.formats.page.tree import points_of, put_outline
from ocrd_histclf.formats.xml import Element, remove, write_points
from ocrd_histclf.imaging.outlines import repair, settle

NO_AREA = "has no area"


def mend_outlines(tree: Element) -> list[str]:
    """Repair each region that has a broken outline, or a line with one, and name them all. Nothing is removed."""
    page, warnings = read_page(tree, "", words=False), []
    elements = {element.get("id"): element for element in tree.iter(*REGIONS, PC + "TextLine")}
    for region in page.regions:
        items: tuple[Region | Line, ...] = (region, *region.lines)
        faults = {item.id: fault for item in items if (fault := _fault(item.outline, (page.width, page.height)))}
        if not faults:
            continue
        lines = tuple(line for line in region.lines if region.id in faults or line.id in faults)
        settled = settle(replace(page, regions=(replace(region, lines=lines),), stamps=()))
        mended: tuple[Region | Line, ...] = (*settled.regions, *settled.lines)
        for item in mended:
            _put_geometry(elements[item.id], item)
        kept = {item.id for item in mended}
        for name, fault in faults.items():
            warnings.append(f"the outline of {name} {fault}: {'repaired' if name in kept else 'left as it is'}")
    return warnings


def mend_border(tree: Element) -> list[str]:
    """Nothing can be cut along a broken border. One that merely reaches past the page stays."""
    border = tree.find(PC + "Border")
    if border is None:
        return []
    outline, size = points_of(border), page_size(tree)
    fault = _fault(outline, (math.inf, math.inf))
    inside = None if fault == NO_AREA else repair(outline, rectangle(0, 0, *size))
    if inside is None:
        tree.remove(border)
        return ["its border has no area on the page: removed"]
    if fault:
        put_outline(border, inside)
    return [f"its border {fault}: repaired"] if fault else []


def clipped(page: Page, outlines: dict[str, Points]) -> Page:
    """The settled page with each of those regions, and its lines, cut to the outline given for it."""
    warnings = list(page.warnings)

    def cut(items: tuple[Region, ...] | tuple[Line, ...], within: Points | None = None) -> Iterator:
        for item in items:
            frame = outlines[item.id] if within is None else within
            if (outline := repair(item.outline, frame)) is None:
                warnings.append(f"{item.id} is left out: it has no area inside its parent")
            elif isinstance(item, Region):
                yield replace(item, outline=outline, lines=tuple(cut(item.lines, outline)))
            else:
                yield replace(item, outline=outline)

    regions = tuple(cut(page.regions))
    return settle(replace(page, regions=regions, warnings=tuple(warnings)))


def with_words_inside(tree: Element, page: Page) -> Page:
    """The page with the words of its readings inside the outlines that the tree gives their lines."""
    outlines = {element.get("id"): points_of(element) for element in tree.iter(PC + "TextLine")}
    lines = tuple(Line(line.id, outlines[line.id], reading=line.reading) for line in page.lines if line.reading)
    sheet = Region("page", rectangle(0, 0, page.width, page.height), lines=lines)
    fitted = {line.id: line.reading for line in settle(replace(page, regions=(sheet,), stamps=())).lines}
    changed = {
        line.id: replace(line, reading=fitted.get(line.id) or replace(line.reading, words=()))
        for line in page.lines
        if line.reading
    }
    return page.with_lines(changed)


def _fault(outline: Points, size: tuple[float, float]) -> str | None:
    if len(outline) < 3 or not (polygon := Polygon(outline)).convex_hull.area:
        return NO_AREA
    if not polygon.is_valid:
        return "crosses itself"
    if (outline > size).any():
        return "leaves the page"
    return "has only three points" if len(outline) == 3 else None


def _put_geometry(element: Element, item: Region | Line) -> None:
    put_outline(element, item.outline)
    if isinstance(item, Line):
        baselines = element.findall(PC + "Baseline")
        if item.baseline is None:
            remove(baselines)
        else:
            baselines[0].set("points", write_points(item.baseline))
