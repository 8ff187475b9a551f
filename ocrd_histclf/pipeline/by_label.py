"""Lets the classifier choose each page's recognizer."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ocrd_histclf.api import Choice, InputError, LabelLister, Tools
from ocrd_histclf.datasets.label_names import labels_in
from ocrd_histclf.domain import Classification
from ocrd_histclf.domain.taxonomy import best

UNKNOWN_SCRIPT = "unknown-script"
"""Stands for the pages that the classifier gives no labels because it does not know their writing."""


@dataclass(frozen=True, kw_only=True)
class ByLabel(Choice):
    """A choice for `recognize`. Its own method, model and settings read the pages that have none of the labels."""

    labels: Mapping[str, Choice] = field(default_factory=dict)
    """The recognizer for each `label` or `task:label`. Where a page has several of them, the first counts."""
    classifier: Choice | None = None
    """By default that of the plan, or else the default one."""

    @property
    def others(self) -> Choice:
        return Choice(self.method, self.model, self.parameters)

    def choose(self, classification: Classification) -> Choice:
        """A label that is too unsure for a catalogue is still the best guide, so the best candidate counts too."""
        own = {task: verdict.label or best(verdict.candidates) or "" for task, verdict in classification.labels.items()}
        keys = {key for task, label in own.items() for key in _keys(task, label)}
        keys |= {UNKNOWN_SCRIPT} if classification.no_vote == UNKNOWN_SCRIPT else set()
        return next((choice for key, choice in self.labels.items() if _spelled(key) in keys), self.others)

    def check(self, tools: Tools, classifier: Choice) -> None:
        """Build every recognizer, and refuse labels that no page can get."""
        if isinstance(built := tools("classify", classifier), LabelLister):
            tasks = built.known_labels()
            keys = {UNKNOWN_SCRIPT} | {key for task in tasks for label in tasks[task] for key in _keys(task, label)}
            if unknown := [key for key in self.labels if _spelled(key) not in keys]:
                known = "; ".join(f"{task}: {', '.join(labels)}" for task, labels in tasks.items())
                raise InputError(f"the classifier has no label {unknown[0]!r}; it has {known}; and {UNKNOWN_SCRIPT}")
        for choice in self.labels.values():
            tools("recognize", choice)


def _keys(task: str, label: str) -> tuple[str, str]:
    return _spelled(label), _spelled(f"{task}:{label}")


def _spelled(key: str) -> str:
    """As training spells a label, so that `Old Hand` is `old-hand`."""
    return ":".join(";".join(labels_in(part)) or part.strip().lower() for part in key.split(":"))
