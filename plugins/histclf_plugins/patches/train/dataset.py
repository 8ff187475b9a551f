"""Goes through a collection once, and keeps tiles of its writing and what its lines say."""

import hashlib
import io
import json
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from histclf_plugins.patches.conventions import conventions
from histclf_plugins.patches.fusion import spelling
from histclf_plugins.patches.language_prior import language_vector
from histclf_plugins.patches.letters import allograph_residuals, usual_shapes
from histclf_plugins.patches.page_features import SAMPLE_LENGTH, PageFeatures, find_writing, read_briefly, read_sample
from histclf_plugins.patches.sampling import PatchCentre, choose_centres, cut
from histclf_plugins.patches.tasks import DATE_STEP, KNOWN, WRITING, Scores
from histclf_plugins.patches.train.settings import DataSettings
from ocrd_histclf.api import InputError, Tools, TrainingRun
from ocrd_histclf.datasets.ground_truth import find_truth
from ocrd_histclf.datasets.labels import Labelled
from ocrd_histclf.domain import Page, PageSource
from ocrd_histclf.domain.sampling import spread
from ocrd_histclf.formats.layout import read_layout
from ocrd_histclf.imaging.read import read_scan
from ocrd_histclf.kits.classifier_inputs import upright
from ocrd_histclf.runtime.failures import Failure
from ocrd_histclf.runtime.files import write_atomically
from ocrd_histclf.runtime.parallel import parallel_map
from ocrd_histclf.synthesis.degradations import degrade

MARGIN = 4 / 3
"""A tile is so much larger than a patch, which leaves room to scale and to shift."""
DOCUMENT_TILES = 120
COPIES = ("bitonal", "microfilm", "half")
ARRAYS = ("style", "letters")
"""The recognizer's features of a page, by their names in `PageFeatures`."""
Extracted = tuple[PageFeatures, np.ndarray]
"""What was found on a page, and its tiles."""


@dataclass(frozen=True)
class PageJob:
    document: int
    source: PageSource
    tiles: int
    layout: Path | None = None
    copy: str | None = None
    is_picture: bool = False


@dataclass(frozen=True)
class PageSample:
    """One page of the dataset. Its tiles are `count` consecutive ones from `start`."""

    document: int
    page: str
    copy: str | None
    start: int
    count: int
    weight: float
    text: str
    confidence: float
    language: str | None


@dataclass(frozen=True)
class Dataset:
    samples: list[PageSample]
    style: np.ndarray
    letters: np.ndarray
    folder: Path
    shape: Sequence[int]

    @cached_property
    def usual_letters(self) -> np.ndarray:
        return usual_shapes(self.letters)

    def vectors(self, usual_letters: np.ndarray, with_text: bool = True) -> Scores:
        """What the linear or the kernel models are given of each page."""
        vectors = Scores()
        if with_text:
            vectors["spelling"] = np.array([spelling(s.text) * bool(s.text.strip()) for s in self.samples])
            vectors["conventions"] = np.array([conventions(s.text) * bool(s.text.strip()) for s in self.samples])
            vectors["language"] = np.array([language_vector(sample.language) for sample in self.samples])
        if self.style.size:
            vectors["reader"] = self.style
        if self.letters.size:
            vectors["letters"] = allograph_residuals(self.letters, usual_letters)
        return vectors

    @property
    def tiles(self) -> np.ndarray:
        return np.memmap(self.folder / "tiles.u8", np.uint8, "c").reshape(-1, *self.shape)


def is_real(item: Labelled) -> bool:
    """Synthetic pages and pages without known writing train the networks, but take no part in calibration."""
    return item.row.get("synthetic", "").lower() in ("", "0", "no", "false") and WRITING not in item.labels


def labels_of(item: Labelled) -> Mapping[str, tuple[str, ...]]:
    """A document of which anything is known has known writing, unless its labels say otherwise."""
    return {WRITING: (KNOWN,), **item.labels} if item.labels or item.date else {}


def task_classes(
    collection: Sequence[Labelled], before: Mapping[str, Sequence[str]] | None = None, least: int = 2
) -> dict[str, list[str]]:
    """The tasks with at least so many classes. The classes of `before` are kept, and come first."""
    classes: dict[str, set[str]] = {}
    for item in collection:
        for task, labels in item.labels.items():
            classes.setdefault(task, {KNOWN} if task == WRITING else set()).update(labels)
    found = {task: list(labels) for task, labels in (before or {}).items()}
    for task, seen in classes.items():
        if len(seen) >= least:
            found[task] = list(dict.fromkeys([*found.get(task, []), *sorted(seen)]))
    if years := [year for item in collection for year in item.date or ()]:
        starts = [*map(int, found.get("date", [])), (min(years) - 30) // DATE_STEP * DATE_STEP, max(years) + 29]
        found["date"] = list(map(str, range(min(starts), max(starts) + 1, DATE_STEP)))
    if not found.keys() - {WRITING}:
        raise InputError("there is nothing to learn: no column has two different labels, and none has dates")
    return found


def illegible_labels(
    collection: Sequence[Labelled], samples: Sequence[PageSample], legible: float, tasks: Collection[str]
) -> list[tuple[str, str]] | None:
    """The labels whose pages the recognizer often cannot read, or None if that is so of the whole collection."""
    unread = defaultdict(list)
    for sample in samples:
        for task, labels in collection[sample.document].labels.items():
            unread[task, labels[0]].append(sample.confidence < legible)
    if np.mean([sample.confidence < legible for sample in samples]) > 0.2:
        return None
    return [
        key
        for key, pages in unread.items()
        if key[0] in tasks and key[0] not in (WRITING, "place") and np.mean(pages) > 0.5
    ]


def credits_of(collection: Sequence[Labelled]) -> list[Mapping[str, str]]:
    """Sources and licences, where the label table has such columns."""
    pairs = {(item.row.get("repo") or item.row.get("source"), item.row.get("licence")) for item in collection}
    return [{"name": name, "licence": licence or "not stated"} for name, licence in sorted(pairs, key=str) if name]


def digest(settings: DataSettings, kind: type, *more: Any) -> str:
    """A name for what is made with those of the settings that `kind` has."""
    values = [getattr(settings, item.name) for item in fields(kind)]
    return hashlib.sha256(repr((values, more)).encode()).hexdigest()[:12]


def load_dataset(
    collection: Sequence[Labelled], settings: DataSettings, run: TrainingRun, folder: Path, with_tiles: bool = True
) -> Dataset:
    """Read the dataset in `folder`, after making it if it is not there. Without tiles, the pages are read briefly."""
    if not (folder / "samples.json").exists():
        folder.mkdir(parents=True, exist_ok=True)
        jobs = [job if with_tiles else replace(job, tiles=0) for job in _jobs(collection, settings, run)]
        extract = partial(_extract, settings, run.stage) if with_tiles else partial(_kept, folder.parent, run.stage)
        _make(extract, jobs, settings, run, folder)
    samples = [PageSample(**sample) for sample in json.loads((folder / "samples.json").read_bytes())]
    style, letters = (np.load(folder / f"{name}.npy").astype(np.float32) for name in ARRAYS)
    return Dataset(samples, style, letters, folder, _tile_shape(settings))


def _tile_shape(settings: DataSettings) -> tuple[int, int, int]:
    return 3 if settings.colour else 1, round(settings.height * MARGIN), round(settings.width * MARGIN)


def _jobs(collection: Sequence[Labelled], settings: DataSettings, run: TrainingRun) -> Iterator[PageJob]:
    folders = [path for path in (*run.data, *run.dev) if path.is_dir()] if settings.lines == "truth" else []
    layouts = {item.image.resolve(): item.layout for item in find_truth(folders)}
    for index, item in enumerate(collection):
        chosen = spread(item.document.pages, settings.pages)
        is_picture = item.labels.get(WRITING) == ("none",)
        for k, source in enumerate(chosen):
            layout = layouts.get(source.path.resolve())
            if layout or is_picture or settings.lines == "detect":
                tiles = max(24, DOCUMENT_TILES // len(chosen) // (1 if is_real(item) else 3))
                job = PageJob(index, source, min(tiles, 72), layout, None, is_picture)
                yield job
                if k < settings.copies and is_real(item) and not layout:
                    yield replace(job, tiles=24, copy=COPIES[(index + k) % len(COPIES)])


def _extract(settings: DataSettings, tools: Tools, job: PageJob) -> Extracted:
    scan = read_scan(job.source)
    if job.copy:
        scan = degrade(scan, job.copy, job.document)
    if settings.lines == "truth":
        features = find_writing(tools, scan, read_layout(job.layout, scan).lines if job.layout else ())
    else:
        scan, _ = upright(tools, scan, Page(job.source.id, scan.width, scan.height))
        features = find_writing(tools, scan)
    if not job.tiles:
        return replace(read_briefly(tools, scan, features, SAMPLE_LENGTH), lines=[], readings=()), np.empty(0, np.uint8)
    if settings.reads and not job.is_picture:
        features = read_sample(tools, scan, features)
    centres = choose_centres(features.lines, (settings.height, settings.width), job.tiles) if features.weight else []
    if job.is_picture:
        places = np.random.default_rng(job.document).uniform((0.1, 0.1, 0.01), (0.9, 0.9, 0.04), (job.tiles, 3))
        centres += [PatchCentre(x * scan.width, y * scan.height, 0, size * scan.height) for x, y, size in places]
    tiles = [cut(scan, centre, _tile_shape(settings)[1:], colour=settings.colour) for centre in centres]
    return replace(features, lines=[], readings=()), np.array(tiles, np.uint8)


def _kept(folder: Path, tools: Tools, job: PageJob) -> Extracted:
    """A brief reading, which is kept in `folder` for a run that resumes or has other documents or labels."""
    source, facts = job.source, ("weight", "text", "confidence", "language")
    if source.fetch:
        source.fetch()
    file = source.path.resolve(), source.path.stat().st_mtime_ns, source.frame, source.part
    path = folder / "pages" / f"{digest(DataSettings(), DataSettings, file, job.copy and (job.copy, job.document))}.npz"
    if not path.exists():
        page, content = _extract(DataSettings(), tools, job)[0], io.BytesIO()
        arrays = {name: rows.astype(np.float16) for name in ARRAYS if (rows := getattr(page, name)) is not None}
        np.savez(content, facts=json.dumps({name: getattr(page, name) for name in facts}), **arrays)
        write_atomically(path, content.getvalue(), durable=False)
    with np.load(path) as stored:
        arrays = {name: stored[name] for name in ARRAYS if name in stored}
        return PageFeatures([], **json.loads(str(stored["facts"])), **arrays), np.empty(0, np.uint8)


def _make(
    extract: Callable[[PageJob], Extracted], jobs: list[PageJob], settings: DataSettings, run: TrainingRun, folder: Path
) -> None:
    samples: list[PageSample] = []
    pages, start = [], 0
    with (folder / "tiles.u8").open("wb") as file:
        results = parallel_map(extract, jobs, run.jobs)
        for job, result in tqdm(results, "finding the writing", len(jobs), unit="page", disable=None):
            if isinstance(result, Failure):
                run.leave_out(result.about(job.source).cause)
            elif len(tiles := result[1]) or (not job.tiles and result[0].style is not None):
                page = result[0]
                facts = page.weight, page.text, page.confidence, page.language
                samples.append(PageSample(job.document, job.source.id, job.copy, start, len(tiles), *facts))
                pages.append(page if settings.reader_features else PageFeatures([], 0.0))
                start += len(tiles)
                file.write(tiles.tobytes())
    if not samples:
        raise InputError("found no writing on any page; for pictures, try --method classical")
    for name in ARRAYS:
        rows = [getattr(page, name) for page in pages]
        blank = next((np.zeros_like(row) for row in rows if row is not None), np.zeros(0))
        np.save(folder / f"{name}.npy", np.array([blank if row is None else row for row in rows], np.float16))
    write_atomically(folder / "samples.json", json.dumps(list(map(asdict, samples))))
