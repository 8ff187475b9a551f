"""A document's record as MODS. It holds only labels that are sure enough for a catalogue, marked as estimates."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from lxml import etree

from ocrd_histclf import SOFTWARE
from ocrd_histclf.domain import Classification, Record
from ocrd_histclf.domain.layout import UNKNOWN_STAMP
from ocrd_histclf.domain.taxonomy import label_of, writing_system
from ocrd_histclf.formats.mets.read import MODS, NAMESPACES
from ocrd_histclf.formats.xml import VERSION, Element, add, legal, remove, score, serialise

EXTENSION = "urn:x-ocrd-histclf:estimates"
ESTIMATES = f"{{{EXTENSION}}}estimates"
EVENT = "production"


class Finding(NamedTuple):
    """What a page adds to its document's record, besides its classification."""

    language: str | None
    letters: int
    stamps: Iterable[str | None]
    is_insert: bool = False
    """The language of a cover sheet or a slip is not that of its document."""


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
    _describe(root, record.classification).attrib.update({"pagesCovered": str(covered), "pagesExpected": str(expected)})
    for part in record.parts:
        item = add(root, "relatedItem", type="constituent")
        extent = add(add(item, "part"), "extent", unit="pages")
        add(extent, "start", part.first)
        add(extent, "end", part.last)
        _describe(item, part.classification)
    info = add(root, "recordInfo")
    maker = f"{SOFTWARE} {VERSION}" + (f" with the model {model}" if model else "")
    add(info, "recordOrigin", f"Machine estimates by {maker}, from the page images. Not checked by a cataloguer.")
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


def _describe(parent: Element, classification: Classification) -> Element:
    """Add a classification, and return the extension element that holds its scores."""
    date, place = classification.date, label_of(classification, "place")
    if date or place:
        origin = add(parent, "originInfo", eventType=EVENT)
        if place:
            add(add(origin, "place"), "placeTerm", place, type="text")
        for point, year in (("start", date.not_before), ("end", date.not_after)) if date else ():
            add(origin, "dateCreated", f"{year:04d}", point=point, encoding="w3cdtf", qualifier="inferred")
    if system := writing_system(classification):
        add(_language(parent), "scriptTerm", system, type="code", authority="iso15924")
    passed = {task: verdict for task, verdict in classification.labels.items() if verdict.label}
    for task, verdict in passed.items():
        if task != "place":
            add(parent, "note", verdict.label, type=task, displayLabel=f"Estimated {task}")
    scores = etree.SubElement(add(parent, "extension"), ESTIMATES, nsmap={"histclf": EXTENSION})
    for task, verdict in passed.items():
        add(scores, "label", verdict.label, task=task, confidence=score(verdict.confidence), reason=verdict.reason)
    if date:
        add(scores, "year", str(date.year), reason=date.reason)
    return scores
