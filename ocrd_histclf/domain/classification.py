"""What a classifier says of a page or a document."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

STANDARD_TASKS = ("medium", "script", "font", "place")
GEONAMES = "https://sws.geonames.org/"
CHECKED = "checked by a cataloguer"

NoVote = Literal["blank", "unknown-script", "illegible", "insert"]
NO_VOTE: Mapping[NoVote, str] = {
    "unknown-script": "writing in an unknown script",
    "illegible": "illegible or mirrored writing",
    "insert": "only a library's or an owner's additions",
    "blank": "no writing found",
}
"""Why a page has no vote, in words. A document without any vote is given the first of these that its pages have.

An insert is a cover sheet, a colour target, a catalogue slip or a modern flyleaf. `blank` includes plates and bindings.
"""


@dataclass(frozen=True)
class Evidence:
    """What a classifier found on one page, in plain JSON types for PAGE to keep. Without `scores` it has no vote."""

    scores: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    """For each task, a probability for each class."""
    weight: float = 0.0
    """How much writing was seen, from 0 to 1."""
    line_fonts: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    """Font probabilities by line id."""
    notes: Mapping[str, Any] = field(default_factory=dict)
    """Whatever else the classifier wants back when it concludes."""
    no_vote: NoVote | None = None
    """Why there are no `scores`."""


@dataclass(frozen=True)
class Verdict:
    label: str | None
    """None where the model is not sure enough for a catalogue."""
    confidence: float
    candidates: Mapping[str, float]
    """Best first."""
    reason: str | None = None
    shortlist: tuple[str, ...] = ()
    """The one or two labels that hold the truth 95 times in 100, best first, or none."""

    def as_json(self) -> dict[str, Any]:
        answer = {"label": self.label, "shortlist": list(self.shortlist), "confidence": self.confidence}
        return answer | {"candidates": dict(self.candidates)} | ({"reason": self.reason} if self.reason else {})


@dataclass(frozen=True)
class DateEstimate:
    year: int
    not_before: int
    not_after: int
    reason: str | None = None

    def as_json(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if value or key != "reason"}


@dataclass(frozen=True)
class City:
    name: str
    """In English."""
    geonames: int | None = None
    """None only for a city that a cataloguer has entered."""

    @property
    def uri(self) -> str | None:
        return None if self.geonames is None else f"{GEONAMES}{self.geonames}/"


@dataclass(frozen=True)
class Imprint:
    """What a title page, a colophon, a masthead or a dateline states. A field is None unless it was read surely."""

    page: str | None = None
    """The id of the page that states it."""
    title: str | None = None
    author: str | None = None
    statement: str | None = None
    """The words that give the place, the publisher and the year, as they were read."""
    place: City | None = None
    publisher: str | None = None
    year: int | None = None

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Imprint":
        return cls(**{**stored, "place": City(**stored["place"]) if stored.get("place") else None})


@dataclass(frozen=True)
class Classification:
    """Tasks that do not apply are absent from `labels`."""

    labels: Mapping[str, Verdict] = field(default_factory=dict)
    date: DateEstimate | None = None
    no_vote: NoVote | None = None
    """Why there are no labels."""
    imprint: Imprint | None = None
    checked: Mapping[str, str] = field(default_factory=dict)
    """When a cataloguer decided a field, by the names of `domain.decisions`."""

    @property
    def stated_year(self) -> int | None:
        """The imprint's year, unless the date contradicts it, as in a facsimile."""
        year = self.imprint.year if self.imprint else None
        if not year or not self.date or "imprint_year" in self.checked:
            return year
        return year if self.date.not_before <= year <= self.date.not_after else None

    def as_json(self) -> dict[str, Any]:
        answers: dict[str, Verdict | Imprint | DateEstimate | None] = {
            **dict.fromkeys(STANDARD_TASKS),
            **self.labels,
            "imprint": self.imprint,
            "date": self.date,
        }
        remarks = {key: value for key, value in (("no_vote", self.no_vote), ("checked", dict(self.checked))) if value}
        return {task: answer and answer.as_json() for task, answer in answers.items()} | remarks


@dataclass(frozen=True)
class Part:
    """A run of pages, by their ids, that was made apart from the rest of its volume."""

    first: str
    last: str
    classification: Classification


@dataclass(frozen=True)
class Record:
    """All that is said of one document."""

    document: str
    classification: Classification
    pages: Mapping[str, Classification] = field(default_factory=dict)
    parts: tuple[Part, ...] = ()
    """Empty unless the volume is bound from several parts."""
    language: str | None = None
    stamps: tuple[str, ...] = ()
    """The names of the stamps it bears."""
    path: str = ""
    """Where the document lies, for tables."""
    contradictions: tuple[str, ...] = ()
    """A sentence for each date or place in the document's catalogue record that we contradict with confidence."""
    expected_accuracy: float | None = None
    """Of the characters on those of its pages that have such an estimate."""

    @property
    def imprint(self) -> Imprint | None:
        return self.classification.imprint

    def as_json(self) -> dict[str, Any]:
        parts = [{"first": p.first, "last": p.last, **p.classification.as_json()} for p in self.parts]
        extras = {"language": self.language, "stamps": list(self.stamps), "parts": parts}
        extras["contradictions"] = list(self.contradictions)
        return {
            "document": self.document,
            **self.classification.as_json(),
            **{key: value for key, value in extras.items() if value},
            **({} if self.expected_accuracy is None else {"expected_accuracy": self.expected_accuracy}),
            "pages": [{"page": page, **result.as_json()} for page, result in self.pages.items()],
        }
