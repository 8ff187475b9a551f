"""Read each line, replacing its words and its text. A page without any lines is segmented first."""

from dataclasses import replace
from pathlib import Path

from ocrd_histclf.api import Choice
from ocrd_histclf.formats.page.lattices import put_lattices
from ocrd_histclf.formats.page.text import put_readings
from ocrd_histclf.geometry.polygons import clip_words
from ocrd_histclf.pipeline.by_label import ByLabel
from ocrd_histclf.pipeline.engine import reads_whole_pages
from ocrd_histclf.pipeline.plan import read_labels, with_glyphs
from ocrd_histclf.processors.base import StageProcessor, command
from ocrd_histclf.processors.page_file import PageFile
from ocrd_histclf.processors.segment import segment_file


class Recognize(StageProcessor):
    stage = "recognize"

    def choice(self) -> Choice:
        choice = super().choice()
        if labels := read_labels(self.parameter["by_label"], Path()):
            labels = {k: replace(c, model=self.model(c.method, str(c.model or ""))) for k, c in labels.items()}
            classifier = Choice(model=self.resource("classifier"))
            choice = ByLabel(choice.method, choice.model, choice.parameters, labels=labels, classifier=classifier)
        return with_glyphs(choice) if self.parameter["textequiv_level"] == "glyph" else choice

    def patch(self, file: PageFile) -> None:
        level, joint = self.parameter["textequiv_level"], {"segment": Choice(), **self.plan}
        page = file.page()
        read = segment_file(self, joint, file) if not page.regions and reads_whole_pages(joint, self.tools) else None
        if not read:
            if not page.lines:
                segment_file(self, {"segment": Choice()}, file)
                page = file.page()
            read = self.analyse(file, file.view(crop=False), replace(page.unread(), unreadable=False))
            file.warnings += read.warnings
            if isinstance(self.plan[self.stage], ByLabel):
                file.method = str(read.provenance[self.stage])
            outlines = {line.id: line.outline for line in file.mended(page).lines}
            read = read.with_lines({line.id: replace(line, outline=outlines[line.id]) for line in read.lines})
        lines = (replace(line, words=()) for line in read.lines)
        put_readings(file.tree, read if level == "line" else read.with_lines(clip_words(lines)), level)
        put_lattices(file.tree, read if self.parameter["alternatives"] else read.unread())


cli = command(Recognize)
