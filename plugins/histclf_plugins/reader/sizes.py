"""Finds the size at which handwriting reads best. Its outlines may be half or three times as thick as it needs."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from histclf_plugins.reader.router import merit, sample_lines
from ocrd_histclf.api import InputError
from ocrd_histclf.domain import Reading, Scan
from ocrd_histclf.kits.line_images import straighten
from ocrd_histclf.kits.recognition import LineCrop

FACTOR, STEPS = 0.8, range(-2, 5)
"""Each step multiplies the thickness of the strip that is cropped by the factor."""
LEAST_SAMPLE, MOST_SAMPLE, SAMPLE_SHARE = 3, 16, 0.15
SHORT_LINE = 24
"""In letters. Longer lines cost more to read again, and their outlines differ less from the page's usual one."""

Read = Callable[[Sequence[LineCrop]], list[Reading]]


def read_at_best_size(
    scan: Scan, crops: Sequence[LineCrop], known: Mapping[LineCrop, Reading], read: Read, unsure: float
) -> list[Reading]:
    """A sample of the lines chooses the page's size. From there, short lines below the confidence `unsure` go on."""
    search = _Search(scan, read, {(crop, 0): known[crop] for crop in crops if crop in known})
    count = min(max(round(SAMPLE_SHARE * len(crops)), LEAST_SAMPLE), MOST_SAMPLE)
    [usual] = search.climb([sample_lines(crops, count)], 0)
    search.read([(crop, usual) for crop in crops])
    short = (crop for crop in crops if len(search.readings[crop, usual].text) <= SHORT_LINE)
    doubtful = [crop for crop in short if (search.readings[crop, usual].confidence or 0.0) < unsure]
    steps = dict(zip(doubtful, search.climb([[crop] for crop in doubtful], usual), strict=True))
    return [search.readings[crop, steps.get(crop, usual)] for crop in crops]


class _Search:
    """Reads each line at most once at each step."""

    def __init__(self, scan: Scan, read: Read, readings: dict[tuple[LineCrop, int], Reading]) -> None:
        self.scan, self.read_crops, self.readings = scan, read, readings

    def climb(self, groups: Sequence[Sequence[LineCrop]], start: int) -> list[int]:
        """For each group of lines, the step from which neither neighbour reads better."""
        self.read([(crop, start) for group in groups for crop in group])
        steps = [start] * len(groups)
        for direction in (1, -1):
            moving, step = [index for index, own in enumerate(steps) if own == start], start + direction
            while moving and step in STEPS:
                self.read([(crop, step) for index in moving for crop in groups[index]])
                moving = [k for k in moving if self._merit(groups[k], step) > self._merit(groups[k], steps[k])]
                for index in moving:
                    steps[index] = step
                step += direction
        return steps

    def read(self, wanted: Sequence[tuple[LineCrop, int]]) -> None:
        new = [key for key in dict.fromkeys(wanted) if key not in self.readings]
        self.readings.update(zip(new, self.read_crops([self._resized(*key) for key in new]), strict=True))

    def _resized(self, crop: LineCrop, step: int) -> LineCrop:
        """A line that cannot be cropped at that size keeps its own."""
        if step:
            centre_line = replace(crop.centre_line, thickness=crop.centre_line.thickness * FACTOR**step)
            with suppress(InputError):
                return LineCrop(crop.line, centre_line, straighten(self.scan, centre_line, len(crop.image)))
        return crop

    def _merit(self, crops: Sequence[LineCrop], step: int) -> float:
        return merit(self.readings[crop, step] for crop in crops)
