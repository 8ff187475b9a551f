"""Draws page.jpg and page.txt: a leaf of an English book that never was, with the stamp of a library that never was.

    python examples/draw_page.py IMFellEnglish_400Regular.ttf IMFellEnglish_400Regular_Italic.ttf

The Fell types were digitised by Igino Marini and are under the SIL Open Font License 1.1 (npm has them as
@expo-google-fonts/im-fell-english). The words are our own.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ocrd_histclf.synthesis.effects import bend, noise

WIDTH, HEIGHT, LEFT, MEASURE, SIZE, LEADING = 1150, 1800, 150, 860, 42, 47
PARAGRAPHS = (
    "HE that would keep a Library in good Order, muſt firſt conſider, that Books have more Enemies than Readers. The "
    "Damp riſeth from the Floor, the Worm worketh in the Boards, and the Borrower, who is worſe than either, carrieth "
    "away the ſecond Volume, and leaveth the firſt to mourn for it upon the Shelf.",
    "Let the Room therefore ſtand to the Eaſt, that it may have the Morning Sun; and let the Preſſes be made of dry "
    "Oak, and ſet at ſome diſtance from the Wall. Every Book ſhould be taken down once in the Year, and opened in the "
    "Air, and ſo returned to the ſame Place where it was found.",
    "But above all things let there be a Catalogue, wherein is ſet down the Name of the Author, the Town where the "
    "Work was printed, and the Year. And where the Title is loſt, the Keeper may yet judge of theſe by the Shape of "
    "the Letter; for every Age and Country hath its own, as it hath its own Faſhion in Hats. Yet if he be in doubt, "
    "let him ſay ſo plainly, ſince an honeſt Blank is better than a falſe Date.",
)


def broken(paragraph: str, font: ImageFont.FreeTypeFont) -> list[str]:
    lines = [""]
    for word in paragraph.split():
        if font.getlength(f"{lines[-1]} {word}") > MEASURE + (15 if lines[1:] else -SIZE):
            lines.append("")
        lines[-1] = f"{lines[-1]} {word}".strip()
    return lines


def typeset(roman: str, italic: str, rng: np.random.Generator) -> tuple[np.ndarray, list[str]]:
    sheet, body = Image.new("L", (WIDTH, HEIGHT)), ImageFont.truetype(roman, SIZE)
    draw, y = ImageDraw.Draw(sheet), 395
    text = ["( 17 )", "CHAP. III.", "Of the Keeping of Books."]
    for line, font, size, height in zip(text, (roman, roman, italic), (40, 60, 54), (130, 245, 322), strict=True):
        draw.text((LEFT + MEASURE / 2, height), line, 255, ImageFont.truetype(font, size), "ms")
    draw.line((LEFT, 165, LEFT + MEASURE, 166), 255, 3)
    for lines in (broken(paragraph, body) for paragraph in PARAGRAPHS):
        for line in lines:
            words, x = line.split(), float(LEFT + SIZE * (line == lines[0]))
            space = (LEFT + MEASURE - x - sum(map(body.getlength, words))) / max(len(words) - 1, 1)
            for word in words:
                draw.text((x, y + rng.normal(0, 0.5)), word, 255, body, "ls")
                x += body.getlength(word) + (min(space, 12) if line == lines[-1] else space)
            text.append(line)
            y += LEADING
    return np.asarray(sheet, np.float32) / 255, text


def stamp(roman: str) -> np.ndarray:
    sheet, (x, y) = Image.new("L", (WIDTH, HEIGHT)), (790, 1590)
    draw = ImageDraw.Draw(sheet)
    for across, down, width in ((165, 100, 5), (153, 88, 2)):
        draw.ellipse((x - across, y - down, x + across, y + down), None, 255, width)
    for line, drop in (("EXAMPLE", -36), ("TOWN LIBRARY", 2), ("No. 412", 40)):
        draw.text((x, y + drop), line, 255, ImageFont.truetype(roman, 32), "mm", stroke_width=0.4)
    return np.asarray(sheet.rotate(9, Image.Resampling.BICUBIC, center=(x, y)), np.float32) / 255


def aged(ink: np.ndarray, stamped: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    def grain(size: float) -> np.ndarray:
        return noise(ink.shape, size, rng)

    soft = cv2.GaussianBlur(bend(ink, 0.35, rng), (0, 0), 0.9)
    printed = np.clip(1.9 * soft * (1 + 0.16 * grain(1) + 0.1 * grain(25)) - 0.15, 0, 1)
    back = cv2.GaussianBlur(np.roll(ink[:, ::-1], 9, axis=0), (0, 0), 2.2)
    edge = 1 - cv2.GaussianBlur(np.pad(np.ones((HEIGHT - 16, WIDTH - 16), np.float32), 8), (0, 0), 16)
    stains = 0.1 + 0.012 * grain(60) + 0.012 * grain(1) + 0.2 * np.maximum(grain(9) - 2.7, 0) + 0.1 * back + 0.35 * edge
    violet = cv2.GaussianBlur(stamped, (0, 0), 0.8) * np.clip(0.75 + 0.2 * grain(2) + 0.15 * grain(30), 0, 1)
    light = np.full((HEIGHT, WIDTH, 3), 250.0)
    for amount, absorbed in ((stains, (0.75, 1.3, 2.3)), (printed, (1.7, 1.75, 1.75)), (violet, (0.9, 1.35, 0.2))):
        light *= np.exp(-amount[..., None] * absorbed)
    return light.astype(np.uint8)


if __name__ == "__main__":
    generator, here = np.random.default_rng(1), Path(__file__).parent
    letters, written = typeset(sys.argv[1], sys.argv[2], generator)
    page = Image.fromarray(aged(letters, stamp(sys.argv[1]), generator))
    page.rotate(0.2, Image.Resampling.BICUBIC, fillcolor=(150, 125, 90)).save(here / "page.jpg", quality=72)
    (here / "page.txt").write_text("\n".join(written) + "\n", encoding="utf-8")
