"""A page and what stages find on it. Coordinates are pixels of the page's image."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from ocrd_histclf.domain.classification import Classification, Evidence
from ocrd_histclf.domain.geometry import Points, rectangle
from ocrd_histclf.domain.text import Reading, Word

UNKNOWN_STAMP = "unknown"
LEAST_ACCURACY = 0.7
"""A page whose text is expected to be less accurate is listed for review."""
PICTURES = ("image", "graphic", "line-drawing", "chart", "map")
"""The kinds of region that hold a picture."""
ROLES = {
    **dict.fromkeys(("header", "footer", "page-number", "signature-mark", "catch-word"), "forme"),
    **dict.fromkeys(("footnote", "footnote-continued", "endnote"), "footnote"),
    **dict.fromkeys(("caption", "credit", "floating"), "aside"),
    **{name: name for name in ("heading", "marginalia", "drop-capital")},
}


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
    direction: str = ""
    """As in `Region`. Empty where the line runs as its region does."""
    tag: str = ""
    """As in `Region`."""
    checked: str = ""
    """When a cataloguer confirmed or corrected its text."""


@dataclass(frozen=True)
class Cell:
    """A region's place in its table. Rows and columns count from 0."""

    row: int
    column: int
    row_span: int = 1
    column_span: int = 1
    header: bool = False


@dataclass(frozen=True, eq=False)
class Region:
    id: str
    outline: Points
    kind: str = "text"
    """As in PAGE: text, table, separator, music, maths, chem, advert, noise, custom, other, or one of `PICTURES`."""
    lines: tuple[Line, ...] = ()
    text: str = ""
    """A transcription that the region's file does not divide among lines."""
    type: str = ""
    """PAGE's `type`, such as paragraph, heading, marginalia or decoration. Any other name is kept too."""
    regions: tuple["Region", ...] = ()
    """The regions inside this one, such as a table's cells, in reading order. They follow its own lines."""
    cell: Cell | None = None
    confidence: float | None = None
    direction: str = ""
    """left-to-right, right-to-left, top-to-bottom or bottom-to-top; empty if it is not stated."""
    tag: str = ""
    """Another tool's own name for the type, such as SegmOnto's MainZone:column."""

    @property
    def is_picture(self) -> bool:
        """A drop capital that has no line counts too."""
        return self.kind in PICTURES or (self.type == "drop-capital" and not self.lines)

    @property
    def role(self) -> str:
        """Its part in the text: body, heading, drop-capital, footnote, marginalia, cell, aside, forme or noise."""
        if self.cell:
            return "cell"
        role = ROLES.get(self.type) or ROLES.get(self.kind)
        return role or {"text": "body", "noise": "noise"}.get(self.kind, "aside")

    def walk(self) -> Iterator["Region"]:
        """This region and all that lie inside it."""
        yield self
        for region in self.regions:
            yield from region.walk()


@dataclass(frozen=True)
class Group:
    """A reading order, or a part of one. Its members are groups and the ids of regions."""

    members: tuple["Group | str", ...]
    ordered: bool = True
    region: str | None = None
    """The region that the members lie in."""
    caption: str = ""

    def ids(self) -> Iterator[str]:
        if self.region:
            yield self.region
        for member in self.members:
            yield from (member,) if isinstance(member, str) else member.ids()

    def renamed(self, names: Mapping[str, str]) -> "Group":
        """With the ids replaced. Those that `names` lacks are left out, and so are groups that this empties."""
        members = (names.get(m) if isinstance(m, str) else m.renamed(names) for m in self.members)
        kept = (m if not isinstance(m, Group) or m.members else m.region for m in members)
        return replace(self, members=tuple(filter(None, kept)), region=names.get(self.region or ""))

    @classmethod
    def of(cls, regions: Iterable[Region], parent: str | None = None) -> "Group":
        """The regions as they stand, without noise."""
        members = (cls.of(r.regions, r.id) if r.regions else r.id for r in regions if r.kind != "noise")
        return cls(tuple(members), region=parent)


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
    checked: str = ""
    """When a cataloguer confirmed or corrected its name."""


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
    """The outermost regions, in reading order."""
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
    """The image's file, as the page's own file names it or exported files shall."""
    number: int = 1
    """The page's position in its document."""
    mirrored: bool = False
    """That is why the recognizer found the page `unreadable`."""
    unit: str = "pixel"
    """Of the coordinates. Only a page that was read from ALTO can have another: mm10 or inch1200."""
    scale: tuple[float, float] = (1, 1)
    """What x and y of the page's file were multiplied by to fit the scan."""
    border: Points | None = None
    """The outline of the page itself within the scan."""
    order: Group | None = None
    """Another tool's reading order, where it has groups or leaves regions out. See `given_order`."""
    neighbours: tuple[str, str] = ("", "")
    """For exporters: the last word of the page before and the first of the page after, where a word is broken there."""
    expected_accuracy: float | None = None
    """The share of its characters that were read right, where the recognizer's confidences are calibrated."""

    @classmethod
    def of_lines(cls, name: str, width: int, height: int, lines: Iterable[Line]) -> "Page":
        """A page that has only these lines, unread, to hand to another stage."""
        whole = Region("page", rectangle(0, 0, width, height), lines=tuple(lines))
        return cls(name, width, height, regions=(whole,)).unread()

    @property
    def given_order(self) -> Group | None:
        """`order`, unless a stage has since put the regions in another order. Without it, their positions count."""
        if self.order is None:
            return None
        ranks = _ranks(self.order)
        own = [_rank(region, ranks) for region in self.regions]
        return self.order if own == sorted(own) and own[:1] != [math.inf] else None

    def walk(self) -> list[Region]:
        """All regions, nested ones too, in reading order. One that the order omits follows its parent."""
        if not (order := self.given_order):
            return [inner for region in self.regions for inner in region.walk()]
        return [region for _, region in sorted(_ranked(self.regions, _ranks(order)), key=lambda pair: pair[0])]

    def in_order(self, order: Group) -> "Page":
        """This page with its regions sorted by a file's reading order. Those that it omits come last."""
        ranks = _ranks(order)

        def sort(regions: Iterable[Region], parent: float) -> tuple[Region, ...]:
            pairs = sorted(((_rank(region, ranks, parent), region) for region in regions), key=lambda pair: pair[0])
            return tuple(replace(r, regions=sort(r.regions, rank)) if r.regions else r for rank, r in pairs)

        regions = sort(self.regions, math.inf)
        order = order.renamed({inner.id: inner.id for region in regions for inner in region.walk()})
        return replace(self, regions=regions, order=order if order.members and order != Group.of(regions) else None)

    @property
    def lines(self) -> tuple[Line, ...]:
        return tuple(line for region in self.walk() for line in region.lines)

    @property
    def is_insert(self) -> bool:
        return self.evidence is not None and self.evidence.no_vote == "insert"

    @property
    def unreliable(self) -> bool:
        return self.expected_accuracy is not None and self.expected_accuracy < LEAST_ACCURACY

    @property
    def text(self) -> str:
        return "\n".join(line.reading.text for line in self.lines if line.reading)

    def map_regions(self, change: Callable[[Region], Region | None]) -> "Page":
        """This page with `change` applied to every region, the inner ones first. None removes the region."""

        def apply(regions: tuple[Region, ...]) -> tuple[Region, ...]:
            return tuple(
                filter(None, (change(replace(r, regions=apply(r.regions)) if r.regions else r) for r in regions))
            )

        return replace(self, regions=apply(self.regions))

    def with_lines(self, changed: Mapping[str, Line]) -> "Page":
        """This page with the lines of the given ids replaced."""
        return self.map_regions(lambda r: replace(r, lines=tuple(changed.get(line.id, line) for line in r.lines)))

    def without_lines(self, ids: Collection[str], keep: Collection[str] = ()) -> "Page":
        """This page without those lines. A region that this empties goes too, unless it is a cell or in `keep`."""

        def remaining(region: Region) -> Region | None:
            lines = tuple(line for line in region.lines if line.id not in ids)
            stays = lines or not region.lines or region.regions or region.cell or region.id in keep
            return replace(region, lines=lines) if stays else None

        return self.map_regions(remaining)

    def unread(self) -> "Page":
        """This page without its lines' readings."""
        page = self.with_lines({line.id: replace(line, reading=None, original=None) for line in self.lines})
        return replace(page, expected_accuracy=None)


def _ranks(order: Group) -> dict[str, int]:
    return {name: rank for rank, name in enumerate(dict.fromkeys(order.ids()))}


def _rank(region: Region, ranks: Mapping[str, int], parent: float = math.inf) -> float:
    """A region's own place in the order, or else that of the first region inside it, or else its parent's."""
    return ranks.get(region.id, min((ranks[r.id] for r in region.walk() if r.id in ranks), default=parent))


def _ranked(
    regions: Iterable[Region], ranks: Mapping[str, int], parent: float = math.inf
) -> Iterator[tuple[float, Region]]:
    for region in regions:
        yield (rank := _rank(region, ranks, parent)), region
        yield from _ranked(region.regions, ranks, rank)
