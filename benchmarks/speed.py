"""The one table of every command, method and processor: a small page, many of them, and one of 50 megapixels.

    python benchmarks/speed.py [--pages 500] [--only PATTERN]

The small page is examples/page.jpg (2 megapixels, 25 lines); the large one is five by five of it.
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from shutil import copytree
from tempfile import TemporaryDirectory, mkdtemp

import click
import numpy as np
from PIL import Image
from timing import Cost, time_command

from ocrd_histclf.api import STAGES
from ocrd_histclf.registry import registry

EXAMPLE = Path(__file__).parent.parent / "examples" / "page.jpg"
QUIET = {"stderr": subprocess.DEVNULL}
COMMANDS = {
    "deskew": "run --stages deskew --method deskew",
    "correct": "recognize --corrector",
    "recognize": "recognize --no-correct --method",
    "stamps": "stamps --no-group --method",
    "segment": "segment --no-deskew --method",
}
INPUTS = {"layout": "segment", "recognize": "segment", "correct": "recognize", "export": None}
"""The stage whose PAGE a processor needs, or None for all stages. The others start from images."""
OTHER_ENGINES = ("tesseract", "kraken", "trocr")
INTERFACES = {"analyse()": "python", "histclf serve": "serve"}


def rows() -> Iterator[str]:
    yield from ("histclf run", *INTERFACES)
    for stage in STAGES:
        for _, method in registry().methods(stage):
            if method.name not in OTHER_ENGINES:
                yield f"histclf {COMMANDS.get(stage, f'{stage} --method')} {method.name}"
        yield f"ocrd-histclf-{stage}"
    for _, exporter in registry().methods("export"):
        yield f"histclf export --format {exporter.name}"
        yield f"ocrd-histclf-export -P method {exporter.name}"
    yield from ("histclf cluster --pages", "histclf mods", "histclf search")


@cache
def own_model(method: str, scratch: Path) -> Path:
    """For the classifiers that ship none: one that tells the example's upper half from the lower, with the stamp."""
    page, kinds = Image.open(EXAMPLE), scratch / f"{method}-examples"
    for name, top in (("upper", 0), ("lower", page.height // 2)):
        (kinds / name).mkdir(parents=True)
        for shift in range(0, 50, 10):
            page.crop((shift, top, page.width, top + page.height // 2)).save(kinds / name / f"{shift}.jpg")
    time_command("histclf", "train", "classify", kinds, "--method", method, "-o", scratch / method, **QUIET)
    return scratch / method


@cache
def workspace(images: Path, stages: str | None) -> Path:
    output = Path(mkdtemp(dir=images.parent))
    time_command("histclf", "run", images, "-o", output, "--link", *(("--stages", stages) if stages else ()), **QUIET)
    return output / images.name


def document(folder: Path, pages: int, tiles: int = 1) -> Path:
    folder.mkdir()
    Image.fromarray(np.tile(Image.open(EXAMPLE), (tiles, tiles, 1))).save(folder / "1.jpg", quality=85)
    for number in range(2, pages + 1):
        (folder / f"{number}.jpg").hardlink_to(folder / "1.jpg")
    return folder


def measure(row: str, images: Path) -> Cost:
    with TemporaryDirectory(dir=images.parent) as output:
        match words := row.split():
            case _ if row in INTERFACES:
                command = [sys.executable, Path(__file__).with_name("interfaces.py"), INTERFACES[row], images]
            case ["histclf", "classify", _, method]:
                shipped = registry().method("classify", method).model
                command = [*words, images, "-j", 1, *(() if shipped else ("--model", own_model(method, images.parent)))]
            case ["histclf", "export", *_]:
                command = [*words, workspace(images, None), "-j", 1, "-o", output]
            case ["histclf", "search"]:
                command = [*words, workspace(images, None).parent, "und"]
            case ["histclf", "mods"]:
                command = [*words, workspace(images, None) / "mets.xml"]
            case ["histclf", name, *_]:  # one page alone cannot be clustered
                command = [*words, images, *([EXAMPLE] if name == "cluster" else []), "-j", 1, "-o", output]
            case _:
                needed = INPUTS.get(words[0].rpartition("-")[2], "deskew")
                folder = copytree(workspace(images, needed), Path(output, "copy"), symlinks=True)
                groups = "-I", "OCR-D-IMG" if needed == "deskew" else "OCR-D-OCR", "-O", "OCR-D-TIMED"
                return time_command(*words, *groups, env={"OCRD_MISSING_OUTPUT": "ABORT"}, cwd=folder, **QUIET)
        return time_command(*command, **QUIET)


@click.command()
@click.option("--pages", default=500, type=click.IntRange(2), help="How many small pages are many.")
@click.option("--only", default="", help="A regular expression for the rows.")
def main(pages: int, only: str) -> None:
    print(f"| Command | 1 small page, s | each further of {pages}, s | 50 megapixels, s | MB |\n|---{'|--:' * 4}|")
    with TemporaryDirectory() as scratch:
        sets = [
            document(Path(scratch, name), *size)
            for name, size in {"one": (1,), "many": (pages,), "poster": (1, 5)}.items()
        ]
        for row in filter(re.compile(only).search, rows()):
            one, many, large = (measure(row, images) for images in sets)
            further = (many.cpu - one.cpu) / (pages - 1)
            small = f"{one.cpu:.1f} | {further:.3f}"
            print(f"| `{row}` | {small} | {large.cpu:.1f} | {large.megabytes:.0f} |", flush=True)


if __name__ == "__main__":
    main()
