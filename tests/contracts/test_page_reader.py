from rapidfuzz.distance import Levenshtein

from ocrd_histclf.api import PageReader
from ocrd_histclf.domain import Page

STAGE, PROVIDES = "recognize", PageReader


def read(method, scan):
    return Page("p", scan.width, scan.height, regions=tuple(method.read_page(scan)))


def test_it_finds_and_reads_the_lines_in_order(method, example, example_text):
    page = read(method, example)
    assert Levenshtein.normalized_distance(page.text.replace("ſ", "s"), example_text.replace("ſ", "s")) < 0.25
    ids = [part.id for part in (*page.walk(), *page.lines)]
    assert len(ids) == len(set(ids))
    [line] = [line for line in page.lines if line.reading and "Catalogue" in line.reading.text]
    assert 980 < line.outline[:, 1].mean() < 1020


def test_a_blank_page_has_no_text(method, blank):
    assert not read(method, blank).text.strip()


def test_any_image_gives_lines_with_outlines(method, odd):
    assert all(len(line.outline) >= 3 for line in read(method, odd).lines)
