"""Documents, pages and results as plain values."""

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
