"""The segmenter: from a scan to regions and lines."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from histclf_plugins.parsenet.gutters import parted
from histclf_plugins.parsenet.maps import STRIDE, THICKNESS, Map
from histclf_plugins.parsenet.pyramid import View, survey
from histclf_plugins.parsenet.refine import joined, tightened, trimmed, without_facing_page
from histclf_plugins.parsenet.tracing import find_traces
from histclf_plugins.parsenet.verso import without_show_through
from ocrd_histclf.api import Deskewer, InputError, Options
from ocrd_histclf.domain import Line, Region, Scan
from ocrd_histclf.domain.geometry import moved, rectangle
from ocrd_histclf.geometry.reading_order import arrange, distribute
from ocrd_histclf.runtime.model import Model
from ocrd_histclf.runtime.network import Network

SMALLEST_PICTURE = 5 * THICKNESS / STRIDE
"""The side of a square of the same area, in cells. Anything smaller is an initial or an ornament."""
SHORTEST_SIDEWAYS = 3 * THICKNESS / STRIDE


@dataclass(frozen=True)
class Settings:
    min_confidence: float = 0.64
    facing_page: bool = False
    """Keep the stumps of lines that the left or right edge of the scan cuts off."""
    sideways: bool = True
    """Also find lines that run up or down the page."""

    def __post_init__(self) -> None:
        if not 0 <= self.min_confidence <= 1:
            raise InputError("setting min_confidence: must be from 0 to 1")


class LineDetector:
    def __init__(self, options: Options) -> None:
        self.settings, self.stage = options.settings(Settings), options.stage
        model = Model.open(options.model, "parsenet")
        self.network = Network(model, options, "histclf_plugins.parsenet.network:build")

    def segment(self, scan: Scan, regions: Sequence[Region] = ()) -> tuple[Region, ...]:
        view = survey(self.network, scan)
        lines, sideways = self._lines(view, in_regions=bool(regions)), tuple(self._sideways(scan, view))
        if regions:
            return distribute([*lines, *(line for region in sideways for line in region.lines)], regions)
        return arrange(lines, [*sideways, *_pictures(view)], partial(_divided, view))

    def find_lines(self, scan: Scan) -> Sequence[Line]:
        """The level lines of the main text, quickly: in no order, without ids, and not clipped to the scan."""
        return self._lines(survey(self.network, scan, thorough=False))

    def _lines(self, view: View, in_regions: bool = False) -> tuple[Line, ...]:
        """Inside given regions less proof is needed, as another tool has already seen text there."""
        least = self.settings.min_confidence * (0.75 if in_regions else 1)
        traces = parted(joined(find_traces(view.maps), view.maps), view.grey)
        traces = [trace for trace in traces if trace.confidence >= least]
        traces = without_show_through(traces, view.grey, self.network)
        traces = [trimmed(trace, view.grey) for trace in traces]
        if not (self.settings.facing_page or in_regions):
            traces = without_facing_page(traces, view.grey.shape[1])
        return moved(tuple(tightened(trace, view.grey).line() for trace in traces), np.eye(3) / view.scale)

    def _sideways(self, scan: Scan, view: View) -> Iterator[Region]:
        """Each patch of writing that runs up or down is cut out, turned as the deskewer says and searched as a page."""
        turned = np.logaddexp(view.maps[Map.UPWARD], view.maps[Map.DOWNWARD]) > 0
        if not (self.settings.sideways and turned.any()):
            return
        reach = int(2 * THICKNESS / STRIDE)
        patches = cv2.dilate(turned.view(np.uint8), np.ones((reach, reach), np.uint8))
        for box in cv2.connectedComponentsWithStats(patches)[2][1:, :4]:
            x, y, width, height = (box * STRIDE / view.scale).astype(int)
            crop = scan.grey[y : y + height, x : x + width]
            if crop.size and box[3] >= SHORTEST_SIDEWAYS + reach:
                upward = self.stage.need(Deskewer).deskew(Scan(np.ascontiguousarray(crop))) >= 0
                upright = Scan(np.ascontiguousarray(np.rot90(crop, -1 if upward else 1)))
                back = [[0, 1, x], [-1, 0, y + len(crop)]] if upward else [[0, -1, x + crop.shape[1]], [1, 0, y]]
                yield from moved(arrange(self._lines(survey(self.network, upright))), np.array(back))


def _pictures(view: View) -> Iterator[Region]:
    """The boxes of pictures, but not of frames, which would cover the text in them."""
    _, _, boxes, _ = cv2.connectedComponentsWithStats((view.maps[Map.PICTURE] > 0).view(np.uint8))
    for x, y, width, height, area in boxes[1:]:
        if area >= SMALLEST_PICTURE**2 and (view.maps[Map.TEXT, y : y + height, x : x + width] > 0).mean() < 0.1:
            yield Region("", rectangle(x, y, x + width, y + height) * np.float32(STRIDE / view.scale), "image")


def _divided(view: View, upper: Line, lower: Line) -> bool:
    """Whether a region's border runs between the middles of two lines."""
    left = max(upper.outline[:, 0].min(), lower.outline[:, 0].min())
    right = min(upper.outline[:, 0].max(), lower.outline[:, 0].max())
    box = np.array([left, upper.outline[:, 1].mean(), right, lower.outline[:, 1].mean()]) * view.scale / STRIDE
    left, top, right, bottom = box.clip(0).astype(int)
    between = view.maps[Map.BORDER, top:bottom, left:right]
    return between.size > 0 and bool(np.median(between.max(axis=0)) > 0)
