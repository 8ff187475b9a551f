"""`rlsa` and `projection` share their way from spines to lines, so they are tested together."""

import cv2
import numpy as np
import pytest

from histclf_plugins.classical_layout.rlsa import Rlsa
from ocrd_histclf.api import Options
from ocrd_histclf.datasets.ground_truth import find_truth
from ocrd_histclf.domain import Region, Scan
from ocrd_histclf.domain.geometry import bounds, rectangle
from ocrd_histclf.evaluation.segment import line_counts, scores
from ocrd_histclf.formats.layout import read_layout
from ocrd_histclf.imaging.read import read_scan
from ocrd_histclf.kits.blocks import FEATURES
from ocrd_histclf.pipeline import stages
from ocrd_histclf.registry import Choice, Toolbox
from typeset import FONT, aged, typeset

COLUMNS, LINES = typeset(((60, 660), (690, 1290)), rows=14, size=(1350, 900))


@pytest.fixture(params=["rlsa", "projection"])
def segment(request):
    def run(pixels, regions=(), **parameters):
        return Toolbox()("segment", Choice(request.param, parameters=parameters)).segment(Scan(pixels), regions)

    return run


def lines_of(regions):
    return [line for region in regions for line in region.lines]


@pytest.mark.parametrize("degrees", [0, 4])
def test_baselines_of_two_close_columns_come_in_order_and_in_the_scans_pixels(segment, degrees):
    matrix = cv2.getRotationMatrix2D((675, 450), degrees, 1)
    found = lines_of(segment(aged(cv2.warpAffine(COLUMNS, matrix, (1350, 900), borderValue=255))))
    assert len(found) == len(LINES)
    for line, (left, baseline, right, _) in zip(found, LINES, strict=True):
        ends = np.array([(left, baseline, 1), (right, baseline, 1)]) @ matrix.T
        assert np.abs(line.baseline[[0, -1]] - ends).max() < 5


def test_a_picture_a_rule_and_a_black_border_are_not_text(segment):
    page = COLUMNS.copy()
    hatching = cv2.GaussianBlur(np.random.default_rng(0).random((200, 400)), (0, 0), 1.5) > 0.51
    page[640:840, 200:600], page[590:593, 60:1290], page[:, :25] = hatching * 255, 0, 0
    regions = segment(aged(page))
    assert len(lines_of(regions)) == len(LINES)
    others = {region.kind: bounds(region.outline) for region in regions if region.kind != "text"}
    assert others["image"] == pytest.approx((200, 640, 600, 840), abs=8)
    assert others["separator"] == pytest.approx((60, 590, 1290, 593), abs=8)


def test_words_and_characters_are_cut(segment):
    found = lines_of(segment(aged(COLUMNS), level="glyph"))
    assert [len(line.words) for line in found] == [len(words) for *_, words in LINES]
    pairs = [
        pair for line, (*_, words) in zip(found, LINES, strict=True) for pair in zip(line.words, words, strict=True)
    ]
    assert all(abs(np.ptp(word.outline[:, 0]) - FONT.getlength(text)) < 8 for word, text in pairs)
    assert np.mean([len(word.glyphs) == len(text) for word, text in pairs]) > 0.6


def test_a_line_cut_by_a_given_region_keeps_only_its_own_words(segment):
    (region,) = segment(aged(COLUMNS), [Region("half", rectangle(40, 40, 360, 580))], level="word")
    assert len(region.lines) == 14
    assert all(line.words and line.words[-1].outline[:, 0].mean() <= 360 for line in region.lines)


@pytest.mark.parametrize("method", ["rlsa", "projection"])
def test_real_prints_are_segmented_well(corpus, method):
    segmenter, results = Toolbox()("segment", Choice(method)), []
    for item in find_truth(corpus / "sample"):
        if item.row["group"] in ("blackletter", "roman") and item.row["complete"] == "1":
            scan = read_scan(item.image)
            pages = read_layout(item.truth), stages.segment(segmenter, scan, stages.empty_page("p", scan))
            results.append(scores(line_counts(*([line.outline for line in page.lines] for page in pages)))["f1"])
    assert np.mean(results) > 82


def test_a_block_model_keeps_what_it_calls_a_picture_out_of_the_lines():
    segmenter = Rlsa(Options(Toolbox()))
    segmenter.kinds = lambda features: ["image" if x > 0.5 else "text" for x in features[:, FEATURES.index("x")]]
    page, _ = typeset(((60, 460), (890, 1290)), rows=5, size=(1350, 400))
    regions = segmenter.segment(Scan(aged(page)))
    assert [line.outline[:, 0].max() < 500 for line in lines_of(regions)] == [True] * 5
    assert min(bounds(region.outline)[0] for region in regions if region.kind == "image") > 850
