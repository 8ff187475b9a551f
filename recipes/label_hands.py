"""Self-training: read the handwriting that has no usable transcription, and keep the surest lines as ground truth.

    python recipes/label_hands.py TRAIN DEST

DEST gets a `pages.csv` that points into TRAIN. The texts are model-labelled: three readings vote and are corrected, so
they have fewer errors than the one reading that a recognizer gives in training.
"""

import sys
from pathlib import Path

from choose_hands import handwritten, is_transcribed, write_lines
from corpus import write_rows

from ocrd_histclf.datasets.ground_truth import Truth
from ocrd_histclf.domain import Page
from ocrd_histclf.imaging.read import read_scan
from ocrd_histclf.pipeline.engine import analyse_scan, analyse_text
from ocrd_histclf.registry import Choice, Toolbox
from ocrd_histclf.training.data import limit_per_document

PLAN = dict.fromkeys(("segment", "recognize", "correct"), Choice())
PAGES, SURE, LETTERS = 6, 0.85, 15
"""From so many pages of a document, the lines of at least this confidence and length are kept."""
UNSEEN = "HTR-School-Vienna/2025--early-modern-german"
"""Left out, so that one source of Kurrent shows how the model reads a foreign hand."""


def rows_of(page: Truth, tools: Toolbox, dest: Path) -> list[dict[str, object]]:
    scan = read_scan(page.image)
    read = analyse_text(PLAN, tools, analyse_scan(PLAN, tools, scan, Page(page.image.stem, scan.width, scan.height)))
    sure = [
        line
        for line in read.lines
        if line.reading and (line.reading.confidence or 0) >= SURE and len(line.reading.text) >= LETTERS
    ]
    if not sure:
        return []
    file = write_lines(dest.absolute() / "truth" / f"{page.image.stem}.xml", page, scan, sure)
    return [{**page.row, "group": "model-labelled", "transcription": "graphematic", "image": page.image, "gt": file}]


def untranscribed(train: Path) -> list[Truth]:
    pages = (page for page in handwritten(train) if not is_transcribed(page) and page.row["repo"] != UNSEEN)
    return limit_per_document(pages, PAGES)


def main(train: Path, dest: Path) -> None:
    tools = Toolbox()
    write_rows(dest / "pages.csv", [row for page in untranscribed(train) for row in rows_of(page, tools, dest)])


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:3]))
