"""Errors whose message is meant for the user."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class HistclfError(Exception):
    """Commands print these without a traceback."""


class InputError(HistclfError):
    """A file or a setting cannot be used."""


class OnlyUrls(InputError):
    """A local document's images are on a server."""


class ModelError(HistclfError):
    """A model is missing, damaged or made for something else."""


class PluginError(HistclfError):
    """A method is unknown, registered twice or cannot be loaded."""


@contextmanager
def about(path: Path) -> Iterator[None]:
    """Name the file in the errors that its content causes."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
