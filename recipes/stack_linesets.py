"""Stack the corpus's dated line images into pages, one folder for each book, for the classifier's linear models.

    python recipes/stack_linesets.py CORPUS CLONES DEST

DEST gets `images/<book>/` and a `documents.csv`. Few of the corpus's whole pages are Fraktur of the 19th century.
"""

import sys
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
from corpus import lineset_files, linesets, write_rows

PAGES, LINES, LEAST_LINES = 2, 18, 8
HEIGHT, MARGIN = 44, 60


def books(repository: str, files: dict[str, bytes]) -> list[list[bytes]]:
    """A set is one book, but archiscribe's are years, whose file names begin with the book's."""
    found = defaultdict(list)
    for name in sorted(files):
        found[name.rpartition("_")[0] if "archiscribe" in repository else ""].append(files[name])
    return [lines for lines in found.values() if len(lines) >= LEAST_LINES]


def stacked(lines: list[np.ndarray]) -> np.ndarray:
    """The lines under one another, on white."""
    scale = HEIGHT / np.median([len(line) for line in lines])
    lines = [cv2.divide(line, np.full_like(line, np.percentile(line, 80)), scale=255) for line in lines]
    lines = [cv2.resize(line, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA) for line in lines]
    width = max(line.shape[1] for line in lines)
    rows = [np.pad(line, ((0, 0), (0, width - line.shape[1])), constant_values=255) for line in lines]
    return np.pad(np.vstack(rows), MARGIN, constant_values=255)


def main(corpus: Path, clones: Path, dest: Path) -> None:
    rows, random = [], np.random.default_rng(0)
    for lineset in linesets(corpus):
        if lineset["not_before"] != lineset["not_after"]:
            continue
        for number, book in enumerate(books(lineset["repo"], lineset_files(clones, lineset, "*.png"))):
            chosen = random.permutation(len(book))[: 2 * PAGES * LINES]
            lines = (cv2.imdecode(np.frombuffer(book[k], np.uint8), cv2.IMREAD_GRAYSCALE) for k in chosen)
            long = [line for line in lines if line.shape[1] > 6 * len(line)][: PAGES * LINES]
            folder = dest / "images" / f"{lineset['number']}-{number}"
            for start in range(0, len(long) - LEAST_LINES + 1, LINES):
                folder.mkdir(parents=True, exist_ok=True)
                cv2.imwrite(str(folder / f"{start}.png"), stacked(long[start : start + LINES]))
            if folder.is_dir():
                known = {key: lineset[key] for key in ("repo", "licence", "font", "not_before", "not_after")}
                rows.append({"doc_id": folder.name, "medium": "printed", **known})
    write_rows(dest / "documents.csv", rows)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:4]))
