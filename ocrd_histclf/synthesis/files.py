"""Writes samples in the layouts that `histclf train` reads. A sample depends only on the seed and its number."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

from ocrd_histclf.api import InputError
from ocrd_histclf.domain.letters import letters
from ocrd_histclf.formats.page import page_xml
from ocrd_histclf.synthesis.fonts import Font
from ocrd_histclf.synthesis.render import Look, render_glyph, render_line, render_page


@dataclass(frozen=True)
class Order:
    output: Path
    fonts: Sequence[Path | None]
    text: Sequence[str]
    look: Look
    seed: int = 0

    def begin(self, number: int) -> tuple[Font, np.random.Generator, str]:
        """A sample's font, its random numbers and its name. The fonts take turns."""
        font = _font(self.fonts[number % len(self.fonts)])
        return font, np.random.default_rng((self.seed, number)), f"{font.name}-{self.seed}-{number:06d}"


_font = cache(Font)


def write_lines(order: Order, numbers: range) -> None:
    for number in numbers:
        font, rng, name = order.begin(number)
        _write_pair(order.output / font.name, name, *render_line(font, order.text, order.look, rng))


def write_glyphs(order: Order, numbers: range) -> None:
    alphabet = sorted({letter for line in order.text for word in line.split() for letter in letters(word)})
    for number in numbers:
        font, rng, name = order.begin(number)
        if not (known := [letter for letter in alphabet if font.has(letter)]):
            raise InputError(f"the font {font.name} lacks the letters of this text")
        letter = known[number // len(order.fonts) % len(known)]
        _write_pair(order.output / font.name, name, render_glyph(font, letter, order.look, rng), letter)


def write_pages(order: Order, numbers: range) -> None:
    for number in numbers:
        font, rng, name = order.begin(number)
        pixels, page = render_page(font, order.text, order.look, rng, name)
        image = Path("images", font.name, f"{name}.jpg")
        for folder in (order.output / image.parent, order.output / "truth"):
            folder.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(order.output / image, quality=90)
        (order.output / "truth" / f"{name}.xml").write_bytes(page_xml(page, ".." / image))


def _write_pair(folder: Path, name: str, pixels: np.ndarray, text: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{name}.gt.txt").write_text(text + "\n", encoding="utf-8")
    Image.fromarray(pixels).save(folder / f"{name}.png", compress_level=1)


WRITERS: dict[str, Callable[[Order, range], None]] = {
    "lines": write_lines,
    "pages": write_pages,
    "glyphs": write_glyphs,
}
