"""Copy the corpus's sets of line images out of git clones, small and grey, with a `.gt.txt` beside each.

    python recipes/fetch_linesets.py CORPUS CLONES DEST

CORPUS holds `linesets.csv` and `sources.csv`; CLONES holds one clone for each repository, named owner+name.
DEST gets one folder for each set, and a `pages.csv`. Books with many lines are thinned, since more of one font teaches
little.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from corpus import lineset_files, linesets, write_rows

from ocrd_histclf.domain.sampling import spread

HEIGHT = 44
MOST_LINES = {"fraktur": 2000, "": 175}
NEWSPAPERS = {"fin": 20_000, "swe": 20_000}
"""The most lines of a set in these languages, each of which has many fonts."""
LONG_S_YEAR = 1700
"""Fraktur has a long s in any year, so it is listed as this old: the Finnish sets write `s` for it."""


def copy_set(files: dict[str, bytes], most: int | None, dest: Path) -> Iterator[str]:
    """Gives the stem of each line that it has written."""
    images = {name.removesuffix(".png").removesuffix(".bin"): files[name] for name in files if name.endswith(".png")}
    lines = [(stem, text) for stem in images if (text := files.get(f"{stem}.gt.txt") or files.get(f"{stem}.txt"))]
    dest.mkdir(parents=True, exist_ok=True)
    for stem, text in spread(lines, most or len(lines)):
        pixels = cv2.imdecode(np.frombuffer(images[stem], np.uint8), cv2.IMREAD_GRAYSCALE)
        scale = min(1.0, HEIGHT / len(pixels))
        size = max(1, round(pixels.shape[1] * scale)), round(len(pixels) * scale)
        small = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
        cv2.imwrite(str(dest / f"{stem}.webp"), small, [cv2.IMWRITE_WEBP_QUALITY, 30])
        (dest / f"{stem}.gt.txt").write_bytes(text)
        yield stem


def main(corpus: Path, clones: Path, dest: Path) -> None:
    rows = []
    for lineset in linesets(corpus):
        name = f"{lineset['repo'].split('/')[1]}-{lineset['number']}"
        most = NEWSPAPERS.get(lineset["language"]) or MOST_LINES.get(lineset["font"])
        row = {"doc_id": name, "group": "newspapers" if lineset["language"] in NEWSPAPERS else "linesets"}
        row["not_before"] = LONG_S_YEAR if "fraktur" in lineset["font"] else ""
        for stem in copy_set(lineset_files(clones, lineset), most, dest / name):
            rows.append(row | {"image": f"{name}/{stem}.webp", "gt": f"{name}/{stem}.gt.txt"})
    write_rows(dest / "pages.csv", rows)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:4]))
