"""What a METS file says of its document: the catalogue's description, our record and the table of contents."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ocrd_histclf.domain import City, Classification, DateEstimate, Description, Imprint, Name, Record, Section, Verdict
from ocrd_histclf.domain.classification import STANDARD_TASKS
from ocrd_histclf.domain.document import Source
from ocrd_histclf.domain.taxonomy import ELSEWHERE, OR, in_words, label_named, name_of
from ocrd_histclf.formats.mets.attach import SECTION_ID, own_sections
from ocrd_histclf.formats.mets.read import METS, MODS, NAMESPACES, XLINK
from ocrd_histclf.formats.mods import ESTIMATES, STATEMENT
from ocrd_histclf.formats.xml import Element, local_name, number, tidy

OWN_SECTION = "DMD_DOCUMENT"
"""`run` adds it to give a document an identifier. Its title, unless someone has edited it, is the document's name."""
YEAR = re.compile(r"(?<!\d)\d{3,4}(?!\d)")
DESCRIBED = {"title": "title", "author": "names", "publisher": "publisher", "city": "place"}
"""The imprint's fields, and those of a `Description` that they fill."""
OWN_DATES = "mods:originInfo/*[self::mods:dateIssued or self::mods:dateCreated]"
OF_THE_SCAN = "@eventType='digitization' or mods:dateCaptured or contains(mods:edition, 'Electronic ed')"


def describe(root: Element | None, record: Record, name: str) -> Description:
    """Each field from the first that has it: decisions, the catalogue, the imprint, our estimates."""
    values: dict[str, Any] = {}
    sources: dict[str, Source] = {}
    catalogue = [] if root is None else [*map(_catalogued, catalogue_records(root)), _rights(root)]
    offers: list[tuple[Source | None, dict[str, Any]]] = [(None, fields) for fields in catalogue]
    offers = [("checked", _checked(record)), *offers, ("imprint", _stated(record)), ("estimate", _estimated(record))]
    for source, fields in offers:
        if "date" in values:
            fields.pop("years", None)
        for key, value in fields.items():
            if value and key not in values:
                values[key] = value
                sources |= {key: source} if source else {}
    return Description(**values, sources=sources)


def _checked(record: Record) -> dict[str, Any]:
    """A decided city is preferred to a decided region, and a decided date to the imprint's year."""
    stated, estimated, checked = _stated(record), _estimated(record), record.classification.checked
    fields = {
        **{task: {task: estimated.get(task)} for task in STANDARD_TASKS},
        **{f"imprint_{name}": {key: stated[key]} for name, key in DESCRIBED.items()},
        "imprint_year": {key: stated[key] for key in ("date", "years")},
        "date": {key: estimated[key] for key in ("date", "years")},
        "language": {"languages": estimated["languages"]},
        "stamps": {"stamps": record.stamps},
    }
    return {key: value for field in fields if field in checked for key, value in fields[field].items() if value}


def _stated(record: Record) -> dict[str, Any]:
    """A year that we doubt, as that of a facsimile, is left out."""
    imprint, year = record.imprint or Imprint(), record.classification.stated_year
    return {
        "title": imprint.title,
        "names": imprint.author and (Name(imprint.author, "aut"),),
        "publisher": imprint.publisher,
        "place": imprint.place and imprint.place.name,
        "date": year and str(year),
        "years": year and (year, year),
    }


def _estimated(record: Record) -> dict[str, Any]:
    date, labels = record.classification.date, record.classification.labels
    words = {task: in_words(labels.get(task)) for task in STANDARD_TASKS}
    return {
        **{task: text for task, text in words.items() if text != name_of(ELSEWHERE)},
        "date": date and "-".join(map(str, dict.fromkeys((date.not_before, date.not_after)))),
        "years": date and (date.not_before, date.not_after),
        "languages": (record.language,) if record.language else (),
        "stamps": record.stamps,
    }


def work_of(root: Element) -> Element | None:
    """Divisions with an mptr are described by other METS files."""
    divs = root.iterfind(f"{METS}structMap[@TYPE='LOGICAL']//{METS}div")
    return next((div for div in divs if div.find(METS + "mptr") is None), None)


def catalogue_records(root: Element) -> list[Element]:
    """The work's record, or else the first, and then the one that `run` added."""
    sections = (section for section in root.iterfind(METS + "dmdSec") if section.get("ID") != SECTION_ID)
    records = {s.get("ID", ""): mods for s in sections if (mods := s.find(f".//{MODS}mods")) is not None}
    own = [records.pop(name) for name in list(records) if name.startswith(OWN_SECTION)]
    work = work_of(root)
    linked = [] if work is None else [records[name] for name in work.get("DMDID", "").split() if name in records]
    for title in (title for mods in own for title in mods.iter(MODS + "title")):
        if work is not None and title.text == work.get("LABEL"):
            title.text = ""
    return (linked or list(records.values())[:1]) + own


def _texts(element: Element, path: str) -> list[str]:
    found = element.xpath(path, namespaces=NAMESPACES)
    return list(filter(None, (tidy(item if isinstance(item, str) else "".join(item.itertext())) for item in found)))


def _first(element: Element, *paths: str) -> str:
    return next((text for path in paths for text in _texts(element, path)), "")


def _catalogued(mods: Element) -> dict[str, Any]:
    paths = "mods:titleInfo[not(@type)]", "mods:titleInfo", "mods:relatedItem[@type='host']/mods:titleInfo"
    info = next(
        (f"({path}[normalize-space(mods:title)])[1]" for path in paths if _first(mods, f"{path}/mods:title")), paths[0]
    )
    article, title = _first(mods, f"{info}/mods:nonSort"), _first(mods, f"{info}/mods:title")
    origin = f"mods:originInfo[not({OF_THE_SCAN})]"
    if not _texts(mods, origin):  # one element may describe both the original and its scan
        origin = "mods:originInfo[not(@eventType='digitization')][mods:dateIssued or mods:dateCreated]"
    dates = next(
        filter(None, (_dates(mods, f"{origin}/mods:date{kind}") for kind in ("Issued", "Created", "Other"))), []
    )
    years = [int(year) for date in dates for year in YEAR.findall(date)]
    terms = "mods:accessCondition[not(contains(@type, 'restriction'))]"
    identifiers = mods.xpath("mods:identifier[not(@invalid='yes')][normalize-space()]", namespaces=NAMESPACES)
    return {
        "title": (article + title if article.endswith(("'", "’")) else f"{article} {title}").strip(),
        "subtitle": _first(mods, f"{info}/mods:subTitle"),
        "volume": _first(mods, "mods:part/mods:detail/mods:number", f"{info}/mods:partNumber"),
        "names": tuple(name for name in map(_name, mods.iterfind(MODS + "name")) if name.text),
        "publisher": "; ".join(_texts(mods, f"{origin}/mods:publisher")),
        "place": "; ".join(dict.fromkeys(_texts(mods, f"{origin}/mods:place/mods:placeTerm[not(@type='code')]"))),
        "date": "-".join(dates),
        "years": (min(years), max(years)) if years else None,
        "languages": tuple(dict.fromkeys(_texts(mods, "mods:language/mods:languageTerm[not(@type='text')]"))),
        "extent": _first(mods, "mods:physicalDescription/mods:extent"),
        "identifiers": tuple((item.get("type", ""), tidy(item.text)) for item in identifiers),
        "rights": _first(mods, terms),
        "rights_url": _first(mods, f"{terms}/@xlink:href", f"{terms}[starts-with(normalize-space(), 'http')]"),
        "holder": _first(mods, "mods:location/mods:physicalLocation"),
        "shelfmark": _first(mods, "mods:location//mods:shelfLocator"),
    }


def _dates(mods: Element, path: str) -> list[str]:
    """The two ends of a range, or else the first date."""
    ends = [_first(mods, f"{path}[@point='{point}']") for point in ("start", "end")]
    return list(dict.fromkeys(ends)) if all(ends) else _texts(mods, path)[:1]


def _name(name: Element) -> Name:
    parts = [text for kind in ("family", "given") for text in _texts(name, f"mods:namePart[@type='{kind}']")]
    text = ", ".join(parts or _texts(name, "mods:namePart[not(@type)]")) or _first(name, "mods:displayForm")
    role = _first(name, "mods:role/mods:roleTerm[@type='code']", "mods:role/mods:roleTerm")
    return Name(text, role, name.get("type") in ("corporate", "conference"), name.get("valueURI", ""))


def _rights(root: Element) -> dict[str, Any]:
    """From the DFG Viewer's section."""
    licence = tidy(root.findtext(f"{METS}amdSec/{METS}rightsMD//{{*}}license"))
    return {"rights_url" if licence.startswith("http") else "rights": licence}


def read_record(root: Element, name: str) -> Record | None:
    """What our section says, which has no other candidates than its shortlists and nothing on single pages."""
    mods = next((mods for section in own_sections(root) for mods in section.iter(MODS + "mods")), None)
    if mods is None or (scores := mods.find(f"{MODS}extension/{ESTIMATES}")) is None:
        return None
    tasks = dict.fromkeys((*scores.xpath("*/@task"), "place"))
    labels = {task: verdict for task in tasks if (verdict := _read_verdict(mods, scores, task))}
    imprint = _read_imprint(mods, scores)
    ends = _dates(mods, f"{OWN_DATES}[@point]") or _dates(mods, OWN_DATES)
    years = [int(year) for date in ends for year in YEAR.findall(date)]
    year = number(scores.findtext("{*}year"))
    date = DateEstimate(round(year or years[0]), years[0], years[-1]) if years else None
    language = _first(mods, "mods:language/mods:languageTerm[. != 'und']") or None
    return Record(name, Classification(labels, date, imprint=imprint), language=language)


def _read_verdict(mods: Element, scores: Element, task: str) -> Verdict | None:
    """From the words for people, since those are what a cataloguer edits."""
    scored = [item for item in scores if item.get("task") == task]
    if task == "place":
        unnamed = ELSEWHERE if any(item.text == ELSEWHERE for item in scored) else ""
        words = _first(mods, "mods:originInfo/mods:place/mods:placeTerm[not(@valueURI)]") or unnamed
    else:
        words = tidy(mods.xpath("string(mods:note[@type=$task])", task=task, namespaces=NAMESPACES))
    if not words:
        return None
    confidences = {item.text: number(item.get("confidence")) for item in scored}
    is_shortlist = bool(scored) and all(local_name(item) == "shortlisted" for item in scored)
    labels = tuple(map(label_named, words.split(OR) if is_shortlist else [words]))
    candidates = {label: confidences.get(label) or 1.0 for label in labels}
    return Verdict(labels[0] if len(labels) == 1 else None, candidates[labels[0]], candidates, shortlist=labels)


def _read_imprint(mods: Element, scores: Element) -> Imprint | None:
    if (mark := scores.find("{*}imprint")) is None:
        return None
    city = "mods:originInfo/mods:place/mods:placeTerm[@valueURI]"
    geonames = re.search(r"geonames\.org/(\d+)", _first(mods, f"{city}/@valueURI"))
    year = YEAR.search(_first(mods, f"{OWN_DATES}[not(@point)]"))
    return Imprint(
        mark.get("page"),
        _first(mods, "mods:titleInfo[not(@supplied)]/mods:title") or None,
        _first(mods, "mods:name/mods:displayForm") or None,
        _first(mods, f"mods:note[@type='{STATEMENT}']") or None,
        City(_first(mods, city), int(geonames[1])) if geonames else None,
        _first(mods, "mods:originInfo/mods:publisher") or None,
        int(year[0]) if year else None,
    )


def read_contents(root: Element, pages: Sequence[str]) -> tuple[Section, ...]:
    """The divisions of the work. Those that are linked to none of the pages are left out."""
    ranks, linked = {page: rank for rank, page in enumerate(pages)}, defaultdict(list)
    for link in root.iter(METS + "smLink"):
        if link.get(XLINK + "to") in ranks:
            linked[link.get(XLINK + "from")].append(link.get(XLINK + "to"))

    def sections(divs: Iterable[Element]) -> Iterator[Section]:
        for div in divs:
            inner, kind = tuple(sections(div.iterfind(METS + "div"))), div.get("TYPE", "section")
            if own := linked[div.get("ID")] + [section.page for section in inner]:
                title = tidy(div.get("LABEL") or div.get("ORDERLABEL")) or kind.replace("_", " ").capitalize()
                covered = sorted({*own, *(page for part in inner for page in part.pages)}, key=ranks.__getitem__)
                yield Section(title, covered[0], kind, inner, pages=tuple(covered))

    work = work_of(root)
    return () if work is None else tuple(sections(work.iterfind(METS + "div")))
