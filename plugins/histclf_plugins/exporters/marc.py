"""A document's description as a MARC 21 record in MARCXML. Each field that a machine made is linked to a field 883."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from lxml import etree
from pymarc import Field, Indicators, Record, Subfield, record_to_xml

from ocrd_histclf import SOFTWARE
from ocrd_histclf.api import Options
from ocrd_histclf.domain import Description, Document
from ocrd_histclf.domain.classification import CHECKED
from ocrd_histclf.formats.languages import marc_language
from ocrd_histclf.formats.xml import VERSION, legal, parse, serialise

NAMESPACE = "http://www.loc.gov/MARC21/slim"
PROCESSES = {
    "checked": CHECKED,
    "imprint": "read from the title page",
    "estimate": "estimated from the page images",
    "name": "taken from the file's name",
}


@dataclass(frozen=True)
class Marc:
    options: Options
    suffix = ".marc.xml"
    media_type = "application/marcxml+xml"

    def export_document(self, document: Document) -> Iterator[bytes]:
        collection = etree.Element(f"{{{NAMESPACE}}}collection", nsmap={None: NAMESPACE})
        collection.append(parse(record_to_xml(_Builder(document).build(), namespace=True)))
        yield serialise(collection)


class _Builder:
    def __init__(self, document: Document) -> None:
        self.document, self.about, self.today = document, document.description, date.today()
        is_manuscript = self.about.medium.casefold() in ("handwritten", "typewritten")
        # A monograph in Unicode, at the preliminary level, without ISBD punctuation.
        self.record = Record(leader=f"00000n{'t' if is_manuscript else 'a'}m a22000005  4500", force_utf8=True)
        self.function = "0" if is_manuscript else "1"
        self.links = 0

    def build(self) -> Record:
        about, languages = self.about, list(filter(None, map(marc_language, self.about.languages)))
        self.record.add_field(Field("001", data=legal(self.document.name)), Field("008", data=self._fixed(languages)))
        self._add("883", "0 ", [("a", f"{SOFTWARE} {VERSION}"), ("d", f"{self.today:%Y%m%d}")])
        for kind, value in about.identifiers:
            if value.startswith(("http://", "https://")):
                self._add("856", "41", [("u", value)])
            else:
                self._add("024", "7 " if kind else "8 ", [("a", value), ("2", kind)])
        self._add("041", "  ", [("a", code) for code in languages], "languages")
        main = next((name for name in about.names if name.is_author), None)
        for name in about.names:
            tag = ("1" if name is main else "7") + ("10" if name.corporate else "00")
            form = "2" if name.corporate else "1" if "," in name.text else "0"
            role = "4" if len(name.role) == 3 and name.role.islower() else "e", name.role
            self._add(tag, f"{form} ", [("a", name.text), ("0", name.uri), role], "names")
        title = f"[{about.title}]" if about.sources.get("title") == "name" else about.title
        self._add("245", "10" if main else "00", [("a", title), ("b", about.subtitle), ("n", about.volume)], "title")
        event = [
            (code, _supplied(about, field)) for code, field in zip("abc", ("place", "publisher", "date"), strict=True)
        ]
        self._add("264", f" {self.function}", event, "place", "publisher", "date")
        self._add("300", "  ", [("a", about.extent or f"{len(self.document.order)} scanned pages")])
        self._add("500", "  ", [("a", about.medium and f"Medium: {about.medium}")], "medium")
        self._add("500", "  ", [("a", self.document.gaps)])
        self._add("540", "  ", [("a", about.rights or about.rights_url), ("u", about.rights_url)])
        for field in ("script", "font"):
            self._add("546", "  ", [("b", getattr(about, field))], field)
        for stamp in about.stamps:
            self._add("561", "  ", [("a", f"Stamp: {stamp}")], "stamps")
        self._add("852", "  ", [("a", about.holder), ("j", about.shelfmark)])
        return self.record

    def _fixed(self, languages: list[str]) -> str:
        first, last = self.about.years or (0, 0)
        dates = "nuuuuuuuu" if not first else f"s{first:04d}    " if first == last else f"q{first:04d}{last:04d}"
        return f"{self.today:%y%m%d}{dates}xx {'|' * 17}{languages[0] if languages else 'und'}|d"

    def _add(self, tag: str, indicators: str, values: list[tuple[str, str]], *fields: str) -> None:
        """`fields` are those of the description that the values come from."""
        if not (subfields := [Subfield(code, legal(text)) for code, text in values if text]):
            return
        sources = [self.about.sources.get(field) for field in fields if getattr(self.about, field)]
        if processes := [PROCESSES[source] for source in dict.fromkeys(sources) if source]:
            self.links += 1
            link = "8", f"{self.links}\\p"
            subfields.insert(0, Subfield(*link))
            made = [("a", f"{SOFTWARE} {VERSION}: {'; '.join(processes)}"), ("c", self._confidence(fields))]
            method = (
                "2 "
                if set(sources) <= {"checked", None}
                else "0 "
                if all(sources) and "checked" not in sources
                else "1 "
            )
            self._add("883", method, [link, *made, ("d", f"{self.today:%Y%m%d}")])
        self.record.add_ordered_field(Field(tag, Indicators(*indicators), subfields))

    def _confidence(self, fields: tuple[str, ...]) -> str:
        """That of the one label that a field holds."""
        labels = self.document.record.classification.labels if self.document.record else {}
        verdict = labels.get(fields[0]) if len(fields) == 1 else None
        return f"{verdict.confidence:.2f}" if verdict and verdict.label else ""


def _supplied(about: Description, field: str) -> str:
    """Cataloguers put in brackets what the document does not state."""
    text = getattr(about, field)
    if not text or about.sources.get(field) != "estimate":
        return text
    if field == "date" and about.years and about.years[0] != about.years[1]:
        text = "between {} and {}".format(*about.years)
    return f"[{text}?]"
