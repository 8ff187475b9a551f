"""From a user's paths to documents, and from a page's source to its pixels."""

from collections.abc import Iterable
from pathlib import Path

from ocrd_histclf.domain import DocumentSource, Page, PageSource, Scan
from ocrd_histclf.formats.documents import open_document
from ocrd_histclf.imaging.read import read_scan
from ocrd_histclf.pipeline.progress import Progress
from ocrd_histclf.pipeline.stages import empty_page
from ocrd_histclf.runtime.failures import Failure, attempt


def open_documents(paths: Iterable[Path | str], progress: Progress) -> list[DocumentSource]:
    """The documents that can be opened. The others are reported."""
    documents = []
    for path in paths:
        document = attempt(open_document, Path(path))
        if isinstance(document, Failure):
            progress.fail(path, document)
        else:
            documents.append(document)
    return documents


def load_page(source: PageSource) -> tuple[Scan, Page]:
    scan = read_scan(source)
    return scan, empty_page(source.id, scan)
