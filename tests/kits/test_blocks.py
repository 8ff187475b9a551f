import cv2
import numpy as np
import pytest

from ocrd_histclf.domain import Scan
from ocrd_histclf.kits.blocks import FEATURES, block_features, fill_runs, find_blocks
from ocrd_histclf.kits.ink import find_ink
from ocrd_histclf.kits.projections import character_spans, line_spans, spans, valleys
from typeset import aged, typeset

PAGE, LINES = typeset(rows=5)


def test_only_short_runs_between_ink_are_filled():
    row = np.uint8([[0, 1, 0, 0, 1, 0, 0, 0, 1, 0]])
    assert fill_runs(row, across=3).tolist() == [[0, 1, 1, 1, 1, 0, 0, 0, 1, 0]]
    assert fill_runs(row.T.copy(), down=3).T.tolist() == fill_runs(row, across=3).tolist()


@pytest.mark.parametrize("scale", [1, 3])
def test_blocks_and_their_features_do_not_depend_on_resolution(scale):
    page = PAGE.copy()
    page[400:404, 60:740] = 0
    ink = find_ink(Scan(aged(cv2.resize(page, None, fx=scale, fy=scale))))
    assert ink.components.writing_size == pytest.approx(12, abs=2)
    blocks = find_blocks(ink, leading=2)
    assert blocks.boxes / ink.scale / scale == pytest.approx(np.array([(60, 60, 740, 230), (60, 400, 740, 404)]), abs=6)
    text, rule = (dict(zip(FEATURES, row, strict=True)) for row in block_features(ink, blocks))
    assert text["letters"] > 0.9 and text["largest_part"] < 0.1 and text["ink"] < 0.3
    assert (rule["letters"], rule["largest_part"]) == (0, 1) and rule["run_across"] > 3


def test_a_blank_page_has_no_blocks():
    ink = find_ink(Scan(aged(np.full_like(PAGE, 255))))
    assert block_features(ink, find_blocks(ink)).shape == (0, len(FEATURES))


def test_spans_and_valleys():
    assert spans(np.array([0, 1, 1, 0, 1, 0, 0, 1])) == [(1, 3), (4, 5), (7, 8)]
    assert spans(np.array([0, 1, 1, 0, 1, 0, 0, 1]), least_gap=2) == [(1, 5), (7, 8)]
    assert valleys(np.array([0, 9, 7, 9, 2, 1, 3, 5, 0]), 0.5) == [5]


def test_lines_that_touch_and_letters_that_touch_are_parted():
    mask = np.uint8(PAGE < 128)
    mask[70:220, 300:302] = 1
    assert [start < y <= stop for (start, stop), (_, y, *_) in zip(line_spans(mask, 14), LINES, strict=True)] == [
        True
    ] * 5
    letters = np.ones((10, 21), np.uint8)
    letters[1:, 10] = 0
    assert character_spans(letters) == [(0, 10), (10, 21)]
