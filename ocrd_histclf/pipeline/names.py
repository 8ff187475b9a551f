"""File names that stay apart on any file system."""

import unicodedata
from collections.abc import Iterator
from itertools import count


def folded(name: str) -> str:
    """The same for two names that macOS or Windows would take for one."""
    return unicodedata.normalize("NFC", name).casefold()


def numbered(name: str) -> Iterator[str]:
    """name, name_2, name_3 and so on."""
    yield name
    yield from (f"{name}_{number}" for number in count(2))
