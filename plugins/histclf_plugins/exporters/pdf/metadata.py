"""The PDF's description, bookmarks and page labels. Those of a PDF that came in are kept."""

from collections.abc import Iterable, Mapping
from typing import Any

import pikepdf
from pikepdf import Dictionary, Name, OutlineItem, Pdf

from ocrd_histclf import SOFTWARE
from ocrd_histclf.domain import Document, Section
from ocrd_histclf.domain.letters import modern_letters
from ocrd_histclf.formats.languages import language_tag
from ocrd_histclf.formats.xml import VERSION, legal

SAVING: dict[str, Any] = {
    "stream_decode_level": pikepdf.StreamDecodeLevel.none,
    "object_stream_mode": pikepdf.ObjectStreamMode.disable,
    "fix_metadata_version": False,
}
LONGEST_TEXT = 8000
"""PDF/A allows a string 32,767 bytes."""

Places = Mapping[tuple[str, str], tuple[float, float]]
"""The top left corner of each heading, by the ids of its page and its region."""


def describe(pdf: Pdf, document: Document) -> None:
    about = document.description
    languages = list(filter(None, map(language_tag, about.languages)))
    imprint = ", ".join(filter(None, map(about.marked, ("place", "publisher", "date"))))
    is_dated = about.years and about.years[0] == about.years[1] and about.sources.get("date") != "estimate"
    values: dict[str, tuple[str, Any]] = {
        "dc:title": ("title", ". ".join(filter(None, (about.title, about.subtitle, about.volume)))),
        "dc:creator": ("names", [name.text for name in about.names if name.is_author]),
        "dc:contributor": ("names", [name.text for name in about.names if not name.is_author]),
        "dc:publisher": ("publisher", [about.publisher] if about.publisher else []),
        "dc:date": ("date", [f"{about.years[0]:04d}"] if about.years and is_dated else []),
        "dc:description": ("date", imprint),
        "dc:language": ("languages", languages),
        "dc:identifier": ("identifiers", next((value for _, value in about.identifiers), "")),
        "dc:rights": ("rights", " ".join(dict.fromkeys(filter(None, (about.rights, about.rights_url))))),
        "dc:source": ("holder", ", ".join(filter(None, (about.holder, about.shelfmark)))),
        "pdf:Keywords": ("medium", "; ".join(filter(None, map(about.marked, ("medium", "script", "font"))))),
    }
    with pdf.open_metadata(set_pikepdf_as_editor=False) as xmp:
        xmp.load_from_docinfo(pdf.docinfo)
        for key, (field, value) in values.items():
            if value and not (field in about.sources and xmp.get(key)):
                xmp[key] = _fit(value) if isinstance(value, str) else list(map(_fit, value))
        if document.gaps:
            xmp["dc:description"] = _fit(f"{document.gaps} {xmp.get('dc:description') or ''}".strip())
    if languages and Name.Lang not in pdf.Root:
        pdf.Root.Lang = languages[0]


def finish(pdf: Pdf, is_archival: bool) -> None:
    """Without the time of the export, the same input gives the same file."""
    with pdf.open_metadata(set_pikepdf_as_editor=False, update_docinfo=False) as xmp:
        xmp["pdf:Producer"] = pdf.docinfo.Producer = f"{SOFTWARE} {VERSION}"
        for key in ("xmp:MetadataDate", *(() if is_archival else ("pdfaid:part", "pdfaid:conformance"))):
            xmp.pop(key, None)


def add_contents(pdf: Pdf, document: Document, places: Places) -> None:
    numbers, pages = {name: number for number, name in enumerate(document.order)}, list(pdf.pages)

    def items(sections: Iterable[Section]) -> Iterable[OutlineItem]:
        for section in sections:
            corner = places.get((section.page, section.region))
            view = [Name.XYZ, *(round(float(value)) for value in corner), None] if corner else [Name.Fit]
            item = OutlineItem(
                _fit(modern_letters(section.title)), pikepdf.Array([pages[numbers[section.page]].obj, *view])
            )
            item.children.extend(items(section.sections))
            yield item

    if document.contents or document.gaps:
        with pdf.open_outline() as outline:
            if not outline.root:
                outline.root.extend(items(document.contents))
            if document.gaps:
                outline.root.insert(
                    0, OutlineItem(_fit(document.gaps), min(map(numbers.__getitem__, document.missing)))
                )
    if document.gaps:
        pdf.Root.PageMode = Name.UseOutlines


def add_labels(pdf: Pdf, document: Document) -> None:
    """Where some pages have numbers, the others show their position in brackets."""
    if Name.PageLabels in pdf.Root:
        return
    ranges: list[Any] = []
    expected = None
    for position, name in enumerate(document.order):
        label = document.labels.get(name, f"[{position + 1}]") if document.labels else str(position + 1)
        is_number = label.isascii() and label.isdigit() and label[0] != "0" and len(label) < 9
        if not is_number:
            ranges += [position, Dictionary(P=_fit(label))]
        elif label != expected:
            ranges += [position, Dictionary(S=Name.D, St=int(label))]
        expected = str(int(label) + 1) if is_number else None
    pdf.Root.PageLabels = Dictionary(Nums=ranges)


def _fit(text: str) -> str:
    return legal(text)[:LONGEST_TEXT]
