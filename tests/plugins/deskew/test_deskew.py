from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from fakes import histclf
from ocrd_histclf.domain import Scan
from ocrd_histclf.imaging.read import read_scan
from ocrd_histclf.registry import Choice, Toolbox
from typeset import aged, typeset

EXAMPLE = read_scan(Path(__file__).parents[3] / "examples" / "page.jpg").grey
TOOLS = Toolbox()


def angle(pixels, **choice):
    return TOOLS("deskew", Choice(**choice)).deskew(Scan(np.ascontiguousarray(pixels)))


def turned(pixels, degrees):
    """Counter-clockwise, so that the same angle clockwise undoes it."""
    return np.asarray(Image.fromarray(pixels).rotate(degrees, Image.Resampling.BILINEAR, expand=True, fillcolor=215))


@pytest.mark.parametrize("degrees", [-14, -0.7, 4, 90, 93, -90, -85, 177, -177])
def test_the_turn_of_a_page_is_found(degrees):
    assert angle(turned(EXAMPLE, degrees)) - angle(EXAMPLE) == pytest.approx(degrees, abs=0.25)


def test_columns_whose_lines_are_not_level_with_each_other_are_not_tilted():
    left, right = (typeset((span,), top=top, size=(1200, 600))[0] for span, top in (((40, 580), 80), ((620, 1160), 92)))
    assert abs(angle(aged(left & right), method="profile")) < 0.2


@pytest.mark.parametrize("blur", [1, 3, 8])
def test_a_texture_is_left_alone(blur):
    noise = cv2.GaussianBlur(np.random.default_rng(blur).random((900, 700), np.float32), (0, 0), blur)
    assert angle(cv2.normalize(noise, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)) == 0


def test_no_upright_scan_is_turned_and_most_inverted_ones_are(corpus):
    pages = [read_scan(min(folder.iterdir()), grey=True).grey for folder in (corpus / "sample" / "images").iterdir()]
    assert max(abs(angle(page)) for page in pages) < 6
    assert sum(abs(angle(page[::-1, ::-1])) > 176 for page in pages) >= len(pages) - 2


def test_training_learns_which_way_up_the_pages_are(tmp_path):
    """The example is upside down, so the new model must contradict the shipped one."""
    pytest.importorskip("torch")
    Image.fromarray(np.rot90(EXAMPLE, 2)).save(tmp_path / "page.png")
    options = "--from", "default", "--steps", 60, "-P", "batch", 16, "-P", "rate", 0.02, "-j", 1
    assert histclf("train", "deskew", tmp_path, "-o", tmp_path / "model", *options).exit_code == 0
    assert angle(np.rot90(EXAMPLE), model=tmp_path / "model") == pytest.approx(-90, abs=1)
