import numpy as np
import pytest
from shapely import LineString, Polygon, box

from ocrd_histclf.domain import Glyph, Line, Page, Reading, Region, Stamp, Word
from ocrd_histclf.domain.geometry import rectangle
from ocrd_histclf.geometry.polygons import clip_page, repair


def assert_inside(points, parent):
    assert np.array_equal(points, np.rint(points))
    assert Polygon(points).is_valid
    assert Polygon(points).within(parent)
    assert len(points) >= 4
    assert Polygon(points).simplify(1).within(parent.simplify(1).buffer(1.5))
    return Polygon(points)


@pytest.mark.parametrize("seed", range(6))
def test_any_points_become_valid_or_are_named(seed):
    rng = np.random.default_rng(seed)

    def points():
        return rng.uniform(-20, 100, 2) + rng.uniform(0, rng.choice([0.5, 5, 90]), (rng.integers(0, 9), 2))

    def line(name):
        words = tuple(Word("w", points(), glyphs=(Glyph("w", points()),)) for _ in range(2))
        return Line(name, points(), points(), reading=Reading("w w", words=words))

    regions = tuple(Region(f"r{n}", points(), lines=(line(f"r{n}a"), line(f"r{n}b"))) for n in range(25))
    given = Page("p", 120, 90, regions=regions, stamps=(Stamp("s", rectangle(-5, -5, 30.5, 30)),))
    page = clip_page(given)
    assert_inside(page.stamps[0].outline, box(0, 0, 119, 89))
    for region in page.regions:
        area = assert_inside(region.outline, box(0, 0, 119, 89))
        for kept in region.lines:
            outline = assert_inside(kept.outline, area)
            assert kept.baseline is None or outline.covers(LineString(kept.baseline))
            assert len(kept.reading.words) == 2
            for word in kept.reading.words:
                assert_inside(word.glyphs[0].outline, assert_inside(word.outline, outline))
    for lost in {line.id for line in given.lines} - {line.id for line in page.lines}:
        assert any(f"line {lost} " in warning for warning in page.warnings)


def test_sound_outlines_keep_their_points():
    line = Line("l", rectangle(10, 10, 90, 30), np.float32([(10, 25), (90, 26)]))
    page = clip_page(Page("p", 100, 100, regions=(Region("r", rectangle(10, 10, 90, 90), lines=(line,)),)))
    assert page.lines[0].outline.tolist() == line.outline.tolist()
    assert page.lines[0].baseline.tolist() == line.baseline.tolist()
    assert not page.warnings


def test_a_bow_tie_keeps_both_halves():
    assert Polygon(repair(np.float32([(0, 0), (80, 20), (80, 0), (0, 20)]), rectangle(0, 0, 99, 99))).area == 1600


def test_a_baseline_under_its_outline_is_drawn_into_it():
    line = Line("l", rectangle(10, 10, 90, 30), np.float32([(5, 33), (95, 33)]))
    baseline = clip_page(Page("p", 100, 100, regions=(Region("r", line.outline, lines=(line,)),))).lines[0].baseline
    assert baseline[-1, 0] - baseline[0, 0] > 74
    assert baseline[:, 1].min() >= 28


def test_a_line_outside_its_region_is_kept():
    region = Region("r", rectangle(0, 0, 20, 20), lines=(Line("l", rectangle(30, 30, 90, 50)),))
    assert Polygon(clip_page(Page("p", 100, 100, regions=(region,))).lines[0].outline).area == 1200


def test_words_cut_from_a_ragged_line_pass_ocrd_validation():
    rng, xs = np.random.default_rng(0), np.arange(10, 990, 3)
    top, bottom = (np.column_stack([xs, y + rng.integers(-2, 3, len(xs))]) for y in (20, 50))
    words = tuple(Word("w", rectangle(x, 0, x + 25, 70)) for x in range(10, 960, 7))
    line = Line("l", np.float32([*top, *bottom[::-1]]), words=words)
    (settled,) = clip_page(Page("p", 999, 99, regions=(Region("r", rectangle(0, 0, 998, 98), lines=(line,)),))).lines
    for word in settled.words:
        assert 500 < assert_inside(word.outline, Polygon(settled.outline)).area < 900


@pytest.mark.parametrize("seed", range(3))
def test_upright_words_and_their_glyphs_stay_inside_any_line(seed):
    rng = np.random.default_rng(seed)

    def line(name):
        angles = np.sort(rng.uniform(0, 2 * np.pi, rng.integers(3, 30)))
        star = 50 + rng.uniform(2, 45, (len(angles), 1)) * np.column_stack([np.cos(angles), np.sin(angles)])
        boxes = (rectangle(*corner, *corner + rng.integers(0, 40, 2)) for corner in rng.integers(20, 60, (8, 2)))
        return Line(name, star, words=tuple(Word("", box, glyphs=(Glyph("", box),)) for box in boxes))

    region = Region("r", rectangle(0, 0, 99, 99), lines=tuple(line(f"l{n}") for n in range(20)))
    for settled in clip_page(Page("p", 100, 100, regions=(region,))).lines:
        for word in settled.words:
            assert_inside(word.glyphs[0].outline, assert_inside(word.outline, Polygon(settled.outline)))
