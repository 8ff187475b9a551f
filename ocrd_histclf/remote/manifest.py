"""Reads a IIIF manifest of version 2 or 3: its pages, and its description and ranges as METS."""

import html
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import Any

from lxml import etree

from ocrd_histclf.api import InputError
from ocrd_histclf.domain import Description, Name
from ocrd_histclf.formats.mets.attach import add_section
from ocrd_histclf.formats.mets.read import METS, NAMESPACES, XLINK
from ocrd_histclf.formats.mets.record import description_mods
from ocrd_histclf.formats.xml import Element, add, serialise, tidy
from ocrd_histclf.remote.listing import LAYOUT_TYPES, ListedPage, full_images, joined, service_base

Json = dict[str, Any]

SMALL_SIDE = 2000
"""The longer side, in pixels, at which a page is fetched to be classified."""
DEEPEST_RANGE = 20
LABELS = {
    "title": "title|titel|titre",
    "author": r"authors?|author\(s\)|creators?|autor(en)?|verfasser(in)?|urheber|auteurs?|créateur",
    "publisher": "publisher|printer|verlag|verleger|drucker|éditeur",
    "place": "place( of (publication|origin))?|(erscheinungs|entstehungs|druck)?ort|lieu",
    "date": "(publication )?date( (issued|created|of (publication|origin)))?|year|dat(um|ierung)|(erscheinungs)?jahr",
    "holder": "repository|holding institution|besitzende (institution|einrichtung)",
    "shelfmark": "shelf ?mark|call number|signatur|cote",
    "language": "languages?|sprache|langue",
}
"""The labels of metadata that have a place in MODS. All metadata is also kept as notes."""
IDENTIFIERS = ("urn", "doi", "purl", "vd16", "vd17", "vd18", "identifier")
TAG = re.compile(r"<!--.*?-->|</?[A-Za-z][^<>]*>", re.DOTALL)


def read_manifest(manifest: Any, url: str, name: str, small: bool) -> tuple[list[ListedPage], bytes]:
    """With `small`, a large image is asked for at a smaller size first. `name` stands in for a missing title."""
    kind = _type(manifest) if isinstance(manifest, dict) else ""
    if kind == "collection":
        raise InputError(f"{url} is a IIIF collection: give the URLs of its manifests")
    if kind != "manifest":
        raise InputError(f"{url} is JSON, but no IIIF manifest")
    sequence = _objects(manifest.get("sequences"))[:1]
    canvases = _objects(sequence[0].get("canvases") if sequence else manifest.get("items"))
    pages = [
        ListedPage(f"page_{number:04d}", _text(canvas.get("label")), _images(canvas, url, small), _layout(canvas, url))
        for number, canvas in enumerate(canvases, 1)
    ]
    ids = {_id(canvas): page.id for canvas, page in zip(canvases, pages, strict=True)}
    return pages, _mets(manifest, url, name, pages, ids)


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _objects(value: Any) -> list[Json]:
    return [item for item in _list(value) if isinstance(item, dict)]


def _id(value: Any) -> str:
    found = value.get("id") or value.get("@id") or _id(value.get("source")) if isinstance(value, dict) else value
    return found if isinstance(found, str) else ""


def _type(value: Json) -> str:
    return str(value.get("type") or value.get("@type")).rpartition(":")[2].lower()


def _versions(value: Any) -> list[str]:
    """A text in each of its languages, English first."""
    if isinstance(value, dict) and "@value" not in value:
        by_language = {language: _list(texts) for language, texts in value.items()}
    else:
        by_language = {}
        for item in _list(value):
            language, text = (item.get("@language"), item.get("@value")) if isinstance(item, dict) else (None, item)
            by_language.setdefault(str(language), []).append(text)
    ordered = sorted(by_language, key=lambda language: not language.startswith("en"))
    texts = ("; ".join(tidy(str(text)) for text in by_language[language] if text is not None) for language in ordered)
    return list(filter(None, texts))


def _text(value: Any) -> str:
    return next(iter(_versions(value)), "")


def _without_markup(text: str) -> str:
    """IIIF takes a value for HTML if it starts and ends with a tag."""
    if not (text.startswith("<") and text.endswith(">")):
        return text
    return tidy(html.unescape(TAG.sub("", re.sub(r"<br\b|</p\b", r" \g<0>", text))))


def _size(*resources: Json) -> tuple[int, int]:
    """The first that is stated."""
    sizes = ((str(item.get("width")), str(item.get("height"))) for item in resources)
    return next(((int(w), int(h)) for w, h in sizes if w.isdecimal() and h.isdecimal()), (0, 0))


def _painted(canvas: Json) -> Iterator[Json]:
    annotations = [item for page in _objects(canvas.get("items")) for item in _objects(page.get("items"))]
    for annotation in _objects(canvas.get("images")) + annotations:
        for body in _objects(annotation.get("resource") or annotation.get("body")):
            for image in _objects(body.get("default") or body.get("items") or body.get("item"))[:1] or [body]:
                image = next(iter(_objects(image.get("source") or image.get("full"))), image)
                if _type(image) in ("image", "none"):
                    yield image


def _images(canvas: Json, url: str, small: bool) -> tuple[str, ...]:
    if not (image := max(_painted(canvas), key=_size, default=None)):
        return ()
    own = [joined(url, _id(image))] if _id(image) else []
    services = (item for item in _objects(image.get("service")) if _id(item) and "auth" not in str(item.get("profile")))
    if not (service := next(services, None)):
        return tuple(own)
    base, (width, height) = service_base(joined(url, _id(service))), max(_size(service), _size(image), _size(canvas))
    is_version_3 = _type(service) == "imageservice3" or "image/3" in str(service.get("@context"))
    full = list(full_images(base))[:: 1 if is_version_3 else -1]
    is_reduced = _size(image) < (width, height) or re.search(r"/full/(?!full/|max/)[^/]+/0/", _id(image))
    urls = full + own if is_reduced else own + full
    if small and max(width, height) > SMALL_SIDE:
        if "level0" not in str(service.get("profile")):
            urls.insert(0, f"{base}/full/{max(1, round(width * SMALL_SIDE / max(width, height)))},/0/default.jpg")
        elif sizes := [size for size in map(_size, _objects(service.get("sizes"))) if max(size) >= SMALL_SIDE]:
            urls.insert(0, f"{base}/full/{min(sizes)[0]},{min(sizes)[1] if is_version_3 else ''}/0/default.jpg")
    return tuple(dict.fromkeys(urls))


def _layout(canvas: Json, url: str) -> str:
    for link in _objects(canvas.get("seeAlso")) + _objects(canvas.get("rendering")):
        if link.get("format") in LAYOUT_TYPES or re.search("alto|hocr|PAGE/gts", str(link.get("profile"))):
            return joined(url, _id(link))
    return ""


def _description(manifest: Json, url: str, name: str) -> tuple[Description, list[tuple[str, str]]]:
    entries = _objects(manifest.get("metadata")) + _objects(manifest.get("requiredStatement"))
    others = {"Description": "description", "Summary": "summary", "Attribution": "attribution"}
    entries += [{"label": label, "value": manifest.get(key)} for label, key in others.items()]
    entries += [{"label": "Provider", "value": agent.get("label")} for agent in _objects(manifest.get("provider"))]
    notes, fields, identifiers = [], dict.fromkeys(LABELS, ""), []
    for entry in entries:
        labels = [label.lower().rstrip(": ") for label in _versions(entry.get("label"))]
        values = list(dict.fromkeys(map(_without_markup, _versions(entry.get("value")))))
        notes += [(_text(entry.get("label")), value) for value in values if value]
        for field, pattern in LABELS.items():
            if values and not fields[field] and any(re.fullmatch(pattern, label) for label in labels):
                fields[field] = values[0]
        identifiers += [(label, value) for label in labels[:1] if label in IDENTIFIERS for value in values[:1]]
    authors, language = fields.pop("author").split("; "), fields.pop("language")
    fields["title"] = _text(manifest.get("label")) or fields["title"] or name
    description = Description(
        names=tuple(Name(author, "aut") for author in authors if author),
        languages=(language,) if re.fullmatch("[a-z]{3}", language) else (),
        identifiers=(*identifiers, ("url", _id(manifest) or url)),
        rights_url=_id(next(iter(_list(manifest.get("rights") or manifest.get("license"))), "")),
        **fields,  # type: ignore[arg-type]
    )
    return description, notes


def _mets(manifest: Json, url: str, name: str, pages: Sequence[ListedPage], page_ids: Mapping[str, str]) -> bytes:
    """Without files: it is the source of a workspace's record, contents and page numbers."""
    description, notes = _description(manifest, url, name)
    root = etree.Element(METS + "mets", nsmap=NAMESPACES)
    add_section(root, "DMD_MANIFEST", description_mods(description, notes))
    logical = add(root, "structMap", TYPE="LOGICAL")
    work = add(logical, "div", ID="LOG_0000", TYPE="document", LABEL=description.title, DMDID="DMD_MANIFEST")
    volume = add(add(root, "structMap", TYPE="PHYSICAL"), "div", ID="PHYS_0000", TYPE="physSequence")
    for order, page in enumerate(pages, 1):
        add(volume, "div", ID=page.id, TYPE="page", ORDER=order, ORDERLABEL=page.label or None)
    links = add(root, "structLink")
    for start, end in (("LOG_0000", "PHYS_0000"), *_add_ranges(work, _objects(manifest.get("structures")), page_ids)):
        etree.SubElement(links, METS + "smLink", {XLINK + "from": start, XLINK + "to": end})
    return serialise(root)


def _members(span: Json) -> list[Any]:
    return _list(span.get("items") or span.get("members")) or _list(span.get("canvases")) + _list(span.get("ranges"))


def _add_ranges(work: Element, ranges: list[Json], page_ids: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Add a division for each range, once, and give its links. Ranges are nested, or refer to one another by id."""
    known, seen, numbers = {_id(span): span for span in ranges}, set[int](), count(1)
    within: dict[str, list[Json]] = {}
    for span in ranges:
        if _id(span.get("within")) in known.keys() - {""}:
            within.setdefault(_id(span["within"]), []).append(span)

    def inner(span: Json) -> list[Json]:
        members = (m if isinstance(m, dict) and _members(m) else known.get(_id(m) or "?") for m in _members(span))
        return [member for member in members if member] + within.get(_id(span), [])

    def visit(span: Json, parent: Element, depth: int) -> Iterator[tuple[str, str]]:
        if id(span) in seen or depth > DEEPEST_RANGE:
            return
        seen.add(id(span))
        div = add(parent, "div", ID=f"LOG_{next(numbers):04d}", TYPE="section", LABEL=_text(span.get("label")))
        pages = (page_ids.get(_id(member).partition("#")[0]) for member in _members(span))
        yield from ((div.get("ID"), page) for page in dict.fromkeys(pages) if page)
        for member in inner(span):
            yield from visit(member, div, depth + 1)

    nested = {id(member) for span in ranges for member in inner(span)}
    for span in sorted(ranges, key=lambda span: id(span) in nested):
        yield from visit(span, work, 0)
