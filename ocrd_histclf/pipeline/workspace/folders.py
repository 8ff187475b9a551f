"""Which folder belongs to which document."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ocrd_histclf.api import InputError
from ocrd_histclf.domain import DocumentSource
from ocrd_histclf.domain.sampling import spread
from ocrd_histclf.formats.documents import is_image
from ocrd_histclf.pipeline.workspace.state import PAGES, page_keys, read_page_state
from ocrd_histclf.remote import is_url
from ocrd_histclf.runtime.files import STATE, input_checksum, numbered, read_state, write_state
from ocrd_histclf.runtime.migrations import FOLDER_FORMAT

OWNER = Path(STATE, "source.json")
UNFIT = re.compile("[\x00-\x1f\ud800-\udfff]")
"""Control characters, and bytes that are not UTF-8, which a table or a link could not name."""
OWN_FILES = re.compile(r"index(-edited(_\d+)?)?\.html|documents(-edited(_\d+)?)?\.csv", re.IGNORECASE)
COMPARED = 5
"""So many pages tell whether a document is one that was moved."""


def is_result(path: Path, output: Path) -> bool:
    """Whether an earlier run made this. `run * -o out` and `run scans/* -o scans` name such paths the second time."""
    path, output = path.resolve(), output.resolve()
    if not (output / STATE).is_dir():
        return False
    if path == output:
        return not any(map(is_image, output.iterdir()))
    return path.parent == output and (bool(OWN_FILES.fullmatch(path.name)) or (path / OWNER).is_file())


def update_owner(folder: Path, **changes: Any) -> None:
    owner = read_state(folder / OWNER)
    if (updated := {**owner, "format": FOLDER_FORMAT, **changes}) != owner:
        write_state(folder / OWNER, updated)


class Folders:
    """Gives each document the folder that it had before, or else the first of name, name_2... that holds nothing."""

    def __init__(self, output: Path) -> None:
        self.output = output
        self._owned: dict[str, Path] = {}
        self._by_name: dict[str, dict[str, Path]] = defaultdict(dict)
        self._untried: dict[str, Iterator[str]] = {}
        for folder in sorted(output.iterdir()):
            if owner := read_state(folder / OWNER):
                if owner.get("format", 1) > FOLDER_FORMAT:
                    raise InputError(f"{folder} has format {owner['format']}: it needs a newer ocrd_histclf")
                self._owned[owner["source"]] = folder
                if not is_url(owner["source"]) and not Path(owner["source"]).exists():
                    for name in (folder.name, re.sub(r"_\d+$", "", folder.name)):
                        self._by_name[name][owner["source"]] = folder

    def claim(self, document: DocumentSource) -> Path:
        source = document.url or str(document.path.resolve())
        stem = UNFIT.sub("_", document.name).lstrip(".") or "document"
        if source not in self._owned:
            self._owned[source] = self._before_move(document, stem) or self._new(stem)
        update_owner(self._owned[source], source=source)
        return self._owned[source]

    def _before_move(self, document: DocumentSource, stem: str) -> Path | None:
        """The folder of a document of this name that is gone from its place, if most of the pages are the same."""
        if not (gone := {old: folder for old, folder in self._by_name[stem].items() if old in self._owned}):
            return None
        sample = [(key, page) for key, page in spread(page_keys(document), COMPARED) if page.path.is_file()]
        checksums = {key: input_checksum(page.path) for key, page in sample}
        for old, folder in gone.items():
            stored = _checksums(folder)
            known = set(stored.values())  # pages may have been renamed too
            compared = len(checksums.keys() & stored.keys()) or len(checksums)
            if 2 * sum(found in known for found in checksums.values()) > compared:
                return self._owned.pop(old)
        return None

    def _new(self, stem: str) -> Path:
        names = (name for name in self._untried.setdefault(stem, numbered(stem)) if not OWN_FILES.fullmatch(name))
        return next(filter(_is_free, (self.output / name for name in names)))


def _checksums(folder: Path) -> dict[str, str | None]:
    """Those of the stored pages' inputs, by key."""
    keys = (note.stem for note in (folder / PAGES).glob("*.json"))
    return {key: state["input"]["checksum"] for key in keys if (state := read_page_state(folder, key))}


def _is_free(folder: Path) -> bool:
    empty = not folder.exists() or (folder.is_dir() and all(entry.name == STATE for entry in folder.iterdir()))
    return empty and not read_state(folder / OWNER)
