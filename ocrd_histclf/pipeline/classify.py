"""Classifies whole documents, from all their pages or from a sample."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

from ocrd_histclf.api import ImprintFinder, InputError
from ocrd_histclf.domain import DocumentSource, Evidence, Imprint, PageSource, Record
from ocrd_histclf.kits.aggregation.outliers import may_be_addition
from ocrd_histclf.pipeline import engine
from ocrd_histclf.pipeline.contradictions import with_contradictions
from ocrd_histclf.pipeline.downloads import Permission, fetched, open_documents
from ocrd_histclf.pipeline.plan import Plan
from ocrd_histclf.pipeline.progress import Progress
from ocrd_histclf.pipeline.stages import for_classifier
from ocrd_histclf.pipeline.workers import Workers
from ocrd_histclf.registry import Choice, Toolbox
from ocrd_histclf.remote import Unavailable
from ocrd_histclf.runtime.failures import Failure, attempt

Stretch = tuple[PageSource, ...]
"""Pages to try in turn, until one has writing that is surely part of the book."""
Findings = list[tuple[PageSource, Evidence | Failure]]

TRIES = 8
FRONT_PAGES, BACK_PAGES = 10, 4


class Ends(NamedTuple):
    """The first and last pages that a sample leaves out. They count only if they state an imprint."""

    pages: tuple[PageSource, ...]


def stretches(pages: Sequence[PageSource], sample: int | None) -> list[Stretch]:
    """Cut a volume into `sample` even stretches, each entered in its middle."""
    count = min(sample or len(pages), len(pages))
    found = []
    for start, end in pairwise(len(pages) * index // max(count, 1) for index in range(count + 1)):
        # Where the sample can spare a page, it begins at the front, because a title page tells most.
        entry = start if start == 0 and count > 3 else (start + end) // 2
        found.append((*pages[entry:end], *reversed(pages[start:entry]))[:TRIES])
    return found


def ends(pages: Sequence[PageSource], chosen: Sequence[Stretch]) -> Ends:
    sampled = {stretch[0] for stretch in chosen}
    candidates = dict.fromkeys((*pages[:FRONT_PAGES], *pages[: -BACK_PAGES - 1 : -1]))
    return Ends(tuple(page for page in candidates if page not in sampled))


def _available(pages: Iterable[PageSource], findings: Findings) -> Iterator[PageSource]:
    """Remote pages are fetched one by one, and failures go to `findings`. A busy server is asked for no more."""
    for source in pages:
        try:
            if source.fetch:
                source.fetch()
        except InputError as error:
            findings.append((source, Failure(str(error))))
            if isinstance(error, Unavailable):
                return
        else:
            yield replace(source, fetch=None)


def _evidence(plan: Plan, tools: Toolbox, source: PageSource) -> Evidence | Failure:
    draft = attempt(engine.draft, tools, engine.Task(source=source, plan=plan))
    return draft if isinstance(draft, Failure) else draft.page.evidence or Evidence()


def _imprint(finder: ImprintFinder, source: PageSource) -> Imprint | None:
    return finder.find_imprint(*for_classifier(*engine.load_page(source)))


def _search(plan: Plan, tools: Toolbox, pages: Iterable[PageSource]) -> Findings:
    """The search ends with a title page that has its year and its city."""
    findings: Findings = []
    finder = tools.need(ImprintFinder, plan["classify"])
    for source in _available(pages, findings):
        if imprint := attempt(_imprint, finder, source):
            findings.append((source, imprint if isinstance(imprint, Failure) else _evidence(plan, tools, source)))
            if not isinstance(imprint, Failure) and imprint.title and imprint.year and imprint.place:
                break
    return findings


def _examine(plan: Plan, tools: Toolbox, stretch: Stretch | Ends) -> Findings:
    if isinstance(stretch, Ends):
        return _search(plan, tools, stretch.pages)
    findings: Findings = []
    for source in _available(stretch, findings):
        found = _evidence(plan, tools, source)
        findings.append((source, found))
        if not isinstance(found, Failure) and found.scores and not may_be_addition(found):
            break
    return findings


def _gather(
    document: DocumentSource, results: Iterable[tuple[Stretch | Ends, Findings | Failure]], progress: Progress
) -> dict[str, Evidence]:
    answers: dict[PageSource, Evidence | Failure] = {}
    for task, findings in results:
        progress.advance()
        first = task.pages[0] if isinstance(task, Ends) else task[0]
        for source, found in [(first, findings)] if isinstance(findings, Failure) else findings:
            if isinstance(found, Failure) and source not in answers:
                progress.fail(source, found)
            answers[source] = found
    evidence = {source.id: found for source, found in answers.items() if not isinstance(found, Failure)}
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
    searches = isinstance(workers.tools("classify", plan["classify"]), ImprintFinder)
    work = []
    for document, chosen in samples:
        outside = ends(document.pages, chosen)
        tasks: list[Stretch | Ends] = [outside] if searches and outside.pages else []
        work.append((document, tasks + [(done.get(first, first), *others) for first, *others in chosen]))
    with workers, progress.start(sum(len(tasks) for _, tasks in work)):
        results = workers.map(partial(_examine, plan), (task for _, tasks in work for task in tasks))
        for document, tasks in work:
            if evidence := _gather(document, islice(results, len(tasks)), progress):
                progress.clear()
                record = engine.conclude(plan, workers.tools, document.name, evidence)
                record = with_contradictions(record, document)
                yield replace(record, pages=dict(record.pages), path=document.url or str(document.path))
    progress.raise_failures()
