"""What follows for a page's layout when its text turns out to run from right to left."""

import re
import unicodedata
from collections import Counter
from dataclasses import replace

from ocrd_histclf.domain import Line, Page, Region
from ocrd_histclf.geometry.reading_order import from_the_right

RIGHT_TO_LEFT, LEFT_TO_RIGHT = "right-to-left", "left-to-right"
_BLOCKS = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff]")
"""The parts of Unicode that hold the right-to-left scripts."""


def direction_of(text: str) -> str:
    """That of most of its letters. Empty if it has none."""
    kinds = Counter(map(unicodedata.bidirectional, text))
    leftward, rightward = kinds["R"] + kinds["AL"], kinds["L"]
    return RIGHT_TO_LEFT if leftward > rightward else LEFT_TO_RIGHT if rightward else ""


def with_directions(page: Page) -> Page:
    """A region that has a right-to-left line states its direction, and so do all its lines."""
    return page.map_regions(_directed) if _BLOCKS.search(page.text) else page


def in_its_direction(page: Page) -> Page:
    """If most of the text runs from right to left, the page with its columns in that order too."""
    if not _BLOCKS.search(text := page.text) or direction_of(text) != RIGHT_TO_LEFT:
        return page
    return replace(page, regions=from_the_right(page.regions, page.orientation), order=None)


def _directed(region: Region) -> Region:
    own = [direction_of(_text(line)) for line in region.lines]
    if RIGHT_TO_LEFT not in own:
        return region
    common = direction_of("".join(map(_text, region.lines)))
    lines = (replace(line, direction=found or common) for line, found in zip(region.lines, own, strict=True))
    return replace(region, direction=common, lines=tuple(lines))


def _text(line: Line) -> str:
    return line.reading.text if line.reading else ""
