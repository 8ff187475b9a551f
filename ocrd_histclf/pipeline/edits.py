"""A file that someone else wrote or changed holds their work, so no result replaces it."""

from collections.abc import Collection, Iterable
from hashlib import sha256
from pathlib import Path

from ocrd_histclf import SOFTWARE
from ocrd_histclf.api import InputError
from ocrd_histclf.pipeline.names import numbered
from ocrd_histclf.pipeline.progress import Progress
from ocrd_histclf.pipeline.workspace import STATE, read_state, write_state
from ocrd_histclf.runtime.files import write_atomically


def is_ours(path: Path) -> bool:
    """Whether there is an XML or PNG file with our signature."""
    return path.is_file() and SOFTWARE.encode() in path.read_bytes()


def refuse_foreign(targets: Iterable[Path]) -> None:
    for path in filter(Path.is_file, targets):
        if path.stat().st_size and not is_ours(path):
            raise InputError(f"a result would overwrite {path}, which histclf did not write: choose another folder")


def checksum(content: bytes) -> str:
    return sha256(content).hexdigest()[:24]


def spare(path: Path, ours: Collection[str], progress: Progress) -> None:
    """Rename the file to `<stem>-edited`, unless its checksum is one of `ours`."""
    if path.is_file() and checksum(path.read_bytes()) not in ours:
        aside = next(other for stem in numbered(f"{path.stem}-edited") if not (other := path.with_stem(stem)).exists())
        path.rename(aside)
        progress.warn(f"{path} may hold someone's work: it is kept as {aside.name}")


def replace_ours(path: Path, content: bytes | None, progress: Progress) -> None:
    """Write the file, or remove it. The old and the new content both count as ours until that is done."""
    note = path.parent / STATE / f"{path.name}.json"
    new = [] if content is None else [checksum(content)]
    ours = [*read_state(note).get("ours", ()), *new]
    spare(path, ours, progress)
    write_state(note, {"ours": ours})
    if content is None:
        path.unlink(missing_ok=True)
    else:
        write_atomically(path, content)
    write_state(note, {"ours": new})
