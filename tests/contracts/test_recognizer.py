import unicodedata
from dataclasses import replace

import numpy as np
from rapidfuzz.distance import Levenshtein

from ocrd_histclf.api import Recognizer
from ocrd_histclf.domain import Line, Page, Region
from ocrd_histclf.domain.geometry import rectangle

STAGE = "recognize"


def test_it_reads_a_clean_page(reads_well, method, example, segmented, example_text):
    [page] = method.recognize([(example, segmented)])
    read, true = (text.replace("ſ", "s").lower() for text in (page.text, example_text))
    assert Levenshtein.normalized_distance(read, true) < 0.25


def test_each_page_of_a_batch_gets_its_own_text(method, example, segmented, blank):
    segmented = segmented.without_lines({line.id for line in segmented.lines[6:]})
    assert isinstance(method, Recognizer)
    empty, page = method.recognize([(blank, Page("blank", blank.width, blank.height)), (example, segmented)])
    assert (empty.id, empty.lines) == ("blank", ())
    assert [line.id for line in page.lines] == [line.id for line in segmented.lines]
    assert page.text.strip()
    for reading in (line.reading for line in page.lines):
        assert unicodedata.is_normalized("NFC", reading.text) and 0 <= reading.confidence <= 1
        assert not reading.words or " ".join(word.text for word in reading.words) == reading.text


def test_bad_lines_do_not_cost_the_good_one(method, example, segmented):
    outlines = np.zeros((0, 2), np.float32), rectangle(5, 5, 5, 5), rectangle(5000, 5000, 5400, 5040)
    bad = tuple(Line(f"bad{number}", outline) for number, outline in enumerate(outlines))
    region = Region("r", rectangle(0, 0, 1149, 1799), lines=(*bad, replace(segmented.lines[8], baseline=None)))
    [page] = method.recognize([(example, replace(segmented, regions=(region,)))])
    assert len(page.lines[-1].reading.text) > 20
    assert all(line.reading or line.id in " ".join(page.warnings) for line in page.lines)


def test_any_image_can_be_a_line(method, odd):
    whole = rectangle(0, 0, odd.width - 1, odd.height - 1)
    given = Page("p", odd.width, odd.height, regions=(Region("r", whole, lines=(Line("l", whole),)),))
    [page] = method.recognize([(odd, given)])
    assert page.lines[0].reading or page.warnings or page.unreadable
