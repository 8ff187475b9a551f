"""The first look at a page, the same in training and in use: its lines, and what a sample of them says."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from histclf_plugins.patches.imprint import find_imprint
from histclf_plugins.patches.letters import letter_shapes
from histclf_plugins.patches.plates import is_plate
from histclf_plugins.patches.spots import Run, runs_of, weight_of
from ocrd_histclf.domain import Page, Reading, Scan
from ocrd_histclf.domain.letters import FOREIGN

LEGIBLE = 0.3
"""The least confidence of the recognizer on a page in a writing system that it knows."""
SAMPLE_LINES = 16
CLOSING_LINES = 5
"""An imprint or a colophon stands at the foot of its page."""


@dataclass(frozen=True)
class Sight:
    runs: list[Run]
    weight: float
    text: str = ""
    features: np.ndarray | None = None
    """The recognizer's view of the writing."""
    reader: str = ""
    confidence: float = 1.0
    imprint: dict[str, Any] | None = None
    letters: np.ndarray | None = None
    language: str | None = None

    @property
    def is_legible(self) -> bool:
        """A scrap of writing has to read better than a page, since it may be a shelf mark or a pen trial."""
        if self.weight >= 0.3:
            return self.confidence >= LEGIBLE
        return self.confidence >= 0.5 and self.text.count(FOREIGN) <= len(self.text) / 4


def look(stage: Callable[[str], Any], pages: Sequence[tuple[Scan, Page]], read: bool) -> list[Sight]:
    sights = []
    for scan, page in pages:
        lines = page.lines or [replace(line, id=str(k)) for k, line in enumerate(stage("segment").find_lines(scan))]
        runs = runs_of(lines)
        weight = weight_of(runs)
        sights.append(Sight(runs, 0.0 if 0 < weight < 1 and is_plate(scan, runs) else weight))
    if not read:
        return sights
    samples = [_sample(sight.runs) if sight.weight else ([], []) for sight in sights]
    readings = _read(stage, pages, [body + foot for body, foot in samples])
    return [
        _with_text(stage, sight, body, foot, found) if body else sight
        for sight, (body, foot), found in zip(sights, samples, readings, strict=True)
    ]


def _sample(runs: list[Run]) -> tuple[list[Run], list[Run]]:
    """Long lines spread over the page, and its last lines."""
    downward = sorted(runs, key=lambda run: run.middle.y)
    longest = np.quantile([run.amount for run in runs], 0.75)
    long = [run for run in downward if run.amount >= 0.5 * longest]
    chosen = np.linspace(0, len(long) - 1, min(len(long), SAMPLE_LINES)).round().astype(int)
    return [long[k] for k in chosen], downward[-CLOSING_LINES:]


def _read(
    stage: Callable[[str], Any], pages: Sequence[tuple[Scan, Page]], samples: list[list[Run]]
) -> list[dict[str, Reading]]:
    """Readings by line id. Those of our own recognizer are kept; other engines spell differently."""
    readings: list[dict[str, Reading]] = [{} for _ in pages]
    unread = {}
    for index, ((scan, page), sample) in enumerate(zip(pages, samples, strict=True)):
        lines = {run.line.id: run.line for run in sample}
        for line in lines.values():
            if (reading := line.original or line.reading) and reading.features is not None:
                readings[index][line.id] = reading
        if todo := [line for line in lines.values() if line.id not in readings[index]]:
            unread[index] = scan, Page.of_lines(page.id, scan.width, scan.height, todo)
    if unread:
        for index, page in zip(unread, stage("recognize").recognize(list(unread.values())), strict=True):
            readings[index] |= {line.id: line.reading for line in page.lines if line.reading}
    return readings


def _with_text(
    stage: Callable[[str], Any], sight: Sight, body: list[Run], foot: list[Run], readings: dict[str, Reading]
) -> Sight:
    read = [(run.amount, readings[run.line.id]) for run in body if run.line.id in readings]
    seen = [(amount, reading) for amount, reading in read if reading.features is not None]
    if not seen:
        return replace(sight, confidence=0.0)
    amounts, text = [amount for amount, _ in seen], "\n".join(reading.text for _, reading in read)
    return replace(
        sight,
        text=text,
        language=stage("correct").language_of(text),
        letters=letter_shapes([reading for _, reading in seen]),
        features=np.average(np.array([reading.features for _, reading in seen]), axis=0, weights=amounts),
        reader=seen[0][1].model,
        confidence=float(np.average([reading.confidence or 0.0 for _, reading in seen], weights=amounts)),
        imprint=find_imprint(sight.runs, [(run, readings[run.line.id]) for run in foot if run.line.id in readings]),
    )
