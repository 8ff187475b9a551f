"""What is found on a scan before the networks run, in training and in use: its lines, and a sample of their text.

Everything comes from the default methods, so that the methods which a user chose for the text change nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from histclf_plugins.patches.letters import letter_shapes
from histclf_plugins.patches.plates import is_plate
from histclf_plugins.patches.sampling import LineGeometry, geometry_of, weight_of
from ocrd_histclf.api import Choice, LanguageIdentifier, LineEncoder, LineFinder, Tools
from ocrd_histclf.domain import Line, Page, Points, Reading, Scan

SAMPLE_LINES = 16
CLOSING_LINES = 5
"""An imprint or a colophon stands at the foot of its page."""
SAMPLE_LENGTH, LEAST_LINES = 200, 3
"""A brief reading ends after so many line thicknesses of writing."""
GOLDEN_STEP = 0.618034
AT_ONE_LOOK = Choice(parameters={"second_look": False})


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
    """The page's lines and its weight, unless `lines` are given.

    Found lines are put on whole pixels, like those of a segmented page, so that the recognizer reads them only once.
    """
    if lines is None:
        lines = [
            replace(line, id=str(k), outline=line.outline.round(), baseline=_rounded(line.baseline))
            for k, line in enumerate(tools.need(LineFinder).find_lines(scan))
        ]
    geometry = geometry_of(lines)
    weight = weight_of(geometry)
    return PageFeatures(geometry, 0.0 if 0 < weight < 1 and is_plate(scan, geometry) else weight)


def format_1_lines(tools: Tools, scan: Scan) -> list[Line]:
    """The lines that models of format 1 were trained and calibrated on."""
    found = tools.need(LineFinder, Choice(parameters={"thickness": 14.0})).find_lines(scan)
    return [replace(line, id=str(k)) for k, line in enumerate(found)]


def _rounded(points: Points | None) -> Points | None:
    return None if points is None else points.round()


def read_sample(tools: Tools, scan: Scan, found: PageFeatures, second_look: bool = True) -> PageFeatures:
    """Add what long lines spread over the page and its last lines say. A page of few lines is read whole."""
    if not found.weight:
        return found
    downward = sorted(found.lines, key=lambda line: line.centre.y)
    body, foot = _long_lines(downward), downward[-CLOSING_LINES:]
    return _read(tools, scan, found, body, downward if len(downward) <= SAMPLE_LINES else body + foot, second_look)


def read_briefly(
    tools: Tools, scan: Scan, found: PageFeatures, length: float, second_look: bool = False
) -> PageFeatures:
    """Add what long lines from all over the page say, until they have this length in line thicknesses."""
    if not found.weight:
        return found
    long = _long_lines(sorted(found.lines, key=lambda line: line.centre.y), len(found.lines))
    # Steps of the golden ratio spread the lines evenly, however few of them are taken.
    order = np.argsort(np.argsort((0.5 + np.arange(len(long)) * GOLDEN_STEP) % 1))
    count = 1 + np.searchsorted(np.cumsum([long[k].relative_length for k in order]), length)
    body = [long[k] for k in sorted(order[: max(int(count), LEAST_LINES)])]
    return _read(tools, scan, found, body, body, second_look)


def _read(
    tools: Tools,
    scan: Scan,
    found: PageFeatures,
    body: Sequence[LineGeometry],
    chosen: Sequence[LineGeometry],
    second_look: bool,
) -> PageFeatures:
    """Read the chosen lines. The features are those of the `body` among them."""
    downward = sorted(found.lines, key=lambda line: line.centre.y)
    unread = Page.of_lines("page", scan.width, scan.height, {item.line.id: item.line for item in chosen}.values())
    [page] = tools.need(LineEncoder, None if second_look else AT_ONE_LOOK).encode_lines([(scan, unread)])
    by_id = {line.id: line.reading for line in page.lines if line.reading}

    def read(lines: Sequence[LineGeometry]) -> list[tuple[LineGeometry, Reading]]:
        return [(item, by_id[item.line.id]) for item in lines if item.line.id in by_id]

    if not (sample := read(body)):
        return replace(found, confidence=0.0)
    found = described(replace(found, readings=read(downward), mirrored=page.mirrored), sample)
    return replace(found, language=tools.need(LanguageIdentifier).language_of(found.text))


def described(found: PageFeatures, sample: Sequence[tuple[LineGeometry, Reading]]) -> PageFeatures:
    """With the text and the recognizer's features of these lines."""
    lengths, readings = [line.relative_length for line, _ in sample], [reading for _, reading in sample]
    return replace(
        found,
        text="\n".join(reading.text for reading in readings),
        style=np.average(np.array([reading.features for reading in readings]), axis=0, weights=lengths),
        letters=letter_shapes(readings),
        confidence=float(np.average([reading.confidence or 0.0 for reading in readings], weights=lengths)),
    )


def _long_lines(lines: Sequence[LineGeometry], most: int = SAMPLE_LINES) -> list[LineGeometry]:
    usual = np.quantile([line.relative_length for line in lines], 0.75)
    long = [line for line in lines if line.relative_length >= 0.5 * usual]
    return [long[k] for k in np.linspace(0, len(long) - 1, min(len(long), most)).round().astype(int)]
