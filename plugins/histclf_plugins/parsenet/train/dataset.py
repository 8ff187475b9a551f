"""Reads the user's pages, and decides how often each is shown."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from histclf_plugins.parsenet.train.collage import collage, columns, pictures_on
from histclf_plugins.parsenet.train.examples import Example, Sheet, example
from ocrd_histclf.datasets.ground_truth import Truth, find_truth
from ocrd_histclf.domain import Region
from ocrd_histclf.domain.geometry import moved, thickness
from ocrd_histclf.formats.layout import read_layout
from ocrd_histclf.imaging.read import read_scan
from ocrd_histclf.training.data import read_pages, thinned
from ocrd_histclf.training.processes import map_in_processes

log = logging.getLogger(__name__)
KEPT_THICKNESS = 24.0
"""Pages are kept at the size at which their lines are this thick."""
SIDE_WITHOUT_LINES = 1300
NO_TEXT = "non-text"


def find(most: int, folders: Sequence[Path]) -> list[Truth]:
    """The pages that have a layout or are listed as having no text: at most `most` of each document."""

    def is_usable(page: Truth) -> bool:
        return bool(page.truth and page.truth.suffix.lower() == ".xml") or page.row.get("group") == NO_TEXT

    return thinned(filter(is_usable, find_truth(folders)), most)


def read_sheet(truth: Truth) -> Sheet | None:
    """None for a page whose text has regions but no lines."""
    scan = read_scan(truth.image, grey=True)
    layout = read_layout(truth.truth, scan).regions if truth.truth else ()
    regions = tuple(map(_outlines_only, layout))
    sizes = [thickness(line.outline) for region in regions for line in region.lines]
    complete = truth.row.get("complete") != "0" or truth.row.get("group") == NO_TEXT
    if not sizes and (not complete or any(region.kind == "text" for region in regions)):
        return None
    size = float(np.median(sizes)) if sizes else KEPT_THICKNESS * max(scan.width, scan.height) / SIDE_WITHOUT_LINES
    scale = min(1.0, KEPT_THICKNESS / size)
    return Sheet(scan.scaled(scale), moved(regions, np.diag([scale, scale, 1])), size * scale, complete)


def _outlines_only(region: Region) -> Region:
    lines = (replace(line, reading=None, words=()) for line in region.lines if thickness(line.outline) > 0)
    return replace(region, lines=tuple(lines))


def _prepare(truth: Truth) -> tuple[Truth, Sheet, Example] | None:
    sheet = read_sheet(truth)
    return (truth, sheet, example(sheet)) if sheet else None


def _paste(material: tuple[list[Sheet], list[np.ndarray], np.random.Generator]) -> Example:
    return example(collage(*material))


def load(
    truths: Sequence[Truth], groups: Mapping[str, float], collages: float, jobs: int
) -> tuple[list[Example], np.ndarray]:
    """Examples and their shares, of which `collages` goes to pasted pages."""
    prepared = read_pages(_prepare, truths, jobs)
    read = list(filter(None, prepared))
    if len(read) < len(prepared):
        log.warning("%d pages are left out: their text has no lines", len(prepared) - len(read))
    if not read:
        return [], np.zeros(0)
    kept, sheets, examples = (list(column) for column in zip(*read, strict=True))
    shares = _shares(kept, sheets, groups)
    pasted = _collages(sheets, shares, round(collages * len(sheets)), jobs)
    log.info("%d pages with %d lines, and %d collages", len(kept), sum(len(e.spans) for e in examples), len(pasted))
    return examples + pasted, np.append((1 - collages) * shares, np.full(len(pasted), collages / max(len(pasted), 1)))


def _shares(truths: Sequence[Truth], sheets: Sequence[Sheet], groups: Mapping[str, float]) -> np.ndarray:
    """A document weighs the square root of its pages, an incomplete page a third. `groups` sets the sums."""
    pages = Counter(truth.document for truth in truths)
    shares = np.array([pages[truth.document] ** -0.5 for truth in truths])
    shares *= [1 if sheet.complete else 1 / 3 for sheet in sheets]
    shares /= shares.sum()
    names = np.array([truth.row.get("group", "") for truth in truths])
    for name in set(groups) & set(names):
        shares[names == name] *= groups[name] / shares[names == name].sum()
    return shares / shares.sum()


def _collages(sheets: Sequence[Sheet], shares: np.ndarray, count: int, jobs: int) -> list[Example]:
    chances = shares * [bool(columns(sheet)) for sheet in sheets]
    if not chances.any():
        return []
    rng, pictures = np.random.default_rng(0), [picture for sheet in sheets for picture in pictures_on(sheet)]
    material = [
        (
            [sheets[index] for index in rng.choice(len(sheets), rng.integers(1, 4), p=chances / chances.sum())],
            [pictures[index] for index in rng.permutation(len(pictures))[:2]],
            np.random.default_rng(seed),
        )
        for seed in range(count)
    ]
    return map_in_processes(_paste, material, jobs, "pasting")
