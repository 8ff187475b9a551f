"""Pages of text for the correctors, with lattices written as `l[e|c:0.4]tter`: `e` was read, and `c` had 0.4."""

import re
import unicodedata

import numpy as np

from ocrd_histclf.domain import Glyph, Line, Page, Reading, Region, Word
from ocrd_histclf.domain.geometry import rectangle
from ocrd_histclf.domain.text import Lattice

DOUBT = re.compile(r"\[(.?)\|(.?):([\d.]+)\]|(.)")
GERMAN = [
    "Es war einmal ein König, der hatte drei Söhne und",
    "lebte mit ihnen in einem großen Schloſſe am Walde.",
    "Als er nun alt wurde, ließ er ſie zu ſich kommen",
]
FRENCH = [
    "Monsieur, je vous prie de bien vouloir me faire savoir",
    "le jour où vous serez de retour dans votre maison, car",
    "nous avons beaucoup de choses à vous dire depuis longtemps.",
]


def lattice_of(marked):
    frames = []
    for read, other, chance, sure in DOUBT.findall(unicodedata.normalize("NFD", marked)):
        frames += [(sure or read, other, float(chance or 0)), ("", "", 0)]
    alphabet = tuple(sorted({symbol for frame in frames for symbol in frame[:2]}))
    symbols = np.array([[alphabet.index(symbol) for symbol in frame[:2]] for frame in frames])
    return Lattice(alphabet, symbols, np.array([(1 - frame[2], frame[2]) for frame in frames], np.float32))


def line_of(number, marked, lattice):
    """Each letter is 10 pixels wide."""
    text, top = DOUBT.sub(lambda match: match[4] or match[1], marked), 30 * number
    words = []
    for word in re.finditer(r"\S+", text):
        glyphs = (Glyph(text[x], rectangle(10 * x, top, 10 * x + 10, top + 20)) for x in range(*word.span()))
        words.append(Word(word[0], rectangle(10 * word.start(), top, 10 * word.end(), top + 20), None, tuple(glyphs)))
    reading = Reading(text, words=tuple(words), lattice=lattice_of(marked) if lattice else None)
    return Line(f"l{number}", rectangle(0, top, 10 * len(text) + 1, top + 20), reading=reading)


def page_of(*texts, lattice=False):
    lines = tuple(line_of(number, text, lattice) for number, text in enumerate(texts))
    return Page("p", 900, 900, regions=(Region("r", rectangle(0, 0, 899, 899), lines=lines),))
