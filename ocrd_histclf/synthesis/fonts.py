"""A font as bitmaps: each letter or ligature is drawn once, and lines are put together from the copies."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from io import BytesIO
from pathlib import Path

import cv2
import numpy as np
from fontTools.ttLib import TTFont
from PIL import Image, ImageDraw, ImageFont, features

from ocrd_histclf.api import InputError

BODY = 48
"""Bitmaps are drawn with about so many pixels from the top of the ascenders to the foot of the descenders."""
ASCENT, DESCENT = 36, 12
SUFFIXES = (".ttf", ".otf", ".ttc", ".woff")

# Old fonts often lack combining marks. Each is imitated by another sign, at this share of the body's height.
SUBSTITUTES = {
    "\u0300": ("`", 0.16), "\u0301": ("´", 0.16), "\u0302": ("ˆ", 0.16), "\u0303": ("~", 0.11),
    "\u0304": ("-", 0.06), "\u0307": (".", 0.11), "\u0308": ("¨", 0.1), "\u030a": ("o", 0.2),
    "\u030c": ("v", 0.15), "\u0363": ("a", 0.24), "\u0364": ("e", 0.24), "\u0366": ("o", 0.22),
}  # fmt: skip


@dataclass(frozen=True, eq=False)
class Bitmap:
    ink: np.ndarray
    """Coverage from 0 to 255."""
    left: int
    top: int
    """Where `ink` begins, from the pen's place on the baseline."""
    advance: float


class Font:
    """The font in a file, or without one Pillow's own."""

    def __init__(self, path: Path | None = None) -> None:
        self.name = path.stem if path else "builtin"
        self._content = path.read_bytes() if path else ImageFont.load_default(BODY).font_bytes  # type: ignore[union-attr]
        try:
            self.characters = frozenset(map(chr, TTFont(BytesIO(self._content), fontNumber=0).getBestCmap()))
            self._size = self._fitting_size()
        except Exception as error:
            raise InputError(f"{path} cannot be read as a font: {error}") from error
        self._plain = self._face(self._size, ImageFont.Layout.BASIC)
        self.bitmap = lru_cache(4096)(self._bitmap)
        self.has = lru_cache(4096)(self._has)

    def _face(self, size: float, layout: ImageFont.Layout) -> ImageFont.FreeTypeFont:
        return ImageFont.truetype(BytesIO(self._content), size, layout_engine=layout)

    def _fitting_size(self) -> float:
        """A compromise between equal bodies and equal x-heights, as script fonts have very long ascenders."""
        face = self._face(100, ImageFont.Layout.BASIC)
        for small, tall in (("n", "hdpq"), ("α", "δλρμ")):
            if self.characters.issuperset(small + tall):
                (_, top, _, foot), x_height = face.getbbox(tall, anchor="ls"), -face.getbbox(small, anchor="ls")[1]
                return 100 * BODY / max(2.05 * x_height * (foot - top), 400) ** 0.5
        return BODY

    @cached_property
    def _shaping(self) -> ImageFont.FreeTypeFont:
        return self._face(self._size, ImageFont.Layout.RAQM) if can_shape() else self._plain

    @cached_property
    def monospaced(self) -> bool:
        return self.characters.issuperset("im") and self._plain.getlength("i") == self._plain.getlength("m")

    @cached_property
    def space(self) -> float:
        return self._plain.getlength("m") if self.monospaced else 0.3 * BODY

    def _has(self, letter: str) -> bool:
        """Whether the font can print a letter with its marks."""
        if letter in self.characters:
            return bool(self.bitmap(letter).ink.any())
        base, *marks = list(unicodedata.normalize("NFD", letter))
        return bool(marks) and self.has(base) and all(self._mark(mark) is not None for mark in marks)

    def _bitmap(self, piece: str) -> Bitmap:
        """One letter with its marks; or a ligature or a word, which the font's own rules shape."""
        if piece in self.characters:
            return _drawn(piece, self._plain)
        base, *marks = list(unicodedata.normalize("NFD", piece))
        if not all(mark in SUBSTITUTES for mark in marks):
            return _drawn(piece, self._shaping)
        bitmap = self.bitmap("ı" if base == "i" and self.has("ı") else base)
        for mark in marks:
            bitmap = _with_mark(bitmap, self._mark(mark))
        return bitmap

    def _mark(self, mark: str) -> np.ndarray | None:
        if mark not in SUBSTITUTES:
            return self.bitmap(mark).ink if mark in self.characters and can_shape() else None
        sign, share = SUBSTITUTES[mark]
        if mark in self.characters and self.has(mark):
            return self.bitmap(mark).ink
        if not self.has(sign):
            return None
        ink = self.bitmap(sign).ink
        height = max(2, round(share * BODY))
        width = int(np.clip(height * ink.shape[1] / ink.shape[0], 2, 0.4 * BODY))
        small = cv2.resize(ink, (width, height), interpolation=cv2.INTER_AREA)
        return cv2.convertScaleAbs(small, alpha=1.5)


@cache
def can_shape() -> bool:
    """Whether Pillow can join letters and set text from right to left."""
    return bool(features.check("raqm"))


def _drawn(text: str, face: ImageFont.FreeTypeFont) -> Bitmap:
    left, top, right, foot = (int(edge) for edge in face.getbbox(text, anchor="ls"))
    image = Image.new("L", (max(1, right - left), max(1, foot - top)))
    ImageDraw.Draw(image).text((-left, -top), text, fill=255, font=face, anchor="ls")
    x, y, right, foot = image.getbbox() or (0, 0, 1, 1)
    return Bitmap(np.asarray(image)[y:foot, x:right], left + x, top + y, face.getlength(text))


def _with_mark(bitmap: Bitmap, mark: np.ndarray | None) -> Bitmap:
    """The bitmap with a mark centred above it."""
    if mark is None:
        return bitmap
    rise, width = mark.shape[0] + 2, max(mark.shape[1], bitmap.ink.shape[1])
    ink = np.zeros((rise + bitmap.ink.shape[0], width), np.uint8)
    for part, top in ((mark, 0), (bitmap.ink, rise)):
        left = (width - part.shape[1]) // 2
        ink[top : top + part.shape[0], left : left + part.shape[1]] = part
    return Bitmap(ink, bitmap.left - (width - bitmap.ink.shape[1]) // 2, bitmap.top - rise, bitmap.advance)


def find_fonts(places: Iterable[Path]) -> list[Path]:
    """The given files, and the font files anywhere in the given folders."""
    found = []
    for place in places:
        files = [place] if place.is_file() else [f for f in place.rglob("[!.]*") if f.suffix.lower() in SUFFIXES]
        if not files:
            raise InputError(f"{place} holds no font: the known kinds are {', '.join(SUFFIXES)}")
        found += sorted(files)
    return found
