"""How often the deskewer turns an upright page, how often it rights a turned one, its error and its CPU time.

    python benchmarks/deskew.py DATA [--every 1]

DATA holds upright pages. Each is tried as it is, and once more turned by 90, 180 or 270 degrees and
tilted by up to 10. The error is that of the second answer against the page's true baselines, if it has any.
"""

from collections import defaultdict
from pathlib import Path

import click
import cv2
import numpy as np
from common import EXISTING, report
from timing import time_call

from ocrd_histclf.datasets.ground_truth import Truth, find_truth
from ocrd_histclf.domain import Scan
from ocrd_histclf.formats.layout import read_layout
from ocrd_histclf.imaging.read import read_scan
from ocrd_histclf.kits.ink import weighted_median
from ocrd_histclf.pipeline.view import upright
from ocrd_histclf.registry import Toolbox


def true_skew(item: Truth) -> float | None:
    lines = read_layout(item.truth).lines if item.truth and item.truth.suffix == ".xml" else ()
    x, y = np.reshape([line.baseline[-1] - line.baseline[0] for line in lines if line.baseline is not None], (-1, 2)).T
    return -weighted_median(np.degrees(np.arctan2(y, x)), np.hypot(x, y)) if len(x) > 3 else None


def trial(tools: Toolbox, item: Truth, turn: float) -> dict[str, float]:
    scan, deskew = Scan(read_scan(item.image, grey=True).grey), tools("deskew").deskew
    cost, own = time_call(deskew, scan)
    turned = upright(scan, -turn, tolerance=0).scan
    left = (deskew(Scan(turned.grey)) - turn + 180) % 360 - 180
    result = {"seconds": cost.cpu, "upright_turned": abs(own) > 45, "righted": abs(left) < 45}
    if result["upright_turned"]:
        click.echo(f"turned by {own:.0f} degrees: {item.image}", err=True)
    if result["righted"] and (skew := true_skew(item)) is not None:
        result["error"] = abs(left - skew)
    return result


def figures(trials: list[dict[str, float]]) -> dict[str, object]:
    errors = [trial["error"] for trial in trials if "error" in trial]
    return {
        "pages": len(trials),
        **{key: sum(trial[key] for trial in trials) for key in ("upright_turned", "righted")},
        "error_median_and_90th": np.percentile(errors, (50, 90)).round(2).tolist() if errors else None,
        "seconds_a_page": round(float(np.mean([trial["seconds"] for trial in trials])), 3),
    }


@click.command(help=__doc__)
@click.argument("data", type=EXISTING)
@click.option("--every", default=1, help="Take every so many pages.")
def main(data: Path, every: int) -> None:
    cv2.setNumThreads(1)
    tools, random, groups = Toolbox(), np.random.default_rng(0), defaultdict(list)
    for item in find_truth(data)[::every]:
        turn = 90 * int(random.integers(1, 4)) + random.uniform(-10, 10)
        groups[item.row.get("group", "pages")].append(trial(tools, item, turn))
    groups["all"] = [result for trials in groups.values() for result in trials]
    for group, trials in groups.items():
        report(group=group, **figures(trials))


if __name__ == "__main__":
    main()
