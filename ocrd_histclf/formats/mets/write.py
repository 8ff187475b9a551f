"""Writes the METS of a new OCR-D workspace in one go, in time linear in its pages."""

from collections.abc import Iterable
from pathlib import Path
from uuid import NAMESPACE_URL, uuid5

from lxml import etree

from ocrd_histclf.formats.mets.attach import RESULT_PREFIX, SECTION_ID, add_section, attach_mods
from ocrd_histclf.formats.mets.read import METS, MODS, MODS_TYPE, NAMESPACES, XLINK, MetsFile, MetsPage, open_mets
from ocrd_histclf.formats.xml import SOFTWARE, VERSION, Element, Ids, add, legal, parse, serialise

IDENTIFIERS = ("purl", "urn", "doi", "url")
"""OCR-D demands an identifier of one of these types."""


def file_id(group: str, page_id: str) -> str:
    return f"{group}_{page_id}"


def mets_xml(
    name: str, pages: Iterable[MetsPage], mods: tuple[str, str, bytes] | None = None, source: Path | None = None
) -> bytes:
    """The pages' ids must be valid and unique. `mods` is our record's file group, path and content.

    From the METS at `source` come its catalogue records, its rights and its table of contents.
    """
    root = etree.Element(METS + "mets", nsmap=NAMESPACES)
    agent = add(add(root, "metsHdr"), "agent", TYPE="OTHER", OTHERTYPE="SOFTWARE", ROLE="CREATOR")
    add(agent, "name", f"{SOFTWARE} {VERSION}")
    old = open_mets(source) if source else etree.Element(METS + "mets")
    root.extend([item for item in old.iterchildren(METS + "dmdSec", METS + "amdSec") if item.get("ID") != SECTION_ID])
    files = _Files(add(root, "fileSec"))
    root.extend(old.findall(f"{METS}structMap[@TYPE='LOGICAL']"))
    volume = add(add(root, "structMap", TYPE="PHYSICAL"), "div", TYPE="physSequence")
    for order, page in enumerate(pages, 1):
        div = add(volume, "div", TYPE="page", ID=page.id, ORDER=order, ORDERLABEL=page.label or None)
        for group, file in page.files.items():
            add(div, "fptr", FILEID=files.add(group, file_id(group, page.id), file))
    _keep_links(root, old, volume)
    _identify(root, name)
    if mods:
        group, href, content = mods
        attach_mods(root, parse(content), files.add(group, RESULT_PREFIX + group, MetsFile(href, MODS_TYPE)))
    if not len(files.section):
        root.remove(files.section)
    return serialise(root)


class _Files:
    def __init__(self, section: Element) -> None:
        self.section = section
        self._groups: dict[str, Element] = {}

    def add(self, group: str, name: str, file: MetsFile) -> str:
        if group not in self._groups:
            self._groups[group] = add(self.section, "fileGrp", USE=group)
        element = add(self._groups[group], "file", ID=name, MIMETYPE=file.mimetype)
        add(element, "FLocat", LOCTYPE="OTHER", OTHERLOCTYPE="FILE").set(XLINK + "href", legal(file.href))
        return name


def _keep_links(root: Element, old: Element, volume: Element) -> None:
    """Carry over what the old physical pages and links said, as far as both ends are still there."""
    old_divs = {div.get("ID"): div for div in old.iter(METS + "div")}
    for top in old.iterfind(f"{METS}structMap/{METS}div[@TYPE='physSequence'][@ID]"):
        volume.set("ID", top.get("ID"))
    for div in volume:
        for name in ("DMDID", "ADMID", "CONTENTIDS", "LABEL", "ORDERLABEL"):
            if div.get("ID") in old_divs and (value := old_divs[div.get("ID")].get(name)):
                div.set(name, value)
    for pointer in root.findall(f"{METS}structMap[@TYPE='LOGICAL']//{METS}fptr"):
        pointer.getparent().remove(pointer)
    known = {div.get("ID") for div in root.iter(METS + "div")}
    links = [link for link in old.iter(METS + "smLink") if {link.get(XLINK + "from"), link.get(XLINK + "to")} <= known]
    if links:
        add(root, "structLink").extend(links)


def _identify(root: Element, name: str) -> None:
    """Give a document that has no identifier one that is made from its name, and a logical division if it has none."""
    ids, section = Ids(root.xpath("//@ID")), None
    if not any(identifier.get("type") in IDENTIFIERS for identifier in root.iter(MODS + "identifier")):
        mods = etree.Element(MODS + "mods")
        if root.find(METS + "dmdSec") is None:
            add(add(mods, "titleInfo"), "title", name)
        add(mods, "identifier", uuid5(NAMESPACE_URL, legal(name)).urn, type="urn")
        section = add_section(root, ids("DMD_DOCUMENT"), mods).get("ID")
    if root.find(f"{METS}structMap[@TYPE='LOGICAL']") is None:
        logical = add(root, "structMap", TYPE="LOGICAL")
        add(logical, "div", ID=ids("LOG_0000"), TYPE="document", LABEL=name, DMDID=section)
        root.find(METS + "fileSec").addnext(logical)
