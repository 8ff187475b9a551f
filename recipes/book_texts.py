"""Passages from the books of the corpus's `texts.csv`, broken into lines, for the language models."""

import random
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from dated_texts import SOURCES, Dated, Read, by_name, passages
from draw_books import NOVELS

from ocrd_histclf.datasets.transcription import normalise

SAMPLES = {
    "deutschestextarchiv/gt_structure_dtaText": (40, 30_000),
    "deutschestextarchiv/DiBiLit-Korpus": (20, 15_000),
    "Text-Creation-Partnership/EEBO-TCP-Collections-Navigations": (20, 20_000),
    "Text-Creation-Partnership/ECCO-TCP": (20, 20_000),
    "Text-Creation-Partnership/Evans-TCP": (10, 20_000),
    "COST-ELTeC/ELTeC-eng": (20, 50_000),
    "stdlib-js/datasets-sotu": (5, 25_000),
    "FreEM-corpora/FreEMmax_OA": (20, 30_000),
    "FreEM-corpora/FreEMnorm": (20, 30_000),
    "SETAFDH/TEI-SETAF": (20, 30_000),
    "MiMoText/roman18": (20, 30_000),
    "ANRChapitres/2000romans19e20e": (35, 15_000),
    "nevenjovanovic/camena-neolatinlit": (450, 20_000),
    "COST-ELTeC/ELTeC-spa": (100, 20_000),
}
"""The most texts that each repository gives for a decade, and the characters taken from each."""
WIDTH, HYPHENATED = 55, 0.3
_SYLLABLE = re.compile(r"(?<=[a-zſ][aeiou])(?=[b-df-hl-np-tſ][aeiou]\w)|(?<=[aeiou][lmnr])(?=[bdfgmnptvſ][aeiou]\w)")


def of_year(year: int, pattern: str) -> Callable[[Read, list[str]], Dated]:
    """For a repository whose texts all belong to one period."""
    return lambda _, paths: ((path, year, path) for path in paths if re.search(pattern, path))


DATED = SOURCES | {
    # Without the four novels that the benchmark of English books draws its pages from.
    "COST-ELTeC/ELTeC-eng": by_name(rf"^level1/(?!{'|'.join(NOVELS['test'])})ENG(\d{{4}})"),
    "ANRChapitres/2000romans19e20e": by_name(r"^(18\d\d|19[0-3]\d)_.*\.xml$"),
    "nevenjovanovic/camena-neolatinlit": of_year(1620, r"^(historicapolitica|thesaurus|cera)/(?!.*_front).*\.xml$"),
    "COST-ELTeC/ELTeC-spa": of_year(1880, r"^level1/.*\.xml$"),
}


def broken(text: str, chance: random.Random) -> Iterator[str]:
    """Lines as a printer would set them, some with a hyphen between two syllables."""
    start = 0
    while (stop := text.find(" ", start + WIDTH)) > 0:
        cut = _SYLLABLE.search(text, stop - 9, stop) if chance.random() < HYPHENATED else None
        yield f"{text[start : cut.end()]}-" if cut else text[start:stop]
        start = cut.end() if cut else stop + 1


def books(corpus: Path, clones: Path) -> Iterator[tuple[str, int, list[str]]]:
    """Each passage's language, year and lines."""
    chance = random.Random(0)
    for repository, (most, size) in SAMPLES.items():
        for row in passages(corpus, clones, {repository: DATED[repository]}, most, size):
            if lines := list(broken(normalise(row["text"]), chance)):
                yield row["language"], row["year"], lines
