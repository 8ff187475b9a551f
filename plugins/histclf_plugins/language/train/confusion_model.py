"""Learns the confusions of recognizers, and imitates them."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Iterable

from histclf_plugins.language.confusions import UNSEEN_CONFUSION, Confusions, changes, confused
from ocrd_histclf.domain.letters import fold_letters

LONGEST = 2
LEAST_DOCUMENTS = 3
LOOK_ALIKES = "rn:m ni:m in:m ii:u li:h cl:d ri:n c:e n:u f:s b:h l:t l:i o:c t:r"
"""Pieces that any engine may take for one another, either way."""


def with_confusions(text: str, share: float, rng: random.Random) -> str:
    """The text with look-alikes in about `share` of its words, as a good engine leaves it."""
    pairs = [pair.split(":") for pair in LOOK_ALIKES.split()]
    swaps = [*((a, b) for a, b in pairs), *((b, a) for a, b in pairs), ("ſ", "f")]
    words = text.split()
    return " ".join(rng.choice([*confused(w, swaps)] or [w]) if rng.random() < share else w for w in words)


def learn(lines: Iterable[tuple[str, str, str]]) -> Confusions:
    """From lines given as their document's name, what was read and what was meant."""
    seen: Counter[str] = Counter()
    found: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for document, read, meant in lines:
        text = fold_letters(read)
        seen.update(text[start : start + size] for size in range(LONGEST + 1) for start in range(len(text) - size + 1))
        for change in changes(read, meant):
            if max(map(len, change)) <= LONGEST:
                found[change][document] += 1
    confusions: dict[str, dict[str, float]] = defaultdict(dict)
    for (wrong, right), documents in sorted(found.items()):
        if len(documents) >= LEAST_DOCUMENTS:
            confusions[wrong][right] = round(max(UNSEEN_CONFUSION, math.log(documents.total() / (seen[wrong] + 50))), 1)
    return dict(confusions)
