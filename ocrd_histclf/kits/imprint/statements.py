"""Decides whether rows are a title page, a verso, a colophon, a masthead or a dateline, and what they state."""

import re
from collections.abc import Sequence
from dataclasses import replace

from ocrd_histclf.datasets.gazetteer import Place, mentions
from ocrd_histclf.domain import Imprint
from ocrd_histclf.kits.aggregation.imprints import Kind, Statement
from ocrd_histclf.kits.imprint.names import (
    CLOSED,
    PRINTED,
    STREET,
    CityRow,
    cities_in,
    find_author,
    find_city,
    find_publisher,
    find_title,
    names_trade,
)
from ocrd_histclf.kits.imprint.rows import Row, centred_share, contrast, folded, is_sure, running_text
from ocrd_histclf.kits.imprint.years import DATE, DAY, MONTH, YEAR, has_roman_year

ANNO = r"(?:anno|ann|an|a|ao|ano|[ij]m [ij]ah?re?|in (?:the|het|'t) (?:year|jaar)|l.an|dom\w*|christi|salutis)"
YEAR_ALONE = re.compile(rf"\W*(?:{ANNO}\W+)*[\W\dmdclxvijos]+")
NOT_PUBLICATION = re.compile(r"founded|establ|gegrund|fondee|since|\bseit\b|\bborn\b|\bdied\b|\bgeb\.|\bgest\.")
OTHER_HEADING = re.compile(
    r"\W*(?:contents|in ?halt|inhoud|index|indice|table des|pre[fp]ace|vorrede|vorwort|errata|privilege|extrai"
    r"|chapter|chapitre|bibliogra"
    r"|(?:by the same|du meme|dello stesso|von demselben)\b|to(?: my\b|$)|meine[mnr]\b|a (?:mon|ma|mi[ao]?|su[ao])\b)"
)
COPYRIGHT = re.compile(r"copyright|©|entered,? accord|first (?:published|printed|edition)|all rights|alle rechte")
CITATION = re.compile(
    r"\b(?:p|pp|pag|vol|tom|bd|ed|fol|ibid)\. ?\d|^\W*[\d*]{1,2} ?\)|\b(?:vgl|cf|siehe|see|voir)\b"
    r"|\b(?:8vo|4to|12mo|in-?(?:fol|[48]|12))|\b[48] ?[°º]"
)
PRINTING = re.compile(
    rf"\b(?:{PRINTED}|imprimerie|imprenta|imp|t[iy]pogra\w+|typis|officina|excudebat|dr[uv]c?k|\w*drukkerij|printers?)\b"
)
SELLING = re.compile(r"\b(?:chez|apud|presso|appresso|verlag\w*|librai\w+|publishers?)\b")
ENTRY = re.compile(r"\d{1,4}\. [a-z]")
"""The start of an entry in a numbered list."""
WEEKDAY = re.compile(
    r"\b(?:(?:mon|tues|wednes|thur ?s|fri|satur|sun)day|(?:mon|diens|donners|frei|frey|sams|sonn)tags?|mittw|sonnabend"
    r"|lundi|mardi|mercredi|jeudi|vendredi|samedi|dimanche|\w{3,6}dag|lune[sd]|marte[sd]|m\w+cole[sd]|jueves|gioved"
    r"|viernes|venerd|sab+a[dt]o|domingo|domenica)"
)
ISSUE = re.compile(r"\b(?:n[or°º]|nro|num\w*|vol)\W*(?:\d|[ivxlc]+\b)|№|[ij]ahrg|jaargang|\bannee\b|\bann?o [ivxlc]+\b")
PERIODICAL = re.compile(
    r"zeitung|blatt|anzeiger|nachrichten|journal|gazet|gazzet|gaceta|courant|courrier|diario|giornale|tidning|times"
    r"|herald|chronicle|news|advertiser|tribune|\bpost\b|moniteur|abonnem|subscri"
)
REFERENCE = re.compile(
    r"\b(?:vom|unterm|seit|bis|geb\w*|gest\w*|du|depuis|nee?|mort|decede+|enregistr\w*|of|on|from|since|until|born|died"
    r"|dated|received|af|van)\W+(?:(?:le|den|dem|the)\W+)?$"
)
"""Words before a date that is spoken of, and is not the page's own."""
LOOSE_DATE = re.compile(rf"{DAY}\W{{0,3}}[a-z]{{3,10}}\W{{0,3}}{YEAR}|(?<![\d.])[0-3]?\d\. ?[01]?\d\. ?({YEAR})")
"""With a month that was misread, or is a number."""
STATEMENT_ROWS = 7
DIGITAL_COPIES = 1995
"""A copyright notice from this year on is more likely that of the scan."""
MOST_YEARS = 4
"""A page with more rows that have years is a bibliography or a chronicle."""


def _statement(
    kind: Kind, rows: Sequence[Row], place: Place | None, year: int | None, **names: str | None
) -> Statement:
    imprint = Imprint(statement=running_text(rows), place=place.city if place else None, year=year, **names)
    return Statement(kind, imprint, place.regions if place else ())


def title_page(rows: Sequence[Row]) -> Statement | None:
    """Of a page with few rows or centred ones. It may turn out to be a verso."""
    if not rows or any(OTHER_HEADING.match(row.plain) for row in rows[:2]):
        return None
    if not any(row.years or names_trade(row) for row in rows) and (centred_share(rows) < 0.6 or contrast(rows) < 1.3):
        return None
    worded = [row for row in rows if re.search("[a-z]{3}", row.plain)]
    is_notice = len(worded) <= 4 and any(names_trade(row) for row in worded[:2])
    if (is_notice or any(COPYRIGHT.search(row.plain) for row in rows)) and contrast(worded) < 1.4:
        return _verso(rows)
    if sum(bool(row.years) for row in rows) > MOST_YEARS or sum(bool(ENTRY.match(r.plain)) for r in rows) > 3:
        return None
    top, bottom = rows[0].y, rows[-1].y
    first = next(k for k, row in enumerate(rows) if row.y >= (top + bottom) / 2 or k == len(rows) - 1)
    first = max(first, len(rows) - 2 * STATEMENT_ROWS, 1)
    foot = [Row(row.left, row.right, row.y, row.size) if _is_event(rows, k) else row for k, row in enumerate(rows)]
    city = find_city(foot, first)
    dated = _year_row(foot, first, city)
    if dated is None and not (city and city.place.well_known):
        return None
    start, end = _extent(rows, first, city, dated)
    above, stating = rows[:start], rows[start:end]
    author, author_rows = find_author(above)
    is_formal = dated is not None and bool(re.search("[a-z]{3}", rows[dated].plain))
    if not _is_title_like(rows, stating, bool(city) and dated is not None, is_formal or bool(author)):
        return None
    place, year = _place_of(city), foot[dated].years[0] if dated is not None else None
    publisher = find_publisher(stating, replace(city, index=city.index - start) if city else None)
    longest = max(row.length for row in rows)
    if sum(row.length > 0.85 * longest for row in above) > 0.5 * len(above) > 2 and contrast(rows) < 1.5:
        return _statement("colophon", stating, place, year, publisher=publisher)
    title = find_title(above, author_rows)
    return _statement("title-page", stating, place, year, title=title, author=author, publisher=publisher)


def _place_of(city: CityRow | None) -> Place | None:
    return city.place if city else None


def _extent(rows: Sequence[Row], first: int, city: CityRow | None, dated: int | None) -> tuple[int, int]:
    """The rows of the statement: from the city to the year, and those beside them that name the trade."""
    marks = [index for index in (city.index if city else None, dated) if index is not None]
    start, end = min(marks), max(marks) + 1
    while start > max(first, min(marks) - 2) and names_trade(rows[start - 1]) and not _leads_trade(rows, city):
        start -= 1
    following = range(end, min(len(rows), min(marks) + STATEMENT_ROWS, end + (1 if dated == end - 1 else 3)))
    end = max((index + 1 for index in following if _continues_statement(rows[index])), default=end)
    has_address = city is not None and city.index == end - 1 < len(rows) - 1 and STREET.search(rows[end].plain)
    return start, end + bool(has_address)


def _is_title_like(rows: Sequence[Row], stating: Sequence[Row], has_city_and_year: bool, has_other_sign: bool) -> bool:
    """A centred page needs a trade's name, or large type and one more sign. Any other page needs all of them."""
    has_trade, is_varied = any(map(names_trade, stating)), contrast(rows) >= 1.3
    if centred_share(rows) >= 0.6:
        return has_trade or (is_varied and (has_city_and_year or has_other_sign))
    return has_trade and is_varied and has_city_and_year


def _is_event(rows: Sequence[Row], index: int) -> bool:
    """A day and a month belong to a preface, a dedication or an event, unless they follow the printer's name."""
    is_printed = any(PRINTING.search(row.plain) for row in rows[max(index - 2, 0) : index + 1])
    return bool(DATE.search(rows[index].plain)) and not is_printed


def _continues_statement(row: Row) -> bool:
    return bool(names_trade(row) or re.match(r"(?:by|par|per|durch) ", row.plain))


def _leads_trade(rows: Sequence[Row], city: CityRow | None) -> bool:
    return bool(city and city.leads and any(names_trade(row) for row in rows[city.index :][:2]))


def _year_row(rows: Sequence[Row], first: int, city: CityRow | None) -> int | None:
    """The row with the year of publication."""
    ranked = []
    for index, row in enumerate(rows[first:], first):
        if len(row.years) != 1 or NOT_PUBLICATION.search(row.plain):
            continue
        is_alone = bool(YEAR_ALONE.fullmatch(row.plain))
        in_statement = city is not None and 0 <= index - city.index < STATEMENT_ROWS
        has_trade = any(names_trade(other) for other in rows[max(first, index - 2) : index + 1])
        if not _is_shelf_mark(rows, index) and (is_alone or in_statement or has_trade):
            ranked.append((not in_statement, not has_roman_year(row.text), bool(COPYRIGHT.search(row.plain)), index))
    return min(ranked)[-1] if ranked else None


def _is_shelf_mark(rows: Sequence[Row], index: int) -> bool:
    """Whether a row of figures is neither on the page's axis nor flush with the words before it."""
    row, worded = rows[index], [row for row in rows if re.search("[a-z]{3}", row.plain)]
    if row in worded or not worded or has_roman_year(row.text):
        return False
    axis, width = sorted(row.middle for row in worded)[len(worded) // 2], max(row.length for row in worded)
    is_flush = rows[index - 1] in worded and abs(row.left - rows[index - 1].left) < row.size
    return abs(row.middle - axis) > 0.12 * width and not is_flush


def _verso(rows: Sequence[Row]) -> Statement | None:
    """The latest year is that of this printing."""
    if not any(COPYRIGHT.search(row.plain) or PRINTING.search(row.plain) or names_trade(row) for row in rows):
        return None
    rows = [row for k, row in enumerate(rows) if not (_is_shelf_mark(rows, k) or NOT_PUBLICATION.search(row.plain))]
    city, years = find_city(rows), [year for row in rows for year in row.years]
    stating = [row for index, row in enumerate(rows) if row.years or (city and index == city.index)]
    if (
        not (years or city)
        or max(years, default=0) >= DIGITAL_COPIES
        or any(CITATION.search(row.plain) for row in stating)
    ):
        return None
    return _statement("verso", stating, _place_of(city), max(years, default=None))


def colophon(rows: Sequence[Row]) -> Statement | None:
    """Of the last rows of a page of text. They must begin a sentence on the printing, or begin with the city."""
    speaks = any(PRINTING.search(row.plain) or SELLING.search(row.plain) for row in rows)
    if not speaks or any(CITATION.search(row.plain) for row in rows):
        return None
    for start, row in enumerate(rows):
        rest = rows[start:]
        city, word = find_city(rest), PRINTING.search(row.plain)
        opens = (
            word
            and row.text[word.start()].isupper()
            and re.search(r"(?:^\W*|[.:,—–-] ?|l.)$", row.plain[: word.start()])
        )
        leads = city and city.index == 0 and city.leads and city.mention.start < 5 and not DATE.search(row.plain)
        if not (opens or (leads and any(PRINTING.search(row.plain) or SELLING.search(row.plain) for row in rest[:2]))):
            continue
        years = {year for row in rest for year in row.years}
        if len(years) <= 1 and ((city and city.mention.usual) or (years and (city or len(rest) <= 2))):
            end = max(k for k, row in enumerate(rest) if row.years or names_trade(row) or k == (city and city.index))
            publisher = find_publisher(rest[: end + 1], city)
            return _statement(
                "colophon", rest[: end + 1], _place_of(city), max(years, default=None), publisher=publisher
            )
    return None


def masthead(rows: Sequence[Row], has_columns: bool) -> Statement | None:
    """Of the rows above a page's text. A date counts with two signs of a periodical."""
    text = "\n".join(row.plain for row in rows)
    signs = has_columns + sum(bool(cue.search(text)) for cue in (WEEKDAY, ISSUE, PERIODICAL))
    for row in rows if signs >= 2 else ():
        date = DATE.search(row.plain) or re.fullmatch(rf"\W*{MONTH}\W+{YEAR}\W*", row.plain)
        if date and len(row.years) == 1 and not REFERENCE.search(row.plain[: date.start()]):
            largest = max((row for row in rows if len(row.text) > 3), key=lambda row: row.size)
            is_title = is_sure([largest], 0.9) and (
                PERIODICAL.search(largest.plain) or largest.plain.startswith("the ")
            )
            title = largest.text.strip(" .,") if is_title else None
            return _statement("masthead", [row], _dated_place(row), row.years[0], title=title)
    return None


def dateline(rows: Sequence[Row]) -> Statement | None:
    """Of the first and last rows of a letter: a date with hardly more than a place before it, and nothing after."""
    for row in rows:
        if not (date := DATE.search(row.plain) or LOOSE_DATE.search(row.plain)):
            continue
        before, after = row.plain[: date.start()], row.plain[date.end() :]
        words = re.findall(r"[a-z]{4,}", WEEKDAY.sub("", before))
        if len(words) > 3 or re.search(r"[a-z]{3}", after) or REFERENCE.search(before) or not is_sure([row], 0.75):
            continue
        if (words and row.text.lstrip()[0].islower()) or not (years := row.years or date.groups()[-1:]):
            continue
        if years[0] and (year := int(str(years[0]).replace(" ", ""))):
            return _statement("dateline", [row], _dated_place(row), year)
    return None


def _dated_place(row: Row) -> Place | None:
    """The city that a date's row names."""
    for found, text in cities_in(row):
        name, after = folded(text[found.start : found.end]), folded(text[found.end :])
        is_word = (re.fullmatch(MONTH, name) and len(name) < 6) or WEEKDAY.match(name)
        is_town = found.usual or (found.start == 0 and after.startswith(",") and mentions(name))
        if is_town and not is_word and (CLOSED.match(after) or after.startswith(" am ")):
            return found.place
    return None
