"""The rules that read an imprint, on rows of text, and how a statement is weighed against the writing."""

import random

import pytest

from ocrd_histclf.datasets.gazetteer import places_in
from ocrd_histclf.domain import City, Classification, DateEstimate, Description, Imprint, Verdict
from ocrd_histclf.domain.letters import roman_numeral
from ocrd_histclf.kits.aggregation.imprints import Statement, with_imprint
from ocrd_histclf.kits.imprint import statements
from ocrd_histclf.kits.imprint.rows import Row, legible
from ocrd_histclf.kits.imprint.years import years_in
from ocrd_histclf.pipeline.contradictions import contradictions

LEIPZIG = City("Leipzig", 2879139)


def rows(*texts, top=0, size=20):
    return [Row(500 - len(t) * 5, 500 + len(t) * 5, top + 40 * k, size, t) for k, t in enumerate(texts)]


def title_page(*foot):
    head = [Row(200, 800, 0, 60, "PO STILLA,"), *rows("das ist Auslegung.", "Durch", "JOHANN MUSTER,", top=80)]
    found = statements.title_page(legible(head + rows(*foot, top=800)))
    return found and found.imprint


@pytest.mark.parametrize(
    ("text", "year"),
    [
        *(("178 7.", 1787), ("I6I2", 1612), ("1 § 3 4.", 1534), ("Anno1563.", 1563), ("I803.", 1803)),
        *(("M. D. LXXXVII.", 1587), ("M,DCC, LxxxvIII.", 1788), ("CIↃ IↃ C XXIV", 1624), ("cIo Io c xl", 1640)),
        *(("Mcccclxxvj", 1476), ("M OCC XCI.", 1791), ("MCMXX", 1920), ("M.DC.XIIX", 1618), ("MDCCXXVl", 1726)),
        *(("1769-1784", None), ("No. 1650", None), ("1420 Chestnut Street", None), ("Fr. 1600.", None)),
        *(("M.D., L.R.C.P.", None), ("J. Smith, M.D.", None), ("du Midy", None), ("12345", None)),
    ],
)
def test_years(text, year):
    assert years_in(text) == ([year] if year else [])


def test_a_roman_year_is_read_however_it_is_spaced():
    chance = random.Random(0)
    for year in chance.sample(range(1460, 2000), 200):
        text = "".join(letter + chance.choice(("", "", " ", ". ")) for letter in roman_numeral(year).upper())
        assert years_in(f"Anno {text}") == [year], text


def test_a_year_on_which_the_readings_differ_is_not_given():
    assert Row(0, 1, 0, 1, "1817.", others=("1847.", "1817.")).years == []
    assert Row(0, 1, 0, 1, "1817.", others=("1817.", "?")).years == [1817]


def test_a_title_page():
    statement = "Lipsiae, apud Henningum Grossium, M.DC.XL"
    found = title_page("Lipsiae, apud Henningum Grossium,", "M.DC.XL", "Stadtbibliothek Hamburg 1950")
    title = "POSTILLA, das ist Auslegung"
    assert found == Imprint(None, title, "Johann Muster", statement, LEIPZIG, "Henningum Grossium", 1640)


@pytest.mark.parametrize(
    ("foot", "city", "publisher"),
    [
        ("A LEYDE, | Pour JACOB DE MEURS, Libraire de la ville d'Amsterdam, 1665", "Leiden", "JACOB DE MEURS"),
        ("LVGDVNI BATAVORVM, | Ex Officina Elzeviriana. 1665", "Leiden", "Elzeviriana"),
        ("LVGDVNI, | Apud Seb. Gryphium, 1665", "Lyon", "Seb. Gryphium"),
        ("Gedruckt zu Franckfurth an der Oder/ | bey Hans Eichorn/ 1665", "Frankfurt an der Oder", "Hans Eichorn"),
        ("APARIS, | Chez Didier Millot, demeurant pres la porte | 1665", "Paris", "Didier Millot"),
        ("IN VENETIA, | Appresso Marco Ginammi. 1665", "Venice", "Marco Ginammi"),
        (
            "Milton. | LONDOM: | Printed by J. G. for Richard Marriot, at the | Temple, 1665",
            "London",
            "Richard Marriot",
        ),
        ("SMITH, ELDER, AND CO. | 39 PATERNOSTER ROW, LONDON | NEW YORK | 1665", "London", "SMITH, ELDER, AND CO"),
        ("TE WORKUM, | Gedrukt bij H. BRANDENBURGH. | 1665", "Workum", "H. BRANDENBURGH"),
        ("Helsingissä, | Otava Oy. | 1665", "Helsinki", "Otava Oy"),
    ],
)
def test_cities_and_publishers(foot, city, publisher):
    found = title_page(*foot.split(" | "))
    assert (found.place.name, found.publisher, found.year) == (city, publisher, 1665)


def test_initials_are_no_part_of_a_town():
    assert title_page("PAR L. B. D. D", "M. DC. XVI.").place is None
    assert title_page("A PARI S.", "M. DC. XVI.").place.name == "Paris"


def test_a_state_tells_namesakes_apart():
    assert [places_in(name)[0].regions for name in ("Cambridge", "Cambridge, Mass.")] == [
        ("british-isles",),
        ("north-america",),
    ]


def test_a_shelf_mark_a_preface_and_a_professors_city_are_no_imprint():
    assert (
        statements.title_page([*rows("POEMS", "By John Smith", "Professor in Leipzig"), Row(0, 60, 900, 20, "1650")])
        is None
    )
    assert title_page("London, October 8, 1831.") is None


@pytest.mark.parametrize(
    ("foot", "year"),
    [
        ("Impressum Venetiis per Nicolaum Ienson | Mcccclxxvi", 1476),
        ("FIN. | CARMONA:—1858. | Imp. de D. José Moreno, calle Descalzas núm. 4.", 1858),
        ("and his second book was printed at London in | 1640, when he was young.", None),
        ("1) Vgl. Müller, Geschichte. | Gedruckt zu Leipzig 1840.", None),
        ("He came to | Paris, 1789, and stayed.", None),
    ],
)
def test_colophons(foot, year):
    found = statements.colophon(rows(*foot.split(" | ")))
    assert (found and found.imprint.year) == year


def test_a_masthead_needs_signs_of_a_periodical():
    found = statements.masthead(rows("Nr. 307. Zürich, Donnerstag, 5. November 1908."), has_columns=False).imprint
    assert (found.year, found.place.name) == (1908, "Zurich")
    assert statements.masthead(rows("An Schiller.", "Weimar, den 5. Mai 1797."), has_columns=False) is None
    assert statements.masthead(rows("Nr. 4. Verordnung vom 5. Febr. 1753"), has_columns=True) is None


@pytest.mark.parametrize(
    ("text", "year", "city"),
    [
        *(("Wien, den 29. Januar 1942.", 1942, "Vienna"), ("March 21st 1905", 1905, None), ("1.11.1943.", 1943, None)),
        *(("né le 15 Novembre 1880", None, None), ("décret du 11 Juin 1809", None, None)),
    ],
)
def test_datelines(text, year, city):
    found = statement.imprint if (statement := statements.dateline(rows(text))) else Imprint()
    assert (found.year, found.place and found.place.name) == (year, city)


def estimate(year=1650, medium="printed"):
    place = Verdict(None, 0.6, {"italy": 0.6, "german-lands": 0.4})
    labels = {"medium": Verdict(medium, 1, {medium: 1}), "place": place}
    return Classification(labels, DateEstimate(year, year - 40, year + 40))


def stated(year, kind="title-page", page="1", place=LEIPZIG):
    return Statement(kind, Imprint(page, statement="as read", place=place, year=year), ("german-lands",))


def years(classification):
    return classification.date.not_before, classification.date.year, classification.date.not_after


def test_a_stated_year_and_city_become_the_date_and_the_place():
    found = with_imprint(estimate(), [stated(1655, "verso", "2", None), stated(None)])
    assert (years(found), found.labels["place"].label) == ((1655, 1655, 1655), "german-lands")
    assert (found.imprint.page, found.imprint.year, found.date.reason) == ("1", 1655, "the imprint reads: as read")


def test_the_further_a_year_is_from_the_writing_the_less_it_is_believed():
    assert years(with_imprint(estimate(), [stated(1750)])) == (1650, 1750, 1750)
    reprint, misread = (with_imprint(estimate(year), [stated(1700)]) for year in (1900, 1500))
    assert (reprint.date, reprint.labels) == (estimate(1900).date, estimate().labels)
    assert (reprint.imprint.year, reprint.stated_year, misread.imprint.year) == (1700, None, None)


def test_a_facsimile_has_the_year_of_its_own_title_page():
    own = {"1": DateEstimate(1890, 1850, 1930)}
    assert years(with_imprint(estimate(), [stated(1902), stated(1640, page="3")], own.get)) == (1640, 1902, 1902)


@pytest.mark.parametrize(("year", "kind"), [(1450, "title-page"), (1900, "masthead")])
def test_a_reproduced_title_page_or_a_misread_masthead_does_not_date_the_book(year, kind):
    own = {"1": DateEstimate(year, year - 40, year + 40)}
    assert with_imprint(estimate(), [stated(year, kind)], own.get).date == estimate().date


@pytest.mark.parametrize(("kind", "medium"), [("dateline", "printed"), ("title-page", "handwritten")])
def test_a_statement_must_suit_the_medium(kind, medium):
    assert with_imprint(estimate(medium=medium), [stated(1655, kind)]) == estimate(medium=medium)


@pytest.mark.parametrize(
    ("has_imprint", "date", "place", "expected"),
    [
        (True, "1656", "Lipsiae [u.a.]", []),
        (True, "1755", "Halle", ["date", "place"]),
        (False, "1720", "Paris", []),
        (False, "[ca. 1800]", "", ["date"]),
        (False, "after 1400", "[s.l.]", []),
    ],
)
def test_only_a_confident_answer_contradicts_a_catalogue(has_imprint, date, place, expected):
    ours = with_imprint(estimate(), [stated(1655)] * has_imprint)
    assert [text.split(":")[0] for text in contradictions(ours, Description(date=date, place=place))] == expected
