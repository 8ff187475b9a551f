"""The one way of a page through a plan's stages, and of a document to its record.

The commands, the processors, the server and Python differ only in where pages come from and where results go.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import tee
from typing import Any

import numpy as np

from ocrd_histclf.api import Choice, Classifier, PageReader
from ocrd_histclf.domain import Classification, Evidence, Page, PageSource, Record, Scan
from ocrd_histclf.domain.text import mean_by_length
from ocrd_histclf.formats.mods import Finding, findings
from ocrd_histclf.geometry.direction import in_its_direction
from ocrd_histclf.imaging.read import read_scan
from ocrd_histclf.pipeline import stages
from ocrd_histclf.pipeline.by_label import ByLabel
from ocrd_histclf.pipeline.plan import Plan, classifier_for
from ocrd_histclf.pipeline.workers import Workers
from ocrd_histclf.registry import Toolbox
from ocrd_histclf.runtime.failures import Failure

CONTEXT = 24
"""So many preceding pages tell the corrector the document's language and its recurring words."""


def prepare(plan: Plan, tools: Toolbox) -> None:
    """Build every method, so that a wrong name, setting or model stops the work before it starts."""
    for stage, choice in plan.items():
        tools.build(stage, choice)
        if isinstance(choice, ByLabel):
            choice.check(tools, classifier_for(choice, plan))


def load_page(source: PageSource) -> tuple[Scan, Page]:
    if source.fetch:
        source.fetch()
    scan = read_scan(source)
    return scan, stages.empty_page(source.id, scan)


def reads_whole_pages(plan: Plan, tools: Toolbox) -> bool:
    """Whether the recognizer finds its own lines, and no segmenter was chosen to do so."""
    is_open = plan.get("segment") == Choice() and "recognize" in plan and not isinstance(plan["recognize"], ByLabel)
    return is_open and isinstance(tools("recognize", plan["recognize"]), PageReader)


def analyse_scan(plan: Plan, tools: Toolbox, scan: Scan, page: Page) -> Page:
    """The stages that need the pixels. Stamps come before lines, so that their lettering can be left out.

    The layout comes before the text, so that a chain of processors reads the same lines as one pass does.
    """
    if "deskew" in plan:
        page = stages.deskew(tools("deskew", plan["deskew"]), scan, page)
    if "stamps" in plan:
        page = stages.find_stamps(tools("stamps", plan["stamps"]), scan, page)
    reading, has_layout = plan.get("recognize"), bool(page.regions)
    recognizer = tools("recognize", reading) if reading else None
    if isinstance(recognizer, PageReader) and reads_whole_pages(plan, tools):
        page, recognizer = stages.read_page(recognizer, scan, page), None
    elif "segment" in plan:
        page = stages.segment(tools("segment", plan["segment"]), scan, page)
    finder = "recognize" if reads_whole_pages(plan, tools) else "segment"
    if finder in plan and plan.get("layout") == Choice() and not has_layout and _has_types(page):
        page = replace(page, provenance={**page.provenance, "layout": tools.provenance(finder, plan[finder])})
    elif "layout" in plan:
        page = stages.analyse_layout(tools("layout", plan["layout"]), scan, page, own_lines="segment" in plan)
    if recognizer and isinstance(reading, ByLabel):
        page = _recognize_by_label(reading, plan, tools, scan, page)
    elif recognizer:
        [page] = stages.recognize(recognizer, [(scan, page)])
    if reading and not has_layout and (turned := in_its_direction(page)) is not page:
        page = stages.analyse_layout(tools("layout", plan["layout"]), scan, page) if "layout" in plan else turned
    if "classify" in plan and not (isinstance(reading, ByLabel) and classifier_for(reading, plan) == plan["classify"]):
        [page] = stages.examine(tools("classify", plan["classify"]), [(scan, page)])
    return page


def _has_types(page: Page) -> bool:
    """A segmenter's own types and cells stay, unless a method for the layout was chosen."""
    return any(region.cell or (region.kind == "text" and region.type) for region in page.walk())


def _recognize_by_label(reading: ByLabel, plan: Plan, tools: Toolbox, scan: Scan, page: Page) -> Page:
    """The page as its own recognizer reads it, signed by that, and with new evidence if the plan classifies.

    Evidence that the same classifier left on the page earlier is not computed again.
    """
    choice = classifier_for(reading, plan)
    classifier, examined = tools("classify", choice), page
    if (
        "classify" in plan
        or not page.evidence
        or page.provenance.get("classify") != tools.provenance("classify", choice)
    ):
        [examined] = stages.examine(classifier, [(scan, page)])
    chosen = reading.choose(_classified(classifier, examined))
    [page] = stages.recognize(tools("recognize", chosen), [(scan, examined if "classify" in plan else page)])
    return replace(page, provenance={**page.provenance, "recognize": tools.provenance("recognize", chosen)})


def _classified(classifier: Classifier, page: Page) -> Classification:
    alone = classifier.conclude(page.id, {page.id: page.evidence or Evidence()})
    return alone.pages.get(page.id, alone.classification)


def binarize(plan: Plan, tools: Toolbox, scan: Scan) -> np.ndarray | None:
    return stages.binarize(tools("binarize", plan["binarize"]), scan) if "binarize" in plan else None


def analyse_text(plan: Plan, tools: Toolbox, page: Page, context: Sequence[str] = ()) -> Page:
    """The stages that need no pixels. `context` is the uncorrected text of the preceding pages, the nearest first."""
    if "correct" in plan:
        [page] = stages.correct(tools("correct", plan["correct"]), [page], context)
    if "classify" in plan and page.evidence:
        page = replace(page, classification=_classified(tools("classify", plan["classify"]), page))
    return page


def finish(plan: Plan, tools: Toolbox, page: Page, context: Sequence[str] = ()) -> Page:
    """`analyse_text`, and then a page that is ready for export: words inside their lines, and provenance."""
    page = analyse_text(plan, tools, page, context)
    made = {stage: tools.provenance(stage, choice) for stage, choice in plan.items()}
    earlier = dict(page.provenance)
    if isinstance(plan.get("recognize"), ByLabel):
        made["recognize"] = earlier.pop("recognize")
    if reads_whole_pages(plan, tools):
        made["segment"] = made["recognize"]
    if "layout" in plan and "segment" in made and earlier.get("layout") == made["segment"]:
        made["layout"] = earlier.pop("layout")
    if page.regions:
        from ocrd_histclf.geometry.polygons import clip_page

        page = clip_page(page)
    return replace(page, provenance=earlier | made)


def conclude(
    plan: Plan, tools: Toolbox, name: str, evidence: Mapping[str, Evidence], found: Iterable[Finding] = ()
) -> Record:
    """A document's record from its pages' evidence and findings, so that no page need stay in memory."""
    record = Record(name, Classification())
    if "classify" in plan and evidence:
        record = tools("classify", plan["classify"]).conclude(name, evidence)
    return with_findings(record, found)


def with_findings(record: Record, found: Iterable[Finding]) -> Record:
    pages = list(found)
    language, stamps = findings(pages)
    accuracy = mean_by_length((page.expected_accuracy, page.letters) for page in pages)
    return replace(record, language=language or record.language, stamps=stamps, expected_accuracy=accuracy)


@dataclass(frozen=True, kw_only=True)
class Task:
    """One page for `process`. The methods run in a worker; a caller overrides them to read and write its own way."""

    source: PageSource
    plan: Plan = field(compare=False)

    def load(self) -> tuple[Scan, Page]:
        return load_page(self.source)

    def export_images(self, scan: Scan, page: Page, binary: np.ndarray | None) -> Any:
        """Whatever needs the pixels. The text is not corrected yet. The result is handed to `export`."""

    def export(self, tools: Toolbox, page: Page, images: Any) -> Any:
        """The task's result."""
        return page


EarlierText = Callable[[], str]
"""Stands for a page that is done already, and gives its uncorrected text."""


@dataclass(frozen=True)
class Draft:
    """A page between the stages that need its pixels and those that need the pages before it."""

    page: Page
    images: Any
    context: tuple[str, ...] = ()


def process(
    plan: Plan, workers: Workers, documents: Iterable[Iterable[Task | EarlierText]]
) -> Iterator[tuple[Any, Any | Failure]]:
    """Each task with its result, in order and in bounded memory. `plan` has all stages that any task has."""
    entries, ahead = tee((number, entry) for number, document in enumerate(documents) for entry in document)
    tasks = (entry for _, entry in ahead if isinstance(entry, Task))
    if "correct" not in plan:
        del entries
        return workers.map(_draft_and_finish, tasks)
    results = workers.map(_finish, _with_context(entries, workers.map(draft, tasks)))
    return ((task, result) for (task, _), result in results)


def draft(tools: Toolbox, task: Task) -> Draft:
    scan, page = task.load()
    try:
        page = analyse_scan(task.plan, tools, scan, page)
        return Draft(page, task.export_images(scan, page, binarize(task.plan, tools, scan)))
    finally:
        scan.clear_cache()


def _finish(tools: Toolbox, entry: tuple[Task, Draft | Failure]) -> Any:
    task, begun = entry
    if isinstance(begun, Failure):
        return begun
    return task.export(tools, finish(task.plan, tools, begun.page, begun.context), begun.images)


def _draft_and_finish(tools: Toolbox, task: Task) -> Any:
    return _finish(tools, (task, draft(tools, task)))


def _with_context(
    entries: Iterable[tuple[int, Task | EarlierText]], drafts: Iterator[tuple[Task, Draft | Failure]]
) -> Iterator[tuple[Task, Draft | Failure]]:
    """Give each draft the text before it, which is the same whether those pages were read now or in an earlier run."""
    texts: deque[str | EarlierText] = deque(maxlen=CONTEXT)
    current = None
    for document, entry in entries:
        if document != current:
            current = document
            texts.clear()
        if not isinstance(entry, Task):
            texts.append(entry)
        elif isinstance(begun := next(drafts)[1], Failure):
            yield entry, begun
        else:
            yield entry, replace(begun, context=tuple(t if isinstance(t, str) else t() for t in reversed(texts)))
            texts.append(begun.page.text)
