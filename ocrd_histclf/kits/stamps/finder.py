"""The base of the built-in stamp finders: they propose candidates, and this settles and names them."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from ocrd_histclf.api import InputError
from ocrd_histclf.domain import Scan, Stamp
from ocrd_histclf.kits.stamps.crops import select_stamps
from ocrd_histclf.kits.stamps.examples import list_examples, read_examples
from ocrd_histclf.kits.stamps.matching import LEAST_SIMILARITY, Gallery, pattern


@dataclass(frozen=True)
class FinderSettings:
    threshold: float | None = None
    """The least confidence of a stamp; by default the method's own."""
    examples: Path | None = None
    """A folder of named stamps to compare those found with."""
    likeness: float = LEAST_SIMILARITY
    """A stamp less like every example than this is unknown."""

    def __post_init__(self) -> None:
        for name, value in (("threshold", self.threshold), ("likeness", self.likeness)):
            if value is not None and not 0 < value < 1:
                raise InputError(f"the {name} must lie between 0 and 1, not {value}")


class Finder(ABC):
    def __init__(self, settings: FinderSettings, threshold: float) -> None:
        self.threshold, self.likeness = settings.threshold or threshold, settings.likeness
        self.examples = list_examples(settings.examples) if settings.examples else []

    @abstractmethod
    def candidates(self, scan: Scan) -> Iterable[Stamp]:
        """Possible stamps with outline, confidence and shape. They may overlap, or reach beyond the page."""

    def find_stamps(self, scan: Scan) -> tuple[Stamp, ...]:
        stamps = self._unnamed(scan)
        if not self.examples:
            return stamps
        gallery = self._gallery
        return tuple(replace(s, name=gallery.name(pattern(scan, s.outline), self.likeness)) for s in stamps)

    def _unnamed(self, scan: Scan) -> tuple[Stamp, ...]:
        return select_stamps(scan, (stamp for stamp in self.candidates(scan) if stamp.confidence >= self.threshold))

    @cached_property
    def _gallery(self) -> Gallery:
        return read_examples(self.examples, self._unnamed)
