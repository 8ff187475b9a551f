"""A document's labels and date from the catalogue record in its METS file. Our own estimates there never count."""

import logging
import re
from contextlib import suppress
from pathlib import Path

from lxml import etree

from ocrd_histclf.datasets.gazetteer import places_in
from ocrd_histclf.datasets.label_names import FONTS, labels_in
from ocrd_histclf.datasets.years import parse_years
from ocrd_histclf.domain import Classification, Record
from ocrd_histclf.domain.letters import plain_letters
from ocrd_histclf.domain.taxonomy import REGIONS, label_named
from ocrd_histclf.formats.mets.description import catalogue_records, describe
from ocrd_histclf.formats.mets.read import METS, NAMESPACES, open_mets
from ocrd_histclf.formats.xml import Element, tidy

log = logging.getLogger(__name__)
Labels = dict[str, tuple[str, ...]]

SCRIPT_WORDS = {
    "half-uncial": r"(?:half|halb|semi)[- ]?[uo]n[cz]ial\w*",
    "uncial": r"[uo]n[cz]ial\w*",
    "insular": r"insula[ri]\w*",
    "beneventan": r"beneventa\w+",
    "caroline": r"[ck]arolin\w+",
    "praegothica": r"pr(?:ae|e|oto)-?goth?i\w+",
    "semitextualis": r"semi-?textualis",
    "southern-textualis": r"southern[- ]textualis|textualis meridionalis|rotunda",
    "textualis": r"textualis|textura",
    "semihybrida": r"semi-?hybrida",
    "hybrida": r"hybrida",
    "humanistic-cursive": r"[hu]+manisti\w+[- ][ck][ou]rsiv\w*",
    "humanistic": r"[hu]+manisti\w+",
    "kurrent": r"kurrent\w*",
    "modern-cursive": r"modern[- ]cursive",
    "cursiva": r"cursiva",
}
FONT_WORDS = {
    "gotico-antiqua": r"gotico[- ]antiqua",
    "antiqua": r"antiqua|roman type",
    "italic": r"italics?|italique|kursive?",
    "textura": r"textura?",
    **{font: font for font in ("fraktur", "schwabacher", "rotunda", "bastarda")},
}
"""Catalogues' words for our labels. Of two that match at one place, the earlier one counts."""
FONT_CODES = {"Grek": "greek", "Hebr": "hebrew", "Cyrl": "cyrillic"}
FRAKTUR_FROM = 1600
"""The code `Latf` stands for any blackletter, which from this year on is nearly always Fraktur."""
WRITING_NOTE = r"^(?:script|schrift(?:art)?|hand(?:writing)?|ecriture|font|type(?:face)?)$"


def is_mets(path: Path) -> bool:
    """Judged by the root element alone, so that a folder of PAGE files is passed over quickly."""
    if path.suffix.lower() != ".xml" or path.name.startswith(".") or not path.is_file():
        return False
    with suppress(etree.XMLSyntaxError), path.open("rb") as file:
        return bool(next(etree.iterparse(file, ("start",), resolve_entities=False))[1].tag == METS + "mets")
    return path.stem.lower() == "mets"


def catalogue_labels(path: Path) -> tuple[Labels, tuple[int, int] | None]:
    """The labels by task, and the years of making. What the record does not say clearly stays unknown."""
    root = open_mets(path)
    description = describe(root, Record(path.stem, Classification()), path.stem)
    date, labels = _years(description.date, description.years), Labels()
    if description.date and not date:
        log.warning("%s: the date %r is not understood, and is left out", path, description.date)
    if regions := _regions(description.place):
        labels["place"] = regions
    for mods in catalogue_records(root):
        labels = _writing(mods, date) | labels
    return labels, date


def _years(text: str, years: tuple[int, int] | None) -> tuple[int, int] | None:
    """The whole statement if it can be parsed, or else the years in it, unless it leaves one end open."""
    for statement in (text.strip(" ."), years and "{}-{}".format(*years)):
        with suppress(ValueError):
            return parse_years(statement or "")
        if re.search(r"\b(?:after|before|nach|vor|post|ante|apres|avant)\b", plain_letters(text)):
            break
    return None


def _regions(statement: str) -> tuple[str, ...]:
    named = [label for part in statement.split(";") for label in labels_in(label_named(part.strip(" []?.")))]
    regions = [label for label in named if label in REGIONS]
    return tuple(dict.fromkeys(regions or [region for place in places_in(statement) for region in place.regions]))


def _writing(mods: Element, date: tuple[int, int] | None) -> Labels:
    """The medium and the script or font, from notes about them, the physical description and script codes."""

    def texts(path: str) -> list[str]:
        return [tidy("".join(item.itertext())) for item in mods.xpath(path, namespaces=NAMESPACES)]

    notes = [
        (plain_letters(kind), tidy("".join(note.itertext())))
        for note in mods.xpath("mods:note | mods:physicalDescription/*", namespaces=NAMESPACES)
        for kind in (note.get("type", ""), note.get("displayLabel", ""))
        if re.match(WRITING_NOTE, plain_letters(kind))
    ]
    described = texts("mods:physicalDescription/*[self::mods:note or self::mods:form] | mods:language/mods:scriptTerm")
    words = plain_letters(" ; ".join([*(text for _, text in notes), *described]))
    scripts, fonts = _named(SCRIPT_WORDS, words), _named(FONT_WORDS, words)
    is_manuscript = bool(mods.xpath("mods:typeOfResource[@manuscript='yes']", namespaces=NAMESPACES))
    is_issued = bool(texts("mods:originInfo/mods:dateIssued")) or any(kind[0] in "ft" for kind, _ in notes)
    if is_manuscript or (scripts and not (fonts and is_issued)):
        own = scripts or tuple(label for _, text in notes if len(text.split()) <= 3 for label in labels_in(text))
        return {"medium": ("handwritten",)} | ({"script": own} if own else {})
    codes = {**FONT_CODES, **({"Latf": "fraktur"} if date and date[0] >= FRAKTUR_FROM else {})}
    if is_issued and not fonts and len(described_as := texts("mods:language/mods:scriptTerm")) == 1:
        fonts = tuple(codes[code] for code in described_as if code in codes)
    if fonts:
        return {"medium": ("printed",), "font": fonts}
    short = ((kind, labels_in(text)) for kind, text in notes if len(text.split()) <= 3)
    return {"font" if kind[0] in "ft" or own[0] in FONTS else "script": own for kind, own in short if own}


def _named(words: dict[str, str], text: str) -> tuple[str, ...]:
    """The labels that a text names, in its order."""
    pattern, labels = "|".join(rf"\b({pattern})\b" for pattern in words.values()), list(words)
    return tuple(dict.fromkeys(labels[(match.lastindex or 1) - 1] for match in re.finditer(pattern, text)))
