"""Attaches our MODS record to a METS file, beside the catalogue's and without touching that."""

import hashlib
import json
from copy import deepcopy
from typing import Any

from lxml import etree

from ocrd_histclf.formats.mets.read import METS, MODS, physical_root
from ocrd_histclf.formats.mods import ESTIMATES, EVENT
from ocrd_histclf.formats.xml import Element, add, remove

SECTION_ID = "DMD_HISTCLF"
STATUS = "machine estimate"
RESULT_PREFIX = "FULLDOWNLOAD_MODS_"
"""OCR-D demands FULLDOWNLOAD in the id of a file that belongs to no page."""
CHECKSUM = "checksum"
"""The attribute of our extension element that has the section's digest, by which an edit is noticed."""
UNKNOWN_SCRIPT = "Zyyy"


def add_section(root: Element, section_id: str, mods: Element, **attributes: str) -> Element:
    """Add a descriptive section after those that are there."""
    earlier = list(root.iterchildren(METS + "metsHdr", METS + "dmdSec"))
    section = add(root, "dmdSec", ID=section_id, **attributes)
    add(add(section, "mdWrap", MDTYPE="MODS"), "xmlData").append(mods)
    root.insert(root.index(earlier[-1]) + 1 if earlier else 0, section)
    return section


def own_sections(root: Element) -> list[Element]:
    return root.findall(f"{METS}dmdSec[@ID='{SECTION_ID}']")


def digest(element: Element) -> str:
    """Of the content alone: indentation, namespace prefixes, the order of attributes and our checksum do not count."""

    def content(node: Element) -> list[Any]:
        attributes = sorted(pair for pair in node.items() if (node.tag, pair[0]) != (ESTIMATES, CHECKSUM))
        inner = [(content(child), (child.tail or "").strip()) for child in node]
        return [node.tag if isinstance(node.tag, str) else "", attributes, (node.text or "").strip(), inner]

    return hashlib.sha256(json.dumps(content(element)).encode()).hexdigest()


def stated_digest(section: Element) -> str | None:
    """None in a section of 0.1.0 or 0.2.0."""
    return next((element.get(CHECKSUM) for element in section.iter(ESTIMATES)), None)


def attach_mods(root: Element, mods: Element, file_id: str | None = None) -> Element:
    """Replace our section, link it, and point from the volume to the record's file, if it has one."""
    remove(own_sections(root))
    has_title = root.find(f"{METS}dmdSec//{MODS}mods/{MODS}titleInfo") is not None
    section = add_section(root, SECTION_ID, _as_second_record(mods, has_title), STATUS=STATUS)
    next(section.iter(ESTIMATES)).set(CHECKSUM, digest(section))
    unlink(root)
    # The DFG Viewer allows the work only one record. Divisions with an mptr are described by other METS files.
    divs = root.iterfind(f"{METS}structMap[@TYPE='LOGICAL']//{METS}div")
    work, volume = next((div for div in divs if div.find(METS + "mptr") is None), None), physical_root(root)
    has_pages = volume is not None and volume.getparent().get("TYPE") != "LOGICAL"
    holder = volume if work is None or (work.get("DMDID") and has_pages) else work
    if holder is not None:
        holder.set("DMDID", " ".join([*holder.get("DMDID", "").split(), SECTION_ID]))
    if file_id and volume is not None and file_id not in volume.xpath("*/@FILEID"):
        earlier = list(volume.iterchildren(METS + "mptr", METS + "fptr"))
        pointer = add(volume, "fptr", FILEID=file_id)
        volume.insert(volume.index(earlier[-1]) + 1 if earlier else 0, pointer)
        pointer.tail = volume.text
    return section


def with_section(root: Element, section: Element) -> bytes:
    """A METS file that was read with its spaces, with a new section indented like the rest."""
    etree.indent(section, level=1)
    section.tail = root.text
    return bytes(etree.tostring(root.getroottree(), encoding="UTF-8", xml_declaration=True) + b"\n")


def unlink(root: Element) -> None:
    """Remove our links to our section: those of the volume, of the work and of the series above it."""
    for div in root.iterfind(f"{METS}structMap//{METS}div[@DMDID]"):
        names = div.get("DMDID").split()
        if SECTION_ID in names and all(above.find(METS + "mptr") is not None for above in div.iterancestors(div.tag)):
            div.set("DMDID", " ".join(name for name in names if name != SECTION_ID))
            if not div.get("DMDID"):
                del div.attrib["DMDID"]


def _as_second_record(record: Element, has_title: bool) -> Element:
    """The record as the DFG Viewer's profile allows it beside a catalogue's.

    A METS file may have only one recordInfo and one main title and no constituents, and each language needs a script.
    A title that was supplied from the document's name is dropped, since the file has a better one or the same.
    """
    mods = deepcopy(record)
    remove(mods.findall(MODS + "titleInfo[@supplied]"))
    for title in mods.iterfind(MODS + "titleInfo") if has_title else ():
        title.attrib.update({"type": "alternative", "displayLabel": "Title as read"})
    for origin in mods.iter(MODS + "originInfo"):
        origin.set("eventType", origin.get("eventType", EVENT))
    for language in mods.iterfind(MODS + "language"):
        if language.find(MODS + "scriptTerm") is None:
            add(language, "scriptTerm", UNKNOWN_SCRIPT, type="code", authority="iso15924")
    if parts := mods.findall(MODS + "relatedItem[@type='constituent']"):
        add(mods, "extension", displayLabel="Parts").extend(parts)
    for item in mods.findall(f"{MODS}recordInfo/*"):
        add(mods, "note", item.text, type=item.get("type", "source note"))
    remove(mods.findall(MODS + "recordInfo"))
    return mods
