from collections import Counter

from ocrd_histclf.domain import Line
from ocrd_histclf.domain.geometry import rectangle
from ocrd_histclf.evaluation.segment import homes, line_counts, match, pieces, scores, summary

TRUE = [rectangle(0, y, 100, y + 10) for y in (0, 20, 40)]


def test_each_line_has_one_partner_and_it_is_the_best():
    found = [rectangle(0, 0, 60, 10), rectangle(0, 0, 90, 10), rectangle(0, 20, 49, 30), rectangle(0, 40, 50, 50)]
    assert match(TRUE, found) == {0: 1, 2: 3}
    assert scores(line_counts(TRUE, found)) == {"f1": 57.1, "precision": 50.0, "recall": 66.7, "order": 100.0}


def test_a_line_out_of_place_lowers_only_the_order():
    result = scores(line_counts(TRUE, [TRUE[2], *TRUE[:2]]))
    assert (result["f1"], result["order"]) == (100, 50)


def test_a_found_line_is_a_piece_of_the_true_line_that_it_overlaps_most():
    true = [Line(f"t{index}", outline) for index, outline in enumerate(TRUE)]
    boxes = {"right": (60, 0, 100, 10), "left": (0, 0, 50, 22), "stray": (0, 48, 100, 58), "last": (0, 27, 100, 50)}
    found = [Line(name, rectangle(*box)) for name, box in boxes.items()]
    assert homes(true, found) == {0: 0, 1: 0, 3: 2}
    assert [[line.id for line in own] for own in pieces(true, found)] == [["left", "right"], [], ["last"]]
    assert pieces(true, []) == [[], [], []]
    assert pieces([], found) == []


def test_empty_pages():
    assert [scores(line_counts(*pair))["f1"] for pair in (([], []), (TRUE, []), ([], TRUE))] == [100, 0, 0]


def test_a_long_document_weighs_no_more_than_a_short_one():
    pages = [("all", "long", Counter(true=900, found=900, matched=900)), ("all", "short", Counter(true=2))]
    assert summary(pages)["groups"]["all"]["f1"] == 50
    assert list(summary(pages)["documents"]) == ["short", "long"]
