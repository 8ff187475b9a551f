"""What recognizers tend to read in place of what."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from histclf_plugins.language.spelling import edits, plain

LONGEST = 2
LEAST_DOCUMENTS = 3
UNHEARD_OF = -10.0
"""The log-probability of a confusion of one symbol that was not learned; each further symbol costs half as much."""

Confusions = Mapping[str, Mapping[str, float]]
"""By the piece that was read and the piece that was meant, the log of how often that is so."""
Swaps = Sequence[tuple[str, str]]

LOOK_ALIKES = "rn:m ni:m in:m ii:u li:h cl:d ri:n c:e n:u f:s b:h l:t l:i o:c t:r"
"""Pieces that any engine may take for one another, either way."""
MOST_SWAPS = 60


def commonest(confusions: Confusions) -> Swaps:
    """The likeliest confusions among small letters."""
    ranked = sorted((-chance, wrong, right) for wrong, row in confusions.items() for right, chance in row.items())
    small = [(a, b) for _, a, b in ranked if a.isalpha() and b.isalpha() and (a + b).islower()]
    return small[:MOST_SWAPS]


def confused(key: str, swaps: Swaps) -> Iterator[str]:
    """The words that one swap makes of a word."""
    for wrong, right in swaps:
        place = key.find(wrong)
        while place >= 0:
            yield key[:place] + right + key[place + len(wrong) :]
            place = key.find(wrong, place + 1)


def smudged(text: str, share: float, chance: random.Random) -> str:
    """The text with look-alikes in about `share` of its words, as a good engine leaves it."""
    pairs = [pair.split(":") for pair in LOOK_ALIKES.split()]
    swaps = [*((a, b) for a, b in pairs), *((b, a) for a, b in pairs), ("ſ", "f")]
    words = text.split()
    return " ".join(chance.choice([*confused(w, swaps)] or [w]) if chance.random() < share else w for w in words)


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
