"""The answers of the API, as /openapi.json describes them."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from ocrd_histclf.domain.classification import DateEstimate, Imprint, NoVote, Verdict
from ocrd_histclf.server.limits import Limits

Points = Annotated[list[tuple[int, int]], Field(description="x and y in the scan's pixels.")]


class Error(BaseModel):
    detail: str = Field(description="The cause.")


class Health(BaseModel):
    version: str
    methods: dict[str, str] = Field(description="By stage.")
    limits: Limits


class Labels(BaseModel):
    """A task that does not apply is null. A user's own model may add tasks under other names."""

    model_config = ConfigDict(extra="allow")

    medium: Verdict | None
    script: Verdict | None
    font: Verdict | None
    place: Verdict | None
    imprint: Imprint | None
    date: DateEstimate | None = Field(description="Its interval is meant to hold the true year 9 times in 10.")
    no_vote: NoVote | None = Field(None, description="Why there are no labels.")


class Part(Labels):
    """Pages that were made apart from the rest of their volume."""

    first: str
    last: str


class PageLabels(Labels):
    page: str


class Line(BaseModel):
    id: str
    outline: Points
    baseline: Points | None
    text: str | None
    confidence: float | None
    original: str | None = Field(description="The text before correction, where that changed it.")


class Region(BaseModel):
    id: str
    kind: str = Field(description="Such as text, table, image or separator.")
    type: str = Field(description="Such as paragraph, heading or marginalia; empty if it is not known.")
    outline: Points
    lines: list[Line]


class Stamp(BaseModel):
    id: str
    outline: Points
    confidence: float
    shape: str
    colour: str
    name: str | None


class Layout(BaseModel):
    id: str
    number: int = Field(description="The page's position in the file, from 1.")
    width: int
    height: int
    orientation: float | None = Field(description="Degrees of clockwise turn that put the page upright.")
    language: str | None
    unreadable: bool = Field(description="It is in a writing system that the recognizer does not know.")
    expected_accuracy: float | None = Field(description="The share of its characters that were read right.")
    unreliable: bool
    warnings: list[str]
    text: str
    regions: list[Region] = Field(description="In reading order.")
    stamps: list[Stamp]


class AnalysedPage(PageLabels):
    layout: Layout
    preview: str | None = Field(None, description="A JPEG as a data URL, if it was asked for.")


class Document(Labels):
    document: str
    language: str | None = Field(None, description="ISO 639-2/B.")
    stamps: list[str] = []
    parts: list[Part] = []
    expected_accuracy: float | None = None
    failures: list[str] = Field([], description="Why pages are missing from `pages`.")


class Record(Document):
    pages: list[PageLabels]


class Analysis(Document):
    pages: list[AnalysedPage]


class Progress(BaseModel):
    done: int
    total: int = Field(description="In pages.")


class File(BaseModel):
    format: str
    name: str
    media_type: str
    content: str = Field(description="In Base64.")


class Result(BaseModel):
    result: Analysis
    files: list[File]
