"""What a model learned about its own reliability, on documents it was not trained on."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, astuple, dataclass, field
from typing import Any

ANY = "*"
STORED_RULE = ("sharpness", "gain", "bar", "shortlist")
"""The keys in `model.json` of the fields of a `Rule`."""


@dataclass(frozen=True)
class Rule:
    """How to read the pooled probabilities of one task."""

    log_inverse_temperature: float = 0.0
    gain: float = 0.0
    """How much sharper the answer gets as more writing is seen."""
    threshold: float = 0.8
    """For labels, the least confidence that is given. For dates, the probability that the interval holds."""
    shortlist: float = 0.9
    """The least probability that the best two labels must have together to be a shortlist."""

    def exponent(self, weight: float) -> float:
        return math.exp(self.log_inverse_temperature + self.gain * (weight - 1) / (weight + 1))


@dataclass(frozen=True)
class Calibration:
    """Documents fall into strata, by medium and by `eras`, and each stratum has its own tasks and rules."""

    eras: Mapping[str, int] = field(default_factory=dict)
    """For a medium, the year that parts its early documents from the later ones."""
    applies: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The tasks of each stratum. One that is not listed has them all."""
    rules: Mapping[str, Mapping[str, Rule]] = field(default_factory=dict)
    """By stratum, or `*`, and task."""
    companions: Sequence[Sequence[str]] = ()
    """Pairs of labels that are often found in one book, such as Antiqua and Italic."""
    date_step: int = 10

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Calibration":
        rules = {
            stratum: {task: Rule(*(rule[key] for key in STORED_RULE if key in rule)) for task, rule in tasks.items()}
            for stratum, tasks in stored["rules"].items()
        }
        return cls(**{**stored, "rules": rules})

    def as_json(self) -> dict[str, Any]:
        rules = {
            stratum: {task: dict(zip(STORED_RULE, astuple(rule), strict=True)) for task, rule in tasks.items()}
            for stratum, tasks in self.rules.items()
        }
        return asdict(self) | {"rules": rules}

    def stratum(self, medium: str | None, year: float | None) -> str:
        if medium is None:
            return ANY
        return f"early {medium}" if year is not None and year < self.eras.get(medium, 0) else medium

    def rule(self, stratum: str, task: str) -> Rule:
        return self.rules.get(stratum, {}).get(task) or self.rules.get(ANY, {}).get(task) or Rule()
