import numpy as np
import pytest

from ocrd_histclf.domain import Scan, Stamp
from ocrd_histclf.domain.geometry import bounds, rectangle
from ocrd_histclf.kits.stamps.crops import crop_stamp, ellipse, select_stamps, shape_of
from ocrd_histclf.kits.stamps.matching import Gallery, group_patterns, pattern
from stamping import BLACK, BLUE, RED, clean_page, outline, stamped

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
