"""Copy the pages that the stamp detector learns from, small and in colour, with their stamps as PAGE.

    python recipes/stamp_pages.py SOURCE DEST

SOURCE is the training corpus. `stamp_pages.csv` lists the pages to take, and whether each goes to DEST/train or
is held out in DEST/check. Its `stamps` are boxes in thousandths of the page, each after a letter: e for a round
stamp, r for any other. "none" marks a page that is known to be clean; an empty cell, one that nobody has checked.
Where `by` says `model`, the cell is model-labelled; otherwise the boxes are the corpus's.
"""

import sys
from pathlib import Path

import numpy as np
from corpus import read_rows, write_rows
from PIL import Image, ImageOps

from histclf_plugins.stampnet.maps import SIDE
from ocrd_histclf.datasets.ground_truth import Truth, find_truth
from ocrd_histclf.domain import Page, Stamp
from ocrd_histclf.domain.geometry import rectangle
from ocrd_histclf.formats.page import page_xml
from ocrd_histclf.kits.stamps.crops import ellipse, working_scale


def shrink(source: Path, dest: Path, checked: bool) -> None:
    """Checked pages keep the grain of their paper, which must not be taken for a faded stamp."""
    image = Image.open(source)
    scale = min(1.0, working_scale(*image.size, SIDE * 5 // 4 if checked else SIDE * 15 // 16))
    image.thumbnail((image.width * scale, image.height * scale), Image.Resampling.BICUBIC, reducing_gap=1.0)
    dest.parent.mkdir(parents=True, exist_ok=True)
    ImageOps.exif_transpose(image).convert("RGB").save(dest, quality=88 if checked else 42, method=2)


def stamp_of(number: int, mark: str, size: tuple[int, int]) -> Stamp:
    kind, *numbers = mark.split()
    first, last = np.array(numbers, float).reshape(2, 2) * size / 1000
    outline = ellipse((first + last) / 2, last - first) if kind == "e" else rectangle(*first, *last)
    return Stamp(f"stamp{number}", outline)


def copy(truth: Truth, cell: str, dest: Path) -> dict[str, str]:
    marks = [] if cell in ("", "none") else cell.split(";")
    name = truth.image.stem
    image, layout = f"images/{name}.webp", f"truth/{name}.xml"
    if not (dest / image).exists():
        shrink(truth.image, dest / image, bool(cell))
    size = Image.open(dest / image).size
    if marks:
        stamps = tuple(stamp_of(number, mark, size) for number, mark in enumerate(marks))
        (dest / layout).parent.mkdir(exist_ok=True)
        (dest / layout).write_bytes(page_xml(Page(name, *size, stamps=stamps), image))
    count = str(len(marks)) if cell else ""
    return {"doc_id": truth.document, "image": image, "gt": layout if marks else "", "stamps": count}


def main(source: Path, dest: Path) -> None:
    corpus = {truth.image.stem: truth for truth in find_truth(source)}
    listed = read_rows(Path(__file__).with_suffix(".csv"))
    for split in ("train", "check"):
        rows = [copy(corpus[row["page"]], row["stamps"], dest / split) for row in listed if row["split"] == split]
        write_rows(dest / split / "pages.csv", rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
