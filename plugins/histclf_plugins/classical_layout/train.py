"""`histclf train segment --method rlsa`: learns the kinds of blocks from PAGE or ALTO regions. Needs no torch."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from pydantic import PositiveInt

from histclf_plugins.classical_layout.rlsa import BlockClassifier
from ocrd_histclf.api import InputError, TrainingRun
from ocrd_histclf.datasets.ground_truth import Truth, find_layouts, read_truth
from ocrd_histclf.domain import Page
from ocrd_histclf.domain.sampling import spread
from ocrd_histclf.formats.layout import read_layout
from ocrd_histclf.kits.blocks import FEATURES, block_features, find_blocks
from ocrd_histclf.kits.ink import Ink, find_ink
from ocrd_histclf.runtime.perceptron import fit_perceptron
from ocrd_histclf.training.data import read_pages, split
from ocrd_histclf.training.models import new_model

log = logging.getLogger(__name__)
KINDS = ("noise", "other", "table", "image", "separator", "text")
"""Where regions overlap, the later kind counts. Ink outside every region is noise; `other` is not learned."""
PURITY = 0.7
PER_PAGE = 30
"""The most blocks of one kind that a page gives."""


@dataclass(frozen=True)
class Settings:
    pages: PositiveInt = 500
    """The most that are used."""
    hidden: PositiveInt = 32


def _kind_map(page: Page, ink: Ink) -> np.ndarray:
    areas = [
        (
            "image"
            if region.is_picture and not region.lines
            else "other"
            if region.lines or region.kind not in KINDS
            else region.kind,
            region.outline,
        )
        for region in page.walk()
    ]
    areas += [("text", line.outline) for line in page.lines] + [("image", stamp.outline) for stamp in page.stamps]
    kinds = np.zeros_like(ink.mask)
    for kind, outline in sorted(areas, key=lambda area: KINDS.index(area[0])):
        if len(outline) > 2:
            cv2.fillPoly(kinds, [np.round(outline * ink.scale).astype(np.int32)], KINDS.index(kind))
    return kinds


def _examples(item: Truth) -> tuple[np.ndarray, np.ndarray]:
    """Features and kinds of a page's blocks that lie in one kind of region, preferring large ones."""
    scan, page = read_truth(item, grey=True)
    ink = find_ink(scan)
    blocks, inked = find_blocks(ink), ink.mask > 0
    if not len(blocks):
        return np.zeros((0, len(FEATURES)), np.float32), np.zeros(0, str)
    counts = np.zeros((len(blocks) + 1, len(KINDS)))
    np.add.at(counts, (blocks.labels[inked], _kind_map(page, ink)[inked]), 1)
    counts = counts[1:]
    kinds = np.array(KINDS)[counts.argmax(axis=1)]
    usable = (counts.max(axis=1) > PURITY * counts.sum(axis=1)) & (kinds != "other")
    order = np.argsort(-np.random.default_rng(0).random(len(blocks)) * blocks.area**0.5)
    chosen = np.concatenate([order[(usable & (kinds == kind))[order]][:PER_PAGE] for kind in KINDS])
    return block_features(ink, blocks)[chosen], kinds[chosen]


def _if_illustrated(item: Truth) -> Truth | None:
    assert item.truth
    regions = read_layout(item.truth).walk()
    return item if any(region.is_picture or region.kind == "separator" for region in regions) else None


def _choose(items: Sequence[Truth], most: int, run: TrainingRun) -> list[Truth]:
    """Pictures and rules are rare, so pages with them come first."""
    illustrated = spread(
        list(filter(None, read_pages(_if_illustrated, spread(items, 6 * most), run.jobs, run.leave_out))), most
    )
    taken = {item.image for item in illustrated}
    return illustrated + spread([item for item in items if item.image not in taken], most - len(illustrated))


def _gather(items: Sequence[Truth], most: int, run: TrainingRun) -> tuple[np.ndarray, np.ndarray]:
    features, kinds = zip(*read_pages(_examples, _choose(items, most, run), run.jobs, run.leave_out), strict=True)
    return np.concatenate(features), np.concatenate(kinds)


def _scores(true: np.ndarray, found: np.ndarray) -> dict[str, dict[str, float]]:
    return {
        kind: {
            "blocks": int((true == kind).sum()),
            "recall": round(100 * float((found[true == kind] == kind).mean()), 1),
            "precision": round(100 * float((true[found == kind] == kind).sum() / max((found == kind).sum(), 1)), 1),
        }
        for kind in np.unique(true).tolist()
    }


def train(run: TrainingRun) -> None:
    if run.start:
        raise InputError("the method rlsa learns from nothing but DATA: leave out --from")
    settings = run.settings(Settings)
    items, held = split(run, find_layouts, 0.15)
    features, kinds = _gather(items, settings.pages, run)
    names, classes = np.unique(kinds, return_inverse=True)
    if len(names) < 2:
        raise InputError("the pages' blocks are all of one kind: mark pictures, rules or tables as regions too")
    mean, deviation = features.mean(axis=0), features.std(axis=0) + 1e-3
    counts = np.bincount(classes)
    shown = np.repeat(np.arange(len(classes)), np.sqrt(counts.max() / counts).round().astype(int)[classes])
    arrays = fit_perceptron((features[shown] - mean) / deviation, classes[shown], run.seed, settings.hidden, decay=1.0)
    model = new_model(run, "segment", "rlsa", {"features": FEATURES, "kinds": names.tolist()})
    model.save_arrays("blocks", arrays | {"mean": mean, "spread": deviation})
    if held:
        features, kinds = _gather(held, settings.pages, run)
        model = replace(model, scores=_scores(kinds, np.array(BlockClassifier(model).kinds(features))))
        log.info("held out: %s", model.scores)
    model.save()
