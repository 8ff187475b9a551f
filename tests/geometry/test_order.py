import random

import cv2
import numpy as np
import pytest
from shapely import Polygon, box

from ocrd_histclf.domain import Line, Region
from ocrd_histclf.domain.geometry import bounds, moved, rectangle
from ocrd_histclf.geometry.reading_order import arrange, distribute


def column(left, top, count, width=300):
    return [rectangle(left, top + 30 * n, left + width, top + 30 * n + 26) for n in range(count)]


LAYOUTS = {
    "two columns under a heading": [*column(100, 0, 1, 420), *column(0, 30, 9), *column(310, 30, 9)],
    "level gaps": [
        *column(100, 0, 1, 420),
        *(*column(0, 40, 4), *column(0, 260, 4)),
        *(*column(320, 40, 4), *column(320, 260, 4)),
    ],
    "a heading between columns": [
        *(*column(0, 0, 4), *column(320, 0, 4), *column(100, 130, 1, 420)),
        *(*column(0, 170, 4), *column(320, 170, 4)),
    ],
    "a date at the top right": [*column(400, 0, 1, 200), *column(0, 100, 1, 200), *column(0, 200, 5, 600)],
    "a catchword": [*column(0, 0, 6), *column(250, 180, 1, 50)],
    "an opening": [*column(130, 0, 1, 40), *column(0, 90, 6), *column(530, 0, 1, 40), *column(400, 90, 6)],
}


@pytest.mark.parametrize("degrees", [0, 4, -7])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_lines_come_in_reading_order(layout, degrees):
    lines = [Line("", outline, confidence=n) for n, outline in enumerate(LAYOUTS[layout])]
    random.Random(0).shuffle(lines)
    regions = arrange(moved(tuple(lines), cv2.getRotationMatrix2D((0, 0), degrees, 1)))
    assert [line.confidence for region in regions for line in region.lines] == list(range(len(lines)))


def test_columns_become_regions_and_pictures_take_their_place():
    lines = [Line("", outline) for outline in (*column(0, 0, 5), *column(320, 200, 3))]
    regions = arrange(lines, [Region("", rectangle(320, 0, 620, 180), "image")])
    assert [(r.id, r.kind, len(r.lines)) for r in regions] == [("r1", "text", 5), ("r2", "image", 0), ("r3", "text", 3)]


def test_blocks_that_no_cut_parts_are_all_ordered():
    wheel = [rectangle(0, 0, 200, 90), rectangle(210, 0, 300, 200), rectangle(0, 100, 90, 300)]
    blocks = [Region("", outline, "image") for outline in (*wheel, rectangle(100, 210, 300, 300))]
    assert [region.outline[0].tolist() for region in arrange([], blocks)] == [[0, 0], [0, 100], [210, 0], [100, 210]]
    assert arrange([]) == ()


def test_given_regions_cut_lines_and_keep_their_order():
    regions = (
        Region("right", rectangle(160, 0, 310, 57)),
        Region("left", rectangle(0, 0, 150, 100)),
        Region("picture", rectangle(0, 0, 400, 400), "image"),
    )
    right, left, picture = distribute([Line("", outline) for outline in column(0, 0, 3)], regions)
    assert [bounds(line.outline) for line in right.lines] == [(160, 0, 300, 26), (160, 30, 300, 56)]
    assert [line.id for line in left.lines] == ["left_l1", "left_l2", "left_l3"]
    assert picture is regions[2]


def test_overlapping_regions_do_not_both_get_a_line():
    regions = Region("all", rectangle(0, 0, 400, 400)), Region("first", rectangle(0, 0, 300, 28))
    lines = [Line("", outline) for outline in column(0, 0, 3)]
    assert [len(region.lines) for region in distribute(lines, regions)] == [2, 1]


def test_a_table_is_read_by_rows():
    lines = [Line("", outline) for outline in (*column(0, 0, 2), *column(320, 0, 2))]
    (table,) = distribute(lines, [Region("t", rectangle(0, 0, 700, 100), "table")])
    assert np.array([line.outline.min(axis=0) for line in table.lines]).tolist() == [
        [0, 0],
        [320, 0],
        [0, 30],
        [320, 30],
    ]


def test_a_region_holds_its_lines_and_steps_around_a_picture():
    outlines = [*column(0, 0, 3), *column(200, 90, 5, 100)]
    (region,) = arrange([Line("", outline) for outline in outlines])
    assert all(Polygon(region.outline).contains(Polygon(outline)) for outline in outlines)
    assert not Polygon(region.outline).intersects(box(0, 92, 195, 240))
    assert len(region.outline) == 6
