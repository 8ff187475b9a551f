"""How one method is given another."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Protocol, TypeVar, overload

from ocrd_histclf.api import stages

T = TypeVar("T")


@dataclass(frozen=True)
class Choice:
    """A user's choice for one stage. With a model but no method, the model says which method it is for."""

    method: str | None = None
    model: Path | None = None
    parameters: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if isinstance(self.model, str):
            object.__setattr__(self, "model", Path(self.model))


class Tools(Protocol):
    """Builds methods: that of a `Choice`, or else the default."""

    @overload
    def __call__(self, stage: Literal["binarize"], choice: Choice | None = None) -> stages.Binarizer: ...
    @overload
    def __call__(self, stage: Literal["deskew"], choice: Choice | None = None) -> stages.Deskewer: ...
    @overload
    def __call__(self, stage: Literal["segment"], choice: Choice | None = None) -> stages.Segmenter: ...
    @overload
    def __call__(self, stage: Literal["layout"], choice: Choice | None = None) -> stages.LayoutAnalyser: ...
    @overload
    def __call__(self, stage: Literal["stamps"], choice: Choice | None = None) -> stages.StampFinder: ...
    @overload
    def __call__(self, stage: Literal["recognize"], choice: Choice | None = None) -> stages.Recognizer: ...
    @overload
    def __call__(self, stage: Literal["correct"], choice: Choice | None = None) -> stages.Corrector: ...
    @overload
    def __call__(self, stage: Literal["classify"], choice: Choice | None = None) -> stages.Classifier: ...
    @overload
    def __call__(self, stage: Literal["export"], choice: Choice | None = None) -> stages.Exporter: ...
    def __call__(self, stage: str, choice: Choice | None = None) -> Any:
        return self.build(stage, choice)

    def build(self, stage: str, choice: Choice | None = None) -> object:
        """The same as a call, for a stage that is only known at run time."""

    def need(self, protocol: Callable[..., T], choice: Choice | None = None) -> T:
        """The method that provides a Protocol, such as `LineFinder` or `Recognizer`."""
