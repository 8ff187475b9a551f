import numpy as np
import pytest

from histclf_plugins.reader.legibility import FOREIGN_SCRIPT, ILLEGIBLE, find_flip, why_unreadable
from ocrd_histclf.datasets.ground_truth import find_transcribed, read_transcribed
from ocrd_histclf.domain import Line, Page, Reading, Scan
from ocrd_histclf.domain.geometry import rectangle
from ocrd_histclf.registry import Choice, Toolbox
from typeset import aged, typeset

TOOLS = Toolbox()
THRESHOLDS = TOOLS("recognize").general.thresholds


def drawn(rows):
    pixels, lines = typeset(rows=rows, size=(800, 120 + 36 * rows))
    return aged(pixels), [rectangle(left - 4, base - 24, right + 4, base + 8) for left, base, right, _ in lines], lines


def read(pixels, outlines, **parameters):
    scan = Scan(np.ascontiguousarray(pixels))
    page = Page.of_lines("p", scan.width, scan.height, (Line(f"l{n}", box) for n, box in enumerate(outlines)))
    return TOOLS("recognize", Choice(parameters=parameters)).recognize([(scan, page)])[0]


def flipped(pixels, outlines, axis):
    sign, shift = np.ones(2), np.zeros(2)
    sign[1 - axis], shift[1 - axis] = -1, pixels.shape[axis]
    return np.flip(pixels, axis), [np.float32(outline * sign + shift) for outline in outlines]


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("rows", [1, 6])
def test_mirrored_print_is_named_and_gets_no_text(axis, rows):
    given = flipped(*drawn(rows)[:2], axis)
    page = read(*given)
    assert (page.unreadable, page.text.strip()) == (True, "")
    assert "mirrored" in page.warnings[0]
    assert read(*given, force=True).text.strip()


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("document", ["cremma19-manuscrit-sand-fadette", "iforal-register-1248"])
def test_a_mirrored_hand_is_named_but_the_hand_itself_is_read(corpus, document, axis):
    scan, true = read_transcribed(next(t for t in find_transcribed(corpus / "sample") if t.document == document))
    outlines = [line.outline for line in true.lines[2:8]]
    assert not read(scan.grey, outlines).unreadable
    assert "mirrored" in read(*flipped(scan.grey, outlines, axis)).warnings[0]


def test_upright_lines_among_mirrored_ones_keep_their_text():
    pixels, outlines, lines = drawn(8)
    pixels[126:] = pixels[126:, ::-1]
    page = read(pixels, outlines)
    assert not page.unreadable
    assert page.text.split() == lines[0][3] + lines[1][3]
    assert page.warnings == ("mirrored lines get no text: l2, l3, l4, l5, l6, l7",)


def test_an_upside_down_page_is_read_and_not_called_mirrored():
    pixels, outlines, lines = drawn(6)
    page = read(*flipped(*flipped(pixels, outlines, 0), 1))
    assert page.text.split() == [word for line in lines for word in line[3]]


def test_a_negative_is_read():
    pixels, outlines, lines = drawn(4)
    assert read(255 - pixels, outlines).text.split() == [word for line in lines for word in line[3]]


def test_a_sure_page_is_not_read_again():
    assert find_flip([Reading("a line of a fair hand", 0.85)] * 9, pytest.fail, THRESHOLDS) is None


@pytest.mark.parametrize(
    ("reading", "lines", "cause"),
    [
        (Reading("Bartse Winfar", 0.47), 30, None),
        (Reading("Bartse Winfar", 0.4), 1, None),
        (Reading("Bartse Winfar", 0.4), 30, ILLEGIBLE),
        (Reading("ii.,l ~ t:i", 0.2), 1, ILLEGIBLE),
        (Reading("\ufffd\ufffda\ufffdo", 0.2), 1, FOREIGN_SCRIPT),
        (Reading("\ufffdyKHO. (C\ufffdy\ufffdumean", 0.58), 20, FOREIGN_SCRIPT),
        (Reading("the Hebrew word \ufffd\ufffd\ufffd means father", 0.88), 20, None),
    ],
)
def test_the_cause_is_named_and_a_hard_hand_is_kept(reading, lines, cause):
    assert why_unreadable([reading] * lines, THRESHOLDS) == cause


@pytest.mark.parametrize("height", [0, 2, 3, 7])
def test_a_sliver_through_a_line_is_named_and_not_read(height):
    pixels, outlines, lines = drawn(3)
    page = read(pixels, [rectangle(60, 72, 740, 72 + height), *outlines[1:]])
    assert page.lines[0].reading is None and "line l0 was not read" in page.warnings[0]
    assert page.text.split() == lines[1][3] + lines[2][3]
