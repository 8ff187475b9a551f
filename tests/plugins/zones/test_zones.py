"""The shipped layout method on drawn pages: from true lines where only the layout is tested, else from the image."""

import csv
import io
import random
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from ocrd_histclf.api import Choice
from ocrd_histclf.domain import Cell, Line, Page, Reading, Region, Scan
from ocrd_histclf.domain.geometry import bounds, moved, rectangle
from ocrd_histclf.formats.text import plain_text, tables_csv
from ocrd_histclf.kits.line_parts import joined
from ocrd_histclf.pipeline import stages
from ocrd_histclf.pipeline.chain import analyse
from ocrd_histclf.pipeline.plan import make_plan
from ocrd_histclf.registry import Toolbox
from typeset import WORDS

TOOLS = Toolbox()
PITCH = 36


class Drawing:
    """A page, and its lines in the order in which they were drawn."""

    def __init__(self, width=1000, height=900):
        self.image, self.lines, self.random = Image.new("L", (width, height), 235), [], random.Random(0)
        self.draw = ImageDraw.Draw(self.image)

    def line(self, x, y, text, size=26, anchor="ls"):
        font = ImageFont.load_default(size)
        self.draw.text((x, y), text, 20, font, anchor)
        left, _, right, _ = self.draw.textbbox((x, y), text, font, anchor)
        self._keep(left, right, y, size, text)

    def _keep(self, left, right, y, size, text):
        outline = rectangle(left - 3, y - 0.85 * size, right + 3, y + 0.27 * size)
        baseline = np.float32([(left, y), (right, y)])
        self.lines.append(Line(f"l{len(self.lines)}", outline, baseline, reading=Reading(text)))

    def column(self, left, right, top, rows, size=26):
        font = ImageFont.load_default(size)
        for y in top + PITCH * size / 26 * np.arange(rows):
            words = []
            while font.getlength(" ".join([*words, word := self.random.choice(WORDS)])) < right - left:
                words.append(word)
            x, space = left, (right - left - font.getlength("".join(words))) / max(len(words) - 1, 1)
            for word in words:
                self.draw.text((x, y), word, 20, font, "ls")
                x += font.getlength(word) + space
            self._keep(left, right, y, size, " ".join(words))

    def laid_out(self, **settings):
        """The layout of the true lines, which are given in no order."""
        page = Page.of_lines("p", *self.image.size, self.random.sample(self.lines, len(self.lines)))
        page = page.with_lines({line.id: line for line in self.lines})
        return stages.analyse_layout(TOOLS("layout", Choice(parameters=settings)), Scan(np.array(self.image)), page)

    def mended(self):
        """The layout of the lines, as if the segmenter had just found them."""
        unread = Page.of_lines("p", *self.image.size, self.lines)
        return TOOLS("layout").analyse_layout(Scan(np.array(self.image)), unread)

    def read(self):
        return analyse(self.image, make_plan("layout recognize"), TOOLS)

    def is_in_order(self, page):
        return [line.id for line in page.lines] == [line.id for line in self.lines]


def test_a_book_page_has_its_types_and_its_notes_follow_the_text():
    page = Drawing(1100, 1100)
    page.line(100, 80, "42")
    page.line(450, 80, "THE OLD PRINTERS", 22, "ms")
    page.column(100, 800, 150, 8)
    page.line(450, 490, "Of Reading Proofs", 36, "ms")
    page.column(100, 800, 560, 8)
    page.line(830, 230, "The lazy", 20)
    page.line(830, 256, "brown dog", 20)
    page.draw.line((100, 850, 300, 850), 20, 2)
    page.column(100, 800, 885, 3, 20)
    found = page.laid_out()
    types = ["page-number", "header", "paragraph", "heading", "paragraph", "marginalia", "footnote", "separator"]
    assert [region.type or region.kind for region in found.regions] == types
    assert page.is_in_order(found)


@pytest.mark.parametrize("columns", [1, 2, 3])
def test_plain_columns_are_paragraphs_and_nothing_else(columns):
    page = Drawing(100 + 420 * columns, 1300)
    for n in range(columns):
        page.column(60 + 420 * n, 440 + 420 * n, 80, 20)
        page.draw.line((40 + 420 * n, 50, 40 + 420 * n, 800), 20, 2)
    found = page.laid_out()
    assert {region.type for region in found.walk() if region.lines} == {"paragraph"} and page.is_in_order(found)


@pytest.mark.parametrize("barrier", ["rule", "heading"])
def test_a_rule_or_a_heading_parts_the_columns_of_a_newspaper(barrier):
    page = Drawing(1700, 1700)
    for top in (80, 620):
        for n in range(4):
            page.column(50 + 400 * n, 420 + 400 * n, top, 12)
        if top == 80 and barrier == "rule":
            page.draw.line((50, 540, 1620, 540), 20, 3)
        elif top == 80:
            page.line(835, 550, "The Quick Brown Fox", 40, "ms")
    assert page.is_in_order(page.laid_out())


def test_a_masthead_comes_before_all_columns():
    page = Drawing(1700, 1700)
    page.column(50, 820, 80, 2)
    page.column(850, 1620, 80, 2)
    for n in range(4):
        page.column(50 + 400 * n, 420 + 400 * n, 200, 12)
    assert page.is_in_order(page.laid_out())


def test_lines_are_read_across_a_hole():
    page = Drawing()
    page.column(60, 900, 80, 5)
    for y in range(260, 260 + 3 * PITCH, PITCH):
        page.column(60, 400, y, 1)
        page.column(540, 900, y, 1)
    page.column(60, 900, 368, 5)
    assert page.is_in_order(page.laid_out())
    assert [round(np.ptp(line.outline[:, 0])) for line in page.mended().lines] == [846] * 13


def test_footnotes_may_fill_most_of_a_page():
    page = Drawing(height=1100)
    page.column(100, 900, 100, 7)
    page.draw.line((100, 350, 300, 350), 20, 2)
    page.column(100, 900, 390, 20, 21)
    assert [(r.type, len(r.lines)) for r in page.mended().regions if r.lines] == [("paragraph", 7), ("footnote", 20)]


def test_a_page_number_without_a_line_gets_one():
    page = Drawing(height=1100)
    page.line(890, 110, "7", anchor="rs")
    number = page.lines.pop()
    page.column(100, 900, 170, 22)
    first, *others = page.mended().regions
    assert first.type == "page-number" and {region.type for region in others} == {"paragraph"}
    assert np.abs(np.subtract(bounds(first.lines[0].outline), bounds(number.outline))).max() < 8
    assert len(page.laid_out().lines) == 22


def test_a_note_is_cut_from_the_line_that_runs_into_it():
    page = Drawing(1100, 1000)
    page.column(100, 800, 100, 22)
    page.line(822, 100 + 9 * PITCH, "Psalm 48", 20)
    note = page.lines.pop()
    page.lines[9] = joined([page.lines[9], note])
    found = page.mended()
    assert [(r.type, len(r.lines)) for r in found.regions] == [("paragraph", 22), ("marginalia", 1)]
    assert abs(bounds(found.lines[9].outline)[2] - 803) < 8 and abs(bounds(found.lines[-1].outline)[0] - 819) < 8


def test_a_cut_at_a_gutter_keeps_the_dash_before_it():
    page = Drawing()
    page.column(60, 440, 80, 20)
    page.column(500, 900, 80, 20)
    page.draw.line((446, 80 + 9 * PITCH - 8, 464, 80 + 9 * PITCH - 8), 20, 2)
    page.lines[9] = joined([page.lines[9], page.lines.pop(29)])
    boxes = np.array([bounds(line.outline) for line in page.mended().lines])
    assert (boxes[:, 0] > 480).tolist() == [False] * 20 + [True] * 20 and boxes[9, 2] > 464


def test_columns_may_begin_with_tall_lines():
    page = Drawing(1000, 1400)
    for left in (60, 520):
        page.column(left, left + 420, 160, 30)
        page.lines[-30] = replace(page.lines[-30], outline=rectangle(left - 3, 110, left + 423, 167))
    assert page.is_in_order(page.laid_out())


def test_a_letter_is_read_from_the_top():
    page = Drawing(height=1000)
    page.line(560, 100, "London, the fourth of May")
    page.line(100, 220, "Dear printers of proofs,")
    page.column(100, 900, 300, 10)
    page.line(560, 720, "Yours with the old dog")
    page.line(100, 800, "To the lazy brown fox")
    page.line(100, 836, "at the quick printers")
    assert page.is_in_order(page.laid_out())


def test_columns_of_hebrew_are_read_from_the_right():
    page = Drawing(1000, 1200)
    page.column(520, 940, 80, 12)
    page.column(60, 480, 80, 12)
    page.lines = [replace(line, reading=Reading("בראשית ברא אלהים")) for line in page.lines]
    found = page.laid_out()
    assert page.is_in_order(found) and {region.direction for region in found.regions} == {"right-to-left"}


def test_an_opening_has_a_border_and_two_pages():
    page = Drawing(1700, 1100)
    page.draw.rectangle((0, 0, 1699, 1099), outline=30, width=70)
    page.draw.line((850, 70, 850, 1030), 150, 12)
    for left in (160, 950):
        page.line(left + 300, 150, "12", anchor="ms")
        page.column(left, left + 600, 220, 19)
    found = page.laid_out()
    assert np.abs(np.array(bounds(found.border)) - (70, 70, 1630, 1030)).max() < 14
    assert [group.caption for group in found.given_order.members] == ["left page", "right page"]
    assert page.is_in_order(found)


@pytest.mark.parametrize("degrees", [3, 90])
def test_given_lines_are_ordered_on_a_turned_scan(degrees):
    page = Drawing(1000, 1000)
    page.column(100, 480, 150, 12)
    page.column(510, 890, 150, 12)
    turn = cv2.getRotationMatrix2D((500, 500), degrees, 1)
    page.image, page.lines = page.image.rotate(degrees, fillcolor=235), list(moved(tuple(page.lines), turn))
    assert page.is_in_order(page.laid_out())


def test_a_drop_capital_joins_its_word():
    page = Drawing(height=420)
    page.draw.text((60, 152), "B", 20, ImageFont.load_default(128), "ls")
    page.line(150, 80, "efore the printers hang their sheets up they read the proofs")
    page.column(150, 880, 116, 2)
    page.column(65, 880, 188, 5)
    found = page.read()
    assert plain_text(found).startswith("Before the printers") and len(found.lines) == 8
    assert [region.type for region in found.regions] == ["drop-capital", "paragraph"]


def test_entries_stay_whole_across_leader_dots():
    page, entries = (
        Drawing(height=420),
        {"The quick fox": "3", "Old printers": "27", "The lazy dog": "58", "Proofs": "140"},
    )
    for n, (title, number) in enumerate(entries.items()):
        page.line(80, y := 100 + 50 * n, title)
        for x in range(int(page.lines[-1].outline[1, 0]) // 25 * 25 + 25, 800, 25):
            page.draw.ellipse((x, y - 3, x + 3, y), 20)
        page.line(890, y, number, anchor="rs")
    assert page.read().text.lower().splitlines() == [" ".join(entry).lower() for entry in entries.items()]


@pytest.mark.parametrize("ruled", [True, False])
@pytest.mark.parametrize("sign", ".,")
def test_a_table_is_read_row_by_row_with_every_figure(ruled, sign):
    rows = [["Parish", "Mills", "Acres", "Rent"]]
    names = "Northfield", "Eastbrook", "Highmoor", "Oakley", "Redmarsh", "Stonehill"
    rows += [[name, str(n + 2), str(1210 + 173 * n), f"{12 + 7 * n}{sign}50"] for n, name in enumerate(names)]
    page, edges = Drawing(height=500), (60, 320, 500, 700, 900)
    for n, row in enumerate(rows):
        for x, text in zip(edges, row, strict=False):
            page.line(x + 20, 95 + 50 * n, text)
    for x in edges if ruled else ():
        page.draw.line((x, 60, x, 410), 20, 2)
    for y in range(60, 411, 50) if ruled else ():
        page.draw.line((60, y, 900, y), 20, 2)
    found = page.read()
    assert [region.kind for region in found.regions] == ["table"]
    assert list(csv.reader(io.StringIO(tables_csv(found)))) == rows
    assert plain_text(found).splitlines() == ["\t".join(row) for row in rows]


def test_an_index_in_two_columns_is_read_down_each():
    page = Drawing(height=500)
    for n, name in enumerate(f"{letter}arden" for letter in "ABCDEFGHKLMNPR"):
        page.line(60 + 480 * (n // 7), y := 80 + 40 * (n % 7), name)
        page.line(400 + 480 * (n // 7), y, str(11 + 7 * n), anchor="rs")
    assert page.is_in_order(page.laid_out())


def test_writing_on_squared_paper_is_no_table():
    page = Drawing()
    for place in range(30, 990, 36):
        page.draw.line((place, 0, place, 900), 150, 1)
        page.draw.line((0, place + 20, 1000, place + 20), 150, 1)
    page.column(60, 900, 80, 20)
    found = page.read()
    assert len(found.lines) == 20 and not any(region.kind == "table" for region in found.regions)


def test_staves_are_music():
    page = Drawing()
    page.column(60, 900, 80, 4)
    for y in range(260, 320, 12):
        page.draw.line((60, y, 900, y), 20, 2)
    page.column(60, 900, 380, 4)
    assert [region.kind for region in page.laid_out().regions] == ["text", "music", "text"]


@pytest.mark.parametrize("seed", range(8))
def test_any_lines_are_all_kept(seed):
    rng = np.random.default_rng(seed)
    boxes = rng.uniform((0, 0, 0, 0), (500, 500, 200, 40), (rng.integers(1, 120), 4))
    lines = [Line(f"l{n}", rectangle(x, y, x + width, y + height)) for n, (x, y, width, height) in enumerate(boxes)]
    lines.append(Line("empty", np.zeros((0, 2), np.float32)))
    scan = Scan(np.uint8(rng.integers(2, size=(60, 70)).repeat(9, 0).repeat(9, 1) * 255))
    found = stages.analyse_layout(TOOLS("layout"), scan, Page.of_lines("p", scan.width, scan.height, lines))
    assert sorted(line.id for line in found.lines) == sorted(line.id for line in lines)


def test_cells_stay_text_in_csv():
    texts = {(0, 0): "=1+1", (0, 1): 'a, "b"', (1, 1): "-5"}
    cells = tuple(
        Region(f"c{n}", rectangle(0, 0, 1, 1), text=text, cell=Cell(*at)) for n, (at, text) in enumerate(texts.items())
    )
    page = Page("p", 9, 9, regions=(Region("t", rectangle(0, 0, 9, 9), "table", regions=cells),))
    assert list(csv.reader(io.StringIO(tables_csv(page)))) == [["'=1+1", 'a, "b"'], ["", "-5"]]
