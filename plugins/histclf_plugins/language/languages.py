"""The languages of a model, and which of them a text is in."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import numpy as np

from histclf_plugins.language.lexicon import Lexicon
from histclf_plugins.language.ngrams import NGrams, expanded
from histclf_plugins.language.profiles import shortlist
from histclf_plugins.language.spelling import WORD, code_points, words_in
from ocrd_histclf.api import InputError, ModelError
from ocrd_histclf.runtime.model import Model

UNDETERMINED = "und"
VARIETY = re.compile(r"[A-Za-z]{2,3}(-\w+)?")
BIBLIOGRAPHIC = {
    "deu": "ger", "fra": "fre", "ces": "cze", "slk": "slo", "nld": "dut", "ell": "gre", "ron": "rum", "isl": "ice",
    "cym": "wel", "eus": "baq", "de": "ger", "fr": "fre", "en": "eng", "la": "lat", "it": "ita", "es": "spa",
    "pt": "por", "ca": "cat", "nl": "dut", "da": "dan", "sv": "swe", "fi": "fin", "pl": "pol", "cs": "cze",
    "sk": "slo", "hu": "hun",
}  # fmt: skip
SHORT_SAMPLE, SAMPLE = 300, 1200
"""In characters."""
SHORTLIST = 6
ORDER = 5
LEAST_LETTERS, LEAST_LEAD, LEAST_FIT = 25, 8.0, -3.1
"""A language is named if it leads the next by so many nats in all, and has this mean log-probability."""
LEAST_KNOWN = 0.25
"""Its lexicon must also have this share of the words."""
WORST = -7.0
"""No symbol counts for less, so that a few odd signs do not decide."""


def language_code(name: str) -> str:
    """ISO 639-2/B for a code as people write it. A suffix as in `ita-old` names a variety, and stays."""
    code, dash, variety = name.strip().lower().partition("-")
    return BIBLIOGRAPHIC.get(code, code) + dash + variety


class Variety:
    """A language, or one period of it. Its files are read when first needed."""

    def __init__(self, model: Model, name: str) -> None:
        self.model, self.name, self.language = model, name, name.partition("-")[0]
        self.files = model.file(f"{name}.safetensors"), model.file(f"{name}.words.gz")

    @cached_property
    def ngrams(self) -> NGrams:
        try:
            return NGrams(expanded(self.model.arrays(self.name)), self.model.config["varieties"][self.name]["order"])
        except (KeyError, ValueError, RuntimeError) as error:
            raise ModelError(f"{self.files[0]} is damaged: {error}") from error

    @cached_property
    def profile(self) -> np.ndarray | None:
        """Older models have none."""
        return self.model.arrays(self.name, only="profile").get("profile")

    @cached_property
    def lexicon(self) -> Lexicon:
        try:
            return Lexicon.unpack(self.files[1].read_bytes())
        except (OSError, ValueError, RuntimeError) as error:
            raise ModelError(f"{self.files[1]} is damaged: {error}") from error


@dataclass(frozen=True)
class LanguageEstimate:
    shares: Mapping[Variety, float]
    """The one or two varieties whose mixture explains the text best, the main one first."""
    fit: float
    """The mean log-probability of a symbol under the main one."""
    language: str | None

    @property
    def main(self) -> Variety:
        return next(iter(self.shares))


def varieties_of(model: Model, language: str | None = None) -> list[Variety]:
    known = [Variety(model, name) for name in model.config["varieties"]]
    chosen = [
        variety for variety in known if not language or language_code(language) in (variety.name, variety.language)
    ]
    if not chosen:
        raise InputError(f"the model has no language {language!r}; it has: {', '.join(v.name for v in known)}")
    return chosen


def identify(text: str, varieties: list[Variety]) -> LanguageEstimate:
    varieties = _shortlist(text, varieties)
    scores = _scores(text, varieties, SAMPLE)
    totals = scores.sum(axis=1)
    main, fit = varieties[totals.argmax()], float(totals.max()) / scores.shape[1]
    rivals = totals[[other.language != main.language for other in varieties]]
    sure = scores.shape[1] >= LEAST_LETTERS and fit >= LEAST_FIT and (totals.max() - rivals >= LEAST_LEAD).all()
    named = main.language if sure and knows_words(main, text) and main.language != UNDETERMINED else None
    return LanguageEstimate(_mixture(np.exp(scores), varieties), fit, named)


def _shortlist(text: str, varieties: list[Variety]) -> list[Variety]:
    """By their profiles or, where one is missing, by the n-grams' scores for a short sample."""
    profiles = [variety.profile for variety in varieties if variety.profile is not None]
    if len(profiles) == len(varieties):
        return [varieties[row] for row in shortlist(_sample(text, SAMPLE), np.array(profiles))]
    scores = _scores(text, varieties, SHORT_SAMPLE).sum(axis=1)
    return [varieties[row] for row in np.argsort(-scores, kind="stable")[:SHORTLIST]]


def knows_words(variety: Variety, text: str, shortest: int = 2) -> bool:
    keys = [key for key in words_in(text[: 2 * SAMPLE]) if len(key) >= shortest]
    return any(known > LEAST_KNOWN * len(keys) for known in accumulate(variety.lexicon.grade(key) > 0 for key in keys))


def script_of(text: str) -> str:
    """That of most of its letters, as Unicode's names begin: LATIN, CYRILLIC and so on. Empty without letters."""
    scripts = Counter(unicodedata.name(letter, "").partition(" ")[0] for letter in text if letter.isalpha())
    return max(scripts, key=scripts.__getitem__, default="")


def _sample(text: str, size: int) -> str:
    """About `size` characters from all over."""
    return "\n".join([line for line in text.split("\n") if WORD.search(line)][:: 1 + len(text) // size])[: 2 * size]


def _scores(text: str, varieties: list[Variety], size: int) -> np.ndarray:
    """Each variety's log-probabilities for the letters and word ends of a sample."""
    sample = _sample(text, size)
    points = code_points(f"\n{sample}\n")
    letters = [place + 1 for word in WORD.finditer(sample) for place in range(word.start(), word.end() + 1)]
    if not letters:
        return np.full((len(varieties), 1), WORST)
    return np.array([variety.ngrams.score(points, ORDER)[letters] for variety in varieties]).clip(WORST)


def _mixture(probabilities: np.ndarray, varieties: list[Variety]) -> dict[Variety, float]:
    main, shares = np.log(probabilities).sum(axis=1).argmax(), np.array([0.1, 0.25, 0.45])[:, None, None]
    totals = np.log(shares * probabilities + (1 - shares) * probabilities[main]).sum(axis=2)
    share, second = np.unravel_index(totals.argmax(), totals.shape)
    if second == main:
        return {varieties[main]: 1.0}
    return {varieties[main]: 1 - shares.item(share), varieties[second]: shares.item(share)}
