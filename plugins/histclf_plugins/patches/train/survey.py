"""Goes through a collection once, and keeps tiles of its writing and what its lines say."""

import json
import logging
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from ocrd_histclf.pipeline.sources import load_page
from tqdm import tqdm

from histclf_plugins.patches.letters import usual_shapes
from histclf_plugins.patches.looking import Sight, look
from histclf_plugins.patches.spots import Spot, choose_spots, cut
from histclf_plugins.patches.tasks import WRITING
from histclf_plugins.patches.train.settings import Survey
from ocrd_histclf.api import InputError, TrainingRun
from ocrd_histclf.datasets.ground_truth import find_truth
from ocrd_histclf.datasets.labels import Labelled
from ocrd_histclf.domain import PageSource
from ocrd_histclf.domain.sampling import spread
from ocrd_histclf.formats.layout import read_layout
from ocrd_histclf.kits.turning import upright
from ocrd_histclf.pipeline.stages import empty_page
from ocrd_histclf.pipeline.workers import Workers
from ocrd_histclf.registry import Toolbox
from ocrd_histclf.runtime.failures import Failure
from ocrd_histclf.runtime.files import write_atomically
from ocrd_histclf.synthesis.degradations import degrade

log = logging.getLogger(__name__)
MARGIN = 4 / 3
"""A tile is so much larger than a patch, which leaves room to scale and to shift."""
DOCUMENT_TILES = 120
COPIES = ("bitonal", "microfilm", "half")
SEEN = ("features", "letters")
"""What the recognizer sees of a page, by its names in `Sight`."""


@dataclass(frozen=True)
class Visit:
    document: int
    source: PageSource
    tiles: int
    truth: Path | None = None
    copy: str | None = None
    is_picture: bool = False
    reads: bool = False


@dataclass(frozen=True)
class Sheet:
    """One page of the survey. Its tiles are `count` consecutive ones from `start`."""

    document: int
    page: str
    copy: str | None
    start: int
    count: int
    weight: float
    text: str
    confidence: float
    imprint: dict[str, Any] | None
    language: str | None


@dataclass(frozen=True)
class Surveyed:
    sheets: list[Sheet]
    features: np.ndarray
    letters: np.ndarray
    reader: str
    folder: Path
    shape: Sequence[int]

    @cached_property
    def usual_letters(self) -> np.ndarray:
        return usual_shapes(self.letters)

    @property
    def tiles(self) -> np.ndarray:
        return np.memmap(self.folder / "tiles.u8", np.uint8, "c").reshape(-1, *self.shape)


def is_real(item: Labelled) -> bool:
    """Synthetic pages and pages without known writing teach the networks, but take no part in calibration."""
    return item.row.get("synthetic", "").lower() in ("", "0", "no", "false") and WRITING not in item.labels


def survey(collection: Sequence[Labelled], settings: Survey, run: TrainingRun, folder: Path) -> Surveyed:
    """Read the survey in `folder`, after making it if it is not there."""
    if not (folder / "survey.json").exists():
        folder.mkdir(parents=True, exist_ok=True)
        _make(list(_visits(collection, settings, run)), settings, run, folder)
    stored = json.loads((folder / "survey.json").read_bytes())
    sheets = [Sheet(**sheet) for sheet in stored["sheets"]]
    features, letters = (np.load(folder / f"{name}.npy").astype(np.float32) for name in SEEN)
    return Surveyed(sheets, features, letters, stored["reader"], folder, _tile_shape(settings))


def _tile_shape(settings: Survey) -> tuple[int, int, int]:
    return 3 if settings.colour else 1, round(settings.height * MARGIN), round(settings.width * MARGIN)


def _visits(collection: Sequence[Labelled], settings: Survey, run: TrainingRun) -> Iterator[Visit]:
    folders = [path for path in (*run.data, *run.dev) if path.is_dir()] if settings.lines == "truth" else []
    truths = {item.image.resolve(): item.truth for item in find_truth(folders)}
    for index, item in enumerate(collection):
        chosen = spread(item.document.pages, settings.pages)
        is_picture = item.labels.get(WRITING) == ("none",)
        reads = (settings.spelling or settings.reader_features) and not is_picture
        for k, source in enumerate(chosen):
            truth = truths.get(source.path.resolve())
            if truth or is_picture or settings.lines == "detect":
                tiles = max(24, DOCUMENT_TILES // len(chosen) // (1 if is_real(item) else 3))
                visit = Visit(index, source, min(tiles, 72), truth, None, is_picture, reads)
                yield visit
                if k < settings.copies and is_real(item) and not truth:
                    yield replace(visit, tiles=24, copy=COPIES[(index + k) % len(COPIES)])


def _visit(settings: Survey, tools: Toolbox, visits: Sequence[Visit]) -> list[tuple[Sight, np.ndarray]]:
    results = []
    for visit in visits:
        scan, page = load_page(visit.source)
        if visit.copy:
            scan = degrade(scan, visit.copy, visit.document)
            page = empty_page(page.id, scan)
        if visit.truth:
            page = replace(page, regions=read_layout(visit.truth, scan).regions)
        else:
            scan, page = upright(tools, scan, page)
        has_lines = page.lines or settings.lines == "detect"
        sight = look(tools, [(scan, page)], visit.reads)[0] if has_lines else Sight([], 0.0)
        spots = choose_spots(sight.runs, (settings.height, settings.width), visit.tiles) if sight.weight else []
        if visit.is_picture:
            places = np.random.default_rng(visit.document).uniform((0.1, 0.1, 0.01), (0.9, 0.9, 0.04), (visit.tiles, 3))
            spots += [Spot(x * scan.width, y * scan.height, 0, size * scan.height) for x, y, size in places]
        tiles = np.array(
            [cut(scan, spot, _tile_shape(settings)[1:], colour=settings.colour) for spot in spots], np.uint8
        )
        results.append((replace(sight, runs=[]), tiles))
    return results


def _make(visits: list[Visit], settings: Survey, run: TrainingRun, folder: Path) -> None:
    sheets: list[Sheet] = []
    sights, start = [], 0
    with Workers("cpu", run.jobs, len(visits)) as workers, (folder / "tiles.u8").open("wb") as file:
        results = workers.map(partial(_visit, settings), visits)
        for visit, result in tqdm(results, "finding the writing", len(visits), unit="page", disable=None):
            if isinstance(result, Failure):
                run.leave_out(result.about(visit.source).cause)
            elif len(tiles := result[1]):
                sight = result[0]
                facts = sight.weight, sight.text, sight.confidence, sight.imprint, sight.language
                sheets.append(Sheet(visit.document, visit.source.id, visit.copy, start, len(tiles), *facts))
                sights.append(sight if settings.reader_features else Sight([], 0.0))
                start += len(tiles)
                file.write(tiles.tobytes())
    if not sheets:
        raise InputError("found no writing on any page; for pictures, try --method classical")
    _store(sheets, sights, folder)


def _store(sheets: Sequence[Sheet], sights: Sequence[Sight], folder: Path) -> None:
    for name in SEEN:
        rows = [getattr(sight, name) for sight in sights]
        blank = next((np.zeros_like(row) for row in rows if row is not None), np.zeros(0))
        np.save(folder / f"{name}.npy", np.array([blank if row is None else row for row in rows], np.float16))
    reader = next((sight.reader for sight in sights if sight.reader), "")
    write_atomically(folder / "survey.json", json.dumps({"sheets": list(map(asdict, sheets)), "reader": reader}))
