import numpy as np
from PIL import Image

from ocrd_histclf.api import Deskewer
from ocrd_histclf.domain import Scan

STAGE = "deskew"


def test_the_angle_is_the_clockwise_turn_that_puts_the_page_upright(method, example):
    assert isinstance(method, Deskewer)
    leaning = Image.fromarray(example.grey).rotate(3, Image.Resampling.BILINEAR, fillcolor=220)
    assert abs(method.deskew(Scan(np.asarray(leaning))) - 3.2) < 0.3


def test_a_blank_page_is_left_alone(method, blank):
    assert method.deskew(blank) == 0


def test_any_image_gives_an_angle(method, odd):
    assert -180 < method.deskew(odd) <= 180
