"""The base of the built-in stamp finders: they propose candidates, and this selects and names them."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from ocrd_histclf.domain import Scan, Stamp
from ocrd_histclf.kits.stamps.crops import select_stamps
from ocrd_histclf.kits.stamps.examples import list_examples, read_examples
from ocrd_histclf.kits.stamps.matching import LEAST_SIMILARITY, Gallery, pattern


@dataclass(frozen=True)
class FinderSettings:
    threshold: float | None = field(default=None, metadata={"gt": 0, "lt": 1})
    """The least confidence of a stamp; by default the method's own."""
    examples: Path | None = None
    """A folder of named stamps to compare those found with."""
    likeness: float = field(default=LEAST_SIMILARITY, metadata={"gt": 0, "lt": 1})
    """A stamp whose similarity to every example is below this is unknown."""


class Finder(ABC):
    def __init__(self, settings: FinderSettings, threshold: float) -> None:
        self.threshold, self.least_similarity = settings.threshold or threshold, settings.likeness
        self.examples = list_examples(settings.examples) if settings.examples else []

    @abstractmethod
    def candidates(self, scan: Scan) -> Iterable[Stamp]:
        """Possible stamps with outline, confidence and shape. They may overlap, or reach beyond the page."""

    def find_stamps(self, scan: Scan) -> tuple[Stamp, ...]:
        stamps = scan.cached(self, lambda: self._unnamed(scan))
        if not self.examples:
            return stamps
        gallery = self._gallery
        return tuple(replace(s, name=gallery.name(pattern(scan, s.outline), self.least_similarity)) for s in stamps)

    def _unnamed(self, scan: Scan) -> tuple[Stamp, ...]:
        return select_stamps(scan, (stamp for stamp in self.candidates(scan) if stamp.confidence >= self.threshold))

    @cached_property
    def _gallery(self) -> Gallery:
        return read_examples(self.examples, self._unnamed)
