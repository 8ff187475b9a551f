"""Documents, pages and results as plain values."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ocrd_histclf.domain.classification import (
        City,
        Classification,
        DateEstimate,
        Evidence,
        Imprint,
        Part,
        Record,
        Verdict,
    )
    from ocrd_histclf.domain.document import Description, Document, DocumentSource, Name, PageSource, Section
    from ocrd_histclf.domain.geometry import Points
    from ocrd_histclf.domain.layout import Cell, Group, Line, Page, Provenance, Region, Stamp
    from ocrd_histclf.domain.scan import Scan
    from ocrd_histclf.domain.text import Glyph, Reading, Word

__all__ = [
    "Cell",
    "City",
    "Classification",
    "DateEstimate",
    "Description",
    "Document",
    "DocumentSource",
    "Evidence",
    "Glyph",
    "Group",
    "Imprint",
    "Line",
    "Name",
    "Page",
    "PageSource",
    "Part",
    "Points",
    "Provenance",
    "Reading",
    "Record",
    "Region",
    "Scan",
    "Section",
    "Stamp",
    "Verdict",
    "Word",
]


def _imported(name: str) -> Any:
    """On first use, so that `domain.letters` can be had without NumPy and OpenCV."""
    for module in ("classification", "geometry", "text", "layout", "scan", "document") if name in __all__ else ():
        if name in (found := vars(import_module(f"{__name__}.{module}"))):
            return globals().setdefault(name, found[name])
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


if not TYPE_CHECKING:  # or else mypy would accept any name
    __getattr__ = _imported
