"""Any tool's PAGE or ALTO in other formats."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from ocrd_histclf.api import Choice, InputError
from ocrd_histclf.batch.names import result_names
from ocrd_histclf.domain import Document, Page
from ocrd_histclf.domain.lazy import LazyMapping
from ocrd_histclf.formats.documents import natural_key
from ocrd_histclf.formats.layout import read_layout
from ocrd_histclf.formats.mets.read import layout_files
from ocrd_histclf.formats.xml import local_name, parse
from ocrd_histclf.pipeline.exporters import Formats, choose_formats, document_exporters, page_exporters
from ocrd_histclf.pipeline.progress import Progress
from ocrd_histclf.pipeline.workers import Workers
from ocrd_histclf.registry import Toolbox
from ocrd_histclf.runtime.files import Content
from ocrd_histclf.runtime.outputs import Origin, OutputFolder

T = TypeVar("T")
DEFAULT_FORMATS = ("alto", "text")
PAGES_FOR_A_WORKER = 20
"""Exporting a page takes less time than starting a process."""


@dataclass(frozen=True)
class LayoutFile:
    path: Path
    number: int
    """The page's position in its document."""

    def read(self) -> Page:
        page = read_layout(self.path)
        return page if page.number > 1 else replace(page, number=self.number)


def export(
    sources: Iterable[Path],
    output: Path,
    formats: str | Iterable[str | Choice] = (),
    group: str | None = None,
    jobs: int | None = None,
    overwrite: bool = False,
) -> None:
    """Write each page and each document in each of the formats. Failures are logged, and raised at the end."""
    progress, folder = Progress(), OutputFolder(output, overwrite)
    chosen, documents = choose_formats(formats) or choose_formats(DEFAULT_FORMATS), _documents(sources, group, progress)
    files = {file.path.resolve(): file for own in documents.values() for file in own}
    workers = Workers("cpu", jobs, len(files) // PAGES_FOR_A_WORKER)
    by_page, by_document = page_exporters(chosen, workers.tools), document_exporters(chosen, workers.tools)
    pages = _named({file.path: file.path.stem for file in files.values() if by_page}, progress)
    volumes = _named({path: _document_name(path) for path in documents if by_document}, progress)
    targets = [(path, stem + exporter.suffix) for path, stem in pages.items() for exporter in by_page.values()]
    targets += [(path, stem + exporter.suffix) for path, stem in volumes.items() for exporter in by_document.values()]
    if len({name for _, name in targets}) < len(targets):
        raise InputError(f"two of the formats {', '.join(chosen)} would write the same file: give each its own folder")
    for path, name in targets:
        if (output / name).resolve() in files:
            raise InputError(f"the results would overwrite the files in {output}: choose another output folder")
        folder.check(name, Origin(path))
    with workers, progress.start(len(pages)):
        named = ((file, pages[file.path]) for file in files.values() if by_page)
        results = workers.map(partial(_export_page, chosen, folder), named)
        list(progress.successes(results, lambda entry: entry[0].path))
    for path, stem in volumes.items():
        document = _document(stem, documents[path])
        for exporter in by_document.values():
            progress.attempt(path, _write, folder, stem + exporter.suffix, exporter.export_document, document, path)
    progress.raise_failures()


def _document(name: str, files: Iterable[LayoutFile]) -> Document:
    by_id = {file.path.stem: file for file in files}
    return Document(name, LazyMapping(by_id, lambda page: by_id[page].read()))


def _write(folder: OutputFolder, name: str, make: Callable[[T], Content], value: T, source: Path) -> None:
    folder.write(name, make(value), Origin(source))


def _export_page(formats: Formats, folder: OutputFolder, tools: Toolbox, entry: tuple[LayoutFile, str]) -> None:
    file, stem = entry
    page = file.read()
    for exporter in page_exporters(formats, tools).values():
        _write(folder, stem + exporter.suffix, exporter.export_page, page, file.path)


def _named(stems: Mapping[Path, str], progress: Progress) -> dict[Path, str]:
    return dict(zip(stems, result_names(list(stems), list(stems.values()), progress), strict=True))


def _document_name(path: Path) -> str:
    return path.resolve().name if path.is_dir() else path.resolve().parent.name if path.stem == "mets" else path.stem


def _documents(sources: Iterable[Path], group: str | None, progress: Progress) -> dict[Path, list[LayoutFile]]:
    """Each folder and each METS is a document, and so are the files that are named from one folder."""
    documents: dict[Path, list[LayoutFile]] = {}
    loose: dict[Path, list[Path]] = {}
    for source in dict.fromkeys(sources):
        for found in progress.attempt(source, _layouts, source, group):
            if found:
                documents[source] = found
            else:
                loose.setdefault(source.parent, []).append(source)
    whole = {(folder if len(paths) > 1 else paths[0]): _in_order(paths) for folder, paths in loose.items()}
    return whole | documents


def _layouts(source: Path, group: str | None) -> list[LayoutFile]:
    """None for a file that is a layout itself."""
    if source.is_dir() and not (source / "mets.xml").is_file():
        found = _in_order(path for path in source.glob("[!.]*.[xX][mM][lL]") if path.name.lower() != "mets.xml")
    elif source.is_dir() or local_name(parse(source)) == "mets":
        layouts = layout_files(source / "mets.xml" if source.is_dir() else source, group)
        found = [LayoutFile(path, number) for number, path in layouts.items()]
    else:
        return []
    if not found:
        raise InputError(f"{source} has no PAGE or ALTO files" + (f" in the group {group}" if group else ""))
    return found


def _in_order(paths: Iterable[Path]) -> list[LayoutFile]:
    return [LayoutFile(path, n) for n, path in enumerate(sorted(paths, key=lambda path: natural_key(path.stem)), 1)]
