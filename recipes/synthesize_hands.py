"""Draw lines of Kurrent and of English hands, with the text of real books.

    python recipes/synthesize_hands.py CLONES CACHE LANGUAGES DEST COUNT

CACHE is as for gather_fonts.py, and LANGUAGES is the folder of that name from gather_texts.py. DEST gets COUNT lines
in each of `synthetic-kurrent` and `synthetic-english`. Unpacking the Kurrent font needs the package brotli.
"""

import random
import re
import sys
import unicodedata
from pathlib import Path

from corpus import git, read_rows
from gather_fonts import LATIN, cut_down, gather

from ocrd_histclf.cli import main as histclf

KURRENT = "MarkusNeusinger/kurrentschrift", "3e3fc617d0b92671466e389b6c4ddda3a22a5304"
KURRENT_FILE = "app/src/assets/fonts/gl-germancursive.woff2"
"""GL-GermanCursive by Gutenberg Labo, whose licence allows any use, copying and change."""
ENGLISH = (
    "allison", "bilbo-swash-caps", "dawning-of-a-new-day", "jim-nightshade", "kristi", "league-script",
    "nothing-you-could-do", "over-the-rainbow", "qwigley", "whisper", "zeyada",
)  # fmt: skip
"""Fonts of Fontsource, all under the OFL-1.1, beside the modern cursives of fonts.csv."""
HANDS = {"kurrent": ("ger", "ger-old"), "english": ("eng", "eng-old")}
"""The varieties that give equal parts of the text."""
WRITTEN = str.maketrans({"\u0364": "\u0308", "ꝛ": "r", "/": ","})
"""What writers put for the signs of printers."""
LINES = 20_000


def gather_all(clones: Path, cache: Path, fonts: Path) -> None:
    rows = [row for row in read_rows(Path(__file__).with_name("fonts.csv")) if row["class"] == "modern-cursive"]
    rows += [{**rows[0], "name": name, "package": f"@fontsource/{name}"} for name in ENGLISH]
    gather([{**row, "class": "english"} for row in rows], cache, fonts)
    packed = cache / Path(KURRENT_FILE).name
    packed.write_bytes(git(clones, KURRENT[0], "show", f"{KURRENT[1]}:{KURRENT_FILE}"))
    cut_down(packed, LATIN, "", fonts / "kurrent" / packed.stem)


def with_long_s(book: str) -> str:
    """Kurrent has the round s only at the end of a syllable, which this takes to be that of a word."""
    return book if "ſ" in book else re.sub(r"s(?=\w)", "ſ", book)


def passages(variety: Path, chance: random.Random) -> list[str]:
    spelled = with_long_s if variety.name in HANDS["kurrent"] else str
    books = [spelled(book.read_text(encoding="utf-8")).splitlines() for book in sorted(variety.glob("book-*.txt"))]
    return [line for book in chance.sample(books, len(books)) for line in book[: 1 + LINES // len(books)]]


def main(clones: Path, cache: Path, languages: Path, dest: Path, count: int) -> None:
    gather_all(clones, cache, dest / "fonts")
    chance = random.Random(0)
    for name, varieties in HANDS.items():
        text = dest / f"{name}.txt"
        lines = (line for variety in varieties for line in passages(languages / variety, chance))
        text.write_text(unicodedata.normalize("NFC", "\n".join(lines).translate(WRITTEN)), encoding="utf-8")
        settings = {"output": dest / f"synthetic-{name}", "font": dest / "fonts" / name, "text": text}
        settings |= {"style": "hand", "count": count}
        histclf(["synthesize", *(f"--{key}={value}" for key, value in settings.items())], standalone_mode=False)


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:5]), int(sys.argv[5]))
