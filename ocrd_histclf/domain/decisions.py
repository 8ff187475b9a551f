"""What a cataloguer has decided, and a record or a page with her decisions in place of the machine's results."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from typing import Any

import cv2
import numpy as np
from rapidfuzz.fuzz import ratio

from ocrd_histclf.domain.classification import CHECKED, City, Classification, DateEstimate, Imprint, Record, Verdict
from ocrd_histclf.domain.geometry import Points
from ocrd_histclf.domain.layout import Line, Page, Stamp
from ocrd_histclf.domain.line_geometry import placed_words
from ocrd_histclf.domain.text import Reading, Word, with_emphasis_of

DATE, LANGUAGE, STAMPS = "date", "language", "stamps"
IMPRINT_FIELDS = {
    **{f"imprint_{name}": name for name in ("title", "author", "publisher", "statement", "year")},
    "imprint_city": "place",
}
"""Each with its attribute of `Imprint`. Any field of a document that is not named here is a task."""
OTHER_FIELDS = (DATE, *IMPRINT_FIELDS, LANGUAGE, STAMPS)
TEXT, STAMP = "text", "stamp"
"""The fields that have a place on a page: a line's text and a stamp's name."""
LEAST_OVERLAP = 0.35
SIMILAR_TEXT = 70
"""In percent. On an image that has changed, a line must read so much like the one that was decided."""


@dataclass(frozen=True)
class Place:
    """Where a line or a stamp was when it was decided."""

    page: str
    size: Sequence[int]
    image: Sequence[str]
    """Digests of the page's image, any of which identifies it."""
    outline: Sequence[Sequence[int]]


@dataclass(frozen=True)
class Decision:
    field: str
    value: Any
    """In plain JSON types. None says that the field does not apply, or cannot be told."""
    machine: Any = None
    """The machine's value at that time."""
    place: Place | None = None
    key: str = ""
    """A later decision of the same key replaces this one. For a field of the document it is the field's name."""
    undo: bool = False
    """It takes back the decision of its key."""
    time: str = ""
    revision: int = 0
    table_row: str | None = None
    """The `revision` cell of the table row that it was taken from."""

    @property
    def in_words(self) -> str:
        if isinstance(self.value, Mapping):
            return ("{year} ({not_before}-{not_after})" if self.field == DATE else "{name}").format_map(self.value)
        return "; ".join(self.value) if isinstance(self.value, list) else str(self.value or "")


def standing(history: Iterable[Decision]) -> dict[str, Decision]:
    """The decisions that were neither replaced nor undone, by key and the oldest first."""
    found: dict[str, Decision] = {}
    for decision in history:
        found.pop(decision.key, None)
        if not decision.undo:
            found[decision.key] = decision
    return found


def values_of(record: Record) -> dict[str, Any]:
    """The record's fields as decisions state them."""
    date, imprint = record.classification.date, (record.imprint or Imprint()).as_json()
    return {
        **{task: verdict.label for task, verdict in record.classification.labels.items()},
        DATE: date and {"year": date.year, "not_before": date.not_before, "not_after": date.not_after},
        **{field: imprint[name] for field, name in IMPRINT_FIELDS.items()},
        LANGUAGE: record.language,
        STAMPS: list(record.stamps) or None,
    }


def decided_record(record: Record, decisions: Iterable[Decision]) -> Record:
    decisions = list(decisions)
    values = {decision.field: decision.value for decision in decisions if not decision.place}
    classification = decided_classification(record.classification, decisions)
    if named := [decision.time for decision in decisions if decision.place and decision.field == STAMP]:
        classification = replace(classification, checked={**classification.checked, STAMP: max(named)})
    language, stamps = values.get(LANGUAGE, record.language), tuple(values.get(STAMPS, record.stamps) or ())
    return replace(record, classification=classification, language=language, stamps=stamps)


def decided_classification(machine: Classification, decisions: Iterable[Decision]) -> Classification:
    """A decided medium takes away the estimate that does not apply to it, and a decided imprint year gives the date."""
    own = {decision.field: decision for decision in decisions if not decision.place}
    if not own:
        return machine
    labels, date, imprint = dict(machine.labels), machine.date, machine.imprint
    if "medium" in own:
        labels.pop({"handwritten": "font", "printed": "script"}.get(own["medium"].value, ""), None)
    if "imprint_year" in own and (year := own["imprint_year"].value):
        date = DateEstimate(year, year, year, "the year of the checked imprint")
    for field, decision in own.items():
        value = decision.value
        if field == DATE:
            date = value and DateEstimate(**value, reason=CHECKED)
        elif field in IMPRINT_FIELDS:
            stated: Any = City(**value) if value and field == "imprint_city" else value
            imprint = replace(imprint or Imprint(), **{IMPRINT_FIELDS[field]: stated})
        elif value is None:
            labels.pop(field, None)
        elif field not in OTHER_FIELDS:
            labels[field] = Verdict(value, 1.0, {value: 1.0}, CHECKED, (value,))
    checked = {field: decision.time for field, decision in own.items()}
    return Classification(labels, date, None if labels or date else machine.no_vote, imprint, checked)


def place_decisions(page: Page, decisions: Iterable[Decision], image: Sequence[str]) -> dict[str, Decision]:
    """The decisions that fit a line or a stamp of the machine's page, by its id. The newest has the first choice."""
    placed: dict[str, Decision] = {}
    for decision in sorted(decisions, key=lambda decision: -decision.revision):
        assert decision.place
        outline = np.array(decision.place.outline, np.float32) * (page.width, page.height) / decision.place.size
        targets: Sequence[Line | Stamp] = page.lines if decision.field == TEXT else page.stamps
        if not set(image) & set(decision.place.image):
            targets = [line for line in targets if isinstance(line, Line) and _reads_alike(line, decision)]
        if (found := at_place(outline, targets)) and found.id not in placed:
            placed[found.id] = decision
    return placed


def at_place(outline: Points, targets: Sequence[Line | Stamp]) -> Line | Stamp | None:
    """The target that covers the outline best, if it also ends where that does. A part of a line is not that line."""
    if not len(outline):
        return None
    _, sides, angle = cv2.minAreaRect(np.asarray(outline, np.float32))
    turn = np.radians(angle + 90 * (sides[1] > sides[0]))
    axes = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])

    def extent(points: Points) -> np.ndarray:
        return np.array([(points @ axes).min(axis=0), (points @ axes).max(axis=0) + 1])

    own, best, most = extent(outline), None, 0.0
    for target in (target for target in targets if len(target.outline)):
        other = extent(target.outline)
        shared = np.minimum(own[1], other[1]) - np.maximum(own[0], other[0])
        overlaps = shared / (np.maximum(own[1], other[1]) - np.minimum(own[0], other[0]))
        has_same_ends = np.abs(own - other)[:, 0].max() <= max(1.2 * min(sides), 0.04 * max(sides))
        if has_same_ends and overlaps.min() >= LEAST_OVERLAP and overlaps.prod() > most:
            best, most = target, overlaps.prod()
    return best


def _reads_alike(line: Line, decision: Decision) -> bool:
    texts = filter(None, (decision.value, decision.machine))
    return any(line.reading and ratio(line.reading.text, text) >= SIMILAR_TEXT for text in texts)


def decided_page(page: Page, placed: Mapping[str, Decision]) -> Page:
    """A line's `original` becomes the machine's reading, where that differs."""
    lines = {line.id: _decided_line(line, placed[line.id], page) for line in page.lines if line.id in placed}
    stamps = (replace(s, name=d.value, checked=d.time) if (d := placed.get(s.id)) else s for s in page.stamps)
    return replace(page.with_lines(lines), stamps=tuple(stamps))


def _decided_line(line: Line, decision: Decision, page: Page) -> Line:
    """Words that are exchanged one for one keep their outlines. Others share the space of those they replace."""
    text, old, words = decision.value or "", placed_words(line, page.orientation), list[Word]()
    new = text.split()
    by_letters = placed_words(replace(line, reading=Reading(text)), page.orientation)
    for _, start, end, first, last in SequenceMatcher(None, [w.text for w in old], new, autojunk=False).get_opcodes():
        outlines = [word.outline for word in old[start:end] if word.outline is not None]
        if len(outlines) == last - first:
            words += (Word(word, outline, 1.0) for word, outline in zip(new[first:last], outlines, strict=True))
            continue
        shared = by_letters[first:last]
        if outlines:
            span = replace(line, outline=np.concatenate(outlines), reading=Reading(" ".join(new[first:last])))
            shared = placed_words(span, page.orientation)
        words += (replace(word, confidence=1.0) for word in shared)
    original = line.reading if line.reading and line.reading.text != text else None
    reading = Reading(text, 1.0, with_emphasis_of(old, words))
    return replace(line, reading=reading, original=original, words=(), checked=decision.time)
