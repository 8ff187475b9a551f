"""CSV and Excel files as people save them: any common separator, a title above the header, empty rows."""

import csv
import io
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from ocrd_histclf.api import InputError

SEPARATORS = ",;\t|"


@dataclass(frozen=True)
class Row:
    line: int
    cells: tuple[str, ...]


def read_table(path: Path) -> list[Row]:
    """The rows that hold anything, trimmed and padded to one width. A title is a row like any other."""
    rows = _read_workbook(path) if path.suffix.lower() in (".xlsx", ".xlsm") else _read_text(path)
    width = max((len(row.cells) for row in rows), default=0)
    return [Row(row.line, row.cells + ("",) * (width - len(row.cells))) for row in rows]


def _read_text(path: Path) -> list[Row]:
    try:
        text = path.read_text(encoding="utf-8-sig")
        return max((_split(text.replace("\0", ""), separator) for separator in SEPARATORS), key=_regularity)
    except (UnicodeDecodeError, csv.Error) as error:
        raise InputError(f"{path} is not a UTF-8 table ({error}): save it as CSV UTF-8") from error


def _read_workbook(path: Path) -> list[Row]:
    """The sheet with the most rows, and of formulas their results."""
    from openpyxl import load_workbook

    sheets = []
    with path.open("rb") as file:
        try:
            for sheet in load_workbook(file, read_only=True, data_only=True):
                sheet.reset_dimensions()
                cells = (("" if cell is None else str(cell).strip() for cell in row) for row in sheet.values)
                sheets.append([row for line, own in enumerate(cells, 1) if any((row := Row(line, tuple(own))).cells)])
        except Exception as error:  # openpyxl passes on those of zipfile and of the XML parser
            raise InputError(f"{path} is not an Excel workbook that can be read: {error}") from error
    return max(sheets, key=len, default=[])


def _split(text: str, separator: str) -> list[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    rows = (Row(reader.line_num, tuple(cell.strip() for cell in cells)) for cells in reader)
    return [row for row in rows if any(row.cells)]


def _regularity(rows: list[Row]) -> tuple[int, int, int]:
    """The right separator splits the most rows, and splits them alike."""
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    width, alike = max(widths.items(), key=lambda item: item[1], default=(0, 0))
    return widths.total(), alike, width
