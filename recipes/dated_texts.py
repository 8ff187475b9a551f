"""Sample the corpus's dated texts, from which the classifier learns to date by spelling and vocabulary.

    python recipes/dated_texts.py CORPUS CLONES texts.csv

CORPUS holds `texts.csv`, and CLONES holds clones named owner+name. The table has one passage in each row.
"""

import csv
import html
import io
import random
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from corpus import git, read_rows, write_rows

DECADE_TEXTS, PASSAGE = 60, 8000
"""The most texts that one repository gives for a decade, and the characters taken from the middle of each."""
CHECKED_BOOKS = (
    *("abschatz", "bebel", "bengel", "dannhauer", "fleming", "laube", "luz_", "goetz", "hiltl", "grenzboten", "kafka"),
    *("aepinus", "abel_", "estor", "hilbert", "belleau", "henriade", "chaumi", "tragiques", "marot", "besiers"),
)
"""Books that the corpus has as scans. Their texts would flatter the scores."""

Read = Callable[[str], str]
Dated = Iterator[tuple[str, int, str]]
"""Each text's path, its year, and the words that name it."""


def by_name(pattern: str) -> Callable[[Read, list[str]], Dated]:
    return lambda _, paths: ((path, int(match[1]), path) for path in paths if (match := re.search(pattern, path)))


def by_header(texts: str, headers: str, most: int) -> Callable[[Read, list[str]], Dated]:
    """For the Text Creation Partnership, whose headers lie in the text or in a file of the same stem."""

    def dated(read: Read, paths: list[str]) -> Dated:
        header_of = {Path(path).stem: path for path in paths if re.search(headers, path)}
        for path in [path for path in paths if re.search(texts, path) and Path(path).stem in header_of][:most]:
            source = read(header_of[Path(path).stem])[:20000].partition("<SOURCEDESC")[2]
            if match := re.search(r"<DATE>[^<]*?(1[4-8]\d\d)", source):
                yield path, int(match[1]), source[:300]

    return dated


def table(read: Read, path: str) -> list[dict[str, str]]:
    return list(csv.DictReader(io.StringIO(read(path)), delimiter="\t" if path.endswith(".tsv") else ","))


def freem(read: Read, paths: list[str]) -> Dated:
    """Only the folders in the original spelling, and no text under a non-commercial licence."""
    for row in table(read, "TOC.tsv"):
        path = "0_source/" + row["File"].partition("2_TEI/")[2]
        is_original = row["Regularisation"] == "no" and re.search("gallicaEpub|Mercure|Sermo|BVH|Antonomaz", path)
        if is_original and path in paths and "nc" not in row["Availability"].lower() and row["Date"].isdecimal():
            yield path, int(row["Date"]), f"{row['Title']} {row['Author']}"


def setaf(read: Read, paths: list[str]) -> Dated:
    for row in table(read, "TEI_table.csv"):
        if year := re.search(r"15\d\d", row["Date"]):
            yield from ((p, int(year[0]), row["Auteur"]) for p in paths if p.startswith(f"data/{row['Identifiant']}_"))


def roman18(read: Read, paths: list[str]) -> Dated:
    for row in table(read, "metadata.tsv"):
        path = f"XML-TEI/files/{row['filename']}.xml"
        if row["spelling"] == "historical" and row["printSource-yr"].isdecimal() and path in paths:
            yield path, int(row["printSource-yr"]), path


SOURCES = {
    "deutschestextarchiv/gt_structure_dtaText": by_name(r"_(\d{4})\.txt\.xml$"),
    "deutschestextarchiv/DiBiLit-Korpus": by_name(r"^data/.*_(19[0-4]\d)\.txt\.xml$"),
    "Text-Creation-Partnership/EEBO-TCP-Collections-Navigations": by_header("headed_xml/", "headed_xml/", 1500),
    "Text-Creation-Partnership/ECCO-TCP": by_header("ecco/XML/", "ecco/headers/", 1500),
    "Text-Creation-Partnership/Evans-TCP": by_header("evans/XML/", "evans/headers/", 500),
    "COST-ELTeC/ELTeC-eng": by_name(r"^level1/ENG(\d{4})"),
    "stdlib-js/datasets-sotu": by_name(r"^data/(1[789][0-7]\d|1[78]\d\d)_.*\.txt$"),
    "FreEM-corpora/FreEMmax_OA": freem,
    "FreEM-corpora/FreEMnorm": by_name(r"^corpus/\D+(1\d{3})_.*\.tsv$"),
    "SETAFDH/TEI-SETAF": setaf,
    "MiMoText/roman18": roman18,
    "ANRChapitres/2000romans19e20e": by_name(r"^(1\d{3})_.*\.xml$"),
}


def passage(path: str, content: str, size: int) -> str:
    body = re.split("(?i)<body", content, maxsplit=1)[-1]
    start = max(0, len(body) // 2 - 4 * size)
    text = body[start : start + 8 * size]
    if path.endswith(".tsv"):
        text = re.sub(r"\t.*", "", text)
    elif path.endswith(".xml"):
        text = re.sub(r"(?s)<(reg|corr|expan|fw|desc)\b[^>]*>.*?</\1>", "", text.partition(">")[2], flags=re.I)
        text = html.unescape(re.sub(r"<[^>]*>?", "", re.sub(r"(?i)<(lb|l|p)\b[^>]*>", "\n", text)))
    return " ".join(re.sub(r"[-¬]\s*\n\s*|[∣|¦]", "", text).split())[:size]


def _read(clones: Path, source: dict[str, str], path: str) -> str:
    return git(clones, source["repo"], "show", f"{source['commit']}:{path}").decode(errors="replace")


def passages(
    corpus: Path, clones: Path, sources: Mapping[str, Callable[[Read, list[str]], Dated]], most: int, size: int
) -> Iterator[dict[str, Any]]:
    """Passages of `size` characters, at most `most` for each repository and decade."""
    for source in read_rows(corpus / "texts.csv"):
        if not (dated := sources.get(source["repo"])):
            continue
        listed = git(clones, source["repo"], "ls-tree", "-rlz", source["commit"]).decode()
        paths = re.findall(r" \d+\t([^\0]+)", listed)  # a file without a size is not in a partial clone
        random.Random(0).shuffle(paths)
        read, taken = partial(_read, clones, source), Counter[int]()
        unwanted = [*CHECKED_BOOKS, *filter(None, source["leave_out"].lower().replace("*", "").split(", "))]
        for path, year, name in dated(read, paths):
            if taken[year // 10] < most and not any(word in f"{path} {name}".lower() for word in unwanted):
                taken[year // 10] += 1
                credit = {key: source[key] for key in ("language", "repo", "licence")}
                yield credit | {"year": year, "text": passage(path, read(path), size)}


def main(corpus: Path, clones: Path, dest: Path) -> None:
    write_rows(dest, list(passages(corpus, clones, SOURCES, DECADE_TEXTS, PASSAGE)))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:4]))
