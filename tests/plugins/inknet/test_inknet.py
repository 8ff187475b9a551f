import json

import cv2
import numpy as np
import pytest
from PIL import Image

from fakes import histclf
from histclf_plugins.inknet import inference
from ocrd_histclf.api import InputError
from ocrd_histclf.domain import Scan
from ocrd_histclf.evaluation.metrics import ink_scores
from ocrd_histclf.registry import Choice, Toolbox
from typeset import aged, typeset

PAGE, _ = typeset(rows=6)
PAGE = cv2.resize(PAGE, None, fx=1.5, fy=1.5, interpolation=cv2.INTER_CUBIC)
INK = PAGE < 128
TOOLS = Toolbox()


def binarize(pixels, **parameters):
    return TOOLS("binarize", Choice(parameters=parameters)).binarize(Scan(pixels))


def test_a_black_margin_and_show_through_are_not_ink():
    verso = cv2.GaussianBlur(np.roll(PAGE[:, ::-1], 40, axis=0), (0, 0), 1.8) / 255
    page = np.uint8(aged(PAGE) * (0.55 + 0.45 * verso))
    page[:, :60] = page[-90:] = 12
    ink = binarize(page)
    assert ink_scores(ink, INK)["f"] > 88
    assert ink[:, :70].mean() < 0.005 and ink[-100:].mean() < 0.005


@pytest.mark.parametrize(("paper", "ink"), [(235, 200), (90, 30), (255, 0)])
def test_faint_dark_and_clean_pages_need_no_settings(paper, ink):
    assert ink_scores(binarize(aged(PAGE, paper, ink, grain=1)), INK)["f"] > 88


def test_grainy_paper_stays_white_and_a_bitonal_page_stays_as_it_is():
    assert not binarize(aged(np.full_like(PAGE, 255), grain=4)).any()
    assert np.array_equal(binarize(np.uint8(~INK * 255)), INK)


def test_tiles_leave_no_seams(monkeypatch):
    whole = binarize(aged(PAGE))
    monkeypatch.setattr(inference, "TILE", 400)
    assert ink_scores(binarize(aged(PAGE)), whole)["f"] > 99


def test_a_higher_threshold_gives_less_ink():
    assert binarize(aged(PAGE), threshold=0.9).sum() < binarize(aged(PAGE), threshold=0.1).sum()
    with pytest.raises(InputError, match=r"threshold: .* less than 1"):
        binarize(PAGE, threshold=128)


def test_training_on_own_masks_teaches_their_convention(tmp_path):
    pytest.importorskip("torch")
    data, model = tmp_path / "data", tmp_path / "model"
    data.mkdir()
    for seed in range(2):
        page, _ = typeset(((10, 380),), rows=8, top=30, size=(390, 300), seed=seed)
        Image.fromarray(aged(page)).save(data / f"{seed}.png")
        Image.fromarray(cv2.erode(page, np.ones((3, 3))) > 127).save(data / f"{seed}_gt.png")

    def f_measure(*options):
        return np.mean([*json.loads(histclf("evaluate", "binarize", data, "-j", 1, *options).stdout)["pages"].values()])

    options = "--from", "default", "--steps", 30, "-P", "crop", 128, "-j", 1
    assert histclf("train", "binarize", data, "-o", model, *options).exit_code == 0
    assert f_measure("--model", model) > f_measure() + 2
