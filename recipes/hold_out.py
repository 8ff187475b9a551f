"""Set training documents aside for the corrector's judges, which must not meet texts that the n-grams know.

    python recipes/hold_out.py TRAIN LANGUAGES DEST

DEST/pages lists every fifth transcribed document of TRAIN. DEST/languages is LANGUAGES without their texts.
"""

import shutil
import sys
from pathlib import Path

from corpus import write_rows

from ocrd_histclf.datasets.ground_truth import find_truth


def main(train: Path, languages: Path, dest: Path) -> None:
    pages = [page for page in find_truth(train) if page.row["transcription"] in ("graphematic", "diplomatic")]
    held = set(sorted({f"{page.row['group']}-{page.document}" for page in pages})[2::5])
    shutil.copytree(languages, dest / "languages", ignore=shutil.ignore_patterns(*(f"{name}.txt" for name in held)))
    rows = [
        {**page.row, "image": page.image.absolute(), "gt": page.truth.absolute()}
        for page in pages
        if page.truth and f"{page.row['group']}-{page.document}" in held
    ]
    write_rows(dest / "pages" / "pages.csv", rows)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:4]))
