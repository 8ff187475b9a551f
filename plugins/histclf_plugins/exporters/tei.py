"""TEI P5: the description in the header, and the text line by line as it was read."""

import io
import os
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain, groupby, repeat
from operator import itemgetter
from pathlib import Path
from typing import Any
from urllib.parse import quote

from lxml import etree

from ocrd_histclf import SOFTWARE
from ocrd_histclf.api import Options
from ocrd_histclf.domain import Description, Document, Region
from ocrd_histclf.domain.flow import Block, PageStart, flow
from ocrd_histclf.domain.words import line_texts, whole_word
from ocrd_histclf.formats.languages import language_tag
from ocrd_histclf.formats.xml import VERSION, Element, Ids, add, legal

NAMESPACE = "http://www.tei-c.org/ns/1.0"
"""Only the root declares it. Elements are built without one, and so take it on when they are written."""
XML = "{http://www.w3.org/XML/1998/namespace}"
MACHINE, CATALOGUER = "histclf", "cataloguer"
FORMES = {"page-number": "pageNum", "signature-mark": "sig", "catch-word": "catch"}
RENDS = {"italics": "italic"}
"""TEI's usual names, where they are not ALTO's."""
NOTES = {"footnote": "foot", "marginalia": "margin"}

Runs = list[tuple[str, tuple[str, ...]]]
"""A line: stretches of its text, each with its emphasis."""


@dataclass(frozen=True)
class Tei:
    options: Options
    suffix = ".tei.xml"
    media_type = "application/tei+xml"

    def export_document(self, document: Document) -> Iterator[bytes]:
        written = io.BytesIO()
        language = next(filter(None, map(language_tag, document.description.languages)), None)
        with etree.xmlfile(written, encoding="UTF-8", buffered=False) as file:
            file.write_declaration()
            with file.element(f"{{{NAMESPACE}}}TEI", nsmap={None: NAMESPACE}):
                file.write("\n", _header(document), pretty_print=True)
                traits = {"xml:lang": language} if language else {}
                with file.element("text", traits), file.element("body"), _Body(file, document) as body:
                    for item in flow(document):
                        body.add(item)
                        yield written.getvalue()
                        written.seek(0)
                        written.truncate()
        yield written.getvalue() + b"\n"


class _Body:
    """Page breaks, formes, notes and figures wait until it is known whether the paragraph before them goes on."""

    def __init__(self, file: Any, document: Document) -> None:
        self.file, self.document, self.ids = file, document, Ids([MACHINE, CATALOGUER])
        self.division, self.paragraph = ExitStack(), ExitStack()
        self.waiting: list[Element] = []
        self.last_line, self.last_note, self.last_role = "", "", ""

    def __enter__(self) -> "_Body":
        return self

    def __exit__(self, *_: object) -> None:
        self._end_paragraph()
        self.division.close()

    def _end_paragraph(self) -> None:
        self.paragraph.close()
        if not self.last_role:
            self._open_division()
        self._write_waiting()

    def add(self, item: PageStart | Block) -> None:
        if isinstance(item, PageStart):
            self.waiting += self._page_break(item)
        elif item.role == "heading":
            self.paragraph.close()
            if self.last_role != "heading" or any(element.tag == "table" for element in self.waiting):
                self._open_division()
            self._write_waiting()
            self.file.write(_with_lines(etree.Element("head"), _lines(item.region, item.lines)), "\n")
            self.last_role = item.role
        elif item.role == "body":
            self._add_text(item)
        else:
            self.waiting.append(self._aside(item))

    def _open_division(self) -> None:
        """What waits before the last page break belongs to the old one. So do tables, which no head may follow."""
        breaks = [index for index, element in enumerate(self.waiting) if element.tag == "pb"]
        tables = [index + 1 for index, element in enumerate(self.waiting) if element.tag == "table"]
        if tables and not self.last_role:
            self.division.enter_context(self.file.element("div"))
        if tables or self.last_role:
            self._write_waiting(max([*breaks[-1:], *tables], default=len(self.waiting)))
        self.division.close()
        self.division.enter_context(self.file.element("div"))
        self.file.write("\n")

    def _write_waiting(self, count: int | None = None, inline: bool = False) -> None:
        for element in self.waiting[:count]:
            self.file.write(element, "" if inline else "\n")
        del self.waiting[:count]

    def _add_text(self, block: Block) -> None:
        is_broken = block.continues and _is_broken(self.last_line, block.lines[0], adjacent=False)
        if not block.continues:
            self._end_paragraph()
            self.paragraph.callback(self.file.write, "\n")
            self.paragraph.enter_context(self.file.element("p"))
        elif not is_broken:
            self.file.write("\n")
        for element in self.waiting:
            if is_broken and element.tag == "pb":
                element.set("break", "no")
        self._write_waiting(inline=True)
        self.file.write(*_with_lines(etree.Element("p"), _lines(block.region, block.lines), is_broken))
        self.last_line, self.last_role = block.lines[-1], block.role

    def _page_break(self, start: PageStart) -> list[Element]:
        holder = etree.Element("div")
        traits = {XML + "id": self.ids(start.id, "page_"), "n": self.document.labels.get(start.id)}
        add(holder, "pb", **traits, facs=self._image(start))
        if start.page is None:
            add(holder, "gap", reason="missing", unit="pages", quantity=1)
        return list(holder)

    def _image(self, start: PageStart) -> str | None:
        """A URL that starts from the TEI file, or else the name that the page's own file gives."""
        image, named = self.document.images.get(start.id), start.page.image if start.page else ""
        if image and image.url.startswith(("http://", "https://")):
            return image.url
        if image and self.document.output:
            path = Path(os.path.relpath(image.path.parent.resolve() / image.path.name, self.document.output.resolve()))
            url = quote(os.fsencode(path.as_posix()))
        else:
            url = quote(named.replace("\\", "/"), safe="/:?&=%," if "://" in named else "/", errors="replace")
        return (url if not image or image.frame is None else f"{url}#page={image.frame + 1}") or None

    def _aside(self, block: Block) -> Element:
        region, holder, lines = block.region, etree.Element("div"), _lines(block.region, block.lines)
        if block.role == "forme":
            return _with_lines(
                add(holder, "fw", type=FORMES.get(region.type or region.kind, region.type or region.kind)), lines
            )
        if block.role in NOTES:
            note = add(holder, "note", place=NOTES[block.role], prev=f"#{self.last_note}" if block.continues else None)
            if block.role == "footnote":
                self.last_note = self.ids("note")
                note.set(XML + "id", self.last_note)
            return _with_lines(note, lines)
        if block.role == "table" and (region.regions or block.lines):
            return _table(add(holder, "table"), region)
        figure = add(holder, "figure", type=Ids()(region.type or region.kind))
        if block.lines:
            _with_lines(add(figure, "head" if region.type == "caption" else "p"), lines)
        return figure


def _is_broken(line: str, following: str, adjacent: bool = True) -> bool:
    return bool(whole_word(line.split()[-1], following.split()[0], adjacent))


def _lines(region: Region, texts: list[str] | None = None) -> list[Runs]:
    """The region's lines as runs of one style. `texts` are those of its block, which may begin with a drop capital."""
    read = [(line.reading, line.emphasis) for line in region.lines if line.reading and line.reading.text.strip()]
    lines = []
    for text, (reading, emphasis) in zip(texts or line_texts(region), chain(read, repeat((None, ()))), strict=False):
        words = text.split(" ")
        styles = [word.emphasis for word in reading.words] if reading else []
        pairs = zip(words, styles if len(styles) == len(words) else repeat(emphasis), strict=False)
        lines.append([(" ".join(word for word, _ in run), style) for style, run in groupby(pairs, itemgetter(1))])
    return lines


def _with_lines(element: Element, lines: list[Runs], is_broken: bool = False) -> Element:
    """Each line after an `lb`. No space lies between the halves of a word."""
    texts = [" ".join(text for text, _ in runs) for runs in lines]
    for runs, line, following in zip(lines, texts, [*texts[1:], None], strict=False):
        last = add(element, "lb", **{"break": "no" if is_broken else None})
        is_broken = following is not None and _is_broken(line, following)
        gaps = [*" " * (len(runs) - 1), "" if is_broken or following is None else "\n"]
        for (text, style), gap in zip(runs, gaps, strict=True):
            if style:
                last = add(element, "hi", text, rend=" ".join(RENDS.get(name, name) for name in style))
            last.tail = (last.tail or "") + ("" if style else legal(text)) + gap
    return element


def _table(table: Element, region: Region) -> Element:
    """Cells that the file leaves out are written empty, so that the others stay in their columns."""
    for line in _lines(region):
        _with_lines(add(add(table, "row"), "cell"), [line])
    taken: set[tuple[int, int]] = set()
    for _, cells in groupby(region.regions, lambda inner: inner.cell.row if inner.cell else inner.id):
        row = add(table, "row")
        row.tail, column = "\n", 0
        for inner in cells:
            traits: dict[str, object] = {}
            if cell := inner.cell:
                row.extend(etree.Element("cell") for n in range(column, cell.column) if (cell.row, n) not in taken)
                column = cell.column + cell.column_span
                taken |= {(cell.row + r, n) for r in range(cell.row_span) for n in range(cell.column, column)}
                spans = {"rows": cell.row_span, "cols": cell.column_span}
                traits = {key: span for key, span in spans.items() if span > 1} | {
                    "role": "label" if cell.header else None
                }
            _with_lines(
                add(row, "cell", **traits), [line for part in inner.walk() for line in _lines(part)]
            ).tail = "\n"
    return table


def _header(document: Document) -> Element:
    about, header = document.description, etree.Element("teiHeader")
    file = add(header, "fileDesc")
    titles = add(file, "titleStmt")
    _add_titles(titles, about)
    maker = add(titles, "respStmt", **{XML + "id": MACHINE})
    add(maker, "resp", "Converted by machine. What refers to this statement was read or estimated by machine too.")
    add(maker, "name", f"{SOFTWARE} {VERSION}")
    if "checked" in about.sources.values():
        checker = add(titles, "respStmt", **{XML + "id": CATALOGUER})
        add(checker, "resp", "What refers to this statement was checked.")
        add(checker, "name", "A cataloguer")
    publication = add(file, "publicationStmt")
    if about.rights or about.rights_url:
        add(publication, "authority", about.holder)
        add(
            add(publication, "availability"), "licence", about.rights, target=quote(about.rights_url, "/:?&=%#") or None
        )
    else:
        add(publication, "p", "No terms of use are stated.")
    if document.gaps:
        add(add(file, "notesStmt"), "note", document.gaps, type="incomplete")
    _add_source(add(add(file, "sourceDesc"), "bibl"), about)
    if tags := list(dict.fromkeys(filter(None, map(language_tag, about.languages)))):
        usage = add(add(header, "profileDesc"), "langUsage")
        for tag in tags:
            add(usage, "language", ident=tag, **_made(about, "languages"))
    return header


def _made(about: Description, field: str) -> dict[str, str]:
    if about.sources.get(field) == "checked":
        return {"resp": f"#{CATALOGUER}", "cert": "high"}
    certainty = {"imprint": "high", "estimate": "medium"}.get(about.sources.get(field, ""))
    return {"resp": f"#{MACHINE}", "cert": certainty} if certainty else {}


def _add_titles(parent: Element, about: Description) -> None:
    add(parent, "title", about.title, type="main", **_made(about, "title"))
    for kind, text in (("sub", about.subtitle), ("volume", about.volume)):
        if text:
            add(parent, "title", text, type=kind)
    for name in about.names:
        tag = "author" if name.is_author else "editor"
        role = {} if name.is_author else {"role": Ids()(name.role)}
        add(parent, tag, name.text, ref=quote(name.uri, "/:?&=%#") or None, **role, **_made(about, "names"))


def _add_source(source: Element, about: Description) -> None:
    _add_titles(source, about)
    for tag, field in (("pubPlace", "place"), ("publisher", "publisher"), ("extent", "extent")):
        if text := getattr(about, field):
            add(source, tag, text, **_made(about, field))
    if about.date:
        first, last = (f"{year:04d}" for year in about.years) if about.years and about.years[0] else (None, None)
        when = {"when": first} if first == last else {"notBefore": first, "notAfter": last}
        add(source, "date", about.date, **when, **_made(about, "date"))
    for kind, value in about.identifiers:
        add(source, "idno", value, type=Ids()(kind) if kind else None)
    if about.holder or about.shelfmark:
        place = add(source, "msIdentifier")
        for tag, text in (("repository", about.holder), ("idno", about.shelfmark)):
            if text:
                add(place, tag, text)
    for field in ("medium", "script", "font"):
        if text := getattr(about, field):
            add(source, "note", text, type=field, **_made(about, field))
    for stamp in about.stamps:
        add(source, "note", stamp, type="stamp", **_made(about, "stamps"))
