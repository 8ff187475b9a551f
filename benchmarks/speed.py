"""The one table of every command, method and processor: a small page, many of them, and one of 50 megapixels.

    python benchmarks/speed.py [--pages 500] [--only PATTERN]

The small page is examples/page.jpg (2 megapixels, 25 lines); the large one is five by five of it.
"""

import re
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import click
import numpy as np
from PIL import Image
from timing import Cost, time_command

from ocrd_histclf.api import STAGES, HistclfError
from ocrd_histclf.pipeline.plan import make_plan
from ocrd_histclf.pipeline.run import run
from ocrd_histclf.registry import Choice, Toolbox, registry

EXAMPLE = Path(__file__).parent.parent / "examples" / "page.jpg"
QUIET = {"stderr": subprocess.DEVNULL}
COMMANDS = {
    "deskew": "run --stages deskew --method deskew",
    "correct": "recognize --corrector",
    "recognize": "recognize --no-correct --method",
    "stamps": "stamps --no-group --method",
    "segment": "segment --no-deskew --method",
}
INPUTS = {"recognize": "segment", "correct": "recognize"}
"""The stage whose PAGE a processor needs; the others start from images."""


def rows() -> Iterator[str]:
    yield "histclf run"
    for stage in STAGES:
        for _, method in registry().methods(stage):
            with suppress(HistclfError):  # it needs a model of the user's
                Toolbox()(stage, Choice(method.name))
                yield f"histclf {COMMANDS.get(stage, f'{stage} --method')} {method.name}"
        yield f"ocrd-histclf-{stage}"


def document(folder: Path, pages: int, tiles: int = 1) -> Path:
    folder.mkdir()
    Image.fromarray(np.tile(Image.open(EXAMPLE), (tiles, tiles, 1))).save(folder / "1.jpg", quality=85)
    for number in range(2, pages + 1):
        (folder / f"{number}.jpg").hardlink_to(folder / "1.jpg")
    return folder


def measure(row: str, images: Path) -> Cost:
    output, words = Path(mkdtemp(dir=images.parent)), row.split()
    if words[0] == "histclf":
        return time_command(*words, images, "--jobs", 1, *(() if words[1] == "classify" else ("-o", output)), **QUIET)
    needed = INPUTS.get(row.rpartition("-")[2])
    run([images], output, make_plan(needed or "deskew"), link=True)
    groups = "-I", "OCR-D-OCR" if needed else "OCR-D-IMG", "-O", "OCR-D-TIMED"
    strict = {"OCRD_MISSING_OUTPUT": "ABORT", "OCRD_METS_CACHING": "true"}
    return time_command(row, *groups, env=strict, cwd=output / images.name, **QUIET)


@click.command()
@click.option("--pages", default=500, type=click.IntRange(2), help="How many small pages are many.")
@click.option("--only", default="", help="A regular expression for the rows.")
def main(pages: int, only: str) -> None:
    print(f"| Command | 1 small page, s | each further of {pages}, s | 50 megapixels, s | MB |\n|---{'|--:' * 4}|")
    with TemporaryDirectory() as scratch:
        sets = [
            document(Path(scratch, name), *size)
            for name, size in {"one": (1,), "many": (pages,), "large": (1, 5)}.items()
        ]
        for row in filter(re.compile(only).search, rows()):
            one, many, large = (measure(row, images) for images in sets)
            further = (many.cpu - one.cpu) / (pages - 1)
            small = f"{one.cpu:.1f} | {further:.2f}"
            print(f"| `{row}` | {small} | {large.cpu:.1f} | {large.megabytes:.0f} |", flush=True)


if __name__ == "__main__":
    main()
