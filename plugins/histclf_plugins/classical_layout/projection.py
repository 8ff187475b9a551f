"""Cuts a page in turn along its gutters and between its paragraphs, then each block into lines."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import cv2
import numpy as np

from histclf_plugins.classical_layout.foreground import Foreground, levelled, split_foreground
from histclf_plugins.classical_layout.lines import LETTER_HEIGHTS, CentreBand, Settings, page_regions
from ocrd_histclf.api import Options
from ocrd_histclf.domain import Region, Scan
from ocrd_histclf.kits.ink import box_kernel
from ocrd_histclf.kits.projections import Span, body_span, line_spans, smoothed, spans

WIDE_GAP = 5
"""In letter heights. No space between words is this wide."""


def column_spans(mask: np.ndarray, size: float) -> list[Span]:
    """A gutter may be crossed by a little ink, such as a heading's. In a low block, only a wide gap is one."""
    profile = smoothed(mask.sum(axis=0, dtype=np.int32), size / 8)
    if len(mask) < 12 * size:
        return spans(profile, WIDE_GAP * size)
    dense = spans(profile > 0.25 * np.percentile(profile, 80), 0.6 * size)
    borders = [stop + int(profile[stop:start].argmin()) for (_, stop), (start, _) in pairwise(dense)]
    return list(pairwise([0, *borders, len(profile)]))


def blocks(letters: np.ndarray, size: float) -> Iterator[tuple[slice, slice]]:
    """The rows and columns of the blocks that no further cut parts."""
    waiting = [(slice(0, letters.shape[0]), slice(0, letters.shape[1]))]
    while waiting:
        rows, columns = waiting.pop()
        mask = letters[rows, columns]
        inked = spans(mask.max(axis=1), 2.5 * size)
        if not inked:
            continue
        mask, rows = mask[inked[0][0] : inked[-1][1]], _within(rows, (inked[0][0], inked[-1][1]))
        if len(parts := column_spans(mask, size)) > 1:
            waiting += [(rows, _within(columns, part)) for part in parts]
        elif len(inked) > 1:
            waiting += [(_within(rows, (start - inked[0][0], stop - inked[0][0])), columns) for start, stop in inked]
        else:
            yield rows, columns


def _within(outer: slice, span: Span) -> slice:
    return slice(outer.start + span[0], outer.start + span[1])


def line_bands(foreground: Foreground) -> Iterator[CentreBand]:
    letters, size = foreground.letters, foreground.size
    parted = letters > cv2.dilate(foreground.rules, box_kernel(1.5 * size, 1))  # a rule counts as a wide gutter
    for rows, columns in blocks(parted, size):
        for span in line_spans(letters[rows, columns], size):
            line = _within(rows, span)
            top, bottom = body_span(letters[line, columns].sum(axis=1))
            inked = letters[_within(line, (top, bottom)), columns].max(axis=0)
            for start, stop in spans(inked, WIDE_GAP * max(size, bottom - top)):
                yield CentreBand(
                    columns.start + start, np.full(stop - start, line.start + (top + bottom) // 2), bottom - top
                )


class Projection:
    def __init__(self, options: Options) -> None:
        self.settings = options.settings(Settings)

    def segment(self, scan: Scan, regions: Sequence[Region] = ()) -> tuple[Region, ...]:
        foreground = split_foreground(*levelled(scan, LETTER_HEIGHTS[self.settings.level]), pictures=not regions)
        return page_regions(scan, foreground, line_bands(foreground), regions, self.settings.level)
