"""Writes `documents.csv` and `index.html` for all workspaces in the output folder, those of earlier runs included."""

import io
from collections.abc import Sequence
from pathlib import Path

from ocrd_histclf.formats.documents import natural_key
from ocrd_histclf.formats.records import write_csv
from ocrd_histclf.pipeline.failures import Failure
from ocrd_histclf.pipeline.names import numbered
from ocrd_histclf.pipeline.progress import Progress
from ocrd_histclf.pipeline.store_document import ROW
from ocrd_histclf.pipeline.workspace import STATE, digest, read_state, write_state
from ocrd_histclf.report.index import index_html
from ocrd_histclf.runtime.files import write_atomically


def store_collection(output: Path, unopened: Sequence[Failure], progress: Progress) -> None:
    folders = sorted(output.iterdir(), key=lambda folder: natural_key(folder.name))
    entries = [entry for folder in folders if (entry := read_state(folder / ROW))]
    table = io.StringIO()
    write_csv([entry["row"] for entry in entries], table, more=("failed", "unreadable", "workspace"))
    _write_table(output, table.getvalue().encode("utf-8-sig", "replace"), progress)
    page = index_html(output.resolve().name, entries, [failure.cause for failure in unopened])
    write_atomically(output / "index.html", page)


def _write_table(output: Path, content: bytes, progress: Progress) -> None:
    """A table that we did not write holds someone's corrections, so it is moved aside and not replaced."""
    path, note = output / "documents.csv", output / STATE / "table.json"
    present = digest(path.read_bytes()) if path.exists() else None
    if present not in (None, digest(content), *read_state(note).get("ours", ())):
        aside = next(p for name in numbered("documents-edited") if not (p := output / f"{name}.csv").exists())
        path.rename(aside)
        progress.warn(f"{path} had been edited: it is kept as {aside.name}")
        present = None
    write_state(note, {"ours": [present, digest(content)]})
    write_atomically(path, content)
    write_state(note, {"ours": [digest(content)]})
