"""Set the page's orientation: its skew, and any quarter turns. OCR-D turns the image for later steps."""

from ocrd_histclf.formats.page.regions import put_orientation
from ocrd_histclf.pipeline import engine, stages
from ocrd_histclf.processors.base import StageProcessor, command
from ocrd_histclf.processors.page_file import PageFile


class Deskew(StageProcessor):
    stage = "deskew"

    def patch(self, file: PageFile) -> None:
        scan = file.original().scan
        page = engine.analyse_scan(self.plan, self.tools, scan, stages.empty_page(file.id, scan))
        if stale := put_orientation(file.tree, page.orientation or 0.0):
            file.warnings.append(f"derived images that were made at another angle are no longer listed: {stale[0]}")


cli = command(Deskew)
