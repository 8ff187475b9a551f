"""A document's regions in reading order, and which of them go on with a paragraph or a note that began earlier."""

from collections.abc import Iterator
from typing import NamedTuple

from ocrd_histclf.domain.document import Document
from ocrd_histclf.domain.geometry import bounds
from ocrd_histclf.domain.layout import Page, Region
from ocrd_histclf.domain.words import REPEATED_QUOTE, are_consecutive, line_texts, whole_word

STOPS = tuple(".!?:…")
CLOSING = "\"'“”’«»)]*—– "


class PageStart(NamedTuple):
    id: str
    page: Page | None
    """None if it is missing."""


class Block(NamedTuple):
    region: Region
    role: str
    """The region's, or `table` or `figure`. A table's regions get no blocks of their own."""
    lines: list[str]
    continues: bool = False
    """It goes on with the last block of its role."""


def flow(document: Document) -> Iterator[PageStart | Block]:
    """A drop capital is put before the text that it belongs to. Nothing goes on across pages that are missing."""
    last: dict[str, tuple[str, Block]] = {}
    label = ""
    for name in document.order:
        page = document.pages.get(name)
        if page is None or not are_consecutive(label, document.labels.get(name, "")):
            last.clear()
        label = document.labels.get(name, "")
        yield PageStart(name, page)
        for block in _blocks(page) if page else ():
            if block.role == "heading":
                last.pop("body", None)
            elif block.role in ("body", "footnote"):
                if block.role in last:
                    earlier_page, earlier = last[block.role]
                    block = block._replace(
                        continues=block.continues and _continues(earlier, block, earlier_page != name)
                    )
                else:
                    block = block._replace(continues=False)
                last[block.role] = name, block
            yield block


def _blocks(page: Page) -> Iterator[Block]:
    """Here `continues` says only that the block may continue another."""
    regions, in_tables = page.walk(), set[str]()
    capitals = _drop_capitals(regions)
    for region in regions:
        lines = line_texts(region)
        if region.id in in_tables or region.role == "noise":
            continue
        if region.kind == "table":
            in_tables.update(inner.id for inner in region.walk())
            yield Block(region, "table", lines)
        elif region.is_picture and not (region.role == "drop-capital" or lines):
            yield Block(region, "figure", lines)
        elif lines and region.role == "drop-capital":
            if region not in capitals.values():
                yield Block(region, "aside", lines)
        elif lines and region.id in capitals:
            yield Block(region, region.role, ["".join(line_texts(capitals[region.id])) + lines[0], *lines[1:]])
        elif lines:
            yield Block(
                region, "aside" if region.role == "cell" else region.role, lines, region.role in ("body", "footnote")
            )


def _drop_capitals(regions: list[Region]) -> dict[str, Region]:
    """By the id of the paragraph that each begins: the one whose top is beside it, the nearest first."""
    bodies = [(r, bounds(r.outline)) for r in regions if r.role == "body" and len(r.outline) and line_texts(r)]
    capitals: dict[str, Region] = {}
    for region in regions:
        if region.role == "drop-capital" and len(region.outline) and 0 < len("".join(line_texts(region))) <= 3:
            left, top, _, bottom = bounds(region.outline)
            near = [
                (abs(box[0] - left) + abs(box[1] - top), r.id) for r, box in bodies if abs(box[1] - top) <= bottom - top
            ]
            if near:
                capitals.setdefault(min(near)[1], region)
    return capitals


def _continues(earlier: Block, block: Block, on_new_page: bool) -> bool:
    """A broken word says so. So does a sentence that has not ended where the page or the column does."""
    end, start = earlier.lines[-1], REPEATED_QUOTE.sub("", block.lines[0])
    if block.region.type == "footnote-continued" or whole_word(
        end.split()[-1], block.lines[0].split()[0], adjacent=False
    ):
        return True
    if block.role == "footnote":  # a note may begin with a small letter as its mark
        return on_new_page and start[:2].isalpha() and start[:2].islower()
    has_ended = end.rstrip(CLOSING).endswith(STOPS)
    if not (on_new_page or _is_new_column(earlier.region, block.region)):
        return start[:1].islower() and not has_ended and not earlier.region.type
    return start[:1].islower() or (not has_ended and len(earlier.lines) > 1 and len(block.lines) > 1)


def _is_new_column(earlier: Region, region: Region) -> bool:
    if not (len(earlier.outline) and len(region.outline)):
        return False
    (left, _, right, bottom), (start, top, stop, _) = bounds(earlier.outline), bounds(region.outline)
    return top < bottom and not left < (start + stop) / 2 < right
