from itertools import combinations

import cv2
import numpy as np
import pytest

from histclf_plugins.patches.sampling import choose_centres, cut, geometry_of, weight_of
from histclf_plugins.patches.tasks import Tasks
from ocrd_histclf.domain import Line, Scan
from ocrd_histclf.domain.geometry import rectangle


def lines(size, count=30):
    return [Line(str(k), rectangle(size, size * (k + 1), 30 * size, size * (k + 2))) for k in range(count)]


def test_patches_do_not_overlap():
    centres = choose_centres(geometry_of(lines(32)), (96, 192), 20)
    assert len(centres) == 20
    assert all(abs(a.x - b.x) >= 192 or abs(a.y - b.y) >= 96 for a, b in combinations(centres, 2))


def test_a_patch_shows_the_same_at_any_resolution():
    noise = cv2.GaussianBlur(np.random.default_rng(0).integers(0, 255, (1024, 1024), np.uint8), (0, 0), 3)
    small, large = (Scan(cv2.resize(noise, None, fx=f, fy=f)) for f in (1, 3))
    patches = [cut(scan, geometry_of(lines(size))[9].centre, (96, 192)) for scan, size in ((small, 32), (large, 96))]
    assert np.corrcoef(patches[0].ravel(), patches[1].ravel())[0, 1] > 0.97


def test_a_page_number_gives_no_vote_and_a_caption_a_small_one():
    assert weight_of(geometry_of([Line("n", rectangle(0, 0, 80, 30))])) == 0
    assert 0 < weight_of(geometry_of(lines(32, 1))) < 0.25
    assert weight_of(geometry_of(lines(32))) == 1


@pytest.mark.parametrize(("how", "expected"), [("all", 0.4395), ("confident", 0.795), ("best", 0.99)])
def test_aggregation(how, expected):
    probabilities = np.array([[0.99, 0.01], [0.6, 0.4], *[[0.4, 0.6]] * 18])
    probabilities[2:] += (0.00001, -0.00001)
    assert Tasks({"font": ["a", "b"]}).aggregate(np.log(probabilities), 1, how)[0] == pytest.approx(expected, abs=1e-3)
