"""Groups of pictures, as a web page and as one contact sheet."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw

from ocrd_histclf.formats.records import as_text
from ocrd_histclf.imaging.write import encode
from ocrd_histclf.report.index import TEMPLATES, data_url

CELL, COLUMNS, ROWS = 120, 12, 60
"""A contact sheet shows the first COLUMNS pictures of the first ROWS groups."""
SHOWN = 200
"""Pictures of a group on the web page."""


@dataclass(frozen=True)
class Tile:
    caption: str
    picture: bytes


def jpeg(pixels: np.ndarray) -> bytes:
    return encode(pixels, ".jpg", quality=90)


def sheets(title: str, groups: Mapping[str, Sequence[Tile]]) -> dict[str, bytes]:
    """The web page and the contact sheet, by their file names."""
    page = TEMPLATES.get_template("groups.html").render(title=title, groups=groups, shown=SHOWN, data_url=data_url)
    return {"index.html": page.encode(errors="replace"), "contact-sheet.png": _contact_sheet(groups)}


def members_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """A table that a spreadsheet opens as it is."""
    text = io.StringIO()
    csv.writer(text).writerows(map(as_text, row) for row in (header, *rows))
    return text.getvalue().encode("utf-8-sig", errors="replace")


def _contact_sheet(groups: Mapping[str, Sequence[Tile]]) -> bytes:
    """A PNG with one row for each group."""
    rows = list(groups.items())[:ROWS]
    columns = min(COLUMNS, max((len(tiles) for _, tiles in rows), default=0))
    sheet = Image.new("RGB", (CELL * (columns + 1), CELL * max(len(rows), 1)), "white")
    for row, (name, tiles) in enumerate(rows):
        ImageDraw.Draw(sheet).text((10, CELL * row + 40), f"{name}\n({len(tiles)})", "black", font_size=18)
        for column, tile in enumerate(tiles[:columns], 1):
            picture = Image.open(io.BytesIO(tile.picture))
            picture.thumbnail((CELL - 4, CELL - 4))
            sheet.paste(picture, (CELL * column, CELL * row + 2))
    return encode(np.asarray(sheet), ".png")
