"""What a page's language says of its place, also for languages that no training document is in."""

from collections.abc import Sequence

import numpy as np

LANGUAGE_PLACES: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("fre", "frm", "fro", "pro"), ("france",)),
    **dict.fromkeys(("spa", "cat"), ("iberia",)),
    **dict.fromkeys(("dan", "swe", "fin", "pol", "cze", "slo", "hun"), ("other",)),
    "por": ("iberia", "other"),
    "eng": ("british-isles", "other"),
    "ita": ("italy",),
    "ger": ("german-lands",),
    "dut": ("low-countries",),
}
"""By ISO 639-2/B code. The Americas are `other`, and Latin was written everywhere. Stored models rely on this order."""
UNSEEN = 8
"""How many times more a language counts if the other evidence has no document in it to go by."""


def language_vector(language: str | None) -> np.ndarray:
    return np.array([language == code for code in LANGUAGE_PLACES], np.float32)


def language_prior(places: Sequence[str], documents: np.ndarray) -> np.ndarray:
    """Each language's vote for each place, given how many training `documents` are in it."""
    is_home = np.array([[place in homes for place in places] for homes in LANGUAGE_PLACES.values()])
    return (is_home * (1 + UNSEEN / (1 + documents[:, None]))).astype(np.float32)
