"""List the transcribed handwriting of a corpus by kind of hand, and set some documents aside.

    python recipes/choose_hands.py TRAIN DEST

DEST/train and DEST/held-out each get a `pages.csv` that points into TRAIN. Its `group` tells Kurrent in running text
from Kurrent in the cells of registers, so that reader-hands.yaml can weigh them.

A recognizer meets the outlines that the line detector finds, so pages are listed with those beside their own. The
outlines of the Kurrent sources are half or twice as thick, so those pages also get outlines between the two.
"""

import re
import sys
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from corpus import write_rows
from refit_lines import refitted

from ocrd_histclf.datasets.ground_truth import Truth, find_truth
from ocrd_histclf.domain import Line, Page, Reading, Scan
from ocrd_histclf.formats.layout import read_layout
from ocrd_histclf.formats.page import page_xml
from ocrd_histclf.imaging.read import read_scan
from ocrd_histclf.registry import Toolbox
from ocrd_histclf.training.data import by_document, limit_per_document

SHORT, EVERY = 3, 8
"""Of the documents with at most so many pages, every so many is held out."""
REFITTED = 4
"""So many pages of a document in a modern hand get the detector's outlines, and all pages of Kurrent."""


def kind(page: Truth) -> str:
    if "kurrent" not in page.row["script"]:
        return page.row["group"]
    return "kurrent-cells" if page.document.startswith("abp-") else "kurrent"


def handwritten(train: Path) -> list[Truth]:
    return [page for page in find_truth(train.absolute()) if page.row["group"] in ("medieval", "modern-hand")]


def is_transcribed(page: Truth) -> bool:
    return page.truth is not None and page.row["transcription"] in ("graphematic", "diplomatic")


def held_out(pages: Sequence[Truth]) -> set[str]:
    short = defaultdict(list)
    for first, *others in by_document(pages):
        if len(others) < SHORT:
            short[kind(first)].append(first.document)
    return {name for names in short.values() for name in sorted(names)[EVERY // 2 :: EVERY]}


def mended(line: Line) -> Line:
    """The bow that tells u from n is no accent, and a low hyphen is a hyphen."""
    text = unicodedata.normalize("NFC", line.reading.text if line.reading else "")
    return replace(line, reading=Reading(re.sub("_$", "-", text.replace("ū", "u"))))


def write_lines(file: Path, page: Truth, scan: Scan, lines: Iterable[Line]) -> Path:
    file.parent.mkdir(parents=True, exist_ok=True)
    blank = Page.of_lines(page.image.stem, scan.width, scan.height, ())
    regions = (replace(blank.regions[0], lines=tuple(lines)),)
    file.write_bytes(page_xml(replace(blank, regions=regions), page.image.name, level="line"))
    return file


def versions(page: Truth, stage: Toolbox, dest: Path) -> Iterator[tuple[str, Path]]:
    """Writes a page's sets of outlines, and gives their names and files."""
    assert page.truth
    scan, is_kurrent = read_scan(page.image), "kurrent" in kind(page)
    # Coordinates are pixels of the image, though the `uat-*` files state twice its size.
    layout = read_layout(page.truth, words=False) if is_kurrent else read_layout(page.truth, scan)
    true = [mended(line) if is_kurrent else line for line in layout.lines if line.reading]
    found = [line for region in stage("segment").segment(scan) for line in region.lines]
    for name, lines in {"true": true, **refitted(true, found)}.items():
        if is_kurrent or name != "between":
            yield name, write_lines(dest / f"{page.image.stem}-{name}.xml", page, scan, lines)


def rows_of(page: Truth, refit: bool, is_held: bool, stage: Toolbox, dest: Path) -> list[dict[str, object]]:
    """Held-out Kurrent is listed with the detector's outlines alone, and other held-out pages with their own."""
    group, files = kind(page), [("found", page.truth)]
    if "kurrent" in group or (refit and group != "medieval" and not is_held):
        files = list(versions(page, stage, dest.absolute() / "truth"))
    thin = {"true": f"{group}-thin"} if group == "kurrent-cells" else {}
    return [
        {**page.row, "group": thin.get(name, group), "image": page.image, "gt": file}
        for name, file in files
        if name == "found" or not is_held
    ]


def main(train: Path, dest: Path) -> None:
    pages = list(filter(is_transcribed, handwritten(train)))
    held, refit = held_out(pages), {page.image for page in limit_per_document(pages, REFITTED)}
    stage, parts = Toolbox(), defaultdict(list)
    for page in pages:
        is_held = page.document in held
        parts["held-out" if is_held else "train"] += rows_of(page, page.image in refit, is_held, stage, dest)
    for part, rows in parts.items():
        write_rows(dest / part / "pages.csv", rows)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:3]))
