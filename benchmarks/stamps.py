"""Every stamp finder's scores and CPU time.

    python benchmarks/stamps.py DEV

DEV holds pages with their stamps marked, and clean ones. Decoding is not timed.
"""

from collections import Counter, defaultdict
from pathlib import Path

import click
import cv2
from common import EXISTING, report
from timing import time_call

from ocrd_histclf.datasets.ground_truth import find_truth, read_stamps
from ocrd_histclf.domain import Scan
from ocrd_histclf.evaluation.stamps import StampCounts, count_stamps
from ocrd_histclf.registry import Choice, Toolbox

ROWS = (("stampnet", False), ("stampnet", True), ("edges", False), ("colour", False))


@click.command(help=__doc__)
@click.argument("dev", type=EXISTING)
def main(dev: Path) -> None:
    cv2.setNumThreads(1)
    tools, totals, seconds = Toolbox(), defaultdict(StampCounts), Counter()
    pages = [page for page in find_truth([dev]) if page.all_stamps_marked]
    for page in pages:
        scan, true = read_stamps(page)
        for row in ROWS:
            method, grey = row
            cost, found = time_call(
                tools("stamps", Choice(method)).find_stamps, Scan(scan.grey if grey else scan.pixels)
            )
            totals[row] += count_stamps(true, found)
            seconds[row] += cost.cpu
    for (method, grey), total in totals.items():
        report(method=method, grey=grey, **total.figures(), seconds_a_page=round(seconds[method, grey] / len(pages), 3))


if __name__ == "__main__":
    main()
