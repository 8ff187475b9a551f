import copy

import numpy as np
import pytest

from ocrd_histclf.datasets.labels import Labelled
from ocrd_histclf.domain import DocumentSource, Evidence
from ocrd_histclf.kits.aggregation.calibration import Calibration
from ocrd_histclf.kits.aggregation.fitting import calibrate, initial_calibration
from ocrd_histclf.kits.aggregation.predictions import aggregate, conclude

CALIBRATION = Calibration(
    applies={"printed": ["medium", "font", "place", "date"], "handwritten": ["medium", "script", "date"]},
    companions=[["antiqua", "italic"]],
)


def page(style="fraktur", year=1640, medium="printed", weight=1.0, **notes):
    years = np.arange(1100, 1950, 10)
    bell = np.exp(-0.5 * ((years + 5 - year) / 25) ** 2)
    scores = {
        "medium": {medium: 1.0},
        "font": {style if medium == "printed" else "textura": 0.96, "rotunda": 0.04},
        "script": {style if medium != "printed" else "textualis": 0.96, "cursiva": 0.04},
        "place": {"german-lands": 0.55, "italy": 0.45},
        "date": dict(zip(map(str, years), bell / bell.sum(), strict=True)),
    }
    return Evidence(scores, weight, notes=notes)


def record(*pages):
    return conclude("volume", {str(k): evidence for k, evidence in enumerate(pages, 1)}, CALIBRATION)


def test_a_record_has_only_the_tasks_that_apply_and_withholds_doubtful_labels():
    found = record(page(), Evidence()).as_json()
    assert (found["font"]["label"], found["script"], found["date"]["year"]) == ("fraktur", None, 1640)
    candidates = {"german-lands": 0.55, "italy": 0.45}
    assert "needs 80% to be reliable, and has 55%" in found["place"].pop("reason")
    assert found["place"] == {"label": None, "shortlist": [*candidates], "confidence": 0.55, "candidates": candidates}
    assert found["pages"][1] == {"page": "2"} | dict.fromkeys(["medium", "script", "font", "place", "imprint", "date"])


def test_pages_without_writing_have_no_vote():
    assert record(Evidence(), page(), Evidence()).classification == record(page()).classification
    assert record(Evidence()).classification.labels == {}


def test_a_bound_volume_is_told_by_parts_and_not_by_their_average():
    found = record(*[page()] * 3, Evidence(), *[page("caroline", 1250, "handwritten")] * 4, *[page()] * 4)
    assert [(part.first, part.last, part.classification.date.year) for part in found.parts] == [
        ("1", "3", 1640),
        ("5", "8", 1250),
        ("9", "12", 1640),
    ]
    found = record(*[page()] * 2, *[page("caroline", 1250, "handwritten")] * 2)
    assert [part.classification.labels["medium"].label for part in found.parts] == ["printed", "handwritten"]
    assert found.classification.labels["medium"].label is None
    assert found.classification.date.not_before < 1250 < 1640 < found.classification.date.not_after


@pytest.mark.parametrize("odd", [[page("modern-cursive", 1900, "handwritten")], [page("italic")] * 10])
def test_one_odd_leaf_or_a_preface_in_italic_makes_no_part(odd):
    assert record(*odd, *[page("antiqua")] * 10).parts == ()


def test_an_imprint_gives_year_place_and_reason():
    found = aggregate([page(imprint={"text": "Leipzig 1655", "year": 1655, "place": "german-lands"})], CALIBRATION)
    assert (found.date.year, found.labels["place"].label) == (1655, "german-lands")
    assert "Leipzig 1655" in found.date.reason


def test_an_imprint_that_the_type_contradicts_is_not_believed():
    quoted = page(imprint={"text": "Venetiis 1490", "year": 1490, "place": "italy"})
    assert aggregate([quoted], CALIBRATION) == aggregate([page()], CALIBRATION)


def test_a_year_at_the_foot_of_a_manuscript_is_no_imprint():
    cited = page("kurrent", 1858, "handwritten", imprint={"text": "décret du onze Juin 1809", "year": 1809})
    assert aggregate([cited], CALIBRATION).date.year == 1858


def test_calibration_makes_an_overconfident_model_keep_its_promises(tmp_path):
    random = np.random.default_rng(0)

    def case():
        true, year = random.choice(["a", "b"]), int(random.integers(1400, 1700))
        odds = np.exp(3 * (random.normal(2, 2) if true == "a" else random.normal(-2, 2)))
        scores = {"hand": {"a": odds / (1 + odds), "b": 1 / (1 + odds)}}
        scores["date"] = page(year=year + random.normal(0, 40)).scores["date"]
        return Labelled(DocumentSource("d", tmp_path, ()), {"hand": (true,)}, (year, year)), [Evidence(scores, 1.0)]

    held_out = [case() for _ in range(400)]
    fitted = Calibration.from_json(calibrate(held_out, initial_calibration([item for item, _ in held_out])).as_json())
    answers = [(item, aggregate(pages, fitted)) for item, pages in (case() for _ in range(600))]
    given = [
        found.labels["hand"].label == item.labels["hand"][0] for item, found in answers if found.labels["hand"].label
    ]
    met = [found.date.not_before <= item.date[0] <= found.date.not_after for item, found in answers]
    assert len(given) > 250
    assert np.mean(given) == pytest.approx(0.95, abs=0.025)
    assert np.mean(met) == pytest.approx(0.9, abs=0.04)


def test_a_record_can_be_copied_and_sent_to_another_process():
    record = conclude("volume", {"1": page(), "2": page()}, CALIBRATION)
    assert copy.deepcopy(record).pages == {"1": aggregate([page()], CALIBRATION), "2": aggregate([page()], CALIBRATION)}
    assert type(copy.deepcopy(record).pages) is dict


LEAF = page("textualis", 1280, "handwritten")
ADDITIONS = [
    page("antiqua", 1890),
    page("antiqua", 1930, "typewritten", 0.4),
    page("modern-cursive", 1900, "handwritten", 0.2),
]


@pytest.mark.parametrize("added", ADDITIONS)
@pytest.mark.parametrize("leaves", [1, 2, 9])
def test_a_much_later_page_at_either_end_has_no_vote(added, leaves):
    book = [LEAF] * leaves
    for pages in ([added, *book], [*book, added], [added, ADDITIONS[2], *book, Evidence(), added]):
        found = record(*pages)
        assert (found.classification, found.parts) == (record(*book).classification, ())
        assert [p.no_vote == "insert" for p in found.pages.values()] == [p in ADDITIONS for p in pages]


def test_a_slip_has_no_vote_inside_a_book_or_in_one_that_is_little_older():
    book = page("fraktur", 1880)
    assert record(book, ADDITIONS[1]).classification == record(book).classification
    assert record(LEAF, ADDITIONS[1], LEAF).classification == record(LEAF, LEAF).classification


@pytest.mark.parametrize(
    "pages",
    [
        [page("antiqua", 1890, weight=0.3), page("antiqua", 1860)],
        [page("antiqua", 1930, "typewritten"), page("modern-cursive", 1910, "handwritten")],
        [LEAF, *[page("antiqua", 1890)] * 2],
        [*[page("antiqua", 1930, "typewritten")] * 2, *[LEAF] * 9],
        [page("fraktur", 1880), LEAF],
        [page("antiqua", 1640), LEAF],
        [page("antiqua", 1850, weight=0.3, imprint={"text": "1720", "year": 1720}), page("antiqua", 1700)],
    ],
)
def test_modern_books_title_pages_and_the_parts_of_a_volume_keep_their_votes(pages):
    assert all(found.labels for found in record(*pages).pages.values())


def test_a_document_without_votes_gives_the_most_telling_reason():
    found = record(Evidence(no_vote="blank"), Evidence(no_vote="unknown-script"), Evidence(no_vote="insert"))
    assert found.classification.no_vote == "unknown-script"
    assert record(Evidence(no_vote="illegible"), page()).classification.no_vote is None
