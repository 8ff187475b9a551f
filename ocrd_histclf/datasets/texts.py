"""Plain lines of text from text files and from ground truth."""

from collections.abc import Iterable
from pathlib import Path

from ocrd_histclf.api import InputError
from ocrd_histclf.datasets.transcription import normalise
from ocrd_histclf.formats.layout import XML_SUFFIXES, read_layout
from ocrd_histclf.formats.text import plain_text


def find_texts(places: Iterable[Path], suffixes: tuple[str, ...] = (".txt", *XML_SUFFIXES)) -> list[Path]:
    """The given files, and the text, PAGE and ALTO files anywhere in the given folders."""
    found = []
    for place in places:
        inside = (path for path in place.rglob("[!.]*") if path.name.lower() != "mets.xml")
        files = [place] if place.is_file() else [path for path in inside if path.suffix.lower() in suffixes]
        if not files:
            raise InputError(f"{place} holds no {' or '.join(suffixes)} files")
        found += sorted(files)
    return found


def read_text(path: Path) -> list[str]:
    """The lines that are not empty, in the transcription convention."""
    is_layout = path.suffix.lower() in XML_SUFFIXES
    try:
        text = plain_text(read_layout(path, words=False)) if is_layout else path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text: {error}") from error
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}") from error
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text: it holds zero bytes")
    return [line for line in map(normalise, text.splitlines()) if line]
