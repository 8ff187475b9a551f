"""Gather the binarizer's training data from a corpus.

    python recipes/ink_corpus.py SOURCE DEST

SOURCE holds `pages.csv`, `images/<document>/` and `truth/`. DEST gets `images/<set>/` and `masks/<set>/`:
the pages that have masks, and three model-labelled sets cut from pages whose lines are all outlined.
`edges` are strips along a dark border, outside the writing, with no ink. `clean` and `pictures` are pieces of
writing and of woodcuts on which a global and a local threshold agree.
"""

import sys
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
from corpus import read_rows
from PIL import Image

from ocrd_histclf.datasets.masks import find_masks, read_masked_page
from ocrd_histclf.domain import Page, Scan
from ocrd_histclf.domain.geometry import bounds, thickness
from ocrd_histclf.evaluation.metrics import ink_scores
from ocrd_histclf.formats.layout import read_layout
from ocrd_histclf.imaging.read import read_scan
from ocrd_histclf.kits.ink import Components, contrast, ink_threshold

SIDE = 448
THICKEST_LINE = 70


def save(dest: Path, group: str, name: str, pixels: np.ndarray, ink: np.ndarray) -> None:
    for folder in ("images", "masks"):
        (dest / folder / group).mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(dest / "images" / group / f"{name}.jpg", quality=85, optimize=True)
    Image.fromarray(~ink).save(dest / "masks" / group / f"{name}.png")


def agreed_ink(grey: np.ndarray) -> np.ndarray | None:
    """The ink, if the paper is so clean that the place of the threshold hardly matters."""
    darkness = contrast(cv2.GaussianBlur(grey, (0, 0), 0.6), 96)
    ink = darkness > 0.95 * ink_threshold(darkness)
    plain = grey <= cv2.threshold(grey, 0, 1, cv2.THRESH_OTSU)[0]
    faint = (darkness > 0.65 * ink_threshold(darkness)) & ~cv2.dilate(ink.view(np.uint8), np.ones((5, 5))).view(bool)
    agreed = ink_scores(ink, plain)["f"] > 92 and faint.sum() < 0.02 * ink.sum()
    return ink if agreed and 0.03 < ink.mean() < 0.6 else None


def piece_at(scan: Scan, box: np.ndarray) -> Scan:
    left, top = ((box[:2] + box[2:] - SIDE) / 2).clip(0).astype(int)
    return Scan(scan.pixels[top : top + SIDE, left : left + SIDE])


def edge_strip(scan: Scan, box: np.ndarray, size: float) -> np.ndarray | None:
    """The middle of the margin with the most contrast along the page's edge, if that is a border with no writing."""
    left, top, right, bottom = box
    rooms = np.array([left, top, scan.width - right, scan.height - bottom]) - 1.5 * size
    best, most = None, 80
    for turns, room in enumerate(rooms.clip(1, SIDE).astype(int)):
        turned = np.rot90(scan.pixels, turns)
        start = max(0, len(turned) // 2 - SIDE // 2)
        strip = turned[start : start + SIDE, :room]
        if room >= 96 and (spread := np.ptp(strip.mean(axis=(0, 2)))) > most:
            best, most = np.ascontiguousarray(np.rot90(strip, -turns)), spread
    if best is None:
        return None
    marks = Components(contrast(Scan(best).grey, 24) > 70)
    return best if marks.area[marks.letterlike & (marks.area > 25)].sum() < 600 else None


def cut_writing(dest: Path, name: str, scan: Scan, page: Page) -> None:
    size = float(np.median([thickness(line.outline) for line in page.lines]))
    scale = min(1.0, THICKEST_LINE / max(size, 1))
    scan = Scan(scan.scaled(scale, colour=True))
    box = np.array(bounds(np.concatenate([line.outline for line in page.lines]))) * scale
    if (strip := edge_strip(scan, box, size * scale)) is not None:
        save(dest, "edges", name, strip, np.zeros(strip.shape[:2], bool))
    piece = piece_at(scan, box)
    if size * scale >= 36 and (ink := agreed_ink(piece.grey)) is not None and Components(ink).height.max() < SIDE / 2:
        save(dest, "clean", name, piece.pixels, ink)


def cut_picture(dest: Path, source: Path, rows: list[dict[str, str]]) -> None:
    for row in rows[:3]:
        for region in read_layout(source / row["gt"]).walk():
            if region.is_picture and thickness(region.outline) > SIDE / 3:
                piece = piece_at(read_scan(source / row["image"]), np.array(bounds(region.outline)))
                if (ink := agreed_ink(piece.grey)) is not None:
                    save(dest, "pictures", row["page_id"], piece.pixels, ink)
                return


def main(source: Path, dest: Path) -> None:
    for item in find_masks([source]):
        masked = read_masked_page(item)
        save(dest, item.document, item.image.stem, masked.scan.pixels, masked.ink)
    documents = defaultdict(list)
    for row in read_rows(source / "pages.csv"):
        if row["complete"] == "1" and int(row["lines"] or 0) >= 10:
            documents[row["doc_id"]].append(row)
    for rows in documents.values():
        row = rows[len(rows) // 2]
        cut_picture(dest, source, rows)
        cut_writing(dest, row["page_id"], read_scan(source / row["image"]), read_layout(source / row["gt"]))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
