"""Mark each stamp as a GraphicRegion with its shape, its colour and, given examples, its name."""

from dataclasses import replace
from typing import Any

from ocrd_histclf.domain.geometry import rectangle
from ocrd_histclf.formats.page.regions import put_stamps
from ocrd_histclf.geometry.polygons import repair
from ocrd_histclf.processors.base import StageProcessor, command
from ocrd_histclf.processors.page_file import PageFile


class Stamps(StageProcessor):
    stage = "stamps"

    def method_settings(self) -> dict[str, Any]:
        examples = self.resource("examples")
        return super().method_settings() | ({"examples": examples} if examples else {})

    def patch(self, file: PageFile) -> None:
        page, view = replace(file.page(), regions=()), file.view(colour=True)
        found = self.analyse(file, view, page)
        frame = rectangle(0, 0, page.width - 1, page.height - 1) if file.border is None else file.border
        outlines = ((stamp, repair(stamp.outline, frame)) for stamp in found.stamps)
        put_stamps(file.tree, [replace(stamp, outline=outline) for stamp, outline in outlines if outline is not None])


cli = command(Stamps)
