"""Compares a record with the date and the place that its document's catalogue record gives."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from ocrd_histclf.datasets.gazetteer import places_in
from ocrd_histclf.datasets.years import parse_years
from ocrd_histclf.domain import Classification, Description, DocumentSource, Record
from ocrd_histclf.domain.taxonomy import REGIONS, label_named, name_of
from ocrd_histclf.formats.mets.description import describe
from ocrd_histclf.formats.mets.read import open_mets

SURE = 0.95
LEAST_GAP = 1
"""In years. A book is often dated the year after its printing."""


def with_contradictions(record: Record, document: DocumentSource) -> Record:
    if document.path.suffix.lower() != ".xml":
        return record
    catalogue = describe(open_mets(document.path), Record("", Classification()), "")
    return replace(record, contradictions=tuple(contradictions(record.classification, catalogue)))


def contradictions(ours: Classification, catalogue: Description) -> Iterator[str]:
    """An interval misses the truth one time in ten, so a date must lie outside it by another half of its width."""
    if (date := ours.date) and (years := _years(catalogue.date)):
        gap = max(years[0] - date.not_after, date.not_before - years[1])
        if gap > max(LEAST_GAP, (date.not_after - date.not_before) / 2):
            stated = ours.stated_year
            found = f"the imprint has {stated}" if stated else f"we estimate {date.not_before}-{date.not_after}"
            yield f"date: the catalogue has {catalogue.date}, but {found}"
    places = places_in(catalogue.place) if catalogue.place else []
    city, region = ours.imprint and ours.imprint.place, ours.labels.get("place")
    regions = {label for place in places for label in place.regions} or {label_named(catalogue.place)} & {*REGIONS}
    label = region.label if region and region.confidence >= SURE and region.label in REGIONS else None
    if city and places:
        if city not in (place.city for place in places):
            yield f"place: the catalogue has {catalogue.place}, but the imprint has {city.name}"
    elif label and regions and label not in regions:
        yield f"place: the catalogue has {catalogue.place}, but we estimate {name_of(label)}"


def _years(date: str) -> tuple[int, int] | None:
    """A date that is not understood, such as `after 1640`, is not contradicted."""
    with suppress(ValueError):
        return parse_years(date.strip(" ."))
    return None
