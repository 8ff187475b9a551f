"""Any tool's PAGE, ALTO or hOCR in other formats."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ocrd_histclf.api import Choice, FolderExporter, InputError
from ocrd_histclf.batch.names import result_names
from ocrd_histclf.domain.words import Edges, edges_of, neighbours
from ocrd_histclf.imaging.read import PDF
from ocrd_histclf.pipeline.downloads import Permission, limits_of
from ocrd_histclf.pipeline.export.document import load_document
from ocrd_histclf.pipeline.export.sources import Place, StoredDocument, StoredPage, find_documents
from ocrd_histclf.pipeline.exporters import (
    Formats,
    choose_formats,
    document_exporters,
    main_file,
    page_exporters,
    write_document,
)
from ocrd_histclf.pipeline.progress import Progress
from ocrd_histclf.pipeline.workers import Workers
from ocrd_histclf.pipeline.workspace.collection import catch_up
from ocrd_histclf.registry import Toolbox
from ocrd_histclf.remote import is_url
from ocrd_histclf.runtime.failures import Failure, attempt
from ocrd_histclf.runtime.outputs import Origin, OutputFolder

DEFAULT_FORMATS = ("alto", "text")
PAGES_FOR_A_WORKER = 20
"""Exporting a page takes less time than starting a process."""


class Batch(NamedTuple):
    """Consecutive pages, so that a word that is broken between two of them is known on both."""

    pages: Sequence[tuple[StoredPage, str]]
    """Each with the stem of its results."""
    around: Sequence[StoredPage]
    """Those pages, the one before and the one after."""


def export(
    sources: Iterable[Path | str],
    output: Path | str,
    formats: str | Iterable[str | Choice] = (),
    group: str | None = None,
    jobs: int | None = None,
    overwrite: bool = False,
    images: Path | str | None = None,
    download: Permission = False,
) -> None:
    """Write each page and each document in each of the formats. Failures are logged, and raised at the end.

    `images` is the folder of the scans, if the sources do not lead to them. With `download`, sources may be on a
    server.
    """
    progress, folder = Progress(), OutputFolder(Path(output), overwrite)
    chosen = choose_formats(formats) or choose_formats(DEFAULT_FORMATS)
    sources = list(sources)
    catch_up((Path(source) for source in sources if not is_url(source)), progress)
    found = find_documents(sources, group, progress, _remote_opener(download, chosen, group))
    workers = Workers("cpu", jobs, sum(len(document.pages) for document in found) // PAGES_FOR_A_WORKER)
    by_page, by_document = page_exporters(chosen, workers.tools), document_exporters(chosen, workers.tools)
    stems = _page_names(found, progress) if by_page else {}
    names = result_names([d.path for d in found], [d.name for d in found], progress) if by_document else []
    documents = [
        (replace(document, name=name, images=Path(images) if images else None), f"{name}/" if len(found) > 1 else "")
        for document, name in zip(found, names, strict=False)
    ]
    targets = [(path, stem + exporter.suffix) for (path, _), stem in stems.items() for exporter in by_page.values()]
    targets += [(d.path, main_file(e, d.name, place)) for d, place in documents for e in by_document.values()]
    _check(targets, found, folder, chosen)
    with workers, progress.start(len(stems) + sum(len(document.pages) for document, _ in documents)):
        for batch, results in workers.map(partial(_export_pages, chosen, folder), _batches(found, stems)):
            outcomes = [results] * len(batch.pages) if isinstance(results, Failure) else results
            list(progress.successes(zip(batch.pages, outcomes, strict=True), lambda entry: entry[0].layout))
        for (document, _), result in workers.map(partial(_export_document, chosen, folder), documents):
            progress.advance(len(document.pages))
            for failure in [result] if isinstance(result, Failure) else result:
                progress.fail(document.path, failure)
    if not by_document:
        for document in found:
            _name_gaps(document, progress)
    progress.raise_failures()


def _remote_opener(
    download: Permission, formats: Formats, group: str | None
) -> Callable[[Path | str], StoredDocument | None] | None:
    if not (limits := limits_of(download)):
        return None
    from ocrd_histclf.pipeline.export.remote import open_remote

    exporters = document_exporters(formats, Toolbox()).values()
    scans = any(isinstance(exporter, FolderExporter) or exporter.media_type == PDF for exporter in exporters)
    return partial(open_remote, group=group, limits=limits, scans=scans)


def _page_names(documents: Sequence[StoredDocument], progress: Progress) -> dict[Place, str]:
    """The pages of each document of a collection get a folder."""
    stems = {
        (page.layout.resolve(), page.index): (page.place, f"{document.name}/" * document.in_collection + page.stem)
        for document in documents
        for page in document.pages
        if isinstance(page.layout, Path)
    }
    places = [place for place, _ in stems.values()]
    names = result_names([path for path, _ in places], [stem for _, stem in stems.values()], progress)
    return dict(zip(places, names, strict=True))


def _check(
    targets: Sequence[tuple[Path, str]], documents: Sequence[StoredDocument], folder: OutputFolder, chosen: Formats
) -> None:
    """Refuse before any work. `targets` has each result's input and name."""
    if len({name for _, name in targets}) < len(targets):
        raise InputError(f"two of the formats {', '.join(chosen)} would write the same file: give each its own folder")
    files = (path for document in documents for path in (document.mets, *(page.layout for page in document.pages)))
    inputs = {path.resolve() for path in files if isinstance(path, Path)}
    for path, name in targets:
        if (folder.path / name).resolve() in inputs:
            raise InputError(f"the results would overwrite the files in {folder.path}: choose another output folder")
        folder.check(name, Origin(path))


def _name_gaps(document: StoredDocument, progress: Progress) -> None:
    for page in document.pages:
        if page.is_remote and page.failure:
            progress.fail(f"page {page.id}", Failure(page.failure))
    if bare := [page.id for page in document.pages if page.layout is None and not page.is_remote]:
        progress.warn(f"{document.path}: {len(bare)} pages have no local PAGE or ALTO file: {', '.join(bare)}")


def _batches(documents: Sequence[StoredDocument], stems: Mapping[Place, str]) -> Iterator[Batch]:
    left = dict(stems)
    for pages in (document.pages for document in documents):
        for start in range(0, len(pages), PAGES_FOR_A_WORKER):
            stop = start + PAGES_FOR_A_WORKER
            own = [(page, left.pop(page.place)) for page in pages[start:stop] if page.place in left]
            if own:
                yield Batch(own, pages[max(0, start - 1) : stop + 1])


def _export_pages(formats: Formats, folder: OutputFolder, tools: Toolbox, batch: Batch) -> list[Failure | None]:
    wanted = {page.number for page, _ in batch.pages}
    pages = {page.number: attempt(page.read, page.number in wanted) for page in batch.around}
    edges = {number: edges_of(page) for number, page in pages.items() if not isinstance(page, Failure)}

    def write(stored: StoredPage, stem: str) -> Failure | None:
        if isinstance(page := pages[stored.number], Failure):
            return page
        page = replace(page, neighbours=neighbours(*(edges.get(stored.number + n, Edges()) for n in (-1, 0, 1))))
        for exporter in page_exporters(formats, tools).values():
            folder.write(stem + exporter.suffix, exporter.export_page(page), Origin(stored.place[0]))
        return None

    return [attempt(write, *entry) for entry in batch.pages]


def _export_document(
    formats: Formats, folder: OutputFolder, tools: Toolbox, entry: tuple[StoredDocument, str]
) -> list[Failure]:
    stored, place = entry
    document = load_document(stored)
    failures = [Failure(f"page {page} is missing from the export: {cause}") for page, cause in document.missing.items()]
    for exporter in document_exporters(formats, tools).values():
        failures += write_document(exporter, document, folder, Origin(stored.path), place)
    return failures
