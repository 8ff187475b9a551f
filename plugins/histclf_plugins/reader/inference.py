"""Reads pages with one model: crops their lines, reads the unsure ones again, and checks that they are text."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress, groupby, islice
from typing import Literal

import numpy as np

from histclf_plugins.reader.decoding import Decoding
from histclf_plugins.reader.engine import LineReader
from histclf_plugins.reader.legibility import (
    MIRRORED,
    Flip,
    find_flip,
    is_foreign,
    mirrored_lines,
    why_mirrored,
    why_unreadable,
)
from histclf_plugins.reader.rereading import Look, reread
from histclf_plugins.reader.retry import is_better, may_be_negative, negative_of, other_centre_lines
from histclf_plugins.reader.sizes import read_at_best_size
from ocrd_histclf.api import InputError, Options
from ocrd_histclf.domain import Line, Page, Reading, Scan
from ocrd_histclf.kits.line_images import straighten
from ocrd_histclf.kits.recognition import Calibration, LineCrop, crop_lines, with_readings
from ocrd_histclf.runtime.model import Model


@dataclass(frozen=True)
class Settings(Decoding):
    glyphs: bool = False
    """Give each word's glyphs too."""
    second_look: bool = True
    """Read unsure lines again at another size, turned or inverted, and handwriting three times."""
    force: bool = False
    """Keep the text of a page that seems to be mirrored, illegible or in an unknown writing system."""
    hands: Literal["auto", "always", "never"] = "auto"
    """Which pages the shipped model for handwriting reads: the handwritten ones that suit it, all, or none."""


Cropped = tuple[Scan, list[LineCrop], Page]


class Reader:
    """Reads every page with one model."""

    def __init__(self, options: Options) -> None:
        self.settings = options.settings(Settings)
        model = Model.open(options.model, "reader")
        self.thresholds = model.thresholds
        self.lines = LineReader(model, options, self.settings, self.settings.glyphs)
        self._first_look = model.path, replace(self.settings, second_look=False, force=False, hands="auto")

    def crop(self, pages: Sequence[tuple[Scan, Page]]) -> list[Cropped]:
        return [(scan, *crop_lines(scan, page, self.lines.plan.height)) for scan, page in pages]

    def read_once(self, crops: Iterable[LineCrop], encode: bool = False) -> dict[LineCrop, Reading]:
        distinct = list(dict.fromkeys(crops))
        return dict(zip(distinct, self._read(distinct, encode), strict=True))

    def read_pages(
        self, pages: Sequence[Cropped], known: Mapping[LineCrop, Reading] | None = None, encode: bool = False
    ) -> list[Page]:
        """`known` holds what `read_once` has already given."""
        every = [(scan, page, crop) for scan, crops, page in pages for crop in crops]
        once, keys = dict(known or {}), {crop: self._key(crop) for _, _, crop in every}
        if encode:
            once |= {crop: own for scan, _, crop in every if (own := _read_before(scan).get(keys[crop]))}
        first: dict[LineCrop, Reading] = {}
        if self.settings.second_look and (unsure := self.thresholds.get("search_sizes")):
            for scan, crops, _ in pages:
                best = read_at_best_size(scan, crops, once, partial(self._read, encode=encode), unsure)
                first.update(zip(crops, best, strict=True))
        once |= self.read_once((crop for _, _, crop in every if crop not in first and crop not in once), encode)
        for scan, crops, _ in pages:
            _read_before(scan).update({keys[crop]: once[crop] for crop in crops if crop in once})
        readings = [first.get(crop) or once[crop] for _, _, crop in every]
        if self.settings.second_look:
            self._retry(every, readings, encode)
        queue = iter(readings)
        return [self._checked(page, crops, list(islice(queue, len(crops))), encode) for _, crops, page in pages]

    def reread(self, scan: Scan, page: Page, lines: Iterable[Line], calibration: Calibration) -> Page:
        """A page of `read_pages` with these of its lines, which are handwritten, read more closely."""
        looks = {line: own for line in lines if isinstance(own := line.reading, Look) and own.text}
        if not (looks and self.settings.second_look) or self.settings.samples or self.lines.decoder:
            return page
        pairs = zip(looks, reread(scan, list(looks.values()), self.lines, calibration), strict=True)
        return page.with_lines({line.id: replace(line, reading=reading) for line, reading in pairs})

    def _key(self, crop: LineCrop) -> Hashable:
        """All that a first reading depends on."""
        line = crop.centre_line
        place = np.concatenate([line.axes.ravel(), line.along, line.middle, [line.thickness]])
        return self._first_look, place.tobytes()

    def _read(self, crops: Sequence[LineCrop], encode: bool) -> list[Reading]:
        readings = self.lines.read([crop.image for crop in crops], [crop.centre_line for crop in crops], encode)
        return [Look(**vars(reading), crop=crop) for reading, crop in zip(readings, crops, strict=True)]

    def _retry(self, every: Sequence[tuple[Scan, Page, LineCrop]], readings: list[Reading], encode: bool) -> None:
        """A page that seems foreign is not turned line by line: `_checked` tests a sample of it upside down."""
        others = []
        for _, run in groupby(range(len(every)), lambda index: id(every[index][1])):
            own = list(run)
            turn = self.settings.force or not is_foreign([readings[index] for index in own], self.thresholds)
            others += [(k, crop) for k in own for crop in _other_crops(*every[k], readings[k], self.thresholds, turn)]
        for (index, _), other in zip(others, self._read([crop for _, crop in others], encode), strict=True):
            readings[index] = self._better(readings[index], other)

    def _better(self, first: Reading, other: Reading) -> Reading:
        """The features stay those of the first crop, so that they compare from line to line."""
        return replace(other, features=first.features) if is_better(other, first, self.thresholds) else first

    def _checked(self, page: Page, crops: Sequence[LineCrop], readings: Sequence[Reading], encode: bool) -> Page:
        """The page with those of its readings that are text, and a warning that says why the others are not."""
        if self.settings.force:
            return with_readings(page, crops, readings)

        def read_flipped(indices: Sequence[int], flip: Flip) -> list[Reading]:
            return self._read([_flipped(crops[index], flip) for index in indices], encode)

        mirrored, cause = [False] * len(crops), None
        if flip := find_flip(readings, read_flipped, self.thresholds):
            pairs = readings, read_flipped(range(len(crops)), flip)
            if flip is not Flip.HALF_TURN:
                mirrored = mirrored_lines(*pairs)
                cause = why_mirrored(*pairs, self.thresholds) if all(mirrored) else None
            elif self.settings.second_look:
                readings = [self._better(*pair) for pair in zip(*pairs, strict=True)]
        readings = [_without_text(own) if drop else own for own, drop in zip(readings, mirrored, strict=True)]
        if cause := cause or why_unreadable(readings, self.thresholds):
            warning = f"{cause}; the setting `force` keeps its text"
            page = replace(page, unreadable=True, mirrored=cause == MIRRORED, warnings=(*page.warnings, warning))
            return with_readings(page, crops, [_without_text(reading) for reading in readings])
        if names := [crop.line.id for crop in compress(crops, mirrored)]:
            page = replace(page, warnings=(*page.warnings, f"mirrored lines get no text: {', '.join(names)}"))
        return with_readings(page, crops, readings)


def _read_before(scan: Scan) -> dict[Hashable, Reading]:
    """First readings stay with their scan, since a classifier asks for some of the same lines."""
    return scan.cached(Reader, dict)


def _flipped(crop: LineCrop, flip: Flip) -> LineCrop:
    centre_line = crop.centre_line.reversed() if flip is Flip.HALF_TURN else crop.centre_line
    return LineCrop(crop.line, centre_line, np.flip(crop.image, flip.value))


def _other_crops(
    scan: Scan, page: Page, crop: LineCrop, reading: Reading, thresholds: Mapping[str, float], turn: bool
) -> Iterator[LineCrop]:
    with suppress(InputError):
        if may_be_negative(crop):
            yield replace(crop, image=straighten(negative_of(scan), crop.centre_line, len(crop.image)), negative=True)
        for centre_line in other_centre_lines(crop, reading, page.orientation, thresholds, turn):
            yield LineCrop(crop.line, centre_line, straighten(scan, centre_line, len(crop.image)))


def _without_text(reading: Reading) -> Reading:
    return replace(reading, text="", confidence=0.0, words=(), lattice=None)
