"""Set training documents aside for the corrector's rerankers, which must not meet texts that the n-grams know.

    python recipes/hold_out.py TRAIN LANGUAGES DEST

DEST/pages has pages of some whole sources, and of every third other document. DEST/languages is LANGUAGES without their
texts. The recognizers were trained on these pages, and make half as many errors there as elsewhere, so they are bent.
"""

import shutil
import sys
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
from corpus import write_rows

from ocrd_histclf.datasets.ground_truth import Truth, find_truth, read_transcribed
from ocrd_histclf.domain.sampling import spread
from ocrd_histclf.training.data import limit_per_document

SOURCES = (
    *("oriflamms/Dated-and-Datable-Manuscripts_resegmented", "Arch-W/iForal-Dataset", "HTRogene/latin"),
    *("HTRomance-Project/medieval-french", "HTR-United/CREMMA-AN-TestamentsDePoilus", "HTR-United/timeuscorpus"),
    *("Transkribus/competitions", "HTR-United/tapuscorpus", "OCR-D/OCR-D-GT-VD-SBB"),
)
DOCUMENT_PAGES, SOURCE_PAGES = 3, 30
BEND, WAVE = 0.05, 0.25
"""How far strokes move at most, and over what distance they move alike, in line heights."""


def bent(page: Truth, random: np.random.Generator) -> np.ndarray:
    """The image with other shapes of letters in the same places."""
    scan, layout = read_transcribed(page)
    sizes = [min(cv2.minAreaRect(line.outline.astype(np.float32))[1]) for line in layout.lines]
    height = float(np.clip(np.median(sizes or [50]), 20, 120))
    rows, columns = scan.grey.shape
    knots = (int(rows / height / WAVE) + 2, int(columns / height / WAVE) + 2, 2)
    shifts = random.normal(0, BEND * height * random.uniform(0.1, 1), knots).astype(np.float32)
    places = cv2.resize(shifts, (columns, rows), interpolation=cv2.INTER_CUBIC)
    places[..., 0] += np.arange(columns, dtype=np.float32)
    places[..., 1] += np.arange(rows, dtype=np.float32)[:, None]
    return cv2.remap(scan.grey, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def main(train: Path, languages: Path, dest: Path) -> None:
    every = [page for page in find_truth(train) if page.truth and page.row["group"] != "cyrillic"]
    pages = [page for page in every if page.row["transcription"] in ("graphematic", "diplomatic")]
    others = sorted({page.document for page in pages if page.row["repo"] not in SOURCES})[1::3]
    held = [page for page in pages if page.row["repo"] in SOURCES or page.document in others]
    names = {f"{page.row['group']}-{page.document}.txt" for page in held}
    shutil.copytree(languages, dest / "languages", ignore=lambda _, found: names.intersection(found))
    by_source, rows, random = defaultdict(list), [], np.random.default_rng(0)
    for page in limit_per_document((page for page in held if page.layout), DOCUMENT_PAGES):
        by_source[page.row["repo"]].append(page)
    (dest / "pages").mkdir()
    for page in (page for own in by_source.values() for page in spread(own, SOURCE_PAGES)):
        image = dest.absolute() / "pages" / f"{page.image.stem}.jpg"
        cv2.imwrite(str(image), bent(page, random))
        rows.append({**page.row, "image": image, "gt": page.truth and page.truth.absolute()})
    write_rows(dest / "pages" / "pages.csv", rows)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:4]))
