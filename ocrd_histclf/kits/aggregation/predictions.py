"""Labels and a date from the evidence of one page or many."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ocrd_histclf.domain import Classification, DateEstimate, Evidence, Part, Record, Verdict
from ocrd_histclf.domain.classification import NO_VOTE
from ocrd_histclf.domain.lazy import LazyMapping
from ocrd_histclf.kits.aggregation.calibration import Calibration, Rule
from ocrd_histclf.kits.aggregation.imprints import statements_in, with_imprint
from ocrd_histclf.kits.aggregation.outliers import find_additions
from ocrd_histclf.kits.aggregation.parts import split_into_parts
from ocrd_histclf.kits.aggregation.pooling import (
    IMPRINT,
    LANGUAGE,
    Votes,
    gather,
    quantiles,
    sharpened,
    stratum_of,
    voting,
)

IMPRINT_ODDS = 50.0
"""How much a stated place multiplies the odds of its region. Only models of format 1 use this and `IMPRINT_TAIL`."""
IMPRINT_TAIL = 0.01
"""A stated year that lies this far out in the writing's own distribution is taken as misread or quoted."""
SOLE = 0.98
"""Below this confidence, a given label shares its shortlist with the runner-up."""
LEAST_CANDIDATE = 0.001
INSERT = Evidence(no_vote="insert")


def conclude(name: str, evidence: Mapping[str, Evidence], calibration: Calibration) -> Record:
    """The record of a document. Later additions have no vote, and a volume of several parts is classified by parts."""
    voters = [page for page, found in evidence.items() if voting(found)]

    def evidence_of(chosen: Sequence[str]) -> Collection[Evidence]:
        return LazyMapping(chosen, evidence.__getitem__).values()

    added = {voters[index] for index in find_additions(evidence_of(voters), calibration.date_step)}
    voters = [page for page in voters if page not in added]
    runs = [voters[start:end] for start, end in split_into_parts(evidence_of(voters), calibration)]
    parts = [Part(run[0], run[-1], _aggregate_voters(evidence_of(run), calibration)) for run in runs]
    whole = parts[0].classification if parts else _without_votes(evidence.values())
    stated = statements_in((page, evidence[page]) for page in evidence if page not in added)

    def page_estimate(page: str) -> Classification:
        return aggregate([INSERT if page in added else evidence[page]], calibration)

    def with_stated(estimate: Classification, chosen: Collection[str]) -> Classification:
        own = [found for found in stated if found.imprint.page in chosen]
        return with_imprint(estimate, own, lambda page: page_estimate(page).date)

    pages = LazyMapping(evidence, lambda page: with_stated(page_estimate(page), [page]))
    language = _language(evidence_of(voters))
    if len(parts) < 2:
        return Record(name, with_stated(whole, evidence), pages, language=language)
    parts = [
        replace(part, classification=with_stated(part.classification, run))
        for run, part in zip(runs, parts, strict=True)
    ]
    largest = max(zip(runs, parts, strict=True), key=lambda pair: len(pair[0]))[1]
    imprint = next(filter(None, (part.classification.imprint for part in parts)), None)
    return Record(name, replace(_combined(largest, parts), imprint=imprint), pages, tuple(parts), language)


def _language(pages: Collection[Evidence]) -> str | None:
    """That of most of the writing. Pages in no known language vote too, so a Latin preface does not decide it."""
    weights: dict[str | None, float] = defaultdict(float)
    for page in pages:
        weights[page.notes.get(LANGUAGE)] += page.weight
    return max(weights, key=weights.__getitem__, default=None)


def aggregate(pages: Sequence[Evidence], calibration: Calibration) -> Classification:
    """One verdict for each task that applies to these pages."""
    voters = [page for page in pages if voting(page)]
    return _aggregate_voters(voters, calibration) if voters else _without_votes(pages)


def _without_votes(pages: Collection[Evidence]) -> Classification:
    reasons = {page.no_vote for page in pages}
    return Classification(no_vote=next((reason for reason in NO_VOTE if reason in reasons), None))


def _aggregate_voters(pages: Collection[Evidence], calibration: Calibration) -> Classification:
    votes = gather(pages, calibration.date_step)
    stratum = stratum_of(votes, calibration)
    # The ragged lines of a hand look too much like a title page for its years to be trusted.
    is_print = "medium" not in votes or votes["medium"].best == "printed"
    imprints = [page.notes[IMPRINT] for page in pages if IMPRINT in page.notes and is_print]
    applying = [task for task in votes if task in calibration.applies.get(stratum, votes)]
    date = None
    if "date" in applying:
        date, imprints = _date(votes["date"], calibration.rule(stratum, "date"), calibration.date_step, imprints)
    labels = {
        task: _verdict(votes[task], calibration.rule(stratum, task), imprints if task == "place" else [])
        for task in applying
        if task != "date"
    }
    return Classification(labels, date)


def calibrated(votes: Votes, rule: Rule) -> np.ndarray:
    return sharpened(votes.pooled, rule.exponent(float(votes.weights.sum())))


def interval(votes: Votes, rule: Rule, step: int) -> DateEstimate:
    """The median, and the shortest interval around it that holds the rule's share of the probability."""
    below = (1 - rule.threshold) * np.linspace(0.05, 0.95, 19)
    years = quantiles(votes.classes, calibrated(votes, rule), step, [0.5, *below, *(below + rule.threshold)])
    first, last = min(years[1:].reshape(2, -1).T, key=lambda ends: ends[1] - ends[0])
    return DateEstimate(round(years[0]), round(first), round(last))


def _verdict(votes: Votes, rule: Rule, imprints: Sequence[Mapping[str, Any]]) -> Verdict:
    probabilities, reason = calibrated(votes, rule), None
    stated = [imprint for imprint in imprints if imprint.get("place") in votes.classes]
    if len({imprint["place"] for imprint in stated}) == 1:
        at = votes.classes.index(stated[0]["place"])
        probabilities[at] = max(probabilities[at], 0.05) * IMPRINT_ODDS
        probabilities /= probabilities.sum()
        reason = _reason(stated[0]) if probabilities.argmax() == at else None
    ranked = sorted(zip(votes.classes, probabilities.tolist(), strict=True), key=lambda pair: -pair[1])
    label, confidence = ranked[0]
    candidates = {name: round(probability, 4) for name, probability in ranked if probability >= LEAST_CANDIDATE}
    is_sure, pair = confidence >= rule.threshold, dict(ranked[:2])
    if not is_sure:
        reason = _withheld(confidence, rule.threshold)
    is_listed = is_sure or sum(pair.values()) >= rule.shortlist
    shortlist = (label,) if is_sure and confidence >= SOLE else tuple(pair) if is_listed else ()
    return Verdict(label if is_sure else None, round(confidence, 4), candidates, reason, shortlist)


def _withheld(confidence: float, threshold: float) -> str:
    """Each task and kind of document has its own threshold, so a lower confidence may be enough elsewhere."""
    if threshold >= 1:
        return "withheld: for such documents the model is too often wrong on this, however sure it is"
    digits = 1 if round(100 * confidence) == round(100 * threshold) else 0
    needed, reached = f"{threshold:.{digits}%}", f"{confidence:.{digits}%}"
    return f"withheld: for such documents this needs {needed} to be reliable, and has {reached}"


def _date(
    votes: Votes, rule: Rule, step: int, imprints: list[Mapping[str, Any]]
) -> tuple[DateEstimate, list[Mapping[str, Any]]]:
    """The date, and the imprints that the writing does not contradict."""
    estimate, possible = (
        interval(votes, rule, step),
        interval(votes, replace(rule, threshold=1 - 2 * IMPRINT_TAIL), step),
    )
    accepted = [i for i in imprints if possible.not_before <= i.get("year", possible.year) <= possible.not_after]
    dated = [imprint for imprint in accepted if "year" in imprint]
    if not dated:
        return estimate, accepted
    chosen, years = min(dated, key=lambda i: abs(i["year"] - estimate.year)), [imprint["year"] for imprint in dated]
    # Printed years are misread now and then, so the interval still reaches to what the writing suggests.
    first, last = min(*years, estimate.year), max(*years, estimate.year)
    return DateEstimate(chosen["year"], first, last, _reason(chosen)), accepted


def _reason(imprint: Mapping[str, Any]) -> str:
    return f"the imprint reads: {imprint['text']}"


def _combined(largest: Part, parts: Sequence[Part]) -> Classification:
    """The largest part's verdicts, withheld where another part differs, and a date that spans all parts."""
    labels = {}
    for task, verdict in largest.classification.labels.items():
        others = [part.classification.labels.get(task) for part in parts]
        agreed = all(other and next(iter(other.candidates)) == verdict.label for other in others)
        labels[task] = (
            verdict if agreed else replace(verdict, label=None, shortlist=(), reason="the volume's parts differ")
        )
    date, dates = largest.classification.date, [p.classification.date for p in parts if p.classification.date]
    span = date and DateEstimate(date.year, min(d.not_before for d in dates), max(d.not_after for d in dates))
    return Classification(labels, span)
