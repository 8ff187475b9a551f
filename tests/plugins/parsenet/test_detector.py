import subprocess
import sys

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from histclf_plugins.parsenet import pyramid
from histclf_plugins.parsenet.candidates import Candidate
from histclf_plugins.parsenet.ends import with_last_letters
from histclf_plugins.parsenet.facing_page import cut_at_fold
from histclf_plugins.parsenet.gutters import split_at_gutters
from histclf_plugins.parsenet.ornaments import without_ornaments
from histclf_plugins.parsenet.refine import joined
from ocrd_histclf.api import InputError
from ocrd_histclf.domain import Scan
from ocrd_histclf.domain.geometry import bounds, moved, thickness
from ocrd_histclf.imaging.read import read_scan
from ocrd_histclf.pipeline import stages
from ocrd_histclf.registry import Choice, Toolbox
from typeset import PITCH, aged, typeset

TOOLS = Toolbox()


def lines_of(pixels, **parameters):
    regions = TOOLS("segment", Choice("parsenet", parameters=parameters)).segment(Scan(np.ascontiguousarray(pixels)))
    return tuple(line for region in regions for line in region.lines)


def assert_found(lines, expected):
    assert len(lines) == len(expected)
    for line, (left, baseline, right, _) in zip(lines, expected, strict=True):
        assert np.abs(line.baseline[[0, -1], 0] - (left, right)).max() < 22
        assert np.abs(line.baseline[:, 1] - baseline).max() < 7
        assert 18 < thickness(line.outline) < 1.1 * PITCH
        assert 0.5 < line.confidence <= 1


@pytest.mark.parametrize("zoom", [0.35, 1, 4])
def test_close_columns_are_kept_apart_at_any_resolution(zoom):
    page, expected = typeset(((50, 440), (466, 850)), size=(900, 600))
    pixels = cv2.resize(aged(page), None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    assert_found(moved(lines_of(pixels), np.eye(3) / zoom), expected)


@pytest.mark.parametrize("degrees", [-12, 5])
def test_a_tilted_page_keeps_its_lines_and_their_order(degrees):
    page, expected = typeset(((150, 540), (580, 950)), top=200, size=(1100, 800))
    turn = cv2.getRotationMatrix2D((550, 400), degrees, 1)
    lines = lines_of(aged(cv2.warpAffine(page, turn, (1100, 800), borderValue=255)))
    assert_found(moved(lines, cv2.invertAffineTransform(turn)), expected)


def test_white_writing_on_black_film():
    page, expected = typeset()
    assert_found(lines_of(255 - aged(page)), expected)


@pytest.mark.parametrize(("quarters", "back"), [(1, [[0, -1, 800], [1, 0, 0]]), (-1, [[0, 1, 0], [-1, 0, 600]])])
def test_sideways_writing_has_baselines_in_its_own_direction(quarters, back):
    page, expected = typeset()
    turned = np.rot90(aged(page), quarters)
    assert_found(moved(lines_of(turned), np.array(back)), expected)
    assert lines_of(turned, sideways=False) == ()


def drawn(text, size, shape):
    sheet = Image.new("L", shape[::-1], 255)
    ImageDraw.Draw(sheet).text((shape[1] / 2, shape[0] / 2), text, 0, ImageFont.load_default(size), "mm")
    return np.array(sheet)


@pytest.mark.parametrize(("text", "size"), [("Entered in the great book of the council", 20), ("Paid in full", 30)])
def test_marginal_notes_are_whole_in_both_directions(text, size):
    page, expected = typeset(((130, 770),), top=120, rows=7, size=(900, 600))
    note = drawn(text, size, (44, 500))
    page[50:550, 40:84], page[50:550, 816:860] = np.rot90(note), np.rot90(note, -1)
    up, *body, down = sorted(lines_of(aged(page)), key=lambda line: line.outline[:, 0].mean())
    half = ImageFont.load_default(size).getlength(text) / 2
    assert len(body) == len(expected)
    assert up.baseline[[0, -1], 1] == pytest.approx([300 + half, 300 - half], abs=15)
    assert down.baseline[[0, -1], 1] == pytest.approx([300 - half, 300 + half], abs=15)


def test_the_lettering_of_a_colour_target_is_no_note():
    page, expected = typeset(((130, 770),), top=120, rows=7, size=(900, 600))
    page[:, 800:880] = np.rot90(drawn("Blue    Cyan    Green    Yellow    Red", 20, (80, 600))) // 2
    assert len(lines_of(aged(page))) == len(expected)


@pytest.mark.parametrize(("ground", "notes"), [(255, 1), (0, 0)], ids=["on the leaf", "beside it"])
def test_the_lettering_of_a_ruler_is_no_note(ground, notes):
    page, expected = typeset(((60, 680),), top=120, rows=9, size=(900, 600))
    page[:, 740:] = ground
    page[50:550, 810:854] = np.rot90(drawn("Made in England from boxwood and brass", 22, (44, 500)))
    assert len(lines_of(aged(page))) == len(expected) + notes


@pytest.mark.parametrize(("figure", "x", "y"), [("7", 400, 520), ("1", 730, 45), ("4", 70, 45), (None, 400, 520)])
def test_a_lone_page_number_is_a_line_and_a_blot_is_not(figure, x, y):
    page, expected = typeset(top=130, rows=8)
    if figure:
        page[y - 20 : y + 20, x - 20 : x + 20] = drawn(figure, 26, (40, 40))
    else:
        cv2.circle(page, (x, y), 8, 0, -1)
    lines = lines_of(aged(page))
    assert len(lines) == len(expected) + bool(figure)
    assert any(cv2.pointPolygonTest(line.outline, (x, y), False) > 0 for line in lines) == bool(figure)


def test_a_white_line_on_a_black_band_is_read():
    page, expected = typeset(rows=7, size=(800, 400))
    page[198:234, 40:760] = 255 - page[198:234, 40:760]
    scan = Scan(aged(page))
    found = stages.segment(TOOLS("segment"), scan, stages.empty_page("p", scan))
    [read] = stages.recognize(TOOLS("recognize"), [(scan, found)])
    assert read.lines[4].reading.text.lower().split() == expected[4][3]


def test_a_headline_five_times_the_text_is_one_line():
    page, expected = typeset(((60, 1240),), top=330, size=(1300, 800))
    title, _ = typeset(((10, 230),), rows=1, top=35, size=(240, 50), seed=3)
    page[20:270, 50:1250] = cv2.resize(title, (1200, 250), interpolation=cv2.INTER_CUBIC)
    headline, *rest = lines_of(aged(page))
    assert np.ptp(headline.outline[:, 0]) > 1050
    assert thickness(headline.outline) > 80
    assert_found(rest, expected)


def test_show_through_is_not_writing():
    faint = aged(cv2.GaussianBlur(typeset()[0], (0, 0), 1.2), paper=215, ink=180)
    assert len(lines_of(faint)) == 12
    assert lines_of(faint[:, ::-1]) == ()


def test_stumps_of_the_facing_page_are_kept_only_on_request():
    page, expected = typeset(((-400, 90), (220, 900)), size=(980, 600))
    assert_found(lines_of(aged(page)), expected[12:])
    assert len(lines_of(aged(page), facing_page=True)) > 20


def test_a_broad_strip_of_the_facing_page_is_left_out():
    page, expected = typeset(((-400, 210), (330, 920)), size=(980, 600))
    assert_found(lines_of(aged(page)), expected[12:])


def test_a_narrow_first_column_is_kept_in_an_image_cropped_to_its_text():
    page, expected = typeset(((2, 210), (330, 978)), size=(980, 600))
    assert len(lines_of(aged(page))) == len(expected)


@pytest.mark.parametrize(("middle", "is_kept"), [(")o(", False), ("(47)", True)])
def test_flowers_at_the_head_are_a_line_only_around_a_page_number(middle, is_kept):
    grey, flower = drawn(middle, 20, (60, 200)), np.random.default_rng(0).choice([0, 255], (6, 12)).astype(np.uint8)
    grey[21:39, 30:66] = np.kron(flower, np.ones((3, 3), np.uint8))
    grey[21:39, 134:170] = grey[21:39, 65:29:-1]
    assert len(without_ornaments([level(36, 166, 30, 20.0)], grey)) == is_kept


@pytest.mark.parametrize("text", ["XIX", "-  88  -", "(   101   )", "PREFACE"])
def test_a_symmetrical_head_is_no_ornament(text):
    page, _ = typeset(top=130, rows=8)
    page[40:80, 250:550] = drawn(text, 28, (40, 300))
    assert any(line.outline[:, 1].max() < 90 for line in lines_of(aged(page)))


def level(left, right, y, size=16.0):
    x = np.arange(left, right, 2.0)
    return Candidate(x, *(np.full(len(x), value) for value in (y, size / 2, size / 2, size / 4, size, 0.9)))


@pytest.mark.parametrize("is_right", [False, True])
@pytest.mark.parametrize(
    ("tone", "rows", "is_cut"), [(170, 8, True), (230, 8, False), (170, 2, False)], ids=["fold", "list", "two lines"]
)
def test_lines_that_run_over_the_fold_end_at_it(tone, rows, is_cut, is_right):
    grey, ys = np.full((300, 400), 230, np.uint8), 50 + 20 * np.arange(rows)
    grey[:, :20] = tone
    for y in ys:
        grey[y - 4 : y + 4, :20] = grey[y - 4 : y + 4, 28:300] = 40
    lines = [level(104, 396, y) if is_right else level(4, 296, y) for y in ys]
    for line, cut in zip(lines, cut_at_fold(lines, grey[:, ::-1] if is_right else grey), strict=True):
        near, far = 400 - np.flip(cut.span) if is_right else cut.span
        assert 18 <= near <= 28 if is_cut else cut is line
        assert far > 296


@pytest.mark.parametrize(("tone", "count"), [(230, 3), (150, 4)], ids=["blank", "ruled"])
def test_pieces_are_not_joined_across_a_rule(tone, count):
    grey, maps = np.full((120, 300), 230, np.uint8), np.full((len(pyramid.Map), 60, 150), -9, np.float32)
    grey[:, 149:151] = tone
    pieces = [level(20, 280, 36), level(20, 135, 60), level(165, 280, 60), level(20, 280, 84)]
    assert len(joined(pieces, maps, grey)) == count


@pytest.mark.parametrize(("last", "end"), [(98, 103), (110, 113)])
def test_a_word_that_runs_over_a_rule_keeps_its_last_letter(last, end):
    grey = np.full((60, 200), 230, np.uint8)
    grey[26:35, 20 : last + 1 : 2] = grey[:, 103] = 40
    [line] = with_last_letters([level(24, 100, 30)], grey)
    assert line.span[1] == pytest.approx(end, abs=2)


def test_an_image_cropped_to_its_text_loses_no_short_line():
    page, _ = typeset(((2, 798),), rows=6, top=30, size=(800, 230))
    page[110:148, 80:] = 255
    assert len(lines_of(aged(page))) == 6


def test_a_plate_is_a_picture(corpus):
    scan = read_scan(corpus / "sample/images/non-text-908b8064/non-text-908b8064-005.jpg")
    regions = TOOLS("segment").segment(scan)
    (picture,) = (region for region in regions if region.kind == "image")
    left, top, right, bottom = bounds(picture.outline)
    assert right - left > 0.4 * scan.width
    middles = [line.outline.mean(axis=0) for region in regions for line in region.lines]
    assert not any(left < x < right and top < y < 0.95 * bottom for x, y in middles)


@pytest.mark.parametrize("shape", [(1, 1), (67, 301), (333, 130)])
def test_tiles_fit_together(monkeypatch, shape):
    monkeypatch.setattr(pyramid, "TILE", 64)
    monkeypatch.setattr(pyramid, "MARGIN", 32)
    grey = np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)
    view = pyramid.predict(lambda image: [image[:, :, ::2, ::2].repeat(len(pyramid.Map), axis=1)], Scan(grey), 1.0)
    assert np.array_equal(np.rint(view.maps[-1] * 255), grey[::2, ::2])


def test_a_confidence_in_percent_is_refused():
    with pytest.raises(InputError, match="min_confidence"):
        lines_of(typeset()[0], min_confidence=80)


def test_finding_lines_needs_neither_shapely_nor_torch():
    code = "import sys, histclf_plugins.parsenet.inference; sys.exit(bool({'shapely', 'torch'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_small_print_under_a_headline_is_found_on_a_large_sheet():
    page, expected = typeset(rows=30, size=(800, 1200))
    title, _ = typeset(((10, 230),), rows=1, top=35, size=(240, 50), seed=3)
    sheet = np.full((5500, 4500), 255, np.uint8)
    sheet[:1200, :800] = page
    sheet[2000:2500, 1000:3400] = cv2.resize(title, (2400, 500), interpolation=cv2.INTER_CUBIC)
    assert len(lines_of(sheet)) == len(expected) + 1


def test_even_writing_takes_fewer_passes_and_the_quick_finder_shares_them(monkeypatch):
    scales, predict = [], pyramid.predict
    monkeypatch.setattr(
        pyramid, "predict", lambda network, scan, scale: scales.append(scale) or predict(network, scan, scale)
    )
    page, expected = typeset()
    scan, detector = Scan(aged(page)), TOOLS("segment")
    assert_found(tuple(line for region in detector.segment(scan) for line in region.lines), expected)
    assert len(detector.find_lines(scan)) == len(expected)
    assert len(scales) == len(set(scales)) <= 2


@pytest.mark.parametrize(("rows", "drift", "pieces"), [(8, 0, 16), (8, 2, 8), (14, 2, 28)])
def test_a_short_crooked_river_of_spaces_is_no_gutter(rows, drift, pieces):
    grey, x, candidates = np.full((400, 400), 255, np.uint8), np.arange(11.0, 390, 2), []
    for row in range(rows):
        y, gap = 30 + 20 * row, 180 + drift * row
        grey[y - 2 : y + 2, 10:gap] = grey[y - 2 : y + 2, gap + 10 : 390] = 0
        candidates.append(Candidate(x, *(np.full(len(x), float(value)) for value in (y, 8, 8, 4, 16, 1))))
    assert len(split_at_gutters(candidates, grey)) == pieces
