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
from ocrd_histclf.synthesis.render import RenderSettings, render_glyph, render_line, render_page


@dataclass(frozen=True)
class Dataset:
    output: Path
    fonts: Sequence[Path | None]
    text: Sequence[str]
    settings: RenderSettings
    seed: int = 0

    def begin(self, number: int) -> tuple[Font, np.random.Generator, str]:
        """A sample's font, its random numbers and its name. The fonts take turns."""
        font = _font(self.fonts[number % len(self.fonts)])
        return font, np.random.default_rng((self.seed, number)), f"{font.name}-{self.seed}-{number:06d}"


_font = cache(Font)


def write_lines(dataset: Dataset, numbers: range) -> None:
    for number in numbers:
        font, rng, name = dataset.begin(number)
        _write_pair(dataset.output / font.name, name, *render_line(font, dataset.text, dataset.settings, rng))


def write_glyphs(dataset: Dataset, numbers: range) -> None:
    alphabet = sorted({letter for line in dataset.text for word in line.split() for letter in letters(word)})
    for number in numbers:
        font, rng, name = dataset.begin(number)
        if not (known := [letter for letter in alphabet if font.has(letter)]):
            raise InputError(f"the font {font.name} lacks the letters of this text")
        letter = known[number // len(dataset.fonts) % len(known)]
        _write_pair(dataset.output / font.name, name, render_glyph(font, letter, dataset.settings, rng), letter)


def write_pages(dataset: Dataset, numbers: range) -> None:
    for number in numbers:
        font, rng, name = dataset.begin(number)
        pixels, page = render_page(font, dataset.text, dataset.settings, rng, name)
        image = Path("images", font.name, f"{name}.jpg")
        for folder in (dataset.output / image.parent, dataset.output / "truth"):
            folder.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(dataset.output / image, quality=90)
        (dataset.output / "truth" / f"{name}.xml").write_bytes(page_xml(page, ".." / image))


def _write_pair(folder: Path, name: str, pixels: np.ndarray, text: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{name}.gt.txt").write_text(text + "\n", encoding="utf-8")
    Image.fromarray(pixels).save(folder / f"{name}.png", compress_level=1)


WRITERS: dict[str, Callable[[Dataset, range], None]] = {
    "lines": write_lines,
    "pages": write_pages,
    "glyphs": write_glyphs,
}
