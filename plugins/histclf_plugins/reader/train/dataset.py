"""The settings of training, and ground truth as straightened line images with their symbols."""

import logging
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import Annotated, Any, Literal

import cv2
import numpy as np
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from ocrd_histclf.api import InputError, TrainingRun
from ocrd_histclf.datasets.ground_truth import Truth, find_transcribed, read_transcribed
from ocrd_histclf.datasets.transcription import has_gap, normalise, symbols
from ocrd_histclf.domain.letters import FOREIGN
from ocrd_histclf.kits.line_images import centre_line_of, straighten
from ocrd_histclf.training.data import read_pages
from ocrd_histclf.training.settings import Listed, Named

log = logging.getLogger(__name__)
MARGIN = 6
"""Rows kept above and below a line, for augmentation to shift into view."""
LEAST_COLUMNS_A_SYMBOL = 4.5


@dataclass(frozen=True)
class Settings:
    architecture: str | dict[str, Any] | None = None
    """A shipped description's name, a YAML file or the description itself. Not with `--from`."""
    columns: Annotated[int, Field(ge=256)] = 4096
    """The width of all rows of a batch together. A line has about 500 columns."""
    row_width: Annotated[int, Field(ge=256, multiple_of=8)] = 2048
    """Lines are laid end to end in rows of this width."""
    rate: PositiveFloat | None = None
    """By default 0.002 from scratch, and 0.001 with `--from`."""
    optimizer: str = "muon"
    weight_decay: NonNegativeFloat = 0.05
    hands: Literal["auto", "always", "never"] = "auto"
    """Whether `--from default` takes the shipped model for handwriting. `auto` does if the lines suit it."""
    frozen: NonNegativeInt = 0
    """With `--from`, so many of the first layers stay as they are, which saves time."""
    augmentation: Annotated[float, Field(ge=0, le=2)] = 1.0
    shares: Annotated[Mapping[str, PositiveFloat], Named] = field(default_factory=dict)
    """Weights of the `group` values in documents.csv, or else of the data folders by name."""
    least_count: PositiveInt = 1
    """Lines with a character that is rarer than this are left out."""
    foreign: Annotated[tuple[str, ...], Listed] = ()
    """Writing systems to be noticed but not read, by the first word of their letters' Unicode names."""
    long_s_before: int = 0
    """In documents older than this year whose transcription has no long s, an s may be either."""


@dataclass(frozen=True, eq=False)
class Sample:
    columns: np.ndarray
    """The line image on its side: (width, height + 2 * MARGIN)."""
    text: str
    document: str
    group: str
    year: int | None = None
    either_s: bool = False
    """The transcriber wrote s for the long s too."""

    @property
    def image(self) -> np.ndarray:
        return self.columns.T[MARGIN:-MARGIN]


def load_lines(height: int, settings: Settings, run: TrainingRun, folders: Sequence[Path]) -> list[Sample]:
    truths = [(truth, truth.group or folder.name) for folder in folders for truth in find_transcribed(folder)]
    pages = read_pages(partial(cut_page, height, settings.foreign), truths, run.jobs, run.leave_out)
    samples = [sample for page, _ in pages for sample in page]
    if skipped := sum(count for _, count in pages):
        log.info(
            "left out %d lines whose text has gaps, runs from right to left, or is too long for the outline", skipped
        )
    if not samples:
        raise InputError(f"{', '.join(map(str, folders))}: no line has both a usable outline and text")
    with_long_s = {sample.document for sample in samples if "ſ" in sample.text}
    return [
        replace(sample, either_s=True)
        if sample.year and sample.year < settings.long_s_before and sample.document not in with_long_s
        else sample
        for sample in samples
    ]


def cut_page(height: int, foreign: tuple[str, ...], item: tuple[Truth, str]) -> tuple[list[Sample], int]:
    """A page's usable lines, and the number of its other transcribed lines."""
    truth, group = item
    scan, page = read_transcribed(truth)
    year = int(truth.row["not_before"]) if truth.row.get("not_before", "").isdigit() else None
    transcribed = [(line, line.reading.text) for line in page.lines if line.reading and line.reading.text.strip()]
    samples = []
    for line, written in transcribed:
        text = "".join(_marked(symbol, foreign) for symbol in symbols(normalise(written)))
        if any(unicodedata.bidirectional(symbol) in ("R", "AL") for symbol in text):
            continue
        try:
            image = straighten(scan, centre_line_of(line, page.orientation), height, MARGIN)
        except InputError:
            continue
        if text and not has_gap(written) and image.shape[1] >= LEAST_COLUMNS_A_SYMBOL * len(text):
            samples.append(Sample(cv2.transpose(image), text, truth.document, group, year))
    return samples, len(transcribed) - len(samples)


@cache
def _marked(symbol: str, foreign: tuple[str, ...]) -> str:
    if not unicodedata.name(symbol, "").startswith(tuple(name.upper() for name in foreign)):
        return symbol
    return FOREIGN if unicodedata.category(symbol)[0] != "M" else ""


def choose_alphabet(samples: Sequence[Sample], known: Sequence[str], least_count: int) -> list[str]:
    """The blank, the known symbols in their order, then the new ones."""
    counts = Counter("".join(sample.text for sample in samples))
    common = sorted(symbol for symbol, count in counts.items() if count >= least_count)
    return list(dict.fromkeys(["", *known, " ", *common]))
