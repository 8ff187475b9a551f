"""Reads the user's pages, and decides how often each is shown."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from histclf_plugins.parsenet.train.collage import collage, columns, pictures_on
from histclf_plugins.parsenet.train.examples import Example, LayoutPage, example
from ocrd_histclf.api import TrainingRun
from ocrd_histclf.datasets.ground_truth import NO_LAYOUT, Truth, find_truth, read_truth
from ocrd_histclf.domain import Region
from ocrd_histclf.domain.geometry import moved, thickness
from ocrd_histclf.training.data import limit_per_document, read_pages

log = logging.getLogger(__name__)
KEPT_THICKNESS = 24.0
"""Pages are kept at the size at which their lines are this thick."""
SIDE_WITHOUT_LINES = 1300
NO_TEXT = "non-text"


def find(most: int, folders: Sequence[Path]) -> list[Truth]:
    """The pages that have a layout or are listed as having no text: at most `most` of each document."""
    return limit_per_document(find_truth(folders, lambda page: page.layout or page.group == NO_TEXT, NO_LAYOUT), most)


def read_page(truth: Truth) -> LayoutPage | None:
    """None for a page whose text has regions but no lines."""
    scan, layout = read_truth(truth, grey=True)
    regions = tuple(map(_outlines_only, layout.walk()))
    sizes = [thickness(line.outline) for region in regions for line in region.lines]
    complete = truth.all_lines_marked or truth.group == NO_TEXT
    if not sizes and (not complete or any(region.kind == "text" for region in regions)):
        return None
    size = float(np.median(sizes)) if sizes else KEPT_THICKNESS * max(scan.width, scan.height) / SIDE_WITHOUT_LINES
    scale = min(1.0, KEPT_THICKNESS / size)
    return LayoutPage(scan.scaled(scale), moved(regions, np.diag([scale, scale, 1])), size * scale, complete)


def _outlines_only(region: Region) -> Region:
    lines = (replace(line, reading=None, words=()) for line in region.lines if thickness(line.outline) > 0)
    return replace(region, lines=tuple(lines), regions=())


def _prepare(truth: Truth) -> tuple[Truth, LayoutPage, Example] | None:
    page = read_page(truth)
    return (truth, page, example(page)) if page else None


def _paste(parts: tuple[list[LayoutPage], list[np.ndarray], np.random.Generator]) -> Example:
    return example(collage(*parts))


def load(
    truths: Sequence[Truth], groups: Mapping[str, float], collages: float, run: TrainingRun
) -> tuple[list[Example], np.ndarray]:
    """Examples and their shares, of which `collages` goes to pasted pages."""
    prepared = read_pages(_prepare, truths, run.jobs, run.leave_out)
    read = list(filter(None, prepared))
    if len(read) < len(prepared):
        log.warning("%d pages are left out: their text has no lines", len(prepared) - len(read))
    if not read:
        return [], np.zeros(0)
    kept, pages, examples = (list(column) for column in zip(*read, strict=True))
    shares = _shares(kept, pages, groups)
    pasted = _collages(pages, shares, round(collages * len(pages)), run.jobs)
    log.info("%d pages with %d lines, and %d collages", len(kept), sum(len(e.spans) for e in examples), len(pasted))
    return examples + pasted, np.append((1 - collages) * shares, np.full(len(pasted), collages / max(len(pasted), 1)))


def _shares(truths: Sequence[Truth], pages: Sequence[LayoutPage], groups: Mapping[str, float]) -> np.ndarray:
    """A document weighs the square root of its pages, an incomplete page a third. `groups` sets the sums."""
    counts = Counter(truth.document for truth in truths)
    shares = np.array([counts[truth.document] ** -0.5 for truth in truths])
    shares *= [1 if page.complete else 1 / 3 for page in pages]
    shares /= shares.sum()
    names = np.array([truth.group for truth in truths])
    for name in set(groups) & set(names):
        shares[names == name] *= groups[name] / shares[names == name].sum()
    return shares / shares.sum()


def _collages(pages: Sequence[LayoutPage], shares: np.ndarray, count: int, jobs: int) -> list[Example]:
    chances = shares * [bool(columns(page)) for page in pages]
    if not chances.any():
        return []
    rng, pictures = np.random.default_rng(0), [picture for page in pages for picture in pictures_on(page)]
    parts = [
        (
            [pages[index] for index in rng.choice(len(pages), rng.integers(1, 4), p=chances / chances.sum())],
            [pictures[index] for index in rng.permutation(len(pictures))[:2]],
            np.random.default_rng(seed),
        )
        for seed in range(count)
    ]
    return read_pages(_paste, parts, jobs)
