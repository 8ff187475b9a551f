"""Finds the pages that may state an imprint by their layout, and reads the lines that matter."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ocrd_histclf.api import LineEncoder, Segmenter, Tools
from ocrd_histclf.domain import Line, Page, Reading, Scan
from ocrd_histclf.kits.aggregation.imprints import Statement
from ocrd_histclf.kits.imprint import statements
from ocrd_histclf.kits.imprint.names import names_trade
from ocrd_histclf.kits.imprint.rows import Row, centred_share, contrast, legible
from ocrd_histclf.kits.imprint.years import years_in

FEW_LINES, MOST_LINES = 16, 48
"""A page with few lines may be a title page whatever its layout, and one with more than the most is none."""
FOOT_LINES, HEAD_LINES, MASTHEAD_LINES = 5, 6, 14
SCALES = (1.0, 0.85, 1.2, 0.93, 1.1)
"""Of a line's height. A line that matters is read at the first three, and one with a year at all."""


class ImprintReader:
    """For one scan. `lines` are the quick finder's, with ids, and `readings` what was read of them already."""

    def __init__(self, tools: Tools, scan: Scan, lines: Sequence[Line], readings: Mapping[str, Reading]) -> None:
        self.tools, self.scan = tools, scan
        self.boxes = dict(sorted(((line, Row.of(line)) for line in lines), key=lambda pair: pair[1].y))
        self.lines = list(self.boxes)
        self.readings = {line: [readings[line.id]] for line in lines if line.id in readings}

    def printed(self) -> Statement | None:
        boxes = list(self.boxes.values())
        if not any(box.length > 6 * box.size for box in boxes) and len(boxes) < 3:
            return None
        foot = self.lines[-FOOT_LINES:]
        is_display = len(boxes) <= FEW_LINES or (len(boxes) <= MOST_LINES and centred_share(boxes) >= 0.5)
        if is_display and (found := self._title_page()):
            return found
        if statements.colophon(self._rows(foot)):
            has_title = len(boxes) <= MOST_LINES and contrast(boxes[: len(boxes) // 2 + 1]) >= 1.6 and not is_display
            found = statements.title_page(self._thorough()) if has_title else None
            return found or statements.colophon(self._rows(foot, again=True))
        head, has_columns = self._head()
        if head and statements.masthead(self._rows(head), has_columns):
            return statements.masthead(self._rows(head, again=True), has_columns)
        return None

    def written(self) -> Statement | None:
        """A dateline is a short line at the head or the foot."""
        longest = max((box.length for box in self.boxes.values()), default=0.0)
        ends = dict.fromkeys((*self.lines[:HEAD_LINES], *self.lines[-FOOT_LINES:]))
        short = [line for line in ends if 3 * self.boxes[line].size < self.boxes[line].length < 0.75 * longest]
        dated = [line for line in short if statements.dateline(self._rows([line]))] if self._rows(short) else []
        return statements.dateline(self._rows(dated, again=True))

    def _title_page(self) -> Statement | None:
        """From the thorough segmenter's lines, unless the quick finder's state more."""
        rows = self._thorough() if self._may_be_title_page() else []
        first = statements.title_page(rows)
        is_disputed = any(years_in(row.text) and not row.years for row in rows)
        if first and (first.is_whole_title_page or is_disputed):
            return first
        if not (rows or len(self.lines) <= FEW_LINES) or not statements.title_page(self._rows(self.lines)):
            return first
        found = filter(None, (first, statements.title_page(self._rows(self.lines, again=True))))
        return max(found, key=lambda own: bool(own.imprint.year) + bool(own.imprint.place), default=None)

    def _may_be_title_page(self) -> bool:
        """Whether the page looks much like one, or somewhat and its last lines have a year, a trade or a city."""
        boxes = list(self.boxes.values())
        if len(boxes) < 3 or (centred_share(boxes) < 0.5 and contrast(boxes) < 1.4):
            return False
        if 3 < len(boxes) <= FEW_LINES and centred_share(boxes) >= 0.65 and contrast(boxes) >= 1.5:
            return True
        rows = self._rows(self.lines if len(boxes) <= FEW_LINES else self.lines[-2 * FOOT_LINES :])
        foot = rows[-statements.STATEMENT_ROWS :]
        return any(row.years or names_trade(row) for row in foot) or bool(statements.title_page(rows))

    def _thorough(self) -> list[Row]:
        """The quick finder misses very large and very small type."""
        regions = self.tools.need(Segmenter).segment(self.scan)
        lines = [line for region in regions for line in region.lines if np.ptp(line.outline, axis=0).argmax() == 0]
        return self._rows(lines, again=True) if len(lines) <= MOST_LINES else []

    def _head(self) -> tuple[list[Line], bool]:
        """The lines above the text, if there are enough for a masthead, and whether the text has columns."""
        boxes = list(self.boxes.values())
        if len(boxes) <= FEW_LINES:
            return [], False
        usual = float(np.median([box.length for box in boxes]))
        has_columns = usual < 0.55 * (max(box.right for box in boxes) - min(box.left for box in boxes))
        body = [box.y for box in boxes if abs(box.length - usual) < 0.06 * usual]
        start = min(body[min(2, len(body) - 1)] if body else np.inf, boxes[0].y + 0.35 * (boxes[-1].y - boxes[0].y))
        head = [line for line, box in self.boxes.items() if box.y < start and box.y not in body]
        size = float(np.median([box.size for box in boxes]))
        has_heading = any(self.boxes[line].size >= 1.4 * size for line in head)
        is_masthead = sum(self.boxes[line].length > 4 * self.boxes[line].size for line in head) >= 3 and (
            has_heading or (has_columns and len(boxes) > 2 * MOST_LINES)
        )
        return head[:MASTHEAD_LINES] if is_masthead else [], has_columns

    def _rows(self, lines: Sequence[Line], again: bool = False) -> list[Row]:
        self._read(lines, SCALES[: 3 if again else 1])
        if again:
            self._read([line for line in lines if any(years_in(r.text) for r in self.readings[line])], SCALES)
        return legible([Row.of(line, self.readings[line]) for line in lines])

    def _read(self, lines: Sequence[Line], scales: Sequence[float]) -> None:
        missing = [(line, scale) for line in lines for scale in scales[len(self.readings.setdefault(line, [])) :]]
        if missing:
            unread = [
                replace(_resized(line, scale), id=str(k), reading=None) for k, (line, scale) in enumerate(missing)
            ]
            blank = Page.of_lines("page", self.scan.width, self.scan.height, unread)
            [page] = self.tools.need(LineEncoder).encode_lines([(self.scan, blank)])
            read = {line.id: line.reading for line in page.lines}
            for k, (line, _) in enumerate(missing):
                self.readings[line].append(read.get(str(k)) or Reading("", 0.0))


def _resized(line: Line, scale: float) -> Line:
    """With its height scaled, and a little longer, in case the outline cuts off a first or last figure."""
    if scale == 1:
        return line
    box, middle = Row.of(line), line.outline.mean(axis=0)
    stretch = np.array([1 + box.size / max(box.length, 1), scale])
    return replace(line, outline=((line.outline - middle) * stretch + middle).astype(np.float32), baseline=None)
