"""Checks what a cataloguer enters, in the review or in a table, and gives it the form in which decisions keep it."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from difflib import get_close_matches
from typing import Any

from ocrd_histclf.datasets.gazetteer import mentions
from ocrd_histclf.datasets.label_names import NO_VALUE, labels_in
from ocrd_histclf.datasets.years import LATEST, parse_years
from ocrd_histclf.domain.decisions import DATE, LANGUAGE, OTHER_FIELDS, STAMPS
from ocrd_histclf.domain.taxonomy import LABELS
from ocrd_histclf.formats.page.schema import LANGUAGES
from ocrd_histclf.formats.records import tasks_in
from ocrd_histclf.formats.xml import legal, tidy

LONGEST_TEXT, LONGEST_LABEL = 2000, 60
Labels = Mapping[str, Collection[str]]
"""By task."""


class UnknownLabel(ValueError):
    """It may be a slip, or a category of her own."""


def known_labels(notes: Iterable[Mapping[str, Any]]) -> dict[str, list[str]]:
    """The shipped labels, and those that a model has considered or a cataloguer has given in these workspaces."""
    found: dict[str, set[str]] = defaultdict(set)
    for note in notes:
        for task in tasks_in([note["row"]]):
            found[task].update(filter(None, (note["row"].get(task), note["row"].get(f"{task}_candidate"))))
        for task, verdict in note.get("record", {}).get("classification", {}).get("labels", {}).items():
            found[task].update(verdict["candidates"])
    return {task: list(dict.fromkeys([*LABELS.get(task, ()), *sorted(found[task])])) for task in {**LABELS, **found}}


def checked_value(field: str, value: Any, known: Labels, new_labels: bool = False) -> Any:
    """Raises `ValueError` with the cause. An empty value becomes None."""
    if field not in known and field not in OTHER_FIELDS:
        raise ValueError(f"there is no field {field!r}; choose from: {', '.join([*known, *OTHER_FIELDS])}")
    if isinstance(value, Mapping) and field == DATE:
        return checked_date(*(value.get(name) for name in ("year", "not_before", "not_after")))
    if isinstance(value, Mapping) and field == "imprint_city":
        name = checked_text(value.get("name"))
        return {"name": name, "geonames": value.get("geonames")} if name else None
    if field == STAMPS:
        names = value if isinstance(value, list) else checked_text(value).split(";")
        return list(dict.fromkeys(filter(None, map(checked_text, names)))) or None
    if not (text := checked_text(value)):
        return None
    if field == DATE:
        return checked_date(text, None, None)
    if field == "imprint_year":
        return _year(text)
    if field == "imprint_city":
        named = (found.place.city for found in mentions(text) if found.usual and found.end - found.start == len(text))
        return {"name": text, "geonames": next((city.geonames for city in named), None)}
    if field == LANGUAGE:
        return _language(text)
    return text if field in OTHER_FIELDS else _label(field, text, known[field], new_labels)


def checked_text(value: Any) -> str:
    if isinstance(value, Mapping | list):
        raise ValueError("its value must be text")
    text = tidy("" if value is None else str(value))
    if len(text) > LONGEST_TEXT:
        raise ValueError(f"it is longer than the limit of {LONGEST_TEXT} characters")
    if legal(text) != text:
        raise ValueError(f"{text!r} has a control character")
    return text


def checked_date(year: Any, not_before: Any, not_after: Any) -> dict[str, int] | None:
    """A year or a span in words, two ends, or all three. A span's year is its middle."""
    single, first, last = map(_years, (year, not_before, not_after))
    if bool(first) != bool(last):
        raise ValueError("it has only one end: fill both not_before and not_after, or neither")
    if not (span := (first[0], last[1]) if first and last else single):
        return None
    if span[0] > span[1]:
        raise ValueError(f"not_before, {span[0]}, lies after not_after, {span[1]}")
    middle = sum(single or span) // 2
    if not span[0] <= middle <= span[1]:
        raise ValueError(f"the year {middle} lies outside {span[0]}-{span[1]}: correct both, or empty one")
    return {"year": middle, "not_before": span[0], "not_after": span[1]}


def _years(value: Any) -> tuple[int, int] | None:
    if isinstance(value, int) and 0 < value <= LATEST:
        return value, value
    if (text := checked_text(value)).lower() in NO_VALUE:
        return None
    try:
        return parse_years(text)
    except ValueError as error:
        raise ValueError(f"{text!r} {error}") from error


def _year(text: str) -> int | None:
    if (years := _years(text)) and years[0] != years[1]:
        raise ValueError(f"{text!r} is not one year: a span belongs in the date")
    return years[0] if years else None


def _language(text: str) -> str:
    code = next((code for code, name in LANGUAGES.items() if name.lower() == text.lower()), text.lower())
    if not re.fullmatch("[a-z]{3}", code):
        raise ValueError(f"{text!r} is not a language code of three letters, such as lat or ger")
    return code


def _label(task: str, text: str, known: Collection[str], new_labels: bool) -> str | None:
    if text in known:
        return text
    if len(labels := labels_in(text, task)) > 1:
        raise ValueError(f"{text!r} names several labels: give the main one")
    if not labels or labels[0] in known:
        return labels[0] if labels else None
    if len(text) > LONGEST_LABEL:
        raise ValueError(f"a label may have {LONGEST_LABEL} characters at most")
    if not new_labels:
        close = get_close_matches(labels[0], known, 1, 0.75)
        advice = f"did you mean {close[0]}?" if close else f"choose from {', '.join(known)}."
        raise UnknownLabel(f"{text!r} is not a known {task}: {advice}")
    return labels[0]
