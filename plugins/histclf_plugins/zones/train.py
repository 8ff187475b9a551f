"""`histclf train layout`: learns the types of lines from the regions of PAGE or ALTO files. Needs no torch."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from pydantic import NonNegativeInt, PositiveInt

from histclf_plugins.zones.features import BLOCK
from histclf_plugins.zones.roles import FAMILIES, PARAGRAPH, TOP, Roles, as_rows
from histclf_plugins.zones.sheet import Sheet
from ocrd_histclf.api import InputError, Tools, TrainingRun
from ocrd_histclf.datasets.ground_truth import NO_LAYOUT, Truth, find_truth, read_truth
from ocrd_histclf.domain import Line, Page, Region, Scan
from ocrd_histclf.domain.sampling import spread
from ocrd_histclf.evaluation.layout import homes, role_counts, role_scores, type_of
from ocrd_histclf.formats.layout import read_layout
from ocrd_histclf.geometry.strips import is_sideways
from ocrd_histclf.runtime.boosting import fit_trees
from ocrd_histclf.runtime.model import Model
from ocrd_histclf.training.data import read_pages, split
from ocrd_histclf.training.models import new_model, starting_model

log = logging.getLogger(__name__)
BY_RULE = ("drop-capital", "TOC-entry", "other", "")
"""These types are not learned."""
FEWEST_LINES = 10
"""Of a type, for it to be learned."""
INNER_LINES = 5
"""So many lines from within a page's paragraphs stand for all of them."""
FOUND_WEIGHT = 2.0


@dataclass(frozen=True)
class Settings:
    scans: NonNegativeInt = 700
    """On so many pages the lines are also found anew, and the ink is measured. Others give only their outlines."""
    rounds: PositiveInt = 120
    """Of boosting, unless --steps says."""


@dataclass(frozen=True)
class Examples:
    document: str
    features: list[str]
    rows: np.ndarray
    types: np.ndarray
    weights: np.ndarray


def typed_lines(page: Page) -> list[tuple[Line, str]]:
    pairs = ((line, _learned(type_of(region, line), region)) for region in page.walk() for line in region.lines)
    return [(line, name) for line, name in pairs if len(line.outline) > 2]


def _learned(name: str, region: Region) -> str:
    return name if region.kind == "text" and not region.cell and name not in BY_RULE else ""


def examples_of(document: str, true: Page, scan: Scan | None = None, found: Sequence[Line] = ()) -> list[Examples]:
    """From the true lines or, if there are any, from the `found` ones with the types of the true lines under them."""
    pairs = typed_lines(true)
    if found:
        under = homes([line for line, _ in pairs], found)
        pairs = [(line, "" if home < 0 else pairs[home][1]) for line, home in zip(found, under, strict=True)]
    pairs = [(line, name) for line, name in pairs if not is_sideways(line)]
    sheet, types = Sheet([line for line, _ in pairs], scan, (true.width, true.height)), [name for _, name in pairs]
    examples, random = [], np.random.default_rng(len(pairs))
    for own, table in sheet.features(np.arange(len(pairs))):
        names, features = np.array(types, object)[own], [name for name in table if name != BLOCK]
        inner = (names == PARAGRAPH) & (np.minimum(table["block_before"], table["block_after"]) > 0)
        inner &= (table["block_share"] > 0.25) & (table["filled"] > 0.8)
        share = min(INNER_LINES / max(inner.sum(), 1), 1)
        kept = (names != "") & (~inner | (random.random(len(own)) < share))
        weights = np.where(inner, share**-0.5, 1) * (FOUND_WEIGHT if found else 1)
        counts = Counter(names)
        weights *= [1 if name == PARAGRAPH else min((8 / counts[name]) ** 0.5, 1) for name in names]
        examples.append(Examples(document, features, as_rows(table, features)[kept], names[kept], weights[kept]))
    return examples


def _outlines(item: Truth) -> tuple[Truth, list[Examples]]:
    assert item.layout
    page = read_layout(item.layout, words=False)
    return item, examples_of(item.document, page) if any(name for _, name in typed_lines(page)) else []


def _scanned(tools: Tools, item: Truth) -> list[Examples]:
    scan, true = read_truth(item, grey=True)
    found = [line for region in tools("segment").segment(scan) for line in region.lines]
    return examples_of(item.document, true, scan, found)


def _gather(items: Sequence[Truth], scans: int, run: TrainingRun) -> list[Examples]:
    """The pages with the rarest types are the ones that are scanned."""
    pages = [(item, own) for item, own in read_pages(_outlines, items, run.jobs, run.leave_out) if own]
    counts = Counter(name for _, own in pages for part in own for name in set(part.types))
    by_rarest = defaultdict(list)
    for item, own in pages:
        by_rarest[min((name for part in own for name in part.types), key=counts.__getitem__, default="")].append(item)
    chosen: list[Truth] = []
    for left, group in zip(range(len(by_rarest), 0, -1), sorted(by_rarest.values(), key=len), strict=True):
        chosen += spread(group, share) if (share := (scans - len(chosen)) // left) else []
    scanned = read_pages(partial(_scanned, run.stage), chosen, run.jobs, run.leave_out) if chosen else []
    return [part for own in (*(own for _, own in pages), *scanned) for part in own]


def _joined(examples: Iterable[Examples], features: list[str]) -> tuple[np.ndarray, ...]:
    parts = [(e.rows[:, [e.features.index(name) for name in features]], e.types, e.weights) for e in examples]
    return tuple(map(np.concatenate, zip(*parts, strict=True)))


def fit(model: Model, examples: Sequence[Examples], rounds: int, seed: int, start: Model | None = None) -> Model:
    """The model with new trees, after those of `start`. A family is divided by the documents that divide it."""
    features = start.config["features"] if start else examples[0].features
    forests = list(start.config["forests"]) if start else []
    for forest in forests if start else ():
        model.save_arrays(forest["file"], start.arrays(forest["file"]))  # type: ignore[union-attr]
    rows, types, weights = _joined(examples, features)
    documents = np.concatenate([[part.document] * len(part.types) for part in examples])
    families = np.array([FAMILIES.get(name, name) for name in types], object)
    tasks = {TOP: (np.ones(len(types), bool), families)}
    for member, family in FAMILIES.items():
        tasks[family] = (families == family) & np.isin(documents, documents[types == member]), types
    for family, (chosen, labels) in tasks.items():
        names = sorted(name for name, count in Counter(labels[chosen]).items() if count >= FEWEST_LINES)
        if len(names) > 1:
            chosen = chosen & np.isin(labels, names)
            classes, file = np.searchsorted(names, labels[chosen].astype(str)), f"{family}-{len(forests)}"
            model.save_arrays(file, fit_trees(rows[chosen], classes, weights[chosen], rounds, seed))
            forests.append({"file": file, "family": family, "types": names})
    if len(forests) == (len(start.config["forests"]) if start else 0):
        raise InputError(
            f"the regions need at least two types, such as paragraph and heading, with {FEWEST_LINES} lines each"
        )
    return replace(model, config={"features": features, "forests": forests})


def score(model: Model, examples: Sequence[Examples]) -> dict[str, object]:
    roles = Roles(model)
    rows, types, _ = _joined(examples, roles.features)
    return role_scores(role_counts(zip(types, roles.decide(roles.probabilities(rows)), strict=True)))


def _find(folders: Sequence[Path]) -> list[Truth]:
    return find_truth(folders, lambda item: item.layout, NO_LAYOUT)


def train(run: TrainingRun) -> None:
    settings, start = run.settings(Settings), starting_model(run, "zones")
    items, held = split(run, _find)
    if not (examples := _gather(items, settings.scans, run)):
        raise InputError("no region with lines has a type: give them PAGE's types or SegmOnto's zones")
    model = fit(new_model(run, "layout", "zones", {}), examples, run.steps or settings.rounds, run.seed, start)
    if held and (examples := _gather(held, settings.scans // 10, run)):
        model = replace(model, scores=score(model, examples))
        log.info("held out: %s", model.scores)
    model.save()
