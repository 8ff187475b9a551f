"""Years and dates as they are printed and as they are misread."""

import re
from collections.abc import Iterator

from ocrd_histclf.domain.letters import plain_letters, roman

FIRST_YEAR, LAST_YEAR = 1450, 2030
FIGURES = str.maketrans("iljros§", "1111055")
"""Old-style figures are read as these letters."""
ARABIC = re.compile(
    r"(?<![\w§])(?<!\d[,.:/–—-])(?<!\d [–—-] )(?:[1iljr] ?[4-9s§]|2 ?[0o])(?: ?[\dilos§]){2}(?!\w|[,.:/]\d| ?[–—-] ?\d)"
)
NUMBERED = re.compile(r"(?<![\w.])(?:n[or°]|num|p|pp|pag|box|tel|fol|inv|cod|ms|fr|mk|preis|prix|price)[. :°]*$")
ADDRESS = re.compile(r",? (?:\w+\.? ){0,2}(?:street|st\b|avenue|ave\b|road|broadway)")
THOUSAND = r"(?:m(?:il+e?)?|c ?[il1] ?[odc0)]|\( ?[il1] ?\)|ↀ|∞)"
HALF_THOUSAND = r"(?:d|(?<!m)[il1] ?[od0)]|[o0�](?=[ .,]*c))"
GAP = r"[ .,·:]{0,3}"
ROMAN = re.compile(rf"(?<![a-z]){THOUSAND}{GAP}({HALF_THOUSAND}|(?=c{GAP}[cdm]))((?:{GAP}[mdclxvuijy1])*)(?![a-z'’])")
WELL_FORMED = re.compile(r"m(cm|cd|d?c{0,4})(xc|xl|l?x{0,4})(i[xlcv]|v?i{0,4})")

MONTH = (
    r"(?:[ij]a[en]|gen+aio|enero|fe[bv]|hornung|ma[ae]?r[csztg]|mar\b|a[pbv]r|ma[iyjg]|mei\b|[ij]u[nli]|giugno|luglio"
    r"|au?g|aou|se[pt]t?|o[ckt]t|outub|nov|d[eiz][czs]|[789x] ?br|led|unor|brez|dub|kvet|cerv|srp|zari|rij|listop|pros)"
    r"[a-z]*"
)
DAY = r"(?<!\d)[0-3]?\d(?!\d)(?:[a-z]{1,4}|[\"'°º])?"
YEAR = r"(?<!\d)(?:1 ?[4-9]|20) ?\d ?\d(?!\d)"
DATE = re.compile(
    rf"(?:{DAY}\W{{0,3}}(?:de |of )?{MONTH}|\b{MONTH}\W{{0,3}}(?:the )?{DAY})\W{{0,3}}(?:de |anno |del )?{YEAR}"
    rf"|{YEAR}\W{{1,3}}{MONTH}\W{{0,3}}{DAY}"
)
"""A day with its month and year, in a text of small letters without marks."""


def years_in(text: str) -> list[int]:
    """Ranges, prices, house numbers and page numbers are no years."""
    plain = re.sub(r"\b(anno|an|jahre?|iahre?|year)(?=\d)", r"\1 ", plain_letters(text))
    return [year for year in (*_roman(plain), *_arabic(plain)) if FIRST_YEAR <= year <= LAST_YEAR]


def has_roman_year(text: str) -> bool:
    return any(_roman(plain_letters(text)))


def _arabic(plain: str) -> Iterator[int]:
    for match in ARABIC.finditer(plain):
        is_number = NUMBERED.search(plain[: match.start()]) or ADDRESS.match(plain, match.end())
        if sum(map(str.isdigit, match[0])) >= 2 and not is_number:
            yield int(match[0].translate(FIGURES).replace(" ", ""))


def _roman(plain: str) -> Iterator[int]:
    for match in ROMAN.finditer(plain):
        groups = re.findall(r"[a-z1]+", match[2].translate(str.maketrans("jyu1", "iivi")))
        # An initial or a word that follows may look like one more group, and a last I is often read as l.
        for count in (len(groups), len(groups) - 1):
            numeral = "m" + "d" * bool(match[1]) + "".join(groups[:count])
            numeral = re.sub(r"(?<=[vi])l+$", lambda tail: "i" * len(tail[0]), numeral)
            numeral = numeral.replace("iix", "viii").replace("xxc", "lxxx")
            # Degrees such as M.D., L.R.C.P. begin like a short numeral.
            is_degree = len(numeral) <= 3 and (count < len(groups) or re.match(r"\W*[a-z]\.", plain[match.end() :]))
            if count > 0 and not is_degree and WELL_FORMED.fullmatch(numeral):
                yield roman(numeral)
                break
