"""What a page of ground truth teaches: the types of its lines, where to cut them, and which scraps are writing."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from histclf_plugins.zones.features import BLOCK, Table
from histclf_plugins.zones.gaps import find_gaps
from histclf_plugins.zones.learners import GAPS, SCRAPS, TYPES, as_rows
from histclf_plugins.zones.roles import PARAGRAPH
from histclf_plugins.zones.scraps import find_scraps
from histclf_plugins.zones.sheet import Sheet
from ocrd_histclf.domain import Line, Page, Region, Scan
from ocrd_histclf.evaluation.layout import homes, type_of
from ocrd_histclf.geometry.strips import Neighbours, Strips, is_sideways
from ocrd_histclf.kits.line_parts import straight_line

BY_RULE = ("drop-capital", "TOC-entry", "other", "")
"""These types are not learned."""
NUMBERS = ("page-number", "signature-mark")
INNER_LINES = 5
"""So many lines from within a page's paragraphs stand for all of them."""
FOUND_WEIGHT = 2.0
MOST_JOINS = 5
STAGED = 0.5
"""The weight of a fault that the segmenter did not make by itself."""
UNMARKED = 0.4
"""The weight of a scrap on a page without a marked number, as it may be that number."""


@dataclass(frozen=True)
class Examples:
    document: str
    task: str
    features: list[str]
    rows: np.ndarray
    labels: np.ndarray
    weights: np.ndarray


Labelled = tuple[str, Table, np.ndarray, np.ndarray]
"""A task, and its features, labels and weights."""


class TrueLines:
    """Both arrays have an entry more, for the index -1."""

    def __init__(self, page: Page) -> None:
        held = [(n, r, line) for n, r in enumerate(page.walk()) for line in r.lines if len(line.outline) > 2]
        self.lines = [line for _, _, line in held]
        self.types = np.array([*(_learned(region, line) for _, region, line in held), ""], object)
        self.regions = np.array([*(number for number, _, _ in held), -1])

    def under(self, strips: Strips) -> np.ndarray:
        return np.array(homes(self.lines, [straight_line("", *row) for row in strips.rows]), int)


def _learned(region: Region, line: Line) -> str:
    name = type_of(region, line)
    return name if region.kind == "text" and not region.cell and name not in BY_RULE else ""


def examples_of(document: str, page: Page, scan: Scan | None = None, found: Sequence[Line] = ()) -> list[Examples]:
    """From the true lines or, if there are any, from the `found` ones with the types of the true lines under them."""
    true = TrueLines(page)
    at = homes(true.lines, found) if found else range(len(true.lines))
    level = [(line, home) for line, home in zip(found or true.lines, at, strict=True) if not is_sideways(line)]
    under = np.array([home for _, home in level], int)
    if not any(true.types[under]):
        return []
    sheet = Sheet([line for line, _ in level], scan, (page.width, page.height))
    parts = list(_types(sheet, true.types[under], FOUND_WEIGHT if found else 1))
    if scan and found:
        parts += [*_gaps(sheet, scan, true, under), *_scraps(sheet, true, under)]
    examples = []
    for task, table, labels, weights in parts:
        if (kept := weights > 0).any():
            names = [name for name in table if name != BLOCK]
            examples.append(Examples(document, task, names, as_rows(table, names)[kept], labels[kept], weights[kept]))
    return examples


def _types(sheet: Sheet, types: np.ndarray, weight: float) -> Iterator[Labelled]:
    random = np.random.default_rng(len(types))
    for own, table in sheet.features(np.arange(len(types))):
        names, counts = types[own], Counter(types[own])
        inner = (names == PARAGRAPH) & (np.minimum(table["block_before"], table["block_after"]) > 0)
        inner &= (table["block_share"] > 0.1) & (table["filled"] > 0.8)
        share = min(INNER_LINES / max(inner.sum(), 1), 1)
        weights = weight * np.where(inner, share**-0.5 * (random.random(len(own)) < share), names != "")
        weights *= [1 if name == PARAGRAPH else min((8 / counts[name]) ** 0.5, 1) for name in names]
        yield TYPES, table, names, weights


def _gaps(sheet: Sheet, scan: Scan, true: TrueLines, under: np.ndarray) -> Iterator[Labelled]:
    """A gap is to be cut if it parts two regions. That is rare, so some neighbours are also joined on purpose."""
    strips, unit, regions = sheet.strips, sheet.unit, true.regions[under]
    near = Neighbours(strips, unit)
    first = np.flatnonzero((near.after >= 0) & (near.gap_after < 4 * unit) & (under >= 0))
    first = first[(regions[near.after[first]] != regions[first]) & (under[near.after[first]] >= 0)]
    first = first[np.abs(strips.drop(first, near.after[first])) < 0.35 * unit]
    # The shortest parts come first, so that columns do not crowd out notes and numbers.
    first = first[np.argsort(np.minimum(strips.length[first], strips.length[near.after[first]]))][:MOST_JOINS]
    first = first[~np.isin(first, near.after[first])]
    yield _cuts(sheet, np.ones(len(strips), bool), true, 1)
    if len(first):
        one, other = strips[first], strips[near.after[first]]
        longer = strips[np.where(one.length > other.length, first, near.after[first])]
        both = Strips(one.left, other.right, longer.left_y, longer.right_y, longer.size)
        rest = np.setdiff1d(np.arange(len(strips)), [first, near.after[first]])
        lines = [*(straight_line("", *row) for row in both.rows), *(sheet.lines[n] for n in rest)]
        yield _cuts(Sheet(lines, scan), np.arange(len(lines)) < len(first), true, STAGED)


def _cuts(sheet: Sheet, chosen: np.ndarray, true: TrueLines, weight: float) -> Labelled:
    assert sheet.ink
    (number, gaps, table), lines, reach = find_gaps(sheet.ink, chosen), sheet.strips, 1.5 * sheet.unit
    starts, stops = (
        np.maximum(gaps.left - reach, lines.left[number]),
        np.minimum(gaps.right + reach, lines.right[number]),
    )
    before = true.under(Strips(starts, gaps.left, gaps.left_y, gaps.left_y, gaps.size))
    after = true.under(Strips(gaps.right, stops, gaps.right_y, gaps.right_y, gaps.size))
    parts = true.regions[before] != true.regions[after]
    return GAPS, table, parts, weight * ((np.minimum(before, after) >= 0) & (parts | (before == after)))


def _scraps(sheet: Sheet, true: TrueLines, under: np.ndarray) -> Iterator[Labelled]:
    """The numbers that the segmenter has found serve too, as if it had not."""
    is_number = np.isin(true.types, NUMBERS)
    scraps, table = find_scraps(sheet)
    at = true.under(scraps)
    is_found = np.isin(at, under)
    plain = 1 if "page-number" in true.types else UNMARKED
    yield SCRAPS, table, is_number[at], np.where(at < 0, plain, is_number[at] != is_found)
    shown = is_number[under] & (sheet.strips.length < 4 * sheet.strips.size)
    if shown.any() and not shown.all():
        scraps, table = find_scraps(sheet, shown)
        is_shown = np.isin(true.under(scraps), under[shown])
        yield SCRAPS, table, is_shown, STAGED * is_shown
