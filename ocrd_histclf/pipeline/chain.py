"""A plan's stages, one after another, on pixels that are decoded once."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ocrd_histclf.api import Classifier
from ocrd_histclf.domain import Classification, Evidence, Page, PageSource, Record, Scan
from ocrd_histclf.formats.mods import Finding, findings
from ocrd_histclf.geometry.polygons import clip_page
from ocrd_histclf.imaging.read import read_scan
from ocrd_histclf.pipeline import stages
from ocrd_histclf.pipeline.plan import Plan, make_plan
from ocrd_histclf.registry import Toolbox

# Stamps come before lines, so that their lettering can be left out.
LAYOUT: dict[str, Callable[..., Page]] = {
    "deskew": stages.deskew,
    "stamps": stages.find_stamps,
    "segment": stages.segment,
}


def prepare(plan: Plan, tools: Toolbox) -> None:
    """Build every method, so that a wrong name, setting or model stops the work before it starts."""
    for stage, choice in plan.items():
        tools(stage, choice)


def look(plan: Plan, tools: Toolbox, batch: Sequence[tuple[Scan, Page]]) -> list[Page]:
    """The stages that need the pixels. The classifier comes last, to share the lines and their readings."""
    scans, pages = [scan for scan, _ in batch], [page for _, page in batch]
    for stage, apply in LAYOUT.items():
        if stage in plan:
            pages = [apply(tools(stage, plan[stage]), *pair) for pair in zip(scans, pages, strict=True)]
    if "recognize" in plan:
        pages = stages.recognize(tools("recognize", plan["recognize"]), list(zip(scans, pages, strict=True)))
    if "classify" in plan:
        pages = stages.examine(tools("classify", plan["classify"]), list(zip(scans, pages, strict=True)))
    return pages


def proofread(plan: Plan, tools: Toolbox, page: Page, context: Sequence[str] = ()) -> Page:
    """Correct the text, given that of some other pages, and fit the words into their lines."""
    if "correct" in plan:
        [page] = stages.correct(tools("correct", plan["correct"]), [page], context)
    return clip_page(page)


def page_labels(plan: Plan, tools: Toolbox, page: Page) -> Classification | None:
    """What the classifier makes of this page alone."""
    if "classify" not in plan or page.evidence is None:
        return None
    return tools("classify", plan["classify"]).conclude(page.id, {page.id: page.evidence}).pages.get(page.id)


def conclude(
    name: str, classifier: Classifier | None, evidence: Mapping[str, Evidence], summaries: Collection[Mapping[str, Any]]
) -> Record:
    """A document's record from its pages' evidence and their `page_summary`, so that no page need stay in memory."""
    record = classifier.conclude(name, evidence) if classifier and evidence else Record(name, Classification())
    language, stamps = findings(Finding(page["language"], page["letters"], page["stamps"]) for page in summaries)
    return replace(record, language=language or record.language, stamps=stamps)


def analyse(image: Path | str | PageSource | bytes, plan: Plan | None = None, tools: Toolbox | None = None) -> Page:
    """All that the plan finds on one page. Pass the same `tools` again to keep the models loaded."""
    plan, tools = plan or make_plan(), tools or Toolbox()
    scan = read_scan(Path(image) if isinstance(image, str) else image)
    name = Path(image).stem if isinstance(image, str | Path) else getattr(image, "id", "page")
    return proofread(plan, tools, look(plan, tools, [(scan, stages.empty_page(name, scan))])[0])
