import sys

import numpy as np
import pytest

from histclf_plugins.thresholds import SUMMARIES, histogram
from ocrd_histclf.api import InputError
from ocrd_histclf.domain import Scan
from ocrd_histclf.evaluation.metrics import ink_scores
from ocrd_histclf.registry import Choice, Toolbox
from typeset import aged, typeset

Binarization = pytest.importorskip("doxapy").Binarization
PAGE, _ = typeset(rows=6, size=(800, 320))
INK = PAGE < 128


def binarize(pixels, method="otsu", **parameters):
    return Toolbox()("binarize", Choice(method, parameters=parameters)).binarize(Scan(pixels))


@pytest.mark.parametrize("method", SUMMARIES)
def test_each_method_finds_clear_ink_and_leaves_grainy_paper_and_bitonal_pages_alone(method):
    assert ink_scores(binarize(aged(PAGE), method), INK)["f"] > 70
    assert not binarize(aged(np.full_like(PAGE, 255), grain=6), method).any()
    assert np.array_equal(binarize(np.uint8(~INK * 255), method), INK)


def test_without_doxapy_the_local_methods_say_so_and_the_others_work(monkeypatch):
    monkeypatch.setitem(sys.modules, "doxapy", None)
    assert binarize(aged(PAGE), "otsu").any()
    for method in ("sauvola", "gatos"):
        with pytest.raises(InputError, match="pip install doxapy"):
            binarize(aged(PAGE), method)


def test_kapur_maximises_the_sum_of_the_entropies():
    grey = aged(PAGE, grain=12)
    counts = np.bincount(grey.ravel(), minlength=256)

    def entropy(part):
        shares = part[part > 0] / part.sum()
        return -(shares * np.log(shares)).sum()

    levels = range(grey.min(), grey.max())
    assert histogram.kapur(grey) == max(levels, key=lambda t: entropy(counts[: t + 1]) + entropy(counts[t + 1 :]))


def test_sauvola_equals_doxapy_also_on_a_view_into_a_larger_image():
    view = aged(PAGE)[10:, 30:500]
    expected = view.copy()
    Binarization.update_to_binary(Binarization.SAUVOLA, expected, {"window": 31, "k": 0.3})
    assert np.array_equal(binarize(view, "sauvola", window="31", k="0.3"), expected == 0)


def test_flattening_and_local_thresholds_survive_a_shadow_that_defeats_otsu():
    shaded = np.uint8(aged(PAGE) * np.linspace(0.4, 1, PAGE.shape[1]))
    assert ink_scores(binarize(shaded), INK)["f"] < 50
    assert ink_scores(binarize(shaded, contrast="flatten"), INK)["f"] > 90
    assert ink_scores(binarize(shaded, "sauvola"), INK)["f"] > 85


@pytest.mark.parametrize("contrast", ["stretch", "clahe"])
def test_contrast_normalisation_brings_faint_ink_up_to_a_local_threshold(contrast):
    faint = aged(PAGE, ink=170, grain=1)
    assert binarize(faint, "sauvola", k=0.25, contrast=contrast)[INK].mean() > 0.3
    assert not binarize(faint, "sauvola", k=0.25).any()


@pytest.mark.parametrize("denoise", ["median", "gaussian", "bilateral", "nlmeans"])
def test_denoising_cleans_the_paper(denoise):
    noisy = aged(PAGE, ink=130, grain=16)
    assert binarize(noisy, "sauvola", denoise=denoise)[:40].sum() < binarize(noisy, "sauvola")[:40].sum() / 3


def test_clean_up_of_the_ink():
    page = np.full((40, 40), 255, np.uint8)
    page[10:30, 10:30], page[20, 20], page[3, 3] = 0, 255, 0
    assert binarize(page, despeckle=1).sum() == 399
    assert binarize(page, morphology="close").sum() == 401
    assert not binarize(page, morphology="open")[3, 3]
    assert binarize(page, morphology="erode").sum() < 324 < 480 < binarize(page, morphology="dilate").sum()


@pytest.mark.parametrize("setting", [{"window": 301}, {"window": 0}, {"k": "nan"}, {"denoise": "x"}, {"radius": 0}])
def test_a_bad_setting_is_named(setting):
    with pytest.raises(InputError, match=f"setting {next(iter(setting))}"):
        binarize(PAGE, "sauvola", **setting)


def test_gatos_is_as_good_as_doxapys_and_keeps_the_middle_of_a_black_margin():
    grey = aged(PAGE, grain=10)
    expected = grey.copy()
    Binarization.update_to_binary(Binarization.GATOS, expected, {})
    assert ink_scores(binarize(grey, "gatos"), INK)["f"] >= ink_scores(expected == 0, INK)["f"] - 0.5
    grey[:, :90] = 0
    assert binarize(grey, "gatos")[:, :85].all()


@pytest.mark.parametrize("method", SUMMARIES)
def test_each_method_survives_pages_that_are_mostly_black(method):
    half, speck = aged(PAGE), np.zeros_like(PAGE)
    half[:, :400], speck[100:120, 100:120] = 0, 200
    assert 0 < binarize(half, method).mean() < 1
    assert not binarize(speck, method)[105:115, 105:115].any()
