"""What the XML formats share: parsing, point lists, ids and text that XML can hold."""

import math
import re
import unicodedata
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path
from typing import TypeAlias

import numpy as np
from lxml import etree

from ocrd_histclf import SOFTWARE
from ocrd_histclf.api import InputError
from ocrd_histclf.domain import Points

Element: TypeAlias = etree._Element

VERSION = version(SOFTWARE)
NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?")
ONLY_NUMBERS = bytes(byte if byte in b"0123456789.+-eE" else ord(" ") for byte in range(256))
ID = re.compile(r"[A-Za-z_][A-Za-z0-9_.-]*")
"""Only ASCII counts, because the editions of XML disagree on other letters."""
FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def parse(source: Path | bytes, keep_spaces: bool = False) -> Element:
    """The root element. Nothing outside the file is loaded, whatever the file refers to."""
    name = "the XML" if isinstance(source, bytes) else source
    try:
        content = source if isinstance(source, bytes) else Path(source).read_bytes()
        return etree.fromstring(
            content, etree.XMLParser(resolve_entities="internal", remove_blank_text=not keep_spaces)
        )
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror}") from error
    except etree.XMLSyntaxError as error:
        raise InputError(f"{name} is not well-formed XML: {error.msg}") from error


def serialise(element: Element) -> bytes:
    """The whole file that the element belongs to."""
    return etree.tostring(element.getroottree(), encoding="UTF-8", xml_declaration=True, pretty_print=True)


def local_name(element: Element) -> str:
    """The tag without its namespace; empty for a comment."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def legal(text: str) -> str:
    """The text without the control characters that XML forbids."""
    return text if text.isprintable() else FORBIDDEN.sub("\ufffd", text)


def add(parent: Element, name: str, text: str | None = None, /, **attributes: object) -> Element:
    """Append a child in the parent's namespace. Attributes that are None are left out."""
    namespace, brace, _ = parent.tag.rpartition("}")
    values = {key: str(value) for key, value in attributes.items() if value is not None}
    if not "".join(values.values()).isprintable():
        values = {key: legal(value) for key, value in values.items()}
    child = etree.SubElement(parent, namespace + brace + name, values or None)
    if text is not None:
        child.text = legal(text)
    return child


def remove(elements: Iterable[Element]) -> None:
    for element in list(elements):
        element.getparent().remove(element)


def number(text: str | None) -> float | None:
    found = NUMBER.search(text) if text else None
    return float(found[0]) if found else None


def score(confidence: float | None) -> float | None:
    """A confidence as the schemas allow it."""
    return None if confidence is None or math.isnan(confidence) else round(min(max(float(confidence), 0), 1), 4)


def read_points(text: str | None) -> Points:
    """With any marks between the numbers. A damaged list has no points."""
    try:
        numbers = np.fromstring((text or "").encode().translate(ONLY_NUMBERS).strip(), np.float32, sep=" ")
    except ValueError:
        return np.zeros((0, 2), np.float32)
    return (numbers[:-1] if len(numbers) % 2 else numbers).reshape(-1, 2)


def whole_points(points: Points) -> np.ndarray:
    """Whole numbers that are not negative, and at least the two points that PAGE demands."""
    whole = np.maximum(np.rint(points), 0).astype(int)
    return whole if len(whole) > 1 else np.resize(whole, (2, 2))


def write_points(points: Points) -> str:
    whole = whole_points(points)
    return ("%d,%d " * len(whole) % tuple(whole.ravel().tolist()))[:-1]


def tidy(text: str | None) -> str:
    """Text as readings hold it: NFC, with single spaces and none at the ends."""
    return " ".join(unicodedata.normalize("NFC", text or "").split())


class Ids:
    """Hands out XML ids that are valid and unique. A name that is both already is kept."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self.taken = set(taken)
        self._repeats: dict[str, int] = {}

    def __call__(self, name: str, prefix: str = "id_") -> str:
        if not ID.fullmatch(stem := name):
            stem = re.sub(r"[^A-Za-z0-9_.-]+", "_", _unaccented(name))
            stem = stem if ID.fullmatch(stem) else prefix + stem
        chosen = stem
        while chosen in self.taken:
            self._repeats[stem] = self._repeats.get(stem, 1) + 1
            chosen = f"{stem}_{self._repeats[stem]}"
        self.taken.add(chosen)
        return chosen


def _unaccented(name: str) -> str:
    return "".join(char for char in unicodedata.normalize("NFKD", name) if not unicodedata.combining(char))
