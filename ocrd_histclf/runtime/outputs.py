"""The one policy on files that are already there, for every command and processor.

Without `overwrite`, a file is replaced only if it is byte for byte what we wrote for the same input. Otherwise:

- A file that was changed stays in place if our result is still the one that it was made from. If we have a new result,
  the file is renamed to `<stem>-edited` first.
- We refuse to replace another input's result, one that holds more than the new one, or XML or PNG that is not ours.
"""

import logging
import zipfile
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ocrd_histclf import SOFTWARE
from ocrd_histclf.api import InputError
from ocrd_histclf.runtime.files import (
    STATE,
    Content,
    checksum,
    digest,
    input_checksum,
    numbered,
    read_state,
    staged,
    write_atomically,
    write_state,
)
from ocrd_histclf.runtime.migrations import format_1_checksums, has_format_1_note

log = logging.getLogger(__name__)
SIGNED = (".xml", ".png")
"""Our files of these types contain our name."""


@dataclass(frozen=True)
class Origin:
    """What a result is made from."""

    source: Path | None = None
    """The input. None for a file whose name alone says what it is for, such as a workspace's METS."""
    frame: int | None = None
    parts: Collection[str] = ()
    """What the command looks for: lines, text, stamps."""
    settings: str = ""
    """A digest of all else that decides the result, for files that differ each time only by their time of creation."""

    def as_json(self) -> dict[str, Any]:
        """Without the input's full path, since output folders are published."""
        content = input_checksum(self.source) if self.source and self.source.is_file() else None
        path = self.source and self.source.resolve()
        source = {"source": path and digest(str(path)), "name": path and f"{path.parent.name}/{path.name}"}
        return {**source, "frame": self.frame, "content": content, "settings": self.settings}


NO_ORIGIN = Origin()


@dataclass(frozen=True)
class OutputFolder:
    """Keeps a note on each file that it writes. Names are relative to the folder."""

    path: Path
    overwrite: bool = False

    def check(self, name: str, origin: Origin) -> None:
        """Raise `InputError` if a result of that origin must not take the place of the file."""
        path = self.path / name
        if self.overwrite or not origin.source or not path.is_file() or not path.stat().st_size:
            return
        if obstacle := _obstacle(path, self._note(name), origin):
            raise InputError(f"a result would overwrite {path}, {obstacle}: choose another folder, or use --overwrite")

    def write(self, name: str, content: Content, origin: Origin = NO_ORIGIN, holds: Collection[str] = ()) -> None:
        """`holds` are those of the origin's parts that were found."""
        path, made = self.path / name, origin.as_json()
        with staged(path, content) as (partial, new):
            note, present = self._note(name), checksum(path) if path.is_file() else None
            if present != new:
                self.check(name, origin)
            if not self.overwrite and present not in (None, new, *note.get("checksums", ())):
                if new in note.get("checksums", ())[-1:] or (origin.settings and _is_repeated(note, made)):
                    log.warning("%s has been changed, and there is no newer result: it is left as it is", path)
                    return
                _set_aside(path)
                present = None
            # The note comes first, and names both contents, so that it is true whenever the process is killed.
            made |= {"holds": sorted(holds), "checksums": [present, new] if present else [new]}
            write_state(self._note_path(name), made, durable=False)
            if present != new or path.is_symlink():
                partial.replace(path)

    def add(self, files: Mapping[str, bytes], durable: bool = True) -> None:
        """Write files that belong together, in order and without notes. If one is there with other content, none is."""
        for name, content in files.items():
            path = self.path / name
            if not self.overwrite and path.is_file() and path.read_bytes() not in (content, b""):
                raise InputError(f"{path} is there with other content: choose another folder, or use --overwrite")
        for name, content in files.items():
            write_atomically(self.path / name, content, durable)

    def amend(self, name: str, content: bytes) -> None:
        """Write a file that was made from the one that is there. What others changed in that remains theirs."""
        if self.is_ours(name):
            self.write(name, content)
        else:
            write_atomically(self.path / name, content)

    def link(self, name: str, target: Path) -> None:
        path = self.path / name
        if path.is_file() and not path.is_symlink() and not self.is_ours(name) and checksum(path) != checksum(target):
            _set_aside(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        path.symlink_to(target.resolve())

    def retire(self, names: Iterable[str], label: str) -> None:
        """Take outdated results out of the folder, into `.histclf/removed/<label>.zip`. Changed ones stay, renamed."""
        paths = {name: self.path / name for name in names}
        files = [name for name, path in paths.items() if path.is_file() and not path.is_symlink()]
        ours = [name for name in files if self.is_ours(name)]
        if ours and not self.overwrite:
            archive = _free(self.path / STATE / "removed" / f"{label}.zip")
            archive.parent.mkdir(parents=True, exist_ok=True)
            with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as packed:
                for name in ours:
                    packed.write(paths[name], name)
        for name, path in paths.items():
            if name in files and name not in ours:
                _set_aside(path)
            path.unlink(missing_ok=True)
            self._note_path(name).unlink(missing_ok=True)

    def is_ours(self, name: str) -> bool:
        return self.overwrite or checksum(self.path / name) in self._note(name).get("checksums", ())

    def has_written(self, name: str) -> bool:
        return self._note_path(name).is_file() or has_format_1_note(self.path, name)

    def _note_path(self, name: str) -> Path:
        return self.path / STATE / "files" / f"{digest(name)}.json"

    def _note(self, name: str) -> dict[str, Any]:
        if note := read_state(self._note_path(name)):
            return note
        return {"checksums": format_1_checksums(self.path, name)} if (self.path / name).is_file() else {}


def _obstacle(path: Path, note: dict[str, Any], origin: Origin) -> str | None:
    if path.suffix in SIGNED and checksum(path) not in note["checksums"] and SOFTWARE.encode() not in path.read_bytes():
        return "which histclf did not write"
    if not note.get("source"):
        return None
    made = origin.as_json()
    same_file = note["source"] == made["source"] or (note["content"] and note["content"] == made["content"])
    if not same_file or note["frame"] != origin.frame:
        return f"which was made from {note['name']}"
    lost = [part for part in note["holds"] if part not in origin.parts]
    return f"and with it its {' and '.join(lost)}" if lost else None


def _is_repeated(note: dict[str, Any], made: dict[str, Any]) -> bool:
    return all(note.get(key) == made[key] for key in ("content", "frame", "settings"))


def _free(path: Path) -> Path:
    return next(other for stem in numbered(path.stem) if not (other := path.with_stem(stem)).exists())


def _set_aside(path: Path) -> None:
    aside = path.rename(_free(path.with_stem(f"{path.stem}-edited")))
    log.warning("%s may hold someone's work: it is kept as %s", path, aside.name)
