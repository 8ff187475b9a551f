"""A IIIF Presentation 3 manifest. Each page's annotations are a file of their own, which viewers load on demand."""

import html
import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import count
from typing import Any

from histclf_plugins.viewers.pages import File, Picture, ServedPage, Span, served_images, spans, with_layout
from histclf_plugins.viewers.settings import LICENCES, WEB_URL, Settings, Site, quoted
from ocrd_histclf.api import Options
from ocrd_histclf.domain import Description, Document, Page, Points
from ocrd_histclf.domain.geometry import bounds
from ocrd_histclf.formats.alto.write import NAMESPACE
from ocrd_histclf.formats.mets.read import ALTO_TYPE, open_mets
from ocrd_histclf.formats.mets.record import labelled_notes
from ocrd_histclf.formats.xml import legal

Json = dict[str, Any]

CONTEXT = "http://iiif.io/api/presentation/3/context.json"
MOTIVATION = ["supplementing", "commenting"]
"""The first is IIIF's for a transcription. Mirador shows an annotation only if it has the second too."""
FIELDS = {
    "title": "Title",
    "subtitle": "Subtitle",
    "volume": "Volume",
    "names": "Names",
    "publisher": "Publisher",
    "place": "Place",
    "date": "Date",
    "languages": "Language",
    "medium": "Medium",
    "script": "Script",
    "font": "Font",
    "extent": "Extent",
    "holder": "Holding institution",
    "shelfmark": "Shelfmark",
    "stamps": "Stamps",
}
STANDARD_RIGHTS = re.compile(
    r"https?://(?:www\.)?(creativecommons\.org/(?:licenses|publicdomain)/\S+|rightsstatements\.org/vocab/\S+)"
)
"""IIIF allows only these as `rights`, and only with http."""


class Iiif:
    main_file = "manifest.json"
    media_type = "application/ld+json"

    def __init__(self, options: Options) -> None:
        self.site = Site(options.settings(Settings))

    def export_folder(self, document: Document, location: str) -> Iterator[tuple[str, bytes | Iterable[bytes]]]:
        base, mets = self.site.url(location), open_mets(document.mets) if document.mets else None
        pages = []
        for shown, pictures in served_images(document, mets, base):
            served, page, files = with_layout(document, shown, base)
            yield from pictures + files
            if served.image or page:
                pages.append(served)
            if page:
                yield _annotations(served, page, base)
        notes = [] if mets is None else labelled_notes(mets)
        head = {
            "@context": CONTEXT,
            "id": base + self.main_file,
            "type": "Manifest",
            **_described(document, self.site.rights(mets, document.name), notes),
        }
        if cover := next((page.thumbnail for page in pages if page.thumbnail), None):
            head["thumbnail"] = [_image(cover)]
        canvases = {page.id: _canvas_id(page, base) for page in pages}
        ids = (f"{base}range/{number}" for number in count(1))
        if ranges := _ranges(spans(document.contents, document.order), canvases, ids):
            head["structures"] = ranges
        yield self.main_file, _with_items(head, _canvases(pages, document.labels, base))


def _dumped(value: Json) -> bytes:
    return legal(json.dumps(value, ensure_ascii=False, separators=(",", ":"))).encode()


def _with_items(head: Json, items: Iterable[Json]) -> Iterator[bytes]:
    """An object with a long list, in pieces."""
    yield _dumped(head)[:-1] + b',"items":['
    for position, item in enumerate(items):
        yield (b",\n" if position else b"\n") + _dumped(item)
    yield b"\n]}\n"


def _plain(text: str) -> Json:
    return {"none": [text]}


def _entry(label: str, text: str) -> Json:
    """Viewers read these values as HTML."""
    is_like_markup = re.search(r"<|&#?\w+;", text)
    value = f"<span>{html.escape(text, quote=False)}</span>" if is_like_markup else text
    return {"label": _plain(label), "value": _plain(value)}


def _described(document: Document, rights: Mapping[str, str], notes: Iterable[tuple[str, str]]) -> Json:
    description = document.description
    licence = rights.get("license") or description.rights_url or description.rights
    licence = LICENCES.get(licence, licence)
    entries = [*_metadata(description), ("Rights", licence)]
    shown = {text for _, text in entries}
    entries += [(label, text) for label, text in notes if text not in shown] + [("Note", document.gaps)]
    found: Json = {"label": _plain(description.title), "metadata": [_entry(*entry) for entry in entries if entry[1]]}
    if document.gaps:
        found["summary"] = _entry("", document.gaps)["value"]
    if standard := STANDARD_RIGHTS.fullmatch(licence):
        found["rights"] = quoted(f"http://{standard[1]}")
    urls = {key: quoted(value) for key, value in rights.items() if WEB_URL.fullmatch(value)}
    if owner := rights.get("owner"):
        found["requiredStatement"] = _entry("Provided by", owner)
        if site := urls.get("ownerSiteURL"):
            logo = {"logo": [{"id": urls["ownerLogo"], "type": "Image"}]} if "ownerLogo" in urls else {}
            agent = {"id": site, "type": "Agent", "label": _plain(owner), "homepage": [_web_page(site, owner)]}
            found["provider"] = [agent | logo]
    links = {"presentation": description.title, "reference": "Catalogue"}
    if homepages := [_web_page(urls[key], label) for key, label in links.items() if key in urls]:
        found["homepage"] = homepages
    return found


def _metadata(description: Description) -> Iterator[tuple[str, str]]:
    yield from ((label, description.marked(name)) for name, label in FIELDS.items())
    yield from ((kind.upper() or "Identifier", value) for kind, value in description.identifiers)


def _web_page(url: str, label: str) -> Json:
    return {"id": url, "type": "Text", "label": _plain(label), "format": "text/html"}


def _image(picture: Picture) -> Json:
    size = dict(zip(("width", "height"), picture.size or (), strict=False))
    return {"id": picture.url, "type": "Image", "format": picture.media_type, **size}


def _canvas_id(page: ServedPage, base: str) -> str:
    return f"{base}canvas/{page.number}"


def _annotations_file(page: ServedPage) -> str:
    return f"annotations/{page.number:04d}.json"


def _canvases(pages: list[ServedPage], labels: Mapping[str, str], base: str) -> Iterator[Json]:
    """A canvas needs a size. A page of which only a URL is known gets that of the page before it."""
    width, height = next((page.size for page in pages if page.size), (1000, 1414))
    for page in pages:
        name, (width, height) = _canvas_id(page, base), page.size or (width, height)
        label = _plain(labels.get(page.id) or f"[{page.number}]")
        canvas: Json = {"id": name, "type": "Canvas", "label": label, "width": width, "height": height}
        painting = {"id": f"{name}/image", "type": "Annotation", "motivation": "painting", "target": name}
        painted = [painting | {"body": _image(page.image)}] if page.image else []
        canvas["items"] = [{"id": f"{name}/page", "type": "AnnotationPage", "items": painted}]
        if page.thumbnail:
            canvas["thumbnail"] = [_image(page.thumbnail)]
        if page.alto:
            canvas["annotations"] = [{"id": base + _annotations_file(page), "type": "AnnotationPage"}]
            alto = {"id": page.alto, "type": "Dataset", "label": _plain("ALTO"), "format": ALTO_TYPE}
            canvas["seeAlso"] = [alto | {"profile": NAMESPACE}]
        yield canvas


def _annotations(served: ServedPage, page: Page, base: str) -> File:
    name, canvas = _annotations_file(served), _canvas_id(served, base)
    items = (
        {
            "id": f"{canvas}/text/{number}",
            "type": "Annotation",
            "motivation": MOTIVATION,
            "body": {"type": "TextualBody", "format": "text/plain", "value": text},
            "target": canvas + _fragment(outline, page),
        }
        for number, (text, outline) in enumerate(_texts(page), 1)
    )
    return name, b"".join(_with_items({"@context": CONTEXT, "id": base + name, "type": "AnnotationPage"}, items))


def _texts(page: Page) -> Iterator[tuple[str, Points]]:
    """Each line, or the whole region where its text is not divided among lines."""
    for region in page.walk():
        lines = [(line.reading.text, line.outline) for line in region.lines if line.reading and line.reading.text]
        yield from lines or ([(region.text, region.outline)] if region.text else [])


def _fragment(outline: Points, page: Page) -> str:
    if not len(outline):
        return ""
    left, top, right, bottom = bounds(outline)
    x, y = max(0, min(int(left), page.width - 1)), max(0, min(int(top), page.height - 1))
    width, height = min(math.ceil(right), page.width) - x, min(math.ceil(bottom), page.height) - y
    return f"#xywh={x},{y},{max(1, width)},{max(1, height)}"


def _ranges(found: Iterable[Span], canvases: Mapping[str, str], ids: Iterator[str]) -> list[Json]:
    """A range lists its own pages first, and then the ranges inside it."""
    ranges = []
    for span in found:
        name, nested = next(ids), {page for inner in span.inner for page in inner.pages}
        own = [{"id": canvases[p], "type": "Canvas"} for p in span.pages if p in canvases and p not in nested]
        if items := own + _ranges(span.inner, canvases, ids):
            ranges.append({"id": name, "type": "Range", "label": _plain(span.section.title), "items": items})
    return ranges
