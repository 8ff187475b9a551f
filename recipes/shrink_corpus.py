"""Copy a corpus as small grey pages whose lines are about 34 pixels thick.

    python recipes/shrink_corpus.py SOURCE DEST

SOURCE holds `pages.csv`, `documents.csv`, `images/<document>/` and `truth/`. DEST gets the same layout
at a twentieth of the size, with the PAGE and ALTO coordinates scaled to match. The shipped line
detector, recognizer and classifier are trained on such a copy.
"""

import csv
import re
import shutil
import sys
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from lxml import etree
from PIL import Image, ImageOps

LINE_THICKNESS = 34
LONG_SIDE_WITHOUT_LINES = 1800
MOST_PAGES = 60
NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
COORDINATES = ("points", "POINTS", "BASELINE", "HPOS", "VPOS", "WIDTH", "HEIGHT", "imageWidth", "imageHeight")


def thickness(line: etree._Element) -> float:
    """The area of a line's outline over its length."""
    points = line.xpath("*[local-name()='Coords']/@points | *[local-name()='Shape']/*/@POINTS")
    numbers = NUMBER.findall(points[0]) if points else []
    if len(numbers) < 6:
        return float(line.get("HEIGHT") or 0)
    outline = np.array(numbers[: len(numbers) // 2 * 2], np.float32).reshape(-1, 2)
    return cv2.contourArea(outline) / max(*cv2.minAreaRect(outline)[1], 1)


def shrink(source: Path, dest: Path, page: dict[str, str]) -> dict[str, str]:
    image = ImageOps.exif_transpose(Image.open(source / page["image"])).convert("L")
    tree = etree.parse(source / page["gt"]) if page["gt"] else None
    sizes = [size for size in map(thickness, tree.iter("{*}TextLine")) if size > 0] if tree else []
    wanted = LINE_THICKNESS / np.median(sizes) if sizes else LONG_SIDE_WITHOUT_LINES / max(image.size)
    scale = min(1.0, float(wanted))
    pixels = cv2.resize(np.asarray(image), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    name = Path(page["image"]).with_suffix(".webp")
    (dest / name).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(dest / name, quality=45, method=2)
    if tree:
        etree.strip_elements(tree, "{*}Word", "{*}Glyph", "{*}AlternativeImage")
        for element in tree.iter("{*}*"):
            for key in COORDINATES:
                if value := element.get(key):
                    element.set(key, NUMBER.sub(lambda n: str(round(float(n[0]) * scale)), value))
        tree.write(dest / page["gt"], encoding="utf-8")
    return page | {"image": name.as_posix()}


def main(source: Path, dest: Path) -> None:
    documents = defaultdict(list)
    with (source / "pages.csv").open(encoding="utf-8", newline="") as file:
        for page in csv.DictReader(file):
            if page["gt_format"] != "mask":
                documents[page["doc_id"]].append(page)
    chosen = [
        pages[round(k)]
        for pages in documents.values()
        for k in np.linspace(0, len(pages) - 1, min(len(pages), MOST_PAGES))
    ]
    (dest / "truth").mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor(initializer=cv2.setNumThreads, initargs=(1,)) as pool:
        rows = list(pool.map(partial(shrink, source, dest), chosen, chunksize=8))
    with (dest / "pages.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    shutil.copyfile(source / "documents.csv", dest / "documents.csv")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
