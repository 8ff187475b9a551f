import cv2
import numpy as np
import pytest

from ocrd_histclf.domain import Line, Page, Region, Scan, Stamp
from ocrd_histclf.domain.geometry import bounds, moved, rectangle
from ocrd_histclf.kits.stamps.crops import crop_stamp, ellipse, select_stamps, shape_of
from ocrd_histclf.kits.stamps.lettering import lettering, unstamped
from ocrd_histclf.kits.stamps.matching import Gallery, group_patterns, pattern
from ocrd_histclf.pipeline import stages
from ocrd_histclf.registry import Toolbox
from stamping import BLACK, BLUE, RED, clean_page, ink, outline, stamped
from typeset import aged, typeset

ON_TEXT = (300, 400)


@pytest.mark.parametrize(
    ("points", "shape"),
    [
        (ellipse((0, 0), (90, 86)), "circle"),
        (ellipse((0, 0), (90, 50), 30), "ellipse"),
        (ellipse((0, 0), (90, 90), 20, corners=4), "rectangle"),
        (ellipse((0, 0), (90, 90), 20, corners=3), "triangle"),
        (np.array([(0, 0), (90, 0), (70, 50), (20, 50)]), "other"),
        (np.zeros((3, 2)), "other"),
    ],
)
def test_shapes_are_named_at_any_rotation(points, shape):
    assert shape_of(points) == shape


@pytest.mark.parametrize(("tint", "colour"), [(RED, "red"), (BLUE, "blue"), (BLACK, "black")])
def test_the_colour_is_that_of_the_stamp_and_not_of_the_text_under_it(tint, colour):
    assert crop_stamp(Scan(stamped("abbey", 0, tint, ON_TEXT)), outline(ON_TEXT)).colour == colour


def test_a_coloured_stamp_is_lifted_off_the_text():
    alone, over = (
        crop_stamp(Scan(stamped("abbey")), outline()),
        crop_stamp(Scan(stamped("abbey", centre=ON_TEXT)), outline(ON_TEXT)),
    )
    assert np.corrcoef(alone.ink.ravel(), over.ink.ravel())[0, 1] > 0.8


def test_settling_clips_drops_repeats_and_numbers_from_the_top():
    candidates = [
        Stamp("", outline(), 0.7),
        Stamp("", outline() + 5, 0.9),
        Stamp("", rectangle(-30, -30, 60, 60), 0.8),
        Stamp("", rectangle(-90, -90, -10, -10), 0.99),
    ]
    corner, round_one = select_stamps(Scan(stamped("abbey")), candidates)
    assert (corner.id, bounds(corner.outline)) == ("stamp1", (0, 0, 60, 60))
    assert (round_one.id, round_one.confidence, round_one.colour) == ("stamp2", 0.9, "red")


@pytest.mark.parametrize("degrees", [0, 37, 90, 171, 263])
def test_a_stamp_is_named_at_any_rotation_in_another_ink_and_with_a_loose_outline(degrees):
    gallery = Gallery(["abbey", "court"], [pattern(Scan(stamped(name)), outline()) for name in ("abbey", "court")])
    loose = ellipse((304, 787), (138, 138))
    named = [gallery.name(pattern(Scan(stamped(name, degrees, BLACK)), loose)) for name in ("abbey", "court", "museum")]
    assert named == ["abbey", "court", "unknown"]


def test_blank_paper_is_like_no_stamp():
    gallery = Gallery(["abbey"], [pattern(Scan(stamped("abbey")), outline())])
    assert gallery.name(pattern(Scan(clean_page()), outline())) == "unknown"


def test_groups_come_largest_first():
    names = ["court", "abbey", "museum", "abbey", "court", "abbey"]
    patterns = [pattern(Scan(stamped(name, 50 * k)), outline()) for k, name in enumerate(names)]
    assert group_patterns(patterns) == [[1, 3, 5], [0, 4], [2]]


def row(name, left, right, top, size=24, degrees=0):
    line = Line(name, rectangle(left, top, right, top + size), np.float32([(left, top + size), (right, top + size)]))
    return moved(line, cv2.getRotationMatrix2D(((left + right) / 2, top), degrees, 1))


@pytest.mark.parametrize("turn", [0, 90])
@pytest.mark.parametrize(
    ("lines", "centre", "is_text"),
    [
        ([row("end of a paragraph", 100, 190, 208)], (170, 240), True),
        ([row("catchword", 630, 700, 208)], (650, 240), True),
        ([row("rest of a row", 715, 790, 136)], (770, 150), True),
        ([row("title", 340, 460, 500, 44)], (425, 510), True),
        ([row(f"verse {k}", 100, 180 + 9 * k, 208 + 36 * k) for k in range(4)], (160, 275), True),
        ([row("last word", 340, 460, 208)], (400, 230), True),
        ([row("MUSEUM", 340, 460, 208), row("WIEN", 360, 440, 244)], (400, 240), False),
        ([row("tilted", 100, 190, 208, degrees=12)], (150, 230), False),
        ([row("small", 100, 190, 208, 13)], (150, 230), False),
        ([row("beside the margin", 150, 270, 208)], (210, 240), False),
        ([row("centred", 340, 460, 470), row("on the stamp", 350, 450, 506)], (400, 500), False),
    ],
)
def test_a_line_within_a_black_stamp_is_text_if_it_stands_in_line_with_the_page(lines, centre, is_text, turn):
    text = [row(f"l{top}", 100, 700, top) for top in (100, 136, 172)]
    region = Region("r", rectangle(0, 0, 899, 899), lines=(*text, *lines))
    page = Page("p", 900, 900, regions=(region,), stamps=(Stamp("s", ellipse(centre, (220, 220))),))
    page = moved(page, cv2.getRotationMatrix2D((450, 450), turn, 1))
    own = lettering(Scan(np.full((900, 900), 220, np.uint8)), page)
    assert own == (set() if is_text else {line.id for line in lines})


def test_a_grey_scan_keeps_the_word_under_a_false_stamp_and_not_the_lettering_of_a_true_one():
    pixels, expected = typeset(rows=6)
    pixels[236:272, 125:] = 255
    pixels[330:470, 500:640] = 255 * (1 - ink("court"))
    scan, stamps = Scan(aged(pixels)), (Stamp("a", ellipse((95, 255), (130, 130))), Stamp("b", outline((570, 400))))
    page = stages.segment(Toolbox()("segment"), scan, Page("p", 800, 600, stamps=stamps))
    assert [line.baseline[:, 1].mean() for line in page.lines] == pytest.approx([y for _, y, *_ in expected], abs=6)


def test_red_print_is_not_faded_with_a_stamp():
    darkness = 1 - typeset()[0][..., None] / 255
    scan = Scan(np.uint8(230 * (1 - darkness * RED)))
    page = Page("p", 800, 600, stamps=(Stamp("s", outline((400, 280))),))
    assert np.array_equal(unstamped(scan, page).grey, scan.grey)
