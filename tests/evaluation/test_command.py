"""`histclf evaluate` scores what the other commands give, and replaces no earlier result."""

import json

import pytest
from PIL import Image

from commands import histclf


@pytest.fixture(scope="module")
def lines(tmp_path_factory):
    histclf("synthesize", "lines", "-o", folder := tmp_path_factory.mktemp("lines"), "-n", 3, "--wear", 0)
    return folder


@pytest.fixture
def page(tmp_path):
    histclf("synthesize", "pages", "-o", tmp_path / "data", "-n", 1, "--height", 20, "--wear", 0)
    return next(tmp_path.rglob("*.jpg"))


def scores(*words):
    return json.loads(histclf("evaluate", *words).stdout)["groups"]["all"]


def test_the_lines_that_segment_writes_for_a_skewed_page_score_full_marks(page, tmp_path):
    (folder := tmp_path / "skewed").mkdir()
    Image.open(page).rotate(12, expand=True, fillcolor=255).save(folder / "1.png")
    histclf("segment", folder / "1.png", "-o", folder / "page")
    assert scores("segment", folder, "--iou", 0.9)["f1"] == 100
    assert scores("segment", folder, "--iou", 0.9, "--no-deskew")["f1"] < 100


def test_readings_go_to_the_pages_of_their_own_book(page, tmp_path):
    truth = next(tmp_path.rglob("*.xml")).read_text()
    for book, reading in (("a", truth), ("b", truth.replace("<Unicode>", "<Unicode>qqqq "))):
        for folder, text in (("books", truth), ("readings", reading)):
            (tmp_path / folder / book).mkdir(parents=True)
            (tmp_path / folder / book / "1.xml").write_text(text)
        Image.open(page).save(tmp_path / "books" / book / "1.png")
    before = [
        scores("correct", tmp_path / "books", "--readings", tmp_path / "readings" / b)["cer_before"] for b in "ab"
    ]
    assert before[0] == 0 < before[1]


def test_plots_replace_other_plots_only_when_asked(lines, tmp_path):
    command = "evaluate", "recognize", lines, "--plots", tmp_path
    histclf(*command)
    first = (tmp_path / "pca.png").read_bytes()
    histclf(*command)
    (tmp_path / "pca.png").write_text("annotated")
    refused = histclf(*command, status=1)
    assert "pca.png" in refused.stderr and json.loads(refused.stdout)["groups"]["all"]["cer"] < 10
    assert (tmp_path / "pca.png").read_text() == "annotated"
    histclf(*command, "--overwrite")
    assert (tmp_path / "pca.png").read_bytes() == first
