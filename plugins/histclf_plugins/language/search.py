"""How candidates are sought, scored and accepted. A model stores these as its `thresholds`."""

from dataclasses import dataclass, fields

from ocrd_histclf.runtime.model import Model


@dataclass(frozen=True)
class Search:
    """The rerankers are learned for these values. The defaults are those of models that store none."""

    sure: float = 0.0
    """A word is left alone if other readings have no more probability than this."""
    sure_if_known: float = 0.0
    """The same for a word of the lexicon."""
    weight: float = 0.5
    bonus: float = 1.0
    """The weight of the language model against the recognizer, and the bonus for each symbol."""
    joined: float = 0.0
    """The odds that a word runs over a line break without a hyphen. With 0, no lines are joined."""
    inertia: float = 1.0
    """The more, the less the document's own n-grams count against the language model."""
    least_score: float = -3.0
    """A candidate whose score is so far under that of the text as read is dropped."""
    lattice_caution: float = 1.0
    text_caution: float = 2.0
    """Factors of the user's `caution`. Bare text may be right, and only look wrong to a model of another dialect."""

    @classmethod
    def of(cls, model: Model) -> "Search":
        names = {field.name for field in fields(cls)}
        return cls(**{name: value for name, value in model.thresholds.items() if name in names})
