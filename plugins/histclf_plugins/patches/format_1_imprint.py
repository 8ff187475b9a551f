"""The year and the city that a title page or a colophon states, for models of format 1, whose answers must stay.

Later models use `kits.imprint`.
"""

import json
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from histclf_plugins.patches.sampling import LineGeometry
from ocrd_histclf.domain import Reading
from ocrd_histclf.domain.letters import plain_letters, roman

FIRST_YEAR, LAST_YEAR = 1450, 2030
LEAST_CONFIDENCE = 0.6
PRINTED = re.compile(
    r"\b(gedr[uo]ckt|getr[uo]ckt|impress(um|us|a|o|e)|impreso|imprim(e|ee|erie)|imprenta|(im)?printed (at|by|for|in)"
    r"|stampat[oa]|excudebat|excus(um|a)|typis|ex officina|gedrukt|gheprent|trykt|drvck von|druck von)\b"
)
CITATION = re.compile(
    r"\b(p|pp|pag|s|vol|tom|bd|ed|fol|cf|vgl|ibid)\. ?\d|^\W*[\d*]{1,2} ?\)|\b(vgl|cf|siehe|see|voir)\b"
)
BANNER = re.compile(r"bibliot|librar(y|ies)|archiv|digiti[sz]|digitalis|gallica|public domain|https?:|www\.|©")
ARABIC = re.compile(r"(?<!\d)(?<!\d[,.-])(1 ?[4-9] ?\d ?\d|20[0-2]\d)(?![\d]|[,.-]\d)")
ROMAN = re.compile(r"(?<![a-z])m[ .,·]*(?:d|cccc|cd|cm)(?:[ .,·]*[clxvij])*(?![a-z])")
WELL_FORMED = re.compile(r"m(cm|cd|d?c{0,4})(xc|xl|l?x{0,4})(ix|iv|v?i{0,4})")


@cache
def _regions() -> dict[str, str]:
    cities = json.loads(Path(__file__).with_name("format_1_cities.json").read_bytes())
    return {_as_latin(city): region for region, names in cities.items() for city in names.split()}


def _as_latin(word: str) -> str:
    return word.replace("v", "u").replace("j", "i")


def years_in(text: str) -> list[int]:
    plain = plain_letters(text)
    numerals = (re.sub(r"[^a-z]", "", match).replace("j", "i") for match in ROMAN.findall(plain))
    years = [int(digits.replace(" ", "")) for digits in ARABIC.findall(plain)]
    years += [roman(numeral) for numeral in numerals if numeral != "md" and WELL_FORMED.fullmatch(numeral)]
    return [year for year in years if FIRST_YEAR <= year <= LAST_YEAR]


def place_in(text: str) -> str | None:
    words = [_as_latin(word) for word in re.findall(r"[a-z]+", plain_letters(text))]
    if "batauorum" in words:  # Lugdunum Batavorum is Leiden, not Lyon
        return _regions()["batauorum"]
    regions = {_regions()[word] for word in words if word in _regions()}
    return regions.pop() if len(regions) == 1 else None


def is_title_page(geometry: Sequence[LineGeometry]) -> bool:
    """Few lines, centred on one axis, of many lengths and of several sizes."""
    if not 4 <= len(geometry) <= 40:
        return False
    middles, sizes, lengths = np.array([(line.centre.x, line.centre.size, line.length) for line in geometry]).T
    centred = np.abs(middles - np.median(middles)) < 0.07 * lengths.max()
    short = lengths < 0.85 * lengths.max()
    return bool(centred.mean() >= 0.7 and (centred & short).mean() >= 0.45 and sizes.max() >= 1.4 * np.median(sizes))


def find_imprint(
    geometry: Sequence[LineGeometry], foot: Sequence[tuple[LineGeometry, Reading]]
) -> dict[str, Any] | None:
    """What the page's last lines state, if the page is a title page or they speak of its printing.

    Years and cities anywhere else, footnotes included, belong to what the text is about.
    """
    lines = [(line, reading.text) for line, reading in foot if (reading.confidence or 0) >= LEAST_CONFIDENCE]
    lines = [(line, text) for line, text in lines if not BANNER.search(plain_letters(text))]
    if not lines or any(CITATION.search(plain_letters(text)) for _, text in lines):
        return None
    if not is_title_page(geometry):
        start = next((k for k, (_, text) in enumerate(lines) if PRINTED.search(plain_letters(text))), len(lines))
        lines = lines[start:]
        if not lines or lines[-1][0].length > 0.85 * np.quantile([line.length for line in geometry], 0.8):
            return None
        if not years_in(" ".join(text for _, text in lines)) or not place_in(" ".join(text for _, text in lines)):
            return None
    stating = [text for _, text in lines if years_in(text) or place_in(text)]
    text = " / ".join(stating)
    # Printers' names can look like cities, so a city on a line of its own goes first.
    alone = " ".join(line for line in stating if len(re.findall(r"[^\W\d]{2,}", line)) <= 2)
    years, place = set(years_in(text)), place_in(alone) or place_in(text)
    found = {"year": years.pop() if len(years) == 1 else None, "place": place}
    return {"text": text, **{key: value for key, value in found.items() if value}} if any(found.values()) else None
