"""The spellings of columns and labels that the label reader knows, those of CLaMM and ICDAR 2021 among them."""

import re
import unicodedata

from ocrd_histclf.datasets.years import parse_years

SCRIPTS = (
    *("caroline", "cursiva", "half-uncial", "humanistic", "humanistic-cursive", "hybrida", "praegothica"),
    *("semihybrida", "semitextualis", "southern-textualis", "textualis", "uncial"),
)
"""In the order of CLaMM's class numbers."""
FONTS = (
    *("antiqua", "bastarda", "fraktur", "gotico-antiqua", "greek", "hebrew", "italic", "rotunda", "schwabacher"),
    *("textura", "other", "not-a-font"),
)
CLAMM_DATE_ENDS = (499, 1000, 1100, 1200, 1250, 1300, 1350, 1400, 1425, 1450, 1475, 1500, 1525, 1550, 1575, 1600)
NO_VALUE = ("", "-", "--", "?", "n/a", "na", "#n/a", "nan", "null", "unknown", "n.d.", "s.d.")

_COLUMNS = {
    "document": "document doc docid documentid",
    "not_before": "notbefore from datefrom yearfrom start startyear earliest",
    "not_after": "notafter to dateto yearto end endyear latest",
    "date": "date year jahr dating",
    "clamm_date": "datetype dateicdar",
    "script": "scripttype scripttype1 scripttype2 scripttypeicdar2017",
    "place": "location",
}
_COLUMN_OF = {spelling: name for name, spellings in _COLUMNS.items() for spelling in spellings.split()}
_NOT_LABELS = re.compile(
    r"document|id|file_?name|file|image|path|name|title|shelfmark|notes?|comments?|remarks?|description|evidence|split|group|repo|source"
    r"|licen[cs]e|synthetic|icdar_clamm|not_before|not_after|date|clamm_date|pages|parts|status|stamps|language|review"
    r"|failed|unreadable|no_vote|workspace|.*_(by|confidence|candidate|reason)|"
)
_LABEL_OF = {"other-font": "other", "textualis-meridionalis": "southern-textualis"}


def column_name(header: str) -> str:
    name = re.sub(r"[\W_]+", "_", header.lower()).strip("_")
    return _COLUMN_OF.get(name.replace("_", ""), name)


def holds_labels(column: str) -> bool:
    return not _NOT_LABELS.fullmatch(column)


def labels_in(cell: str, column: str = "") -> tuple[str, ...]:
    """A cell's labels in our spelling: lower case, with hyphens."""
    found, cell = [], unicodedata.normalize("NFKC", cell).lower()
    for part in re.split("[;|,]" if column in ("script", "font", "medium") else "[;|]", cell):
        if part.strip() in NO_VALUE:
            continue
        label = re.sub(r"[\s_]+", "-", part.strip().removesuffix("."))
        number = re.fullmatch(r"(\d+)(\.0|-\D+)?", label)
        if column == "script" and number and 1 <= int(number[1]) <= len(SCRIPTS):
            label = SCRIPTS[int(number[1]) - 1]
        found.append(_LABEL_OF.get(label, label))
    return tuple(dict.fromkeys(found))


def years_in(cell: str, column: str) -> tuple[int, int]:
    if column != "clamm_date":
        return parse_years(cell)
    if not cell.isdigit() or not 1 <= int(cell) < len(CLAMM_DATE_ENDS):
        raise ValueError("is not one of CLaMM's date classes, 1 to 15")
    return CLAMM_DATE_ENDS[int(cell) - 1] + 1, CLAMM_DATE_ENDS[int(cell)]


def headerless_columns(rows: list[tuple[str, ...]]) -> list[str]:
    """Names for the label columns of a list without a header, from what they hold."""
    values = {label for row in rows for cell in row for label in labels_in(cell)}
    width = len(rows[0])
    if values and all(re.fullmatch(r"\d{3,4}(\.0)?", value) for value in values):
        return ["date"] * width if width != 2 else ["not_before", "not_after"]
    kinds = {"font": set(FONTS), "script": set(SCRIPTS)}
    return [next((task for task, known in kinds.items() if values <= known), "place")] * width
