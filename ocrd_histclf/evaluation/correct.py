"""What a correction did: errors before and after, and words mended and spoiled."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from statistics import mean
from typing import Any

from rapidfuzz.distance import Levenshtein

from ocrd_histclf.datasets.transcription import fold
from ocrd_histclf.domain import Page
from ocrd_histclf.evaluation.metrics import long_enough, totals


def true_texts(true: Page, found: Page) -> dict[str, str]:
    """The true text for each found line that lies on one true line, by the found line's id."""
    from ocrd_histclf.evaluation.segment import match  # learning from plain texts needs no shapely

    wanted, claimed = [line for line in true.lines if line.reading], found.lines
    pairs = match([line.outline for line in wanted], [line.outline for line in claimed]) if wanted and claimed else {}
    return {claimed[other].id: reading.text for one, other in pairs.items() if (reading := wanted[one].reading)}


def right_words(true: str, read: str) -> set[int]:
    """The places of the true words that were read without an error."""
    blocks = Levenshtein.opcodes(true.split(), read.split()).as_matching_blocks()
    return {place for block in blocks for place in range(block.a, block.a + block.size)}


def line_counts(true: str, before: str, after: str) -> Counter[str]:
    """Compares three lines as they are: fold them first."""
    was_right, is_right = right_words(true, before), right_words(true, after)
    return Counter(
        characters=len(true),
        words=len(true.split()),
        before=Levenshtein.distance(true, before),
        after=Levenshtein.distance(true, after),
        mended=len(is_right - was_right),
        spoiled=len(was_right - is_right),
    )


def correction_counts(truth: Mapping[str, str], before: Page, after: Page) -> Counter[str]:
    """Over the lines whose true text is given by their id."""
    counts: Counter[str] = Counter()
    corrected = {line.id: line.reading for line in after.lines}
    for line in before.lines:
        if line.id in truth and line.reading:
            old, new = line.reading.text, (corrected.get(line.id) or line.reading).text
            counts.update(line_counts(fold(truth[line.id]), fold(old), fold(new)))
    return counts


def summary(pages: Iterable[tuple[str, str, Mapping[str, int]]]) -> dict[str, Any]:
    """From each page's group, document and counts. Error rates are means over documents, in percent."""
    groups = {group: _group(documents.values()) for group, documents in totals(pages, Counter[str]).items()}
    return {
        "groups": groups,
        "fewer_errors": round(mean(row["fewer_errors"] for row in groups.values()), 1),
        **{name: sum(row[name] for row in groups.values()) for name in ("mended", "spoiled")},
    }


def _group(documents: Collection[Counter[str]]) -> dict[str, float]:
    long = long_enough(documents, lambda counts: counts["characters"])
    before, after = (mean(100 * c[name] / max(c["characters"], 1) for c in long) for name in ("before", "after"))
    total = sum(documents, Counter[str]())
    return {
        "documents": len(long),
        "cer_before": round(before, 2),
        "cer_after": round(after, 2),
        "fewer_errors": round(100 * (1 - after / before), 1) if before else 0.0,
        "mended": total["mended"],
        "spoiled": total["spoiled"],
        "true_words": total["true_words"],
        "true_words_changed": total["true_words_changed"],
    }
