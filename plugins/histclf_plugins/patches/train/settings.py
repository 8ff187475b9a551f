"""What a user can set when training the classifier."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from histclf_plugins.patches.tasks import LINE_BACKBONE, Aggregation
from ocrd_histclf.api import InputError
from ocrd_histclf.training.settings import BatchSize, Listed, Named, Probability


@dataclass(frozen=True)
class DataSettings:
    """Which pages are used, and what is kept of them."""

    tasks: Annotated[tuple[str, ...], Listed] = ()
    pages: PositiveInt = 8
    """At most so many of each document."""
    copies: NonNegativeInt = 1
    """Pages of each document that are also seen as bitonal, microfilm or half-size copies."""
    lines: Literal["detect", "truth"] = "detect"
    unlabelled: Path | None = None
    height: Annotated[int, Field(ge=48, multiple_of=16)] = 96
    width: Annotated[int, Field(ge=48, multiple_of=16)] = 192
    colour: bool = False
    spelling: bool = True
    reader_features: bool = False

    @property
    def reads(self) -> bool:
        return self.spelling or self.reader_features


@dataclass(frozen=True)
class NetworkSettings(DataSettings):
    """How the networks are built and trained."""

    backbone: str = "resnet18.a1_in1k"
    pretrained: bool | Path = True
    """Start from ImageNet: downloaded by timm, or from a folder with `<backbone>.safetensors`."""
    heads: NonNegativeInt = 1
    ensemble: PositiveInt = 1
    line_classifier: bool = False
    multilabel: Literal["least", "mean"] = "least"
    pseudo_labels: bool = False
    masked_pretraining: bool = False
    teacher: str | None = None
    patches: PositiveInt = 24
    scales: Annotated[tuple[PositiveFloat, ...], Listed, Field(min_length=1)] = (0.87, 1.0, 1.15)
    batch: BatchSize = 32
    rate: PositiveFloat = 1e-3
    optimizer: str = "adamw"
    folds: NonNegativeInt = 0
    """From 2 on: cross-validate, then train on everything. Otherwise a fifth of the documents is held out."""
    split_by: str = "document"
    eras: Annotated[dict[str, int], Named] = field(default_factory=dict)

    def views(self) -> dict[str, dict[str, Any]]:
        common = {"heads": self.heads, "count": self.patches, "scales": list(self.scales)}
        views = {"patches": common | {"backbone": self.backbone, "size": [self.height, self.width]}}
        views["patches"]["members"] = self.ensemble
        if self.line_classifier:
            views["lines"] = common | {"backbone": LINE_BACKBONE, "size": [40, 192], "members": 1}
        return views


@dataclass(frozen=True)
class Settings(NetworkSettings):
    """With these, how the predictions are joined."""

    exemplars: Literal["none"] = "none"
    aggregation: Aggregation = "all"
    fusion: Literal["interpolation", "logistic"] = "interpolation"
    without: Annotated[
        tuple[Literal["patches", "lines", "spelling", "language", "reader", "letters"], ...], Listed
    ] = ()
    """Opinions to leave out of the cross-validated figures, for comparison."""
    precision: Probability = 0.95
    coverage: Probability = 0.9
    coverages: Annotated[dict[str, Probability], Named] = field(default_factory=dict)
    """In place of `coverage`, for a medium or for `early <medium>`."""
    work: Path | None = None
    """A folder that keeps the patches and the networks, so that later runs with other settings reuse them."""
    scores_only: bool = False
    """Cross-validate and write `scores.json`, but make no model."""

    def __post_init__(self) -> None:
        if self.without and not self.scores_only:
            raise InputError("the setting without is for comparisons: add `-P scores_only true`")


@dataclass(frozen=True)
class ExemplarSettings:
    """For a run that adds pages to a model's exemplars. The names mean what they do for the networks."""

    exemplars: Literal["add", "new"] = "add"
    """`new` keeps nothing of the starting model but its networks and its dating by language."""
    texts: Path | None = None
    """A CSV of dated texts, to which the dating by language is fitted anew."""
    tasks: Annotated[tuple[str, ...], Listed] = ()
    pages: PositiveInt = 3
    copies: NonNegativeInt = 0
    split_by: str = "document"
    eras: Annotated[dict[str, int], Named] = field(default_factory=dict)
    precision: Probability = 0.95
    coverage: Probability = 0.9
    coverages: Annotated[dict[str, Probability], Named] = field(default_factory=dict)
    work: Path | None = None
    scores_only: bool = False
