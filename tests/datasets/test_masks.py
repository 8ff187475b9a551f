import json

import numpy as np
import pytest
from PIL import Image

from fakes import histclf
from ocrd_histclf.api import InputError
from ocrd_histclf.datasets.masks import find_masks, read_masked_page

INK = np.zeros((20, 30), bool)
INK[5:10, 5:25] = True
PAGE = np.uint8(np.where(INK, 40, 200))


def write(folder, files):
    for name, pixels in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(folder / name)


@pytest.mark.parametrize(
    ("image", "mask"),
    [
        ("a.jpg", "a_gt.png"),
        ("a.tif", "a.mask.png"),
        ("H01.bmp", "H01_estGT.tiff"),
        ("images/a.png", "masks/a.png"),
        ("Dataset/1.bmp", "GT/1_gt.bmp"),
        ("images/book/a.png", "Ground Truth/book/A.png"),
    ],
)
def test_masks_are_found_as_people_name_them(tmp_path, image, mask):
    write(tmp_path, {image: PAGE, mask: ~INK})
    assert [(item.image, item.truth) for item in find_masks([tmp_path])] == [(tmp_path / image, tmp_path / mask)]


def test_pages_of_the_same_name_get_the_masks_of_their_own_books(tmp_path):
    write(tmp_path, {f"{kind}/{book}/1.png": PAGE for kind in ("images", "masks") for book in "ab"})
    assert [(item.image.parent.name, item.truth.parent.name) for item in find_masks([tmp_path])] == [
        ("a", "a"),
        ("b", "b"),
    ]


@pytest.mark.parametrize("mask", [~INK, INK, np.uint8(INK), PAGE, np.dstack([PAGE] * 3)])
def test_every_kind_of_mask_gives_the_same_ink(tmp_path, mask):
    write(tmp_path, {"a.png": PAGE, "a_gt.png": mask})
    assert np.array_equal(read_masked_page(*find_masks([tmp_path])).ink, INK)


def test_a_page_without_a_mask_does_not_get_that_of_another_book(tmp_path):
    write(tmp_path, {"images/a/1.png": PAGE, "images/b/1.png": PAGE, "masks/b/1.png": ~INK})
    assert [item.image.parent.name for item in find_masks([tmp_path])] == ["b"]


def test_a_mask_is_refused_if_its_ink_could_be_either_colour(tmp_path):
    write(tmp_path, {"a.png": 255 - PAGE, "a_gt.png": INK})
    with pytest.raises(InputError, match="unclear which part is ink"):
        read_masked_page(*find_masks([tmp_path]))


def test_a_folder_without_masks_is_refused(tmp_path):
    write(tmp_path, {"a.png": PAGE})
    with pytest.raises(InputError, match="no image with a mask"):
        find_masks([tmp_path])


def test_evaluation_scores_the_good_pages_and_names_a_mask_of_the_wrong_size(tmp_path, caplog):
    half = INK & (np.arange(30) < 15)
    write(tmp_path / "book", {"a.png": PAGE, "a_gt.png": ~half, "b.png": PAGE, "b_gt.png": ~INK[:10]})
    result = histclf("evaluate", "binarize", tmp_path, "--method", "otsu", "-j", 1)
    assert list(json.loads(result.stdout)["documents"].values()) == [
        {"n": 1, "f": 66.7, "precision": 50, "recall": 100}
    ]
    assert result.exit_code == 1 and "b_gt.png is 30 x 10" in result.stderr + caplog.text
