"""Repairs the broken outlines of a PAGE tree, and fits new ones into those that are there."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import shapely

from ocrd_histclf.domain import Line, Page, Points, Region
from ocrd_histclf.domain.geometry import rectangle
from ocrd_histclf.formats.page.read import page_size
from ocrd_histclf.formats.page.schema import PC, REGIONS
from ocrd_histclf.formats.page.tree import points_of, put_outline
from ocrd_histclf.formats.xml import Element, remove, write_points
from ocrd_histclf.geometry.polygons import clip_page, repair, shape

NO_AREA = "has no area"


def mend_outlines(tree: Element, page: Page) -> list[str]:
    """Repair in the tree each outline that is broken in `page`, which was read from it. Nothing is removed."""
    items: tuple[Region | Line, ...] = (*page.walk(), *page.lines)
    found = _faults([item.outline for item in items], (page.width, page.height))
    faults = {item.id: fault for item, fault in zip(items, found, strict=True) if fault}
    if not faults:
        return []
    elements, repaired = {element.get("id"): element for element in tree.iter(*REGIONS, PC + "TextLine")}, set()
    for region in page.walk():
        lines = tuple(line for line in region.lines if region.id in faults or line.id in faults)
        if lines or region.id in faults:
            valid = clip_page(replace(page, regions=(replace(region, lines=lines, regions=()),), stamps=()))
            items = (*valid.regions, *valid.lines)
            for item in items:
                _put_geometry(elements[item.id], item)
                repaired.add(item.id)
    return [
        f"the outline of {name} {fault}: {'repaired' if name in repaired else 'left as it is'}"
        for name, fault in faults.items()
    ]


def mend_border(tree: Element) -> list[str]:
    """Nothing can be cut along a broken border. One that merely reaches past the page stays."""
    border = tree.find(PC + "Border")
    if border is None:
        return []
    outline, size = points_of(border), page_size(tree)
    [fault] = _faults([outline], (math.inf, math.inf))
    inside = None if fault == NO_AREA else repair(outline, rectangle(0, 0, *size))
    if inside is None:
        tree.remove(border)
        return ["its border has no area on the page: removed"]
    if fault:
        put_outline(border, inside)
    return [f"its border {fault}: repaired"] if fault else []


def clipped(page: Page, outlines: dict[str, Points]) -> Page:
    """The clipped page with each of those regions, and all that is in it, cut to the outline given for it."""
    warnings = list(page.warnings)

    def cut(items: tuple[Region, ...] | tuple[Line, ...], within: Points | None = None) -> Iterator:
        for item in items:
            frame = outlines[item.id] if within is None else within
            if (outline := repair(item.outline, frame)) is None:
                warnings.append(f"{item.id} is left out: it has no area inside its parent")
            elif isinstance(item, Region):
                yield replace(
                    item,
                    outline=outline,
                    lines=tuple(cut(item.lines, outline)),
                    regions=tuple(cut(item.regions, outline)),
                )
            else:
                yield replace(item, outline=outline)

    regions = tuple(cut(page.regions))
    return clip_page(replace(page, regions=regions, warnings=tuple(warnings)))


def with_regions_inside(page: Page) -> Page:
    """The page with its border and its regions cut to fit. Nothing is left out, and the lines stay as they are."""
    frame = rectangle(0, 0, page.width, page.height)
    border = None if page.border is None else repair(page.border, frame)

    def fitted(region: Region) -> Region:
        outline = repair(region.outline, frame if border is None else border) if len(region.outline) else None
        return region if outline is None else replace(region, outline=outline)

    return replace(page.map_regions(fitted), border=border)


def without_known_lines(found: Page, known: Sequence[Line]) -> Page:
    """The page without the lines that lie mostly on known ones, which another tool may have put in any region."""
    index = shapely.STRtree([shape(line.outline) for line in known])

    def is_new(line: Line) -> bool:
        own = shape(line.outline)
        return bool(shapely.area(shapely.intersection(own, index.geometries[index.query(own)])).sum() < own.area / 2)

    return found.map_regions(lambda region: replace(region, lines=tuple(filter(is_new, region.lines))))


def _faults(outlines: Sequence[Points], size: tuple[float, float]) -> list[str]:
    """What is wrong with each outline, if anything."""
    polygons = np.array([shapely.polygons(outline) if len(outline) > 2 else None for outline in outlines], object)
    invalid = ~shapely.is_valid(polygons)
    flat = invalid.copy()
    flat[invalid] = ~(shapely.area(shapely.convex_hull(polygons[invalid])) > 0)
    faults = {
        NO_AREA: flat,
        "crosses itself": invalid,
        "leaves the page": (shapely.bounds(polygons)[:, 2:] > size).any(axis=1),
        "has only three points": np.array([len(outline) for outline in outlines]) == 3,
    }
    return np.select(list(faults.values()), list(faults), "").tolist()


def _put_geometry(element: Element, item: Region | Line) -> None:
    put_outline(element, item.outline)
    if isinstance(item, Line):
        baselines = element.findall(PC + "Baseline")
        if item.baseline is None:
            remove(baselines)
        else:
            baselines[0].set("points", write_points(item.baseline))
