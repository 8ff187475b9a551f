"""How well a page's lines are typed, ordered and put into the cells of tables."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from statistics import mean
from typing import Any

import numpy as np

from ocrd_histclf.domain import Line, Page, Region
from ocrd_histclf.evaluation.metrics import percentages
from ocrd_histclf.geometry.strips import Strips

Counts = Counter[tuple[str, str]]
"""By type and measure. Order and cells have the type ""."""
SAME = {"footnote-continued": "footnote"}
RUNNING = ("paragraph", "heading", "")
FINER = {"heading": "paragraph", "caption": "paragraph", "footnote": "marginalia", "catch-word": "signature-mark"}
"""What SegmOnto's zones make of the types that they lack."""
FEWEST_LINES = 20
"""A rarer type does not count towards the mean."""


def type_of(region: Region, line: Line) -> str:
    """SegmOnto marks a heading at the line, and not at its zone."""
    if region.type == "paragraph" and line.tag.startswith("HeadingLine"):
        return "heading"
    return SAME.get(region.type, region.type)


def homes(true: Sequence[Line], found: Sequence[Line]) -> list[int]:
    """For each found line the true one that it overlaps most, or -1."""
    wanted, claimed, result = Strips.of_lines(true), Strips.of_lines(found), []
    for n in range(len(claimed) if len(wanted) else 0):
        left, right = np.maximum(wanted.left, claimed.left[n]), np.minimum(wanted.right, claimed.right[n])
        apart = np.abs(wanted.y_at(np.arange(len(wanted)), (left + right) / 2) - claimed.y_at(n, (left + right) / 2))
        height = np.minimum((wanted.size + claimed.size[n]) / 2 - apart, np.minimum(wanted.size, claimed.size[n]))
        shared = (right - left).clip(0) * height.clip(0)
        best = int(shared.argmax())
        smaller = min(wanted.length[best] * wanted.size[best], claimed.length[n] * claimed.size[n])
        result.append(best if shared[best] >= 0.3 * smaller else -1)
    return result or [-1] * len(found)


def role_counts(pairs: Iterable[tuple[str, str | None]]) -> Counts:
    """From each true type with the one that was found, or None if its line was not."""
    counts: Counts = Counter()
    for true, found in pairs:
        counts.update([(true, "true"), *[(found or "", "found")] * bool(found), *[(true, "matched")] * (true == found)])
    return counts


def page_counts(true: Page, found: Page) -> Counts:
    wanted, claimed = ([(r, line) for r in page.walk() for line in r.lines] for page in (true, found))
    at = homes([line for _, line in wanted], [line for _, line in claimed])
    answers = {home: region for home, (region, _) in zip(at, claimed, strict=True) if home >= 0}
    types, pairs = [type_of(region, line) for region, line in wanted], []
    for index, ((region, _), name) in enumerate(zip(wanted, types, strict=True)):
        answer = (answers[index].type or "paragraph") if index in answers else None
        if name and not region.cell:
            is_zone = "Zone" in region.tag and FINER.get(answer or "") == name
            pairs.append((name, name if is_zone else answer))
    counts = role_counts(pairs)

    # ALTO states no order of the regions, so only the steps within each count for a page that has zones.
    running = [index for index, name in enumerate(types) if index in answers and name in RUNNING]
    steps = {(a, b) for a, b in pairwise(running) if wanted[a][0] is wanted[b][0] or "Zone" not in wanted[a][0].tag}
    if steps:
        counts["", "pages"], counts["", "ordered"] = 1, steps <= set(pairwise(home for home in at if home >= 0))
    for index, (region, _) in enumerate(wanted):
        if cell := region.cell:
            other = answers[index].cell if index in answers else None
            counts["", "cells"] += 1
            counts["", "placed"] += bool(other and (other.row, other.column) == (cell.row, cell.column))
    return counts


def role_scores(counts: Counts) -> dict[str, Any]:
    types = {}
    for name in sorted({name for name, measure in counts if measure == "true"}):
        true, found, matched = (counts[name, measure] for measure in ("true", "found", "matched"))
        shares = percentages(f1=(2 * matched, true + found), precision=(matched, found), recall=(matched, true))
        types[name] = {"lines": true} | {key: round(share, 1) for key, share in shares.items()}
    common = [row["f1"] for row in types.values() if row["lines"] >= FEWEST_LINES]
    return {"types": types, "mean_f1": round(mean(common), 1) if common else None}


def summary(pages: Iterable[tuple[str, Counts]]) -> dict[str, Any]:
    """From each page's name and counts: the types, the share of pages in order, and that of lines in the right cell."""
    total: Counts = Counter()
    disordered = []
    for name, counts in pages:
        total.update(counts)
        disordered += [name] * (counts["", "pages"] - counts["", "ordered"])
    figures = role_scores(total)
    for key, part, whole in (("order", "ordered", "pages"), ("cells", "placed", "cells")):
        figures[key] = round(100 * total["", part] / total["", whole], 1) if total["", whole] else None
    return figures | {"out_of_order": disordered}
