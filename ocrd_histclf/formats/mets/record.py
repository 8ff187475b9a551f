"""A bibliographic description as a MODS record that the DFG Viewer's profile allows."""

from collections.abc import Iterable

from lxml import etree

from ocrd_histclf.domain import Description, Name
from ocrd_histclf.domain.document import REMARKS
from ocrd_histclf.formats.mets.attach import UNKNOWN_SCRIPT
from ocrd_histclf.formats.mets.read import MODS, NAMESPACES, XLINK
from ocrd_histclf.formats.xml import Element, add, legal, tidy

NOTE = "metadata"
"""The type of a note that holds a label and a value of another system's description."""
WRITTEN = ("title", "subtitle", "volume", "names", "publisher", "place", "date", "languages")


def description_mods(description: Description, notes: Iterable[tuple[str, str]] = ()) -> Element:
    """Notes say which fields a machine made. `notes` are further labels with their values."""
    mods = etree.Element(MODS + "mods", nsmap={"mods": NAMESPACES["mods"]})
    title = add(mods, "titleInfo", supplied="yes" if "title" in description.sources else None)
    _add_texts(title, title=description.title, subTitle=description.subtitle, partNumber=description.volume)
    for name in description.names:
        _add_name(mods, name)
    if description.place or description.publisher or description.date:
        _add_origin(mods, description)
    for code in description.languages:
        language = add(mods, "language")
        add(language, "languageTerm", code, type="code", authority="iso639-2b")
        add(language, "scriptTerm", UNKNOWN_SCRIPT, type="code", authority="iso15924")
    if description.extent:
        add(add(mods, "physicalDescription"), "extent", description.extent)
    for kind, value in description.identifiers:
        add(mods, "identifier", value, type=kind or "local")
    if description.holder or description.shelfmark:
        location = add(mods, "location")
        add(location, "physicalLocation", description.holder)
        _add_texts(location, shelfLocator=description.shelfmark)
    if description.rights or description.rights_url:
        terms = add(mods, "accessCondition", description.rights or description.rights_url, type="use and reproduction")
        if description.rights_url:
            terms.set(XLINK + "href", legal(description.rights_url))
    for source, remark in REMARKS.items():
        if made := [name for name in WRITTEN if description.sources.get(name) == source]:
            add(mods, "note", f"{remark.capitalize()}: {', '.join(made)}.", type="source note")
    for label, value in notes:
        add(mods, "note", value, type=NOTE, displayLabel=label)
    return mods


def labelled_notes(root: Element) -> list[tuple[str, str]]:
    """The `notes` of the records in a METS file."""
    return [(note.get("displayLabel", ""), tidy(note.text)) for note in root.iterfind(f".//{MODS}note[@type='{NOTE}']")]


def _add_texts(parent: Element, **texts: str) -> None:
    for name, text in texts.items():
        if text:
            add(parent, name, text)


def _add_name(mods: Element, name: Name) -> None:
    element = add(mods, "name", type="corporate" if name.corporate else "personal", valueURI=name.uri or None)
    if name.corporate:
        add(element, "namePart", name.text)
    else:
        for kind, part in zip(("family", "given"), name.text.split(", ", 1), strict=False):
            add(element, "namePart", part, type=kind)
    add(element, "displayForm", name.text)
    role, is_code = add(element, "role"), len(name.role) == 3 and name.role.islower()
    add(role, "roleTerm", name.role if is_code else "oth", type="code", authority="marcrelator")
    if name.role and not is_code:
        add(role, "roleTerm", name.role, type="text")


def _add_origin(mods: Element, description: Description) -> None:
    is_written = description.medium == "handwritten"
    origin = add(mods, "originInfo", eventType="production" if is_written else "publication")
    if description.place:
        supplied = "yes" if description.sources.get("place") == "estimate" else None
        place = description.marked("place") if supplied else description.place
        add(add(origin, "place", supplied=supplied), "placeTerm", place, type="text")
    _add_texts(origin, publisher=description.publisher)
    if description.date:
        qualifier = "inferred" if description.sources.get("date") == "estimate" else None
        add(origin, "dateCreated" if is_written else "dateIssued", description.date, qualifier=qualifier)
