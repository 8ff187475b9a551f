"""Keeps a recognizer's alternatives in PAGE, so that a corrector in another process can weigh them."""

import json
import zlib
from base64 import b64decode, b64encode
from dataclasses import replace

import numpy as np
from imagecodecs import zlibng_encode

from ocrd_histclf.api import InputError
from ocrd_histclf.domain import Line, Page
from ocrd_histclf.domain.text import Lattice
from ocrd_histclf.formats.page.schema import PC
from ocrd_histclf.formats.page.tree import get_labels, put_labels
from ocrd_histclf.formats.xml import Element

TOPIC = "alternatives"
FAINTEST = 0.001
"""A symbol that is less likely is stored as impossible, which makes most frames alike and so small."""


def put_lattices(tree: Element, page: Page) -> None:
    """Replace all stored alternatives by those of the page's readings."""
    readings = {line.id: line.reading for line in page.lines if line.reading}
    alphabet = next((reading.lattice.alphabet for reading in readings.values() if reading.lattice), None)
    put_labels(tree, TOPIC, {"alphabet": alphabet and json.dumps(alphabet)})
    for element in tree.iter(PC + "TextLine"):
        reading, values = readings.get(element.get("id")), {}
        if reading and reading.lattice and reading.lattice.alphabet == alphabet:
            values = {"text": reading.text, "best": reading.lattice.symbols.shape[1], "frames": _pack(reading.lattice)}
        put_labels(element, TOPIC, values)


def with_lattices(tree: Element, page: Page) -> Page:
    """The page with the stored alternatives of each line whose text has not been edited since."""
    if not (alphabet := get_labels(tree, TOPIC).get("alphabet")):
        return page
    stored = {element.get("id"): get_labels(element, TOPIC) for element in tree.iter(PC + "TextLine")}
    changed: dict[str, Line] = {}
    try:
        symbols = tuple(json.loads(alphabet))
        for line in page.lines:
            if line.reading and (labels := stored[line.id]).get("text") == line.reading.text:
                lattice = _unpack(labels["frames"], int(labels["best"]), symbols)
                changed[line.id] = replace(line, reading=replace(line.reading, lattice=lattice))
    except (ValueError, KeyError, zlib.error) as error:
        raise InputError(f"the recognizer's alternatives are damaged: {error}") from error
    return page.with_lines(changed)


def _pack(lattice: Lattice) -> str:
    likely = lattice.probabilities >= FAINTEST
    planes = np.stack([lattice.symbols * likely, np.rint(lattice.probabilities.astype(float) * likely * 65535)])
    return b64encode(zlibng_encode(planes.astype("<u2").tobytes(), level=1)).decode()


def _unpack(text: str, best: int, alphabet: tuple[str, ...]) -> Lattice:
    symbols, probabilities = np.frombuffer(zlib.decompress(b64decode(text)), "<u2").reshape(2, -1, best)
    return Lattice(alphabet, symbols.astype(np.int32), probabilities / np.float32(65535))
