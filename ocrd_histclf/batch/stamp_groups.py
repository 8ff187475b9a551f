"""Groups a collection's stamps by likeness, and shows the groups."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ocrd_histclf.domain import Page, Scan, Stamp
from ocrd_histclf.domain.geometry import bounds
from ocrd_histclf.kits.stamps.crops import crop_stamp
from ocrd_histclf.kits.stamps.matching import group_patterns, pattern
from ocrd_histclf.report.groups import Tile, jpeg, members_csv, sheets
from ocrd_histclf.runtime.outputs import OutputFolder

COLUMNS = ("group", "source", "stamp", "confidence", "shape", "colour", "left", "top", "right", "bottom")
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
        Specimen(source, stamp, jpeg(crop_stamp(scan, stamp.outline, PICTURE).pixels), pattern(scan, stamp.outline))
        for stamp in page.stamps
    ]


def write_groups(folder: OutputFolder, found: Sequence[Specimen]) -> int:
    """Write `index.html`, `contact-sheet.png`, `stamps.csv` and `examples/`. Gives the number of groups."""
    found = sorted(found, key=lambda specimen: -specimen.stamp.confidence)
    groups = {
        f"group-{number:02}": [found[index] for index in members]
        for number, members in enumerate(group_patterns([specimen.pattern for specimen in found]), 1)
    }
    tiles = {name: [Tile(member.source, member.picture) for member in members] for name, members in groups.items()}
    rows = ([name, *_row(member)] for name, members in groups.items() for member in members)
    examples = {
        f"examples/{name}/example-{number}.jpg": member.picture
        for name, members in groups.items()
        for number, member in enumerate(members[:EXAMPLES], 1)
    }
    earlier = (path.relative_to(folder.path).as_posix() for path in folder.path.glob("examples/group-*/example-?.jpg"))
    folder.retire([name for name in earlier if name not in examples], "examples")
    for name, content in {"stamps.csv": members_csv(COLUMNS, rows), **sheets("Stamps", tiles), **examples}.items():
        folder.write(name, content)
    return len(groups)


def _row(specimen: Specimen) -> list[object]:
    stamp = specimen.stamp
    return [specimen.source, stamp.id, stamp.confidence, stamp.shape, stamp.colour, *map(round, bounds(stamp.outline))]
