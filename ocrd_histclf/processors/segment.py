"""Find lines, typed regions and the reading order. Given regions, find the lines in those that have none."""

from dataclasses import replace

from ocrd_histclf.api import Choice
from ocrd_histclf.domain import Page
from ocrd_histclf.formats.page.outlines import clipped, without_known_lines
from ocrd_histclf.formats.page.regions import add_lines, add_regions, clear, put_border
from ocrd_histclf.geometry.polygons import clip_page
from ocrd_histclf.geometry.reading_order import WITH_LINES
from ocrd_histclf.pipeline.plan import Plan
from ocrd_histclf.processors.base import StageProcessor, command
from ocrd_histclf.processors.page_file import PageFile


def segment_file(processor: StageProcessor, plan: Plan, file: PageFile) -> Page | None:
    """Write what the plan finds into the file, and give it. None if the page's regions left nothing to do."""
    page = file.mended(file.page())
    empty = tuple(r for r in page.walk() if r.kind in WITH_LINES and not r.lines and not r.regions)
    if page.regions and not empty:
        return None
    view = file.view(crop=not empty)
    if processor.parameter["layout"] and not empty:
        plan = {**plan, "layout": Choice()}
    found = processor.analyse(file, view, replace(page, regions=empty, order=None), plan)
    if empty:
        found = clipped(found, {region.id: region.outline for region in empty})
        add_lines(file.tree, without_known_lines(found, page.lines).regions)
    else:
        if (border := file.border) is not None:
            found = clipped(found, {region.id: border for region in found.regions})
        elif view.transform is not None:
            found = clip_page(found)
        if found.border is not None:
            put_border(file.tree, found.border)
        found = replace(found, regions=add_regions(file.tree, found.regions, found.given_order), order=None)
    file.warnings += found.warnings
    return found


class Segment(StageProcessor):
    stage = "segment"

    def patch(self, file: PageFile) -> None:
        if self.parameter["replace"] != "nothing":
            clear(file.tree, self.parameter["replace"])
        if not segment_file(self, self.plan, file):
            file.warnings.append("no text region lacks lines; to start anew, set `replace` to lines or regions")


cli = command(Segment)
