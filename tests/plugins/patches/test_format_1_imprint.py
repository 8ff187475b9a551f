import pytest

from histclf_plugins.patches.format_1_imprint import find_imprint, place_in, years_in
from histclf_plugins.patches.sampling import geometry_of
from ocrd_histclf.domain import Line, Reading
from ocrd_histclf.domain.geometry import rectangle

TITLE = [(900, 90), (400, 30), (700, 60), (300, 30), (600, 30), (350, 30)]


def imprint(shapes, *last, centred=True):
    lefts = [500 - width / 2 if centred else 50 for width, _ in shapes]
    boxes = [rectangle(x, 100 * k, x + w, 100 * k + h) for k, (x, (w, h)) in enumerate(zip(lefts, shapes, strict=True))]
    runs = geometry_of([Line(str(k), box) for k, box in enumerate(boxes)])
    return find_imprint(runs, [(run, Reading(text, 0.9)) for run, text in zip(runs[-len(last) :], last, strict=True)])


@pytest.mark.parametrize(
    ("text", "years"),
    [
        ("Leipzig 1784.", [1784]),
        ("Leipzig,1784", [1784]),
        ("M.D.LXXXVII.", [1587]),
        ("Anno M. DC. XII", [1612]),
        ("CIↃ IↃ C XXIV", [1624]),
        ("Mcccclxxxviij", [1488]),
        ("1 7 8 4", [1784]),
        ("by J. Smith, M.D.", []),
        ("12,1784 Thaler, no. 21784, 1784,50", []),
    ],
)
def test_years(text, years):
    assert years_in(text) == years


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("Nürnberg", "german-lands"),
        ("Nuͤrnberg", "german-lands"),
        ("LVGDVNI", "france"),
        ("Lugduni Batavorum", "low-countries"),
        ("A Londres, & ſe trouve à Paris", None),
    ],
)
def test_places(text, place):
    assert place_in(text) == place


def test_a_title_page_states_its_year_and_place():
    found = imprint(TITLE, "bey Weidmanns Erben", "Leipzig 1784")
    assert found == {"text": "Leipzig 1784", "year": 1784, "place": "german-lands"}


def test_a_city_on_its_own_line_beats_a_printers_name():
    assert imprint(TITLE, "A LYON,", "PAR BENOIST RIGA VD.", "M. D. LXXXVII.")["place"] == "france"


def test_a_librarys_banner_is_no_imprint():
    assert imprint(TITLE, "ANNO M. DC. LXXXI.", "Herzog August Bibliothek Wolfenbüttel 2011") == {
        "text": "ANNO M. DC. LXXXI.",
        "year": 1681,
    }


def test_a_colophon_does_too():
    found = imprint([(900, 30)] * 20 + [(500, 30)], "Impreſſum Venetiis per Nicolaum", "Mcccclxxvi", centred=False)
    assert (found["year"], found["place"]) == (1476, "italy")


@pytest.mark.parametrize(
    "lines",
    [
        ("und ſo kam er nach", "Leipzig 1784."),
        ("*) Vgl. Meyer, gedruckt", "Leipzig 1784, S. 12."),
        ("das Buch ward gedruckt im", "Jahre 1784."),
    ],
)
def test_years_in_running_text_and_footnotes_are_not_imprints(lines):
    assert imprint([(900, 30)] * 20 + [(500, 30)], *lines, centred=False) is None
