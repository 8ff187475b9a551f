"""Makes the `Document` that exporters are given. Each page is read once for it, and none is kept."""

import json
import re
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache, partial
from pathlib import Path, PureWindowsPath

from ocrd_histclf.api import InputError
from ocrd_histclf.domain import Classification, Document, Evidence, Page, PageSource, Record
from ocrd_histclf.domain.decisions import decided_record
from ocrd_histclf.domain.lazy import LazyMapping
from ocrd_histclf.domain.structure import (
    PageOutline,
    find_formes,
    headings,
    outline_of,
    page_labels,
    with_formes,
    with_number,
)
from ocrd_histclf.domain.words import Edges, edges_of, neighbours
from ocrd_histclf.formats.decisions import read_decisions
from ocrd_histclf.formats.documents import holds_pages
from ocrd_histclf.formats.mets.description import describe, read_contents, read_record
from ocrd_histclf.formats.mets.read import open_mets
from ocrd_histclf.formats.mods import Finding
from ocrd_histclf.imaging.read import page_frames
from ocrd_histclf.pipeline.engine import with_findings
from ocrd_histclf.pipeline.export.sources import StoredDocument, StoredPage, find_originals
from ocrd_histclf.pipeline.workspace.state import ROW, machine_record
from ocrd_histclf.registry import Choice, Toolbox, registry
from ocrd_histclf.report.pages import THUMBNAILS
from ocrd_histclf.runtime.failures import Failure, attempt
from ocrd_histclf.runtime.files import read_state


def load_document(stored: StoredDocument) -> Document:
    """Pages that cannot be read are in its `missing`. It is an error if none can."""
    entries, finder = {entry.id: entry for entry in stored.pages}, _ImageFinder(stored.images)
    outlines: dict[str, PageOutline] = {}
    record = stored.record or _stored_record(stored)
    missing, images, edges, found, examined = {}, {}, {}, [], {}
    for name, entry in entries.items():
        page = attempt(entry.read, False)
        if image := finder.find(entry, "" if isinstance(page, Failure) else page.image):
            images[name] = image
        if isinstance(page, Failure):
            missing[name] = page.cause
            continue
        outlines[name], edges[name] = outline_of(page), edges_of(page)
        found.append(Finding.of(page))
        if not record and page.evidence and page.provenance.get("classify") == _classifier():
            examined[name] = zlib.compress(json.dumps(vars(page.evidence)).encode(), 1)
    if not outlines:
        raise InputError(f"no page can be read: {next(iter(missing.values()))}")

    root, order = open_mets(stored.mets) if stored.mets else None, tuple(entries)
    # The classifier goes through the evidence several times. Packed, a page's takes about a kilobyte.
    evidence = LazyMapping(examined, lambda name: Evidence(**json.loads(zlib.decompress(examined[name]))))
    record = record or (None if root is None else read_record(root, stored.name))
    record = with_findings(record or _concluded(stored.name, evidence), found)
    record = decided_record(record, read_decisions(stored.mets.parent).values()) if stored.mets else record
    labels = {name: entry.label for name, entry in entries.items() if entry.label}
    formes = dict(zip(order, find_formes([outlines.get(name) for name in order]), strict=True))
    outlines = {name: with_number(outline, formes[name]) for name, outline in outlines.items()}
    ends = [Edges(), *(edges.get(name, Edges()) for name in order), Edges()]
    breaks = {name: neighbours(*ends[index : index + 3]) for index, name in enumerate(order)}

    def read(name: str) -> Page:
        return replace(with_formes(entries[name].read(), formes[name]), id=name, neighbours=breaks[name])

    return Document(
        stored.name,
        LazyMapping(outlines, read),
        record,
        missing,
        order,
        images,
        find_originals(stored),
        labels or page_labels([(name, outlines.get(name)) for name in order]),
        describe(root, record, stored.name),
        (read_contents(root, order) if root is not None else ()) or headings(outlines),
        stored.mets,
        thumbnails=_thumbnails(stored.mets.parent / THUMBNAILS, images) if stored.mets else {},
    )


def _thumbnails(folder: Path, images: Mapping[str, PageSource]) -> dict[str, Path]:
    """Those that are no older than their scan."""
    made = {path.stem: path for path in folder.glob("*.jpg")}
    scans = {name: images[name].path for name in made.keys() & images.keys() if images[name].path.is_file()}
    return {name: made[name] for name, scan in scans.items() if made[name].stat().st_mtime >= scan.stat().st_mtime}


@cache
def _classifier() -> object:
    return registry().provenance("classify", Choice())


def _stored_record(stored: StoredDocument) -> Record | None:
    if stored.mets and "record" in (note := read_state(stored.mets.parent / ROW)):
        return machine_record(stored.mets.parent, note)
    return None


def _concluded(name: str, evidence: Mapping[str, Evidence]) -> Record:
    """From the evidence that the shipped classifier left in PAGE files."""
    return Toolbox()("classify").conclude(name, evidence) if evidence else Record(name, Classification())


class _ImageFinder:
    """Finds the scan that a layout file names, or else one with the layout's own stem."""

    def __init__(self, folder: Path | None) -> None:
        self._folder, self._listing, self._frames = folder, cache(_by_stem), cache(partial(attempt, page_frames))

    def find(self, entry: StoredPage, named: str) -> PageSource | None:
        path = next(filter(Path.is_file, self._candidates(entry, named)), None)
        if path is None or (entry.image and path == entry.image.path):
            return entry.image and replace(entry.image, id=entry.id)
        frames = self._frames(path)
        if isinstance(frames, Failure) or len(frames) == 1:
            return PageSource(entry.id, path)
        numbered = re.search(r"\d+$", entry.id)  # the stage commands call a file's second page `<stem>_0002`
        position = int(numbered[0]) if numbered else entry.number
        return PageSource(entry.id, path, frames[position - 1]) if 0 < position <= len(frames) else None

    def _candidates(self, entry: StoredPage, named: str) -> Iterator[Path]:
        name, layout = PureWindowsPath(named.removeprefix("file://")), entry.layout
        stems = [name.stem, layout.stem if isinstance(layout, Path) else entry.id]
        if self._folder:
            yield from self._in(self._folder, name.name, stems)
        if entry.image:
            yield entry.image.path
        if isinstance(layout, Path) and not entry.is_remote:
            beside = layout.absolute().parent
            folders = beside, beside.parent, beside.parent / "images"
            yield from (folder / name.as_posix() for folder in folders[:2] if holds_pages(Path(name.name)))
            for folder in folders:
                yield from self._in(folder, name.name, stems)

    def _in(self, folder: Path, name: str, stems: list[str]) -> list[Path]:
        files = (path for stem in stems for path in self._listing(folder).get(stem, ()))
        return sorted(files, key=lambda path: path.name != name)


def _by_stem(folder: Path) -> dict[str, list[Path]]:
    files: dict[str, list[Path]] = {}
    for path in sorted(filter(holds_pages, folder.glob("*")), key=lambda path: (path.suffix.lower() == ".pdf", path)):
        files.setdefault(path.stem, []).append(path)
    return files
