"""The folder of fetched files: a subfolder for each source, whose time of change is that of its last use."""

import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

from ocrd_histclf.remote import Download
from ocrd_histclf.runtime.files import DIGITS, digest

KINDS = ("documents", "images", "layouts")
IN_USE = 2 * 24 * 3600
"""Seconds after its last use for which a running command may still need a file."""
PRUNE_EVERY = 3600


def cache_folder(limits: Download, kind: str, source: object) -> Path:
    assert kind in KINDS
    return limits.cache / kind / digest(source)


def mark_used(file: Path) -> None:
    """Not on the file itself, whose times tell `run` whether it has changed."""
    with suppress(OSError):
        os.utime(file.parent)


def prune(limits: Download) -> None:
    """Delete what was used least recently, until the cache has its size. Other files in its folder do not count."""
    stamp, now, entries = limits.cache / "pruned", time.time(), []
    with suppress(OSError):
        if stamp.exists() and now - stamp.stat().st_mtime < PRUNE_EVERY:
            return
        stamp.touch()
    for folder in (folder for kind in KINDS for folder in (limits.cache / kind).glob("[0-9a-f]" * DIGITS)):
        with suppress(OSError):  # another command may be pruning too
            entries.append((folder.stat().st_mtime, sum(file.stat().st_size for file in folder.iterdir()), folder))
    excess = sum(size for _, size, _ in entries) - limits.gigabytes * 1e9
    for used, size, folder in sorted(entries):
        if excess <= 0 or now - used < IN_USE:
            return
        shutil.rmtree(folder, ignore_errors=True)
        excess -= size
