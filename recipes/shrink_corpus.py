"""Copy a corpus as small grey pages whose lines are about 34 pixels thick.

    python recipes/shrink_corpus.py SOURCE DEST

SOURCE holds `pages.csv`, `documents.csv`, `images/<document>/` and `truth/`. DEST gets the same layout
at a twentieth of the size, with the PAGE and ALTO coordinates scaled to match. The shipped line
detector, recognizer and classifier are trained on such a copy.
"""

import re
import shutil
import sys
from collections import defaultdict
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from corpus import read_rows, write_rows
from lxml import etree
from PIL import Image, ImageOps

from ocrd_histclf.domain.geometry import thickness
from ocrd_histclf.domain.sampling import spread
from ocrd_histclf.formats.layout import read_layout
from ocrd_histclf.runtime.parallel import cores
from ocrd_histclf.training.data import read_pages

LINE_THICKNESS = 34
LONG_SIDE_WITHOUT_LINES = 1800
MOST_PAGES = 60
NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
COORDINATES = ("points", "POINTS", "BASELINE", "HPOS", "VPOS", "WIDTH", "HEIGHT", "imageWidth", "imageHeight")


def shrink(source: Path, dest: Path, page: dict[str, str]) -> dict[str, str]:
    image = ImageOps.exif_transpose(Image.open(source / page["image"])).convert("L")
    tree = etree.parse(source / page["gt"]) if page["gt"] else None
    lines = read_layout(source / page["gt"], words=False).lines if tree else ()
    sizes = [size for line in lines if (size := thickness(line.outline))]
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
    for page in read_rows(source / "pages.csv"):
        if page["gt_format"] != "mask":
            documents[page["doc_id"]].append(page)
    chosen = [page for pages in documents.values() for page in spread(pages, MOST_PAGES)]
    (dest / "truth").mkdir(parents=True, exist_ok=True)
    write_rows(dest / "pages.csv", read_pages(partial(shrink, source, dest), chosen, cores()))
    shutil.copyfile(source / "documents.csv", dest / "documents.csv")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
