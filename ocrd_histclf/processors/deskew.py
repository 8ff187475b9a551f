"""Set the page's orientation: its skew, and any quarter turns. OCR-D turns the image for later steps."""

from ocrd_histclf.formats.page.regions import put_orientation
from ocrd_histclf.pipeline import stages
from ocrd_histclf.processors.base import StageProcessor, command
from ocrd_histclf.processors.sheet import Sheet


class Deskew(StageProcessor):
    stage = "deskew"

    def patch(self, sheet: Sheet) -> None:
        scan = sheet.original().scan
        page = stages.deskew(self.method, scan, stages.empty_page(sheet.id, scan))
        if stale := put_orientation(sheet.tree, page.orientation or 0.0):
            sheet.warnings.append(f"derived images that were made at another angle are no longer listed: {stale[0]}")


cli = command(Deskew)
