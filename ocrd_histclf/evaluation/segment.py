"""How well found lines match true lines, by the overlap of their outlines."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from statistics import mean
from typing import Any

import numpy as np
import shapely

from ocrd_histclf.domain import Line, Points
from ocrd_histclf.evaluation.metrics import best_pairs, percentages, totals
from ocrd_histclf.geometry.polygons import shape


def _overlaps(true: Sequence[Points], found: Sequence[Points]) -> Iterator[tuple[float, float, float, int, int]]:
    """For each true and found outline that are near: the area that they share, their own areas and their indices."""
    wanted, claimed = (np.array([shape(points) for points in side], object) for side in (true, found))
    found_at, true_at = shapely.STRtree(wanted).query(claimed)
    shared = shapely.area(shapely.intersection(wanted[true_at], claimed[found_at]))
    areas = shapely.area(wanted[true_at]), shapely.area(claimed[found_at])
    return zip(shared, *areas, true_at.tolist(), found_at.tolist(), strict=True)


def match(true: Sequence[Points], found: Sequence[Points], least: float = 0.5) -> dict[int, int]:
    """The index of the found outline for each true one that has a partner. The best IoU is paired first."""
    overlaps = _overlaps(true, found)
    return best_pairs(((shared / (one + other - shared), i, k) for shared, one, other, i, k in overlaps), least)


def homes(true: Sequence[Line], found: Sequence[Line], least: float = 0.3) -> dict[int, int]:
    """The true line that each found one overlaps most, by index, if that covers over `least` of the smaller of them."""
    overlaps = sorted(_overlaps([line.outline for line in true], [line.outline for line in found]))
    best = {k: (i, shared > least * min(one, other)) for shared, one, other, i, k in overlaps}
    return {k: i for k, (i, enough) in best.items() if enough}


def pieces(true: Sequence[Line], found: Sequence[Line]) -> list[list[Line]]:
    """For each true line, the found ones that have their home in it, from left to right."""
    found, parts = sorted(found, key=lambda line: line.outline[:, 0].min()), [list[Line]() for _ in true]
    for index, home in sorted(homes(true, found).items()):
        parts[home].append(found[index])
    return parts


def line_counts(true: Sequence[Points], found: Sequence[Points], least: float = 0.5) -> Counter[str]:
    """Both are in reading order. A step from one matched true line to the next is in order if the found ones agree."""
    partners = [other for _, other in sorted(match(true, found, least).items())]
    steps = [first < second for first, second in pairwise(partners)]
    return Counter(true=len(true), found=len(found), matched=len(partners), steps=len(steps), forward=sum(steps))


def scores(counts: Counter[str]) -> dict[str, float]:
    shares = percentages(
        f1=(2 * counts["matched"], counts["true"] + counts["found"]),
        precision=(counts["matched"], counts["found"]),
        recall=(counts["matched"], counts["true"]),
        order=(counts["forward"], counts["steps"]),
    )
    return {name: round(share, 1) for name, share in shares.items()}


def summary(pages: Iterable[tuple[str, str, Counter[str]]]) -> dict[str, Any]:
    """From each page's group, document and counts: the scores of each document, and their means for each group."""
    groups: dict[str, Any] = {}
    documents: dict[str, Any] = {}
    for group, members in totals(pages, Counter[str]).items():
        rows = {document: scores(counts) for document, counts in members.items()}
        means = {name: round(mean(row[name] for row in rows.values()), 2) for name in scores(Counter())}
        groups[group] = {"documents": len(rows), **means}
        documents |= {document: {"lines": members[document]["true"], **row} for document, row in rows.items()}
    return {"groups": groups, "documents": dict(sorted(documents.items(), key=lambda item: item[1]["f1"]))}
