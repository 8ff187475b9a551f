"""What is found on a scan before the networks run, in training and in use: its lines, and a sample of their text.

Everything comes from the default methods, so that the methods which a user chose for the text change nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from histclf_plugins.patches.letters import letter_shapes
from histclf_plugins.patches.plates import is_plate
from histclf_plugins.patches.sampling import LineGeometry, geometry_of, weight_of
from ocrd_histclf.api import LanguageIdentifier, LineEncoder, LineFinder, Tools
from ocrd_histclf.domain import Line, Page, Reading, Scan

SAMPLE_LINES = 16
CLOSING_LINES = 5
"""An imprint or a colophon stands at the foot of its page."""


@dataclass(frozen=True)
class PageFeatures:
    lines: list[LineGeometry]
    weight: float
    readings: Sequence[tuple[LineGeometry, Reading]] = ()
    """Of all lines that were read, from the top down."""
    text: str = ""
    """Of the long lines among them. So are the fields below."""
    style: np.ndarray | None = None
    """The mean of the recognizer's features."""
    letters: np.ndarray | None = None
    confidence: float = 1.0
    language: str | None = None
    mirrored: bool = False


def find_writing(tools: Tools, scan: Scan, lines: Sequence[Line] | None = None) -> PageFeatures:
    """The page's lines and its weight. Only a trainer gives `lines`, from ground truth."""
    if lines is None:
        lines = [replace(line, id=str(k)) for k, line in enumerate(tools.need(LineFinder).find_lines(scan))]
    geometry = geometry_of(lines)
    weight = weight_of(geometry)
    return PageFeatures(geometry, 0.0 if 0 < weight < 1 and is_plate(scan, geometry) else weight)


def read_sample(tools: Tools, scan: Scan, found: PageFeatures) -> PageFeatures:
    """Add what long lines spread over the page and its last lines say. A page of few lines is read whole."""
    if not found.weight:
        return found
    downward = sorted(found.lines, key=lambda line: line.centre.y)
    body, foot = _long_lines(downward), downward[-CLOSING_LINES:]
    chosen = {item.line.id: item.line for item in (downward if len(downward) <= SAMPLE_LINES else body + foot)}
    unread = Page.of_lines("page", scan.width, scan.height, chosen.values())
    [page] = tools.need(LineEncoder).encode_lines([(scan, unread)])
    by_id = {line.id: line.reading for line in page.lines if line.reading}

    def read(lines: Sequence[LineGeometry]) -> list[tuple[LineGeometry, Reading]]:
        return [(item, by_id[item.line.id]) for item in lines if item.line.id in by_id]

    if not (sample := read(body)):
        return replace(found, confidence=0.0)
    lengths, readings = [line.relative_length for line, _ in sample], [reading for _, reading in sample]
    text = "\n".join(reading.text for reading in readings)
    return replace(
        found,
        readings=read(downward),
        text=text,
        style=np.average(np.array([reading.features for reading in readings]), axis=0, weights=lengths),
        letters=letter_shapes(readings),
        confidence=float(np.average([reading.confidence or 0.0 for reading in readings], weights=lengths)),
        language=tools.need(LanguageIdentifier).language_of(text),
        mirrored=page.mirrored,
    )


def _long_lines(lines: Sequence[LineGeometry]) -> list[LineGeometry]:
    usual = np.quantile([line.relative_length for line in lines], 0.75)
    long = [line for line in lines if line.relative_length >= 0.5 * usual]
    return [long[k] for k in np.linspace(0, len(long) - 1, min(len(long), SAMPLE_LINES)).round().astype(int)]
