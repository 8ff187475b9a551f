"""The page's ink at a small size: its rules, and the marks that are left without them."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ocrd_histclf.domain import Scan
from ocrd_histclf.geometry.strips import Strips, components, members

UNIT = 18
"""The thickness of the usual line in the reduced image, in pixels."""
MOST_PIXELS = 6e6
INK, FAINT = 0.36, 0.16
"""How dark writing and rules must be, as shares of the darkest strokes."""
DARKEST_PAPER = 0.72
"""As a share of the brightness of the paper under the writing."""
# In thicknesses of the usual line:
SHORTEST_RULE = 2.2
THICKEST_RULE = 0.5
DOT = 0.27
WIDEST_SPACE = 0.9
LOOSE_SPACE = 1.4
"""The widest space around a decimal point, or in a long line that has several wide ones."""


@dataclass(frozen=True, eq=False)
class Phrases:
    """Runs of marks without a wide gap, and the line that each lies in, or -1."""

    strips: Strips
    line: np.ndarray


class Ink:
    """All measures are in the pixels of the scan. Vertical rules are strips with x and y exchanged."""

    def __init__(self, scan: Scan, lines: Strips) -> None:
        self.lines = lines
        self.unit = lines.unit if len(lines) else max(scan.width, scan.height) / 50
        self.scale = min(UNIT / self.unit, (MOST_PIXELS / (scan.width * scan.height)) ** 0.5, 2)
        self.grey = scan.scaled(self.scale)
        self.owners = self._owners()
        dark = cv2.morphologyEx(self.grey, cv2.MORPH_BLACKHAT, np.ones((UNIT - 3, UNIT - 3), np.uint8))
        is_written = self.owners[::2, ::3] > 0
        owner, written, ground = (image[::2, ::3][is_written] for image in (self.owners, dark, self.grey))
        self.dark, self.contrast = dark, max(_percentile(written, 96) if len(written) else 120, 30)
        """How much darker each pixel is than its paper, and how much the darkest strokes are."""
        self.paper = _percentile(ground, 75)
        weights = written.astype(float) ** 2
        totals = (np.bincount(owner - 1, own, len(lines)) for own in (weights * written, weights))
        self.darkness = next(totals) / (next(totals) + 1)
        """Of each line's strokes."""
        faint, ink = ((dark > int(share * self.contrast)).view(np.uint8) for share in (FAINT, INK))
        self.horizontal, across = self._rules(faint, ink)
        self.vertical, down = self._rules(cv2.transpose(faint), cv2.transpose(ink))
        self.horizontal = self.horizontal[self._is_on_paper(self.horizontal, False)]
        self.vertical = self.vertical[self._is_on_paper(self.vertical, True)]
        self.mask = ink
        ink = cv2.subtract(ink, across | cv2.transpose(down))
        left, top, width, height, area = pieces(ink).T
        self.marks = np.column_stack([left, top, left + width, top + height]) / self.scale
        """The box of each connected piece of ink."""
        self.areas = area / self.scale**2
        self.mark_lines = self.owners[top + height // 2, left + width // 2] - 1
        self.is_dot = height <= DOT * self.unit * self.scale

    def _owners(self) -> np.ndarray:
        """For each pixel 1 more than the number of its line. The middle of a line wins over the edge of another."""
        owners, lines = np.zeros(self.grey.shape, np.int32), self.lines
        xs = np.column_stack([lines.left, lines.right, lines.right, lines.left])
        ys = np.column_stack([lines.left_y, lines.right_y, lines.right_y, lines.left_y])
        for share in (0.55, 0.3):
            corners = np.dstack([xs, ys + np.outer(lines.size, (-share, -share, share, share))]) * self.scale
            corners = np.rint(corners.clip(-1e5, 1e5)).astype(np.int32)
            for number in np.argsort(-lines.size).tolist():
                cv2.fillConvexPoly(owners, corners[number], number + 1)
        return owners

    def _rules(self, faint: np.ndarray, ink: np.ndarray) -> tuple[Strips, np.ndarray]:
        """The rules that run along the rows of an image, and their pixels."""
        unit = self.unit * self.scale
        run = np.ones((1, int(SHORTEST_RULE * unit) | 1), np.uint8)
        # Writing is dark above or below most of its pixels. A rule has paper on both sides, and may slant a little.
        long = cv2.morphologyEx(cv2.dilate(faint, np.ones((2, 1), np.uint8)), cv2.MORPH_OPEN, run, borderValue=0)
        rows, pixels = [], np.zeros_like(faint)
        for contour in cv2.findContours(long, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
            x, y, width, height = cv2.boundingRect(contour)
            own = long[y : y + height, x : x + width]
            size = cv2.countNonZero(own) / width
            if size > THICKEST_RULE * unit + 1:
                continue
            ends = [y + m["m01"] / max(m["m00"], 1) for m in map(cv2.moments, (own[:, :9], own[:, -9:]))]
            xs = np.arange(x, x + width, 2)
            ys = np.interp(xs, (x, x + width), ends)
            beside = [
                np.count_nonzero(ink.take((ys + aside).astype(int) * ink.shape[1] + xs, mode="clip")) / len(xs)
                for aside in (-size / 2 - 1.5, size / 2 + 1.5)
            ]
            if min(beside) < 0.2 and (max(beside) < 0.25 or width > 8 * unit):
                rows.append((x, x + width, *ends, max(size - 1, 1)))
                pixels[y : y + height, x : x + width] |= own
        return _joined(Strips.of_rows(np.array(rows) / self.scale), self.unit), pixels

    @cached_property
    def letters(self) -> tuple[np.ndarray, ...]:
        """The lines' marks from the left, without dots: their numbers, lines and starts, and the ink's end so far."""
        chosen = np.flatnonzero((self.mark_lines >= 0) & ~self.is_dot)
        chosen = chosen[np.lexsort((self.marks[chosen, 0], self.mark_lines[chosen]))]
        shift = self.mark_lines[chosen] * self._width
        reach = np.maximum.accumulate(self.marks[chosen, 2] + shift) - shift
        return chosen, self.mark_lines[chosen], self.marks[chosen, 0], reach

    @property
    def _width(self) -> float:
        """Each line is shifted by this much more than the last, so that one sorted array serves all."""
        return 4.0 * self.grey.shape[1] / self.scale

    @cached_property
    def spaces(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The line, the start and the end of each gap between two marks, from the left."""
        _, line, left, reach = self.letters
        gaps = np.flatnonzero((np.diff(line) == 0) & (left[1:] > reach[:-1]))
        return line[gaps], reach[gaps], left[gaps + 1]

    @cached_property
    def phrases(self) -> Phrases:
        """Each line in the parts that wide gaps and rules leave. A line in which no mark was found is one phrase."""
        lines, unit, width = self.lines, self.unit, self._width
        _, line, left, reach = self.letters
        shift = line * width
        gaps = (left[1:] - reach[:-1]) / np.maximum(lines.size[line[1:]], 0.8 * unit)
        rows = (lines.y_at(line[1:], left[1:]) * self.scale).astype(int).clip(0, len(self.grey) - 1)
        before, after = ((x * self.scale).astype(int) for x in (reach[:-1], left[1:]))
        ruled = self._crossed[rows, after] > self._crossed[rows, (before - 1).clip(0, self.grey.shape[1] - 1)]
        dots = (self.mark_lines >= 0) & self.is_dot
        places = np.sort(self.marks[dots, 0] + self.mark_lines[dots] * width)
        has_point = np.searchsorted(places, (left + shift)[1:]) - np.searchsorted(places, (reach + shift)[:-1] - 1) == 1
        is_wide = (np.diff(line) == 0) & (gaps > np.where(has_point, LOOSE_SPACE, WIDEST_SPACE))
        wide, wider = (np.bincount(line[1:], own, len(lines)) for own in (is_wide, is_wide & (gaps > LOOSE_SPACE)))
        is_loose = (wide > 1) & (wider == 0) & (lines.length > 10 * unit)
        parted = (np.diff(line) > 0) | (is_wide & ~is_loose[line[1:]]) | (ruled & (gaps > 0.25))
        starts = np.flatnonzero(np.r_[True, parted][: len(line)])
        ends = np.r_[starts[1:], len(line)][: len(starts)] - 1
        bare = np.setdiff1d(np.arange(len(lines)), self.mark_lines)
        line, left, right = line[starts], left[starts], reach[ends]
        strips = Strips(left, right, lines.y_at(line, left), lines.y_at(line, right), lines.size[line])
        return Phrases(strips + lines[bare], np.r_[line, bare].astype(int))

    @cached_property
    def _crossed(self) -> np.ndarray:
        """For each pixel, how many long vertical rules lie to its left."""
        drawn, rules = np.zeros(self.grey.shape, np.uint8), self.vertical[self.vertical.length > 4 * self.unit]
        ends = np.column_stack([rules.left_y, rules.left, rules.right_y, rules.right]).reshape(-1, 2, 2)
        cv2.polylines(drawn, list(np.rint(ends * self.scale).astype(np.int32)), False, 1)
        return drawn.cumsum(axis=1, dtype=np.uint8) if len(rules) else drawn

    @cached_property
    def with_loose(self) -> Phrases:
        """The phrases, and after them those marks outside all lines that may be figures or words."""
        unit, (widths, heights) = self.unit, (self.marks[:, 2:] - self.marks[:, :2]).T
        fits = (heights > 0.36 * unit) & (heights < 1.15 * unit) & (widths < 3 * unit) & (widths > 0.08 * unit)
        boxes = self.marks[fits & (self.mark_lines < 0) & (self.areas > 0.035 * unit**2)]
        marks = Strips.of_boxes(boxes)
        first, second = marks.abreast(unit, 0.25 * unit)
        close = marks.left[second] - marks.right[first] < 0.7 * unit
        groups = members(components(len(marks), first[close], second[close]))
        rows = [
            (marks.left[g].min(), marks.right[g].max(), *[marks.y[g].mean() + 0.08 * unit] * 2, unit) for g in groups
        ]
        return Phrases(
            self.phrases.strips + Strips.of_rows(rows), np.r_[self.phrases.line, [-1] * len(rows)].astype(int)
        )

    def is_clear(self, rules: Strips, vertical: bool = False) -> np.ndarray:
        """Which rules keep out of the lines, unlike an underline or a stroke of the pen."""
        return (self.owners[self._along(rules, vertical)] > 0).mean(axis=1) < 0.35

    def _is_on_paper(self, rules: Strips, vertical: bool) -> np.ndarray:
        """Which rules have paper on both sides, unlike the edge of a picture or of the leaf."""
        sides = (np.sort(self.grey[self._along(rules, vertical, side * self.unit)], axis=1) for side in (-0.5, 0.5))
        return np.minimum(*(side[:, 8] for side in sides)) > DARKEST_PAPER * self.paper

    def _along(self, rules: Strips, vertical: bool, aside: float = 0) -> tuple[np.ndarray, ...]:
        """The rows and columns of twelve pixels along each rule."""
        along = np.linspace(rules.left, rules.right, 12, axis=1)
        across = np.linspace(rules.left_y, rules.right_y, 12, axis=1) + aside
        places = zip((along, across) if vertical else (across, along), self.grey.shape, strict=True)
        return tuple((place * self.scale).astype(int).clip(0, side - 1) for place, side in places)

    def band(self, start: tuple[float, float], end: tuple[float, float], above: float, below: float) -> np.ndarray:
        """The ink along a straight path, straightened."""
        xs = np.arange(round(start[0] * self.scale), round(end[0] * self.scale)).clip(0, self.mask.shape[1] - 1)
        offsets = np.arange(-round(above * self.scale), round(below * self.scale) + 1)[:, None]
        ys = np.rint(np.linspace(start[1], end[1], len(xs)) * self.scale).astype(int) + offsets
        return self.mask[ys.clip(0, len(self.mask) - 1), xs] > 0


def pieces(mask: np.ndarray) -> np.ndarray:
    """The left, top, width, height and area of each connected piece. From runs, this is quicker than OpenCV's own."""
    padded = cv2.copyMakeBorder(mask, 0, 0, 1, 1, cv2.BORDER_CONSTANT, value=0)
    (count, labels), flat = cv2.connectedComponents(padded), padded.ravel()
    starts, stops = np.flatnonzero(flat[1:] != flat[:-1]).reshape(-1, 2).T
    owner, (y, x) = labels.take(starts + 1) - 1, np.divmod(starts, padded.shape[1])
    low, high = np.full((2, count - 1), mask.size), np.zeros((2, count - 1), int)
    for axis, (first, last) in enumerate(((x, x + stops - starts), (y, y + 1))):
        np.minimum.at(low[axis], owner, first)
        np.maximum.at(high[axis], owner, last)
    return np.column_stack([*low, *(high - low), np.bincount(owner, stops - starts, count - 1).astype(int)])


def _percentile(levels: np.ndarray, percent: float) -> int:
    """Of grey levels, which need no sorting."""
    return int(np.searchsorted(np.bincount(levels).cumsum(), len(levels) * percent / 100))


def _joined(parts: Strips, unit: float) -> Strips:
    """Rules with the pieces in one that wear, or the rules that cross them, have parted."""
    first, second = parts.abreast(unit, 0.2 * unit)
    gaps = parts.left[second] - parts.right[first]
    room = np.clip(0.3 * np.maximum(parts.length[first], parts.length[second]), unit, 2.5 * unit)
    close = (gaps < room) & (np.abs(parts.left_y[second] - parts.right_y[first]) < 0.22 * unit)
    rows = []
    for group in members(components(len(parts), first[close], second[close])):
        start, end = group[parts.left[group].argmin()], group[parts.right[group].argmax()]
        ends = parts.left[start], parts.right[end], parts.left_y[start], parts.right_y[end]
        rows.append((*ends, parts.size[group].mean()))
    return Strips.of_rows(rows)
