"""What a method can do besides its stage's call. It lists these in `provides`; others list them in `needs`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol, runtime_checkable

import numpy as np

from ocrd_histclf.domain import Imprint, Line, Page, Region, Scan


@runtime_checkable
class LineFinder(Protocol):
    def find_lines(self, scan: Scan) -> Sequence[Line]:
        """The level lines of the main text, quickly: in no order, without ids, and not clipped to the scan."""


@runtime_checkable
class LineEncoder(Protocol):
    """A recognizer whose features other models are fitted to. It always uses one model for that, whatever the page."""

    @property
    def identity(self) -> str:
        """It changes whenever that model's features do."""

    def encode_lines(self, pages: Sequence[tuple[Scan, Page]]) -> list[Page]:
        """As `recognize`, with `features` and `symbols` in each reading, even on a page that is unreadable."""


@runtime_checkable
class PageReader(Protocol):
    """A recognizer that finds its own lines. It needs no segmenter, and is given one's lines only if one is chosen."""

    def read_page(self, scan: Scan) -> tuple[Region, ...]:
        """Regions in reading order, with lines that have readings."""


@runtime_checkable
class LanguageIdentifier(Protocol):
    def language_of(self, text: str) -> str | None:
        """The language in ISO 639-2/B, or None in doubt."""


@runtime_checkable
class LabelLister(Protocol):
    def known_labels(self) -> Mapping[str, Sequence[str]]:
        """The labels that a classifier can give, by task. Loads no network."""


@runtime_checkable
class Embedder(Protocol):
    def embed(self, pages: Sequence[tuple[Scan, Page]]) -> np.ndarray:
        """One row for each page. Pages that look alike have rows that are close."""


@runtime_checkable
class TrainedEmbedder(Embedder, Protocol):
    @property
    def model_path(self) -> Path:
        """The model's folder. A model that is trained on the embeddings keeps a copy of it."""


@runtime_checkable
class Explainer(Protocol):
    def explain(self, scan: Scan, page: Page) -> np.ndarray:
        """An RGB picture of what decided the page's labels."""


@runtime_checkable
class ImprintFinder(Protocol):
    def find_imprint(self, scan: Scan, page: Page) -> Imprint | None:
        """What the page states of its document, at less cost than examining it."""
