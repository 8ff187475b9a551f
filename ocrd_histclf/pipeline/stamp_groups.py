"""Groups a collection's stamps by likeness, and shows the groups."""

import csv
import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ocrd_histclf.domain import Page, Scan, Stamp
from ocrd_histclf.domain.geometry import bounds
from ocrd_histclf.formats.records import as_text
from ocrd_histclf.imaging.stamp_matching import group_patterns, pattern
from ocrd_histclf.imaging.stamps import lift
from ocrd_histclf.report.groups import Tile, contact_sheet, groups_html, jpeg
from ocrd_histclf.runtime.files import write_atomically

PICTURE = 240
EXAMPLES = 3
"""Pictures of each group that are offered as examples."""


@dataclass(frozen=True, eq=False)
class Specimen:
    source: str
    stamp: Stamp
    picture: bytes
    """A JPEG of the stamp with some paper around it."""
    pattern: np.ndarray


def specimens(scan: Scan, page: Page, source: str) -> list[Specimen]:
    return [
        Specimen(source, stamp, jpeg(lift(scan, stamp.outline, PICTURE).pixels), pattern(scan, stamp.outline))
        for stamp in page.stamps
    ]


def write_groups(folder: Path, found: Sequence[Specimen]) -> int:
    """Write `index.html`, `contact-sheet.png`, `stamps.csv` and `examples/`. Gives the number of groups."""
    found = sorted(found, key=lambda specimen: -specimen.stamp.confidence)
    groups = {
        f"group-{number:02}": [found[index] for index in members]
        for number, members in enumerate(group_patterns([specimen.pattern for specimen in found]), 1)
    }
    tiles = {name: [Tile(member.source, member.picture) for member in members] for name, members in groups.items()}
    write_atomically(folder / "stamps.csv", _table(groups))
    write_atomically(folder / "contact-sheet.png", contact_sheet(tiles))
    write_atomically(folder / "index.html", groups_html("Stamps", tiles))
    for earlier in folder.glob("examples/group-*/example-?.jpg"):
        earlier.unlink()
    for name, members in groups.items():
        for number, member in enumerate(members[:EXAMPLES], 1):
            write_atomically(folder / "examples" / name / f"example-{number}.jpg", member.picture)
    return len(groups)


def _table(groups: dict[str, list[Specimen]]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["group", "source", "stamp", "confidence", "shape", "colour", "left", "top", "right", "bottom"])
    for name, members in groups.items():
        for member in members:
            stamp, box = member.stamp, map(round, bounds(member.stamp.outline))
            writer.writerow([name, as_text(member.source), stamp.id, stamp.confidence, stamp.shape, stamp.colour, *box])
    return text.getvalue().encode("utf-8-sig", errors="replace")
