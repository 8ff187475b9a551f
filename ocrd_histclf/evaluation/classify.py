"""Scores of a classifier's answers against a labelled collection."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ocrd_histclf.api import InputError
from ocrd_histclf.datasets.labels import Labelled
from ocrd_histclf.domain import Classification, DateEstimate

Case = tuple[Labelled, Classification]
NO_DATE_ERROR = 300
NO_ANSWER = "(none)"


@dataclass(frozen=True)
class LabelResult:
    true: str
    best: str
    right: bool
    given: bool
    confidence: float
    shortlist_right: bool | None = None
    """None without a shortlist."""


def label_results(cases: Sequence[Case], task: str) -> list[LabelResult]:
    """The best candidate for each document that has the label, also where it was withheld."""
    found = []
    for item, answer in cases:
        if accepted := item.labels.get(task):
            verdict = answer.labels.get(task)
            best = next(iter(verdict.candidates)) if verdict else NO_ANSWER
            given, confidence = (verdict.label is not None, verdict.confidence) if verdict else (False, 0.0)
            listed = bool({*verdict.shortlist} & {*accepted}) if verdict and verdict.shortlist else None
            true = best if best in accepted else accepted[0]
            found.append(LabelResult(true, best, best in accepted, given, confidence, listed))
    return found


def date_error(true: tuple[int, int], found: DateEstimate | None) -> int:
    """The distance to the true interval, as in ICDAR 2021."""
    return max(true[0] - found.year, found.year - true[1], 0) if found else NO_DATE_ERROR


def _mean(values: Sequence[float], scale: float = 1.0) -> float | None:
    return round(scale * float(np.mean(values)), 1) if len(values) else None


def _margin(values: Sequence[float], scale: float = 1.0) -> float:
    """Half the width of the mean's 95 % confidence interval."""
    return round(scale * 1.96 * float(np.std(values)) / len(values) ** 0.5, 1)


def _label_scores(found: list[LabelResult]) -> dict[str, Any]:
    by_class = defaultdict(list)
    for result in found:
        by_class[result.true].append(result.right)
    return {
        "n": len(found),
        "accuracy": _mean([result.right for result in found], 100),
        "margin": _margin([result.right for result in found], 100),
        "mean_recall": _mean([float(np.mean(hits)) for hits in by_class.values()], 100),
        "answered": _mean([result.given for result in found], 100),
        "precision": _mean([result.right for result in found if result.given], 100),
        "shortlisted": _mean([result.shortlist_right is not None for result in found], 100),
        "shortlist_precision": _mean([r.shortlist_right for r in found if r.shortlist_right is not None], 100),
    }


def _date_scores(pairs: list[tuple[tuple[int, int], DateEstimate | None]]) -> dict[str, Any]:
    errors = [date_error(true, found) for true, found in pairs]
    met = [bool(found and found.not_before <= true[1] and found.not_after >= true[0]) for true, found in pairs]
    widths = [found.not_after - found.not_before for _, found in pairs if found]
    return {
        "n": len(pairs),
        "mean_error_years": _mean(errors),
        "margin": _margin(errors),
        "interval_meets_truth": _mean(met, 100),
        "median_interval_years": float(np.median(widths)) if widths else None,
    }


def answerable(collection: Sequence[Labelled], tasks: Collection[str]) -> list[Labelled]:
    """With the labels for the model's tasks, and no others: those would say nothing about it."""
    columns = dict.fromkeys(column for item in collection for column in (*item.labels, *item.row))
    known = [column for column in columns if column in tasks and column != "date"]
    kept = [replace(item.for_tasks(known), date=item.date if "date" in tasks else None) for item in collection]
    if not any(item.labels or item.date for item in kept):
        given = ", ".join(sorted({task for item in collection for task in item.labels})) or "date"
        raise InputError(f"the labels are for {given}, but the model tells {', '.join(sorted(tasks)) or 'nothing'}")
    return kept


def tasks_of(cases: Sequence[Case]) -> list[str]:
    return list(dict.fromkeys(task for item, _ in cases for task in item.labels))


def score(cases: Sequence[Case]) -> dict[str, Any]:
    """Figures for each task; shares are in per cent."""
    scores = {task: _label_scores(label_results(cases, task)) for task in tasks_of(cases)}
    dated = [(item.date, answer.date) for item, answer in cases if item.date]
    return scores | ({"date": _date_scores(dated)} if dated else {})


def score_by(cases: Sequence[Case], key: Callable[[Labelled], str]) -> dict[str, Any]:
    """Figures for all documents together and, where there are several, for each value of `key`."""
    groups = defaultdict(list)
    for case in cases:
        groups[key(case[0])].append(case)
    each = {name: score(group) for name, group in sorted(groups.items())} if len(groups) > 1 else {}
    return {"all": score(cases)} | {name: scores for name, scores in each.items() if scores}


def stability(originals: Sequence[Classification], copies: Sequence[Classification]) -> dict[str, Any]:
    """What becomes of the labels given to the originals when the pages are copied another way."""
    pairs = [
        (verdict.label, copy.labels[task].label if task in copy.labels else None)
        for original, copy in zip(originals, copies, strict=True)
        for task, verdict in original.labels.items()
        if verdict.label
    ]
    shifts = [abs(a.date.year - b.date.year) for a, b in zip(originals, copies, strict=True) if a.date and b.date]
    return {
        "labels": len(pairs),
        "same": _mean([after == before for before, after in pairs], 100),
        "same_or_withheld": _mean([after in (before, None) for before, after in pairs], 100),
        "mean_date_shift_years": _mean(shifts),
    }
