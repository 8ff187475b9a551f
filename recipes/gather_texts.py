"""Collect the texts that the language models are counted from and that synthetic lines are set from.

    python recipes/gather_texts.py TRAIN CORPUS CLONES DEST

TRAIN is a checkout of the training documents, CORPUS holds the corpus's lists, and CLONES holds
clones named owner+name, among them tesseract-ocr/langdata (Apache-2.0), whose word lists are ranked by frequency.
DEST/languages/<variety>/ gets a text for each document and book, and word lists; DEST/synthesis/ one for each purpose.
"""

import random
import re
import sys
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from book_texts import books
from corpus import git, lineset_files, linesets

from histclf_plugins.language.languages import language_code
from ocrd_histclf.datasets.ground_truth import find_truth
from ocrd_histclf.datasets.texts import read_text
from ocrd_histclf.datasets.transcription import has_gap, normalise

DIALECTS = {"gsw": "ger", "pcd": "fre", "osp": "spa", "vec": "ita"}
LEFT_OUT = ("rus", "cos")
"""Our recognizer reads no Cyrillic, and one book is too little for Corsican."""
HANDS = ("ger", "fre")
"""Letters and registers are little like books, so in these languages they also make a variety of their own."""
OLD_BEFORE = {"ger": 1740, "fre": 1780, "eng": 1700, "lat": 1480, "ita": 1500, "spa": 1500}
"""Texts from before these years make a variety of their own."""
WORD_LISTS = {
    "ger": ["deu"], "fre": ["fra"], "eng": ["eng"], "ita": ["ita"], "spa": ["spa"],
    "por": ["por"], "cat": ["cat"], "dan": ["dan"],
}  # fmt: skip
SAMPLES = {"dut": "nld", "swe": "swe", "pol": "pol", "hun": "hun", "fin": "fin", "slo": "slk", "lat": "lat"}
"""Short running texts, enough to tell these languages from the others."""
FOREIGN = {
    "hebrew": "heb", "foreign-arabic": "ara", "foreign-chinese": "chi_sim", "foreign-cyrillic": "rus",
    "foreign-devanagari": "hin", "foreign-bengali": "ben", "foreign-tamil": "tam", "foreign-thai": "tha",
    "foreign-georgian": "kat", "foreign-ethiopic": "amh",
}  # fmt: skip
LISTED = 120_000
CHANCE = random.Random(0)

Origin = tuple[str, str, str, int]
"""A text's language, group, document and year."""


def year_of(row: Mapping[str, str]) -> int:
    years = [int(row[name]) for name in ("not_before", "not_after") if row[name]]
    return sum(years) // len(years) if years else 1400 if row.get("group") == "medieval" else 1850


def code(language: str) -> str:
    return DIALECTS.get(language) or language_code(language)


def variety(language: str, year: int) -> str:
    if language == "fre" and year < 1570:
        return "frm"
    return f"{language}-old" if year < OLD_BEFORE.get(language, 0) else language


def langdata(clones: Path, name: str, kind: str) -> list[str]:
    text = git(clones, "tesseract-ocr/langdata", "show", f"HEAD:{name}/{name}.{kind}").decode()
    return [line for line in map(normalise, text.splitlines()) if line]


def write(path: Path, lines: list[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines if line), encoding="utf-8")


def transcriptions(train: Path) -> dict[Origin, list[str]]:
    found: dict[Origin, list[str]] = defaultdict(list)
    for page in find_truth(train):
        language = page.row["language"].split(";")[0]
        if page.truth and page.row["transcription"] != "none" and language not in LEFT_OUT:
            found[code(language), page.row["group"], page.document, year_of(page.row)] += read_text(page.truth)
    return found


def lineset_texts(corpus: Path, clones: Path) -> dict[Origin, list[str]]:
    found = {}
    for lineset in linesets(corpus):
        if lineset["licence"] == "none":
            continue
        language, *others = lineset["language"].split(";")
        key = code(language), "greek" if others else "lineset", f"lineset-{lineset['number']}", year_of(lineset)
        found[key] = [normalise(text.decode()) for text in lineset_files(clones, lineset, "*.txt").values()]
    return found


def babble(ranked: list[str], lines: int) -> list[str]:
    """Lines of words drawn about as often as their rank suggests, with the rare ones favoured."""
    words = CHANCE.choices(ranked, [(rank + 3) ** -0.85 for rank in range(len(ranked))], k=9 * lines)
    return [" ".join(words[start : start + 9]) for start in range(0, len(words), 9)]


def figures(words: list[str], lines: int) -> list[str]:
    """Dates, sums, references and initials, as in registers and footnotes."""

    def item() -> str:
        number, other = CHANCE.randrange(10 ** CHANCE.randint(1, 5)), CHANCE.randint(1, 99)
        year, word, capital = CHANCE.randint(1400, 1999), CHANCE.choice(words), chr(CHANCE.randint(65, 90))
        roman = CHANCE.choice(("", "M", "MDC", "C", "D")) + CHANCE.choice(("X", "XX", "XL", "L", "LXX", "XC"))
        roman += CHANCE.choice(("", "I", "II", "III", "IV", "V", "VII", "IX"))
        return CHANCE.choice((
            f"{number}", f"{number}.", f"{number},", f"{year}", f"{year}.", f"({year})", f"{number}-{other}",
            f"{number}/{other}", f"{number},{other}", f"§ {other}.", f"[{other}]", f"{other}%", f"{other})",
            f"{capital}.", f"{capital}{number}", f"{roman}.", roman.lower(), word, word.title(), f'"{word}"',
            f"„{word}“", f"«{word}»", f"{word}{CHANCE.choice('!?;:*')}", CHANCE.choice("&—=+†¶£$"),
        ))  # fmt: skip

    return [" ".join(item() for _ in range(8)) for _ in range(lines)]


def contents_entry(line: str) -> str:
    """The line's first words with leader dots and a page number, as in a table of contents."""
    leader = CHANCE.choice((". ", ". ", ".", ".. ", "... ")) * CHANCE.randint(2, 9)
    return f"{' '.join(line.split()[:3])} {leader.strip()} {CHANCE.randint(1, 600)}"


def write_synthesis(texts: dict[Origin, list[str]], clones: Path, folder: Path) -> None:
    def real(language: str, groups: str, count: int) -> list[str]:
        chosen = [lines for key, lines in texts.items() if key[0] == language and key[1] in groups.split()]
        found = [line for lines in chosen for line in lines[: count // 8] if not has_gap(line)]
        return CHANCE.sample(found, min(count, len(found)))

    def listed(name: str, count: int, kind: str = "wordlist") -> list[str]:
        return babble([word for word in langdata(clones, name, kind)[:40000] if "ſ" not in word], count)

    english = real("eng", "typescript modern-hand roman", 3000) + listed("enm", 2500)
    english += listed("enm", 1500, "word.bigrams") + listed("eng", 1500)
    italian = listed("ita", 4000) + real("ita", "roman medieval", 1500)
    latin = real("lat", "roman blackletter", 4000) + real("lat", "medieval", 3000)
    latin += langdata(clones, "lat", "training_text")
    names = ("nld", "swe", "pol", "hun", "fin", "slk", "ces", "dan", "por", "cat", "spa")
    rare = [line for name in names for line in langdata(clones, name, "training_text")]
    rare += listed("spa", 500) + listed("por", 300) + listed("dan", 300) + real("cze", "typescript", 600)
    german = real("ger", "blackletter", 6000) + real("ger", "lineset", 2000) + listed("deu", 1000)
    mixed = CHANCE.sample(english + italian + latin[:4000] + german + real("fre", "roman", 3000), 3000)
    purposes = {
        "english": english, "italian": italian, "latin": latin, "german": german, "rare": rare,
        "typescript": english[:2500] + listed("eng", 1500) + listed("deu", 2000) + listed("fra", 1000) + rare[::2],
        "capitals": [line.upper() if CHANCE.random() < 0.7 else line.title() for line in mixed],
        "figures": figures(" ".join(mixed).split(), 3000),
        "contents": [contents_entry(line) for line in mixed],
        "greek": listed("grc", 1200, "word.bigrams"),
    }  # fmt: skip
    for name, language in FOREIGN.items():
        lines = langdata(clones, language, "training_text")[:300]
        if name == "foreign-chinese":  # only the first characters of the block are kept in the fonts
            lines = ["".join(chr(CHANCE.randint(0x4E00, 0x53FF)) for _ in range(4)) for _ in range(3000)]
        purposes[name] = [" ".join(word for word in line.split() if max(word) > "\u03ff") for line in lines]
    for name, lines in purposes.items():
        write(folder / f"{name}.txt", lines)


def main(train: Path, corpus: Path, clones: Path, dest: Path) -> None:
    texts = transcriptions(train) | lineset_texts(corpus, clones)
    for (language, group, document, year), lines in texts.items():
        greek = {line for line in lines if len(re.findall("[α-ω]", line)) > len(line) / 4}
        own = variety(language, min(year, 1400) if group == "medieval" and language != "fre" else year)
        parts = {own: [line for line in lines if line not in greek], "grc": sorted(greek)}
        if group == "modern-hand" and language in HANDS:
            parts[f"{language}-hand"] = parts[own]
        for name, chosen in parts.items():
            if chosen:
                write(dest / "languages" / name / f"{group}-{document}.txt", chosen)
    for number, (language, year, lines) in enumerate(books(corpus, clones)):
        write(dest / "languages" / variety(code(language), year) / f"book-{number}.txt", lines)
    for language, names in WORD_LISTS.items():
        for name in names:
            write(dest / "languages" / language / f"{name}.words", langdata(clones, name, "wordlist")[:LISTED])
    for language, name in SAMPLES.items():
        write(dest / "languages" / language / "sample.txt", langdata(clones, name, "training_text"))
    write_synthesis(texts, clones, dest / "synthesis")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:5]))
