"""Writing files so that a crash leaves the old one or the new one, and telling their contents apart."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import Any
from uuid import uuid4

from ocrd_histclf.api import InputError

Content = bytes | str | Iterable[bytes | str]

STATE = ".histclf"
"""The folder in which we keep notes on an output folder."""
ROW = Path(STATE, "row.json")
"""A workspace's note on its document, by which it is known as one of `run`."""
DIGITS = 24


def as_bytes(content: Content) -> Iterator[bytes]:
    for piece in [content] if isinstance(content, bytes | str) else content:
        yield piece.encode() if isinstance(piece, str) else piece


@contextmanager
def staged(path: Path, content: Content, durable: bool = True) -> Iterator[tuple[Path, str]]:
    """A hidden file with the content beside `path`, and its checksum. It is removed unless it was renamed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial, hashed = path.with_name(f".{uuid4().hex}.partial"), hashlib.sha256()
    try:
        with partial.open("wb") as file:
            for data in as_bytes(content):
                file.write(data)
                hashed.update(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        yield partial, hashed.hexdigest()[:DIGITS]
    finally:
        partial.unlink(missing_ok=True)


def write_atomically(path: Path, content: Content, durable: bool = True) -> None:
    """Without `durable`, a power cut may leave the file empty."""
    with staged(path, content, durable) as (partial, _):
        partial.replace(path)


def read_state(path: Path) -> dict[str, Any]:
    """A note from an earlier call; empty if there is none."""
    try:
        return dict(json.loads(path.read_bytes()))
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return {}


def write_state(path: Path, state: dict[str, Any], durable: bool = True) -> None:
    write_atomically(path, json.dumps(state), durable)


def digest(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:DIGITS]


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:DIGITS]


def file_version(path: Path) -> list[int]:
    """Changes when the file is written, moved or exchanged for another."""
    status = path.stat()
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]


def input_checksum(path: Path) -> str:
    """As `checksum`, but a file of many pages is read only once."""
    return _checksum_of_version(path, *file_version(path))


@lru_cache(256)
def _checksum_of_version(path: Path, *version: int) -> str:
    return checksum(path)


def inside(folder: Path, path: Path) -> Path:
    """The path. Raises `InputError` if a link or `..` leads out of the folder."""
    if not path.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"{path} leads out of {folder}, and is not followed")
    return path


def numbered(name: str) -> Iterator[str]:
    """name, name_2, name_3 and so on."""
    yield name
    yield from (f"{name}_{number}" for number in count(2))
