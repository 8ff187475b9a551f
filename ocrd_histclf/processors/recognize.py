"""Read each line, replacing its words and its text. A page without any lines is segmented first."""

from dataclasses import replace
from typing import Any

from ocrd_histclf.formats.page.lattices import put_lattices
from ocrd_histclf.formats.page.text import put_readings
from ocrd_histclf.geometry.polygons import clip_words
from ocrd_histclf.pipeline import stages
from ocrd_histclf.processors.base import StageProcessor, command
from ocrd_histclf.processors.segment import segment_sheet
from ocrd_histclf.processors.sheet import Sheet


class Recognize(StageProcessor):
    stage = "recognize"

    def method_settings(self) -> dict[str, Any]:
        return super().method_settings() | ({"glyphs": True} if self.parameter["textequiv_level"] == "glyph" else {})

    def patch(self, sheet: Sheet) -> None:
        if not (page := sheet.page()).lines:
            segment_sheet(self.tools("segment"), sheet)
            page = sheet.page()
        unread = page.unread()
        view, level = sheet.view(crop=False), self.parameter["textequiv_level"]
        [read] = stages.recognize(self.method, [sheet.seen(view, replace(unread, unreadable=False))])
        sheet.warnings += read.warnings
        read, outlines = view.leave(read, page), {line.id: line.outline for line in sheet.mended(page).lines}
        lines = (replace(line, outline=outlines[line.id], words=()) for line in read.lines)
        put_readings(sheet.tree, read if level == "line" else read.with_lines(clip_words(lines)), level)
        put_lattices(sheet.tree, read if self.parameter["alternatives"] else unread)


cli = command(Recognize)
