"""The segmenter: from a scan to regions and lines."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

import cv2
import numpy as np

from histclf_plugins.parsenet.candidates import Candidate, find_candidates
from histclf_plugins.parsenet.ends import with_end_marks, with_last_letters
from histclf_plugins.parsenet.facing_page import cut_at_fold, without_facing_page
from histclf_plugins.parsenet.gutters import split_at_gutters
from histclf_plugins.parsenet.maps import STRIDE, THICKNESS, Map
from histclf_plugins.parsenet.margins import lone_numbers, sideways_patches
from histclf_plugins.parsenet.ornaments import without_ornaments
from histclf_plugins.parsenet.pyramid import BEST, Prediction, blend, passes, predict
from histclf_plugins.parsenet.refine import joined, tightened, trimmed
from histclf_plugins.parsenet.show_through import without_show_through
from ocrd_histclf.api import Deskewer, Options
from ocrd_histclf.domain import Line, Region, Scan
from ocrd_histclf.domain.geometry import bounds, moved, rectangle, thickness
from ocrd_histclf.geometry.reading_order import arrange, distribute
from ocrd_histclf.kits.texture import descreened, texture_pictures, textured_share
from ocrd_histclf.runtime.model import Model
from ocrd_histclf.runtime.network import Network

SMALLEST_PICTURE = 5 * THICKNESS / STRIDE
"""The side of a square of the same area, in cells. Anything smaller is an initial or an ornament."""
PLATE = 0.4
"""A page with more than this share of halftones or other textures is a plate."""
WEAKEST_NOTE, SHORTEST_NOTE = 0.55, 2
"""The confidence of a single sideways line, and its length in thicknesses."""
LENIENT = 0.75
"""The share of the threshold that is enough where text is expected."""
CLEAR, LEAST_ENTRIES, LONGEST_ENTRY = 0.75, 40, 5
"""A register has so many lines with that confidence, and half of them are shorter than this, in thicknesses."""
MOST_COPIES = 8
"""A narrow note is repeated side by side, as the deskewer needs a block of writing."""


@dataclass(frozen=True)
class Settings:
    min_confidence: float | None = field(default=None, metadata={"ge": 0, "le": 1})
    """Lines with a weaker core are left out. By default the model's own threshold."""
    facing_page: bool = False
    """Keep the fragments of lines that the left or right edge of the scan cuts off."""
    sideways: bool = True
    """Also find lines that run up or down the page."""
    thickness: float = field(default=BEST, metadata={"ge": 10, "le": 30})
    """How many pixels thick the page's usual line is when the network sees it. More is slower."""


class LineDetector:
    tolerated_skew = 2.0

    def __init__(self, options: Options) -> None:
        self.settings, self.stage = options.settings(Settings), options.stage
        model = Model.open(options.model, "parsenet")
        given = self.settings.min_confidence
        self.min_confidence = model.thresholds["min_confidence"] if given is None else given
        self.network = Network(model, options, "histclf_plugins.parsenet.network:build")

    def segment(self, scan: Scan, regions: Sequence[Region] = ()) -> tuple[Region, ...]:
        predictions = self._passes(scan)
        prediction = blend(predictions)
        sideways = tuple(self._sideways(descreened(scan), prediction)) if self.settings.sideways else ()
        notes = [line for region in sideways for line in region.lines]
        if regions:
            lines = self._lines(prediction, in_regions=True)
        else:
            lines = scan.cached((self, *predictions), lambda: self._lines(prediction))
        lines = _outside(lines, notes)
        pictures = tuple(_pictures(prediction))
        lines += _outside(tuple(lone_numbers(prediction, lines)), [*lines, *notes, *pictures])
        if regions:
            return distribute([*lines, *notes], regions)
        others = [*sideways, *pictures]
        return arrange(lines, [*others, *texture_pictures(scan, [*lines, *others])], partial(_divided, prediction))

    def find_lines(self, scan: Scan) -> Sequence[Line]:
        """The level lines of the main text, quickly: in no order, without ids, and not clipped to the scan."""
        predictions = self._passes(scan, thorough=False)
        return scan.cached((self, *predictions), lambda: self._lines(blend(predictions)))

    def _passes(self, scan: Scan, thorough: bool = True) -> list[Prediction]:
        is_plate = textured_share(scan) > PLATE
        return passes(self.network, descreened(scan), self.settings.thickness, thorough, is_plate)

    def _lines(self, prediction: Prediction, in_regions: bool = False, cropped: bool = False) -> tuple[Line, ...]:
        """The threshold is lower in a register, and inside given regions, where another tool has found text."""
        pieces = joined(find_candidates(prediction.maps), prediction.maps, prediction.grey)
        candidates = split_at_gutters(pieces, prediction.grey)
        is_register = _is_register(candidates)
        least = self.min_confidence * (LENIENT if in_regions or is_register else 1)
        candidates = [candidate for candidate in candidates if candidate.confidence >= least]
        candidates = without_show_through(candidates, prediction.grey, self.network)
        candidates = with_end_marks([trimmed(candidate, prediction.grey) for candidate in candidates], prediction.grey)
        if not in_regions:
            candidates = without_ornaments(candidates, prediction.grey)
        if is_register:
            candidates = with_last_letters(candidates, prediction.grey)
        if not (self.settings.facing_page or in_regions or cropped):
            candidates = cut_at_fold(without_facing_page(candidates, prediction.grey.shape[1]), prediction.grey)
        return moved(
            tuple(tightened(candidate, prediction.grey).line() for candidate in candidates),
            np.eye(3) / prediction.scale,
        )

    def _sideways(self, scan: Scan, prediction: Prediction) -> Iterator[Region]:
        """Each patch of writing that runs up or down is cut out, turned upright and searched as a page."""
        for (left, top, right, bottom), is_sure in sideways_patches(prediction):
            crop = scan.grey[top:bottom, left:right]
            is_note = not is_sure or len(crop) > 4 * crop.shape[1]
            if not crop.size or (is_note and not self._has_line(np.rot90(crop, -1), prediction.scale)):
                continue
            back = {-1: [[0, 1, left], [-1, 0, top + len(crop)]], 1: [[0, -1, left + crop.shape[1]], [1, 0, top]]}
            found = {}
            for turn in self._turns(crop):
                upright = Scan(np.ascontiguousarray(np.rot90(crop, turn)))
                lines = self._lines(blend(passes(self.network, upright)), cropped=True)
                if lines := tuple(line for line in lines if not is_note or _is_long(line)):
                    found[turn] = lines
            if found:
                turn = max(found, key=lambda turn: sum(map(_weight, found[turn])))
                yield from moved(arrange(found[turn]), np.array(back[turn]))

    def _has_line(self, strip: np.ndarray, scale: float) -> bool:
        """A quick test, which writing passes either way up and the edge of a leaf does not."""
        candidates = find_candidates(predict(self.network, Scan(np.ascontiguousarray(strip)), scale).maps)
        return any(c.confidence > WEAKEST_NOTE and np.ptp(c.x) > SHORTEST_NOTE * c.size for c in candidates)

    def _turns(self, crop: np.ndarray) -> tuple[int, ...]:
        """The counter-clockwise quarter turn that puts sideways writing upright, or both if the deskewer is unsure."""
        copies = min(-(-len(crop) // crop.shape[1]), MOST_COPIES)
        block = np.hstack([np.roll(crop, number * len(crop) // copies, axis=0) for number in range(copies)])
        angle = self.stage.need(Deskewer).deskew(Scan(block))
        return (-1 if angle > 0 else 1,) if 45 < abs(angle) < 135 else (-1, 1)


def _is_register(candidates: Sequence[Candidate]) -> bool:
    """Whether there are many clear lines, most of them a word or two. The network is less sure of short ones."""
    lengths = [np.ptp(candidate.x) / candidate.size for candidate in candidates if candidate.confidence > CLEAR]
    return len(lengths) >= LEAST_ENTRIES and bool(np.median(lengths) < LONGEST_ENTRY)


def _is_long(line: Line) -> bool:
    return bool(np.ptp(line.outline[:, 0]) > SHORTEST_NOTE * thickness(line.outline))


def _weight(line: Line) -> float:
    """The network is surer of upright writing than of writing that is upside down."""
    return float(np.ptp(line.outline[:, 0])) * (line.confidence or 0) ** 4


def _outside(lines: Sequence[Line], others: Sequence[Line | Region]) -> tuple[Line, ...]:
    """The lines that do not lie mostly within the box of one of the others."""
    if not others:
        return tuple(lines)
    boxes = np.array([bounds(other.outline) for other in others])

    def is_within(box: np.ndarray) -> bool:
        shared = (np.minimum(boxes[:, 2:], box[2:]) - np.maximum(boxes[:, :2], box[:2])).clip(0).prod(axis=1)
        return bool(shared.max() > 0.5 * (box[2:] - box[:2]).prod())

    return tuple(line for line in lines if not is_within(np.array(bounds(line.outline))))


def _pictures(prediction: Prediction) -> Iterator[Region]:
    """The boxes of pictures, but not of frames, which would cover the text in them."""
    _, _, boxes, _ = cv2.connectedComponentsWithStats((prediction.maps[Map.PICTURE] > 0).view(np.uint8))
    for x, y, width, height, area in boxes[1:]:
        if area >= SMALLEST_PICTURE**2 and (prediction.maps[Map.TEXT, y : y + height, x : x + width] > 0).mean() < 0.1:
            yield Region("", rectangle(x, y, x + width, y + height) * np.float32(STRIDE / prediction.scale), "image")


def _divided(prediction: Prediction, upper: Line, lower: Line) -> bool:
    """Whether a region's border runs between the middles of two lines."""
    left = max(upper.outline[:, 0].min(), lower.outline[:, 0].min())
    right = min(upper.outline[:, 0].max(), lower.outline[:, 0].max())
    box = np.array([left, upper.outline[:, 1].mean(), right, lower.outline[:, 1].mean()]) * prediction.scale / STRIDE
    left, top, right, bottom = box.clip(0).astype(int)
    between = prediction.maps[Map.BORDER, top:bottom, left:right]
    return between.size > 0 and bool(np.median(between.max(axis=0)) > 0)
