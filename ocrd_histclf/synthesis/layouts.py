"""Pages with typed regions, and pages with a table, each with its truth."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from ocrd_histclf.domain import Cell, Line, Page, Reading, Region
from ocrd_histclf.domain.geometry import moved, rectangle
from ocrd_histclf.synthesis.fonts import ASCENT, BODY, DESCENT, Font
from ocrd_histclf.synthesis.render import RenderSettings, degraded, text_lines
from ocrd_histclf.synthesis.typeset import choose_typography, length, set_line

LEFT, CENTRE, RIGHT = 0.0, 0.5, 1.0


class _Sheet:
    """A page that is being set. Places and widths are in pixels at the size of `BODY`, and y is a baseline."""

    def __init__(
        self, font: Font, text: Sequence[str], settings: RenderSettings, rng: np.random.Generator, size: Sequence[float]
    ) -> None:
        self.text, self.settings, self.rng = text, settings, rng
        self.typography = choose_typography(font, settings.style, rng)
        self.ink = np.zeros((round(size[1]), round(size[0])), np.float32)
        self.regions: list[Region] = []

    def chance(self, share: float) -> bool:
        return self.rng.random() < share

    def rows(self, width: float) -> Iterator[list[str]]:
        """Lines of that width, without end."""
        while True:
            yield from text_lines(self.text, self.typography, width, self.settings, self.rng)

    def words(self, width: float, capitals: bool = False) -> list[str]:
        words = " ".join(next(self.rows(width))).strip(".,;:").split() or ["a"]
        changed = [word.upper() for word in words] if capitals else [words[0].capitalize(), *words[1:]]
        return changed if all(map(self.typography.font.has, "".join(changed))) else words

    def width(self, words: Sequence[str]) -> float:
        return sum(length(word, self.typography) + self.typography.space for word in words) - self.typography.space

    def line(self, words: list[str], x: float, y: float, size: float = 1, align: float = LEFT, fill: float = 0) -> Line:
        """Set the words at `size` times the usual one, stretched to the width `fill` if that is given."""
        own = np.zeros((2 * BODY, round(max(self.width(words), fill / size)) + 2 * BODY), np.float32)
        end = set_line(own, words, self.typography, (BODY / 2, 1.25 * BODY), self.rng, fill / size or None)
        own, width = cv2.resize(own, None, fx=size, fy=size), (end - BODY / 2) * size
        x -= align * width
        left, top = (max(round(place), 0) for place in (x - size * BODY / 2, y - 1.25 * size * BODY))
        part = self.ink[top : top + own.shape[0], left : left + own.shape[1]]
        np.maximum(part, own[: part.shape[0], : part.shape[1]], out=part)
        outline = rectangle(x - 4, y - size * ASCENT - 2, x + width + 4, y + size * DESCENT + 2)
        return Line("", outline, np.array([(x, y), (x + width, y)], np.float32), reading=Reading(" ".join(words)))

    def add(self, name: str, *lines: Line) -> None:
        if lines:
            self.regions.append(replace(_holding(lines), type=name))

    def rule(self, left: float, top: float, right: float, bottom: float) -> None:
        cv2.line(self.ink, (round(left), round(top)), (round(right), round(bottom)), float(self.ink.max() or 1), 2)

    def paragraph(
        self, left: float, y: float, width: float, count: int, pitch: float, size: float = 1, indent: float = 0
    ) -> list[Line]:
        """Its last line is short."""
        rows, lines = self.rows((width - indent) / size), []
        for number in range(count):
            words, start, is_last = next(rows), indent * (number == 0), number == count - 1
            words = words[: self.rng.integers(1, len(words) + 1)] if is_last else words
            fill = width - start if self.typography.justified and not is_last else 0
            lines.append(self.line(words, left + start, y + number * pitch, size, fill=fill))
        return lines

    def finish(self, name: str) -> tuple[np.ndarray, Page]:
        (height, width), scale = self.ink.shape, self.settings.height / BODY
        turn = cv2.getRotationMatrix2D((width / 2, height / 2), self.settings.wear * self.rng.uniform(-1, 1), 1)
        size = round(width * scale), round(height * scale)
        pixels = degraded(
            cv2.warpAffine(self.ink, turn, (width, height)), self.typography, size, self.settings, self.rng
        )
        regions = tuple(_named(region, f"r{number}") for number, region in enumerate(self.regions, 1))
        return pixels, Page(name, *size, regions=moved(regions, turn * scale))


def _holding(lines: Sequence[Line]) -> Region:
    corners = np.concatenate([line.outline for line in lines])
    return Region("", rectangle(*corners.min(axis=0) - 2, *corners.max(axis=0) + 2), lines=tuple(lines))


def _named(region: Region, name: str) -> Region:
    lines = tuple(replace(line, id=f"{name}_l{number}") for number, line in enumerate(region.lines, 1))
    inner = tuple(_named(cell, f"{name}_r{number}") for number, cell in enumerate(region.regions, 1))
    return replace(region, id=name, lines=lines, regions=inner)


def render_layout(
    font: Font, text: Sequence[str], settings: RenderSettings, rng: np.random.Generator, name: str = "page"
) -> tuple[np.ndarray, Page]:
    """A book's page, by chance with a running head, a number, headings, notes, a signature mark and a catchword."""
    columns, count = 1 + (rng.random() < 0.25), int(rng.integers(12, 28))
    long_notes = int(rng.integers(3, count - 4)) * (rng.random() < 0.25)
    column, gutter, pitch = BODY * rng.uniform((14, 1, 1.1), (24, 2, 1.7)) / (columns**0.8, 1, 1)
    width, margin, notes = columns * (column + gutter) - gutter, BODY * rng.uniform(2, 4), BODY * rng.uniform(3.5, 6)
    note_side = rng.choice([-1, 0, 1], p=[0.2, 0.6, 0.2])
    left, top = margin + (note_side < 0) * notes, margin + 3 * pitch
    size = width + 2 * margin + abs(note_side) * notes, top + (count + 9) * pitch + margin
    sheet, right = _Sheet(font, text, settings, rng, size), left + width
    number, y = [str(rng.integers(2, 10 ** rng.integers(1, 4)))], top - pitch * rng.uniform(1, 2.6)
    has_head, place = sheet.chance(0.65), rng.choice(4, p=[0.55, 0.2, 0.15, 0.1])
    if place == 0 or (place == 1 and not has_head):
        align = CENTRE if place else rng.choice([LEFT, RIGHT])
        number = [sign := str(rng.choice(["-", "*", ")("])), *number, sign] if place and sheet.chance(0.6) else number
        sheet.add("page-number", sheet.line(number, left + align * width, y, rng.uniform(0.85, 1), align))
    if has_head:
        words = sheet.words(width * rng.uniform(0.2, 0.55), sheet.chance(0.5))
        sheet.add("header", sheet.line(words, left + width / 2, y, rng.uniform(0.72, 1.2), CENTRE))
        for offset in (0.45, -1.1)[: rng.choice(3, p=[0.65, 0.25, 0.1])]:
            sheet.rule(left, y + offset * BODY, right, y + offset * BODY)
    starts = left + (column + gutter) * np.arange(columns)
    foot = max(_column(sheet, start, top, column, count - long_notes, pitch) for start in starts)
    gap, are_numbers = BODY * rng.uniform(0.25, 0.9), sheet.chance(0.3)
    x, align = (left - gap, RIGHT) if note_side < 0 else (right + gap, LEFT)
    for start in np.arange(top, foot - 4 * pitch, 6 * pitch) if note_side else ():
        small = rng.uniform(0.65, 0.9)
        rows = sheet.rows((notes - gap) / small)
        ys = start + pitch * (rng.integers(3) + 0.8 * np.arange(1 if are_numbers else rng.integers(4)))
        texts = ([str(rng.integers(1, 99))] if are_numbers else next(rows) for _ in ys)
        sheet.add("marginalia", *(sheet.line(text, x, y, small, align) for text, y in zip(texts, ys, strict=True)))
    if long_notes or sheet.chance(0.3):
        is_ruled, small = sheet.chance(0.7), rng.uniform(0.7, 0.9)
        foot += pitch * rng.uniform(0.5, 1.6)
        if is_ruled:
            sheet.rule(left, foot, left + width * rng.choice([0.2, 0.35, 1]), foot)
        for _ in range(count := int(rng.integers(1, 4))):
            step, height = min(pitch, 1.35 * BODY) * small, int(rng.integers(1, 3)) + long_notes // count
            lines = sheet.paragraph(left, foot + step, width, height, step, small, BODY * rng.choice([0, 0.7]))
            sheet.add("footnote", *lines)
            foot += len(lines) * step
    y = foot + pitch * rng.uniform(1, 2)
    if place == 2:
        sheet.add("page-number", sheet.line(number, left + width / 2, y + pitch * rng.uniform(0, 1), 0.95, CENTRE))
    elif sheet.chance(0.4):
        if sheet.chance(0.7):
            mark = [chr(rng.integers(65, 85)), str(rng.integers(2, 6))]
            sheet.add("signature-mark", sheet.line(mark, left + width * rng.uniform(0.45, 0.7), y, 0.95, CENTRE))
        sheet.add("catch-word", sheet.line(next(sheet.rows(column))[:1], right, y, 1, RIGHT))
    return sheet.finish(name)


def _column(sheet: _Sheet, left: float, y: float, width: float, count: int, pitch: float) -> float:
    """Set paragraphs and headings, and give the last baseline."""
    rng, end = sheet.rng, y + count * pitch
    indent = BODY * rng.choice([0, 1, 1.5])
    space = pitch * rng.uniform(0, 1) * (not indent)
    while (room := int((end - y) / pitch)) > 1:
        if room > 5 and sheet.chance(0.3):
            size, align = rng.uniform(1, 1.7), CENTRE if sheet.chance(0.8) else LEFT
            y += pitch * rng.uniform(0.4, 1.2) + (size - 1) * BODY
            words = sheet.words(width * rng.uniform(0.25, 0.7) / size, sheet.chance(0.5))
            sheet.add("heading", sheet.line(words, left + align * width, y, size if align else max(size, 1.2), align))
            y, room = y + pitch * rng.uniform(1.2, 2), room - 3
        lines = sheet.paragraph(left, y, width, min(int(rng.integers(3, 12)), room), pitch, indent=indent)
        sheet.add("paragraph", *lines)
        y += len(lines) * pitch + space
    return y - pitch - space


def render_table(
    font: Font, text: Sequence[str], settings: RenderSettings, rng: np.random.Generator, name: str = "page"
) -> tuple[np.ndarray, Page]:
    """A table of words and figures with all, some or no rules, and by chance running text over and under it."""
    rows, columns = int(rng.integers(5, 14)), int(rng.integers(3, 7))
    kinds = [
        "words",
        *rng.choice(["digit", "whole", "decimal", "words"], columns - 2),
        rng.choice(["whole", "decimal"]),
    ]
    pad, pitch, margin = BODY * rng.uniform((0.5, 1.25, 2), (1.4, 2, 3))
    across, down = rng.choice(["all", "head", "none"]), rng.random() < 0.5
    sheet = _Sheet(font, text, settings, rng, (1, 1))
    texts = [[sheet.words(3 * BODY) for _ in kinds], *([_entry(sheet, kind) for kind in kinds] for _ in range(rows))]
    widths = [max(sheet.width(row[n]) for row in texts) + 2 * pad * (1 if down else 1.3) for n in range(columns)]
    edges = margin + np.r_[0, np.cumsum(widths)]
    sheet.ink = np.zeros((round(2 * margin + (rows + 1) * pitch + 13 * BODY), round(edges[-1] + margin)), np.float32)
    has_text, top, cells = sheet.chance(0.5), margin + 6 * BODY, []
    if has_text:
        sheet.add("paragraph", *sheet.paragraph(margin, margin + BODY, sum(widths), 4, 1.25 * BODY))
    for column, kind in enumerate(kinds):
        align = LEFT if kind == "words" else rng.choice([LEFT, CENTRE, RIGHT, RIGHT])
        x = edges[column] + pad + align * (widths[column] - 2 * pad)
        for row, own in enumerate(texts):
            if not (row and column and sheet.chance(0.05)):
                line = sheet.line(own[column], x, top + (row + 0.5) * pitch + BODY / 4, align=align)
                cells.append(((row, column), replace(_holding([line]), cell=Cell(row, column))))
    bottom = top + len(texts) * pitch
    for row in {"all": range(len(texts) + 1), "head": (0, 1, len(texts)), "none": ()}[across]:
        sheet.rule(edges[0], top + row * pitch, edges[-1], top + row * pitch)
    for x in (edges if across == "all" or sheet.chance(0.5) else edges[1:-1]) if down else ():
        sheet.rule(x, top, x, bottom)
    inner = tuple(cell for _, cell in sorted(cells, key=lambda pair: pair[0]))
    sheet.regions.append(Region("", rectangle(edges[0], top, edges[-1], bottom), "table", regions=inner))
    if has_text:
        sheet.add("paragraph", *sheet.paragraph(margin, bottom + 2 * BODY, sum(widths), 4, 1.25 * BODY))
    return sheet.finish(name)


def _entry(sheet: _Sheet, kind: str) -> list[str]:
    rng = sheet.rng
    if kind == "words":
        return sheet.words(BODY * rng.uniform(2, 6))
    whole = rng.integers(1, 10 if kind == "digit" else 10 ** rng.integers(2, 5))
    return [f"{whole % 100}.{rng.integers(100):02}" if kind == "decimal" else str(whole)]
