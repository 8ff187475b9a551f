"""Chooses a document's imprint among what its pages state, and weighs it against what the writing suggests."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

from ocrd_histclf.domain import Classification, DateEstimate, Evidence, Imprint, Verdict
from ocrd_histclf.domain.taxonomy import REGIONS, best

STATEMENT = "statement"
"""The key in `Evidence.notes` of a `Statement`."""

Kind = Literal["title-page", "masthead", "colophon", "verso", "dateline"]
YEAR_RATES: Mapping[Kind, float] = {
    "title-page": 0.96,
    "masthead": 0.96,
    "colophon": 0.92,
    "verso": 0.88,
    "dateline": 0.95,
}
"""How often a year that was read there is the document's, the preferred kind first.

These are the rates on training documents, with one more right and one more wrong case each (benchmarks/imprint.py).
Mastheads were too few to measure, and take that of title pages.
"""
REGION_RATE = 0.97
"""How often a stated city lies in the region where the document was made."""
WRONG_YEAR = 1 / 500
"""The probability of any one year, given that a wrong year was read."""
LEAST_SCALE = 20.0
"""In years. An estimate's error is taken to follow a Laplace distribution with at least this scale."""
LEAST_REGION = 0.1
"""No region counts as less likely than this by the writing alone."""
SURE = 0.9
"""From this probability on, a stated year is the whole interval, and a stated city's region is the label."""


@dataclass(frozen=True)
class Statement:
    """What one page states. A verso is a page with only a copyright notice or a printer's line."""

    kind: Kind
    imprint: Imprint
    regions: tuple[str, ...] = ()
    """The labels of `place` that suit the city."""

    @property
    def is_whole_title_page(self) -> bool:
        return self.kind == "title-page" and bool(self.imprint.year and self.imprint.place)

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {"regions": list(self.regions)}

    @classmethod
    def of(cls, evidence: Evidence, page: str | None = None) -> "Statement | None":
        if not (note := evidence.notes.get(STATEMENT)):
            return None
        return cls(note["kind"], Imprint.from_json({**note["imprint"], "page": page}), tuple(note["regions"]))


def statements_in(pages: Iterable[tuple[str, Evidence]]) -> list[Statement]:
    return [statement for page, evidence in pages if (statement := Statement.of(evidence, page))]


def with_imprint(
    estimate: Classification,
    statements: Sequence[Statement],
    page_date: Callable[[str], DateEstimate | None] = lambda _: None,
) -> Classification:
    """Add the imprint, and let it decide the date and the place unless the writing contradicts it.

    `page_date` estimates one page's date, by which the new title page of a facsimile is believed.
    """
    medium = best(estimate.labels["medium"].candidates) if "medium" in estimate.labels else None
    ranked = sorted((found for found in statements if _suits(found.kind, medium)), key=_preference)
    if not ranked:
        return estimate

    def belief(found: Statement) -> float:
        if not (found.imprint.year and estimate.date):
            return 1.0
        # A title page that is older than the book is an illustration in it.
        may_be_new = found.kind in ("title-page", "verso", "colophon") and found.imprint.year > estimate.date.year
        own = page_date(found.imprint.page or "") if may_be_new else None
        return max(_year_belief(found, date) for date in (estimate.date, own) if date)

    credible = [found for found in ranked if belief(found) >= 0.5]
    if not credible:
        # A reprint keeps the imprint of its original. A year after the writing's time is more likely misread.
        if ranked[0].kind not in ("title-page", "colophon"):
            return estimate
        is_earlier = estimate.date and (ranked[0].imprint.year or 0) < estimate.date.year
        return replace(estimate, imprint=ranked[0].imprint if is_earlier else replace(ranked[0].imprint, year=None))
    dated = [found for found in credible if found.imprint.year]
    placed = next((found for found in credible if found.imprint.place), None)
    sources = [credible[0], *dated[:1], *filter(None, [placed])]
    fields = {name: getattr(found.imprint, name) for found in sources[::-1] for name in _given(found.imprint)}
    date, labels = estimate.date, dict(estimate.labels)
    if date and dated:
        years = [found.imprint.year or 0 for found in dated if found.kind == dated[0].kind]
        ends = years if belief(dated[0]) >= SURE else [*years, date.year]
        date = DateEstimate(years[0], min(ends), max(ends), _reason(dated[0]))
    if placed and "place" in labels:
        labels["place"] = _place(labels["place"], placed)
    return replace(estimate, labels=labels, date=date, imprint=Imprint(**fields))


def _suits(kind: Kind, medium: str | None) -> bool:
    """A dateline in a print is that of a preface or of an edited letter, and a manuscript's printed title is later."""
    return medium != "printed" if kind == "dateline" else medium != "handwritten"


def _preference(found: Statement) -> tuple[int, int]:
    return list(YEAR_RATES).index(found.kind), -bool(found.imprint.year) - bool(found.imprint.place)


def _given(imprint: Imprint) -> list[str]:
    return [name for name, value in vars(imprint).items() if value]


def _year_belief(found: Statement, date: DateEstimate) -> float:
    """The probability that the stated year is right, by Bayes' rule."""
    distance, rate = (found.imprint.year or 0) - date.year, YEAR_RATES[found.kind]
    # Nine tenths of a Laplace distribution lie within ln 10 times its scale.
    scale = max(LEAST_SCALE, (date.not_after - date.not_before) / 2 / math.log(10))
    right = rate * math.exp(-abs(distance) / scale) / (2 * scale)
    return right / (right + (1 - rate) * WRONG_YEAR)


def _place(verdict: Verdict, found: Statement) -> Verdict:
    """The verdict after Bayes' rule. A model whose labels are not our regions keeps its own."""
    if not verdict.candidates.keys() & {*REGIONS}:
        return verdict
    odds = {label: share * (1 - REGION_RATE) / (len(REGIONS) - 1) for label, share in verdict.candidates.items()}
    odds |= {label: REGION_RATE * max(verdict.candidates.get(label, 0.0), LEAST_REGION) for label in found.regions}
    shares = {label: round(odds[label] / sum(odds.values()), 4) for label in sorted(odds, key=lambda k: -odds[k])}
    label, confidence = next(iter(shares.items()))
    candidates = {name: share for name, share in shares.items() if share >= 0.001}
    shortlist = tuple(candidates)[: 1 if confidence >= SURE else 2]
    return Verdict(label if confidence >= SURE else None, confidence, candidates, _reason(found), shortlist)


def _reason(found: Statement) -> str:
    return f"the imprint reads: {found.imprint.statement}"
