"""Reads lines with a recognition model of kraken, which is given them in the form that it was trained on."""

import logging
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
from PIL import Image

from ocrd_histclf.api import Binarizer, ModelError, Options
from ocrd_histclf.domain import Page, Reading, Scan
from ocrd_histclf.kits.line_images import on_white
from ocrd_histclf.kits.recognition import DecodedLine, LineCrop, crop_lines, reading_of, with_readings
from ocrd_histclf.runtime.files import input_checksum

HEIGHT = 64
BASELINE_DROP = 0.25
"""Where a line without a baseline gets one: so much of its thickness below its middle."""


@dataclass(frozen=True)
class Settings:
    glyphs: bool = False
    """Give each word's glyphs too."""
    direction: Literal["auto", "left-to-right", "right-to-left"] = "auto"
    """The base direction by which a line of mixed scripts is put in logical order."""


def find_model(model: Path | None) -> Path:
    if model is None or not model.is_file():
        given = f"{model} is no file: " if model else ""
        raise ModelError(f"{given}the method 'kraken' needs a .mlmodel or .safetensors file as its model")
    return model


def identify(model: Path | None) -> str:
    path = find_model(model)
    return f"{'_'.join(path.stem.split())}-{input_checksum(path)[:12]}"


class Kraken:
    def __init__(self, options: Options) -> None:
        self.options, self.settings, self.path = options, options.settings(Settings), find_model(options.model)

    @cached_property
    def model(self) -> Any:
        logging.getLogger("coremltools").setLevel(logging.ERROR)  # it lists its missing parts for macOS on import
        import torch
        from kraken.tasks import RecognitionTaskModel

        torch.set_num_threads(self.options.threads)
        try:
            return RecognitionTaskModel.load_model(self.path)
        except Exception as error:
            raise ModelError(f"{self.path} is no recognition model that kraken can load: {error}") from error

    @cached_property
    def config(self) -> Any:
        from kraken.configs import RecognitionInferenceConfig

        kind, _, number = self.options.device.partition(":")
        where = {"accelerator": "cuda", "device": [int(number or 0)]} if kind == "cuda" else {"accelerator": "cpu"}
        order = {"left-to-right": "L", "right-to-left": "R"}.get(self.settings.direction, True)
        return RecognitionInferenceConfig(num_line_workers=0, bidi_reordering=order, **where)

    def recognize(self, pages: Sequence[tuple[Scan, Page]]) -> list[Page]:
        return [self._recognize(scan, page) for scan, page in pages]

    def _recognize(self, scan: Scan, given: Page) -> Page:
        if given.lines and self.model.one_channel_mode == "1":
            ink = self.options.stage.need(Binarizer).binarize(scan)
            scan = Scan(np.where(ink, np.uint8(0), np.uint8(255)))
        crops, page = crop_lines(scan, given, HEIGHT)
        if not crops:
            return page
        read = self._along_baselines(scan, crops) if self.model.seg_type == "baselines" else self._in_boxes(crops)
        return with_readings(page, crops, list(read))

    def _along_baselines(self, scan: Scan, crops: Sequence[LineCrop]) -> Iterator[Reading]:
        from kraken.containers import BaselineLine

        def inside(points: np.ndarray) -> list[list[int]]:
            return np.rint(points).clip(0, (scan.width - 1, scan.height - 1)).astype(int).tolist()

        lines = [
            BaselineLine(id=crop.line.id, baseline=inside(_baseline(crop)), boundary=inside(crop.line.outline))
            for crop in crops
        ]
        for crop, record in zip(crops, self._predict(scan.pixels, "baselines", lines), strict=True):
            centre_line = crop.centre_line
            places = np.array([np.mean(cut, axis=0) for cut in record.cuts]).reshape(-1, 2) @ centre_line.axes[0]
            yield self._reading(crop, record, (places - centre_line.along[0]) / centre_line.length)

    def _in_boxes(self, crops: Sequence[LineCrop]) -> Iterator[Reading]:
        """The straightened lines are put one below the other, since boxes on a skewed page would overlap."""
        from kraken.containers import BBoxLine

        sheet = np.full((HEIGHT * len(crops) + 1, max(crop.image.shape[1] for crop in crops) + 1), 255, np.uint8)
        lines = []
        for top, crop in zip(range(0, len(sheet), HEIGHT), crops, strict=False):
            sheet[top : top + HEIGHT, : crop.image.shape[1]] = on_white(crop.image)
            lines.append(BBoxLine(id=crop.line.id, bbox=(0, top, crop.image.shape[1], top + HEIGHT)))
        for crop, record in zip(crops, self._predict(sheet, "bbox", lines), strict=True):
            places = np.array([np.mean(cut, axis=0)[0] for cut in record.cuts])
            yield self._reading(crop, record, places / crop.image.shape[1])

    def _predict(self, pixels: np.ndarray, kind: str, lines: list[Any]) -> list[Any]:
        from kraken.containers import Segmentation

        layout = Segmentation(kind, "", "horizontal-lr", False, lines=lines)
        with warnings.catch_warnings(), np.errstate(invalid="ignore"):  # it divides by zero on a blank line
            warnings.filterwarnings("ignore", "Using legacy polygon extractor")
            return list(self.model.predict(Image.fromarray(pixels), layout, self.config))

    def _reading(self, crop: LineCrop, record: Any, places: np.ndarray) -> Reading:
        """`places` has the middle of each symbol, as a share of the line."""
        if not record.prediction:
            return Reading("", 0.0)
        symbols = [" " if symbol.isspace() else symbol for symbol in record.prediction]
        decoded = DecodedLine(symbols, _spans(places), np.array(record.confidences, float))
        return reading_of(decoded, crop.centre_line, {}, self.settings.glyphs)


def _baseline(crop: LineCrop) -> np.ndarray:
    if crop.line.baseline is not None:
        return crop.line.baseline
    middle = crop.centre_line
    return middle.points(np.array([0.0, 1.0])) + middle.axes[1] * middle.thickness * BASELINE_DROP


def _spans(places: np.ndarray) -> np.ndarray:
    """kraken gives only the frames at which a symbol fires. Here each reaches half-way to its neighbours."""
    order = np.argsort(places, kind="stable")
    ranked = places[order]
    half = np.median(np.diff(ranked)) / 2 if len(ranked) > 1 else 1.0
    edges = np.concatenate([[ranked[0] - half], (ranked[1:] + ranked[:-1]) / 2, [ranked[-1] + half]])
    return np.column_stack([edges[:-1], edges[1:]])[np.argsort(order)]
