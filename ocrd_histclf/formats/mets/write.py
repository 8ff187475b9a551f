"""Writes the METS of a new OCR-D workspace in time linear in its pages, whose elements are never all in memory."""

import io
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any
from uuid import NAMESPACE_URL, uuid5

from lxml import etree

from ocrd_histclf import SOFTWARE
from ocrd_histclf.formats.mets.attach import RESULT_PREFIX, SECTION_ID, add_section, attach_mods, unlink
from ocrd_histclf.formats.mets.read import METS, MODS, MODS_TYPE, NAMESPACES, XLINK, MetsFile, MetsPage, open_mets
from ocrd_histclf.formats.xml import VERSION, Element, Ids, add, legal, parse, remove

IDENTIFIERS = ("purl", "urn", "doi", "url")
"""OCR-D demands an identifier of one of these types."""
KEPT = ("DMDID", "ADMID", "CONTENTIDS", "LABEL", "ORDERLABEL")


def file_id(group: str, page_id: str) -> str:
    return f"{group}_{page_id}"


def mets_xml(
    name: str,
    pages: Collection[MetsPage],
    mods: tuple[str, str, bytes] | None = None,
    source: Path | None = None,
    seed: str = "",
) -> bytes:
    """The pages' ids must be valid and unique. `mods` is our record's file group, path and content.

    From the METS at `source` come its catalogue records, its rights and its table of contents. A document
    without an identifier gets one made from `seed`, which should be a digest of its images, or else from its name.
    """
    old = open_mets(source) if source else etree.Element(METS + "mets")
    prefixes = {prefix: uri for prefix, uri in old.nsmap.items() if prefix and uri not in NAMESPACES.values()}
    root = etree.Element(METS + "mets", nsmap=prefixes | NAMESPACES)
    agent = add(add(root, "metsHdr"), "agent", TYPE="OTHER", OTHERTYPE="SOFTWARE", ROLE="CREATOR")
    add(agent, "name", f"{SOFTWARE} {VERSION}")
    root.extend([item for item in old.iterchildren(METS + "dmdSec", METS + "amdSec") if item.get("ID") != SECTION_ID])
    section = add(root, "fileSec")
    groups = dict.fromkeys(group for page in pages for group in page.files)
    streams = {add(section, "fileGrp", USE=group): _files(pages, group) for group in groups}
    root.extend(old.findall(f"{METS}structMap[@TYPE='LOGICAL']"))
    volume = add(add(root, "structMap", TYPE="PHYSICAL"), "div", TYPE="physSequence")
    streams[volume] = _divisions(pages, old)
    page_ids = {page.id for page in pages}
    _keep_links(root, old, volume, page_ids)
    unlink(root)
    _identify(root, name, seed or name, page_ids)
    if mods:
        group, href, content = mods
        add(section, "fileGrp", USE=group).append(_file(RESULT_PREFIX + group, MetsFile(href, MODS_TYPE)))
        attach_mods(root, parse(content), RESULT_PREFIX + group)
    if not len(section):
        root.remove(section)
    written = io.BytesIO()
    with etree.xmlfile(written, encoding="UTF-8") as file:
        file.write_declaration()
        _write(file, root, streams)
    written.write(b"\n")
    return written.getvalue()


def _write(file: Any, element: Element, streams: Mapping[Element, Iterable[Element]], margin: str = "\n") -> None:
    """An indented element, with the children that its stream makes after its own. Records are written whole."""
    if not str(element.tag).startswith(METS) or element.text:
        if len(element):
            etree.indent(element, level=len(margin) // 2)
        file.write(element, with_tail=False)
        return
    with file.element(element.tag, element.attrib, element.nsmap if margin == "\n" else None):
        child = None
        for child in chain(element, streams.get(element, ())):
            file.write(margin + "  ")
            _write(file, child, streams, margin + "  ")
        if child is not None:
            file.write(margin)


def _file(name: str, file: MetsFile) -> Element:
    element = etree.Element(METS + "file", ID=name, MIMETYPE=file.mimetype)
    add(element, "FLocat", LOCTYPE="OTHER", OTHERLOCTYPE="FILE").set(XLINK + "href", legal(file.href))
    return element


def _files(pages: Iterable[MetsPage], group: str) -> Iterator[Element]:
    return (_file(name, file) for page in pages for name, file in _named_files(page, group))


def _named_files(page: MetsPage, group: str) -> Iterator[tuple[str, MetsFile]]:
    if group in page.files:
        yield file_id(group, page.id), page.files[group]
        for position, image in enumerate(page.derived.get(group, ()), 1):
            yield f"{file_id(group, page.id)}.IMG-{position}", image


def _divisions(pages: Iterable[MetsPage], old: Element) -> Iterator[Element]:
    """The physical pages, with what the old METS said of them."""
    old_divs = {div.get("ID"): div.attrib for div in old.iter(METS + "div")}
    for order, page in enumerate(pages, 1):
        label = {"ORDERLABEL": legal(page.label)} if page.label else {}
        kept = {name: value for name in KEPT if (value := old_divs.get(page.id, {}).get(name))}
        div = etree.Element(METS + "div", {"TYPE": "page", "ID": page.id, "ORDER": str(order), **label, **kept})
        for group in page.files:
            for name, _ in _named_files(page, group):
                add(div, "fptr", FILEID=name)
        yield div


def _keep_links(root: Element, old: Element, volume: Element, page_ids: set[str]) -> None:
    """Carry over the old links whose two ends are still there."""
    for top in old.iterfind(f"{METS}structMap/{METS}div[@TYPE='physSequence']"):
        volume.attrib.update({name: value for name in ("ID", *KEPT) if (value := top.get(name))})
    remove(root.findall(f"{METS}structMap[@TYPE='LOGICAL']//{METS}fptr"))
    known = page_ids | {div.get("ID") for div in root.iter(METS + "div")}
    links = [link for link in old.iter(METS + "smLink") if {link.get(XLINK + "from"), link.get(XLINK + "to")} <= known]
    if links:
        add(root, "structLink").extend(links)


def _identify(root: Element, name: str, seed: str, page_ids: set[str]) -> None:
    """Give a document that has no identifier one that is made from `seed`, and a logical division if it has none."""
    ids, section = Ids([*root.xpath("//@ID"), *page_ids]), None
    if not any(identifier.get("type") in IDENTIFIERS for identifier in root.iter(MODS + "identifier")):
        mods = etree.Element(MODS + "mods")
        if root.find(METS + "dmdSec") is None:
            add(add(mods, "titleInfo"), "title", name)
        urn = add(mods, "identifier", uuid5(NAMESPACE_URL, legal(seed)).urn, type="urn").text
        if root.find(f".//{MODS}mods/{MODS}recordInfo") is None:
            add(add(mods, "recordInfo"), "recordIdentifier", urn)
        section = add_section(root, ids("DMD_DOCUMENT"), mods).get("ID")
    if root.find(f"{METS}structMap[@TYPE='LOGICAL']") is None:
        logical = add(root, "structMap", TYPE="LOGICAL")
        add(logical, "div", ID=ids("LOG_0000"), TYPE="document", LABEL=name, DMDID=section)
        root.find(METS + "fileSec").addnext(logical)
