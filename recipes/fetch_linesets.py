"""Copy the corpus's sets of line images out of git clones, small and grey, with a `.gt.txt` beside each.

    python recipes/fetch_linesets.py CORPUS CLONES DEST

CORPUS holds `linesets.csv` and `sources.csv`; CLONES holds one clone for each repository, named owner+name.
DEST gets one folder for each set. Books with many lines are thinned, since more of one font teaches little.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
from corpus import lineset_files, linesets

from ocrd_histclf.domain.sampling import spread

HEIGHT = 44
MOST_LINES = {"fraktur": 2000, "": 175}


def copy_set(files: dict[str, bytes], most: int | None, dest: Path) -> None:
    stems = [name.removesuffix(".png") for name in files if name.endswith(".png")]
    lines = [(stem, text) for stem in stems if (text := files.get(f"{stem}.gt.txt") or files.get(f"{stem}.txt"))]
    dest.mkdir(parents=True, exist_ok=True)
    for stem, text in spread(lines, most or len(lines)):
        pixels = cv2.imdecode(np.frombuffer(files[f"{stem}.png"], np.uint8), cv2.IMREAD_GRAYSCALE)
        scale = min(1.0, HEIGHT / len(pixels))
        size = max(1, round(pixels.shape[1] * scale)), round(len(pixels) * scale)
        small = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
        cv2.imwrite(str(dest / f"{stem}.webp"), small, [cv2.IMWRITE_WEBP_QUALITY, 30])
        (dest / f"{stem}.gt.txt").write_bytes(text)


def main(corpus: Path, clones: Path, dest: Path) -> None:
    for lineset in linesets(corpus):
        name = f"{lineset['repo'].split('/')[1]}-{lineset['number']}"
        copy_set(lineset_files(clones, lineset), MOST_LINES.get(lineset["font"]), dest / name)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:4]))
