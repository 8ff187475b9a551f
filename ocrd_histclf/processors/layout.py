"""Group any tool's lines into typed regions and tables, in reading order. The lines and their text stay as they are."""

from ocrd_histclf.formats.page.outlines import with_regions_inside
from ocrd_histclf.formats.page.regions import put_layout
from ocrd_histclf.processors.base import StageProcessor, command
from ocrd_histclf.processors.page_file import PageFile


class Layout(StageProcessor):
    stage = "layout"

    def patch(self, file: PageFile) -> None:
        page = file.mended(file.page())
        if page.lines:
            put_layout(file.tree, with_regions_inside(self.analyse(file, file.view(crop=False), page)))
        else:
            file.warnings.append("it has no lines to group: run ocrd-histclf-segment first")


cli = command(Layout)
