"""What a page's language says of its place, also for languages that no training document is in."""

import re
from collections.abc import Sequence

import numpy as np

from histclf_plugins.patches.tasks import Scores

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

_OR = r"\b(?:dis|un)?(?:ard|arm|behavi|cand|clam|col|endeav|fav|ferv|flav|harb|hon|hum|lab|neighb|od|parl|rum|splend"
_OR += r"|val|vap|vig)"
_ENDING = r"(?:s|ed|ing|abl[ey]|ite|ites|hood|er|ers)?\b"
_DOUBLED = r"\b(?:travel|label|level|marvel|quarrel|counsel|cancel|jewel|wool)"
USAGE = {
    "british-isles": rf"{_OR}our{_ENDING}|{_DOUBLED}l(?:e[drn]|ing|ous)|\b(?:cent|theat|fib|lust|somb|meag)res?\b"
    r"|\b(?:def|off|pret)ence|\b(?:real|recogn|organ|civil|character|apolog|emphas|author|sympath)is(?:e|ing|ation)"
    r"|\b(?:grey|whilst|amongst|shew|connexion|towards|afterwards|railway|shilling|lordship|london|majesty)|£",
    "north-america": rf"{_OR}or{_ENDING}|{_DOUBLED}(?:e[drn]|ing|ous)|\b(?:cent|theat|fib|lust|somb|meag)ers?\b"
    r"|\b(?:def|off|pret)ense|\b(?:gray|toward|afterward|plow|mold|cents)\b|\$"
    r"|\b(?:railroad|dollar|congress|united states|new[ -]york|boston|philadelphia|washington|chicago|massachusetts"
    r"|virginia|pennsylvania|ohio|carolina|connecticut|kentucky|illinois|california)",
}
"""Spellings, money and names that are commoner in the English of one side of the Atlantic."""


def language_vector(language: str | None) -> np.ndarray:
    return np.array([language == code for code in LANGUAGE_PLACES], np.float32)


def language_prior(places: Sequence[str], documents: np.ndarray) -> np.ndarray:
    """Each language's vote for each place, given how many training `documents` are in it."""
    is_home = np.array([[place in homes for place in places] for homes in LANGUAGE_PLACES.values()])
    is_abroad = np.array([[place in ABROAD.get(code, ()) for place in places] for code in LANGUAGE_PLACES])
    return (is_home * (1 + UNSEEN / (1 + documents[:, None])) + 0.5 * is_abroad).astype(np.float32)


def place_predictions(places: Sequence[str], documents: np.ndarray, text: str, language: str | None) -> Scores:
    """Rows of unweighted logits: by the language, and for English by its usage."""
    joined = re.sub(r"[-¬]\n", "", text.lower().replace("ſ", "s")).replace("\n", " ") if language == "eng" else ""
    counts = [len(set(re.findall(USAGE[place], joined))) if place in USAGE and joined else 0 for place in places]
    return {
        "language": language_vector(language)[None] @ language_prior(places, documents),
        "usage": np.log1p([counts]),
    }
