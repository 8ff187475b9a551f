"""The spellings of columns and labels that the label reader knows, those of CLaMM and ICDAR 2021 among them."""

import re
import unicodedata

from ocrd_histclf.datasets.years import parse_years
from ocrd_histclf.domain.taxonomy import label_named
from ocrd_histclf.formats.records import CONTRADICTION, EXTRAS, IMPRINT

SCRIPTS = (
    *("caroline", "cursiva", "half-uncial", "humanistic", "humanistic-cursive", "hybrida", "praegothica"),
    *("semihybrida", "semitextualis", "southern-textualis", "textualis", "uncial"),
)
"""In the order of CLaMM's class numbers."""
FONTS = (
    *("antiqua", "bastarda", "fraktur", "gotico-antiqua", "greek", "hebrew", "italic", "rotunda", "schwabacher"),
    *("textura", "other", "not-a-font"),
)
ICDAR_PLACES = (
    *("citeaux", "cluny", "corbie", "florence", "fontenay", "fonteney", "himanis", "milan", "mont-saint-michel"),
    *("paris", "saint-bertin", "saint-germain-des-pres", "saint-martial-de-limoges", "signy"),
)
NAME_COLUMNS = ("document", "file", "filename", "file_name", "image", "path", "name")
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
_NOT_LABELS = {
    *("", *NAME_COLUMNS, "not_before", "not_after", "date", "clamm_date", "icdar_clamm"),
    *("id", "title", "shelfmark", "note", "notes", "comment", "comments", "remark", "remarks", "description"),
    *("evidence", "split", "group", "repo", "source", "licence", "license", "synthetic"),
    *(*EXTRAS, "status", "review", "failed", "unreadable", "workspace"),  # in the documents.csv of `histclf run`
    *("unreliable", "expected_accuracy"),
    *(*IMPRINT, CONTRADICTION, "checked", "revision"),
}
_LABEL_OF = {"other-font": "other", "textualis-meridionalis": "southern-textualis"}


def column_name(header: str) -> str:
    name = re.sub(r"[\W_]+", "_", header.lower()).strip("_")
    return _COLUMN_OF.get(name.replace("_", ""), name)


def holds_labels(column: str) -> bool:
    """Whether a column is a task without being asked for."""
    remarks = ("_by", "_confidence", "_candidate", "_reason", "_shortlist")
    return column not in _NOT_LABELS and not column.endswith(remarks)


def labels_in(cell: str, column: str = "") -> tuple[str, ...]:
    """A cell's labels in our spelling: lower case, with hyphens."""
    found, cell = [], unicodedata.normalize("NFKC", cell).lower()
    for part in re.split("[;|,]" if column in ("script", "font", "medium") else "[;|]", cell):
        if part.strip() in NO_VALUE:
            continue
        label = re.sub(r"[\s_]+", "-", label_named(part.strip().removesuffix(".")))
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
    """Names for the label columns of a list without a header, if it is like those of ICDAR 2021 or CLaMM."""
    values = {label for row in rows for cell in row for label in labels_in(cell)}
    width = len(rows[0])
    if values and width <= 2 and all(re.fullmatch(r"\d{3,4}(\.0)?", value) for value in values):
        return ["date"] if width == 1 else ["not_before", "not_after"]
    spelled = {value.replace("-", "") for value in values}
    for task, known in {"font": FONTS, "script": SCRIPTS, "place": ICDAR_PLACES}.items():
        if 2 * len(spelled & {label.replace("-", "") for label in known}) > len(spelled):
            return [task] * width
    raise ValueError("it is unclear what its labels are: add a first row that names the columns, such as `file,scribe`")
