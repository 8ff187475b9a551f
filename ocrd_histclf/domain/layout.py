"""A page and what stages find on it. Coordinates are pixels of the page's image."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from ocrd_histclf.domain.classification import Classification, Evidence
from ocrd_histclf.domain.geometry import Points, rectangle
from ocrd_histclf.domain.text import Reading, Word

UNKNOWN_STAMP = "unknown"


@dataclass(frozen=True, eq=False)
class Line:
    id: str
    outline: Points
    baseline: Points | None = None
    """In writing direction as seen on the upright page: the letters stand to its left."""
    confidence: float | None = None
    words: tuple[Word, ...] = ()
    """Words cut by a segmenter, without text. Words that were read are in `reading`."""
    reading: Reading | None = None
    original: Reading | None = None
    """The reading before correction, where that changed it."""
    fonts: Mapping[str, float] = field(default_factory=dict)
    """The fonts that the line's file gives, best first."""
    emphasis: tuple[str, ...] = ()
    """As in `Word`."""


@dataclass(frozen=True, eq=False)
class Region:
    id: str
    outline: Points
    kind: str = "text"
    """text, image, separator, table, noise or other."""
    lines: tuple[Line, ...] = ()
    text: str = ""
    """A transcription that the region's file does not divide among lines."""


@dataclass(frozen=True, eq=False)
class Stamp:
    id: str
    outline: Points
    confidence: float = 1.0
    shape: str = "other"
    """circle, ellipse, rectangle, triangle or other."""
    colour: str = ""
    name: str | None = None
    """None unless it was compared with examples; `UNKNOWN_STAMP` if it is like none of them."""


@dataclass(frozen=True)
class Provenance:
    """What made one stage's results."""

    method: str
    model: str | None = None
    """A digest of the model."""

    def __str__(self) -> str:
        return f"{self.method} {self.model}" if self.model else self.method


@dataclass(frozen=True, eq=False)
class Page:
    id: str
    width: int
    height: int
    orientation: float | None = None
    """Degrees of clockwise turn that put the page upright, as in PAGE."""
    regions: tuple[Region, ...] = ()
    """In reading order."""
    stamps: tuple[Stamp, ...] = ()
    language: str | None = None
    """ISO 639-2/B."""
    unreadable: bool = False
    """The page is in a writing system that the recognizer does not know."""
    evidence: Evidence | None = None
    warnings: tuple[str, ...] = field(default=())
    """What a stage repaired or could not do."""
    classification: Classification | None = None
    """What the classifier makes of this page alone."""
    provenance: Mapping[str, Provenance] = field(default_factory=dict)
    """By stage, in the order in which the stages ran."""
    image: str = ""
    """The image's file, as exported files name it."""
    number: int = 1
    """The page's position in its document."""
    unit: str = "pixel"
    """Of the coordinates. Only a page that was read from ALTO can have another: mm10 or inch1200."""

    @classmethod
    def of_lines(cls, name: str, width: int, height: int, lines: Iterable[Line]) -> "Page":
        """A page that has only these lines, unread, to hand to another stage."""
        whole = Region("page", rectangle(0, 0, width, height), lines=tuple(lines))
        return cls(name, width, height, regions=(whole,)).unread()

    @property
    def lines(self) -> tuple[Line, ...]:
        return tuple(line for region in self.regions for line in region.lines)

    @property
    def text(self) -> str:
        return "\n".join(line.reading.text for line in self.lines if line.reading)

    def with_lines(self, changed: Mapping[str, Line]) -> "Page":
        """This page with the lines of the given ids replaced."""
        regions = (replace(r, lines=tuple(changed.get(line.id, line) for line in r.lines)) for r in self.regions)
        return replace(self, regions=tuple(regions))

    def unread(self) -> "Page":
        """This page without its lines' readings."""
        return self.with_lines({line.id: replace(line, reading=None, original=None) for line in self.lines})
