"""What recognizers tend to read in place of what."""

from collections.abc import Iterator, Mapping, Sequence

from histclf_plugins.language.spelling import edits
from ocrd_histclf.domain.letters import fold_letters

UNSEEN_CONFUSION = -10.0
"""The log-probability of a confusion of one symbol that was not learned; each further symbol costs half as much."""

Confusions = Mapping[str, Mapping[str, float]]
"""By the piece that was read and the piece that was meant, the log of how often that is so."""
Swaps = Sequence[tuple[str, str]]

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


def changes(read: str, meant: str) -> Iterator[tuple[str, str]]:
    read, meant = fold_letters(read), fold_letters(meant)
    return ((read[start:stop], meant[first:last]) for start, stop, first, last in edits(read, meant))


def likelihood(confusions: Confusions, read: str, meant: str) -> float:
    return sum(
        confusions.get(wrong, {}).get(right, UNSEEN_CONFUSION * (1 + max(len(wrong), len(right))) / 2)
        for wrong, right in changes(read, meant)
    )
