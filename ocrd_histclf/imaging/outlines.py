"""Makes outlines fit for PAGE: whole pixels, no crossings, and each inside its parent."""

from dataclasses import replace
from typing import TypeVar

import numpy as np
import shapely
from shapely import LineString, MultiPoint, Polygon
from shapely.geometry.base import BaseGeometry

from ocrd_histclf.domain import Glyph, Line, Page, Points, Reading, Region, Stamp, Word
from ocrd_histclf.domain.geometry import rectangle

Outlined = TypeVar("Outlined", Region, Line, Stamp)
Part = TypeVar("Part", Word, Glyph)
MARGINS = (0.0, 0.75, 1.5)
"""How far to keep from a parent's edge, tried in turn until the rounded points stay inside it."""


def shape(points: Points) -> Polygon:
    """One valid polygon for any list of points. Points with no area between them give a thin one."""
    points = np.asarray(points, float).reshape(-1, 2)
    points = points[np.isfinite(points).all(axis=1)]
    if len(points) >= 3:
        polygon = Polygon(points)
        if polygon.is_valid:
            return polygon
        if parts := polygons(shapely.make_valid(polygon, method="structure")):
            largest = max(parts, key=lambda part: part.area)
            whole = largest.area > 0.9 * sum(part.area for part in parts)
            return Polygon(largest.exterior) if whole else polygon.convex_hull
    return MultiPoint(points).convex_hull.buffer(1, cap_style="square", join_style="mitre")


def repair(points: Points, within: Points) -> Points | None:
    """A valid outline in whole pixels inside `within`, or None if no area is left there."""
    fitted = _fitted(shape(points), shape(within))
    return None if fitted is None else corners(fitted)


def settle(page: Page) -> Page:
    """The page with every outline and baseline valid and inside its parent. Its warnings name what was lost."""
    settler = _Settler()
    frame = Polygon(rectangle(0, 0, max(page.width - 1, 1), max(page.height - 1, 1)))
    regions = tuple(filter(None, (settler.region(region, frame) for region in page.regions)))
    stamps = tuple(pair[0] for stamp in page.stamps if (pair := settler.fit(stamp, frame, "the page")))
    return replace(page, regions=regions, stamps=stamps, warnings=(*page.warnings, *settler.warnings))


class _Settler:
    def __init__(self) -> None:
        self.warnings: list[str] = []

    def fit(self, item: Outlined, parent: Polygon, where: str) -> tuple[Outlined, Polygon] | None:
        if polygon := _fitted(shape(item.outline), parent):
            return replace(item, outline=corners(polygon)), polygon
        self.warnings.append(f"{type(item).__name__.lower()} {item.id} is left out: it has no area inside {where}")
        return None

    def region(self, region: Region, frame: Polygon) -> Region | None:
        if not (fitted := self.fit(_holding_lines(region), frame, "the page")):
            self.warnings += [f"line {line.id} is left out with its region {region.id}" for line in region.lines]
            return None
        lines = (self.fit(line, fitted[1], f"its region {region.id}") for line in region.lines)
        return replace(fitted[0], lines=tuple(_settle_line(*pair) for pair in lines if pair))


def _holding_lines(region: Region) -> Region:
    """A region that would cut off much of one of its own lines grows to hold them all."""
    outline, lines = shape(region.outline), [shape(line.outline) for line in region.lines]
    shapely.prepare(outline)
    if all(outline.contains(line) or outline.intersection(line).area >= 0.5 * line.area for line in lines):
        return region
    return replace(region, outline=corners(shapely.GeometryCollection([outline, *lines]).convex_hull))


def _settle_line(line: Line, outline: Polygon) -> Line:
    def settled(reading: Reading | None) -> Reading | None:
        return reading and replace(reading, words=_settle_parts(reading.words, outline))

    return replace(
        line,
        baseline=None if line.baseline is None else _baseline_inside(line.baseline, outline),
        words=_settle_parts(line.words, outline),
        reading=settled(line.reading),
        original=settled(line.original),
    )


def _settle_parts(parts: tuple[Part, ...], parent: Polygon) -> tuple[Part, ...]:
    """Words and glyphs carry text, so one with no area of its own takes its parent's."""
    settled = []
    for part in parts:
        polygon = parent
        if part.outline is not None:
            polygon = _fitted(shape(part.outline), parent) or parent
            part = replace(part, outline=corners(polygon))
        settled.append(replace(part, glyphs=_settle_parts(part.glyphs, polygon)) if isinstance(part, Word) else part)
    return tuple(settled)


def polygons(geometry: BaseGeometry) -> list[Polygon]:
    return [part for part in shapely.get_parts(shapely.get_parts(geometry)) if part.area > 0]


def corners(polygon: Polygon) -> Points:
    return shapely.get_coordinates(polygon.exterior)[:-1].astype(np.float32)


def _fitted(polygon: Polygon, parent: Polygon) -> Polygon | None:
    if polygon.is_empty:
        return None
    rounded = Polygon(np.rint(corners(polygon)))
    if rounded.is_valid and parent.contains(rounded):
        return shapely.remove_repeated_points(rounded)
    for margin in MARGINS:
        inside = polygon.intersection(parent.buffer(-margin, join_style="mitre") if margin else parent)
        pieces = [Polygon(piece.exterior) for piece in polygons(shapely.set_precision(inside, 1))]
        if pieces and parent.contains(largest := max(pieces, key=lambda piece: piece.area)):
            return largest
    return None


def _baseline_inside(baseline: Points, outline: Polygon) -> Points | None:
    """The baseline as it is, or drawn into the outline where it strays, or else its longest piece inside."""
    if len(baseline) < 2 or not np.isfinite(baseline).all():
        return None
    if (rounded := _rounded_inside(baseline, outline)) is not None:
        return rounded
    inner = outline.buffer(-MARGINS[-1])
    if inner.is_empty:
        return None
    path = LineString(baseline)
    stations = shapely.get_coordinates(path.segmentize(max(2.0, path.length / 200)))
    drawn = LineString(shapely.get_coordinates(shapely.shortest_line(inner, shapely.points(stations)))[::2])
    drawn = drawn.simplify(0.5)
    pieces = shapely.get_parts(shapely.line_merge(drawn.intersection(outline.buffer(-MARGINS[1])), directed=True))
    for candidate in (drawn, *sorted(pieces, key=lambda piece: -piece.length)):
        if (rounded := _rounded_inside(shapely.get_coordinates(candidate), outline)) is not None:
            return rounded
    return None


def _rounded_inside(points: Points, outline: Polygon) -> Points | None:
    path = LineString(np.rint(points))
    fits = path.length > 0 and outline.contains(path)
    return shapely.get_coordinates(shapely.remove_repeated_points(path)).astype(np.float32) if fits else None
