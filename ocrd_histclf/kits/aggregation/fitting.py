"""Fits a Calibration to the evidence of documents that the model has not seen."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from scipy.optimize import minimize

from ocrd_histclf.datasets.labels import Labelled
from ocrd_histclf.domain import Evidence
from ocrd_histclf.kits.aggregation.calibration import ANY, Calibration, Rule
from ocrd_histclf.kits.aggregation.pooling import Votes, gather, stratum_of, voting
from ocrd_histclf.kits.aggregation.predictions import calibrated, interval

LEAST_CASES = 30
"""A stratum with fewer documents takes the common rule."""
LEAST_THRESHOLD = 0.6


@dataclass(frozen=True)
class _Case:
    votes: Votes
    right: np.ndarray
    """Which classes count as right."""
    weight: float
    date: tuple[int, int] | None


def true_stratum(item: Labelled, calibration: Calibration) -> str:
    return calibration.stratum(item.labels.get("medium", (None,))[0], item.date and sum(item.date) / 2)


def initial_calibration(collection: Sequence[Labelled], eras: Mapping[str, int] | None = None) -> Calibration:
    """What the labels alone tell: the tasks of each stratum, and the labels that go together."""
    calibration = Calibration(eras=dict(eras or {}))
    known: dict[str, Counter[str]] = defaultdict(Counter)
    for item in collection:
        known[true_stratum(item, calibration)].update([ANY, *item.labels, *(["date"] if item.date else [])])
    applies = {
        stratum: [task for task, count in counts.items() if task != ANY and count >= 0.25 * counts[ANY]]
        for stratum, counts in known.items()
        if stratum != ANY
    }
    pairs = Counter(
        p for item in collection for labels in item.labels.values() for p in combinations(sorted(labels), 2)
    )
    return replace(calibration, applies=applies, companions=[list(pair) for pair, n in pairs.items() if n >= 10])


def calibrate(
    held_out: Sequence[tuple[Labelled, Sequence[Evidence]]],
    calibration: Calibration,
    precision: float = 0.95,
    coverage: float = 0.9,
    coverages: Mapping[str, float] | None = None,
) -> Calibration:
    """Add rules under which given labels are right at `precision`, and date intervals meet the truth at `coverage`.

    `coverages` overrides that for some strata.
    """
    cases: dict[tuple[str, str], list[_Case]] = defaultdict(list)
    for item, pages in held_out:
        for stratum, task, case in _cases(item, [page for page in pages if voting(page)], calibration):
            for key in {stratum, ANY}:
                cases[key, task].append(case)
    rules: dict[str, dict[str, Rule]] = defaultdict(dict)
    for (stratum, task), found in sorted(cases.items()):
        if stratum == ANY or sum(case.weight for case in found) >= LEAST_CASES:
            rule, share = _fit_temperature(found), (coverages or {}).get(stratum, coverage)
            threshold = (
                _level(found, rule, calibration.date_step, share)
                if task == "date"
                else _abstention_threshold(found, rule, precision)
            )
            rules[stratum][task] = replace(rule, threshold=round(threshold, 3))
    return replace(calibration, rules=dict(rules))


def _cases(item: Labelled, pages: list[Evidence], calibration: Calibration) -> Iterator[tuple[str, str, _Case]]:
    """The whole document counts half, and a few of its single pages share the other half."""
    singles = [[page] for page in pages[:: max(1, len(pages) // 3)]] if len(pages) > 1 else []
    for chosen, weight in [(pages, 0.5 if singles else 1.0), *((single, 0.5 / len(singles)) for single in singles)]:
        gathered = gather(chosen, calibration.date_step)
        stratum = stratum_of(gathered, calibration)
        for task, votes in gathered.items():
            if task == "date" and item.date:
                starts = np.array(votes.classes, int)
                right = (starts <= item.date[1] + 5) & (starts + calibration.date_step > item.date[0] - 5)
                yield stratum, task, _Case(votes, right, weight, item.date)
            elif task in item.labels:
                yield stratum, task, _Case(votes, np.isin(votes.classes, item.labels[task]), weight, None)


def _fit_temperature(cases: list[_Case]) -> Rule:
    """Maximum likelihood, drawn towards no change so that a handful of documents cannot make a model certain."""

    def cost(values: np.ndarray) -> float:
        rule = Rule(*values)
        # An interval's bins are judged one by one: their sum would reward a sharp guess inside a whole century.
        probabilities = ((c, calibrated(c.votes, rule)[c.right]) for c in cases)
        logs = (
            c.weight * (np.log(p + 1e-4).mean() if c.date and p.size else np.log(p.sum() + 1e-3))
            for c, p in probabilities
        )
        return float(2 * values @ values - sum(logs))

    options = {"xatol": 0.02, "fatol": 0.05, "initial_simplex": [[0, 0], [0.3, 0], [0, 0.3]]}
    log_inverse_temperature, gain = minimize(cost, np.zeros(2), method="Nelder-Mead", options=options).x
    return Rule(round(float(log_inverse_temperature), 3), round(float(gain), 3))


def _abstention_threshold(cases: list[_Case], rule: Rule, precision: float) -> float:
    """The lowest confidence above which the answers were right often enough."""
    probabilities = [calibrated(case.votes, rule) for case in cases]
    confidence = np.array([probability.max() for probability in probabilities])
    right = np.array([case.right[probability.argmax()] for case, probability in zip(cases, probabilities, strict=True)])
    order = np.argsort(-confidence)
    weights = np.array([case.weight for case in cases])[order]
    # Half by what happened and half by what was promised: either alone is noisy on few documents.
    reached = np.cumsum(weights * (right + confidence)[order] / 2) / np.cumsum(weights) >= precision
    return float(np.clip(confidence[order][reached].min(initial=1.0), LEAST_THRESHOLD, precision))


def _level(cases: list[_Case], rule: Rule, step: int, coverage: float) -> float:
    """The narrowest interval that met the truth often enough."""
    total = sum(case.weight for case in cases)
    for level in np.arange(0.5 if total >= LEAST_CASES else coverage, 0.99, 0.01):
        spans = ((case, interval(case.votes, replace(rule, threshold=level), step)) for case in cases)
        met = sum(c.weight for c, s in spans if c.date and s.not_before <= c.date[1] and s.not_after >= c.date[0])
        if met >= coverage * total:
            return float(level)
    return 0.99
