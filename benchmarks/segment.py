"""CPU seconds a page and line F1 of our segmenters, Tesseract and kraken, side by side on one thread.

    python benchmarks/segment.py DATA [--pages 8] [--kraken PATH]

DATA holds images with PAGE or ALTO ground truth. Each tool runs as a command from image files to XML
files: once on one small blank image, which gives its start-up time, and once on the pages.
"""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import click
from common import EXISTING, on_one_thread, report, run_tesseract, sample
from PIL import Image

from ocrd_histclf.datasets.ground_truth import Truth, find_truth
from ocrd_histclf.evaluation.segment import line_counts, scores
from ocrd_histclf.formats.layout import read_layout

Tool = Callable[[Sequence[Path], Path], float]


def histclf(method: str, images: Sequence[Path], output: Path) -> float:
    return on_one_thread("histclf", "segment", *images, "-o", output, "--method", method, "-j", 1)


def kraken(program: Path, images: Sequence[Path], output: Path) -> float:
    pairs = [word for image in images for word in ("-i", image, output / f"{image.stem}.xml")]
    return on_one_thread(program, "-d", "cpu", "--threads", 1, "-x", *pairs, "segment", "-bl")


def tesseract(images: Sequence[Path], output: Path) -> float:
    """Its command has no output for lines without their text, so this time includes reading them."""
    return sum(run_tesseract(image, output) for image in images)


def f1(truth: Truth, output: Path) -> float:
    paths = truth.truth, output / f"{truth.image.stem}.xml"
    return scores(line_counts(*([line.outline for line in read_layout(path).lines] for path in paths)))["f1"]


def measure(tool: Tool, truths: Sequence[Truth]) -> dict[str, float]:
    with TemporaryDirectory() as name:
        folder = Path(name)
        Image.new("L", (64, 2400), 255).save(folder / "blank.png")
        start_up = tool([folder / "blank.png"], folder)
        seconds = tool([truth.image for truth in truths], folder)
        return {
            "start_up": round(start_up, 2),
            "seconds_a_page": round((seconds - start_up) / len(truths), 3),
            "f1": round(mean(f1(truth, folder) for truth in truths), 1),
        }


@click.command(help=__doc__)
@click.argument("data", type=EXISTING)
@click.option("--pages", default=8, help="So many pages, spread evenly over DATA.")
@click.option("--kraken", "program", type=EXISTING, help="kraken's program.")
def main(data: Path, pages: int, program: Path | None) -> None:
    truths = [truth for truth in find_truth(data) if truth.truth and truth.truth.suffix == ".xml"]
    truths = [truth for truth in truths if truth.row.get("complete") != "0"]
    truths = sample(truths, pages)
    tools: dict[str, Tool] = {method: partial(histclf, method) for method in ("parsenet", "rlsa", "projection")}
    tools["tesseract"] = tesseract
    if program:
        tools["kraken"] = partial(kraken, program)
    for name, tool in tools.items():
        report(tool=name, pages=len(truths), **measure(tool, truths))


if __name__ == "__main__":
    main()
