"""F-measure and megapixels a CPU-second of our binarizers and doxapy's, side by side on one core.

    python benchmarks/binarize.py DATA [--only NAME]... [--spoil]

DATA holds images with masks. All methods get the same decoded pages, and take turns on each.
"""

from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

import click
import cv2
import numpy as np
from common import EXISTING, report
from doxapy import Binarization
from timing import time_call

from ocrd_histclf.datasets.masks import MaskedPage, find_masks, read_masked_page
from ocrd_histclf.domain import Scan
from ocrd_histclf.evaluation.metrics import ink_scores, ink_summary
from ocrd_histclf.registry import Choice, Toolbox, registry

DOXAPY = ("OTSU", "SAUVOLA", "ISAUVOLA", "WOLF", "NICK", "SU", "GATOS")


def doxapy(algorithm: str, scan: Scan) -> np.ndarray:
    binary, method = np.empty_like(scan.grey), Binarization(getattr(Binarization.Algorithms, algorithm))
    method.initialize(scan.grey)
    method.to_binary(binary, {})
    return binary == 0


def spoiled(page: MaskedPage) -> MaskedPage:
    """The page with its own mirror image showing through, on a black scanner bed."""
    verso = cv2.GaussianBlur(np.roll(page.scan.grey[:, ::-1], 23, axis=0), (0, 0), 1.5)
    pixels = page.scan.rgb * (0.5 + 0.5 * np.minimum(verso / np.median(verso), 1))[..., None]
    margins = (page.scan.height // 10,) * 2, (page.scan.width // 8, 0)
    framed = np.pad(pixels.astype(np.uint8), (*margins, (0, 0)), constant_values=14)
    return MaskedPage(page.document, Scan(framed), np.pad(page.ink, margins))


def contenders() -> dict[str, Callable[[Scan], np.ndarray]]:
    tools = Toolbox()
    ours = {m.name: tools("binarize", Choice(m.name)).binarize for _, m in registry().methods("binarize")}
    return ours | {f"doxapy-{name.lower()}": partial(doxapy, name) for name in DOXAPY}


@click.command(help=__doc__)
@click.argument("data", type=EXISTING)
@click.option("--only", multiple=True, help="A method, such as inknet or doxapy-gatos. [default: all]")
@click.option("--spoil", is_flag=True, help="Add black margins and show-through to each page.")
def main(data: Path, only: tuple[str, ...], spoil: bool) -> None:
    cv2.setNumThreads(1)
    methods = {name: method for name, method in contenders().items() if name in only or not only}
    scores, seconds, megapixels = defaultdict(list), Counter[str](), 0.0
    pages = map(read_masked_page, find_masks([data]))
    for index, page in enumerate(map(spoiled, pages) if spoil else pages):
        megapixels += page.ink.size / 1e6
        for name, method in methods.items():
            if not index:
                method(page.scan)  # loads libraries and weights
            cost, ink = time_call(method, Scan(page.scan.pixels))
            seconds[name] += cost.cpu
            scores[name].append((page.document, ink_scores(ink, page.ink)))
    for name in methods:
        f = {document: means["f"] for document, means in ink_summary(scores[name]).items()}
        report(method=name, f=f, megapixels_a_second=round(megapixels / seconds[name], 1))


if __name__ == "__main__":
    main()
