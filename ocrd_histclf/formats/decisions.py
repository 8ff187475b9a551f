"""A workspace's `decisions.jsonl`: every decision that was ever made on it, one to a line. No `run` writes to it."""

import json
import os
from collections.abc import Sequence
from dataclasses import asdict, replace
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

from filelock import FileLock

from ocrd_histclf.api import InputError
from ocrd_histclf.domain.decisions import Decision, Place, standing
from ocrd_histclf.runtime.files import ROW, STATE, file_version, write_atomically

DECISIONS = "decisions.jsonl"
PENDING = Path(STATE, "pending")
"""In the output folder. It has an empty file for each workspace whose results may lack a decision."""


class Conflict(InputError):
    """The document has decisions that are newer than the revision that a change was made on."""


def read_history(folder: Path) -> tuple[Decision, ...]:
    path = folder / DECISIONS
    return _read(path, *file_version(path)) if path.is_file() else ()


@lru_cache(64)
def _read(path: Path, *version: int) -> tuple[Decision, ...]:
    history = []
    for number, line in enumerate(path.read_bytes().splitlines(), 1):
        try:
            if line.strip():
                stored = json.loads(line)
                history.append(Decision(**{**stored, "place": stored.get("place") and Place(**stored["place"])}))
        except (ValueError, TypeError) as error:
            raise InputError(f"{path}, line {number} is damaged: {error}") from error
    return tuple(history)


def read_decisions(folder: Path) -> dict[str, Decision]:
    return standing(read_history(folder))


def revision_of(folder: Path) -> int:
    """How often decisions were saved."""
    history = read_history(folder)
    return history[-1].revision if history else 0


def save_decisions(folder: Path, decisions: Sequence[Decision], revision: int | None = None) -> list[Decision]:
    """Add all or none, and return them when they are on the disk. Raises `Conflict` unless `revision` is the newest."""
    with _lock(folder):
        newest, path = revision_of(folder), folder / DECISIONS
        if revision not in (None, newest):
            raise Conflict(f"{folder.name} was changed elsewhere since it was loaded: load it again. Nothing was saved")
        time, saved = datetime.now(UTC).isoformat(timespec="seconds"), []
        for number, decision in enumerate(decisions, 1):
            key = decision.key or (f"{decision.field}-{newest + 1}-{number}" if decision.place else decision.field)
            saved.append(replace(decision, key=key, time=time, revision=newest + 1))
        lines = [
            json.dumps(asdict(decision), ensure_ascii=False).encode(errors="backslashreplace") for decision in saved
        ]
        mark_pending(folder)
        earlier = path.read_bytes().splitlines() if path.is_file() else []
        write_atomically(path, b"\n".join([*earlier, *lines, b""]))
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    return saved


def workspaces_in(folder: Path) -> list[Path]:
    """The workspaces of `run` that a folder is or holds, whose results are guesses unless they were decided."""
    if (folder / ROW).is_file():
        return [folder]
    return sorted(path for path in folder.iterdir() if (path / ROW).is_file()) if (folder / STATE).is_dir() else []


def mark_pending(folder: Path) -> None:
    (folder.parent / PENDING).mkdir(parents=True, exist_ok=True)
    (folder.parent / PENDING / folder.name).touch()


def clear_pending(folder: Path, revision: int) -> None:
    """Unless more was decided after that revision."""
    with _lock(folder):
        if revision_of(folder) == revision:
            (folder.parent / PENDING / folder.name).unlink(missing_ok=True)


def pending(output: Path) -> list[Path]:
    folders = (output / mark.name for mark in sorted((output / PENDING).glob("*")))
    return [folder for folder in folders if (folder / STATE).is_dir()]


def _lock(folder: Path) -> FileLock:
    return FileLock(folder / STATE / "decisions.lock")
