"""A page's classification in PAGE: labels for people and tools, and the evidence for classifying the document."""

import json
import re
from collections.abc import Mapping
from functools import lru_cache

from ocrd_histclf.api import InputError
from ocrd_histclf.domain import City, Classification, DateEstimate, Evidence, Imprint, Page, Verdict
from ocrd_histclf.domain.classification import NO_VOTE
from ocrd_histclf.domain.taxonomy import WRITING_SYSTEMS, best, estimated_fonts, production, writing_system
from ocrd_histclf.formats.page.schema import PC, SCRIPTS
from ocrd_histclf.formats.page.tree import child, get_labels, put_labels, set_own
from ocrd_histclf.formats.vocabulary import unquoted
from ocrd_histclf.formats.xml import Element, legal, number

LEAST_SCORE = 0.005
SURE_LINE = 0.8
"""A line whose own font scores less takes its writing system from the page."""
DATE = ("date", "not-before", "not-after")
IMPRINT_TEXTS = ("page", "title", "author", "statement", "publisher")


def put_evidence(tree: Element, evidence: Evidence, model: str = "") -> None:
    """JSON keeps every digit, so a document gets the same result from its files as in one pass."""
    fields = {name: json.dumps(value, separators=(",", ":")) for name, value in vars(evidence).items()}
    put_labels(tree, "evidence", {"model": model, **fields})


def read_evidence(tree: Element) -> Evidence | None:
    fields = get_labels(tree, "evidence")
    try:
        values = {name: json.loads(value) for name, value in fields.items() if name != "model"}
        return Evidence(**values) if fields else None
    except (ValueError, TypeError) as error:
        raise InputError(f"its classification evidence is damaged: {error}") from error


def evidence_model(tree: Element) -> str | None:
    return get_labels(tree, "evidence").get("model")


def put_classification(tree: Element, page: Page, classification: Classification) -> None:
    """Replace our earlier estimates. A production, writing system or font without a score that others gave stays."""
    earlier = get_labels(tree, "classification")
    made, system = production(classification), writing_system(classification)
    if page.unreadable and system in ("Latn", "Latf"):
        system = None
    font = classification.labels.get("font")
    lines = {line.id: line for line in page.lines}
    systems = {system}
    old_systems = [SCRIPTS.get(code) for code in earlier.get("writing-systems", "").split()]

    put_fonts(tree, font.candidates if font else {})
    for element in tree.iter(PC + "Page", PC + "TextRegion", PC + "TextLine"):
        own = None
        if line := lines.get(element.get("id")):
            fonts = estimated_fonts(page, line, classification)
            put_fonts(element, fonts)
            own = (
                WRITING_SYSTEMS.get(best(fonts) or "")
                if system and max(fonts.values(), default=0) >= SURE_LINE
                else None
            )
            systems.add(own)
        set_own(element, "primaryScript", SCRIPTS.get(own or system or ""), old_systems)
        if element is not tree:
            set_own(element, "production", made, [earlier.get("production")])
    written = {"production": made, "writing-systems": " ".join(sorted(filter(None, systems)))}
    put_labels(tree, "classification", _labels(classification) | written, "Estimates by a machine")
    put_labels(tree, "imprint", _imprint_labels(classification.imprint), "Read by a machine")


def read_classification(tree: Element) -> Classification | None:
    """Our estimates for the page, with scores to the two places that the labels keep."""
    labels = get_labels(tree, "classification")
    tasks = (name.removesuffix("-candidates") for name in labels if not name.endswith(("-reason", "-shortlist")))
    verdicts = {}
    for task in (task for task in tasks if task not in (*DATE, "no-vote", "production", "writing-systems")):
        candidates = dict(read_fonts(labels.get(f"{task}-candidates", "")))
        confidence = candidates.get(labels.get(task, ""), max(candidates.values(), default=1.0))
        shortlist = tuple(filter(None, labels.get(f"{task}-shortlist", "").split(";")))
        verdicts[task] = Verdict(labels.get(task), confidence, candidates, labels.get(f"{task}-reason"), shortlist)
    years = [round(year) for name in DATE if (year := number(labels.get(name))) is not None]
    date = DateEstimate(years[0], years[1], years[2], labels.get("date-reason")) if len(years) == len(DATE) else None
    imprint, no_vote = _read_imprint(tree), next((name for name in NO_VOTE if name == labels.get("no-vote")), None)
    return Classification(verdicts, date, no_vote, imprint) if verdicts or date or no_vote or imprint else None


def _read_imprint(tree: Element) -> Imprint | None:
    if not (labels := get_labels(tree, "imprint")):
        return None
    year, geonames = number(labels.get("year")), number(labels.get("geonames"))
    city = City(labels["place"], round(geonames) if geonames else None) if "place" in labels else None
    return Imprint(**{name: labels.get(name) for name in IMPRINT_TEXTS}, place=city, year=round(year) if year else None)


def _imprint_labels(imprint: Imprint | None) -> dict[str, object]:
    if imprint is None:
        return {}
    city = {"place": imprint.place.name, "geonames": imprint.place.geonames} if imprint.place else {}
    return {name: getattr(imprint, name) for name in (*IMPRINT_TEXTS, "year")} | city


def put_fonts(segment: Element, fonts: Mapping[str, float]) -> None:
    style = child(segment, "TextStyle")
    family = style.get("fontFamily", "")
    set_own(style, "fontFamily", _scores(fonts), [family] if ":" in family or not family else [])
    if not style.attrib:
        segment.remove(style)


@lru_cache(1024)
def read_fonts(family: str) -> Mapping[str, float]:
    """The fonts in a `fontFamily`, best first. Percentages become fractions."""
    entries = (entry.partition(":") for entry in unquoted(family).split(",") if entry.strip())
    fonts = {name.strip(): (number(value) or 0) if value else 1.0 for name, _, value in entries}
    scale = 100 if max(fonts.values(), default=0) > 1 else 1
    return {name: value / scale for name, value in sorted(fonts.items(), key=lambda pair: -pair[1])}


def _scores(scores: Mapping[str, float]) -> str:
    ranked = sorted(scores.items(), key=lambda pair: -pair[1])
    return ", ".join(
        f"{re.sub('[_,:]', '-', legal(unquoted(name)))}:{value:.2f}" for name, value in ranked if value >= LEAST_SCORE
    )


def _labels(classification: Classification) -> dict[str, object]:
    """A withheld label has only its candidates."""
    labels: dict[str, object] = {"no-vote": classification.no_vote}
    for task, verdict in classification.labels.items():
        labels |= {
            task: verdict.label,
            f"{task}-shortlist": ";".join(verdict.shortlist) or None,
            f"{task}-candidates": _scores(verdict.candidates),
            f"{task}-reason": verdict.reason,
        }
    if date := classification.date:
        labels |= {
            "date": date.year,
            "not-before": date.not_before,
            "not-after": date.not_after,
            "date-reason": date.reason,
        }
    return labels
