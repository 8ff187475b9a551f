"""Finds where a volume changes its medium, script, font or period."""

from collections.abc import Collection, Iterable
from itertools import pairwise

import numpy as np

from ocrd_histclf.domain import Evidence
from ocrd_histclf.kits.aggregation.calibration import Calibration
from ocrd_histclf.kits.aggregation.pooling import Votes, gather

SMOOTHING = 0.02
"""Added to every probability, so that no page alone is sure enough to start a part."""
CHANGE_COST = 6.0
PERIOD_YEARS = 60
MOST_PAGE_COST = 5.0


def split_into_parts(pages: Collection[Evidence], calibration: Calibration) -> list[tuple[int, int]]:
    """Start and end indices of the parts: the cheapest path through (style, period), paying for each change."""
    if len(pages) < 4:
        return [(0, len(pages))] if pages else []
    votes = gather(pages, calibration.date_step)
    styles, periods = _styles(votes, calibration, len(pages)), _periods(votes, calibration, len(pages))
    states = _cheapest_path(map(_costs, styles, periods, (page.weight for page in pages)), len(pages))
    return list(pairwise([0, *(np.flatnonzero(np.diff(states)) + 1).tolist(), len(pages)]))


def _costs(styles: np.ndarray, periods: np.ndarray, weight: float) -> np.ndarray:
    """What it costs one page to be in each pair of a style and a period."""
    costs = -np.log(np.outer(styles + SMOOTHING, periods + SMOOTHING)).ravel()
    return weight * np.minimum(costs - costs.min(), MOST_PAGE_COST)


def _styles(votes: dict[str, Votes], calibration: Calibration, count: int) -> np.ndarray:
    """For each page, the probability of each medium with each of its scripts or fonts."""
    medium = votes.get("medium")
    columns = []
    for name, probability in zip(medium.classes, medium.rows.T, strict=True) if medium else [("", np.ones(count))]:
        applying = [tasks for stratum, tasks in calibration.applies.items() if stratum.endswith(name)]
        tasks = [t for t in ("script", "font") if t in votes and (not applying or any(t in a for a in applying))]
        for task in tasks:
            columns.append(probability[:, None] * (votes[task].rows @ _compatible(votes[task].classes, calibration)))
        if not tasks:
            columns.append(probability[:, None])
    return np.hstack(columns)


def _compatible(classes: list[str], calibration: Calibration) -> np.ndarray:
    pairs = {frozenset(pair) for pair in calibration.companions}
    return np.array([[a == b or {a, b} in pairs for a in classes] for b in classes], float)


def _periods(votes: dict[str, Votes], calibration: Calibration, count: int) -> np.ndarray:
    if "date" not in votes:
        return np.ones((count, 1))
    years = np.array(votes["date"].classes, int)
    centres = years[:: max(1, PERIOD_YEARS // 3 // calibration.date_step)]
    return votes["date"].rows @ (np.abs(years[:, None] - centres) <= PERIOD_YEARS)


def _cheapest_path(costs: Iterable[np.ndarray], count: int) -> np.ndarray:
    # A long volume has more probabilities of a few odd pages in a row, so a change costs more in it.
    change = CHANGE_COST + 2 * np.log(count / 4)
    total, stays, best = np.zeros(1), [], []
    for page in costs:
        best.append(int(total.argmin()))
        stays.append(total <= total.min() + change)
        total = np.minimum(total, total.min() + change) + page
    states = [int(total.argmin())]
    for stay, other in zip(stays[:0:-1], best[:0:-1], strict=True):
        states.append(states[-1] if stay[states[-1]] else other)
    return np.array(states[::-1])
