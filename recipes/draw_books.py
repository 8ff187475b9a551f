"""Draw pages of English novels in roman, italic and small capitals, with PAGE that has each word's style.

    python recipes/draw_books.py train|test CLONES CACHE DEST COUNT

`train` pages are short and worn, and change their style often. `test` pages are clean and set like a book of the
nineteenth century, in fonts that the recognizer has not seen and from novels that the corrector has not.
CACHE is as for gather_fonts.py.
"""

import re
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np
from corpus import git, read_rows, write_rows
from fontTools.ttLib import TTFont
from gather_fonts import unpacked
from lxml import etree
from PIL import Image, ImageDraw, ImageFont

from ocrd_histclf.domain import Line, Page, Reading, Region, Word
from ocrd_histclf.domain.geometry import rectangle
from ocrd_histclf.domain.text import ITALICS, SMALL_CAPITALS
from ocrd_histclf.formats.page import page_xml
from ocrd_histclf.synthesis import effects

ELTEC = "COST-ELTeC/ELTeC-eng", "3db3b6738a836f0e1b276b6c9703e42f4297f978"
NOVELS = {
    "train": ("ENG18440_Disraeli", "ENG18652_Carroll", "ENG18900_Doyle"),
    "test": ("ENG18490_Skene", "ENG18600_Clive", "ENG18702_Jenkins", "ENG18872_Lyall"),
}
EM, MARGIN = 46, 120
"""In pixels: 11 points at 300 dpi."""
THIN = "\N{THIN SPACE}"
"""Compositors put it before high punctuation and inside quotation marks. Transcribers leave it out."""


def paragraphs(clones: Path, novel: str) -> list[list[str]]:
    root = etree.fromstring(git(clones, ELTEC[0], "show", f"{ELTEC[1]}:level1/{novel}.xml"))
    texts = (re.sub(r"‐\s+", "", "".join(p.itertext())) for p in root.iterfind(".//{*}body//{*}p"))
    texts = (re.sub(r'(?<![^\s(—])"(?=\w)', "“", text).replace('"', "”") for text in texts)
    texts = (re.sub(r"(?<![^\s(“])'(?=\w)", "‘", text).replace("'", "’").replace("‐", "-") for text in texts)
    return [words for text in texts if (words := text.replace("--", "—").split())]


@cache
def has_small_capitals(path: Path) -> bool:
    table = TTFont(path).get("GSUB")
    return bool(table) and any(record.FeatureTag == "smcp" for record in table.table.FeatureList.FeatureRecord)


class Compositor:
    def __init__(self, roman: Path, italic: Path, is_test: bool, rng: np.random.Generator) -> None:
        self.rng, self.is_test = rng, is_test
        self.roman, self.italic = ImageFont.truetype(roman, EM), ImageFont.truetype(italic, EM)
        self.small = ImageFont.truetype(roman, EM * rng.uniform(0.68, 0.8))
        self.is_cut = has_small_capitals(roman) and (is_test or rng.random() < 0.6)
        self.tracking = 0.0 if is_test or rng.random() < 0.5 else rng.uniform(0, 0.2) * EM
        self.thin = THIN if rng.random() < 0.7 else ""

    def styled(self, texts: list[str]) -> Iterator[Word]:
        """Runs of words in one style. Plain capitals are among them, as what small capitals must be told from."""
        shares = (0.94, 0.035, 0.02, 0.005, 0) if self.is_test else (0.4, 0.18, 0.2, 0.18, 0.04)
        while texts:
            kind, count = self.rng.choice(5, p=shares), self.rng.geometric(0.45 if self.is_test else 0.35)
            count *= 4 if kind == 3 and not self.is_test and self.rng.random() < 0.3 else 1  # as long as a heading
            emphasis = ((), (ITALICS,), (SMALL_CAPITALS,), (), (ITALICS,))[kind]
            for text in texts[:count]:
                cased = text.upper() if kind > 2 else text
                cased = cased.capitalize() if kind < 3 and not self.is_test and self.rng.random() < 0.2 else cased
                is_plain = not any(map(str.islower if kind == 2 else str.isalpha, cased))
                yield Word(cased, emphasis=() if is_plain else emphasis)
            texts = texts[count:]

    def sorts(self, word: Word) -> Iterator[tuple[str, ImageFont.FreeTypeFont, list[str] | None, float]]:
        """The pieces of a word, each with its font, its OpenType features and its advance."""
        text = re.sub(r"(?<=\w)(?=[;:!?])|(?<=[“‘])", self.thin, word.text)
        is_small = SMALL_CAPITALS in word.emphasis
        for piece in text if is_small or text.isupper() else re.split(f"({THIN})", text):
            font = self.italic if ITALICS in word.emphasis else self.roman
            features = ["smcp"] if is_small and self.is_cut else None
            if is_small and not self.is_cut and piece.islower():
                piece, font = piece.upper(), self.small
            if piece == THIN:
                yield "", font, None, 0.17 * EM
            else:
                tracking = self.tracking if is_small or text.isupper() else 0
                yield piece, font, features, font.getlength(piece, features=features) + tracking

    def length(self, word: Word) -> float:
        return sum(advance for *_, advance in self.sorts(word))

    def lines(self, text: Iterator[list[str]], measure: float) -> Iterator[tuple[list[Word], float, float]]:
        """The words of each line, its indent and its space between words."""
        for paragraph in text:
            words, indent, used = list[Word](), EM, 0.0
            for word in self.styled(paragraph):
                room = measure - indent - used - 0.25 * EM * len(words)
                if words and self.length(word) > room:
                    if (cut := re.match(r"\w{2,}?[aeiou][^\Waeiou](?=[^\Waeiou]\w{2})", word.text)) and (
                        self.length(head := replace(word, text=cut[0] + "-")) < room
                    ):
                        words, used = [*words, head], used + self.length(head)
                        word = replace(word, text=word.text[cut.end() :])
                    yield words, indent, (measure - indent - used) / max(len(words) - 1, 1)
                    words, indent, used = [], 0, 0.0
                words, used = [*words, word], used + self.length(word)
            yield words, indent, 0.3 * EM

    def page(self, name: str, text: Iterator[list[str]]) -> tuple[np.ndarray, Page]:
        rows, pitch, measure = 32 if self.is_test else 10, EM * self.rng.uniform(1.1, 1.4), EM * 25
        size = measure + 2 * MARGIN, round(rows * pitch) + 2 * MARGIN
        canvas = ImageDraw.Draw(image := Image.new("L", size))
        lines = []
        for row, (words, indent, space) in enumerate(islice(self.lines(text, measure), rows)):
            x, y, placed = float(MARGIN + indent), MARGIN + (row + 0.7) * pitch, []
            above, below = (0.8, 0.25) if self.is_test else self.rng.uniform((0.6, 0.1), (1.15, 0.45))
            top, foot = y - EM * above, y + EM * below
            for word in words:
                left = x
                for piece, font, features, advance in self.sorts(word):
                    canvas.text((round(x), round(y)), piece, 255, font, "ls", features=features)
                    x += advance
                spelled = word.text.upper() if SMALL_CAPITALS in word.emphasis else word.text
                placed.append(replace(word, text=spelled, outline=rectangle(left, top, x, foot)))
                x += space
            baseline = np.array([(MARGIN + indent - 3, y), (x - space + 3, y)], np.float32)
            reading = Reading(" ".join(word.text for word in placed), words=tuple(placed))
            outline = rectangle(baseline[0, 0], top, baseline[1, 0], foot)
            lines.append(Line(f"l{row}", outline, baseline, reading=reading))
        wear = 0.5 if self.is_test else self.rng.uniform(0.3, 1.2)
        ink = effects.bend(np.asarray(image, np.float32) / 255, 0.4 * wear, self.rng)
        pixels = effects.scan(effects.roughen(ink, wear, self.rng), size, wear, self.rng)
        return pixels, Page(name, *size, regions=(Region("text", rectangle(0, 0, *size), lines=tuple(lines)),))


def main(split: str, clones: Path, font_cache: Path, destination: Path, count: int) -> None:
    families = [row for row in read_rows(Path(__file__).with_name("font_families.csv")) if row["split"] == split]
    novels, rows = [paragraphs(clones, name) for name in NOVELS[split]], []
    destination.mkdir(parents=True, exist_ok=True)
    for number, family in zip(range(count), cycle(families)):
        rng, name = np.random.default_rng(number), f"{family['name']}-{number:03d}"
        roman, italic = (next(unpacked(family["package"], font_cache).rglob(family[k])) for k in ("roman", "italic"))
        novel = novels[(number + number // len(families)) % len(novels)]
        text = islice(cycle(novel), rng.integers(len(novel)), None)
        pixels, page = Compositor(roman, italic, split == "test", rng).page(name, text)
        if rng.random() < 0.4:
            pixels = cv2.threshold(pixels, 0, 255, cv2.THRESH_OTSU)[1]
        cv2.imwrite(str(destination / f"{name}.png"), pixels)
        (destination / f"{name}.xml").write_bytes(page_xml(page, f"{name}.png"))
        files = {"page_id": name, "doc_id": name, "image": f"{name}.png", "gt": f"{name}.xml"}
        rows.append(files | {"group": "roman" if split == "test" else "books", "language": "eng"})
    write_rows(destination / "pages.csv", rows)


if __name__ == "__main__":
    main(sys.argv[1], *(Path(argument).resolve() for argument in sys.argv[2:5]), int(sys.argv[5]))
