"""Classifies whole documents, from all their pages or from a sample."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice, pairwise
from pathlib import Path

from ocrd_histclf.api import Classifier
from ocrd_histclf.domain import DocumentSource, Evidence, Page, PageSource, Record, Scan
from ocrd_histclf.pipeline.progress import Progress
from ocrd_histclf.pipeline.sources import load_page, open_documents
from ocrd_histclf.pipeline.workers import Workers
from ocrd_histclf.registry import Choice, Toolbox
from ocrd_histclf.runtime.failures import Failure, attempt

Stretch = tuple[PageSource, ...]
"""Pages to try in turn, until one has writing on it."""
Findings = list[tuple[PageSource, Evidence | Failure]]

TRIES = 8


def stretches(pages: Sequence[PageSource], sample: int | None) -> list[Stretch]:
    """Cut a volume into `sample` even stretches, each entered in its middle."""
    count = min(sample or len(pages), len(pages))
    found = []
    for start, end in pairwise(len(pages) * index // max(count, 1) for index in range(count + 1)):
        # Where the sample can spare a page, it begins at the front, because a title page tells most.
        entry = start if start == 0 and count > 3 else (start + end) // 2
        found.append((*pages[entry:end], *reversed(pages[start:entry]))[:TRIES])
    return found


def _load(stretch: Stretch) -> tuple[Stretch, tuple[Scan, Page] | Failure]:
    return stretch, attempt(load_page, stretch[0])


def _examine(
    choice: Choice, tools: Toolbox, batch: Sequence[tuple[Stretch, tuple[Scan, Page] | Failure]]
) -> list[Findings]:
    classifier: Classifier = tools("classify", choice)
    evidence = iter(classifier.examine([page for _, page in batch if not isinstance(page, Failure)]))
    results = []
    for stretch, page in batch:
        found = page if isinstance(page, Failure) else next(evidence)
        findings: Findings = [(stretch[0], found)]
        if stretch[1:] and (isinstance(found, Failure) or not found.scores):
            findings += _examine(choice, tools, [_load(stretch[1:])])[0]
        results.append(findings)
    return results


def _gather(
    document: DocumentSource, results: Iterable[tuple[Stretch, Findings | Failure]], progress: Progress
) -> dict[str, Evidence]:
    evidence = {}
    for stretch, findings in results:
        progress.advance()
        for source, found in [(stretch[0], findings)] if isinstance(findings, Failure) else findings:
            if isinstance(found, Failure):
                progress.fail(source, found)
            else:
                evidence[source.id] = found
    return {source.id: evidence[source.id] for source in document.pages if source.id in evidence}


def classify_documents(
    paths: Iterable[Path | str],
    choice: Choice | None = None,
    device: str = "cpu",
    jobs: int | None = None,
    sample: int | None = None,
) -> Iterator[Record]:
    """Each document's record, in order. Failures are logged as they happen, and raised at the end as `Incomplete`."""
    progress, choice = Progress(), choice or Choice()
    plans = [(document, stretches(document.pages, sample)) for document in open_documents(paths, progress)]
    total = sum(len(plan) for _, plan in plans)
    workers = Workers(device, jobs, total)
    classifier: Classifier = workers.tools("classify", choice)
    with workers, progress.start(total):
        results = workers.map(partial(_examine, choice), (part for _, plan in plans for part in plan), _load)
        for document, plan in plans:
            if evidence := _gather(document, islice(results, len(plan)), progress):
                progress.clear()
                record = classifier.conclude(document.name, evidence)
                yield replace(record, pages=dict(record.pages), path=str(document.path))
    progress.raise_failures()
