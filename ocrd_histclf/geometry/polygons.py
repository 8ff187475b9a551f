"""Makes outlines valid for PAGE and clips each to its parent; assigns lines to regions that another tool drew."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby, pairwise
from typing import Any, TypeVar

import numpy as np
import shapely
from shapely import LineString, MultiPoint, Polygon
from shapely.geometry.base import BaseGeometry

from ocrd_histclf.domain import Glyph, Line, Page, Points, Region, Stamp, Word
from ocrd_histclf.domain.geometry import rectangle, thickness

Outlined = TypeVar("Outlined", Region, Line, Stamp)
Part = TypeVar("Part", bound=Word | Glyph)
ROUNDING = 0.75
"""Rounding to whole pixels moves a point less than this."""
TOLERANCE, SLACK = 1.0, 1.5
"""OCR-D's validator simplifies every outline by the first, and lets it pass its parent's by the second."""
SAFE = ROUNDING + 2 * TOLERANCE - SLACK
"""What lies this far inside an outline is inside it for the validator too, whatever the two look like."""
SLANT = np.tan(np.radians(5))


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


def clip_page(page: Page) -> Page:
    """The page with every outline and baseline valid and inside its parent. Its warnings name what was lost."""
    warnings = list(page.warnings)

    def fit(items: Sequence[Outlined], parent: _Parent, where: str) -> list[tuple[Outlined, _Parent]]:
        pairs = list(zip(items, parent.fit([item.outline for item in items]), strict=True))
        for item in (item for item, polygon in pairs if polygon is None):
            warnings.append(f"{type(item).__name__.lower()} {item.id} is left out: it has no area inside {where}")
            lost = [line for region in item.walk() for line in region.lines] if isinstance(item, Region) else []
            warnings.extend(f"line {line.id} is left out with its region" for line in lost)
        return [(replace(item, outline=corners(polygon)), _Parent(polygon)) for item, polygon in pairs if polygon]

    def fit_regions(regions: Sequence[Region], parent: _Parent, where: str) -> Iterator[Region]:
        for region, area in fit(regions, parent, where):
            inside = f"its region {region.id}"
            lines = tuple(_with_baseline_inside(*pair) for pair in fit(region.lines, area, inside))
            nested = tuple(fit_regions(region.regions, area, inside)) if region.regions else ()
            yield replace(region, lines=lines, regions=nested)

    frame = _Parent(Polygon(rectangle(0, 0, max(page.width - 1, 1), max(page.height - 1, 1))))
    regions = tuple(fit_regions(page.map_regions(_holding_contents).regions, frame, "the page"))
    stamps = tuple(stamp for stamp, _ in fit(page.stamps, frame, "the page"))
    border = None if page.border is None else repair(page.border, corners(frame.polygon))
    page = replace(page, regions=regions, stamps=stamps, border=border, warnings=tuple(warnings))
    return page.with_lines(clip_words(page.lines))


def clip_words(lines: Iterable[Line]) -> dict[str, Line]:
    """The lines that have words, by id, with every word and glyph inside its parent. Their own outlines stay."""
    readings = {line: {key: r for key in ("reading", "original") if (r := getattr(line, key))} for line in lines}
    words = {line: [*line.words, *(w for r in own.values() for w in r.words)] for line, own in readings.items()}
    words = {line: own for line, own in words.items() if own}
    clipped = _clip_parts(list(words.values()), np.array([shape(line.outline) for line in words], object))
    return {
        line.id: replace(
            line,
            words=tuple(clipped[word] for word in line.words),
            **{key: replace(r, words=tuple(clipped[word] for word in r.words)) for key, r in readings[line].items()},
        )
        for line in words
    }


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


def _holding_contents(region: Region) -> Region:
    """A region that would cut off much of one of its own lines or regions grows to hold them all."""
    outline = shape(region.outline)
    parts = [shape(line.outline) for line in region.lines] + [shape(inner.outline) for inner in region.regions]
    shapely.prepare(outline)
    if all(outline.contains(part) or outline.intersection(part).area >= 0.5 * part.area for part in parts):
        return region
    return replace(region, outline=corners(shapely.GeometryCollection([outline, *parts]).convex_hull))


def _clip_parts(groups: Sequence[Sequence[Part]], parents: np.ndarray) -> dict[Part, Part]:
    """Each parent's words or glyphs inside it. They carry text, so one with no area there takes its parent's."""
    parts = [part for group in groups for part in group]
    owners = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
    outlines = [np.zeros((0, 2)) if part.outline is None else part.outline for part in parts]
    fitted = _cut_boxes(outlines, parents, owners)
    waiting = [index for index in np.flatnonzero(shapely.is_missing(fitted)) if len(outlines[index])]
    for owner, run in groupby(waiting, owners.__getitem__):
        indices = list(run)
        fitted[indices] = _Parent(parents[owner]).fit([outlines[index] for index in indices])
    fitted = np.where(shapely.is_missing(fitted), parents[owners], fitted)
    spelled = {index: part.glyphs for index, part in enumerate(parts) if isinstance(part, Word) and part.glyphs}
    glyphs = _clip_parts(list(spelled.values()), fitted[list(spelled)]) if spelled else {}
    rings, ends = shapely.get_coordinates(fitted).astype(np.float32), shapely.get_num_coordinates(fitted).cumsum()
    clipped = {}
    for index, (part, (start, end)) in enumerate(zip(parts, pairwise([0, *ends.tolist()]), strict=True)):
        changes: Any = {"glyphs": tuple(glyphs[glyph] for glyph in spelled[index])} if index in spelled else {}
        outline = None if part.outline is None else rings[start : end - (end - start > 4)]
        clipped[part] = replace(part, outline=outline, **changes)
    return clipped


def _cut_boxes(outlines: Sequence[Points], parents: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """Of each outline that is nearly an upright box, the piece of its parent that it covers; None for any other.

    Most words are such boxes, and this is several times as quick as a general intersection with its checks.
    """
    is_box = shapely.area(parents) == shapely.area(shapely.envelope(parents))
    cores = shapely.buffer(parents, np.where(is_box, 0, -SAFE), join_style="mitre")[owners]
    nothing = np.zeros((4, 2))
    quads = np.array([points if len(points) == 4 else nothing for points in outlines]).reshape(-1, 4, 2)
    sides = np.abs(quads - np.roll(quads, 1, axis=1))
    low, high = np.rint(quads.min(axis=1)), np.rint(quads.max(axis=1))
    chosen = np.flatnonzero((sides.min(axis=2) <= SLANT * sides.max(axis=2)).all(axis=1) & (low < high).all(axis=1))
    boxes = np.hstack([low, high])[chosen].tolist()
    pieces = np.full(len(quads), None)
    pieces[chosen] = [shapely.clip_by_rect(core, *box) for core, box in zip(cores[chosen], boxes, strict=True)]
    pieces = _rounded(pieces)
    pieces[(shapely.get_type_id(pieces) != shapely.GeometryType.POLYGON) | ~shapely.is_valid(pieces)] = None
    return shapely.remove_repeated_points(pieces)


def _with_baseline_inside(line: Line, parent: _Parent) -> Line:
    return line if line.baseline is None else replace(line, baseline=_baseline_inside(line.baseline, parent))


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


def assign_lines(lines: Sequence[Line], regions: Sequence[Points]) -> list[list[Line]]:
    """The lines of each region. One that crosses from region to region is cut; no part goes to two of them."""
    areas = [shape(outline) for outline in regions]
    tree, shares = shapely.STRtree(areas), [list[Line]() for _ in areas]
    for line in lines:
        rest, size = shape(line.outline), thickness(line.outline)
        whole = rest.area
        overlaps = {index: rest.intersection(areas[index]).area / whole for index in tree.query(rest)}
        for index in sorted(overlaps, key=lambda n: (-round(overlaps[n], 1), areas[n].area)):
            piece = max(polygons(rest.intersection(areas[index])), key=lambda part: part.area, default=None)
            if piece and _is_line(piece, size, whole):
                shares[index].append(replace(line, outline=corners(piece)))
                rest = rest.difference(areas[index])
    return shares


def _is_line(piece: Polygon, size: float, whole: float) -> bool:
    """Not a sliver of a neighbour's ascenders, nor the tip of a line that reaches over a gutter."""
    return piece.area > 0.4 * whole or (thickness(corners(piece)) > 0.45 * size and piece.area > size**2)
