"""Writes `documents.csv` and `index.html` for all workspaces in the output folder, those of earlier runs included."""

import io
from collections.abc import Sequence
from pathlib import Path

from ocrd_histclf.formats.documents import natural_key
from ocrd_histclf.formats.records import write_csv
from ocrd_histclf.pipeline.edits import replace_ours
from ocrd_histclf.pipeline.progress import Progress
from ocrd_histclf.pipeline.store_document import ROW
from ocrd_histclf.pipeline.workspace import read_state
from ocrd_histclf.report.index import index_html
from ocrd_histclf.runtime.failures import Failure


def store_collection(output: Path, unopened: Sequence[Failure], progress: Progress) -> None:
    folders = sorted(output.iterdir(), key=lambda folder: natural_key(folder.name))
    entries = [entry for folder in folders if (entry := read_state(folder / ROW))]
    table = io.StringIO()
    write_csv([entry["row"] for entry in entries], table, more=("failed", "unreadable", "workspace"))
    replace_ours(output / "documents.csv", table.getvalue().encode("utf-8-sig", "replace"), progress)
    page = index_html(output.resolve().name, entries, [failure.cause for failure in unopened])
    replace_ours(output / "index.html", page, progress)
