"""The requests and answers of the review's API."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field


class Date(BaseModel):
    year: int
    not_before: int
    not_after: int


class City(BaseModel):
    name: str
    geonames: int | None = None


Value = str | int | Date | City | list[str] | None
Outline = list[tuple[float, float]]


class Doubt(BaseModel):
    kind: Literal["failed", "unplaced", "unreadable", "unreliable", "withheld", "contradiction", "no-labels"]
    text: str


class Summary(BaseModel):
    name: str
    revision: int
    row: dict[str, Any] = Field(description="Its cells in documents.csv, with all decisions. Empty ones are left out.")
    cover: str | None = Field(description="The URL of a thumbnail.")
    parts: list[dict[str, Any]] = Field(description="Of a composite volume, each as a row with `first` and `last`.")
    doubts: list[Doubt] = Field(description="What still needs a person.")
    causes: list[str] = Field(description="Of its failed pages and unplaced decisions, in full.")
    confidence: float | None = Field(description="The lowest among the labels that nobody has checked.")


class FailedInput(BaseModel):
    input: str
    cause: str


class Label(BaseModel):
    label: str
    name: str = Field(description="For people.")


class Collection(BaseModel):
    title: str
    labels: dict[str, list[Label]] = Field(description="The known labels of each task.")
    total: int
    documents: list[Summary] = Field(description="The most doubtful first.")
    failed: list[FailedInput]
    problems: list[str] = Field(description="Why documents.csv cannot be taken in, or results cannot be written.")


class Candidate(Label):
    confidence: float
    pages: list[str] = Field(description="The keys of the pages whose own first choice it is, the surest first.")


class FieldView(BaseModel):
    field: str = Field(
        description="A task, date, imprint_title, _author, _publisher, _statement, _year, _city, language or stamps."
    )
    value: Value = Field(description="The decision, or else the machine's.")
    machine: Value
    checked: str | None = Field(description="When it was decided. Its key for undoing is `field`.")
    withheld: str | None = Field(description="Why the machine gave no label.")
    support: list[str] = Field(description="Sentences on what spoke for the machine's answer.")
    shortlist: list[str] = []
    candidates: list[Candidate] = []


class DecisionView(BaseModel):
    key: str
    field: str
    value: Value
    machine: Value
    time: str
    revision: int
    undo: bool
    page: str | None
    outline: Outline | None


class Similar(BaseModel):
    name: str
    similarity: float = Field(description="From 0 to 1, of the two documents' estimates.")
    cover: str | None
    checked: dict[str, Value] = Field(description="What was decided there.")


class DocumentView(Summary):
    files: str = Field(description="The URL that the paths in `pages` start from.")
    record: dict[str, Any] = Field(description="As `histclf classify --format jsonl` gives it, with all decisions.")
    fields: list[FieldView]
    pages: list[dict[str, Any]] = Field(
        description="As the static report has them, with `key`, `name` and `thumbnail`."
    )
    similar: list[Similar]
    unplaced: list[DecisionView] = Field(description="Decisions whose line or stamp is no longer found.")
    history: list[DecisionView] = Field(description="The last 200 decisions, the newest first.")


class Checkable(BaseModel):
    model_config = ConfigDict(extra="allow")

    id: str
    outline: Outline
    machine: str | None = Field(description="The machine's text or name.")
    checked: str | None = Field(description="When it was decided.")
    decision: str | None = Field(description="The key for undoing.")


class LineView(Checkable):
    text: str | None


class StampView(Checkable):
    name: str | None


class RegionView(BaseModel):
    model_config = ConfigDict(extra="allow")

    id: str
    lines: list[LineView]


class Image(BaseModel):
    """A Deep Zoom pyramid without overlap. Level `max_level` has the scan's own pixels, and each below it half."""

    tiles: str = Field(description="A URL, to which `<level>/<column>_<row>.jpg` or `.png` is added.")
    whole: str = Field(description="The URL of the whole image as a JPEG.")
    tile_size: int
    max_level: int
    reduced: str | None = Field(description="Why only a preview can be shown, enlarged to the page's size.")


class PageView(BaseModel):
    """A page as the static report has it, with all decisions."""

    model_config = ConfigDict(extra="allow")

    document: str
    revision: int
    id: str
    width: int
    height: int
    regions: list[RegionView]
    stamps: list[StampView]
    image: Image
    unplaced: list[DecisionView]


class Change(BaseModel):
    model_config = ConfigDict(extra="forbid")

    field: str = Field(description="A field of the document, or with `page`: text or stamp.")
    value: Value = Field(
        description="To confirm, the value that is shown. A date may be words, such as `15th century`."
    )
    page: str | None = Field(None, description="The page's key.")
    id: str | None = Field(None, description="Of the line or the stamp.")
    outline: Outline | None = Field(None, description="As it was shown. Unlike the id, it holds if a run came between.")
    new_label: bool = Field(False, description="Accept a label that is not among the known ones.")


class Changes(BaseModel):
    revision: int = Field(description="Of the document or page that was shown.")
    changes: list[Change] = Field(min_length=1, max_length=2000)


class Undoing(BaseModel):
    revision: int
    keys: list[str] = Field(min_length=1, max_length=2000)


class Saved(BaseModel):
    revision: int
    keys: list[str] = Field(description="For undoing, one for each change.")
    written: bool = Field(description="Whether the result files have it yet. If not, they soon will.")


class Hit(BaseModel):
    document: str
    page: str = Field(description="Its name.")
    key: str
    number: int
    line: str
    text: str
    spans: list[tuple[int, int]] = Field(description="Of the words that were found in `text`, in code points.")
    boxes: list[list[int]] = Field(description="Left, top, right and bottom of each, in the page's pixels.")


class Hits(BaseModel):
    pages: int = Field(description="How many pages were found in all.")
    next: int | None = Field(description="The `offset` of the next ones.")
    hits: list[Hit]
