"""Where the results of one document lie, and which of them are already there."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ocrd_histclf.domain import DocumentSource, PageSource
from ocrd_histclf.formats.xml import Ids
from ocrd_histclf.pipeline.names import numbered
from ocrd_histclf.runtime.files import write_atomically

STATE = ".histclf"
OWNER = Path(STATE, "source.json")
UNFIT = re.compile("[\x00-\x1f\ud800-\udfff]")
"""Control characters, and bytes that are not UTF-8, which a table or a link could not name."""
RESERVED = ("index.html", "documents.csv")


def digest(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:24]


def read_state(path: Path) -> dict[str, Any]:
    """A note from an earlier run; empty if there is none."""
    try:
        return dict(json.loads(path.read_bytes()))
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return {}


def write_state(path: Path, state: dict[str, Any]) -> None:
    write_atomically(path, json.dumps(state))


@dataclass(frozen=True, slots=True)
class Slot:
    """One page's place in a workspace. Its state is written last, so a page with a state is complete."""

    folder: Path
    key: str
    """The page's id in the METS and in file names."""
    source: PageSource
    fingerprint: str
    """Of the input file and the plan."""
    done: bool = False

    @property
    def state(self) -> Path:
        return self.folder / STATE / "pages" / f"{self.key}.json"

    def name(self, group: str, suffix: str) -> str:
        return f"{group}/{group}_{self.key}{suffix}"

    def is_stored(self) -> bool:
        state = read_state(self.state)
        files = (self.folder / name for name in state.get("written", ()))
        return state.get("fingerprint") == self.fingerprint and all(map(Path.is_file, files))

    def clear(self) -> None:
        """Remove what another plan, or another version of the image, left."""
        written = read_state(self.state).get("written", ())
        self.state.unlink(missing_ok=True)
        for name in written:
            (self.folder / name).unlink(missing_ok=True)


@dataclass(frozen=True)
class Workspace:
    folder: Path
    document: DocumentSource
    slots: tuple[Slot, ...]

    @property
    def pending(self) -> list[Slot]:
        return [slot for slot in self.slots if not slot.done]


def open_workspaces(output: Path, documents: Iterable[DocumentSource], plan: str) -> list[Workspace]:
    """Each document's workspace from an earlier run, or a new one. `plan` is the fingerprint of the settings."""
    folders, workspaces = _Folders(output), []
    for document in documents:
        folder = folders.claim(document)
        for leftover in folder.rglob(".*.partial"):
            leftover.unlink(missing_ok=True)
        slots = (Slot(folder, key, source, digest(plan, _version(source))) for key, source in _keyed(document))
        workspaces.append(Workspace(folder, document, tuple(replace(slot, done=slot.is_stored()) for slot in slots)))
    return workspaces


def _version(source: PageSource) -> tuple[object, ...]:
    if not source.path.exists():
        return ()
    status = source.path.stat()
    return source.id, str(source.path.resolve()), source.frame, status.st_size, status.st_mtime_ns


def _keyed(document: DocumentSource) -> Iterator[tuple[str, PageSource]]:
    ids, seen = Ids(), set()
    for number, source in enumerate(document.pages, 1):
        usable = source.id.isascii() and len(source.id) <= 100
        while (key := ids(source.id if usable else f"page_{number:04d}", "page_")).lower() in seen:
            pass
        seen.add(key.lower())
        yield key, source


class _Folders:
    """Gives each source the folder that it had before, or else the first of name, name_2... that holds nothing."""

    def __init__(self, output: Path) -> None:
        self.output = output
        self._owned = {read_state(folder / OWNER).get("source"): folder for folder in output.iterdir()}
        self._untried: dict[str, Iterator[str]] = {}

    def claim(self, document: DocumentSource) -> Path:
        source, stem = str(document.path.resolve()), UNFIT.sub("_", document.name).lstrip(".") or "document"
        if source not in self._owned:
            names = (name for name in self._untried.setdefault(stem, numbered(stem)) if name.lower() not in RESERVED)
            self._owned[source] = next(filter(_is_free, (self.output / name for name in names)))
            write_state(self._owned[source] / OWNER, {"source": source})
        return self._owned[source]


def _is_free(folder: Path) -> bool:
    empty = not folder.exists() or (folder.is_dir() and all(entry.name == STATE for entry in folder.iterdir()))
    return empty and not read_state(folder / OWNER)
