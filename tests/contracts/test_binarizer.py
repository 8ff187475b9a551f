from ocrd_histclf.api import Binarizer

STAGE = "binarize"


def test_it_finds_the_ink(method, example):
    assert isinstance(method, Binarizer)
    ink = method.binarize(example)
    assert ink[example.grey < 50].mean() > 0.9
    assert ink[1420:1700, 100:550].mean() < 0.02


def test_blank_paper_has_no_ink(method, blank):
    assert not method.binarize(blank).any()


def test_any_image_gives_a_mask_of_its_size(method, odd):
    ink = method.binarize(odd)
    assert (ink.dtype, ink.shape) == (bool, (odd.height, odd.width))
