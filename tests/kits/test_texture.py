import time

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from ocrd_histclf.domain import Scan
from ocrd_histclf.domain.geometry import bounds
from ocrd_histclf.kits.texture import _smoothed, descreened
from ocrd_histclf.registry import Choice, Toolbox
from textures import PLATES, grid, halftone
from typeset import aged, typeset

TOOLS = Toolbox()
SEGMENTERS = "parsenet", "rlsa", "projection"


def baselines(method, pixels):
    regions = TOOLS("segment", Choice(method)).segment(Scan(pixels))
    return [line.baseline[:, 1].mean() for region in regions for line in region.lines]


@pytest.mark.parametrize("method", SEGMENTERS)
@pytest.mark.parametrize("plate", PLATES)
def test_a_plate_gives_no_line_but_its_caption(method, plate):
    page, _ = typeset(rows=1, top=615, size=(800, 700))
    page[40:570, 50:750] = PLATES[plate]((530, 700))
    assert baselines(method, page) == pytest.approx([615], abs=5)


@pytest.mark.parametrize("method", SEGMENTERS)
def test_stipple_gives_no_lines(method):
    dots = np.random.default_rng(0).random((700, 700)) < 1 / 120
    assert baselines(method, 255 - 255 * cv2.dilate(dots.view(np.uint8), np.ones((4, 4), np.uint8))) == []


@pytest.mark.parametrize("method", SEGMENTERS)
def test_a_halftone_is_a_picture(method):
    page, _ = typeset(rows=1, top=615, size=(800, 700))
    page[40:570, 50:750] = halftone((530, 700), 8, 45)
    (picture,) = (r for r in TOOLS("segment", Choice(method)).segment(Scan(page)) if r.kind == "image")
    assert bounds(picture.outline) == pytest.approx((50, 40, 750, 570), abs=55)


@pytest.mark.parametrize(("period", "degrees"), [(30, 45), (36, 15), (45, 45), (64, 0)])
def test_a_very_coarse_screen_gives_no_line_but_its_caption(period, degrees):
    page, _ = typeset(rows=1, top=1150, size=(1100, 1200))
    page[40:1040, 50:1050] = halftone((1000, 1000), period, degrees)
    assert baselines("parsenet", page) == pytest.approx([1150], abs=5)


def test_deskewing_a_large_plate_costs_little_more_than_text():
    def seconds(pixels):
        start = time.thread_time()
        TOOLS("deskew").deskew(Scan(pixels))
        return time.thread_time() - start

    text, plate = np.tile(typeset(rows=14)[0], (4, 4)), np.tile(halftone((600, 800), 8, 45), (4, 4))
    assert min(seconds(plate) for _ in range(3)) < 4 * min(seconds(text) for _ in range(3))


@pytest.mark.parametrize("ground", ["plate", "graph paper"])
def test_the_skew_is_that_of_the_text_and_not_of_a_texture(ground):
    turn = cv2.getRotationMatrix2D((400, 300), 3, 1)
    page = cv2.warpAffine(typeset()[0], turn, (800, 1400), borderValue=255)
    if ground == "plate":
        page[650:] = halftone((750, 800), 8, 15)
    else:
        page = np.minimum(page, grid(page.shape, 20))
    assert TOOLS("deskew").deskew(Scan(page)) == pytest.approx(3, abs=0.3)


def test_a_screen_is_not_taken_for_skew():
    assert TOOLS("deskew").deskew(Scan(halftone((600, 600), 8, 15))) == 0


@pytest.mark.parametrize("method", SEGMENTERS)
def test_writing_on_graph_paper_is_kept(method):
    page, _ = typeset(rows=3, top=250)
    assert baselines(method, np.minimum(page, grid(page.shape, 20))) == pytest.approx([250, 286, 322], abs=5)


def test_writing_on_a_tint_is_found():
    page, _ = typeset(rows=3, top=250)
    page[(np.indices(page.shape) % 5 < 2).all(axis=0)] = 0
    assert baselines("parsenet", page) == pytest.approx([250, 286, 322], abs=6)


@pytest.mark.parametrize("zoom", [0.25, 0.4, 1, 3])
def test_dense_print_and_tables_of_figures_are_no_texture(zoom):
    table, random = Image.new("L", (1000, 1000), 255), np.random.default_rng(0)
    for row in range(0, 1000, 28):
        figures = " ".join(map(str, random.integers(1000, 9999, 16)))
        ImageDraw.Draw(table).text((0, row), figures, 0, ImageFont.load_default(26))
    for page in (np.array(table), typeset(((10, 490), (510, 990)), rows=27, top=30, size=(1000, 1000))[0]):
        scan = Scan(cv2.resize(aged(page), None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA))
        assert descreened(scan) is scan


@pytest.mark.filterwarnings("error")
def test_a_narrow_texture_is_smoothed():
    grey, mask = np.tile(np.uint8([0, 255]), (60, 30)), np.zeros((60, 60), np.uint8)
    mask[:, 29:34] = 1
    assert np.abs(_smoothed(grey, mask, 2)[:, 29:34] - 127.5).max() < 40
