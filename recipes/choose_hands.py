"""List the transcribed handwriting of a corpus by kind of hand, and set some documents aside.

    python recipes/choose_hands.py TRAIN DEST

DEST/train and DEST/held-out each get a `pages.csv` that points into TRAIN. Its `group` tells Kurrent in running text
from Kurrent in the cells of registers, so that reader-hands.yaml can weigh them.

The outlines of the Kurrent sources are half or twice as thick as those that the line detector finds. So each of those
pages is listed three times: with its own outlines, with the detector's, and with outlines between the two.
"""

import re
import sys
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from corpus import write_rows
from refit_lines import refitted

from ocrd_histclf.datasets.ground_truth import Truth, find_truth
from ocrd_histclf.domain import Line, Page, Reading
from ocrd_histclf.formats.layout import read_layout
from ocrd_histclf.formats.page import page_xml
from ocrd_histclf.imaging.read import read_scan
from ocrd_histclf.registry import Toolbox
from ocrd_histclf.training.data import by_document

SHORT, EVERY = 3, 8
"""Of the documents with at most so many pages, every so many is held out."""


def kind(page: Truth) -> str:
    if "kurrent" not in page.row["script"]:
        return page.row["group"]
    return "kurrent-cells" if page.document.startswith("abp-") else "kurrent"


def mended(line: Line) -> Line:
    """The bow that tells u from n is no accent, and a low hyphen is a hyphen."""
    text = unicodedata.normalize("NFC", line.reading.text if line.reading else "")
    return replace(line, reading=Reading(re.sub("_$", "-", text.replace("ū", "u"))))


def versions(page: Truth, stage: Toolbox, dest: Path) -> Iterator[tuple[str, Path]]:
    """Writes a Kurrent page's three sets of outlines, and gives their names and files."""
    assert page.truth
    scan = read_scan(page.image)
    # Coordinates are pixels of the image, though the `uat-*` files state twice its size.
    true = [mended(line) for line in read_layout(page.truth, words=False).lines if line.reading]
    blank = Page.of_lines(page.image.stem, scan.width, scan.height, ())
    found = [line for region in stage("segment").segment(scan) for line in region.lines]
    dest.mkdir(parents=True, exist_ok=True)
    for name, lines in {"true": true, **refitted(true, found)}.items():
        file = dest / f"{page.image.stem}-{name}.xml"
        regions = (replace(blank.regions[0], lines=tuple(lines)),)
        file.write_bytes(page_xml(replace(blank, regions=regions), page.image.name, level="line"))
        yield name, file


def main(train: Path, dest: Path) -> None:
    pages = [
        page
        for page in find_truth(train.absolute())
        if page.truth
        and page.row["group"] in ("medieval", "modern-hand")
        and page.row["transcription"] in ("graphematic", "diplomatic")
    ]
    short = defaultdict(list)
    for document in by_document(pages):
        if len(document) <= SHORT:
            short[kind(document[0])].append(document[0].document)
    held = {name for names in short.values() for name in sorted(names)[EVERY // 2 :: EVERY]}
    stage, parts = Toolbox(), defaultdict(list)
    for page in pages:
        part, group = "held-out" if page.document in held else "train", kind(page)
        files = versions(page, stage, dest.absolute() / "truth") if "kurrent" in group else [("found", page.truth)]
        for name, file in files:
            if part == "train" or name == "found":
                own = f"{group}-thin" if (group, name) == ("kurrent-cells", "true") else group
                parts[part].append({**page.row, "group": own, "image": page.image, "gt": file})
    for part, rows in parts.items():
        write_rows(dest / part / "pages.csv", rows)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:3]))
