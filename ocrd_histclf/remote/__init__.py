"""Documents on web servers: IIIF manifests and METS files. Nothing else in the package opens a URL."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from ocrd_histclf import SOFTWARE
from ocrd_histclf.api import InputError


class Unavailable(InputError):
    """The server may deliver the file at another time."""


def _user_cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", SOFTWARE, "downloads")


@dataclass(frozen=True)
class Download:
    """Permits downloads, within these limits."""

    cache: Path = field(default_factory=_user_cache)
    gigabytes: float = 5
    """Of the cache, unless more was used in the last two days."""
    connections: int = 4
    """Open at one time."""
    megabytes: float = 500
    """Of one file. A manifest, a METS file or a layout may have 64 at most."""
    seconds: float = 300
    """For one file, with all attempts and the waits between them."""
    attempts: int = 4

    def __post_init__(self) -> None:
        for name in ("gigabytes", "connections", "megabytes", "seconds", "attempts"):
            if not 0 < getattr(self, name) < 1e6:
                raise InputError(f"the download setting {name} must be above 0 and below a million")
        object.__setattr__(self, "cache", Path(self.cache).expanduser().absolute())


def is_url(source: object) -> bool:
    """A `Path` never is one."""
    return isinstance(source, str) and bool(re.match(r"https?://", source, re.IGNORECASE))


def as_source(source: Path | str) -> Path | str:
    """A URL as it is, and anything else as a `Path`."""
    return source if is_url(source) else Path(source)


def identity(source: Path | str) -> Path | str:
    """The same for two names of one document."""
    return source if is_url(source) else Path(source).resolve()
