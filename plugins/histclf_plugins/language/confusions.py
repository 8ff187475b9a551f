"""What recognizers tend to read in place of what."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping

from histclf_plugins.language.spelling import edits, plain

LONGEST = 2
LEAST_DOCUMENTS = 3
UNHEARD_OF = -10.0
"""The log-probability of a confusion of one symbol that was not learned; each further symbol costs half as much."""

Confusions = Mapping[str, Mapping[str, float]]
"""By the piece that was read and the piece that was meant, the log of how often that is so."""


def _changes(read: str, meant: str) -> Iterator[tuple[str, str]]:
    read, meant = plain(read), plain(meant)
    return ((read[start:stop], meant[first:last]) for start, stop, first, last in edits(read, meant))


def likelihood(confusions: Confusions, read: str, meant: str) -> float:
    return sum(
        confusions.get(wrong, {}).get(right, UNHEARD_OF * (1 + max(len(wrong), len(right))) / 2)
        for wrong, right in _changes(read, meant)
    )


def learn(lines: Iterable[tuple[str, str, str]]) -> Confusions:
    """From lines given as their document's name, what was read and what was meant."""
    seen: Counter[str] = Counter()
    found: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for document, read, meant in lines:
        text = plain(read)
        seen.update(text[start : start + size] for size in range(LONGEST + 1) for start in range(len(text) - size + 1))
        for change in _changes(read, meant):
            if max(map(len, change)) <= LONGEST:
                found[change][document] += 1
    confusions: dict[str, dict[str, float]] = defaultdict(dict)
    for (wrong, right), documents in sorted(found.items()):
        if len(documents) >= LEAST_DOCUMENTS:
            confusions[wrong][right] = round(max(UNHEARD_OF, math.log(documents.total() / (seen[wrong] + 50))), 1)
    return dict(confusions)
