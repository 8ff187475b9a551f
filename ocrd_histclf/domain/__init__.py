"""Documents, pages and results as plain values."""

from ocrd_histclf.domain.classification import Classification, DateEstimate, Evidence, Part, Record, Verdict
from ocrd_histclf.domain.document import Document, PageSource
from ocrd_histclf.domain.geometry import Points
from ocrd_histclf.domain.layout import Line, Page, Region, Stamp
from ocrd_histclf.domain.scan import Scan
from ocrd_histclf.domain.text import Glyph, Reading, Word

__all__ = [
    "Classification",
    "DateEstimate",
    "Document",
    "Evidence",
    "Glyph",
    "Line",
    "Page",
    "PageSource",
    "Part",
    "Points",
    "Reading",
    "Record",
    "Region",
    "Scan",
    "Stamp",
    "Verdict",
    "Word",
]
