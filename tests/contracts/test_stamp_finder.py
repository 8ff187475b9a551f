import numpy as np

from ocrd_histclf.api import StampFinder
from ocrd_histclf.domain.geometry import bounds

STAGE = "stamps"


def test_it_finds_a_clear_stamp_and_nothing_else(method, example):
    assert isinstance(method, StampFinder)
    [stamp] = method.find_stamps(example)
    assert np.abs(np.subtract(bounds(stamp.outline), (628, 1486, 958, 1692))).max() < 30
    assert stamp.shape in ("ellipse", "other") and stamp.colour in ("violet", "")  # the second of each says nothing
    assert 0 < stamp.confidence <= 1


def test_an_odd_image_has_no_stamp(method, odd):
    assert not method.find_stamps(odd)
