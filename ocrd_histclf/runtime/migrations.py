"""Brings what earlier releases stored up to the current format, in memory. Stored files are never rewritten."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ocrd_histclf.runtime.files import STATE, checksum, digest, read_state

MODEL_FORMAT = 2
"""Releases 0.1.0 and 0.2.0 wrote format 1. Format 2 adds `thresholds`."""
FOLDER_FORMAT = 2
"""Of the notes in an output folder. Those of 0.1.0 and 0.2.0 are format 1, and state none."""

FORMAT_1_THRESHOLDS: Mapping[str, Mapping[str, float]] = {
    "parsenet": {"min_confidence": 0.64},
    "reader": {
        "legible": 0.45,
        "foreign": 0.7,
        "mirrored": 0.6,
        "unsure": 0.8,
        "retry_resized": 0.9,
        "retry_turned": 0.6,
        "overrule_foreign": 0.85,
    },
    "upright": {"vote_power": 32, "abstention": 0.45},
    "patches": {"legible": 0.3, "legible_scrap": 0.5, "illegible_label": 0.8},
}
"""By method, the thresholds of a model that stores none. Stored models depend on them, so they never change."""

FORMAT_1_RERANKER_FEATURES = (
    *("score", "behind_best", "optical", "general_lm", "adapted_lm", "longer", "posterior", "risk_saved"),
    *("page_fit", "page_unknown", "page_words", "page_spans", "length", "starts_line", "ends_line", "broken"),
    *("capitalised", "upper_case", "has_digit", "has_confidence", "confidence", "read_posterior", "read_optical"),
    *("read_lm", "distance", "confusion", "more_spaces", "only_spaces", "only_case", "only_marks", "same_words"),
    *("same_phonetic_key", "same_consonants", "several_edits", "old_unknown", "old_grade", "old_count"),
    *("new_unknown", "new_grade", "new_count"),
)
"""The inputs, in order, of a corrector whose `config` lists no `features`."""


def migrate_model(description: Mapping[str, Any]) -> dict[str, Any]:
    """The content of a `model.json` in the current format. `config` is left alone, since it is part of the identity."""
    thresholds = {**FORMAT_1_THRESHOLDS.get(description["method"], {}), **description.get("thresholds", {})}
    return {**description, "format": MODEL_FORMAT, "thresholds": thresholds}


def format_1_checksums(folder: Path, name: str) -> list[str]:
    """The checksums of what an earlier release wrote as this file. Release 0.1.0 noted only that of its table."""
    notes, path = folder / STATE, folder / name
    if name == "documents.csv" and digest(path.read_bytes()) in read_state(notes / "table.json").get("ours", ()):
        return [checksum(path)]
    if "/" not in name:
        return list(read_state(notes / f"{name[:240]}.json").get("ours", ()))
    if name.startswith(("report/", "examples/group-")):  # made only to be shown
        return [checksum(path)]
    key = path.stem.removeprefix(f"{path.parent.name}_")
    known = read_state(notes / "pages" / f"{key}.json").get("checksums", {})
    return [known[name]] if name in known else []


def has_format_1_note(folder: Path, name: str) -> bool:
    notes = [f"{name[:240]}.json", *["table.json"] * (name == "documents.csv")]
    return any((folder / STATE / note).is_file() for note in notes)


def format_1_unopened(output: Path) -> dict[str, str]:
    """The inputs that failed, with their causes, which begin with them. Format 1 kept them only in the report."""
    report = output / "index.html"
    text = report.read_text(errors="replace") if report.is_file() and not report.is_symlink() else ""
    found = re.search(r'"unopened": ?(?=\[)', text)
    causes = json.JSONDecoder().raw_decode(text, found.end())[0] if found else []
    return {str(Path(re.split(r": | (?:is|has|holds|does|cannot) ", cause)[0]).absolute()): cause for cause in causes}


def format_1_contents(folder: Path) -> list[dict[str, Any]]:
    """A workspace's pages in order, with their names and labels. Format 1 kept them only in the report."""
    script = folder / "report" / "document.js"
    text = script.read_text() if script.is_file() else ""
    start, entries = text.find('{"key":'), []
    while start >= 0:
        entry, end = json.JSONDecoder().raw_decode(text, start)
        entries.append({name: entry.get(name) for name in ("key", "name", "result", "failed")})
        start = text.find('{"key":', end)
    return entries


def format_1_model(folder: Path) -> str:
    """The classifier that signed a workspace's record."""
    texts = (path.read_text(errors="replace") for path in folder.glob("OCR-D-OCR-MODS/*-MODS.xml"))
    return next((found[1] for text in texts if (found := re.search(r"with the model (.+?), from the page", text))), "")


def migrate_page_state(folder: Path, state: dict[str, Any]) -> dict[str, Any]:
    """A workspace's note on a page. Format 1 did not say which stages and settings had made it, nor from what."""
    if not state or "format" in state:
        return state
    files = state["files"]
    shown = {"binarize": "OCR-D-IMG-BIN", "segment": "OCR-D-OCR-ALTO", "recognize": "OCR-D-OCR-TXT"}
    stages = [stage for stage, group in shown.items() if group in files] + ["classify"] * bool(state["evidence"])
    image = folder / files["OCR-D-IMG"]
    is_copy = image.resolve().is_relative_to(folder.resolve()) and image.is_file()  # the review may follow no link
    source = {"version": None, "checksum": checksum(image) if is_copy else None, "frame": None}
    return {**state, "format": FOLDER_FORMAT, "input": source, "stages": dict.fromkeys(stages), "exported": None}


def format_1_record(folder: Path) -> dict[str, Any] | None:
    """A workspace's record as the fields of `Record`. Format 1 kept it only in the report."""
    script = folder / "report" / "document.js"
    if not script.is_file():
        return None
    text = script.read_text()
    stored = json.JSONDecoder().raw_decode(text, text.index('{"document"'))[0]

    def classification(answers: Mapping[str, Any]) -> dict[str, Any]:
        labels = {task: answer for task, answer in answers.items() if isinstance(answer, dict) and "label" in answer}
        return {"labels": labels, "date": answers["date"]}

    parts = [{**part, "classification": classification(part)} for part in stored.get("parts", ())]
    found = {key: stored[key] for key in ("language", "stamps") if key in stored}
    return {"document": stored["document"], "classification": classification(stored), "parts": parts, **found}


def turns_pages(config: Mapping[str, Any]) -> bool:
    """Whether a `classical` model's examples were turned upright. Those of 0.1.0 were not, and it lacks the key."""
    return bool(config.get("upright"))
