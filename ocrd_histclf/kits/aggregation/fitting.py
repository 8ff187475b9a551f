"""Fits a Calibration to the evidence of documents that the model has not seen."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np
from scipy.optimize import minimize

from ocrd_histclf.datasets.labels import Labelled
from ocrd_histclf.domain import Evidence
from ocrd_histclf.kits.aggregation.calibration import ANY, Calibration, Rule
from ocrd_histclf.kits.aggregation.pooling import FLOOR, Votes, gather, stratum_of, voting
from ocrd_histclf.kits.aggregation.predictions import SOLE, interval
from ocrd_histclf.runtime.perceptron import softmax

LEAST_CASES = 30
"""A stratum with fewer documents takes the common rule."""
LEAST_THRESHOLD, LEAST_SHORTLIST, MOST_THRESHOLD = 0.6, 0.8, 0.998
MOST_GAIN = 0.4
"""A gain is fitted to a few pages of each document, and must also suit a volume of a thousand."""
HeldOut = Sequence[tuple[Labelled, Sequence[Evidence]]]


@dataclass(frozen=True)
class _Case:
    votes: Votes
    right: np.ndarray
    """Which classes count as right."""
    weight: float
    date: tuple[int, int] | None

    @cached_property
    def amount(self) -> float:
        return float(self.votes.weights.sum())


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
    held_out: HeldOut,
    calibration: Calibration,
    precision: float = 0.95,
    coverage: float = 0.9,
    coverages: Mapping[str, float] | None = None,
    others: Sequence[HeldOut] = (),
) -> Calibration:
    """Add rules under which given labels and shortlists are right at `precision`.

    Date intervals meet the truth at `coverage`, which `coverages` overrides for some strata. The `others` are the same
    documents held out in other ways. The rates of labels and intervals hold for each way, and that of shortlists for
    all ways together.
    """
    ways = [_by_problem(documents, calibration) for documents in (held_out, *others)]
    rules: dict[str, dict[str, Rule]] = defaultdict(dict)
    for (stratum, task), found in sorted(ways[0].items()):
        if stratum == ANY or sum(case.weight for case in found) >= LEAST_CASES:
            rule, each = _fit_temperature(found), [way[stratum, task] for way in ways if way.get((stratum, task))]
            if task == "date":
                share = (coverages or {}).get(stratum, coverage)
                level = max(_level(cases, rule, calibration.date_step, share) for cases in each)
                rules[stratum][task] = replace(rule, threshold=round(level, 3))
            else:
                rule = replace(rule, threshold=max(_label_threshold(cases, rule, precision) for cases in each))
                least = _shortlist_threshold([case for cases in each for case in cases], rule, precision)
                rules[stratum][task] = replace(rule, shortlist=least)
    return replace(calibration, rules=dict(rules))


def _by_problem(held_out: HeldOut, calibration: Calibration) -> dict[tuple[str, str], list[_Case]]:
    cases = defaultdict(list)
    for item, pages in held_out:
        for stratum, task, case in _cases(item, [page for page in pages if voting(page)], calibration):
            for key in {stratum, ANY}:
                cases[key, task].append(case)
    return dict(cases)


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


def _table(cases: list[_Case]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A row for each case: its logarithms of probabilities and its right classes, padded; and the weights."""
    logs = np.full((len(cases), max(2, *(len(case.right) for case in cases))), -np.inf)
    right = np.zeros(logs.shape, bool)
    for k, case in enumerate(cases):
        logs[k, : len(case.right)], right[k, : len(case.right)] = np.log(case.votes.pooled.clip(FLOOR)), case.right
    return logs, right, np.array([case.weight for case in cases])


def _exponents(cases: list[_Case], rule: Rule) -> np.ndarray:
    return np.array([[rule.exponent(case.amount)] for case in cases])


def _fit_temperature(cases: list[_Case]) -> Rule:
    """Maximum likelihood, drawn towards no change so that a handful of documents cannot make a model certain."""
    logs, right, weights = _table(cases)

    def cost(values: np.ndarray) -> float:
        hits = (softmax(logs * _exponents(cases, Rule(*values))) * right).sum(axis=1)
        return float(2 * values @ values - weights @ np.log(hits + 1e-3))

    options = {"xatol": 0.02, "fatol": 0.05, "initial_simplex": [[0, 0], [0.3, 0], [0, 0.3]]}
    found = minimize(
        cost, np.zeros(2), method="Nelder-Mead", bounds=[(-3, 3), (-MOST_GAIN / 2, MOST_GAIN)], options=options
    ).x
    return Rule(*found.round(3).tolist())


def _best_two(cases: list[_Case], rule: Rule) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each case, the probabilities of its best two labels, whether they are right, and its weight."""
    logs, right, weights = _table(cases)
    best, probabilities = np.argsort(-logs, axis=1)[:, :2], softmax(logs * _exponents(cases, rule))
    return np.take_along_axis(probabilities, best, 1), np.take_along_axis(right, best, 1), weights


def _lowest(rank: np.ndarray, promised: np.ndarray, right: np.ndarray, weights: np.ndarray, precision: float) -> float:
    """The lowest rank down to which the answers were right often enough."""
    # On few documents what happened is noisy, so what was promised counts too.
    trust, order = weights.sum() / (weights.sum() + LEAST_CASES), np.argsort(-rank)
    rates = trust * right + (1 - trust) * promised
    reached = np.cumsum((weights * rates)[order]) / np.cumsum(weights[order]) >= precision
    return round(float(rank[order][reached].min(initial=1.0)), 3)


def _label_threshold(cases: list[_Case], rule: Rule, precision: float) -> float:
    shares, hits, weights = _best_two(cases, rule)
    lowest = _lowest(shares[:, 0], shares[:, 0], hits[:, 0], weights, precision)
    return float(np.clip(lowest, LEAST_THRESHOLD, MOST_THRESHOLD if weights.sum() >= LEAST_CASES else precision))


def _shortlist_threshold(cases: list[_Case], rule: Rule, precision: float) -> float:
    """A label that is given always has a shortlist, which counts towards the rate."""
    shares, hits, weights = _best_two(cases, rule)
    is_sure, pair = shares[:, 0] >= rule.threshold, shares.sum(axis=1)
    is_sole = is_sure & (shares[:, 0] >= SOLE)
    promised, right = np.where(is_sole, shares[:, 0], pair), np.where(is_sole, hits[:, 0], hits.any(axis=1))
    return float(np.clip(_lowest(pair + is_sure, promised, right, weights, precision), LEAST_SHORTLIST, MOST_THRESHOLD))


def _level(cases: list[_Case], rule: Rule, step: int, coverage: float) -> float:
    """The narrowest interval that met the truth often enough."""
    total = sum(case.weight for case in cases)

    def is_enough(level: float) -> bool:
        spans = ((case, interval(case.votes, replace(rule, threshold=level), step)) for case in cases)
        met = sum(c.weight for c, s in spans if c.date and s.not_before <= c.date[1] and s.not_after >= c.date[0])
        return met >= coverage * total

    levels = np.arange(0.5 if total >= LEAST_CASES else coverage, 0.985, 0.01).tolist()
    return float([*levels, 0.99][bisect_left(levels, True, key=is_enough)])
