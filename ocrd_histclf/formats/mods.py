"""A document's record as MODS. It holds what the document states, and sure labels or shortlists as estimates."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from lxml import etree

from ocrd_histclf import SOFTWARE
from ocrd_histclf.domain import Classification, Imprint, Page, Record
from ocrd_histclf.domain.classification import CHECKED, GEONAMES
from ocrd_histclf.domain.layout import UNKNOWN_STAMP
from ocrd_histclf.domain.taxonomy import ELSEWHERE, best, in_words, name_of, writing_system
from ocrd_histclf.formats.mets.read import MODS, NAMESPACES
from ocrd_histclf.formats.xml import VERSION, Element, add, legal, remove, score, serialise

EXTENSION = "urn:x-ocrd-histclf:estimates"
ESTIMATES = f"{{{EXTENSION}}}estimates"
EVENT = "production"
STATEMENT = "imprint"
"""The type of the note that quotes the imprint."""


class Finding(NamedTuple):
    """What a page adds to its document's record, besides its classification."""

    language: str | None
    letters: int
    stamps: Iterable[str | None]
    is_insert: bool = False
    """The language of a cover sheet or a slip is not that of its document."""
    expected_accuracy: float | None = None

    @classmethod
    def of(cls, page: Page) -> "Finding":
        stamps = [stamp.name for stamp in page.stamps]
        return cls(page.language, len(page.text), stamps, page.is_insert, page.expected_accuracy)


def findings(pages: Iterable[Finding]) -> tuple[str | None, tuple[str, ...]]:
    """The language of most of a document's text, and the names of its stamps."""
    letters: Counter[str] = Counter()
    names: dict[str, None] = {}
    for page in pages:
        if page.language and not page.is_insert:
            letters[page.language] += page.letters + 1
        names |= dict.fromkeys(name for name in page.stamps if name and name != UNKNOWN_STAMP)
    return max(letters, key=letters.__getitem__, default=None), tuple(names)


def mods_xml(record: Record, model: str = "", covered: int | None = None, expected: int | None = None) -> bytes:
    """`covered` of the `expected` pages went into the record; by default, all."""
    covered = len(record.pages) if covered is None else covered
    expected = covered if expected is None else expected
    root = etree.Element(MODS + "mods", nsmap={"mods": NAMESPACES["mods"]}, version="3.7")
    scores = _describe(root, record.classification, record.document)
    scores.attrib.update({"pagesCovered": str(covered), "pagesExpected": str(expected)})
    for part in record.parts:
        item = add(root, "relatedItem", type="constituent")
        extent = add(add(item, "part"), "extent", unit="pages")
        add(extent, "start", part.first)
        add(extent, "end", part.last)
        _describe(item, part.classification)
    info = add(root, "recordInfo")
    maker = f"{SOFTWARE} {VERSION}" + (f" with the model {model}" if model else "")
    checked = ", ".join(field.replace("_", " ") for field in record.classification.checked)
    remark = f"{CHECKED.capitalize()}: {checked}" if checked else f"Not {CHECKED}"
    add(info, "recordOrigin", f"Machine estimates by {maker}, from the page images. {remark}.")
    for field, time in record.classification.checked.items():
        add(scores, "checked", field=field, time=time)
    add(info, "recordInfoNote", f"Based on {covered} of {expected} pages.", type="coverage")
    put_findings(root, record.language, record.stamps)
    return serialise(root)


def put_findings(mods: Element, language: str | None, stamps: Sequence[str]) -> None:
    """Replace the record's language and its stamps, each only where something was found."""
    if language:
        _language(mods).find(MODS + "languageTerm").text = legal(language)
    if stamps:
        remove(mods.findall(MODS + "note[@type='ownership']"))
    for name in stamps:
        add(mods, "note", name, type="ownership", displayLabel="Provenance: stamp")
    mods.extend(mods.findall(MODS + "recordInfo"))


def _language(parent: Element) -> Element:
    language = parent.find(MODS + "language")
    if language is None:
        language = add(parent, "language")
        add(language, "languageTerm", "und", type="code", authority="iso639-2b")
    return language


def _describe(parent: Element, classification: Classification, name: str = "") -> Element:
    """Add a classification, and return the extension element that holds its scores. `name` stands in for a title."""
    date, imprint = classification.date, classification.imprint or Imprint()
    if imprint.title or name:
        add(add(parent, "titleInfo", supplied=None if imprint.title else "yes"), "title", imprint.title or name)
    if imprint.author:
        person = add(parent, "name", type="personal")
        given, _, family = imprint.author.rpartition(" ")
        add(person, "namePart", family, type="family")
        if given:
            add(person, "namePart", given, type="given")
        add(person, "displayForm", imprint.author)
        add(add(person, "role"), "roleTerm", "aut", type="code", authority="marcrelator")
    _add_origin(parent, classification, imprint)
    if system := writing_system(classification):
        add(_language(parent), "scriptTerm", system, type="code", authority="iso15924")
    for task, verdict in classification.labels.items():
        if task != "place" and (words := in_words(verdict)):
            source = "Checked" if task in classification.checked else "Estimated"
            add(parent, "note", words, type=task, displayLabel=f"{source} {task}")
    if imprint.statement:
        add(parent, "note", imprint.statement, type=STATEMENT, displayLabel="Imprint as read")
    scores = etree.SubElement(add(parent, "extension"), ESTIMATES, nsmap={"histclf": EXTENSION})
    for task, verdict in classification.labels.items():
        if verdict.label:
            add(scores, "label", verdict.label, task=task, confidence=score(verdict.confidence), reason=verdict.reason)
        for label in verdict.shortlist:
            add(scores, "shortlisted", label, task=task, confidence=score(verdict.candidates.get(label, 0.0)))
    if date:
        add(scores, "year", str(date.year), reason=date.reason)
    if classification.imprint:
        add(scores, "imprint", page=imprint.page)
    return scores


def _add_origin(parent: Element, classification: Classification, imprint: Imprint) -> None:
    """A print is issued and anything else is created. What the document states has no qualifier and is not supplied."""
    date, medium = classification.date, classification.labels.get("medium")
    is_print = bool(medium and (medium.label or best(medium.candidates)) == "printed")
    event, tag = ("publication", "dateIssued") if is_print else (EVENT, "dateCreated")
    origin = add(parent, "originInfo", eventType=event)
    if city := imprint.place:
        add(
            add(origin, "place"),
            "placeTerm",
            city.name,
            type="text",
            authorityURI=city.uri and GEONAMES,
            valueURI=city.uri,
        )
    if (region := in_words(classification.labels.get("place"))) not in ("", name_of(ELSEWHERE)):
        add(add(origin, "place", supplied="yes"), "placeTerm", region, type="text")
    if imprint.publisher:
        add(origin, "publisher", imprint.publisher)
    is_believed = classification.stated_year is not None
    if imprint.year:
        marks = {"keyDate": "yes"} if is_believed else {"qualifier": "questionable"}
        add(origin, tag, f"{imprint.year:04d}", encoding="iso8601", **marks)
    if date and not date.not_before == date.not_after == imprint.year:
        inferred = {"encoding": "iso8601", "qualifier": None if "date" in classification.checked else "inferred"}
        add(origin, tag, f"{date.not_before:04d}", point="start", keyDate=None if is_believed else "yes", **inferred)
        add(origin, tag, f"{date.not_after:04d}", point="end", **inferred)
    if not len(origin):
        parent.remove(origin)
