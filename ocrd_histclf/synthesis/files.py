"""Writes samples in the layouts that `histclf train` reads. A sample depends only on the seed and its number."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache, cached_property, partial
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from ocrd_histclf.api import InputError
from ocrd_histclf.domain.letters import letters
from ocrd_histclf.formats.page import page_xml
from ocrd_histclf.runtime.outputs import OutputFolder
from ocrd_histclf.synthesis.fonts import Font
from ocrd_histclf.synthesis.layouts import render_layout, render_table
from ocrd_histclf.synthesis.render import RenderSettings, render_glyph, render_line, render_page

CREATED = datetime.fromtimestamp(0, UTC)
"""Fixed, so that the same command gives the same files."""


@dataclass(frozen=True)
class Dataset:
    output: OutputFolder
    fonts: Sequence[Path | None]
    text: Sequence[str]
    settings: RenderSettings
    seed: int = 0

    @cached_property
    def alphabet(self) -> list[str]:
        return sorted({letter for line in self.text for word in line.split() for letter in letters(word)})

    def begin(self, number: int) -> tuple[Font, np.random.Generator, str]:
        """A sample's font, its random numbers and its name. The fonts take turns."""
        font = _font(self.fonts[number % len(self.fonts)])
        return font, np.random.default_rng((self.seed, number)), f"{font.name}-{self.seed}-{number:06d}"


_font = cache(Font)


def write_line(dataset: Dataset, number: int) -> None:
    font, rng, name = dataset.begin(number)
    _write_pair(dataset, f"{font.name}/{name}", *render_line(font, dataset.text, dataset.settings, rng))


def write_glyph(dataset: Dataset, number: int) -> None:
    font, rng, name = dataset.begin(number)
    if not (known := [letter for letter in dataset.alphabet if font.has(letter)]):
        raise InputError(f"the font {font.name} lacks the letters of this text")
    letter = known[number // len(dataset.fonts) % len(known)]
    _write_pair(dataset, f"{font.name}/{name}", render_glyph(font, letter, dataset.settings, rng), letter)


def write_page(dataset: Dataset, number: int, render: Callable[..., Any] = render_page) -> None:
    font, rng, name = dataset.begin(number)
    pixels, page = render(font, dataset.text, dataset.settings, rng, name)
    image = f"images/{font.name}/{name}.jpg"
    truth = page_xml(page, f"../{image}", created=CREATED)
    dataset.output.add({f"truth/{name}.xml": truth, image: _encoded(pixels, "JPEG", quality=90)}, durable=False)


def _write_pair(dataset: Dataset, stem: str, pixels: np.ndarray, text: str) -> None:
    files = {f"{stem}.gt.txt": f"{text}\n".encode(), f"{stem}.png": _encoded(pixels, "PNG", compress_level=1)}
    dataset.output.add(files, durable=False)


def _encoded(pixels: np.ndarray, form: str, **options: Any) -> bytes:
    Image.fromarray(pixels).save(buffer := BytesIO(), form, **options)
    return buffer.getvalue()


WRITERS: dict[str, Callable[[Dataset, int], None]] = {
    "lines": write_line,
    "pages": write_page,
    "glyphs": write_glyph,
    "layouts": partial(write_page, render=render_layout),
    "tables": partial(write_page, render=render_table),
}
