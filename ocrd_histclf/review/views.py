"""What the review shows. Decisions are laid over the machine's results here, so they show before they are written."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from heapq import nlargest
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ocrd_histclf.api import InputError
from ocrd_histclf.domain import Page, Record, Verdict
from ocrd_histclf.domain.classification import NO_VOTE, STANDARD_TASKS
from ocrd_histclf.domain.decisions import (
    DATE,
    IMPRINT_FIELDS,
    OTHER_FIELDS,
    Decision,
    decided_page,
    decided_record,
    place_decisions,
    standing,
    values_of,
)
from ocrd_histclf.domain.taxonomy import best, name_of
from ocrd_histclf.formats.decisions import DECISIONS, read_history
from ocrd_histclf.formats.layout import read_layout
from ocrd_histclf.pipeline.workspace.decisions import decisions_by_page, image_identity
from ocrd_histclf.pipeline.workspace.documents import page_entry, table_row
from ocrd_histclf.pipeline.workspace.state import (
    CONTENTS,
    PAGE,
    PAGES,
    ROW,
    Entry,
    machine_page,
    machine_record,
    read_contents,
    workspaces,
)
from ocrd_histclf.pipeline.workspace.table import MORE
from ocrd_histclf.report.index import counted, summary, urgency
from ocrd_histclf.report.pages import DOCUMENT_SCRIPT, page_json
from ocrd_histclf.review import models
from ocrd_histclf.runtime.files import file_version, inside, read_state

SIMILAR, SUPPORTING_PAGES, HISTORY = 5, 12, 200


class NotFound(InputError):
    """There is no such document, page or file."""


def encodable(value: Any) -> Any:
    """Paths may have bytes that are not UTF-8."""
    return json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))


class Stored:
    """A document as it was on the disk when this was made."""

    def __init__(self, folder: Path) -> None:
        for name in (ROW, DECISIONS, CONTENTS, DOCUMENT_SCRIPT):
            inside(folder, folder / name)
        self.folder, self.name, self.history = folder, encodable(folder.name), read_history(folder)
        self.note, self.decisions = encodable(read_state(folder / ROW)), standing(self.history)
        self.revision = self.history[-1].revision if self.history else 0
        self.machine = machine_record(folder, self.note)
        if self.history:
            counts = {
                column: self.note["row"].get(column)
                for column in ("pages", *MORE)
                if column not in ("checked", "revision")
            }
            self.note["row"] = table_row(self.machine, counts, self.history)
        self.url = f"/{quote(self.name, safe='')}/"
        self.cover = self.note["cover"] and self.url + self.note["cover"]
        self.summary = self._summary()

    @property
    def unplaced(self) -> list[Decision]:
        return [self.decisions[key] for key in self.note.get("unplaced", ()) if key in self.decisions]

    def _summary(self) -> models.Summary:
        listed = summary(self.note, self.machine.parts, len(self.unplaced))
        return models.Summary(name=self.name, revision=self.revision, cover=self.cover, **listed)

    def state(self, key: str) -> dict[str, Any]:
        path = self.folder / PAGES / f"{key}.json"
        if "/" in key or "\0" in key or len(key) > 200 or not (state := read_state(inside(self.folder, path))):
            raise NotFound(f"{self.name} has no page {key}")
        return state

    def page(self, key: str) -> tuple[Page, dict[str, Decision], list[Decision]]:
        """The machine's page, its decisions by the id of their line or stamp, and those that fit none."""
        state = self.state(key)
        inside(self.folder, self.folder / state["files"][PAGE])
        page = replace(read_layout(inside(self.folder, machine_page(self.folder, key, state))), id=key)
        keys = {entry["key"]: None for entry in read_contents(self.folder)} if self.decisions else {}
        own = decisions_by_page(self.folder, keys, self.decisions.values()).get(key, [])
        placed = place_decisions(page, own, image_identity(self.folder, key))
        return page, placed, [decision for decision in own if decision not in placed.values()]


_read: dict[Path, tuple[object, Stored]] = {}


def open_stored(output: Path, name: str) -> Stored:
    folder = output / name
    if name.startswith(".") or "/" in name or "\0" in name or len(name) > 255 or not (folder / ROW).is_file():
        folder = next((other for other in workspaces(output) if encodable(other.name) == name), output)
    if folder == output or folder.is_symlink():
        raise NotFound(f"there is no document {name}")
    return stored_of(folder)


def stored_of(folder: Path) -> Stored:
    """Read again only if its row or its decisions have changed."""
    version = [file_version(file) for file in (folder / ROW, folder / DECISIONS) if file.is_file()]
    if (known := _read.get(folder)) is None or known[0] != version:
        known = _read[folder] = version, Stored(folder)
    return known[1]


def by_doubt(listed: models.Summary) -> tuple[float, float]:
    return urgency((doubt.kind for doubt in listed.doubts), listed.confidence)


def document_view(stored: Stored, others: Sequence[Stored]) -> models.DocumentView:
    folder, record = stored.folder, decided_record(stored.machine, stored.decisions.values())
    states = (
        (entry, None if entry["failed"] else read_state(inside(folder, folder / PAGES / f"{entry['key']}.json")))
        for entry in read_contents(folder)
    )
    pages = encodable([page_entry(entry, state) for entry, state in states])
    confirmed = (other for other in others if other.name != stored.name and other.summary.row.get("checked"))
    scored = nlargest(
        SIMILAR, ((_similarity(stored.machine, o.machine), o) for o in confirmed), key=lambda pair: pair[0]
    )
    similar = [
        models.Similar(
            name=other.name,
            similarity=round(similarity, 3),
            cover=other.cover,
            checked={d.field: d.value for d in other.decisions.values() if not d.place},
        )
        for similarity, other in scored
        if similarity > 0
    ]
    return models.DocumentView(
        **dict(stored.summary),
        files=stored.url,
        record=encodable({**record.as_json(), "path": record.path}),
        fields=list(_fields(stored, record, pages)),
        pages=pages,
        similar=similar,
        unplaced=list(map(_decision_view, stored.unplaced)),
        history=list(map(_decision_view, stored.history[::-1][:HISTORY])),
    )


def page_view(stored: Stored, key: str, image: Mapping[str, Any]) -> models.PageView:
    page, placed, unplaced = stored.page(key)
    content = page_json(decided_page(page, placed))
    machine = {line.id: line.reading and line.reading.text for line in page.lines} | {s.id: s.name for s in page.stamps}
    for item in (*(line for region in content["regions"] for line in region["lines"]), *content["stamps"]):
        decision = placed.get(item["id"])
        item.update(machine=machine[item["id"]], checked=decision and decision.time, decision=decision and decision.key)
    levels = {"max_level": math.ceil(math.log2(max(page.width, page.height, 1)))}
    own = {"document": stored.name, "revision": stored.revision, "image": {**image, **levels}}
    return models.PageView.model_validate({**content, **own, "unplaced": list(map(_decision_view, unplaced))})


def _decision_view(decision: Decision) -> models.DecisionView:
    place = decision.place
    return models.DecisionView.model_validate(
        {**vars(decision), "page": place and place.page, "outline": place and place.outline}
    )


def _fields(stored: Stored, record: Record, pages: Sequence[Entry]) -> Iterator[models.FieldView]:
    estimate, machine, values = stored.machine.classification, values_of(stored.machine), values_of(record)
    for field in dict.fromkeys((*STANDARD_TASKS, *machine, *values, *OTHER_FIELDS)):
        decision, imprint = stored.decisions.get(field), estimate.imprint
        answers = [(page["key"], answer) for page in pages if (answer := (page["result"] or {}).get(field))]
        view = models.FieldView(
            field=field,
            value=values.get(field),
            machine=machine.get(field),
            checked=decision.time if decision else None,
            withheld=NO_VOTE[estimate.no_vote] if estimate.no_vote and field in (*STANDARD_TASKS, DATE) else None,
            support=[],
        )
        if verdict := estimate.labels.get(field):
            _explain(view, verdict, answers)
        elif field == DATE and estimate.date:
            years = sorted(answer["year"] for _, answer in answers)
            view.support += [estimate.date.reason] if estimate.date.reason else []
            if len(years) > 1:
                view.support.append(f"its {len(years)} pages alone are dated from {years[0]} to {years[-1]}")
            elif not view.support:
                view.support.append("estimated from the writing on one page")
        elif field in IMPRINT_FIELDS and imprint and machine.get(field):
            view.support.append(
                f"read on page {imprint.page}" + (f": {imprint.statement}" if imprint.statement else "")
            )
        yield view


def _explain(view: models.FieldView, verdict: Verdict, answers: Sequence[tuple[str, Mapping[str, Any]]]) -> None:
    view.shortlist, ranked = list(verdict.shortlist), sorted(answers, key=lambda pair: -pair[1]["confidence"])
    if verdict.label is None:
        view.withheld = (
            verdict.reason or f"{verdict.confidence:.0%} is less than the model needs for this kind of document"
        )
    elif verdict.reason:
        view.support.append(verdict.reason)
    for label, confidence in verdict.candidates.items():
        keys = [key for key, answer in ranked if best(answer["candidates"]) == label]
        shown = keys[:SUPPORTING_PAGES]
        view.candidates.append(models.Candidate(label=label, name=name_of(label), confidence=confidence, pages=shown))
        if keys:
            view.support.append(
                f"{name_of(label)} is the first choice on {len(keys)} of {counted(len(answers), 'page')}"
            )


def _similarity(one: Record, other: Record) -> float:
    """The mean overlap (Bhattacharyya coefficient) of the two estimates, over their tasks and their dates."""
    ours, theirs = one.classification, other.classification
    overlaps = []
    for task in ours.labels.keys() | theirs.labels.keys():
        first, second = (side.labels[task].candidates if task in side.labels else {} for side in (ours, theirs))
        overlaps.append(sum(math.sqrt(share * second.get(label, 0)) for label, share in first.items()))
    if ours.date and theirs.date:  # each as a normal distribution with 90 % in its interval
        variance = sum((max(date.not_after - date.not_before, 30) / 3.3) ** 2 for date in (ours.date, theirs.date))
        overlaps.append(math.exp(-((ours.date.year - theirs.date.year) ** 2) / (4 * variance)))
    if overlaps and one.language and other.language:
        overlaps.append(one.language == other.language)
    return min(1.0, sum(overlaps) / len(overlaps)) if overlaps else 0.0
