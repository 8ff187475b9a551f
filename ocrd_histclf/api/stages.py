"""One small Protocol for each stage. Stages take and return plain values, in the pixels of the scan they get."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Protocol, runtime_checkable

import numpy as np

from ocrd_histclf.domain import Document, Evidence, Page, Record, Region, Scan, Stamp

STAGES = ("binarize", "deskew", "segment", "layout", "stamps", "recognize", "correct", "classify")
EXPORT = "export"
"""Exporters are registered like the methods of a stage, but a plan may have any number of them."""


@runtime_checkable
class Binarizer(Protocol):
    def binarize(self, scan: Scan) -> np.ndarray:
        """A boolean array of the scan's size, true for ink."""


@runtime_checkable
class Deskewer(Protocol):
    def deskew(self, scan: Scan) -> float:
        """The clockwise turn in degrees, above -180 and up to 180, that puts the page upright."""


@runtime_checkable
class Segmenter(Protocol):
    """It gets a levelled scan, unless it has a `tolerated_skew` in degrees and the page's skew is less."""

    def segment(self, scan: Scan, regions: Sequence[Region] = ()) -> tuple[Region, ...]:
        """Regions with their lines, in reading order. Given `regions`, those same ones with the lines inside them."""


@runtime_checkable
class LayoutAnalyser(Protocol):
    def analyse_layout(self, scan: Scan, page: Page) -> Page:
        """The page with its lines grouped into typed regions, in reading order.

        If any line has a reading, even an empty one, all lines must stay as they are. Otherwise they may be joined,
        cut or added, and are read afterwards.
        """


@runtime_checkable
class StampFinder(Protocol):
    def find_stamps(self, scan: Scan) -> tuple[Stamp, ...]:
        """The stamps on the page."""


@runtime_checkable
class Recognizer(Protocol):
    def recognize(self, pages: Sequence[tuple[Scan, Page]]) -> list[Page]:
        """The pages with a reading for each line. A line that cannot be read is named in the page's warnings."""


@runtime_checkable
class Corrector(Protocol):
    def correct(self, pages: Sequence[Page], context: Sequence[str] = ()) -> list[Page]:
        """Pages of one document with their language, and with `Line.original` set where the text changed.

        `context` is the uncorrected text of other pages of the document, as evidence of its language and its words.
        """


@runtime_checkable
class Classifier(Protocol):
    def examine(self, pages: Sequence[tuple[Scan, Page]]) -> list[Evidence]:
        """Each page's evidence. A page may have lines, which then get their fonts, but needs none."""

    def conclude(self, name: str, evidence: Mapping[str, Evidence]) -> Record:
        """A document's record from its pages' evidence, by page id and in order. Loads no network."""


@runtime_checkable
class PageExporter(Protocol):
    """Writes one file for each page, called `<page><suffix>`."""

    suffix: str
    media_type: str

    def export_page(self, page: Page) -> bytes:
        """The file's content."""


@runtime_checkable
class DocumentExporter(Protocol):
    """Writes one file for each document, called `<document><suffix>`."""

    suffix: str
    media_type: str

    def export_document(self, document: Document) -> Iterable[bytes]:
        """The file's content, in pieces."""


@runtime_checkable
class FolderExporter(Protocol):
    """Writes several files for each document, into a folder that is ready to be served."""

    main_file: str
    """The name of the file that links to the others, such as `manifest.json`."""
    media_type: str
    """Of that file."""

    def export_folder(self, document: Document, location: str) -> Iterable[tuple[str, bytes | Iterable[bytes]]]:
        """Each file's name within the folder, and its content. The main file comes last.

        `location` is the folder's URL relative to the output folder's: empty, or quoted and ending in a slash.
        """


Exporter = PageExporter | DocumentExporter | FolderExporter

PROTOCOLS: Mapping[str, type] = {
    "binarize": Binarizer,
    "deskew": Deskewer,
    "segment": Segmenter,
    "layout": LayoutAnalyser,
    "stamps": StampFinder,
    "recognize": Recognizer,
    "correct": Corrector,
    "classify": Classifier,
}
"""What every method of a stage provides."""
