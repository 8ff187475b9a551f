"""Shares the lines of a page out among regions that another tool drew."""

from collections.abc import Sequence
from dataclasses import replace

import shapely
from shapely import Polygon

from ocrd_histclf.domain import Line, Points
from ocrd_histclf.domain.geometry import thickness
from ocrd_histclf.geometry.polygons import corners, polygons, shape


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
