"""The pages of a PDF that came in: where their scans lie, and the text that they have already."""

import zlib
from collections.abc import Iterator

import numpy as np
import pikepdf
from pikepdf import Dictionary, Name, Pdf

from ocrd_histclf.domain import PageSource
from ocrd_histclf.imaging import pdf as rendering

Box = tuple[float, float, float, float]
SHOWING = ("Tj", "TJ", "'", '"')
INVISIBLE = 3
TURNS = {
    0: ((1, 0, 0), (0, -1, 1)),
    90: ((0, 1, 0), (1, 0, 0)),
    180: ((-1, 0, 1), (0, 1, 0)),
    270: ((0, -1, 1), (-1, 0, 1)),
}
"""For each /Rotate, from the page as it is seen, with y running down, to its own space. Both are unit squares."""


def shown_size(source: PageSource) -> tuple[float, float]:
    with source.path.open("rb") as file:
        return rendering.page_size(file, source.frame or 0)


def rotation(page: pikepdf.Page) -> int:
    return int(page.obj.get(Name.Rotate, 0)) // 90 * 90 % 360


def unit_matrix(page: pikepdf.Page) -> np.ndarray:
    """From the unit square of the page as it is seen to the page's own space."""
    boxes = np.array(
        [np.sort(np.reshape(list(map(float, box)), (2, 2)), axis=0) for box in (page.mediabox, page.cropbox)]
    )
    (left, bottom), (right, top) = boxes[:, 0].max(axis=0), boxes[:, 1].min(axis=0)
    turn = TURNS[rotation(page)]
    return np.array([(right - left, 0, left), (0, top - bottom, bottom), (0, 0, 1)]) @ np.array([*turn, (0, 0, 1)])


def compressed(pdf: Pdf, content: bytes) -> pikepdf.Stream:
    return pdf.make_stream(zlib.compress(content), Filter=Name.FlateDecode)


def remove_hidden_text(pdf: Pdf, page: pikepdf.Page, source: PageSource) -> list[Box]:
    """An earlier OCR would be found beside ours. Returns the boxes of the text that can be seen, which stays."""
    holders = [holder for holder in (page.obj, *_forms(page.obj, set())) if Name.Font in holder.get(Name.Resources, {})]
    if not any(len(holder.Resources.Font) for holder in holders):
        return []
    with source.path.open("rb") as file:
        visible = rendering.type_boxes(file, source.frame or 0)
    for holder in holders:
        steps = pikepdf.parse_content_stream(holder)
        kept = list(_without_text(steps, only_invisible=bool(visible)))
        if len(kept) < len(steps) and isinstance(holder, pikepdf.Stream):
            holder.write(pikepdf.unparse_content_stream(kept))
        elif len(kept) < len(steps):
            page.Contents = compressed(pdf, pikepdf.unparse_content_stream(kept))
    page.remove_unreferenced_resources()
    return visible


def _forms(holder: pikepdf.Object, seen: set[tuple[int, int]]) -> Iterator[pikepdf.Object]:
    for _, item in holder.get(Name.Resources, Dictionary()).get(Name.XObject, Dictionary()).items():
        if isinstance(item, pikepdf.Stream) and item.get(Name.Subtype) == Name.Form and item.objgen not in seen:
            seen.add(item.objgen)
            yield item
            yield from _forms(item, seen)


def _without_text(steps: list, only_invisible: bool) -> Iterator[pikepdf.ContentStreamInstruction]:
    modes = [0]
    for step in steps:
        operator = str(step.operator)
        if operator == "q":
            modes.append(modes[-1])
        elif operator == "Q" and len(modes) > 1:
            modes.pop()
        elif operator == "Tr" and step.operands:
            modes[-1] = step.operands[0]
        is_dropped = operator in SHOWING and modes[-1] == INVISIBLE if only_invisible else operator in (*SHOWING, "Tf")
        if not is_dropped:
            yield step
