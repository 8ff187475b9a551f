"""METS/MODS by the DFG Viewer's application profile. A catalogue's records and structure are kept."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import cast
from uuid import NAMESPACE_URL, uuid5

from lxml import etree

from histclf_plugins.viewers.pages import Picture, ServedPage, Span, served_images, spans, with_layout
from histclf_plugins.viewers.profile import conform
from histclf_plugins.viewers.settings import DV, LINKS, RIGHTS, DfgSettings, Site
from ocrd_histclf import SOFTWARE
from ocrd_histclf.api import Choice, DocumentExporter, Options
from ocrd_histclf.domain import Document, Page
from ocrd_histclf.domain.lazy import LazyMapping
from ocrd_histclf.formats.mets.attach import SECTION_ID, add_section, attach_mods, own_sections, unlink
from ocrd_histclf.formats.mets.description import OWN_SECTION, work_of
from ocrd_histclf.formats.mets.read import METS, MODS, NAMESPACES, XLINK, open_mets, physical_root
from ocrd_histclf.formats.mets.record import description_mods
from ocrd_histclf.formats.mods import ESTIMATES, mods_xml
from ocrd_histclf.formats.xml import VERSION, Element, Ids, add, legal, parse, remove, serialise
from ocrd_histclf.imaging.read import PDF
from ocrd_histclf.runtime.files import write_atomically

REQUIRED = ("owner", "ownerLogo", "ownerSiteURL", "ownerContact", "reference")
"""The profile demands these elements. They stay empty where nothing is known."""
KEPT = ("DMDID", "CONTENTIDS", "LABEL")
PDF_FILE = "download/document.pdf"
OTHER_TYPES = {"book": "monograph", "multivolumework": "multivolume_work", "periodicalvolume": "volume"}
"""The profile's names for types that other systems give a whole work."""


class Dfg:
    main_file = "mets.xml"
    media_type = "application/mets+xml"

    def __init__(self, options: Options) -> None:
        self.settings, self.tools = options.settings(DfgSettings), options.stage
        self.site = Site(self.settings)

    @cached_property
    def pdf(self) -> DocumentExporter:
        return cast(DocumentExporter, self.tools("export", Choice("pdf")))

    def export_folder(self, document: Document, location: str) -> Iterator[tuple[str, bytes | Iterable[bytes]]]:
        base, source = self.site.url(location), open_mets(document.mets) if document.mets else None
        pages = {}
        for served, files in served_images(document, source, base):
            pages[served.id] = served
            yield from files
        has_pdf = self.settings.pdf and all(page.image.size for page in pages.values() if page.image)
        if has_pdf:
            yield from self._pdf_and_alto(document, pages, base)
        for served in [page for page in pages.values() if not page.alto]:
            pages[served.id], _, files = with_layout(document, served, base)
            yield from files
        if "owner" not in self.site.rights(source, document.name):
            self.site.warn(
                "the DFG Viewer will show no owner, logo, contact or catalogue link: name them in a YAML file, "
                "given as the setting `rights`"
            )
        mets = _Mets(document, etree.Element(METS + "mets") if source is None else source)
        mets.add_rights(self.site.given_rights(document.name))
        shown = [page for page in pages.values() if page.image or page.alto]
        mets.add_pages(shown, Picture(base + PDF_FILE, PDF) if has_pdf else None)
        mets.add_records(base + self.main_file)
        mets.add_links()
        yield self.main_file, serialise(mets.root)

    def _pdf_and_alto(
        self, document: Document, pages: dict[str, ServedPage], base: str
    ) -> Iterator[tuple[str, bytes | Iterable[bytes]]]:
        """Each layout is read once for both. Its ALTO waits in a temporary file until the PDF is written."""
        with TemporaryDirectory(prefix="histclf-") as folder:

            def read(name: str) -> Page:
                page = document.pages[name]
                pages[name], _, files = with_layout(document, pages[name], base, page)
                for file, content in files:
                    write_atomically(Path(folder, file), content, durable=False)
                return page

            yield PDF_FILE, self.pdf.export_document(replace(document, pages=LazyMapping(document.pages, read)))
            for path in sorted(Path(folder).glob("*/*")):
                yield path.relative_to(folder).as_posix(), path.read_bytes()


class _Mets:
    """The new file. It takes its parts out of `old`."""

    def __init__(self, document: Document, old: Element) -> None:
        self.document, self.old, self.ids = document, old, Ids(old.xpath("//@ID"))
        prefixes = NAMESPACES | {"dv": DV.strip("{}")}
        others = {prefix: uri for prefix, uri in old.nsmap.items() if prefix and uri not in prefixes.values()}
        self.root = etree.Element(METS + "mets", nsmap=others | prefixes)
        agent = add(add(self.root, "metsHdr"), "agent", TYPE="OTHER", OTHERTYPE="SOFTWARE", ROLE="CREATOR")
        add(agent, "name", f"{SOFTWARE} {VERSION}")
        unlink(old)
        self.old_volume = physical_root(old)
        self.administration, self.files = add(self.root, "amdSec", ID=self.ids("AMD")), add(self.root, "fileSec")
        self.work = self._logical()
        self.volume = add(add(self.root, "structMap", TYPE="PHYSICAL"), "div", TYPE="physSequence")
        self.page_ids: dict[str, str] = {}

    def _logical(self) -> Element:
        """The work's division, in the old logical structure if there is one."""
        work = work_of(self.old)
        if work is None or work is self.old_volume:
            work = add(add(self.root, "structMap", TYPE="LOGICAL"), "div", TYPE="document")
        structure = next(work.iterancestors(METS + "structMap"))
        self.root.append(structure)
        remove(structure.iter(METS + "fptr"))
        for div in structure.iter(METS + "div"):
            div.set("ID", div.get("ID") or self.ids("LOG"))
            div.attrib.pop("ADMID", None)
        for div in (work, *work.iterancestors(METS + "div")):
            kind = div.get("TYPE", "document").lower()
            div.set("TYPE", OTHER_TYPES.get(kind, kind))
        work.set("ADMID", self.administration.get("ID"))
        return work

    def add_rights(self, given: Mapping[str, str]) -> None:
        """The profile allows no other administrative metadata."""
        for holder, name, keys in (("rightsMD", "rights", RIGHTS), ("digiprovMD", "links", LINKS)):
            section = add(self.administration, holder, ID=self.ids(name.upper()))
            wrap = add(section, "mdWrap", MIMETYPE="text/xml", MDTYPE="OTHER", OTHERMDTYPE=f"DV{name.upper()}")
            element, old = etree.SubElement(add(wrap, "xmlData"), DV + name), self.old.find(f".//{DV}{name}")
            for key in keys:
                kept = [] if old is None or key in given else old.findall(DV + key)
                element.extend(kept)
                if not kept and (key in given or key in REQUIRED):
                    add(element, key, given.get(key))

    def add_pages(self, pages: Sequence[ServedPage], pdf: Picture | None) -> None:
        old = {} if self.old_volume is None else {div.get("ID"): div for div in self.old_volume.iter(METS + "div")}
        groups = {use: add(self.files, "fileGrp", USE=use) for use in ("DEFAULT", "THUMBS", "FULLTEXT", "DOWNLOAD")}
        self._identify(
            self.volume, None if self.old_volume in map(old.get, self.document.order) else self.old_volume, 0
        )
        if pdf:
            name = self._add_file(groups["DOWNLOAD"], "DOWNLOAD_PDF", pdf)
            add(self.volume, "fptr", FILEID=name)
            self.work.insert(0, add(self.work, "fptr", FILEID=name))
        for page in pages:
            div = add(self.volume, "div", TYPE="page", ORDER=page.number, ORDERLABEL=self.document.labels.get(page.id))
            self.page_ids[page.id] = self._identify(div, old.get(page.id), page.number)
            alto = Picture(page.alto, "text/xml") if page.alto else None
            for use, file in zip(groups, (page.image, page.thumbnail or page.image, alto, page.image), strict=True):
                if file:
                    add(div, "fptr", FILEID=self._add_file(groups[use], f"{use}_{page.number:04d}", file))
        remove(group for group in groups.values() if not len(group))

    def _identify(self, div: Element, old: Element | None, number: int) -> str:
        known = {} if old is None else old.attrib
        div.set("ID", Ids()(known["ID"]) if known.get("ID") else self.ids(f"PHYS_{number:04d}"))
        div.attrib.update({name: known[name] for name in KEPT if name in known})
        return div.get("ID")

    def _add_file(self, group: Element, name: str, file: Picture) -> str:
        element = add(group, "file", ID=self.ids(f"FILE_{name}"), MIMETYPE=file.media_type)
        add(element, "FLocat", LOCTYPE="URL").set(XLINK + "href", file.url)
        return element.get("ID")

    def add_records(self, url: str) -> None:
        """The catalogue's records, one of ours with what they lack, and our estimates."""
        description = self.document.description
        is_catalogued, estimates = "title" not in description.sources, self._estimates()
        names = self._copy_records(is_catalogued)
        known = self.root.find(f".//{MODS}mods/{MODS}physicalDescription") is not None
        described = replace(description, extent="") if known else description
        mods = etree.Element(MODS + "mods") if is_catalogued else description_mods(described)
        if self.document.gaps:
            add(mods, "note", self.document.gaps, type="content")
        info = self.root.find(f".//{MODS}mods/{MODS}recordInfo")
        if info is None or info.find(MODS + "recordIdentifier") is None:
            identifier = next((value for _, value in description.identifiers), uuid5(NAMESPACE_URL, url).urn)
            add(add(mods, "recordInfo") if info is None else info, "recordIdentifier", identifier)
        added = [add_section(self.root, self.ids("DMD_EXPORT"), mods).get("ID")] if len(mods) else []
        own = self.work.get("DMDID", "").split() or names[:1]
        first, *others = own + added if is_catalogued else added + own
        _link(self.work, [first])  # the profile allows the work one record
        _link(self.volume, [*self.volume.get("DMDID", "").split(), *others])
        if not is_catalogued and self.work.get("LABEL", self.document.name) == self.document.name:
            self.work.set("LABEL", legal(description.title))
        if estimates is not None:
            attach_mods(self.root, estimates)
        self._describe_host()

    def _estimates(self) -> Element | None:
        """Those in the old file, which someone may have corrected, or else the record's."""
        stored = next((mods for section in own_sections(self.old) for mods in section.iter(MODS + "mods")), None)
        if stored is not None and stored.find(f".//{ESTIMATES}") is not None:
            return stored
        record = self.document.record
        return parse(mods_xml(record)) if record and (record.classification.labels or record.language) else None

    def _copy_records(self, is_catalogued: bool) -> list[str]:
        """Their ids. The profile allows only MODS and TEI headers."""
        sections = [
            section
            for section in self.old.iterfind(f"{METS}dmdSec[@ID]")
            if section.find(f".//{MODS}mods/*") is not None or section.find(".//{*}teiHeader") is not None
            if section.get("ID") != SECTION_ID and (is_catalogued or not section.get("ID").startswith(OWN_SECTION))
        ]
        self.root[1:1] = sections
        for mods in self.root.iterfind(f"{METS}dmdSec//{MODS}mods"):
            conform(mods)
        names = [section.get("ID") for section in sections]
        for div in self.root.iterfind(f".//{METS}div[@DMDID]"):
            _link(div, [name for name in div.get("DMDID").split() if name in names])
        return names

    def _describe_host(self) -> None:
        """The outermost division needs a record too, also where it stands for a series."""
        top, host = self.root.find(f"{METS}structMap/{METS}div"), self.root.find(f".//{MODS}relatedItem[@type='host']")
        if not top.get("DMDID") and host is not None:
            mods = etree.Element(MODS + "mods")
            mods.extend(map(deepcopy, host.iterchildren(MODS + "titleInfo", MODS + "identifier")))
            if not len(mods):
                add(add(mods, "titleInfo"), "title", top.get("LABEL", ""))
            top.set("DMDID", add_section(self.root, self.ids("DMD_HOST"), mods).get("ID"))

    def add_links(self) -> None:
        """The old links whose ends are still there, and new ones for the work and for a contents made of headings."""
        logical = {div.get("ID") for div in self.root.find(METS + "structMap").iter(METS + "div")}
        physical = [self.volume.get("ID"), *self.page_ids.values()]
        old = ((link.get(XLINK + "from"), link.get(XLINK + "to")) for link in self.old.iter(METS + "smLink"))
        known = set(physical)
        links = [(self.work.get("ID"), name) for name in physical]
        links += [(start, end) for start, end in old if start in logical and end in known]
        headings = [section for section in self.document.contents if section.region]
        links += self._add_sections(self.work, spans(headings, self.document.order))
        holder = add(self.root, "structLink")
        for start, end in dict.fromkeys(links):
            etree.SubElement(holder, METS + "smLink", {XLINK + "from": start, XLINK + "to": end})

    def _add_sections(self, parent: Element, found: Iterable[Span]) -> Iterator[tuple[str, str]]:
        for span in found:
            if pages := [self.page_ids[page] for page in span.pages if page in self.page_ids]:
                div = add(parent, "div", ID=self.ids("LOG"), TYPE=span.section.type, LABEL=span.section.title)
                yield from ((div.get("ID"), page) for page in pages)
                yield from self._add_sections(div, span.inner)


def _link(div: Element, sections: Sequence[str]) -> None:
    div.attrib.pop("DMDID", None)
    if sections:
        div.set("DMDID", " ".join(dict.fromkeys(sections)))
