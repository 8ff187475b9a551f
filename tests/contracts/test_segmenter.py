import shapely

from ocrd_histclf.api import Segmenter
from ocrd_histclf.domain import Page, Region
from ocrd_histclf.domain.geometry import bounds, rectangle
from ocrd_histclf.pipeline import stages

STAGE = "segment"


def assert_sound(page):
    ids = [part.id for part in (*page.regions, *page.lines)]
    assert len(ids) == len(set(ids))
    for region in page.regions:
        outline = shapely.Polygon(region.outline)
        assert outline.is_valid and shapely.box(0, 0, page.width, page.height).covers(outline)
        assert all(outline.covers(shapely.Polygon(line.outline)) for line in region.lines)


def test_the_lines_of_a_column_come_from_top_to_bottom(method, example):
    assert isinstance(method, Segmenter)
    page = stages.segment(method, example, stages.empty_page("p", example))
    assert_sound(page)
    heights = [line.baseline[:, 1].mean() for line in page.lines if 360 < line.outline[:, 1].mean() < 1400]
    assert len(heights) == 22
    assert all(abs(height - (395 + 47 * number)) < 12 for number, height in enumerate(heights))


def test_given_regions_are_kept_and_filled(method, example):
    given = Region("theirs", rectangle(130, 355, 1030, 692)), Region("plate", rectangle(130, 800, 1030, 1000), "image")
    page = stages.segment(method, example, Page("p", example.width, example.height, regions=given))
    assert_sound(page)
    assert [(r.id, r.kind, len(r.lines)) for r in page.regions] == [("theirs", "text", 7), ("plate", "image", 0)]
    assert [bounds(region.outline) for region in page.regions] == [bounds(region.outline) for region in given]


def test_a_blank_page_has_no_lines(method, blank):
    assert not [line for region in method.segment(blank) for line in region.lines]


def test_any_image_gives_a_sound_page(method, odd):
    assert_sound(stages.segment(method, odd, stages.empty_page("p", odd)))
