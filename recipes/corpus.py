"""The corpus's tables and git clones, for the other recipes."""

import csv
import io
import subprocess
import tarfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def write_rows(path: Path, rows: Sequence[Mapping[str, object]]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def git(clones: Path, repository: str, *arguments: str) -> bytes:
    """What git prints in the clone of `owner/name`, which lies in `clones` as owner+name."""
    head = min((clones / repository.replace("/", "+")).glob("**/HEAD"))
    return subprocess.check_output(["git", f"--git-dir={head.parent}", *arguments])


def linesets(corpus: Path) -> Iterator[dict[str, str]]:
    """The rows of `linesets.csv`, each with its `number` and its repository's `commit`."""
    commits = {source["repo"]: source["commit"] for source in read_rows(corpus / "sources.csv")}
    for number, row in enumerate(read_rows(corpus / "linesets.csv")):
        yield row | {"number": f"{number:03}", "commit": commits[row["repo"]]}


def lineset_files(clones: Path, lineset: Mapping[str, str], pattern: str = "*") -> dict[str, bytes]:
    """The contents of a line set's files, by name."""
    packed = git(clones, lineset["repo"], "archive", lineset["commit"], f":(glob){lineset['folder']}/{pattern}")
    with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
        return {Path(entry.name).name: file.read() for entry in archive if (file := archive.extractfile(entry))}
