"""Renders the static report, the review and the upload page, which share their style, their font and their viewer."""

import os
from base64 import b64encode
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, PackageLoader

from ocrd_histclf.domain import Part, Record
from ocrd_histclf.domain.classification import NO_VOTE, STANDARD_TASKS
from ocrd_histclf.domain.decisions import DATE
from ocrd_histclf.domain.taxonomy import BLACKLETTER, NAMES
from ocrd_histclf.formats.records import CONTRADICTION, record_row, tasks_in

URGENCY = {"failed": 8, "unplaced": 8, "contradiction": 4, "withheld": 2, "no-labels": 2}
"""Of a doubt; any other counts 1."""
VOCABULARY = {
    "tasks": STANDARD_TASKS,
    "names": NAMES,
    "groups": {"font": {"Blackletter": BLACKLETTER}},
    "no_vote": NO_VOTE,
}


def data_url(content: bytes, media_type: str = "image/jpeg") -> str:
    return f"data:{media_type};base64,{b64encode(content).decode()}"


@cache
def _font() -> str:
    """Most systems have no font with the letters and abbreviations of old books, such as uͤ and ꝯ."""
    return data_url((files("fontpkg_noto_serif") / "files" / "NotoSerif[wdth,wght].ttf").read_bytes(), "font/ttf")


TEMPLATES = Environment(loader=PackageLoader("ocrd_histclf.report"), autoescape=True)
TEMPLATES.globals.update(font=_font, vocabulary=VOCABULARY)


def counted(count: int, thing: str) -> str:
    return f"{count} {thing}{'s' * (count != 1)}"


def _filled(row: Mapping[str, Any]) -> dict[str, Any]:
    return {column: cell for column, cell in row.items() if cell not in (None, "")}


def summary(note: Mapping[str, Any], parts: Iterable[Part] = (), unplaced: int = 0) -> dict[str, Any]:
    """A document as the lists show it. `note` has its table `row` and the `causes` of its failures."""
    row = _filled(note["row"])
    checked = set(row.get("checked", "").split("; "))
    tasks = [task for task in tasks_in([row]) if f"{task}_confidence" in row and task not in checked]
    counts = {kind: row.get(kind) for kind in ("failed", "unreadable", "unreliable")}
    doubts = [(kind, f"{counted(count, 'page')} {kind}") for kind, count in counts.items() if count]
    doubts += [("unplaced", f"{counted(unplaced, 'decision')} unplaced")] * bool(unplaced)
    doubts += [("withheld", f"{task} withheld") for task in tasks if task not in row]
    if CONTRADICTION in row and not checked & {DATE, "place"}:
        doubts.append(("contradiction", row[CONTRADICTION]))
    if "no_vote" in row and "checked" not in row:
        doubts.append(("no-labels", NO_VOTE[row["no_vote"]]))
    return {
        "row": row,
        "parts": [
            _filled(record_row(Record("", p.classification))) | {"first": p.first, "last": p.last} for p in parts
        ],
        "doubts": [{"kind": kind, "text": text} for kind, text in doubts],
        "causes": note["causes"],
        "confidence": min((row[f"{task}_confidence"] for task in tasks), default=None),
    }


def urgency(kinds: Iterable[str], confidence: float | None) -> tuple[float, float]:
    """A key that sorts the most doubtful document first."""
    return -sum(URGENCY.get(kind, 1) for kind in kinds), confidence or 2


def _listed(note: Mapping[str, Any]) -> dict[str, Any]:
    name = note["row"]["document"]
    folder = quote(os.fsencode(name))
    links = {"name": name, "folder": folder, "cover": note["cover"] and f"{folder}/{note['cover']}"}
    return summary(note, note.get("parts", ()), len(note.get("unplaced", ()))) | links


def index_html(title: str, notes: Iterable[Mapping[str, Any]], unopened: Sequence[str]) -> bytes:
    """`notes` are as for `summary`, with a `cover`, and perhaps `parts` and the keys of `unplaced` decisions."""
    documents = sorted(map(_listed, notes), key=lambda d: urgency((x["kind"] for x in d["doubts"]), d["confidence"]))
    collection = {"documents": documents, "failed": [{"cause": cause} for cause in unopened]}
    return _render("index.html", title=title, collection=collection)


def review_html(title: str) -> bytes:
    return _render("review.html", title=title)


def upload_html(limits: Mapping[str, float]) -> bytes:
    return _render("upload.html", title="histclf", server=limits)


def _render(template: str, **values: Any) -> bytes:
    return TEMPLATES.get_template(template).render(values).encode(errors="replace")
