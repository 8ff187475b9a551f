"""Pictures of what decided each page's labels."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from ocrd_histclf.api import Explainer, InputError
from ocrd_histclf.batch.names import distinct
from ocrd_histclf.domain import PageSource, Record
from ocrd_histclf.imaging.write import encode
from ocrd_histclf.pipeline import engine, stages
from ocrd_histclf.pipeline.downloads import Permission, open_source
from ocrd_histclf.pipeline.failures import Incomplete
from ocrd_histclf.pipeline.progress import Progress
from ocrd_histclf.pipeline.workers import Workers
from ocrd_histclf.registry import Choice, Toolbox
from ocrd_histclf.runtime.outputs import Origin, OutputFolder


def _draw(choice: Choice, tools: Toolbox, source: PageSource) -> bytes:
    return encode(tools.need(Explainer, choice).explain(*stages.for_classifier(*engine.load_page(source))), ".jpg")


def explained(
    records: Iterable[Record],
    folder: OutputFolder,
    choice: Choice,
    device: str,
    jobs: int,
    download: Permission = False,
    small: bool = False,
) -> Iterator[Record]:
    """Pass the records on, then draw `<folder>/<document>/<page>.explained.jpg` for each page that was judged."""
    if not isinstance(Toolbox(device)("classify", choice), Explainer):
        raise InputError("this method cannot explain its answers; the method `patches` can")
    progress, judged = Progress(), []
    try:
        for record in records:
            yield record
            pages = open_source(record.path, download, small).pages
            judged.append((record.document, [source for source in pages if source.id in record.pages]))
    except Incomplete as incomplete:
        progress.failures += incomplete.failures
    targets = {
        source: f"{name}/{Path(source.id).name}.explained.jpg"
        for name, (_, sources) in zip(distinct([name for name, _ in judged]), judged, strict=True)
        for source in sources
    }
    with Workers(device, jobs, len(targets)) as workers, progress.start(len(targets)):
        results = workers.map(partial(_draw, choice), targets)
        for source, picture in progress.successes(results, lambda source: source):
            progress.attempt(source, folder.write, targets[source], picture, Origin(source.path, source.frame))
    progress.raise_failures()
