"""Correct any engine's text and name its language. The reading before each change stays as the next TextEquiv."""

from dataclasses import replace
from functools import lru_cache
from itertools import takewhile
from pathlib import Path
from typing import Any

from ocrd_histclf.api import InputError
from ocrd_histclf.domain import Line, Page
from ocrd_histclf.formats.layout import read_layout
from ocrd_histclf.formats.page.lattices import put_lattices, with_lattices
from ocrd_histclf.formats.page.text import put_corrections, put_language
from ocrd_histclf.geometry.polygons import clip_words
from ocrd_histclf.pipeline.engine import CONTEXT, analyse_text
from ocrd_histclf.processors.base import StageProcessor, command
from ocrd_histclf.processors.document import page_files
from ocrd_histclf.processors.page_file import PageFile


def uncorrected_text(path: Path) -> str:
    """Nothing for a page that cannot be read, since that fails in its own turn."""
    try:
        readings = (line.original or line.reading for line in read_layout(path, words=False).lines)
    except InputError:
        return ""
    return "\n".join(reading.text for reading in readings if reading)


def recut_lines(result: Page, given: Page) -> list[Line]:
    """The lines whose words have outlines that are not in the file, because some were split or joined."""

    def outlines(line: Line) -> set[bytes]:
        words = line.reading.words if line.reading else ()
        return {word.outline.tobytes() for word in words if word.outline is not None}

    pairs = zip(result.lines, given.lines, strict=True)
    return [new for new, old in pairs if new.original and outlines(new) - outlines(old)]


class Correct(StageProcessor):
    stage = "correct"

    def process_workspace(self, workspace: Any) -> None:
        # The context ignores -g, so that a page is corrected alike however the work is divided.
        self._files = page_files(workspace, self.input_file_grp)
        self._text = lru_cache(2 * CONTEXT)(uncorrected_text)
        super().process_workspace(workspace)

    def patch(self, file: PageFile) -> None:
        page = file.page(words=True)
        if not page.text:
            file.warnings.append("it has no lines with text to correct")
            return
        before = list(takewhile(file.id.__ne__, self._files))[-CONTEXT:]
        context = [self._text(self._files[name]) for name in reversed(before)]
        given = page.with_lines({line.id: replace(line, original=None) for line in page.lines})
        result = analyse_text(self.plan, self.tools, with_lattices(file.tree, given), context)
        put_corrections(file.tree, result.with_lines(clip_words(recut_lines(result, given))))
        put_language(file.tree, result.language)
        put_lattices(file.tree, given)
        file.warnings += result.warnings


cli = command(Correct)
