"""Find regions, lines and the reading order. Given regions, find the lines in those that have none."""

from dataclasses import replace

from ocrd_histclf.api import Segmenter
from ocrd_histclf.formats.page.outlines import clipped, without_known_lines
from ocrd_histclf.formats.page.regions import add_lines, add_regions, clear, containers
from ocrd_histclf.geometry.polygons import clip_page
from ocrd_histclf.geometry.reading_order import WITH_LINES
from ocrd_histclf.pipeline import stages
from ocrd_histclf.processors.base import StageProcessor, command
from ocrd_histclf.processors.sheet import Sheet


def segment_sheet(segmenter: Segmenter, sheet: Sheet) -> bool:
    """False if the page's regions left nothing to do."""
    page, nested = sheet.mended(sheet.page()), containers(sheet.tree)
    empty = tuple(r for r in page.regions if r.kind in WITH_LINES and not r.lines and r.id not in nested)
    if page.regions and not empty:
        return False
    view = sheet.view(crop=not empty)
    found = view.leave(stages.segment(segmenter, *sheet.seen(view, replace(page, regions=empty))), page)
    if empty:
        found = clipped(found, {region.id: region.outline for region in empty})
        add_lines(sheet.tree, without_known_lines(found, page.lines).regions)
    else:
        if (border := sheet.border) is not None:
            found = clipped(found, {region.id: border for region in found.regions})
        elif view.transform is not None:
            found = clip_page(found)
        add_regions(sheet.tree, found.regions)
    sheet.warnings += found.warnings
    return True


class Segment(StageProcessor):
    stage = "segment"

    def patch(self, sheet: Sheet) -> None:
        if self.parameter["replace"] != "nothing":
            clear(sheet.tree, self.parameter["replace"])
        if not segment_sheet(self.method, sheet):
            sheet.warnings.append("no text region lacks lines; to start anew, set `replace` to lines or regions")


cli = command(Segment)
