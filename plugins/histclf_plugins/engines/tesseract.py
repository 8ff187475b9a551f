"""Reads lines with Tesseract, through tesserocr."""

import os
import sys
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ocrd_histclf.api import InputError, ModelError, Options
from ocrd_histclf.domain import Glyph, Page, Points, Reading, Scan, Word
from ocrd_histclf.domain.text import mean_by_length
from ocrd_histclf.kits.line_images import on_white
from ocrd_histclf.kits.recognition import LineCrop, crop_lines, with_readings
from ocrd_histclf.runtime.files import digest, input_checksum

SUFFIX, DEFAULT_LANGUAGE = ".traineddata", "eng"
HEIGHT, MARGIN = 64, 16
SYSTEM_FOLDERS = ("usr/share/tesseract-ocr/*/tessdata", "usr/share/tessdata", "usr/share/tesseract/tessdata")
LOCAL_FOLDERS = (Path(sys.prefix), Path("/usr/local"), Path("/opt/homebrew"))
DIRECTION_MARKS = dict.fromkeys(map(ord, "\N{LEFT-TO-RIGHT MARK}\N{RIGHT-TO-LEFT MARK}"))
"""Tesseract puts these around words. PAGE and ALTO state the direction in attributes."""


@dataclass(frozen=True)
class Settings:
    glyphs: bool = False
    """Give each word's glyphs too."""
    whitelist: str = ""
    """The only characters that may be read."""


def data_folders() -> list[Path]:
    """Where installed languages lie. The wheels of tesserocr bring none, and do not know the system's folder."""
    own = [Path(prefix), Path(prefix, "tessdata")] if (prefix := os.environ.get("TESSDATA_PREFIX")) else []
    system = (found for pattern in SYSTEM_FOLDERS for found in sorted(Path("/").glob(pattern), reverse=True))
    return [*own, *(prefix / "share" / "tessdata" for prefix in LOCAL_FOLDERS), *system]


def find_model(model: Path | None) -> tuple[Path, list[str]]:
    """The folder and the languages in it, for a file or for names such as `rus`, `script/Hebrew` or `rus+deu`."""
    model = model or Path(DEFAULT_LANGUAGE)
    if model.is_file():
        if model.suffix != SUFFIX or "+" in model.name:
            raise ModelError(f"{model} is no model for Tesseract, whose name ends in {SUFFIX} and has no +")
        return model.parent, [model.stem]
    given = model.name if model.is_dir() else str(model)  # a folder of scans may be called like its language
    names, folders = [name.removesuffix(SUFFIX) for name in given.split("+")], data_folders()
    for folder in () if Path(given).is_absolute() else folders:
        if all((folder / (name + SUFFIX)).is_file() for name in names):
            return folder, names
    installed = sorted({path.stem for folder in folders for path in folder.glob(f"*{SUFFIX}")} - {"osd"})
    raise ModelError(
        f"Tesseract has no model {str(model)!r}; installed are: {', '.join(installed) or 'none'}. "
        f"Name a {SUFFIX} file, set TESSDATA_PREFIX to its folder, or install it (Debian: tesseract-ocr-LANGUAGE)"
    )


def identify(model: Path | None) -> str:
    folder, names = find_model(model)
    return f"{'+'.join(names)}-{digest(*(input_checksum(folder / (name + SUFFIX)) for name in names))[:12]}"


class Tesseract:
    def __init__(self, options: Options) -> None:
        self.settings = options.settings(Settings)
        self.folder, self.languages = find_model(options.model)

    @cached_property
    def api(self) -> Any:
        from tesserocr import PSM, PyTessBaseAPI

        variables = {"debug_file": os.devnull, "user_defined_dpi": "300"}
        try:
            api = PyTessBaseAPI(str(self.folder), "+".join(self.languages), PSM.SINGLE_LINE, variables=variables)
            loaded = api.GetLoadedLanguages()
        except RuntimeError:
            loaded = []
        if failed := [name for name in self.languages if name not in loaded]:
            raise ModelError(f"Tesseract cannot load {self.folder / failed[0]}{SUFFIX}: it is damaged or no model")
        api.SetVariable("tessedit_char_whitelist", self.settings.whitelist and self.settings.whitelist + " ")
        return api

    def recognize(self, pages: Sequence[tuple[Scan, Page]]) -> list[Page]:
        prepared = (crop_lines(scan, page, HEIGHT) for scan, page in pages)
        return [with_readings(page, crops, [self._read(crop) for crop in crops]) for crops, page in prepared]

    def _read(self, crop: LineCrop) -> Reading:
        image = on_white(crop.image, MARGIN)
        self.api.ClearAdaptiveClassifier()  # or a line would depend on those that the worker read before
        self.api.SetImageBytes(image.tobytes(), image.shape[1], image.shape[0], 1, image.shape[1])
        if not self.api.Recognize():
            raise InputError(f"Tesseract failed on line {crop.line.id}")
        words = tuple(self._words(crop))
        confidence = mean_by_length((word.confidence, len(word.text)) for word in words)
        return Reading(" ".join(word.text for word in words), confidence or 0.0, words)

    def _words(self, crop: LineCrop) -> Iterator[Word]:
        """Tesseract iterates in logical order. But tesserocr spells a whole word from left to right, so we join it."""
        from tesserocr import RIL

        position, symbols = self.api.GetIterator(), list[Glyph]()
        while position is not None and not position.Empty(RIL.SYMBOL):
            if not symbols:
                outline, confidence = _measures(position, RIL.WORD, crop)
            text = _clean(position.GetUTF8Text(RIL.SYMBOL))
            symbols.append(Glyph(text, *_measures(position, RIL.SYMBOL, crop)) if self.settings.glyphs else Glyph(text))
            goes_on = position.Next(RIL.SYMBOL)
            if not goes_on or position.IsAtBeginningOf(RIL.WORD):
                glyphs, symbols = tuple(symbol for symbol in symbols if symbol.text), []
                if text := _clean("".join(glyph.text for glyph in glyphs)):
                    yield Word(text, outline, confidence, glyphs if self.settings.glyphs else ())
            if not goes_on:
                return


def _clean(text: str) -> str:
    return unicodedata.normalize("NFC", "".join(text.translate(DIRECTION_MARKS).split()))


def _measures(position: Any, level: int, crop: LineCrop) -> tuple[Points, float]:
    """The outline on the page and the confidence of a word or a glyph."""
    left, _, right, _ = position.BoundingBox(level)
    [outline] = crop.centre_line.boxes((np.array([[left, right]]) - MARGIN) / crop.image.shape[1])
    return outline, round(position.Confidence(level) / 100, 4)
