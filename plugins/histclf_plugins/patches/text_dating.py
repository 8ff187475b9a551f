"""What a page's words say of its date: their spelling and vocabulary, and the years that they mention."""

import re
import unicodedata
from collections.abc import Mapping

import numpy as np

from ocrd_histclf.domain.letters import SHAPES

BITS = 16
WAVE_YEARS, SMOOTHING_YEARS = 60, 30
"""A model has one wave for so many years of its period. The shorter waves are damped."""
LANGUAGES = {"deu": "ger", "fra": "fre", "frm": "fre", "enm": "eng"}
"""Other codes of the languages that have a model."""
YEAR = re.compile(r"(?<![\d.,/-])1[4-9]\d\d(?![\d]|[.,]\d)")
MIXER = np.uint64(0x9E3779B97F4A7C15)


def character_runs(text: str, longest: int, bits: int) -> np.ndarray:
    """How often each hash occurs among the text's runs of up to `longest` characters."""
    codes = np.frombuffer(f" {text} ".encode("utf-32-le"), np.uint32).astype(np.uint64)
    hashes, found = np.zeros(len(codes), np.uint64), []
    for length in range(min(longest, len(codes))):
        hashes = (hashes[: len(codes) - length] + codes[length:]) * MIXER
        found.append((hashes >> np.uint64(64 - bits)).astype(int))
    return np.bincount(np.concatenate(found), minlength=1 << bits)


def text_features(text: str) -> np.ndarray:
    """The hashes that occur, without what transcribers treat differently: the long s, most signs and line ends."""
    plain = unicodedata.normalize("NFC", unicodedata.normalize("NFD", text).translate(SHAPES))
    return np.flatnonzero(character_runs(re.sub(r"(?:[^\w'/&]|[\d_])+", " ", plain), 5, BITS))


def date_basis(period: np.ndarray, years: np.ndarray) -> np.ndarray:
    """Cosines over a model's period, as (waves, years). A year outside it counts as its nearest end."""
    first, last = period
    span = max(last - first, WAVE_YEARS)
    rates = np.pi / span * np.arange(1, round(span / WAVE_YEARS) + 1)[:, None]
    return 0.7 * np.cos(rates * (years.clip(first, last) - first)) * np.exp(-0.5 * (rates * SMOOTHING_YEARS) ** 2)


def language_evidence(
    arrays: Mapping[str, np.ndarray], text: str, language: str | None, years: np.ndarray
) -> np.ndarray:
    """The logarithm of how well the text suits each year, or zeros if its language has no model."""
    name = LANGUAGES.get(language or "", language)
    if f"{name}/weights" not in arrays:
        return np.zeros(len(years))
    found = text_features(text)
    heights = arrays[f"{name}/weights"][found].sum(axis=0) * arrays[f"{name}/unit"] / np.sqrt(len(found))
    logits = (heights + arrays[f"{name}/bias"]) @ date_basis(arrays[f"{name}/period"], years)
    # The text may be quoted, reprinted or misread, so it rules no year out.
    return np.logaddexp(logits - logits.max(), -6)


def text_predictions(
    arrays: Mapping[str, np.ndarray], text: str, language: str | None, years: np.ndarray
) -> dict[str, np.ndarray]:
    """Rows of unweighted logits: by the language, and for the years after and near the latest one mentioned."""
    mentioned = list(map(int, YEAR.findall(text)))
    after = years - max(mentioned, default=-np.inf)
    return {
        "words": language_evidence(arrays, text, language, years)[None],
        "after-mention": ((after >= -5) & bool(mentioned))[None].astype(float),
        "near-mention": np.exp(-np.abs(after) / np.where(after < 0, 5, 20))[None],
    }
