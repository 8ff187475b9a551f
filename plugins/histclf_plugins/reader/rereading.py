"""Reads handwriting twice more, larger and smaller. The three readings vote, and the result is adapted to the page."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from histclf_plugins.reader.adaptation import adapted
from histclf_plugins.reader.architecture import FRAME, LEAD
from histclf_plugins.reader.decoding.ctc import decode_frames
from histclf_plugins.reader.engine import ALTERNATIVES, LineReader
from histclf_plugins.reader.retry import negative_of
from histclf_plugins.reader.voting import Slots, slots_of, vote
from ocrd_histclf.api import InputError
from ocrd_histclf.domain import Reading, Scan
from ocrd_histclf.domain.text import Lattice, mean_by_length
from ocrd_histclf.kits.line_images import straighten
from ocrd_histclf.kits.recognition import Calibration, LineCrop, reading_of

VOTED = "voted_calibration"
"""The key of a model's config that holds the curves for such readings. Only models for handwriting have it."""
VIEWS = (0.87, 0.15), (1.15, 0.15)
"""Each view's thickness, and how far it reaches beyond the line's ends, as shares of the first one's thickness."""
PAGE_WEIGHT = 0.4
"""The page's share in a line's confidence: a sure line in a hard hand has more errors than one in an easy hand."""


@dataclass(frozen=True, eq=False)
class Look(Reading):
    """A reading with the crop that gave it, which may be resized, turned or inverted."""

    crop: LineCrop | None = None


def reread(scan: Scan, looks: Sequence[Look], reader: LineReader, calibration: Calibration) -> list[Reading]:
    """The lines are those of one page, and each has text."""
    crops = [look.crop for look in looks if look.crop]
    views = [(index, *view) for index, crop in enumerate(crops) for view in _views(scan, crop)]
    readings = [[_first_slots(look.lattice)] for look in looks if look.lattice]
    layers: list[list[tuple[np.ndarray, np.ndarray]]] = [[] for _ in looks]
    for at, (layer, _, frames, *_) in reader.outputs([image for _, image, _ in views]):
        index, image, reach = views[at]
        width = crops[index].image.shape[1]
        scale = width * (1 + 2 * reach) / image.shape[1]
        readings[index].append(slots_of(frames, _columns(len(frames), FRAME) * scale - reach * width))
        layers[index].append((layer, _columns(len(layer), reader.plan.stride) * scale - reach * width))
    voted = [vote(own) for own in readings]
    shapes = np.zeros((sum(len(slots.columns) for slots in voted), reader.plan.size), np.float32)
    ends = np.cumsum([len(slots.columns) for slots in voted])[:-1]
    for part, slots, own in zip(np.split(shapes, ends), voted, layers, strict=True):
        for layer, columns in own:
            part += _sampled(layer, columns, slots.columns) / len(own)
    probabilities = np.split(adapted(np.vstack([slots.probabilities for slots in voted]), shapes), ends)
    of_parts = {level: curve for level, curve in calibration.items() if level != "line"}
    read = [
        replace(_reading(Slots(slots.columns, own), crop, reader, of_parts), features=look.features)
        for slots, own, crop, look in zip(voted, probabilities, crops, looks, strict=True)
    ]
    usual = mean_by_length((reading.confidence, len(reading.text)) for reading in read) or 0.0
    return [_calibrated(reading, usual, calibration) if reading.text else reading for reading in read]


def _calibrated(reading: Reading, usual: float, calibration: Calibration) -> Reading:
    """The curve `length` gives a factor by the number of letters, for what is lost where lines are cut or missed."""
    confidence = (1 - PAGE_WEIGHT) * (reading.confidence or 0.0) + PAGE_WEIGHT * usual
    if calibration:
        (raw, right), (lengths, factors) = calibration["line"], calibration["length"]
        confidence = float(np.interp(confidence, raw, right) * np.interp(len(reading.text), lengths, factors))
    return replace(reading, confidence=round(confidence, 4), calibrated=bool(calibration))


def _views(scan: Scan, crop: LineCrop) -> Iterator[tuple[np.ndarray, float]]:
    """Other images of the line, each with its reach beyond either end as a share of the line's length."""
    line = crop.centre_line
    for factor, share in VIEWS:
        reach = share * line.thickness
        along = line.along + np.linspace(-reach, reach, len(line.along))
        middle = np.interp(along, line.along, line.middle)
        other = replace(line, along=along, middle=middle, thickness=factor * line.thickness)
        with suppress(InputError):
            yield straighten(negative_of(scan) if crop.negative else scan, other, len(crop.image)), reach / line.length


def _first_slots(lattice: Lattice) -> Slots:
    frames = np.zeros((len(lattice.symbols), len(lattice.alphabet)), np.float32)
    np.put_along_axis(frames, lattice.symbols, lattice.probabilities, axis=1)
    return slots_of(frames, _columns(len(frames), FRAME))


def _columns(count: int, stride: int) -> np.ndarray:
    """Where a network's steps lie in the line image."""
    return (np.arange(count) + 0.5) * stride - LEAD


def _sampled(layer: np.ndarray, columns: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    steps = np.interp(wanted, columns, np.arange(len(layer))).astype(np.float32)
    before, share = steps.astype(int), (steps % 1)[:, None]
    return layer[before] * (1 - share) + layer[np.minimum(before + 1, len(layer) - 1)] * share


def _reading(slots: Slots, crop: LineCrop, reader: LineReader, calibration: Calibration) -> Reading:
    if not len(slots.columns):
        return Reading("", 0.0)
    decoded = decode_frames(slots.as_frames(), reader.decoding, None)
    decoded = replace(decoded, columns=slots.columns[(decoded.columns // (2 * FRAME)).astype(int)] + LEAD)
    reading = reading_of(reader.spelled(decoded, crop.image.shape[1]), crop.centre_line, calibration, reader.glyphs)
    return replace(reading, lattice=Lattice.best_of(reader.alphabet, decoded.frames, ALTERNATIVES))
