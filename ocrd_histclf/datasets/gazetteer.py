"""Cities by their names in imprints and catalogues: Latin and vernacular, inflected, in old spellings or misread.

The data are from GeoNames (CC BY 4.0). recipes/gazetteer.py builds them.
"""

import gzip
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from ocrd_histclf.domain import City
from ocrd_histclf.domain.letters import plain_letters

DATA = Path(__file__).with_name("gazetteer.json.gz")
LONGEST_NAME = 12
"""In words, of which letter-spaced type gives many."""
SPELLINGS = str.maketrans("cjyvw", "kiiuu")
STATES = {
    **{"MA": "mass", "CT": "conn ct", "NY": "ny", "NH": "nh newhampshire", "NJ": "nj newjersey", "PA": "pa penn"},
    **{"OH": "ohio", "IL": "ill", "IN": "ind", "MI": "mich", "ME": "maine me", "VT": "vt vermont", "WI": "wis"},
    **{"VA": "va virginia", "KY": "ky kentucky", "AL": "ala", "GA": "ga georgia", "CA": "cal", "MO": "mo missouri"},
    **{"TX": "tex", "TN": "tenn", "MD": "md maryland", "SC": "sc", "NC": "nc", "RI": "ri", "OR": "oreg", "IA": "iowa"},
}
"""How the name of an American state begins, where it follows that of a town."""
WELL_KNOWN, CENTRE = 1, 2
"""The ranks above that of other towns. A centre of printing is one that recipes/city_names.txt lists."""
WORD = re.compile(r"[^\W\d_]+")


@dataclass(frozen=True)
class Place:
    city: City
    regions: tuple[str, ...]
    """The labels of `place` that suit it: two for a city such as Strasbourg."""
    rank: int

    @property
    def well_known(self) -> bool:
        """Large, or known for its presses. The names of other towns are more often those of people."""
        return self.rank >= WELL_KNOWN


@dataclass(frozen=True)
class Mention:
    """A place's name at `text[start:end]`."""

    place: Place
    start: int
    end: int
    usual: bool
    """Whether this is a well-known city under a name that imprints give it, and not a rare one or a misreading."""


@lru_cache(4096)
def name_key(name: str) -> str:
    """What the spellings of a name have in common: `Franckfurth` and `FRANKFVRT` give the same."""
    letters = re.sub(r"[^a-z]", "", re.sub(r"\b(?:saint|sankt|sint)\b", "st", plain_letters(name)))
    letters = re.sub(r"(?<=[aou])e|(?<=t)h|t(?=z)|d(?=t)", "", letters.translate(SPELLINGS))
    return re.sub(r"(.)\1+", r"\1", letters)


@cache
def _data() -> dict[str, Any]:
    stored: dict[str, Any] = json.loads(gzip.decompress(DATA.read_bytes()))
    return stored | {"usual": frozenset(stored["usual"])}


def _place(ids: Sequence[int], following: str) -> Place:
    """The first of the cities of one name, unless the text that follows names another's state."""
    rows: list[tuple[Any, ...]] = [(number, *_data()["cities"][str(number)]) for number in ids]
    state = "".join(WORD.findall(following))
    named = (row for row in rows if state.lower().startswith(tuple(_long_enough(STATES.get(row[3], ""), state))))
    number, name, regions, _, rank = next(named, rows[0])
    return Place(City(name, number), tuple(regions.split()), rank)


def _long_enough(beginnings: str, state: str) -> Iterator[str]:
    """Two letters must be the whole of the state's name."""
    return (beginning for beginning in beginnings.split() if len(beginning) > 2 or len(state) == 2)


def mentions(text: str) -> list[Mention]:
    """The names in a text from left to right, each as long as it can be."""
    words, found, names = list(WORD.finditer(text)), list[Mention](), _data()["names"]
    for first, word in enumerate(words):
        if found and word.start() < found[-1].end:
            continue
        for last in reversed(words[first : first + LONGEST_NAME]):
            name = text[word.start() : last.end()]
            if not re.search(r"[\d;:]", name) and (ids := names.get(key := name_key(name))):
                following = re.split(r"[:;\d]", text[last.end() :])[0]
                found.append(Mention(_place(ids, following), word.start(), last.end(), key in _data()["usual"]))
                break
    return found


def misread(name: str) -> Place | None:
    """The one city whose usual name differs from this one in a letter, or in two if it is long."""
    key, names, usual = name_key(name), _data()["names"], _data()["usual"]
    cuts = [(key[:at], key[at:]) for at in range(len(key) + 1)]
    letters = ("", *"abdefghiklmnopqrstuxz")
    near = {head + letter + tail[skip:] for head, tail in cuts for letter in letters for skip in (0, 1)}
    found = [other for other in near & usual if len(other) >= 5]
    if not found and len(key) >= 9 and " " not in name:
        found = get_close_matches(key, (other for other in usual if other[0] == key[0]), cutoff=0.8)
    places = {_place(names[other], "") for other in found}
    centres = [place for place in places if place.rank == CENTRE] or list(places if len(key) >= 8 else ())
    return centres[0] if len(centres) == 1 else None


def places_in(text: str) -> list[Place]:
    """The cities in a catalogue's statement of place, such as `Lipsiae [i.e. Halle]`."""
    named = [found for found in mentions(text) if text[found.start].isupper()]
    return [found.place for found in named if found.place.well_known] or [found.place for found in named]
