"""What a recipe or `-P` may set for training."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from ocrd_histclf.training.settings import Listed, Named


@dataclass(frozen=True)
class Settings:
    architecture: str | dict[str, Any] | None = None
    """A shipped description's name, a YAML file or the description itself. Not with `--from`."""
    columns: Annotated[int, Field(ge=256)] = 4096
    """The width of all rows of a batch together. A line has about 500 columns."""
    row_width: Annotated[int, Field(ge=256, multiple_of=8)] = 2048
    """Lines are laid end to end in rows of this width."""
    rate: PositiveFloat | None = None
    """By default 0.002 from scratch, and 0.001 with `--from`."""
    optimizer: str = "muon"
    weight_decay: NonNegativeFloat = 0.05
    augmentation: Annotated[float, Field(ge=0, le=2)] = 1.0
    shares: Annotated[Mapping[str, PositiveFloat], Named] = field(default_factory=dict)
    """Weights of the `group` values in documents.csv, or else of the data folders by name."""
    least_count: PositiveInt = 1
    """Lines with a character that is rarer than this are left out."""
    foreign: Annotated[tuple[str, ...], Listed] = ()
    """Writing systems to be noticed but not read, by the first word of their letters' Unicode names."""
    long_s_before: int = 0
    """In documents older than this year whose transcription has no long s, an s may be either."""
