"""The output folder as a whole: its lock, its table, its report, its index, and the inputs that failed."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ocrd_histclf.api import HistclfError, InputError
from ocrd_histclf.domain.decisions import Decision
from ocrd_histclf.formats.decisions import DECISIONS, pending
from ocrd_histclf.pipeline.progress import Progress
from ocrd_histclf.pipeline.search.index import complete_index
from ocrd_histclf.pipeline.search.query import INDEX
from ocrd_histclf.pipeline.workspace.decisions import publish
from ocrd_histclf.pipeline.workspace.state import ROW, UNOPENED, machine_record, workspaces
from ocrd_histclf.pipeline.workspace.table import TABLE, Corrections, read_corrections, table_csv
from ocrd_histclf.registry import Toolbox
from ocrd_histclf.remote import is_url
from ocrd_histclf.report.index import index_html
from ocrd_histclf.runtime.failures import NO_ROOM, Failure, attempt
from ocrd_histclf.runtime.files import STATE, checksum, read_state, write_state
from ocrd_histclf.runtime.migrations import format_1_unopened
from ocrd_histclf.runtime.outputs import OutputFolder

ADDED = Path(STATE, "columns.json")
"""The columns that a cataloguer has added to the table."""


class Busy(InputError):
    """A run is writing to the folder. It takes in all decisions before it ends."""


@contextmanager
def writing(output: Path, seconds: float = 0, is_run: bool = False) -> Iterator[None]:
    """The right to write results. A writer of decisions is waited for as long as it takes, and a run for `seconds`."""
    try:
        (output / STATE).mkdir(parents=True, exist_ok=True)
        with FileLock(output / STATE / "turn") as turn, FileLock(output / STATE / "lock", timeout=seconds):
            if is_run:
                turn.release()
            for leftover in output.glob(".*.partial"):
                leftover.unlink()
            yield
    except Timeout as error:
        raise Busy(f"another run is writing to {output}") from error
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise
        raise HistclfError(f"cannot write to {output}: {error.strerror}. Make room and repeat the command") from error


def is_collection(path: Path) -> bool:
    return (path / STATE / "lock").is_file() or ((path / STATE).is_dir() and bool(workspaces(path)))


def collection_of(path: Path) -> Path | None:
    """The output folder of `run` that this is, or whose workspace or METS it is."""
    folder = (path.parent if path.name == "mets.xml" else path).resolve()
    if (folder / ROW).is_file():
        return folder.parent if (folder.parent / STATE).is_dir() else None
    return folder if is_collection(folder) else None


def require_collection(path: Path) -> Path:
    if (folder := collection_of(path)) != path.resolve():
        raise InputError(f"{path} is not an output folder of `histclf run`" + (f": name {folder}" if folder else ""))
    return path


def read_notes(output: Path) -> dict[str, dict[str, Any]]:
    return {folder.name: note for folder in workspaces(output) if (note := read_state(folder / ROW))}


def read_unopened(output: Path) -> dict[str, str]:
    """The causes by input."""
    return read_state(output / UNOPENED) if (output / UNOPENED).is_file() else format_1_unopened(output)


def note_unopened(output: Path, failed: Mapping[str, str], done: Collection[str]) -> None:
    """An input stays until it succeeds, or until it is gone from its place and one of its name succeeds."""
    paths, names = set(done), {Path(path).name for path in done}
    left = {
        path: cause
        for path, cause in read_unopened(output).items()
        if path not in paths and (Path(path).name not in names or is_url(path) or Path(path).exists())
    }
    write_state(output / UNOPENED, {**left, **failed})


def report_html(output: Path, notes: Iterable[Mapping[str, Any]]) -> bytes:
    def with_parts(note: Mapping[str, Any]) -> Mapping[str, Any]:
        return {**note, "parts": machine_record(output / note["row"]["document"], note).parts}

    entries = [with_parts(note) if note["row"].get("parts") else note for note in notes]
    return index_html(output.resolve().name, entries, list(read_unopened(output).values()))


def is_table_edited(output: Path) -> bool:
    folder = OutputFolder(output)
    return (output / TABLE).is_file() and folder.has_written(TABLE) and not folder.is_ours(TABLE)


def take_table(output: Path, new_labels: bool = False) -> Corrections:
    """Save what was changed in the folder's own table. The caller holds the lock, and writes the table anew."""
    corrections = read_corrections(output, output / TABLE, read_notes(output), new_labels)
    corrections.save(output)
    write_state(output / ADDED, corrections.added)
    return corrections


def store_collection(
    output: OutputFolder, tools: Toolbox, progress: Progress, readable: Sequence[Path] | None = None
) -> None:
    """Take in the table's corrections, write all decisions that are pending, and then the table, report and index.

    They cover the workspaces of earlier runs too. A table that cannot be taken in is reported, and left as it is.
    """
    folder, table, failed = output.path, output.path / TABLE, set[Path]()

    def present() -> str | None:
        return checksum(table) if table.is_file() else None

    while True:
        seen, taken = present(), attempt(take_table, folder) if is_table_edited(folder) else None
        for workspace in (workspace for workspace in pending(folder) if workspace not in failed):
            if not progress.attempt(workspace, publish, OutputFolder(workspace), tools, progress, readable):
                failed.add(workspace)
        notes = read_notes(folder)
        content = table_csv(notes, read_state(folder / ADDED))
        if present() == seen:  # or else she has saved it again meanwhile
            break
    if isinstance(taken, Failure):
        progress.fail(
            table, Failure(f"{taken.cause}\n{TABLE} is left as it is until that is corrected, or it is removed")
        )
    else:
        OutputFolder(folder, output.overwrite or taken is not None).write(TABLE, content)
    output.write("index.html", report_html(folder, notes.values()))
    progress.attempt(folder, complete_index, folder)


def catch_up(paths: Iterable[Path], progress: Progress, exports: bool = False) -> None:
    """Write the decisions and table corrections that the results lack, of those paths that `run` has made.

    `exports` also renews exports that the review had to leave, which takes a look at every decided workspace.
    """
    for output in dict.fromkeys(filter(None, map(collection_of, paths))):
        decided = [folder for folder in workspaces(output) if (folder / DECISIONS).is_file()] if exports else []
        if decided or pending(output) or is_table_edited(output):
            try:
                with writing(output):
                    tools = Toolbox()
                    store_collection(OutputFolder(output), tools, progress)
                    for folder in decided:
                        progress.attempt(folder, publish, OutputFolder(folder), tools, progress)
            except Busy as error:
                raise Busy(f"{error}, and its results lack the newest decisions until that ends") from error


def apply_table(output: Path, table: Path, new_labels: bool = False) -> dict[str, list[Decision]]:
    """Take a table's corrections, and return them by document. During a run they are saved, and the run writes them."""
    progress, is_own = Progress(), table.resolve() == (require_collection(output) / TABLE).resolve()
    corrections = read_corrections(output, table, read_notes(output), new_labels)
    if not is_own and is_table_edited(output):  # its corrections are the older ones
        attempt(take_table, output)
        corrections = read_corrections(output, table, read_notes(output), new_labels)
    corrections.save(output)
    try:
        catch_up([output], progress)
    except Busy as error:
        progress.warn(str(error))
    progress.raise_failures()
    return corrections.decisions


def prepare_search(output: Path) -> None:
    """Bring the index up to date, as far as a run that is writing, or a read-only folder, allows."""
    if (require_collection(output) / INDEX).is_file() and not os.access(output / STATE, os.W_OK):
        return
    if pending(output):
        with suppress(Busy):
            catch_up([output], Progress())
    complete_index(output)
