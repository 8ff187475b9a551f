"""Classifies whole documents, from all their pages or from a sample."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice, pairwise
from pathlib import Path

from ocrd_histclf.domain import DocumentSource, Evidence, PageSource, Record
from ocrd_histclf.kits.aggregation.outliers import may_be_addition
from ocrd_histclf.pipeline import engine
from ocrd_histclf.pipeline.downloads import Permission, fetched, open_documents
from ocrd_histclf.pipeline.plan import Plan
from ocrd_histclf.pipeline.progress import Progress
from ocrd_histclf.pipeline.workers import Workers
from ocrd_histclf.registry import Choice, Toolbox
from ocrd_histclf.runtime.failures import Failure, attempt

Stretch = tuple[PageSource, ...]
"""Pages to try in turn, until one has writing that is surely part of the book."""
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


def _examine(plan: Plan, tools: Toolbox, stretch: Stretch) -> Findings:
    findings: Findings = []
    for source in stretch:
        draft = attempt(engine.draft, tools, engine.Task(source=source, plan=plan))
        found = draft if isinstance(draft, Failure) else draft.page.evidence or Evidence()
        findings.append((source, found))
        if not isinstance(found, Failure) and found.scores and not may_be_addition(found):
            break
    return findings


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
    download: Permission = False,
) -> Iterator[Record]:
    """Each document's record, in order. Failures are logged as they happen, and raised at the end as `Incomplete`."""
    progress, plan = Progress(), {"classify": choice or Choice()}
    documents = open_documents(paths, progress, download, small=bool(sample))
    samples = [(document, stretches(document.pages, sample)) for document in documents]
    total = sum(len(chosen) for _, chosen in samples)
    workers = Workers(device, jobs, total)
    engine.prepare(plan, workers.tools)
    done = fetched((stretch[0] for _, chosen in samples for stretch in chosen), download)
    ready = ((done.get(first, first), *others) for _, chosen in samples for first, *others in chosen)
    with workers, progress.start(total):
        results = workers.map(partial(_examine, plan), ready)
        for document, chosen in samples:
            if evidence := _gather(document, islice(results, len(chosen)), progress):
                progress.clear()
                record = engine.conclude(plan, workers.tools, document.name, evidence)
                yield replace(record, pages=dict(record.pages), path=document.url or str(document.path))
    progress.raise_failures()
