"""Pictures of what decided each page's labels."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from ocrd_histclf.api import InputError
from ocrd_histclf.domain import Page, Record, Scan
from ocrd_histclf.formats.documents import open_document
from ocrd_histclf.imaging.write import encode
from ocrd_histclf.pipeline.failures import Incomplete
from ocrd_histclf.pipeline.names import distinct
from ocrd_histclf.pipeline.progress import Progress
from ocrd_histclf.pipeline.sources import load_page
from ocrd_histclf.pipeline.workers import Workers
from ocrd_histclf.registry import Choice, Toolbox
from ocrd_histclf.runtime.files import write_atomically


def _draw(choice: Choice, tools: Toolbox, pages: Sequence[tuple[Scan, Page]]) -> list[bytes]:
    return [encode(tools("classify", choice).explain(scan, page), ".jpg") for scan, page in pages]


def explained(records: Iterable[Record], folder: Path, choice: Choice, device: str, jobs: int) -> Iterator[Record]:
    """Pass the records on, then draw `<folder>/<document>/<page>.explained.jpg` for each page that was judged."""
    if not hasattr(Toolbox(device)("classify", choice), "explain"):
        raise InputError("this method cannot explain its answers; the method `patches` can")
    progress, judged = Progress(), []
    try:
        for record in records:
            yield record
            pages = open_document(Path(record.path)).pages
            judged.append((record.document, [source for source in pages if source.id in record.pages]))
    except Incomplete as incomplete:
        progress.failures += incomplete.failures
    targets = {
        source: folder / name / f"{Path(source.id).name}.explained.jpg"
        for name, (_, sources) in zip(distinct([name for name, _ in judged]), judged, strict=True)
        for source in sources
    }
    with Workers(device, jobs, len(targets)) as workers, progress.start(len(targets)):
        results = workers.map(partial(_draw, choice), targets, load_page)
        for source, picture in progress.successes(results, lambda source: source):
            write_atomically(targets[source], picture)
    progress.raise_failures()
