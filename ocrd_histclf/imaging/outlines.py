"""Makes outlines fit for PAGE: whole pixels, no crossings, and each inside its parent."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TypeVar

import numpy as np
import shapely
from shapely import LineString, MultiPoint, Polygon
from shapely.geometry.base import BaseGeometry

from ocrd_histclf.domain import Glyph, Line, Page, Points, Region, Stamp, Word
from ocrd_histclf.domain.geometry import rectangle

Outlined = TypeVar("Outlined", Region, Line, Stamp)
Part = TypeVar("Part", bound=Word | Glyph)
ROUNDING = 0.75
"""Rounding to whole pixels moves a point less than this."""
TOLERANCE, SLACK = 1.0, 1.5
"""OCR-D's validator simplifies every outline by the first, and lets it pass its parent's by the second."""


def shape(points: Points) -> Polygon:
    """One valid polygon for any list of points. Points with no area between them give a thin one."""
    points = np.asarray(points, float).reshape(-1, 2)
    points = points[np.isfinite(points).all(axis=1)]
    if len(points) >= 3:
        polygon = shapely.polygons(points)
        if polygon.is_valid:
            return polygon
        if parts := polygons(shapely.make_valid(polygon, method="structure")):
            largest = max(parts, key=lambda part: part.area)
            whole = largest.area > 0.9 * sum(part.area for part in parts)
            return Polygon(largest.exterior) if whole else polygon.convex_hull
    return MultiPoint(points).convex_hull.buffer(1, cap_style="square", join_style="mitre")


def polygons(geometry: BaseGeometry) -> list[Polygon]:
    """The parts that have an area."""
    return [part for part in shapely.get_parts(shapely.get_parts(geometry)) if part.area > 0]


def corners(polygon: Polygon) -> Points:
    """The points of a polygon without holes. A triangle repeats its first, as OCR-D wants four."""
    ring = shapely.get_coordinates(polygon).astype(np.float32)
    return ring[:-1] if len(ring) > 4 else ring


def repair(points: Points, within: Points) -> Points | None:
    """A valid outline in whole pixels inside `within`, or None if no area is left there."""
    (fitted,) = _Parent(shape(within)).fit([points])
    return None if fitted is None else corners(fitted)


def settle(page: Page) -> Page:
    """The page with every outline and baseline valid and inside its parent. Its warnings name what was lost."""
    warnings = list(page.warnings)

    def fit(items: Sequence[Outlined], parent: _Parent, where: str) -> list[tuple[Outlined, _Parent]]:
        pairs = list(zip(items, parent.fit([item.outline for item in items]), strict=True))
        for item in (item for item, polygon in pairs if polygon is None):
            warnings.append(f"{type(item).__name__.lower()} {item.id} is left out: it has no area inside {where}")
            warnings.extend(f"line {line.id} is left out with its region" for line in getattr(item, "lines", ()))
        return [(replace(item, outline=corners(polygon)), _Parent(polygon)) for item, polygon in pairs if polygon]

    frame = _Parent(Polygon(rectangle(0, 0, max(page.width - 1, 1), max(page.height - 1, 1))))
    regions = []
    for region, area in fit([_holding_lines(region) for region in page.regions], frame, "the page"):
        lines = fit(region.lines, area, f"its region {region.id}")
        regions.append(replace(region, lines=tuple(_settle_line(*pair) for pair in lines)))
    stamps = tuple(stamp for stamp, _ in fit(page.stamps, frame, "the page"))
    return replace(page, regions=tuple(regions), stamps=stamps, warnings=tuple(warnings))


class _Parent:
    """An outline that others must keep inside, both exactly and as OCR-D's validator sees it."""

    def __init__(self, polygon: Polygon) -> None:
        self.polygon = polygon
        shapely.prepare(polygon)

    @cached_property
    def simplified(self) -> Polygon:
        return self.polygon.simplify(TOLERANCE)

    def inset(self, margin: float) -> BaseGeometry:
        return self.polygon.buffer(-margin, join_style="mitre") if margin else self.polygon

    def holds(self, children: np.ndarray) -> np.ndarray:
        held = shapely.is_valid(children)
        held[held] = shapely.contains(self.polygon, children[held])
        doubtful = held.copy()
        doubtful[held] = ~shapely.contains(self.simplified, children[held])
        if doubtful.any():
            seen = shapely.simplify(children[doubtful], TOLERANCE)
            held[doubtful] = shapely.contains(self.simplified.buffer(SLACK), seen)
        return held

    def fit(self, outlines: Sequence[Points]) -> np.ndarray:
        """For each outline, a polygon in whole pixels or None. It is cut back further until it stays inside."""
        shapes = np.array([shape(points) for points in outlines], object)
        fitted = _rounded(shapes)
        fitted[~self.holds(fitted)] = None
        is_box = self.polygon.area == self.polygon.envelope.area
        for margin, snap in ((0 if is_box else ROUNDING, False), (2 * ROUNDING, True), (0, True)):
            if not len(waiting := np.flatnonzero(shapely.is_missing(fitted))):
                break
            inside = shapely.intersection(shapes[waiting], self.inset(margin))
            tried = _rounded(_largest(shapely.set_precision(inside, 1) if snap else inside))
            held = self.holds(tried)
            fitted[waiting[held]] = tried[held]
        return shapely.remove_repeated_points(fitted)


def _rounded(shapes: np.ndarray) -> np.ndarray:
    return shapely.transform(shapes, np.rint)


def _largest(geometries: np.ndarray) -> np.ndarray:
    """Of each, the largest polygon with its holes filled, or None."""
    single = [
        geometry if isinstance(geometry, Polygon) else max(polygons(geometry), key=shapely.area, default=None)
        for geometry in geometries
    ]
    return shapely.polygons(shapely.get_exterior_ring(np.array(single, object)))


def _holding_lines(region: Region) -> Region:
    """A region that would cut off much of one of its own lines grows to hold them all."""
    outline, lines = shape(region.outline), [shape(line.outline) for line in region.lines]
    shapely.prepare(outline)
    if all(outline.contains(line) or outline.intersection(line).area >= 0.5 * line.area for line in lines):
        return region
    return replace(region, outline=corners(shapely.GeometryCollection([outline, *lines]).convex_hull))


def _settle_line(line: Line, parent: _Parent) -> Line:
    readings = {name: reading for name in ("reading", "original") if (reading := getattr(line, name))}
    words = [*line.words, *(word for reading in readings.values() for word in reading.words)]
    settled = dict(zip(words, _settle_parts(words, parent), strict=True))
    return replace(
        line,
        baseline=None if line.baseline is None else _baseline_inside(line.baseline, parent),
        words=tuple(settled[word] for word in line.words),
        **{name: replace(r, words=tuple(settled[word] for word in r.words)) for name, r in readings.items()},
    )


def _settle_parts(parts: Sequence[Part], parent: _Parent) -> tuple[Part, ...]:
    """Words and glyphs carry text, so one with no area of its own takes its parent's."""
    outlines = {part.outline.tobytes(): part.outline for part in parts if part.outline is not None}
    fitted = dict(zip(outlines, parent.fit(list(outlines.values())), strict=True)) if outlines else {}
    settled = []
    for part in parts:
        polygon = None if part.outline is None else fitted[part.outline.tobytes()]
        if part.outline is not None:
            part = replace(part, outline=corners(parent.polygon if polygon is None else polygon))
        if isinstance(part, Word) and part.glyphs:
            part = replace(part, glyphs=_settle_parts(part.glyphs, parent if polygon is None else _Parent(polygon)))
        settled.append(part)
    return tuple(settled)


def _baseline_inside(baseline: Points, parent: _Parent) -> Points | None:
    """The baseline as it is, or drawn into the outline where it strays, or else its longest piece inside."""
    if len(baseline) < 2 or not np.isfinite(baseline).all():
        return None
    if (rounded := _rounded_inside(baseline, parent.polygon)) is not None:
        return rounded
    inner = parent.inset(2 * ROUNDING)
    if inner.is_empty:
        return None
    path = LineString(baseline)
    stations = shapely.get_coordinates(path.segmentize(max(2.0, path.length / 200)))
    drawn = LineString(shapely.get_coordinates(shapely.shortest_line(inner, shapely.points(stations)))[::2])
    drawn = drawn.simplify(0.5)
    pieces = shapely.get_parts(shapely.line_merge(drawn.intersection(parent.inset(ROUNDING)), directed=True))
    for candidate in (drawn, *sorted(pieces, key=lambda piece: -piece.length)):
        if (rounded := _rounded_inside(shapely.get_coordinates(candidate), parent.polygon)) is not None:
            return rounded
    return None


def _rounded_inside(points: Points, outline: Polygon) -> Points | None:
    path = LineString(np.rint(points))
    fits = path.length > 0 and outline.covers(path)
    return shapely.get_coordinates(shapely.remove_repeated_points(path)).astype(np.float32) if fits else None
