"""What a page's language says of its place, also for languages that no training document is in."""

from collections.abc import Sequence

import numpy as np

LANGUAGE_PLACES: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("fre", "frm", "fro", "pro"), ("france",)),
    **dict.fromkeys(("spa", "cat"), ("iberia",)),
    **dict.fromkeys(("dan", "swe", "fin", "pol", "cze", "slo", "hun"), ("other",)),
    "por": ("iberia", "other"),
    "eng": ("british-isles", "north-america", "other"),
    "ita": ("italy",),
    "ger": ("german-lands",),
    "dut": ("low-countries",),
}
"""By ISO 639-2/B code. Latin America is `other`, and Latin was written everywhere. Stored models rely on this order."""
ABROAD = {"fre": ("low-countries", "other"), "frm": ("other",), "ger": ("low-countries", "other"), "spa": ("other",)}
"""Where else many books in a language were made. Such a place has half a vote."""
UNSEEN = 8
"""How many times more a language counts if the other evidence has no document in it to go by."""


def language_vector(language: str | None) -> np.ndarray:
    return np.array([language == code for code in LANGUAGE_PLACES], np.float32)


def language_prior(places: Sequence[str], documents: np.ndarray) -> np.ndarray:
    """Each language's vote for each place, given how many training `documents` are in it."""
    is_home = np.array([[place in homes for place in places] for homes in LANGUAGE_PLACES.values()])
    is_abroad = np.array([[place in ABROAD.get(code, ()) for place in places] for code in LANGUAGE_PLACES])
    return (is_home * (1 + UNSEEN / (1 + documents[:, None])) + 0.5 * is_abroad).astype(np.float32)
