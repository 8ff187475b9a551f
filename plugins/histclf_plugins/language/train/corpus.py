"""A user's texts and word lists, sorted by language, and the lexicon that they give."""

import logging
import math
import random
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from histclf_plugins.language.languages import BIBLIOGRAPHIC, VARIETY, language_code
from histclf_plugins.language.lexicon import Lexicon
from histclf_plugins.language.spelling import WORD, decomposed
from histclf_plugins.language.vocabulary import entries_in
from ocrd_histclf.datasets.ground_truth import find_transcribed
from ocrd_histclf.datasets.texts import find_texts, read_text
from ocrd_histclf.domain.letters import fold_letters
from ocrd_histclf.formats.page.schema import LANGUAGES

log = logging.getLogger(__name__)

LIST_SUFFIX = ".words"
LIST_TOKENS = 400_000
"""A ranked list stands for a text of so many words."""
ALPHABETICAL = 0.9
"""In such a list, so many of the words sort after the one before. Rules for accents and capitals vary."""
_CELL = re.compile(r'[^\s,;"]+')
_BROKEN = re.compile(r"(?<=\S)-\n")
_CODES = {*LANGUAGES, *BIBLIOGRAPHIC, *BIBLIOGRAPHIC.values()}


@dataclass
class Corpus:
    documents: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    lists: list[list[str]] = field(default_factory=list)
    """Each has its commonest words first."""

    @property
    def texts(self) -> list[str]:
        return [decomposed("\n".join(lines)) for lines in self.documents.values()]


def collect(places: Sequence[Path], language: str | None, detect: Callable[[str], str]) -> dict[str, Corpus]:
    """A text's language is the given one, its catalogue's, that of its folder's name, or else the guessed one."""
    found: dict[str, Corpus] = defaultdict(Corpus)
    unnamed: dict[Path, list[Path]] = defaultdict(list)
    for path, document, named in (entry for place in places for entry in _files(place)):
        if language or named:
            _add(found[language_code(language or named)], path, document)
        else:
            unnamed[path.parent].append(path)
    for paths in unnamed.values():
        name = detect(decomposed("\n".join(line for path in paths[:50] for line in read_text(path)[:100])))
        log.info("the texts in %s are filed under the language %r", paths[0].parent, name)
        for path in paths:
            _add(found[name], path, _document(path))
    return {name: corpus for name, corpus in found.items() if corpus.lists or any(corpus.documents.values())}


def _files(place: Path) -> Iterator[tuple[Path, str, str]]:
    if (place / "pages.csv").is_file():
        for item in find_transcribed(place):
            named = item.row.get("language", "").split(";")[0].strip()
            yield item.truth or item.image, item.document, named if VARIETY.fullmatch(named) else ""
        return
    for path in find_texts([place], (".txt", ".xml", LIST_SUFFIX)):
        folder = path.parent.name
        yield path, _document(path), folder if folder.partition("-")[0] in _CODES and VARIETY.fullmatch(folder) else ""


def _document(path: Path) -> str:
    """Pages and single lines belong to their folder; another text file is a document of its own."""
    return str(path.parent if path.name.lower().endswith((".xml", ".gt.txt")) else path)


def _add(corpus: Corpus, path: Path, document: str) -> None:
    if path.suffix.lower() != LIST_SUFFIX:
        corpus.documents[document] += read_text(path)
    elif words := _ranked(decomposed(" ".join(read_text(path)))):
        corpus.lists.append(words)


def _ranked(listing: str) -> list[str]:
    """The words of a list, the commonest first. In an alphabetical list, those are taken to be the shortest."""
    words = [word for word in dict.fromkeys(_CELL.findall(listing)) if WORD.search(word)]
    rising = sum(one.casefold() <= other.casefold() for one, other in pairwise(words))
    return sorted(words, key=len) if rising > ALPHABETICAL * len(words) else words


def _listed_count(rank: int) -> float:
    return LIST_TOKENS / 12 / (rank + 3)


def pseudo_corpus(ranked: Sequence[str], size: int, rng: random.Random) -> str:
    """About `size` words of a list in random order, the common ones several times, to learn their spelling from."""
    words = [word for rank, word in enumerate(ranked[: size // 2]) for _ in range(1 + size // 18 // (rank + 3))]
    rng.shuffle(words)
    return "\n".join(" ".join(words[start : start + 8]) for start in range(0, len(words), 8))


def lexicon_of(corpus: Corpus, most: int) -> Lexicon:
    """The commonest words, with those broken by a hyphen joined. Of several shapes of a word, its commonest stays."""
    counts: dict[str, float] = defaultdict(float)
    for text in corpus.texts:
        for entry, count in Counter(entries_in(_BROKEN.sub("", text))).items():
            counts[entry] += count**0.75
    for ranked in corpus.lists:
        best: dict[str, float] = {}
        for rank, word in enumerate(ranked):
            for entry in entries_in(word):
                best.setdefault(entry, min(_listed_count(rank) ** 0.75, 2000))
        for entry, weight in best.items():
            counts[entry] += weight
    pooled: dict[str, list] = {}
    for entry in sorted(counts, key=counts.__getitem__, reverse=True):
        pooled.setdefault(fold_letters(entry), [entry, 0.0])[1] += counts[entry]
    kept = sorted(pooled.values(), key=lambda pair: -pair[1])[:most]
    return Lexicon.of({entry: 1 + round(math.log2(max(count, 1))) for entry, count in kept})
