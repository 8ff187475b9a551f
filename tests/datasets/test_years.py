import pytest

from ocrd_histclf.datasets.years import parse_years


@pytest.mark.parametrize(
    ("cell", "years"),
    [
        *((cell, (1640, 1640)) for cell in ("1640", "1640.0", "1,640", "1.640", "[1640?]", "1640-03-12", "1640-03")),
        *((cell, (1640, 1640)) for cell in ("12.03.1640", "3/12/1640", "12 March 1640", "Mar 1640", "16400312")),
        *((cell, (1640, 1640)) for cell in ("1640-03-12 00:00:00", "1640-03-12T00:00:00")),
        *((cell, (1605, 1680)) for cell in ("1605-1680", "1605–1680", "1605 - 80", "1605/1680", "1605 to 1680")),
        *((cell, (1401, 1500)) for cell in ("15th century", "s. XV", "15. Jh.", "XVe siècle", "15th c.")),
        ("1.605E+03", (1605, 1605)),
        ("c. 1640", (1630, 1650)),
        ("1640s", (1640, 1649)),
        ("16--", (1600, 1699)),
        ("850-1000", (850, 1000)),
    ],
)
def test_spellings_of_a_date(cell, years):
    assert parse_years(cell) == years


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("1605-12", "may be a month"),
        ("1680-1605", "not a span"),
        ("before 1500", "not understood"),
        ("3/4/40", "not u"),
    ],
)
def test_a_doubtful_date_is_refused_with_its_cause(cell, cause):
    with pytest.raises(ValueError, match=cause):
        parse_years(cell)
