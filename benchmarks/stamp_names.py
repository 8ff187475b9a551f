"""The accuracy of naming and grouping stamps.

    python benchmarks/stamp_names.py TRAIN DEV

`stamp_names.csv` is model-labelled: each row is a stamp of the corpus, its box in thousandths of the page, and its
name, which is "unknown" for stamps that occur once. One impression of each named stamp is cut out, turned by a
random angle and given as its only example. The other impressions are found and named as a user's would be.
"""

import csv
from collections import Counter
from collections.abc import Hashable, Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import cv2
import numpy as np
from common import EXISTING, report
from PIL import Image

from ocrd_histclf.datasets.ground_truth import find_truth
from ocrd_histclf.domain import Scan, Stamp
from ocrd_histclf.domain.geometry import rectangle
from ocrd_histclf.domain.layout import UNKNOWN_STAMP
from ocrd_histclf.evaluation.stamps import box_overlap
from ocrd_histclf.imaging.read import read_scan
from ocrd_histclf.kits.stamps.matching import group_patterns, pattern
from ocrd_histclf.registry import Choice, Toolbox

Row = dict[str, str]


def box(row: Row, scan: Scan) -> np.ndarray:
    return (
        np.array([(row["left"], row["top"]), (row["right"], row["bottom"])], float) * (scan.width, scan.height) / 1000
    )


def write_example(row: Row, scan: Scan, degrees: float, folder: Path) -> None:
    corners = box(row, scan)
    side, centre = round(1.15 * np.ptp(corners, axis=0).max()), corners.mean(axis=0)
    turn = cv2.getRotationMatrix2D(centre, degrees, 1)
    turn[:, 2] += side / 2 - centre
    pixels = cv2.warpAffine(scan.rgb, turn, (side, side), borderMode=cv2.BORDER_REPLICATE)
    Image.fromarray(pixels).save(folder / f"{row['name']}.png")


def outcome(true: str, found: Stamp | None) -> str:
    if found is None:
        return "not found"
    return "right" if found.name == true else "called unknown" if found.name == UNKNOWN_STAMP else "wrong name"


def pairs(labels: Iterable[Hashable]) -> int:
    return sum(count * (count - 1) // 2 for count in Counter(labels).values())


def report_groups(seen: list[tuple[str, Stamp, np.ndarray]]) -> None:
    seen = sorted(seen, key=lambda entry: -entry[1].confidence)
    groups = group_patterns([layers for *_, layers in seen])
    names = [index if name == UNKNOWN_STAMP else name for index, (name, *_) in enumerate(seen)]
    right = sum(pairs(names[index] for index in group) for group in groups)
    joined = sum(pairs([0] * len(group)) for group in groups)
    precision, recall = round(100 * right / joined, 1), round(100 * right / pairs(names), 1)
    report(impressions=len(seen), stamps=len(set(names)), groups=len(groups), precision=precision, recall=recall)


@click.command(help=__doc__)
@click.argument("folders", nargs=-1, required=True, type=EXISTING)
def main(folders: tuple[Path, ...]) -> None:
    cv2.setNumThreads(1)
    images = {truth.image.stem: truth.image for truth in find_truth(folders)}
    with Path(__file__).with_suffix(".csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    random, counts, seen = np.random.default_rng(0), {"named": Counter(), "unknown": Counter()}, []
    with TemporaryDirectory() as folder:
        for row in (row for row in rows if row["example"] == "1"):
            write_example(row, read_scan(images[row["page"]]), random.uniform(0, 360), Path(folder))
        finder = Toolbox()("stamps", Choice(parameters={"examples": folder}))
        for row in (row for row in rows if row["example"] == "0"):
            scan = read_scan(images[row["page"]])
            true = Stamp("", rectangle(*box(row, scan).ravel()))
            found = next((stamp for stamp in finder.find_stamps(scan) if box_overlap(stamp, true) > 0.3), None)
            counts["unknown" if row["name"] == UNKNOWN_STAMP else "named"][outcome(row["name"], found)] += 1
            if found:
                seen.append((row["name"], found, pattern(scan, found.outline)))
    for kind, outcomes in counts.items():
        report(stamps=kind, impressions=outcomes.total(), **outcomes)
    report_groups(seen)


if __name__ == "__main__":
    main()
