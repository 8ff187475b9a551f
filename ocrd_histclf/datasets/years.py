"""Dates as cataloguers write them, turned into intervals of years."""

import re

from ocrd_histclf.domain.letters import roman

CIRCA_YEARS = 10
LATEST = 2100
_CENTURY = r"(?:century|cent|c|jahrhundert|jh|siècle|saec|s)\.?"
_ORDINAL = r"(\d{1,2}|[ivx]+)(?:st|nd|rd|th|e|\.)?"


def parse_years(cell: str) -> tuple[int, int]:
    """The first and last year that `cell` allows. Raises ValueError with the cause."""
    first, last = _interval(re.sub(r"[\[\]()]", "", re.sub("[–—−]", "-", cell.lower())).strip())
    if not 0 < first <= last <= LATEST:
        raise ValueError(f"is not a span of years between 1 and {LATEST}")
    return first, last


def _interval(text: str) -> tuple[int, int]:
    if match := re.fullmatch(r"(\d[,.' \u00a0\u202f]?\d{3}|\d{3})(?:[.,]0+)?\??", text):
        year = int(re.sub(r"\D", "", match[1]))
        return year, year
    if re.fullmatch(r"\d[.,]\d{3,}e\+?0*[23]", text):
        return (round(float(text.replace(",", "."))),) * 2
    if match := re.fullmatch(r"(?:ca?\.?|circa|um|about|vers|~)\s*(\d{3,4})", text):
        return int(match[1]) - CIRCA_YEARS, int(match[1]) + CIRCA_YEARS
    if match := re.fullmatch(r"(\d{3})(?:0'?s|[?xu-])|(\d{2})[?xu-]{2}", text):
        span = 10 if match[1] else 100
        start = int(match[1] or match[2]) * span
        return start, start + span - 1
    if match := re.fullmatch(rf"{_ORDINAL}[ -]*{_CENTURY}|{_CENTURY}\s*{_ORDINAL}", text):
        number = match[1] or match[2]
        century = int(number) if number.isdigit() else roman(number)
        return 100 * century - 99, 100 * century
    if match := re.fullmatch(r"(\d{3,4})\s*(?:-+|/|to|bis|\.\.)\s*(\d{2,4})", text):
        first, last = match[1], match[2]
        last = first[: max(0, len(first) - len(last))] + last
        if len(match[2]) > 2 or int(match[2]) > 12:
            return int(first), int(last)
        if int(last) > int(first):
            raise ValueError(f"may be a month of {first} or the years {first}-{last}: write the years in full")
        return int(first), int(first)
    if match := re.fullmatch(r"(\d{4})(?:[01]\d[0-3]\d|-\d\d-\d\d[t ][\d:.+z-]+)", text):
        return int(match[1]), int(match[1])
    months = "jan feb mar apr may jun jul aug sep oct nov dec"
    years, words = re.findall(r"\d{3,}", text), re.findall(r"[^\W\d]+", text)
    is_day = len(years) == 1 and len(years[0]) == 4 and all(word[:3] in months.split() for word in words)
    if is_day and (words or len(re.findall(r"\d+", text)) > 1):
        return int(years[0]), int(years[0])
    raise ValueError("is not understood: write a year (1640), a span (1605-1680) or a century (15th century)")
