from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from fakes import Fake, bars
from ocrd_histclf.domain import Line, Page, Region, Scan, Stamp
from ocrd_histclf.domain.geometry import bounds, rectangle
from ocrd_histclf.imaging.read import read_scan
from ocrd_histclf.kits.stamps.lettering import lettering, unstamped
from ocrd_histclf.pipeline import stages
from ocrd_histclf.pipeline.chain import analyse
from ocrd_histclf.pipeline.plan import make_plan
from ocrd_histclf.registry import Choice, Toolbox

FAKE = Fake(SimpleNamespace(parameters={}))


def turned(angle):
    """A page that a clockwise turn by `angle` puts upright."""
    pixels = np.pad(bars(), ((50, 50), (100, 100), (0, 0)), constant_values=255)
    matrix = cv2.getRotationMatrix2D((199.5, 199.5), angle, 1)
    return Scan(cv2.warpAffine(pixels, matrix, (400, 400), borderValue=(255, 255, 255))), matrix


@pytest.mark.parametrize("angle", [0, 90, 180, -90, 8, -97])
def test_lines_are_found_upright_and_returned_in_the_pixels_of_the_file(angle):
    scan, matrix = turned(angle)
    page = stages.segment(FAKE, scan, Page("p", 400, 400, orientation=angle))
    assert (page.width, page.height, page.orientation, len(page.lines)) == (400, 400, angle, 3)
    expected = np.array([(120, 81, 1), (279, 81, 1)]) @ matrix.T
    assert np.abs(page.lines[0].baseline[[0, -1]] - expected).max() < 3


def test_the_recognizer_sees_the_page_upright_and_the_lines_stay_where_they_were():
    scan = Scan(np.ascontiguousarray(np.rot90(bars())))
    page = stages.segment(FAKE, scan, Page("p", 300, 200, orientation=90))
    seen = []
    spy = SimpleNamespace(recognize=lambda pages: seen.extend(pages) or FAKE.recognize(pages))
    [read] = stages.recognize(spy, [(scan, page)])
    assert np.array_equal(seen[0][0].pixels, bars())
    assert bounds(seen[0][1].lines[0].outline) == (20, 20, 179, 31)
    assert np.array_equal(read.lines[0].outline, page.lines[0].outline)
    assert read.text == "tbe l1\ntbe l2\ntbe l3"


def stamped_page():
    """A line of the page that ends under the stamp, the stamp's own line, and a short black line within it."""
    pixels = bars(0, stamp=True)
    pixels[215:223, 10:120] = pixels[255:263, 85:115] = 20
    boxes = {"under": (10, 213, 120, 225), "own": (73, 233, 127, 247), "short": (83, 253, 117, 265)}
    region = Region("r", rectangle(0, 0, 199, 299), lines=tuple(Line(n, rectangle(*box)) for n, box in boxes.items()))
    return Scan(pixels), Page("p", 200, 300, regions=(region,), stamps=(Stamp("s", rectangle(52, 192, 148, 288)),))


def test_a_stamps_lettering_is_left_unread_and_the_text_under_it_is_read():
    [page] = stages.recognize(FAKE, [stamped_page()])
    assert [line.id for line in page.lines] == ["under", "own", "short"]
    assert page.text == "tbe under\ntbe short"


def test_without_colour_lines_that_stand_apart_within_the_stamp_count_as_its_own():
    scan, page = stamped_page()
    assert lettering(Scan(scan.grey), page) == {"own", "short"}


def test_a_coloured_stamp_fades_in_a_copy_and_black_ink_stays():
    scan, page = stamped_page()
    grey = unstamped(scan, page).grey
    assert (grey[240, 100], grey[218, 100], scan.grey[240, 100]) == (220, 20, 87)


def test_segmenting_leaves_out_the_lettering_of_known_stamps():
    scan = Scan(bars(2, stamp=True))
    page = stages.find_stamps(FAKE, scan, stages.empty_page("p", scan))
    assert len(stages.segment(FAKE, scan, page).lines) == 2
    assert len(stages.segment(FAKE, scan, replace(page, stamps=())).lines) == 3


def test_a_segmenters_own_types_outlive_the_default_layout_stage(fake_plugin, monkeypatch):
    segment = Fake.segment
    monkeypatch.setattr(Fake, "segment", lambda *given: tuple(replace(r, type="credit") for r in segment(*given)))
    page = analyse(bars(), make_plan("layout", segment="fake"))
    assert [region.type for region in page.regions] == ["credit"] and page.provenance["layout"].method == "fake"


@pytest.mark.parametrize("gain", [1, 0.4])
def test_a_negative_is_binarized_like_its_positive_and_a_dark_page_is_no_negative(gain):
    grey = (read_scan(Path(__file__).parents[2] / "examples" / "page.jpg").grey * gain).astype(np.uint8)
    otsu = Toolbox()("binarize", Choice("otsu"))
    assert 200 < (positive := stages.binarize(otsu, Scan(grey))).mean() < 250
    assert np.mean(stages.binarize(otsu, Scan(grey.max() - grey)) == positive) > 0.99
