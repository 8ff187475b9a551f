"""A page as plain text, and its tables as CSV."""

import csv
import io
import re
from collections.abc import Iterable, Iterator

from ocrd_histclf.domain import Page, Region
from ocrd_histclf.formats.records import as_text

SIGNED_NUMBER = re.compile(r"[-+]\d[\d.,]*")


def plain_text(page: Page) -> str:
    """The regions in reading order with an empty line between them, each line on a line of its own.

    A table has a line for each row, with tabs between the cells. A drop capital stands before its word.
    """
    return "\n".join(block + "\n" for block in _blocks(page.walk()) if block)


def tables_csv(page: Page) -> str:
    """The page's tables in reading order, with an empty row between them."""
    writer = csv.writer(stream := io.StringIO())
    for number, rows in enumerate(filter(None, map(_rows, page.walk()))):
        writer.writerows([[]] * bool(number))
        writer.writerows([cell if SIGNED_NUMBER.fullmatch(cell) else as_text(cell) for cell in row] for row in rows)
    return stream.getvalue()


def _blocks(regions: Iterable[Region]) -> Iterator[str]:
    in_rows, initial = set[str](), ""
    for region in regions:
        if region.id in in_rows:
            continue
        text = _text(region)
        if region.type == "drop-capital" and len(text) == 1:
            yield initial
            initial = text
        elif text:
            yield from [initial + text] if region.type in ("paragraph", "") else [initial, text]
            initial = ""
        if rows := _rows(region):
            in_rows.update(inner.id for cell in region.regions if cell.cell for inner in cell.walk())
            yield "\n".join(line for row in rows if (line := "\t".join(row).rstrip("\t")))
    yield initial


def _text(region: Region) -> str:
    return "\n".join(line.reading.text for line in region.lines if line.reading and line.reading.text) or region.text


def _rows(table: Region) -> list[list[str]]:
    """The texts of a region's cells. Rows and columns in which no cell begins are left out."""
    texts: dict[tuple[int, int], list[str]] = {}
    for region in table.regions:
        if region.cell:
            words = texts.setdefault((region.cell.row, region.cell.column), [])
            words += [word for inner in region.walk() for word in _text(inner).split()]
    rows, columns = (sorted({place[axis] for place in texts}) for axis in (0, 1))
    return [[" ".join(texts.get((row, column), ())) for column in columns] for row in rows]
